"""Conversations, the latest first. No store keeps that order, so it is made from all outlines."""

import hashlib
import logging
import threading
import time
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import NamedTuple

from erstwhile._errors import ErstwhileError, InvalidInput
from erstwhile._journal.journal import Journal
from erstwhile._journal.partition import Partition
from erstwhile._runtime import Runtime, UserRuntime
from erstwhile._types import Conversation

log = logging.getLogger("erstwhile")

# An order that was quicker to make is never kept. One that is kept serves for ten times as long as it took.
_QUICK_SECONDS = 0.25
_REST_FACTOR = 10
_FORGOTTEN_SECONDS = 60
_MOST_KEPT = 16
_LEAST_KEPT = 1000
_OLDEST = 2**62


class Place(NamedTuple):
    """Holds no id, so a kept order has nothing to erase."""

    age: int
    partition: str
    conversation: str

    @classmethod
    def of(cls, partition: Partition, outline: Conversation) -> "Place":
        return cls(_age(outline.last_at), partition.name, _digest(outline.id))

    @classmethod
    def read(cls, cursor: str) -> "Place":
        try:
            age, partition, conversation = cursor.split(".")
            return cls(int(age), partition, conversation)
        except ValueError:
            raise InvalidInput("`after` is not the `next` of an earlier page. Pass that, or leave it out.") from None

    def __str__(self) -> str:
        return ".".join(map(str, self))


def of_user(user: UserRuntime, after: str | None) -> Iterator[tuple[Place, str, Conversation]]:
    """One user's. Of those that end at the same time, or have none, the last written is first."""
    start = Place.read(after) if after else None
    placed = {
        Place(_age(one.last_at), "", f"{_OLDEST - one.last_sequence}"): one for one in user.partition.conversations()
    }
    return ((place, user.id, placed[place]) for place in sorted(placed) if start is None or place > start)


@dataclass
class _Order:
    places: list[Place]
    due: float
    renewing: threading.Lock = field(default_factory=threading.Lock)


class Recency:
    """What a page shows is always read afresh. Only the order of a large namespace can be some seconds behind."""

    def __init__(self) -> None:
        self._orders: dict[tuple[int, str], _Order] = {}

    def conversations(
        self, runtime: Runtime, after: str | None, *, since: datetime | None
    ) -> Iterator[tuple[Place, str, Conversation]]:
        """Each with its user."""
        start = Place.read(after) if after else None
        places = self._places(journal := runtime.journal)

        @cache
        def outlines(name: str) -> dict[str, tuple[str, Conversation]]:
            partition = journal.named(name)
            return (
                {_digest(found.id): (partition.user, found) for found in partition.conversations()} if partition else {}
            )

        for place in places[bisect_right(places, start) if start else 0 :]:
            if place.age > _age(since):
                return
            if found := outlines(place.partition).get(place.conversation):
                yield place, *found

    def _places(self, journal: Journal) -> list[Place]:
        order = self._orders.get(_key(journal))
        if order is None or time.monotonic() > order.due + _FORGOTTEN_SECONDS:
            return self._make(journal)
        if time.monotonic() > order.due and order.renewing.acquire(blocking=False):
            threading.Thread(target=self._renew, args=(journal,), daemon=True).start()
        return order.places

    def _renew(self, journal: Journal) -> None:
        try:
            self._make(journal)
        except ErstwhileError as error:
            self._orders.pop(_key(journal), None)
            log.warning("The order of conversations could not be renewed: %s", error)

    def _make(self, journal: Journal) -> list[Place]:
        began = time.monotonic()
        places = sorted(
            Place.of(partition, found) for partition in journal.partitions() for found in partition.conversations()
        )
        took = time.monotonic() - began
        if took < _QUICK_SECONDS or len(places) < _LEAST_KEPT:
            self._orders.pop(_key(journal), None)
        else:
            if len(self._orders) >= _MOST_KEPT:
                self._orders.clear()
            self._orders[_key(journal)] = _Order(places, time.monotonic() + took * _REST_FACTOR)
        return places


def _age(time: datetime | None) -> int:
    return -int(time.timestamp() * 1e6) if time else _OLDEST


def _key(journal: Journal) -> tuple[int, str]:
    return id(journal.store), journal.namespace


def _digest(conversation: str) -> str:
    return hashlib.sha256(conversation.encode(errors="surrogatepass")).hexdigest()[:12]
