"""Giving up a partition once another store holds its copy."""

from dataclasses import replace

from erstwhile._journal import erasure
from erstwhile._journal.head import Head, new_token
from erstwhile._journal.partition import Partition


def claim(partition: Partition) -> Head | None:
    """A new epoch voids every earlier claim, so two moves at once can't each drop what the other relies on."""

    def attempt(head: Head | None) -> Head | None:
        return head and partition.access.commit(replace(head, epoch=new_token()), {})

    return partition.transact(attempt)


def drop(partition: Partition, claimed: Head) -> bool:
    """Remove it all, unless a message was added or erased since the claim. The user is not noted as erased."""

    def attempt(head: Head | None) -> Head | None:
        unchanged = head is not None and (head.epoch, head.last) == (claimed.epoch, claimed.last)
        return erasure.begin_everything(partition.access, head) if head and unchanged else None

    if partition.transact(attempt) is None:
        return False
    partition.head()  # Whoever meets an erasure finishes it.
    partition.scrub()
    return True
