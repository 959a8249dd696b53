"""Reads and fills the records of facts and edits. One that was restored from a file can hold anything.

rules/<message>                  The `statements` that the extractor read, or else the vector of its `news`, and
                                 where a `role_play` turns
link.<digest>/<message>          Its `links` to the statements of one earlier message
told.<digest>/<message>          The `links` of a later request to forget what it told
request/<message>                The `links` that forget such a request's own statements
forget.<digests>/<message>       The `links` by which a later message had its statements forgotten
llm/<message>                    The LLM's `statements` and `links`, and the places of statements that it `rejected`
edit/<message>, manual/<fact>    `statements` and `links` by hand, `pinned` and `reopened` ids, `forgotten` markers,
                                 their `salt`, and the member whose words `only` they hide

`reader` is the fingerprint of the extractor that read the statements, and `space` that of a later one which has
given them new vectors. `llm` names the model that gave an answer.
"""

import json
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Final, NamedTuple

from erstwhile._errors import Damaged
from erstwhile._facts.markers import markers_in
from erstwhile._facts.statement import MAX_STATEMENTS, Link, Statement, TextSpan, expect, read_moment, read_span
from erstwhile._journal.records import Record

_RECORD_BYTES: Final = 180_000
_ALWAYS_FIT: Final = 4
_EDITS: Final = frozenset({"forgotten", "reopened", "rejected"})


class RolePlay(NamedTuple):
    sequence: int
    started: bool
    at: datetime
    author: str = ""


class Vouched(NamedTuple):
    """An ending was undone `at` this time. `against` is a digest of the source that had caused it."""

    at: datetime
    against: str


def reopened_in(record: Record) -> dict[str, Vouched]:
    pairs = {id: expect(list, pair) for id, pair in expect(dict, record.data.get("reopened", {})).items()}
    return {id: Vouched(read_moment(at), expect(str, against)) for id, (at, against) in pairs.items()}


def rejected_in(record: Record) -> list[TextSpan]:
    return list(map(read_span, expect(list, record.data.get("rejected", []))))


def storable(statements: Sequence[Statement]) -> list[dict[str, Any]]:
    """One message's statements as JSON: as many of the first as fit in a record."""
    found = [said.to_json() for said in statements[:MAX_STATEMENTS]]
    while len(found) > _ALWAYS_FIT and len(json.dumps(found)) > _RECORD_BYTES:
        found.pop()
    return found


def statements_in(record: Record) -> list[Statement]:
    try:
        return [Statement.from_json(expect(dict, data)) for data in expect(list, record.data.get("statements", []))]
    except (KeyError, ValueError) as error:
        raise _damaged(record) from error


def news_in(record: Record) -> bytes:
    try:
        return b64decode(expect(str, record.data.get("news", "")))
    except ValueError as error:
        raise _damaged(record) from error


def links_in(record: Record) -> list[Link]:
    try:
        return [Link.from_json(expect(dict, data)) for data in expect(list, record.data.get("links", []))]
    except (KeyError, ValueError) as error:
        raise _damaged(record) from error


def authors_of(record: Record) -> set[str]:
    """The members whose words it holds."""
    told: list[Statement | Link | RolePlay | None] = [*statements_in(record), *links_in(record), role_play_in(record)]
    return {piece.author for piece in told if piece and piece.author}


def role_play_in(record: Record) -> RolePlay | None:
    try:
        if "role_play" not in record.data or not record.depends:
            return None
        mark = expect(dict, record.data["role_play"])
        author = expect(str, mark.get("author", ""))
        return RolePlay(record.depends[0].last, expect(bool, mark["started"]), read_moment(mark["at"]), author)
    except (KeyError, ValueError) as error:
        raise _damaged(record) from error


def check_shape(record: Record) -> None:
    """Refuse a record whose name, sources or edits are of the wrong form. The rest is checked as it is read."""
    try:
        expect(str, record.name)
        expect(bool, record.expired)
        expect(str, "" if record.conversation is None else record.conversation)
        data = expect(dict, record.data)
        for span in record.depends:
            expect(int, span.last)
        if not _EDITS.isdisjoint(data):
            markers_in(data)
            reopened_in(record)
            rejected_in(record)
        for text in (data.get("reader", ""), data.get("space", ""), *expect(list, data.get("pinned", []))):
            expect(str, text)
    except (KeyError, ValueError) as error:
        raise _damaged(record) from error


def with_data(record: Record, **data: Any) -> Record:
    return replace(record, data={**record.data, **data})


def _damaged(record: Record) -> Damaged:
    origin, _, id = str(record.name).partition("/")
    of_message = origin != "manual" and id and not record.expired
    remedy = f"Erase its message with forget_message({id[:200]!r}), or restore" if of_message else "Restore"
    return Damaged(f"A stored fact is malformed, and was left untouched. {remedy} this user from a sound export.")
