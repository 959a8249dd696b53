"""Tombstones for the last turns of a user who was erased whole, whose chat client may send one again.

They can't lie in the user's partition, which is gone. Their salt comes from the user's id, which no store holds any
more, so a guess must have the id and the whole message right. They go after a month.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from erstwhile._errors import Damaged, InvalidInput
from erstwhile._journal import keys, marks
from erstwhile._journal.documents import Documents
from erstwhile._journal.partition import Partition
from erstwhile._ports import Store

COLLECTION = "last-turns"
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
        until = (now + _KEPT_FOR).timestamp()
        document = {"until": until, "digests": left, "catalog": partition.access.catalog.name}
        add(partition.access.rows.store, partition.name, document, now)


def add(store: Store, name: str, document: Mapping[str, Any], now: datetime) -> None:
    """To any that this store has for the same user. `document` may come from another store, or from a file."""
    until, given = document.get("until"), document.get("digests")
    if not (isinstance(until, int | float) and isinstance(given, list) and all(isinstance(one, str) for one in given)):
        raise InvalidInput("The export's marks of an erased user can't be read. Export it again.")
    if until > now.timestamp():
        held = _document(store, name, now) or {"until": until, "digests": []}
        digests = sorted(list(dict.fromkeys([*given, *held["digests"]]))[:_MOST_DIGESTS])
        Documents(store, COLLECTION).put(name, {**document, "until": max(until, held["until"]), "digests": digests})


def standing(store: Store, now: datetime) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each user's, by the name of their partition."""
    return (pair for pair in Documents(store, COLLECTION).all().items() if pair[1]["until"] > now.timestamp())


def erased(partition: Partition, wanted: Iterable[str], now: datetime) -> set[str]:
    """Those of these marks that the user's erasure has left."""
    document = _document(partition.access.rows.store, partition.name, now)
    stored = set(document["digests"] if document else ())
    return {mark for mark in wanted if stored and _digest(partition, mark) in stored}


def sweep(store: Store, now: datetime) -> None:
    documents = Documents(store, COLLECTION)
    for name, document in documents.all().items():
        if document["until"] <= now.timestamp():
            documents.delete(name)


def _document(store: Store, name: str, now: datetime) -> dict[str, Any] | None:
    document = Documents(store, COLLECTION).get(name)
    return document if document and document["until"] > now.timestamp() else None


def _digest(partition: Partition, mark: str) -> str:
    return keys.digest(mark, keys.digest(partition.user, partition.name), chars=12)
