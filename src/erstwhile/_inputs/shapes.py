"""Whole messages as other APIs write them: Anthropic's, the Responses API's items, and the AI SDK's."""

from collections.abc import Mapping
from typing import Any

from erstwhile._parts import tool_call

_OURS = ("conversation", "speaker", "at", "id", "metadata")
# The OpenAI Agents SDK gives this id to every item from a model that has no ids.
_NO_ID = "__fake_id__"


def dumped(value: Any) -> Any:
    """The official clients give their messages and blocks as Pydantic models."""
    dump = None if isinstance(value, type) else getattr(value, "model_dump", None)
    return dump(mode="json", by_alias=True, exclude_none=True) if dump else value


def as_fields(given: Any) -> Any:
    """The fields of `add`. Whatever has no other known shape comes back as it is."""
    if not isinstance(given := dumped(given), Mapping):
        return given
    kind = given.get("type")
    ours = {name: given[name] for name in _OURS if given.get(name, _NO_ID) != _NO_ID}
    if "parts" in given:
        return {"at": given.get("createdAt"), **ours, "role": given.get("role"), "content": given["parts"]}
    if kind == "message":
        return {**ours, "role": given.get("role"), "content": given.get("content")}
    if not isinstance(kind, str) or "role" in given or not _is_item(kind):
        return given
    call = given.get("call_id")
    if kind.endswith("_output"):
        output = given.get("output") or ""
        content = [output] if isinstance(output, Mapping) else output
        if isinstance(content, list):
            content = [_typed(part) for part in content]
        return {**ours, "role": "tool", "content": content, "tool_call_id": call}
    if call:
        arguments = next((given[name] for name in ("arguments", "input", "action", "operation") if name in given), None)
        return {**ours, "role": "assistant", "tool_calls": [tool_call(call, given.get("name", kind), arguments)]}
    item = {name: value for name, value in given.items() if name == "id" or name not in _OURS}
    return {**ours, "role": "assistant", "content": [item]}


def _is_item(kind: str) -> bool:
    return (
        kind in ("reasoning", "item_reference", "compaction") or kind.endswith(("_call", "_output")) or "mcp_" in kind
    )


def _typed(part: Any) -> Any:
    """A shell's output is a list of objects with no type."""
    if isinstance(part, Mapping) and "type" not in part:
        return {"type": "text", "text": "\n".join(text for text in part.values() if isinstance(text, str))}
    return part
