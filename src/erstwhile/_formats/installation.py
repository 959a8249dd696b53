"""A Flowise installation's chats, read where they lie."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._formats.json_stream import as_object, as_text
from erstwhile._formats.model import Chat, Tally, Turn, origin
from erstwhile._formats.readers import flowise_nodes
from erstwhile._formats.readers.fields import role_named
from erstwhile._formats.readers.flowise import chats_of
from erstwhile._formats.readers.flowise_sql import postgres_rows
from erstwhile._formats.times import parse_or_none
from erstwhile._types import text_of
from erstwhile.stores._urls import redact

_URL = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)


def is_url(source: object) -> bool:
    return isinstance(source, str) and _URL.match(source) is not None


def chats_at(url: str, tally: Tally, *, flow: str | None, collection: str | None) -> Iterator[Chat]:
    scheme = url.partition("://")[0].lower()
    if scheme in ("postgres", "postgresql"):
        return of_flow(chats_of(postgres_rows(url), tally, oldest_first=True), flow, tally)
    if flow is not None:
        raise InvalidInput("Only Flowise's SQL database and its JSON exports say which flow a chat belongs to.")
    if re.fullmatch(r"(redis|valkey)s?(\+cluster)?", scheme):
        sessions = flowise_nodes.redis_sessions(url, tally)
    elif scheme == "upstash":
        sessions = flowise_nodes.upstash_sessions(url, tally)
    elif scheme in ("mongodb", "mongodb+srv"):
        sessions = flowise_nodes.mongodb_sessions(url, collection)
    elif scheme == "dynamodb":
        sessions = flowise_nodes.dynamodb_sessions(url, tally)
    else:
        raise InvalidInput(
            f"{redact(url)} can't be imported. Give a file, or the postgresql://, redis://, upstash://, mongodb:// "
            "or dynamodb:// URL of a Flowise installation."
        )
    return (Chat(name=name, turns=_turns(stored, tally), session=name) for name, stored in sessions if name)


def of_flow(chats: Iterable[Chat], flow: str | None, tally: Tally) -> Iterator[Chat]:
    for chat in chats:
        if flow is None or chat.name == f"{flow}/{chat.session}":
            yield chat
        else:
            tally.skip("conversation of another flow")


def _turns(stored: Sequence[Any], tally: Tally) -> Iterator[Turn]:
    for message in map(as_object, stored):
        data = as_object(message.get("data"))
        role = role_named(as_text(message.get("type"))) or role_named(as_text(data.get("role")))
        content = data.get("content")
        text = text_of([dict(as_object(part)) for part in content]) if isinstance(content, list) else as_text(content)
        if role is None:
            tally.skip("record that is not a message")
        elif not text.strip():
            tally.skip("message without text")
        else:
            yield Turn(content=text, role=role, at=parse_or_none(message.get("timestamp")), metadata=origin("flowise"))
