"""Which import brought a message, and taking an import's messages out again.

The answer is in the message's `id/` row, so it is written and erased in the same commit as the message.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from erstwhile._journal import encoding, erasure, keys
from erstwhile._journal.head import Head
from erstwhile._journal.marks import Imported
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import KINDS
from erstwhile._journal.rows import batches
from erstwhile._types import Erased

Choice = Callable[[Imported], bool]


class Place(NamedTuple):
    """Where a message is or was. `imported` is None for one that no import brought, or that was erased."""

    address: keys.Address
    imported: Imported | None


def places(partition: Partition, head: Head) -> Iterator[Place]:
    for _, raw in partition.access.rows.under(keys.IDS, page=1024):
        row = encoding.decode("id", raw)
        if row["sequence"] <= head.last:
            yield Place(keys.Address(row["conversation"], row["sequence"]), Imported.of(row.get("imported")))


def imported(partition: Partition) -> dict[keys.Address, Imported]:
    head = partition.head()
    return {place.address: place.imported for place in places(partition, head) if place.imported} if head else {}


def withdraw(partition: Partition, chosen: Choice, before_each_step: Callable[[], object]) -> Erased:
    """Erase the chosen messages, and leave no tombstones, so that they can be imported again.

    Each step is one erasure. What a crash leaves undone still bears its import's id, so the call can be repeated.
    """
    head, erased = partition.head(), Erased()
    if head is None:
        return erased

    def run_of(place: Place) -> tuple[str, bool]:
        return place.address.conversation_key, place.imported is not None and chosen(place.imported)

    targets = []
    for (conversation, goes), run in groupby(sorted(places(partition, head), key=lambda one: one.address), run_of):
        if goes:
            sequences = [place.address.sequence for place in run]
            targets.append(erasure.Target(conversation, sequences[0], sequences[-1]))
    for start in range(0, len(targets), erasure.TARGETS_PER_INTENT):
        before_each_step()
        erased += partition.withdraw(targets[start : start + erasure.TARGETS_PER_INTENT], salt=head.salt)
    return erased


def bar(partition: Partition, marks: Sequence[str]) -> None:
    """Leave tombstones under further ids or marks of messages that are erased already."""
    access = partition.access

    def attempt(head: Head | None) -> None:
        if head is None:
            return
        wanted = list({keys.message_id(head.salt, mark) for mark in marks})
        present = access.rows.get(wanted)
        for batch in batches({key: erasure.tombstone("", 0)} for key in wanted if key not in present):
            head = access.commit(head, batch)

    if marks:
        partition.transact(attempt)


def drop_if_empty(partition: Partition) -> None:
    """A user whom only an import had made goes with it. A tombstone, a setting or a record keeps them."""
    access = partition.access

    def attempt(head: Head | None) -> None:
        prefixes = (keys.IDS, *map(keys.records, KINDS))
        if head and not head.settings and not any(next(access.rows.under(one, page=1), None) for one in prefixes):
            erasure.finish(access, erasure.begin_everything(access, head))

    partition.transact(attempt)
