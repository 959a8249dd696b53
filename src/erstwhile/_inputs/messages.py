"""From what a caller passes to `add` to a Message."""

import uuid
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._inputs import checks
from erstwhile._inputs.shapes import dumped
from erstwhile._journal.encoding import to_bytes
from erstwhile._types import UNKNOWN, Content, Message

DEFAULT_CONVERSATION = "default"
ROLES = ("user", "assistant", "system", "developer", "tool")
FIELDS = ("content", "conversation", "role", "speaker", "at", "id", "metadata", "tool_calls", "tool_call_id")
MAX_MESSAGE_BYTES = 32_000_000
MAX_METADATA_BYTES = 1_000_000


def read_message(given: object, now: datetime) -> Message:
    """The checked message, as yet without tags, dates or sequence."""
    if not isinstance(given, Mapping):
        raise checks.wrong("A message", given, 'a mapping such as {"content": "Hello"}')
    fields = {name: value for name, value in given.items() if value is not None}
    if unknown := [name for name in fields if name not in FIELDS]:
        raise InvalidInput(f"{unknown[0]!r} is no field of a message. Put it in metadata, or use: {', '.join(FIELDS)}.")
    role = checks.text("role", fields.get("role", "user"))
    if role not in ROLES:
        raise InvalidInput(f"role must be one of {', '.join(ROLES)}. To name who spoke, use speaker.")
    tool_calls = _objects("tool_calls", fields["tool_calls"]) if "tool_calls" in fields else None
    content = _content(fields.get("content"), bool(tool_calls))
    metadata = checks.json_object("metadata", fields["metadata"]) if "metadata" in fields else {}
    _limit("metadata", metadata, MAX_METADATA_BYTES)
    _limit("The content", [content, tool_calls] if tool_calls else content, MAX_MESSAGE_BYTES)
    at = fields.get("at", now)
    return Message(
        id=checks.name("id", fields["id"]) if "id" in fields else str(uuid.uuid4()),
        conversation=checks.name("conversation", fields.get("conversation", DEFAULT_CONVERSATION)),
        role=role,
        content=content,
        at=None if at is UNKNOWN else checks.time("at", at),
        stored_at=now,
        speaker=checks.optional_name("speaker", fields.get("speaker")),
        metadata=metadata,
        tool_calls=tool_calls or None,
        tool_call_id=checks.optional_name("tool_call_id", fields.get("tool_call_id")),
    )


def _content(value: object, has_tool_calls: bool) -> Content:
    if value is None and not has_tool_calls:
        raise InvalidInput("content is missing. Only a message with tool_calls may have none.")
    if value is None or isinstance(value, str):
        return value and str.__str__(value)
    if not isinstance(value, list | tuple):
        raise checks.wrong("content", value, "a string or a list of parts")
    parts = _objects("content", value)
    for part in parts:
        if not isinstance(part.get("type"), str) or (part["type"] == "text" and not isinstance(part.get("text"), str)):
            raise InvalidInput('Each part of content needs a "type", as in {"type": "text", "text": "Hello"}.')
    return parts


def _objects(what: str, value: object) -> list[dict[str, Any]]:
    if not isinstance(value, list | tuple):
        raise checks.wrong(what, value, "a list")
    return [checks.json_object(f"Each item of {what}", dumped(item)) for item in value]


def _limit(what: str, value: object, most: int) -> None:
    if not value or (isinstance(value, str) and len(value) * 4 <= most):
        return
    size = len(value.encode("utf-8", "surrogatepass") if isinstance(value, str) else to_bytes(value))
    if size > most:
        raise InvalidInput(f"{what} takes {size:,} bytes, and the limit is {most:,}. Split it, or store a link to it.")
