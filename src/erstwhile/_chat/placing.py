"""Putting memory beside the questions, so that a prompt begins as the last one did and a provider's cache hits."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from erstwhile._context.carrying import Placed
from erstwhile._parts import tool_use
from erstwhile._types import ChatMessage, text_of

Place = TypeVar("Place")


def with_memory(messages: Sequence[Mapping[str, Any]], memory: Placed, part_type: str = "text") -> list[ChatMessage]:
    """Memory joins the user's messages, as many chat templates refuse a late system message or two users in a row.

    The messages may be of any of the three APIs. `part_type` is that API's name for a part that is text.
    """
    found = [dict(message) for message in messages]
    if memory.passing and newest_question(found) is None:
        return [*found, {"role": "user", "content": memory.passing}]
    for place, carried, passing in shares(question_places(found), memory):
        content = found[place].get("content") or ""
        found[place]["content"] = beside(content, carried, passing, lambda text: {"type": part_type, "text": text})
    return found


def shares(questions: Sequence[Place], memory: Placed) -> Iterator[tuple[Place, str, str]]:
    """Each question that gets memory, with what is carried and what is passing."""
    carried, passing = reversed(memory.carried), memory.passing
    for question in reversed(questions):
        if (text := next(carried, "")) or passing:
            yield question, text, passing
        passing = ""


def _is_marked(part: Any) -> bool:
    return isinstance(part, Mapping) and bool(part.get("cache_control"))


def beside(
    content: str | Sequence[Any],
    carried: str,
    passing: str,
    as_part: Callable[[str], Any],
    is_marked: Callable[[Any], bool] = _is_marked,
) -> str | list[Any]:
    """A question's content with memory in it, as early as it may be. The parts may be a framework's own.

    Anthropic wants results first, and caches up to a marked part, so what the next prompt lacks goes after that.
    A client moves a mark on the last part to its next question, and what is carried must not move with it.
    """
    if isinstance(content, str):
        return "\n\n".join([*filter(None, (carried, passing)), content])
    results = [place + 1 for place, part in enumerate(content) if isinstance(part, Mapping) and tool_use(part)]
    marks = [place + 1 for place, part in enumerate(content) if is_marked(part)]
    parts = list(content)
    for text, ahead in ((passing, marks), (carried, [place for place in marks if place < len(content)])):
        if text:
            at = max([0, *results, *ahead])
            parts.insert(at, as_part(f"\n\n{text}\n\n" if at else f"{text}\n\n"))
    return parts


def question_places(messages: Sequence[Mapping[str, Any]]) -> list[int]:
    """Of the user messages that are more than the results of tools."""

    def asks(message: Mapping[str, Any]) -> bool:
        parts = content if isinstance(content := message.get("content"), list) else []
        only_results = parts and all(isinstance(part, Mapping) and tool_use(part) for part in parts)
        return message.get("role") == "user" and not only_results

    return [place for place, message in enumerate(messages) if asks(message)]


def newest_question(messages: Sequence[Mapping[str, Any]]) -> int | None:
    return next(reversed(question_places(messages)), None)


def questions_in(messages: Sequence[Mapping[str, Any]]) -> list[str]:
    return [text_of(messages[place].get("content")) for place in question_places(messages)]
