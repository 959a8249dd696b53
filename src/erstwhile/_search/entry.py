"""What is stored for each message so that an index can be built without reading any.

An entry is a run of little-endian 32-bit numbers. Every word is stored as its CRC-32.

    version, count of names, count of dates (1, 1 and 2 bytes)
    cues
    count of facets
    the time said, in microseconds (8 bytes), which `_journal/timeline.py` reads too
    names    the words of the speaker's name
    dates    start and end of each time that the text mentions, in hours
    facets   role, speaker, tags and metadata, for filters
    terms    the text's stems, in order
"""

import json
import struct
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Final
from zlib import crc32

from erstwhile._search.cues import Cue, cues_of
from erstwhile._text.words import STOP_WORDS, stems, words
from erstwhile._types import Message, role_of, searchable

VERSION: Final = 1
HEADER_NUMBERS: Final = 5
UNKNOWN_TIME: Final = -(2**63)
MAX_NAMES: Final = 3

_HEADER = struct.Struct("<BBHIIq")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_HOUR = timedelta(hours=1)
_MAX_DATES = 16


def make_entry(message: Message) -> bytes:
    text = message.text
    found = words(text)
    cues = cues_of(role_of(message), text, found)
    if (whole := searchable(message)) is not message:
        message, found = whole, words(whole.text)
    if message.dates and not cues & Cue.NOT_A_PERSON:
        cues |= Cue.TIME
    if message.tool_calls:
        found += words(" ".join(_call_texts(message.tool_calls)))
    names = hashes(words(message.speaker)[:MAX_NAMES]) if message.speaker else []
    spans = message.dates[:_MAX_DATES]
    dates = [hours(time) & 0xFFFFFFFF for span in spans for time in (span.start, span.end)]
    labels = hashes(facets(message.role, message.speaker, message.tags, message.metadata))
    at = UNKNOWN_TIME if message.at is None else microseconds(message.at)
    numbers = names + dates + labels + hashes(stems(significant(found)))
    header = _HEADER.pack(VERSION, len(names), len(spans), cues, len(labels), at)
    return header + struct.pack(f"<{len(numbers)}I", *numbers)


def significant(found: list[str]) -> list[str]:
    """The words without stop words, unless nothing else is there, as in "The Who"."""
    return [word for word in found if word not in STOP_WORDS] or found


def hashes(texts: Iterable[str]) -> list[int]:
    return [crc32(text.encode("utf-8", "surrogatepass")) for text in texts]


def facets(
    role: str | None, speaker: str | None, tags: Mapping[str, str] | None, metadata: Mapping[str, Any] | None
) -> list[str]:
    """One text for each thing that a filter can ask for. A message passes when it has all of a filter's."""
    found = [f"{name}\0{value}" for name, value in (("role", role), ("speaker", speaker)) if value is not None]
    found += [f"tag\0{name}\0{value}" for name, value in (tags or {}).items()]
    return found + [f"metadata\0{name!a}\0{_canonical(value)}" for name, value in (metadata or {}).items()]


def microseconds(time: datetime) -> int:
    return (_aware(time) - _EPOCH) // _MICROSECOND


def hours(time: datetime) -> int:
    return (_aware(time) - _EPOCH) // _HOUR


def _aware(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _canonical(value: Any) -> str:
    """Equal JSON values give equal texts: 1 and 1.0 do, 1 and true don't."""
    if isinstance(value, Mapping):
        return "{" + ",".join(sorted(f"{name!a}:{_canonical(item)}" for name, item in value.items())) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_canonical, value)) + "]"
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def _call_texts(calls: Iterable[Mapping[str, Any]]) -> Iterable[str]:
    for call in calls:
        if isinstance(function := call.get("function"), Mapping):
            yield from (str(function.get(part) or "") for part in ("name", "arguments"))
