"""Slack's workspace export: a folder for each channel, and in it a file for each day."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from erstwhile._formats.json_stream import as_array, as_name, as_object, as_text
from erstwhile._formats.model import Chat, Turn, origin
from erstwhile._formats.sources import Source
from erstwhile._formats.times import parse_or_none

_SPOKEN = frozenset(
    {
        "",
        "bot_message",
        "thread_broadcast",
        "reply_broadcast",
        "file_share",
        "me_message",
        "slackbot_response",
        "file_comment",
    }
)
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_FILE_NOTICE = re.compile(r"<@[^<>]+> (?:uploaded|shared) a file: <[^<>]+>")


def matches(record: Mapping[str, Any]) -> bool:
    return "ts" in record and record.get("type") == "message"


def read_all(sources: Sequence[Source]) -> Iterator[Chat]:
    workspaces: dict[PurePosixPath, _Workspace] = {}
    for source in sources:
        root = source.file.path.parent.parent
        if root not in workspaces:
            workspaces[root] = _Workspace(source, root)
        yield workspaces[root].day(source)


class _Workspace:
    def __init__(self, source: Source, root: PurePosixPath) -> None:
        def listed(*names: str) -> Iterator[Mapping[str, Any]]:
            for name in names:
                file = source.neighbour(root / f"{name}.json")
                yield from map(as_object, file.records() if file else ())

        self._people = {as_name(user.get("id")): _person(user) for user in listed("org_users", "users")}
        self._channels = {
            as_name(channel.get("id")): as_name(channel.get("name"))
            for channel in listed("channels", "groups", "mpims", "dms")
        }
        self._ids = {name: key for key, name in self._channels.items() if name}

    def day(self, source: Source) -> Chat:
        folder = source.file.path.parent.name
        # A channel can be renamed, so its id names the conversation where the export gives one.
        channel = self._ids.get(folder, folder)
        turns = self._turns(source, folder)
        return Chat(name=f"slack-{channel}" if channel else "slack", identified=bool(channel), turns=turns)

    def _turns(self, source: Source, title: str) -> Iterator[Turn]:
        for message in map(_in_own_words, map(as_object, source.records())):
            subtype = as_text(message.get("subtype"))
            text = self._plain(as_text(message.get("text"))) or _from_blocks(message.get("blocks"))
            if "ts" not in message:
                source.tally.skip("record that is not a message")
            elif subtype not in _SPOKEN:
                source.tally.skip("system notice")
            elif not text.strip():
                source.tally.skip("message without text")
            else:
                stamp, thread = as_name(message["ts"]), as_name(message.get("thread_ts"))
                by_bot = subtype == "bot_message" or bool(message.get("bot_id"))
                metadata = origin("slack", title, facts=not by_bot)
                if thread and thread != stamp:
                    metadata["thread"] = thread
                speaker = self._speaker(message)
                yield Turn(content=text, speaker=speaker, at=parse_or_none(stamp), id=stamp or None, metadata=metadata)

    def _speaker(self, message: Mapping[str, Any]) -> str:
        user = as_name(message.get("user"))
        return (
            self._people.get(user)
            or _person(as_object(message.get("user_profile")))
            or as_name(message.get("username"))
            or _person(as_object(message.get("bot_profile")))
            or user
            or as_name(message.get("bot_id"))
            or "Unknown"
        )

    def _plain(self, text: str) -> str:
        return _MARKUP.sub(self._shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")

    def _shown(self, markup: re.Match[str]) -> str:
        target, label = markup.groups()
        if target[0] == "@":
            return "@" + (self._people.get(target[1:]) or label or target[1:])
        if target[0] == "#":
            return "#" + (label or self._channels.get(target[1:]) or target[1:])
        if target[0] == "!":
            return label or "@" + target[1:]
        if not label or target.endswith(label):
            return label or target
        return f"{label} ({target})"


def _in_own_words(message: Mapping[str, Any]) -> Mapping[str, Any]:
    """Older exports wrap a comment on a file in a sentence of Slack's, and keep its words and author apart."""
    comment = as_object(message.get("comment"))
    if message.get("subtype") == "file_share" and "file" in message:
        file = as_object(message["file"])
        comment = as_object(file.get("initial_comment")) if message.get("upload", True) else {}
        if not comment and _FILE_NOTICE.fullmatch(as_text(message.get("text"))):
            return {**message, "text": ""}
    if not as_text(comment.get("comment")):
        return message
    return {**message, "text": comment["comment"], "user": comment.get("user") or message.get("user")}


def _person(user: Mapping[str, Any]) -> str:
    profile = as_object(user.get("profile"))
    names = (user.get("real_name"), profile.get("real_name"), profile.get("display_name"), user.get("display_name"))
    return next(filter(None, map(as_name, (*names, user.get("name")))), "")


def _from_blocks(blocks: object) -> str:
    return "\n".join(filter(None, map(_block_text, as_array(blocks))))


def _block_text(block: object) -> str:
    fields = as_object(block)
    text = fields.get("text")
    own = as_text(text) or as_text(as_object(text).get("text")) or as_text(fields.get("url"))
    return own + "".join(map(_block_text, as_array(fields.get("elements"))))
