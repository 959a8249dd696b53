"""What the parts of a message's content are, as OpenAI, Anthropic and Vercel's AI SDK write them."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

Part = Mapping[str, Any]

_THOUGHTS = ("thinking", "redacted_thinking", "reasoning", "reasoning-file")
_BOOKKEEPING = ("step-start", "source", "data-", "tool-approval-", "item_reference", "compaction", "mcp_")
_TOOL_FIELDS = ("input", "args", "content", "output", "result", "errorText", "toolInvocation")
_NO_WORDS = ("type", "data", "media_type", "mediaType", "state", "toolCallId", "toolName", "encrypted_content")
_FILES = ("image", "image_url", "document", "file", "media", "image-data", "file-data", "input_image", "input_file")


class ToolUse(NamedTuple):
    """A part that calls a tool, gives its result, or does both. Without a `name` it is only a result."""

    id: str
    name: str | None
    arguments: Any
    result: str | None
    attachments: int = 0

    def as_call(self) -> dict[str, Any]:
        return tool_call(self.id, self.name, self.arguments)


def tool_call(id: object, name: object, arguments: object) -> dict[str, Any]:
    """As OpenAI's chat API writes one."""
    return {"id": id, "type": "function", "function": {"name": name, "arguments": _as_text(arguments or {})}}


def words_of(part: Part) -> str | None:
    """None for any part but one that says something to the reader."""
    text = part.get("text", part.get("refusal"))
    return text if isinstance(text, str) and part.get("type") not in _THOUGHTS else None


def tool_use(part: Part) -> ToolUse | None:
    kind = str(part.get("type"))
    if kind.endswith("tool_use"):
        return ToolUse(str(part.get("id")), str(part.get("name")), part.get("input"), None)
    if kind.endswith("tool_result"):
        return ToolUse(str(part.get("tool_use_id")), None, None, *_outcome(part.get("content")))
    if kind == "tool-invocation" and isinstance(part.get("toolInvocation"), Mapping):
        part = part["toolInvocation"]
    if "toolCallId" not in part or kind.startswith("tool-approval-"):
        return None
    # The AI SDK's messages for a UI hold a call and its result in one part, whose type names the tool.
    only_result = kind == "tool-result" and "state" not in part
    name = None if only_result else str(part.get("toolName") or kind.removeprefix("tool-"))
    outcome = next((_outcome(part[key]) for key in ("output", "result", "errorText") if key in part), None)
    return ToolUse(str(part["toolCallId"]), name, part.get("input", part.get("args")), *(outcome or (None, 0)))


def tool_uses(content: object) -> list[ToolUse]:
    return list(filter(None, map(tool_use, content))) if isinstance(content, list) else []


def is_attachment(part: Part) -> bool:
    kind = str(part.get("type"))
    is_unseen = kind in _THOUGHTS or kind.startswith(_BOOKKEEPING) or kind.endswith("_call")
    return words_of(part) is None and not is_unseen and tool_use(part) is None


def reworded_part(part: Part, change: Callable[[str], str]) -> dict[str, Any]:
    """With each of its texts changed, however deep they lie in a tool's input or output."""

    def changed(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: item if name in _NO_WORDS else changed(item) for name, item in value.items()}
        if isinstance(value, list):
            return [item if _is_file(item) else changed(item) for item in value]
        return change(value) if isinstance(value, str) else value

    fields = _TOOL_FIELDS if tool_use(part) else ("text", "refusal", "thinking", "summary")
    return {name: changed(value) if name in fields else value for name, value in part.items()}


def as_openai(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The message as OpenAI's chat API takes it: each result a message of its own, and thinking left out."""
    content = message.get("content")
    if not isinstance(content, list):
        return [dict(message)]
    found = [converted for step in _steps(content) for converted in _step_as_openai(message, step)]
    return found or [{**message, "content": ""}]


def _steps(content: list[Part]) -> Iterator[list[Part]]:
    """What follows a result was written in view of it, so it begins another message."""
    step: list[Part] = []
    has_result = False
    for part in content:
        if has_result and words_of(part):
            yield step
            step, has_result = [], False
        step.append(part)
        has_result |= (use := tool_use(part)) is not None and use.result is not None
    yield step


def _step_as_openai(message: Mapping[str, Any], step: list[Part]) -> list[dict[str, Any]]:
    uses = tool_uses(step)
    parts = [_part_as_openai(part) for part in step if words_of(part) is not None or is_attachment(part)]
    calls = [use.as_call() for use in uses if use.name]
    own = [{**message, "content": parts or None} | ({"tool_calls": calls} if calls else {})] if parts or calls else []
    results = [
        {"role": "tool", "tool_call_id": use.id, "content": use.result} for use in uses if use.result is not None
    ]
    return [*own, *results] if message.get("role") == "assistant" else [*results, *own]


def _part_as_openai(part: Part) -> dict[str, Any]:
    if (text := words_of(part)) is not None:
        return {"type": "text", "text": text}
    kind, source, url = part.get("type"), part.get("source"), None
    if kind == "image" and isinstance(source, Mapping):
        url = source.get("url") or (source.get("data") and f"data:{source.get('media_type')};base64,{source['data']}")
    elif kind == "input_image" or (kind == "file" and str(part.get("mediaType")).startswith("image/")):
        url = part.get("image_url") or part.get("url")
    if url:
        return {"type": "image_url", "image_url": {"url": url}}
    return {name: value for name, value in part.items() if name != "cache_control"}


def _outcome(value: Any) -> tuple[str, int]:
    """A result's text, and how many attachments it holds."""
    if isinstance(value, Mapping) and "type" in value and value.keys() - {"providerOptions"} == {"type", "value"}:
        value = value["value"]
    if isinstance(value, list) and all(isinstance(item, Mapping) and "type" in item for item in value):
        texts = [words_of(item) or _as_text(_plain(item)) for item in value if not _is_file(item)]
        return "\n".join(texts), len(value) - len(texts)
    return "" if value is None else _as_text(value), 0


def _plain(item: Part) -> dict[str, Any]:
    return {name: value for name, value in item.items() if name not in ("type", "encrypted_content")}


def _is_file(item: object) -> bool:
    return isinstance(item, Mapping) and item.get("type") in _FILES and not {"name", "path"} & item.keys()


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
