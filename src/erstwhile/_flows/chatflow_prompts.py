"""Flowise's prompts as the one system prompt that a flow has."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from erstwhile._context.layout import PLACEHOLDER
from erstwhile._errors import InvalidInput
from erstwhile._formats.html_text import markdown_of
from erstwhile._inputs.validation import parse_json

_QUESTION = "[the user's latest message]"
_FRAME = "Answer the user's latest message as if it had been put to you like this:"
_QUESTION_NAMES = ("input", "question", "text", "query")
_LANGCHAIN_BRACES = re.compile(r"\{\{|\}\}|\{(\w+)\}")
_VARIABLE = re.compile(r"\{\{\s*([$\w][\w.$-]*)\s*\}\}")
# The editor wraps all in blocks. A prompt in plain text may have tags of its own, such as <rules>.
_EDITORS_HTML = re.compile(r"\s*<(?:p|h[1-6]|ul|ol|pre|blockquote)[\s>]")


def values_in(given: object) -> Mapping[str, object]:
    """A template's "Format Prompt Values", which an export holds as JSON text."""
    with suppress(InvalidInput):
        given = parse_json(given) if isinstance(given, str) else given
    return given if isinstance(given, dict) else {}


def from_langchain(template: object, values: Mapping[str, object] | None = None, *, asks: bool = False) -> str:
    """LangChain doubles a brace that is meant as text. In a template that `asks`, one variable is the question."""
    text, known = template if isinstance(template, str) else "", values or {}
    unset = {name for name in _LANGCHAIN_BRACES.findall(text) if name and not known.get(name)} - {"chat_history"}

    def filled(found: re.Match[str]) -> str:
        name = found[1]
        if name is None:
            return found[0][0] if "{{" in text else found[0]
        if known.get(name):
            return _with_variables(str(known[name]))
        return _QUESTION if asks and (name in _QUESTION_NAMES or unset == {name}) else found[0]

    return _LANGCHAIN_BRACES.sub(filled, text)


def from_editor(content: object) -> str:
    """A message of an agent flow."""
    text = content if isinstance(content, str) else ""
    return _with_variables(markdown_of(text) if _EDITORS_HTML.match(text) else text)


def joined(label: str, system: Sequence[str], user: Sequence[str]) -> tuple[str, list[str]]:
    """The system prompt, and notes on it. What a user's template says besides the question goes at its end."""
    framing = [text for text in map(str.strip, user) if text not in ("", _QUESTION)]
    frame = [_FRAME] if any(_QUESTION in text for text in framing) else []
    template = "\n\n".join(filter(None, [*system, *frame, *framing]))
    notes = [f"The user's template in {label} is now the end of the system prompt."] if framing else []
    if left := dict.fromkeys(found[0] for found in _VARIABLE.finditer(template)):
        notes.append(f"Nothing fills in these variables of {label}, so put text in their place: {', '.join(left)}.")
    return template, notes


def _with_variables(text: str) -> str:
    return _VARIABLE.sub(
        lambda found: {"question": _QUESTION, "chat_history": PLACEHOLDER}.get(found[1], found[0]), text
    )
