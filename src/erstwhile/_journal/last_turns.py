"""Tombstones for the last turns of a user who was erased whole, whose chat client may send one again.

They can't lie in the user's partition, which is gone. Their salt comes from the user's id, which no store holds any
more, so a guess must have the id and the whole message right. They go after a month.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice

from erstwhile._errors import Damaged
from erstwhile._journal import keys, marks
from erstwhile._journal.documents import Documents
from erstwhile._journal.partition import Partition
from erstwhile._ports import Store

_COLLECTION = "last-turns"
_KEPT_FOR = timedelta(days=30)
_MESSAGES = 1000
_MOST_DIGESTS = 4000


def leave(partition: Partition, now: datetime) -> None:
    """Call it before the erasure, so that one which is cut short has left them."""
    left: list[str] = []
    with suppress(Damaged):  # That must not keep anyone from being erased.
        for message in islice(partition.messages(None, reverse=True, page=256), _MESSAGES):
            left += (_digest(partition, mark) for mark in marks.of_resent(message))
    if left:
        digests = list(dict.fromkeys([*left, *_stored(partition, now)]))[:_MOST_DIGESTS]
        document = {"until": (now + _KEPT_FOR).timestamp(), "digests": sorted(digests)}
        Documents(partition.access.rows.store, _COLLECTION).put(partition.name, document)


def erased(partition: Partition, wanted: Iterable[str], now: datetime) -> set[str]:
    """Those of these marks that the user's erasure has left."""
    stored = set(_stored(partition, now))
    return {mark for mark in wanted if stored and _digest(partition, mark) in stored}


def sweep(store: Store, now: datetime) -> None:
    documents = Documents(store, _COLLECTION)
    for name, document in documents.all().items():
        if document["until"] <= now.timestamp():
            documents.delete(name)


def _stored(partition: Partition, now: datetime) -> list[str]:
    document = Documents(partition.access.rows.store, _COLLECTION).get(partition.name)
    return list(document["digests"]) if document and document["until"] > now.timestamp() else []


def _digest(partition: Partition, mark: str) -> str:
    return keys.digest(mark, keys.digest(partition.user, partition.name), chars=12)
