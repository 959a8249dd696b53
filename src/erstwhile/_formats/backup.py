"""Our own export: JSON Lines, in which lines with the key `erstwhile` frame the rows of each user and space."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby, takewhile
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._formats.json_stream import as_object, as_text
from erstwhile._formats.sources import Source

FORMAT = "erstwhile"
VERSION = 1
_OWNERS = ("user", "space")

Row = Mapping[str, Any]
Document = tuple[str, str, Row]
"""A store-wide setting: its collection, name and data."""

# JSON allows these in a string, but some readers end a line at them.
_LINE_BREAKS = {0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"}


@dataclass(frozen=True, slots=True)
class Owner:
    """`user` is a user's id, or a space's name."""

    namespace: str
    user: str
    is_space: bool = False


def matches(record: Row) -> bool:
    return record.get(FORMAT) == "export"


def lines(
    parts: Iterable[tuple[Owner, Iterable[Row]]], documents: Iterable[Document], counts: Counter[str]
) -> Iterator[str]:
    """The file's text. `counts` is filled with the users and messages written."""
    yield _line({FORMAT: "export", "version": VERSION})
    for collection, name, data in documents:
        yield _line({FORMAT: "document", "collection": collection, "name": name, "data": data})
    checksum = sha256()
    for owner, owned in parts:
        mark = "space" if owner.is_space else "user"
        counts[f"{mark}s"] += 1
        yield _line({FORMAT: mark, "namespace": owner.namespace, mark: owner.user})
        for row in owned:
            counts["messages"] += row.get("kind") == "message" or "message" in row
            checksum.update(_canonical(row))
            yield _line(row)
    yield _line({FORMAT: "end", "sha256": checksum.hexdigest()})


def _canonical(row: Row) -> bytes:
    return json.dumps(row, sort_keys=True).encode()


def _line(row: Row) -> str:
    text = json.dumps(row, ensure_ascii=False)
    return (text if text.isascii() else text.translate(_LINE_BREAKS)) + "\n"


def owners_in(source: Source) -> list[Owner]:
    """Whose memory the file holds. It is read to the end first, so that a damaged one restores nothing."""
    source, name = source.quietly(), source.file.name
    owners: list[Owner] = []
    ended, checksum = False, sha256()
    for number, row in enumerate(map(as_object, source.records(whole=True)), 1):
        mark = row.get(FORMAT)
        if (number == 1 and mark != "export") or not row or (mark is None and not owners):
            raise InvalidInput(f"{name} is not an Erstwhile export, or is damaged at record {number}.")
        if mark == "export" and row.get("version") != VERSION:
            raise InvalidInput(f"{name} was written by a newer release. Upgrade Erstwhile to import it.")
        if mark in _OWNERS:
            owners.append(_owner(row, name))
        elif mark is None:
            checksum.update(_canonical(row))
        # Facts and summaries are restored as they are, so a changed one could leave the user unreadable.
        if (ended := mark == "end") and not source.tally.skipped and row.get("sha256") != checksum.hexdigest():
            raise InvalidInput(f"{name} was changed after it was written. Nothing was restored; export it again.")
        checksum = sha256() if ended else checksum
    if source.tally.skipped or not ended:
        fault = source.tally.notes[0] if source.tally.notes else f"{name} is cut short."
        raise InvalidInput(f"{fault} Nothing was restored; export it again.")
    return owners


def documents_in(source: Source) -> Iterator[Document]:
    for row in takewhile(lambda row: row.get(FORMAT) not in _OWNERS, map(as_object, source.records(whole=True))):
        if row.get(FORMAT) == "document":
            yield as_text(row.get("collection")), as_text(row.get("name")), as_object(row.get("data"))


def parts_of(source: Source) -> Iterator[tuple[Owner, Iterator[Row]]]:
    owner = None

    def owner_of(row: Row) -> Owner | None:
        nonlocal owner
        if FORMAT in row:
            owner = _owner(row, source.file.name) if row[FORMAT] in _OWNERS else None
        return owner

    for found, rows in groupby(map(as_object, source.records(whole=True)), key=owner_of):
        if found is not None:
            yield found, (row for row in rows if FORMAT not in row)


def _owner(row: Row, name: str) -> Owner:
    namespace, user = row.get("namespace"), row.get(row[FORMAT])
    if not isinstance(namespace, str) or not isinstance(user, str):
        raise InvalidInput(f"{name} is damaged: a user has no id. Nothing was restored; export it again.")
    return Owner(namespace, user, row[FORMAT] == "space")
