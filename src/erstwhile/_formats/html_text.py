"""Text that an app keeps as HTML, as the Markdown that it was written in."""

from erstwhile._errors import InvalidInput


def markdown_of(html: str) -> str:
    if "<" not in html and "&" not in html:
        return html.strip()
    from markdownify import markdownify  # Brings Beautiful Soup, which few imports need.

    try:
        # Without a tag around it, Beautiful Soup warns that the text may be a URL or a file's name.
        text = markdownify(
            f"<div>{html}</div>", heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False
        )
    except RecursionError:
        raise InvalidInput("Its HTML is nested too deeply to be read.") from None
    return text.strip()
