import re
import subprocess
import sys
from pathlib import Path

import pytest

from erstwhile import Memory, User
from erstwhile._cli import _COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def runnable_code(page):
    blocks = re.findall(r"(<!-- not run: .*?-->\s*)?^```python\n(?s:(.*?))^```", page.read_text(), re.MULTILINE)
    return "\n".join(code for excuse, code in blocks if not excuse)


def run(script, folder):
    result = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if runnable_code(page)], ids=lambda page: page.name)
def test_the_examples_on_a_page_run(page, tmp_path):
    (tmp_path / "page.py").write_text(runnable_code(page))
    run("page.py", tmp_path)


@pytest.mark.parametrize("program", sorted(ROOT.glob("examples/*.py")), ids=lambda program: program.name)
def test_an_example_program_runs(program, tmp_path):
    assert run(program, tmp_path).strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_manual_names_every_page_command_and_method():
    readme, commands, python = (
        ROOT.joinpath(name).read_text() for name in ("README.md", "docs/commands.md", "docs/python.md")
    )
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for name in _COMMANDS if f"`{name}`" not in commands] == []
    methods = [name for kind in (Memory, User) for name in dir(kind) if not name.startswith("_") and name != "id"]
    assert [name for name in methods if f"`{name}" not in python] == []
