"""Gets the answer out of what a model wraps it in: thinking, code fences and prose."""

import json
import re
from typing import Any

from erstwhile._errors import ModelError

_TAG = r"(?:think|thinking|thought|reasoning)"
_OPENING = re.compile(rf"\s*<({_TAG})>", re.IGNORECASE)
_ANY_OPENING = re.compile(rf"<{_TAG}>", re.IGNORECASE)
_CLOSING_ALONE = re.compile(r"</think>", re.IGNORECASE)
_JSON_OR_THOUGHT = re.compile(rf"""\{{\s*(?:["}}]|\Z)|\[\s*(?:["{{\[\]\d-]|\Z)|<({_TAG})>""", re.IGNORECASE)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[\[\]{}]', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]++|\\.?)*+"?)|,(?=\s*[\]}])', re.DOTALL)


def strip_thinking(text: str) -> str:
    """The reply without the thinking that opens it. Thinking that was cut off leaves nothing."""
    at = 0
    while opening := _OPENING.match(text, at):
        at = _after_thought(text, opening)
    # Some chat templates put the opening tag in the prompt, so only the closing one is in the reply.
    if at == 0 and (closing := _CLOSING_ALONE.search(text)) and not _ANY_OPENING.search(text, 0, closing.start()):
        at = 0 if _is_json(text) else closing.end()
    return text[at:].strip()


def parse_json_reply(text: str) -> Any:
    """The JSON object or array in a reply: the first in a code fence, or else the longest.

    Raises ModelError if there is none, or if it is broken or cut off. A whole part of a broken value is never given.
    """
    reply = strip_thinking(text)
    candidates: list[str] = []
    at = 0
    while start := _JSON_OR_THOUGHT.search(reply, at):
        if start.group(1):
            at = _after_thought(reply, start)
            continue
        end = _end_of_value(reply, start.start())
        fenced = reply[max(at, start.start() - 32) : start.start()].rstrip().lower().endswith(("```", "```json"))
        if fenced or end is None:
            candidates = [reply[start.start() : end]] if fenced else [*candidates, reply[start.start() :]]
            break
        candidates.append(reply[start.start() : end])
        at = end
    if not candidates:
        raise ModelError("The model's reply holds no JSON. Try again, or use a model that follows instructions better.")
    chosen = max(candidates, key=len)
    if _end_of_value(chosen, 0) is None:
        raise ModelError("The model's reply was cut off inside its JSON. Try again, or allow it more tokens.")
    try:
        return json.loads(_STRING_OR_LAST_COMMA.sub(r"\1", chosen), strict=False, parse_constant=_refuse)
    except (ValueError, RecursionError):
        # The cause would carry the reply, and so the user's words, into logs.
        raise ModelError("The model's reply is not valid JSON. Try again, or use a stronger model.") from None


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


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
