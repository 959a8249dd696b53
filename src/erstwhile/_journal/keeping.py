"""Storing the packs and the snapshot of a long history, for the processes that have not read it yet."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from erstwhile._journal import keys, packs, snapshots
from erstwhile._journal.head import Head
from erstwhile._journal.partition import Partition
from erstwhile._journal.rows import Writes, is_long
from erstwhile._journal.snapshots import Stored


def pack(partition: Partition, model: str | None, stopped: Callable[[], bool]) -> None:
    """The entries, and this model's vectors."""

    def one_more(head: Head | None) -> bool:
        if head is None or not is_long(head):
            return False
        vectors = {keys.vectors(model): head.embedded.get(model, 0)} if model else {}
        for prefix, complete in {keys.ENTRIES: head.last, **vectors}.items():
            if packs.is_due(head, prefix, complete):
                packs.add_one(partition.access, head, prefix, complete)
                return True
        return False

    while not stopped() and partition.transact(one_more):
        pass


def is_snapshot_due(partition: Partition, views: Sequence[Stored[Any]]) -> bool:
    head = partition.head()
    return head is not None and snapshots.is_due(head, views)


def take_snapshot(partition: Partition, views: Sequence[Stored[Any]]) -> bool:
    """If one is due. False if it was given up, because a record has changed or another worker has begun one."""
    access = partition.access

    def claim(head: Head | None) -> Head | None:
        return snapshots.claim(access, head) if head and snapshots.is_due(head, views) else None

    def write(state: dict[str, Any], batch: Writes, head: Head | None) -> Head | None:
        is_ours = head and claimed and (head.snapshot or {}).get("call") == (claimed.snapshot or {})["call"]
        return access.commit(replace(head, snapshot=state), batch) if head and is_ours else None

    with access.cache.lock(partition.name):
        if (claimed := partition.transact(claim)) is None:
            return True
        frozen = []
        for stored in views:
            with partition.stored_view(stored, claimed) as view:
                frozen.append((stored, list(view.freeze(access.clock(), claimed.last))))
    return all(partition.transact(partial(write, *commit)) for commit in snapshots.commits(claimed, frozen))
