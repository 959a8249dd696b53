"""Cutting a message into the passages that get vectors of their own."""

import re

_MIN_CHARS = 50
_MAX_CHARS = 400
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


def chunks(text: str, chars: int) -> list[str]:
    """A text in runs of whole sentences, of about equal length and near `chars` at most."""
    if len(text) <= chars:
        return [text]
    goal = len(text) / -(-len(text) // chars)
    found = [""]
    for piece in pieces(text):
        if found[-1] and len(found[-1]) + len(piece) / 2 > goal:
            found.append(piece)
        else:
            found[-1] = f"{found[-1]} {piece}".lstrip()
    return found
