"""Changing when stored conversations expire."""

from collections.abc import Callable
from dataclasses import replace

from erstwhile._journal import keys
from erstwhile._journal.head import Head
from erstwhile._journal.outline import Outline
from erstwhile._journal.partition import Partition
from erstwhile._journal.rows import Writes, batches


def set_expiry(partition: Partition, choose: Callable[[str, float | None], float | None]) -> None:
    """`choose` takes a conversation and the Unix time at which it expires, and gives the new time, or None."""
    access = partition.access
    planned = {
        found.id: (found.last_sequence, new)
        for found in partition.conversations()
        if (new := choose(found.id, old := found.expires_at.timestamp() if found.expires_at else None)) != old
    }

    def attempt(head: Head | None) -> None:
        if head is None:
            return
        writes: list[Writes] = []
        for key, raw in access.rows.under(keys.CONVERSATIONS):
            outline = Outline.decode(raw, head.last)
            # One that was written to meanwhile has its expiry from that write.
            if outline and outline.id in planned and outline.last == planned[outline.id][0]:
                writes.append({key: replace(outline, expires=planned[outline.id][1]).encode()})
        times = [time for time in (head.expires, *(new for _, new in planned.values())) if time is not None]
        if times:
            access.catalog.set_alarm(access.name, min(times))
        for batch in batches(writes):
            head = access.commit(replace(head, expires=min(times, default=None)), batch)

    if planned:
        partition.transact(attempt)
