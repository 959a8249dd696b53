"""Meta's JSON downloads: Messenger, its end-to-end encrypted chats, and Instagram's messages."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from erstwhile._formats.identity import digest
from erstwhile._formats.json_stream import as_array, as_name, as_object, as_text
from erstwhile._formats.model import BadRecord, Chat, Tally, Turn, origin
from erstwhile._formats.readers import messenger_notices as notices
from erstwhile._formats.readers.threads import Line, by_time
from erstwhile._formats.sources import Source
from erstwhile._formats.times import parse_or_none

_EVENTS = frozenset({"call", "subscribe", "unsubscribe", "placeholder"})
_MEDIA = ("photos", "videos", "gifs", "audio_files", "files", "sticker", "share", "media")
_DOUBTFUL = (
    "Some lines open with their sender's own name, as the app's notices do. They may have been typed, so they are "
    "stored, but give no facts."
)


def matches(record: Mapping[str, Any]) -> bool:
    return any(
        message.keys() >= {"sender_name", "timestamp_ms"} or ("participants" in record and "senderName" in message)
        for message in map(as_object, islice(as_array(record.get("messages")), 20))
    )


def read_all(sources: Sequence[Source]) -> Iterator[Chat]:
    return by_time("messenger", sources, _lines, newest_first=True)


def _lines(source: Source) -> Iterator[Line]:
    for thread in map(as_object, source.records()):
        title = _mended(thread.get("title") or thread.get("threadName"))
        # The path is `inbox/NAME_NUMBER`. Its folder changes when a chat is archived, and its name when it is renamed.
        id = as_text(thread.get("thread_path")).rpartition("/")[2].rpartition("_")[2]
        chat = (id,) if id else ("", title, digest(list(as_array(thread.get("participants")))))
        if "messages" not in thread:
            source.tally.skip("conversation without messages")
        for message in map(as_object, as_array(thread.get("messages"))):
            with source.tally.skipping():
                yield chat, _turn(message, title, source.tally)


def _turn(message: Mapping[str, Any], title: str, tally: Tally) -> Turn:
    speaker = _mended(message.get("sender_name") or message.get("senderName")).strip() or "Unknown"
    text = _mended(message.get("content") or message.get("text"))
    is_event = as_text(message.get("type")).lower() in _EVENTS or message.get("call_duration") is not None
    is_media = any(map(message.get, _MEDIA))
    kind = notices.judge(text.strip(), speaker, has_media=is_media)
    if not is_event and (not text.strip() or kind == "notice"):
        raise BadRecord("attachment" if is_media else "system notice" if text.strip() else "message without text")
    if is_event or message.get("is_unsent") or message.get("isUnsent"):
        raise BadRecord("system notice")
    if kind == "doubtful":
        tally.note(_DOUBTFUL)
    stamp = message.get("timestamp_ms") or message.get("timestamp")
    return Turn(
        content=text,
        speaker=speaker,
        at=parse_or_none(stamp),
        # Without the speaker, so that the id outlasts a change of name.
        id=f"{as_name(stamp)}-{digest(text)[:8]}" if as_name(stamp) else None,
        metadata=origin("messenger", title, facts=kind == "speech"),
    )


def _mended(value: object) -> str:
    """Meta writes each byte of UTF-8 as a character of its own. The download of encrypted chats does not."""
    text = as_text(value)
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text
