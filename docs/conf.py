"""Sphinx's settings. The source is the repository's root, so that the same links work there and on the site."""

import re

project = html_title = "Erstwhile"
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "training/corpus/README.md", "training/needs/README.md"]
exclude_patterns = [".*", "site", "src", "tests", "training/work", "web", "benchmarks", "node_modules"]

myst_heading_anchors = 4
default_role = "literal"  # Docstrings put code between single backticks.
autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
maximum_signature_line_length = 100
smartquotes = False

html_theme = "furo"
html_copy_source = html_show_copyright = False


def add_menu(app, page, source):
    """The README's table of pages is the site's menu."""
    if page == root_doc:
        pages = re.findall(r"^\| \[(.+?)\]\((docs/[\w-]+)\.md\)", source[0], re.MULTILINE)
        entries = [f"{title} <{path}>" for title, path in pages]
        source[0] += "\n".join(
            [
                "",
                "```{toctree}",
                ":hidden:",
                *entries,
                "training/corpus/README",
                "training/needs/README",
                "CHANGELOG",
                "```",
                "",
            ]
        )


def setup(app):
    app.connect("source-read", add_menu)
