"""Rows as JSON that is readable in the store's own console."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from erstwhile._errors import Damaged, InvalidInput
from erstwhile._ports import MAX_VALUE_BYTES
from erstwhile._types import DateSpan, Message

FORMAT_VERSION = 2

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode
_OPTIONAL_FIELDS = ("speaker", "metadata", "tool_calls", "tool_call_id", "tags", "space", "author")


def to_bytes(value: Any) -> bytes:
    # A Python string may hold lone surrogates, and must come back as it went in.
    return _encode(value).encode("utf-8", "surrogatepass")


def encode(kind: str, fields: Mapping[str, Any]) -> bytes:
    return to_bytes({"kind": kind, "v": FORMAT_VERSION, **fields})


def encode_one_row(kind: str, fields: Mapping[str, Any]) -> bytes:
    """For what is never split into pieces, and holds as much as a caller gave."""
    raw = encode(kind, fields)
    if len(raw) > MAX_VALUE_BYTES:
        raise InvalidInput(f"This takes {len(raw):,} bytes, and the limit is {MAX_VALUE_BYTES:,}. Shorten it.")
    return raw


def decode(kind: str, raw: bytes) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(raw.decode("utf-8", "surrogatepass"))
        found, newer = fields.pop("kind"), fields.pop("v") > FORMAT_VERSION
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(kind) from error
    if newer:
        raise Damaged(f"A {kind} row has a newer format, and was left untouched. Upgrade Erstwhile to read it.")
    if found != kind:
        raise damaged(kind)
    return fields


def damaged(kind: str) -> Damaged:
    return Damaged(f"A {kind} row in the store is damaged, and was left untouched. Restore the store from a backup.")


def time_to_text(time: datetime | None) -> str | None:
    return time.isoformat() if time else None


def time_from_text(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def message_fields(message: Message) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "id": message.id,
        "conversation": message.conversation,
        "sequence": message.sequence,
        "role": message.role,
        "content": message.content,
        "at": time_to_text(message.at),
        "stored_at": message.stored_at.isoformat(),
    }
    for name in _OPTIONAL_FIELDS:
        if value := getattr(message, name):
            fields[name] = value
    if message.dates:
        fields["dates"] = [[d.start.isoformat(), d.end.isoformat(), d.precision, d.text] for d in message.dates]
    return fields


def decode_message(raw: bytes) -> Message:
    fields = decode("message", raw)
    try:
        fields["at"] = time_from_text(fields["at"])
        fields["stored_at"] = datetime.fromisoformat(fields["stored_at"])
        fields["dates"] = tuple(
            DateSpan(datetime.fromisoformat(start), datetime.fromisoformat(end), precision, text)
            for start, end, precision, text in fields.get("dates", ())
        )
        return Message(**fields)
    except (ValueError, KeyError, TypeError) as error:
        raise damaged("message") from error
