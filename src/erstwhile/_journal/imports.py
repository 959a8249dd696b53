"""Which import brought a message, and taking an import's messages out again.

The answer is in the message's `id/` row, so it is written and erased in the same commit as the message.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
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
    """Where a message is or was. `imported` is None for one that no import brought, or that was erased.

    `kept_of` is as for `erasure.tombstone`.
    """

    address: keys.Address
    imported: Imported | None
    kept_of: str | None


def places(partition: Partition, head: Head) -> Iterator[Place]:
    for _, raw in partition.access.rows.under(keys.IDS, page=1024):
        row = encoding.decode("id", raw)
        if row["sequence"] <= head.last:
            address = keys.Address(row["conversation"], row["sequence"])
            yield Place(address, Imported.of(row.get("imported")), row.get("kept_of"))


def imported(partition: Partition) -> dict[keys.Address, Imported]:
    head = partition.head()
    return {place.address: place.imported for place in places(partition, head) if place.imported} if head else {}


def withdraw(
    partition: Partition, chosen: Choice, before_each_step: Callable[[], object], *, epoch: str | None
) -> Erased:
    """Erase the chosen messages, and leave no tombstones, so that they can be imported again.

    Each step is one erasure. What a crash leaves undone still bears its import's id, so the call can be repeated.
    `epoch` is as for `Partition.change`.
    """
    if (head := partition.head()) is None:
        return Erased()
    targets = _runs(partition, head, lambda place: place.imported is not None and chosen(place.imported))
    return _erase(partition, head, targets, before_each_step, epoch)


def outlived(partition: Partition, id: str) -> Callable[[], Erased] | None:
    """What erases the facts that retention has kept of this import's messages. None if it has kept none."""
    if (head := partition.head()) is None:
        return None
    digest = keys.digest(id, head.salt)
    targets = _runs(partition, head, lambda place: place.kept_of == digest)
    return partial(_erase, partition, head, targets, lambda: None) if targets else None


def _runs(partition: Partition, head: Head, chosen: Callable[[Place], bool]) -> list[erasure.Target]:
    in_order = sorted(places(partition, head), key=lambda place: place.address)
    targets = []
    for (conversation, goes), run in groupby(in_order, lambda place: (place.address.conversation_key, chosen(place))):
        if goes:
            sequences = [place.address.sequence for place in run]
            targets.append(erasure.Target(conversation, sequences[0], sequences[-1]))
    return targets


def _erase(
    partition: Partition,
    head: Head,
    targets: Sequence[erasure.Target],
    before_each_step: Callable[[], object],
    epoch: str | None = None,
) -> Erased:
    erased = Erased()
    for start in range(0, len(targets), erasure.TARGETS_PER_INTENT):
        before_each_step()
        erased += partition.withdraw(targets[start : start + erasure.TARGETS_PER_INTENT], salt=head.salt, epoch=epoch)
        epoch = None  # This step has changed it.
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
