"""Views of a long history's facts, stored as they stood at one place in the feed, which tells what has changed since.

A snapshot holds nothing that the rows don't: it is deleted before any record in it is deleted or replaced. The head's
`snapshot` says how many `rows` may exist, and which `call` is writing a new one. A whole one has its place in the feed
(`at`), and for each of its `views` a version, a first row, the row after its last, and a checksum.
"""

import logging
import sys
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from erstwhile._errors import Conflict, Damaged, NotAllowed, StoreError
from erstwhile._journal import collector, keys, packs
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.head import Head, new_token
from erstwhile._journal.records import FACT_KINDS, Kind, Record
from erstwhile._journal.rows import Rows, Writes, batches, is_long
from erstwhile._ports import MAX_VALUE_BYTES

log = logging.getLogger("erstwhile")

_RENEWED_AFTER_MESSAGES = 512
_RENEWED_AFTER_COMMITS = 2048
_PIECE_BYTES = MAX_VALUE_BYTES
_RECORDS_AT_ONCE = 4096

Fetch: TypeAlias = Callable[[Sequence[str]], dict[str, Record]]
"""Gives those of the records under these keys that still exist."""


class Freezable(Protocol):
    @property
    def nbytes(self) -> int: ...

    def apply(self, changed: Mapping[str, Record | None]) -> None: ...

    def freeze(self, now: datetime, last: int) -> bytes:
        """`last` is the sequence of the last message that it has seen."""


Some = TypeVar("Some", bound=Freezable)


@dataclass(frozen=True)
class Stored(Generic[Some]):
    """A view of facts and edits that snapshots hold. What was frozen under another `version` is not thawed."""

    name: str
    kinds: Sequence[Kind]
    make: Callable[[], Some]
    thaw: Callable[[bytes, Fetch], Some]
    version: Callable[[], str]
    also_follows: Sequence[Kind] = ()
    """A thawed one is given the records of these kinds too, but only those that have changed since."""


@cache
def version_of(*patterns: str, also: str = "") -> str:
    """Changes with these source files of the package, so that no change of a rule can leave its old results in use."""
    package, digest = Path(__file__).parent.parent, blake2b(f"{also} {sys.byteorder}".encode(), digest_size=6)
    found = sorted(path for pattern in patterns for path in package.glob(pattern))
    for path in found:
        digest.update(path.read_text("utf-8").encode())
    if not found:
        from importlib.metadata import version  # An application was bundled without its sources.

        digest.update(version("erstwhile").encode())
    return digest.hexdigest()


def is_due(head: Head, views: Sequence[Stored[Any]]) -> bool:
    if not is_long(head):
        return False
    if not all(_place_of(head, stored) for stored in views):
        return True
    _, number, _, last = (head.snapshot or {})["at"]
    return bool(head.last - last >= _RENEWED_AFTER_MESSAGES or head.feed - number >= _RENEWED_AFTER_COMMITS)


def _place_of(head: Head, stored: Stored[Any]) -> list[int] | None:
    version, *place = (head.snapshot or {}).get("views", {}).get(stored.name) or [None]
    return place if place and version == stored.version() else None


def thawed(rows: Rows, head: Head, stored: Stored[Some]) -> Some | None:
    """None if the snapshot lacks this view. Raises Damaged also if it was replaced since the head was read."""
    if (place := _place_of(head, stored)) is None:
        return None
    first, stop, checksum = place
    raw = b"".join(value for _, value in rows.scan(keys.snapshot(first), keys.snapshot(stop), page=32))
    if zlib.crc32(raw) != checksum:
        raise Damaged("A snapshot is damaged.")

    def fetch(wanted: Sequence[str]) -> dict[str, Record]:
        pages = (wanted[start : start + _RECORDS_AT_ONCE] for start in range(0, len(wanted), _RECORDS_AT_ONCE))
        return {key: _record(key, value) for page in pages for key, value in rows.get(page).items()}

    with collector.paused():
        return stored.thaw(raw, fetch)


def _record(key: str, raw: bytes) -> Record:
    return Record.decode(next(kind for kind in FACT_KINDS if key.startswith(keys.records(kind))), raw)


def claim(access: PartitionAccess, head: Head) -> Head:
    """Call before reading the views. Whoever then deletes or replaces a record takes the claim away."""
    return access.commit(replace(head, snapshot={"rows": 0, **(head.snapshot or {}), "call": new_token()}), {})


def commits(claimed: Head, frozen: Sequence[tuple[Stored[Any], bytes]]) -> list[tuple[dict[str, Any], Writes]]:
    """The writes that store these views, each with the head's `snapshot`. The last one publishes them."""
    before, pieces, places = claimed.snapshot or {}, list[bytes](), {}
    for stored, raw in frozen:
        first = len(pieces)
        pieces += (raw[start : start + _PIECE_BYTES] for start in range(0, len(raw), _PIECE_BYTES))
        places[stored.name] = [stored.version(), first, len(pieces), zlib.crc32(raw)]
    meanwhile = {"call": before["call"], "rows": max(before["rows"], len(pieces))}
    whole = {"rows": len(pieces), "at": [claimed.epoch, *claimed.cursor, claimed.last], "views": places}
    values = [*pieces, *[None] * (before["rows"] - len(pieces))]
    *first_ones, last = batches({keys.snapshot(number): value} for number, value in enumerate(values))
    return [*((meanwhile, batch) for batch in first_ones), (whole, last)]


def before_writing(access: PartitionAccess, head: Head, writes: Writes) -> Head:
    """Delete the snapshot if these writes delete or replace a record that may be in it."""
    if head.snapshot is None:
        return head
    found = access.rows.get([key for key in writes if key.partition("/")[0] in FACT_KINDS])
    # One that is being written may hold anything so far.
    last = head.snapshot["at"][-1] if "at" in head.snapshot and "call" not in head.snapshot else keys.LAST_SEQUENCE
    if not any(raw != writes[key] and _is_within(key, raw, last) for key, raw in found.items()):
        return head
    rows = head.snapshot["rows"]
    *first_ones, final = list(batches({keys.snapshot(number): None} for number in range(rows))) or [{}]
    for batch in first_ones:
        head = access.commit(replace(head, snapshot={"rows": rows}), batch)
    return access.commit(replace(access.filed(head, work=True), snapshot=None), final)


def _is_within(key: str, raw: bytes, last: int) -> bool:
    try:
        return _record(key, raw).published(last)
    except (Damaged, TypeError):
        return True


def ask_for_anew(access: PartitionAccess, head: Head, *, unusable: bool = False, damaged_packs: str = "") -> None:
    """Leave the worker a ticket, after a reader had to do without a snapshot or a pack. It is only worth one try."""
    if head.stage or head.erasure or (head.ticket and not unusable and not damaged_packs):
        return
    try:
        after = access.filed(head, work=True)
        if damaged_packs:
            packs.clear(access, after, damaged_packs)
        else:
            kept = {name: it for name, it in (head.snapshot or {}).items() if not unusable or name in ("rows", "call")}
            access.commit(replace(after, snapshot=kept or None), {})
    except (Conflict, NotAllowed):
        return
    except StoreError as error:
        log.warning("The worker could not be asked for a new snapshot of %s: %s", access.name, error)
