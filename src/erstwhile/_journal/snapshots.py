"""Views of a long history's facts, stored as they stood at one place in the feed, which tells what has changed since.

A snapshot holds nothing that the rows don't. Before a record is deleted or replaced, so is each segment that it went
into, and a reader takes the other records of those from their rows. The head's `snapshot` says how many `rows` may
exist, and which `call` is writing a new one. A finished one has its place in the feed (`at`), its `contents`, for each
of its `views` a version, a first segment and the one after its last, and in hexadecimal a bit for each `lost` row.
"""

import logging
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from erstwhile._errors import Conflict, Damaged, NotAllowed, StoreError
from erstwhile._journal import keys, packs, segments
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.head import Head, new_token
from erstwhile._journal.records import FACT_KINDS, Kind, Record
from erstwhile._journal.rows import Rows, Writes, batches, is_long
from erstwhile._journal.segments import Contents, Segment

log = logging.getLogger("erstwhile")

_RENEWED_AFTER_MESSAGES = 512
_RENEWED_AFTER_COMMITS = 2048
_RENEWED_AFTER_LOST_ROWS = 6
_RECORDS_AT_ONCE = 4096

Fetch: TypeAlias = Callable[[Sequence[str]], dict[str, Record]]
"""Gives those of the records under these keys that still exist."""


class Freezable(Protocol):
    @property
    def nbytes(self) -> int: ...

    def apply(self, changed: Mapping[str, Record | None]) -> None: ...

    def freeze(self, now: datetime, last: int) -> Iterable[Segment]:
        """`last` is the sequence of the last message that it has seen."""


Some = TypeVar("Some", bound=Freezable)


@dataclass(frozen=True)
class Stored(Generic[Some]):
    """A view of facts and edits that snapshots hold. What was frozen under another `version` is not thawed.

    `thaw` is given the segments that are left. The records of the others then come to its view as changes.
    """

    name: str
    kinds: Sequence[Kind]
    make: Callable[[], Some]
    thaw: Callable[[Sequence[bytes], Fetch], Some]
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
    state = head.snapshot or {}
    _, number, _, last = state["at"]
    is_behind = head.last - last >= _RENEWED_AFTER_MESSAGES or head.feed - number >= _RENEWED_AFTER_COMMITS
    return is_behind or _lost(state).bit_count() >= _RENEWED_AFTER_LOST_ROWS


def _lost(state: Mapping[str, Any]) -> int:
    return int(state.get("lost", "0"), 16)


def _place_of(head: Head, stored: Stored[Any]) -> range | None:
    version, *place = (head.snapshot or {}).get("views", {}).get(stored.name) or [None]
    return range(*place) if place and version == stored.version() else None


def thawed(rows: Rows, head: Head, stored: Stored[Some]) -> tuple[Some, list[str]] | None:
    """The view, and the keys of the records that it lacks.

    None if the snapshot lacks this view. Raises Damaged also if it has changed since the head was read.
    """
    if (numbers := _place_of(head, stored)) is None:
        return None
    state = head.snapshot or {}
    contents = Contents(rows, state["contents"])
    gone = contents.lost(_lost(state)).intersection(numbers)
    left = contents.read([contents.segments[number] for number in numbers if number not in gone])

    def fetch(wanted: Sequence[str]) -> dict[str, Record]:
        pages = (wanted[start : start + _RECORDS_AT_ONCE] for start in range(0, len(wanted), _RECORDS_AT_ONCE))
        return {key: _record(key, value) for page in pages for key, value in rows.get(page).items()}

    return stored.thaw(left, fetch), contents.records_in(gone)


def _record(key: str, raw: bytes) -> Record:
    return Record.decode(next(kind for kind in FACT_KINDS if key.startswith(keys.records(kind))), raw)


def claim(access: PartitionAccess, head: Head) -> Head:
    """Call before reading the views. Whoever then deletes or replaces a record takes the claim away."""
    return access.commit(replace(head, snapshot={"rows": 0, **(head.snapshot or {}), "call": new_token()}), {})


def commits(claimed: Head, frozen: Sequence[tuple[Stored[Any], list[Segment]]]) -> list[tuple[dict[str, Any], Writes]]:
    """The writes that store these views, each with the head's `snapshot`. The last one publishes them."""
    before, in_order, places = claimed.snapshot or {}, list[Segment](), {}
    for stored, its in frozen:
        places[stored.name] = [stored.version(), len(in_order), len(in_order) + len(its)]
        in_order += its
    pieces, contents = segments.laid_out(in_order)
    meanwhile = {"call": before["call"], "rows": max(before["rows"], len(pieces))}
    at = [claimed.epoch, *claimed.cursor, claimed.last]
    whole = {"rows": len(pieces), "at": at, "contents": contents, "views": places}
    values = [*pieces, *[None] * (before["rows"] - len(pieces))]
    *first_ones, last = batches({keys.snapshot(number): value} for number, value in enumerate(values))
    return [*((meanwhile, batch) for batch in first_ones), (whole, last)]


def before_writing(access: PartitionAccess, head: Head, writes: Writes) -> Head:
    """Delete what the snapshot has of the records that these writes delete or replace."""
    if head.snapshot is None:
        return head
    found = access.rows.get([key for key in writes if key.partition("/")[0] in FACT_KINDS])
    if not (changed := [key for key, raw in found.items() if raw != writes[key]]):
        return head
    # The claim goes in any case, since the snapshot that is being made may hold anything so far.
    state = {name: value for name, value in head.snapshot.items() if name != "call"}
    if (doomed := _rows_made_from(access.rows, state, changed)) is None:
        return _delete_all(access, head, state["rows"])
    if not doomed and state == head.snapshot:
        return head
    for batch in list(batches({keys.snapshot(row): None} for row in doomed)) or [{}]:
        lost = _lost(state) | sum(1 << keys.sequence_of(key) for key in batch)
        state = {**state, "lost": f"{lost:x}"}
        head = access.commit(replace(access.filed(head, work=True), snapshot=state), batch)
    return head


def _rows_made_from(rows: Rows, state: Mapping[str, Any], records: Sequence[str]) -> list[int] | None:
    """Those that are not lost yet. None if all must go: it is unfinished, damaged, or no longer worth a look."""
    if "contents" not in state:
        return None
    try:
        contents, lost = Contents(rows, state["contents"]), _lost(state)
        if 4 * len(contents.lost(lost)) > 3 * len(contents.segments):
            return None
        return [row for place in contents.made_from(records) for row in place.rows if not lost >> row & 1]
    except Damaged:
        return None


def _delete_all(access: PartitionAccess, head: Head, rows: int) -> Head:
    *first_ones, final = list(batches({keys.snapshot(number): None} for number in range(rows))) or [{}]
    for batch in first_ones:
        head = access.commit(replace(head, snapshot={"rows": rows}), batch)
    return access.commit(replace(access.filed(head, work=True), snapshot=None), final)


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
