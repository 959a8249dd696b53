"""Gets the answer out of what a model wraps it in: thinking, code fences and prose."""

import json
import re
from typing import Any

from erstwhile._errors import ModelError

_TAG = r"(?:think|thinking|thought|reasoning)"
_OPENING = re.compile(rf"\s*<({_TAG})>", re.IGNORECASE)
_ANY_OPENING = re.compile(rf"<{_TAG}>", re.IGNORECASE)
_CLOSING_ALONE = re.compile(r"</think>", re.IGNORECASE)
_BRACKET_OR_THOUGHT = re.compile(rf"[{{\[]|<({_TAG})>", re.IGNORECASE)
# Prose has brackets too, as in "[1]" and "{name}".
_UNLIKE_PROSE = re.compile(r"""\{\s*+(?:["}]|\Z)|\[\s*+(?:["{\[\]]|\Z)""")
_ANOTHER_VALUE = re.compile(r"""[\s,]*+(?:\{\s*+"|\[\s*+["{])""")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[\[\]{}]', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]++|\\.?)*+"?)|,(?=\s*[\]}])', re.DOTALL)


def strip_thinking(text: str) -> str:
    """The reply without the thinking that opens it. Thinking that was cut off leaves nothing."""
    at = 0
    while opening := _OPENING.match(text, at):
        at = _after_thought(text, opening)
    # Some chat templates put the opening tag in the prompt, so only the closing one is in the reply.
    if at == 0 and (closing := _CLOSING_ALONE.search(text)) and not _ANY_OPENING.search(text, 0, closing.start()):
        at = 0 if _inside_json(text, closing.start()) else closing.end()
    return text[at:].strip()


def parse_json_reply(text: str) -> Any:
    """The JSON object or array in a reply: the first that opens it or a code fence, or else the longest.

    Raises ModelError if there is none, or if it is broken or cut off. A whole part of a broken value is never given.
    """
    candidates = _candidates(strip_thinking(text))
    if not candidates:
        raise ModelError("The model's reply holds no JSON. Try again, or use a model that follows instructions better.")
    chosen = max(candidates, key=lambda candidate: (_UNLIKE_PROSE.match(candidate) is not None, len(candidate)))
    try:
        return json.loads(_STRING_OR_LAST_COMMA.sub(r"\1", chosen), strict=False, parse_constant=_refuse)
    except (ValueError, RecursionError):
        # The cause would carry the reply, and so the user's words, into logs.
        raise ModelError("The model's reply is not valid JSON. Try again, or use a stronger model.") from None


def _candidates(reply: str) -> list[str]:
    """The outermost bracketed stretches that could be the answer."""
    candidates: list[str] = []
    at = 0
    while opening := _BRACKET_OR_THOUGHT.search(reply, at):
        if opening.group(1):
            at = _after_thought(reply, opening)
            continue
        start, end = opening.start(), _end_of_value(reply, opening.start())
        like_json = _UNLIKE_PROSE.match(reply, start) is not None
        if end is None:
            if like_json or not any(_UNLIKE_PROSE.match(candidate) for candidate in candidates):
                raise ModelError("The model's reply was cut off inside its JSON. Try again, or allow it more tokens.")
            break
        if like_json and _ANOTHER_VALUE.match(reply, end):
            raise ModelError("The model's reply holds several JSON values in a row. Try again.")
        fenced = reply[max(at, start - 32) : start].rstrip().lower().endswith(("```", "```json"))
        if fenced or (like_json and start == 0):
            return [reply[start:end]]
        candidates.append(reply[start:end])
        at = end
    return candidates


def _after_thought(text: str, opening: re.Match[str]) -> int:
    closing = re.compile(f"</{opening.group(1)}>", re.IGNORECASE).search(text, opening.end())
    return closing.end() if closing else len(text)


def _end_of_value(text: str, start: int) -> int | None:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        depth += (token.group() in "[{") - (token.group() in "]}")
        if depth == 0:
            return token.end()
    return None


def _inside_json(text: str, at: int) -> bool:
    """Whether the first JSON value in the text holds that position, as when a fact quotes a tag."""
    opening = re.search(r"[{\[]", text[:at])
    try:
        return opening is not None and json.JSONDecoder(strict=False).raw_decode(text, opening.start())[1] > at
    except (ValueError, RecursionError):
        return False


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
