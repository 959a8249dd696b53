"""Meta's JSON downloads: Messenger, its end-to-end encrypted chats, and Instagram's messages."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from erstwhile._formats.identity import digest
from erstwhile._formats.json_stream import as_array, as_name, as_object, as_text
from erstwhile._formats.model import BadRecord, Chat, Turn, origin
from erstwhile._formats.readers.threads import Line, by_time
from erstwhile._formats.sources import Source
from erstwhile._formats.times import parse_or_none

_EVENTS = frozenset({"call", "subscribe", "unsubscribe", "placeholder"})
_MEDIA = ("photos", "videos", "gifs", "audio_files", "files", "sticker", "share", "media")
# Newer downloads don't mark a notice. It opens with its sender's name, or with "You".
_DONE_BY_SENDER = re.compile(
    r"(?:sent|shared) (?:an? |\d+ )(?:attachment|photo|video|link|story|post|reel|sticker|GIF|voice message"
    r"|(?:live )?location)s?\.|(?:unsent|pinned|unpinned) a message\.?|reacted \S{1,16} to your message"
    r"|(?:started|joined|missed) (?:an?|the|your) (?:video |audio )?(?:call|chat)(?: (?:with|from) .{1,80})?\."
    r"|(?:added|removed) .{1,200} (?:to|from) the group\.|(?:left|joined|created) the group\."
    r"|named the group .{1,200}\."
    r"|changed the (?:group photo|(?:chat )?theme(?: to .{1,80})?)\.|set the (?:emoji|quick reaction) to .{1,16}\."
    r"|set (?:the nickname for .{1,80}|\w+(?: own)? nickname) to .{1,80}\.|waved at .{1,80}[.!]"
)
_NOTICE = re.compile(
    r"Liked a message|Reacted \S{1,16} to your message|The (?:video |audio )?(?:call|chat) ended\."
    r"|You are now connected on Messenger\.?|Say hi to your new Facebook friend, .{1,80}"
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
                yield chat, _turn(message, title)


def _turn(message: Mapping[str, Any], title: str) -> Turn:
    speaker = _mended(message.get("sender_name") or message.get("senderName")).strip() or "Unknown"
    text = _mended(message.get("content") or message.get("text"))
    is_event = as_text(message.get("type")).lower() in _EVENTS or message.get("call_duration") is not None
    if not is_event and (not text.strip() or _is_notice(text.strip(), speaker)):
        is_media = any(map(message.get, _MEDIA))
        raise BadRecord("attachment" if is_media else "system notice" if text.strip() else "message without text")
    if is_event or message.get("is_unsent") or message.get("isUnsent"):
        raise BadRecord("system notice")
    stamp = message.get("timestamp_ms") or message.get("timestamp")
    return Turn(
        content=text,
        speaker=speaker,
        at=parse_or_none(stamp),
        # Without the speaker, so that the id outlasts a change of name.
        id=f"{as_name(stamp)}-{digest(text)[:8]}" if as_name(stamp) else None,
        metadata=origin("messenger", title),
    )


def _is_notice(text: str, speaker: str) -> bool:
    rests = (text[len(name) + 1 :] for name in ("You", speaker, speaker.split()[0]) if text.startswith(f"{name} "))
    return bool(_NOTICE.fullmatch(text)) or any(map(_DONE_BY_SENDER.fullmatch, rests))


def _mended(value: object) -> str:
    """Meta writes each byte of UTF-8 as a character of its own. The download of encrypted chats does not."""
    text = as_text(value)
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text
