"""DiscordChatExporter's JSON, and the messages in Discord's own data package."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from typing import Any

from erstwhile._formats.json_stream import as_array, as_name, as_object, as_text
from erstwhile._formats.model import BadRecord, Chat, Turn, origin
from erstwhile._formats.readers.threads import Line, by_time
from erstwhile._formats.sources import Source
from erstwhile._formats.times import parse_or_none

# The exporter writes a type that it has no name for as a number: 20 and 23 answer a command. The rest are notices.
_SPOKEN = frozenset({"", "Default", "Reply", "ChatInputCommand", "ContextMenuCommand", "0", "19", "20", "23"})
_CHANNEL_FOLDER = re.compile(r"c?(\d{15,})")


def matches(record: Mapping[str, Any]) -> bool:
    exported = isinstance(record.get("guild"), dict) and isinstance(record.get("channel"), dict)
    return (exported and "messages" in record) or record.keys() >= {"ID", "Timestamp", "Contents"}


def read_all(sources: Sequence[Source]) -> Iterator[Chat]:
    return by_time("discord", sources, _lines)


def _lines(source: Source) -> Iterator[Line]:
    folder = _CHANNEL_FOLDER.fullmatch(source.file.path.parent.name)
    for record in map(as_object, source.records()):
        if "Contents" in record:
            with source.tally.skipping():
                yield (folder[1] if folder else "", source.file.name), _own_turn(record)
            continue
        if "messages" not in record:
            source.tally.skip("record that is not a message")
        channel = as_object(record.get("channel"))
        id, title = as_name(channel.get("id")), as_name(channel.get("name"))
        for message in map(as_object, as_array(record.get("messages"))):
            with source.tally.skipping():
                yield (id, "" if id else title), _turn(message, title)


def _turn(message: Mapping[str, Any], title: str) -> Turn:
    if as_name(message.get("type")) not in _SPOKEN:
        raise BadRecord("system notice")
    author, own = as_object(message.get("author")), as_text(message.get("content"))
    text = own if own.strip() else as_text(as_object(message.get("forwardedMessage")).get("content"))
    if not text.strip():
        raise BadRecord("attachment" if message.get("attachments") else "message without text")
    return Turn(
        content=text,
        speaker=as_name(author.get("nickname")) or as_name(author.get("name")) or "Unknown",
        at=parse_or_none(message.get("timestamp")),
        id=as_name(message.get("id")) or None,
        metadata=origin("discord", title, facts=text == own and not author.get("isBot")),
    )


def _own_turn(row: Mapping[str, Any]) -> Turn:
    """The data package holds only its owner's messages, with times in UTC."""
    text, at = as_text(row["Contents"]), parse_or_none(row.get("Timestamp"))
    if not text.strip():
        raise BadRecord("attachment" if row.get("Attachments") else "message without text")
    at = at.replace(tzinfo=UTC) if at and at.tzinfo is None else at
    return Turn(content=text, at=at, id=as_name(row.get("ID")) or None, metadata=origin("discord"))
