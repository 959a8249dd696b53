"""Flowise's three JSON shapes, and the rows of its `chat_message` table."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from datetime import UTC
from itertools import islice
from typing import Any

from erstwhile._formats.json_stream import as_array, as_name, as_object, as_text, is_array, loaded
from erstwhile._formats.model import Chat, Tally, Turn, origin
from erstwhile._formats.readers.containers import unwrapped
from erstwhile._formats.readers.fields import role_named
from erstwhile._formats.sources import Source
from erstwhile._formats.spool import Spool
from erstwhile._formats.times import parse_or_none

_FILE_NAME = re.compile(r"(.+)-Message(?: ?\(\d+\))?\.json", re.IGNORECASE)


def matches(record: Mapping[str, Any]) -> bool:
    if is_array(record.get("ChatMessage")) or ("chatflowid" in record and "role" in record):
        return True
    messages = map(as_object, islice(as_array(record.get("messages")), 5))
    return ("memoryType" in record or "sessionId" in record) and any("time" in message for message in messages)


def read(source: Source) -> Iterator[Chat]:
    named = _FILE_NAME.fullmatch(source.file.path.name)
    return chats_of(_rows(unwrapped(source.records()), named[1] if named else ""), source.tally)


def chats_of(rows: Iterable[Mapping[str, Any]], tally: Tally, *, oldest_first: bool = False) -> Iterator[Chat]:
    """Group rows by flow and session, and order them by time."""
    with closing(Spool()) as spool:
        first_role = None
        for row in rows:
            role = role_named(as_text(row.get("role")))
            session = as_name(row.get("sessionId")) or as_name(row.get("chatId"))
            if role is None or not session:
                tally.skip("record that is not a message")
            elif not as_text(row.get("content")).strip():
                tally.skip("message without text")
            else:
                first_role = first_role or role
                oldest_first = oldest_first or "time" in row
                spool.add((as_name(row.get("chatflowid")), session), _turn(row, role))
        # The API gives rows in either order, and a question can share its time with the answer.
        newest_first = spool.back > spool.forward or (spool.back == spool.forward and first_role == "assistant")
        for (flow, session), turns in spool.chats(by_time=True, reverse=newest_first and not oldest_first):
            yield Chat(name=f"{flow}/{session}" if flow else session, turns=turns, session=session)


def _rows(records: Iterable[Any], flow: str) -> Iterator[Mapping[str, Any]]:
    for record in map(as_object, records):
        if is_array(record.get("messages")):
            chat = {"chatflowid": flow, "sessionId": record.get("sessionId"), "chatId": record.get("id")}
            yield from ({**as_object(message), **chat} for message in record["messages"])
        elif "ChatMessage" not in record:
            yield record


def _turn(row: Mapping[str, Any], role: str) -> Turn:
    metadata = origin("flowise")
    if tools := loaded(row.get("usedTools")):
        metadata["used_tools"] = tools
    at = parse_or_none(row.get("createdDate") or row.get("time"))
    # One shape has no row ids. Leaving them out of all lets any shape recognise what another brought.
    return Turn(
        content=row["content"], role=role, at=at and (at if at.tzinfo else at.replace(tzinfo=UTC)), metadata=metadata
    )
