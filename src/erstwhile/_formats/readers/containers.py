"""The wrappers that APIs and tools put around a list of records."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from erstwhile._formats.json_stream import as_array, as_object

_WRAPPERS = ("conversations", "chats", "sessions", "threads", "data", "items", "results", "memories", "ChatMessage")
_LISTS = ("messages", "conversations", "chat_messages", "mapping", "memory", "chatflowid")


def unwrapped(records: Iterable[Any]) -> Iterator[Any]:
    """The records, with one such as `{"conversations": [conversation, ...]}` replaced by what it wraps."""
    for record in records:
        fields = as_object(record)
        key = next((key for key in _WRAPPERS if key in fields and _holds_records(fields[key])), None)
        if key is None:
            yield record
        else:
            yield from fields[key]


def _holds_records(items: object) -> bool:
    return any(key in as_object(item) for item in islice(as_array(items), 20) for key in _LISTS)
