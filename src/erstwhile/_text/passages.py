"""Cutting a message into the passages that get vectors of their own."""

import re

_MIN_CHARS = 50
_MAX_CHARS = 400
_MIN_PARAGRAPH_CHARS = 80
_BLANK_LINE = re.compile(r"\r?\n[ \t]*\r?\n")
_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*")


def opening(text: str, chars: int) -> str:
    """The start of a text, cut between words where it has any."""
    if len(text) <= chars:
        return text
    space = text.rfind(" ", chars // 2, chars + 1)
    return text[: space if space > 0 else chars]


def pieces(text: str) -> list[str]:
    """A text's sentences, with short ones joined to the next and very long ones cut."""
    found: list[str] = []
    pending = ""
    for sentence in _BREAK.split(text):
        pending = f"{pending} {sentence}".strip()
        start = 0
        while len(pending) - start > _MAX_CHARS:
            found.append(opening(pending[start : start + _MAX_CHARS + 1], _MAX_CHARS))
            start += len(found[-1])
        pending = pending[start:]
        if len(pending) >= _MIN_CHARS:
            found.append(pending)
            pending = ""
    if found and pending:
        found[-1] += f" {pending}"
    return found or ([pending] if pending else [])


def chunks(text: str, chars: int, most: int) -> list[str]:
    """A text in runs of whole sentences, near `chars` at most.

    A new paragraph is often a new subject, which a shared vector would blur. So it starts a run, unless that makes
    more than `most`.
    """
    if len(text) <= chars:
        return [text]
    if len(text) < most * chars:
        found = [run for paragraph in _paragraphs(text) for run in _runs(paragraph, chars)]
        if len(found) <= most:
            return found
    return _runs(text, chars)


def _paragraphs(text: str) -> list[str]:
    """Short ones, such as headings, are joined to the next."""
    found = [""]
    for paragraph in _BLANK_LINE.split(text):
        if len(found[-1]) < _MIN_PARAGRAPH_CHARS:
            found[-1] = f"{found[-1]}\n{paragraph}".lstrip()
        else:
            found.append(paragraph)
    return found


def _runs(text: str, chars: int) -> list[str]:
    """Of about equal length."""
    goal = len(text) / max(-(-len(text) // chars), 1)
    found: list[str] = []
    for piece in pieces(text):
        if not found or len(found[-1]) + len(piece) / 2 > goal:
            found.append(piece)
        else:
            found[-1] = f"{found[-1]} {piece}"
    return found
