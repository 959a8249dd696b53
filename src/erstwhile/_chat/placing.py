"""Putting memory beside the question, so that a prompt begins as the last one did and a provider's cache hits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from erstwhile._parts import tool_use
from erstwhile._types import ChatMessage


def with_memory(messages: Sequence[Mapping[str, Any]], memory: str, part_type: str = "text") -> list[ChatMessage]:
    """Memory joins the newest user message, as many chat templates refuse a late system message or two users in a row.

    The messages may be of any of the three APIs. `part_type` is that API's name for a part that is text.
    """
    found = [dict(message) for message in messages]
    if not memory:
        return found
    if (place := newest_question(found)) is None:
        return [*found, {"role": "user", "content": memory}]
    content = found[place].get("content") or ""
    found[place]["content"] = beside(content, memory, lambda text: {"type": part_type, "text": text})
    return found


def _stays_ahead(part: Any) -> bool:
    """Anthropic wants results first, and caches up to a marked block: the next prompt must hold all of that again."""
    return isinstance(part, Mapping) and bool(tool_use(part) or part.get("cache_control"))


def beside(
    content: str | Sequence[Any],
    memory: str,
    as_part: Callable[[str], Any],
    stays_ahead: Callable[[Any], bool] = _stays_ahead,
) -> str | list[Any]:
    """A question's content with memory in it, as early as it may be. The parts may be a framework's own."""
    if isinstance(content, str):
        return f"{memory}\n\n{content}"
    at = max((place + 1 for place, part in enumerate(content) if stays_ahead(part)), default=0)
    return [*content[:at], as_part(f"\n\n{memory}\n\n" if at else f"{memory}\n\n"), *content[at:]]


def newest_question(messages: Sequence[Mapping[str, Any]]) -> int | None:
    """The place of the last user message that is more than the results of tools."""

    def asks(message: Mapping[str, Any]) -> bool:
        parts = content if isinstance(content := message.get("content"), list) else []
        only_results = parts and all(isinstance(part, Mapping) and tool_use(part) for part in parts)
        return message.get("role") == "user" and not only_results

    return next((place for place in reversed(range(len(messages))) if asks(messages[place])), None)
