"""What a process remembers of partitions: a lock, the last head seen, and views bounded in bytes."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from erstwhile._forks import reset_after_fork
from erstwhile._journal.head import Head
from erstwhile._journal.rows import Rows

_HEADS_KEPT = 4096
# Another process may have erased what a cache holds, so an unused one is not kept for long.
_IDLE_SECONDS = 900.0
_OVERHEAD_BYTES = 2000

Update: TypeAlias = Callable[[Rows, "Cached", Head, Sequence[str] | None], bool]
"""Takes in the keys that changed, or with None, loads a new view. False if the view must be built anew instead."""


@dataclass
class Cached:
    """A view, and how far it has read."""

    view: Any
    update: Update
    epoch: str
    cursor: tuple[int, str]
    last: int = 0
    users: int = 0


@dataclass
class _Views:
    by_name: dict[str, Cached] = field(default_factory=dict)
    nbytes: int = 0
    used: float = 0.0


class Cache:
    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self._start()
        # Another thread may hold a lock at the fork, with its view half updated.
        reset_after_fork(self, Cache._start)

    def _start(self) -> None:
        self.nbytes = 0
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._heads: OrderedDict[str, tuple[Head, float]] = OrderedDict()
        self._views: OrderedDict[str, _Views] = OrderedDict()

    def lock(self, partition: str) -> threading.RLock:
        """Held while a partition is written or one of its views is used. It is one lock so that none can deadlock."""
        with self._guard:
            return self._locks.setdefault(partition, threading.RLock())

    def head(self, partition: str) -> Head | None:
        """The last head seen. It may be out of date, so it only ever saves a round trip."""
        with self._guard:
            return self._heads[partition][0] if partition in self._heads else None

    def saw(self, partition: str, head: Head | None) -> None:
        with self._guard:
            self._heads.pop(partition, None)
            if head is not None:
                self._heads[partition] = (head, time.monotonic())
            if head is None or (head.erasure or {}).get("everything"):
                self._drop(partition)
            self._trim()

    def view(self, partition: str, name: str) -> Cached | None:
        with self._guard:
            return self._views[partition].by_name.get(name) if partition in self._views else None

    def views_of_another_epoch(self, partition: str, epoch: str) -> dict[str, Cached]:
        with self._guard:
            by_name = self._views[partition].by_name if partition in self._views else {}
            return {name: cached for name, cached in by_name.items() if cached.epoch != epoch}

    def keep(self, partition: str, name: str, cached: Cached) -> None:
        with self._guard:
            views = self._views.setdefault(partition, _Views())
            views.by_name[name], views.used = cached, time.monotonic()
            self._views.move_to_end(partition)

    def weigh(self, partition: str) -> None:
        """Call when its views may have changed in size."""
        with self._guard:
            if views := self._views.get(partition):
                nbytes = sum(kept.view.nbytes + _OVERHEAD_BYTES for kept in views.by_name.values())
                self.nbytes += nbytes - views.nbytes
                views.nbytes = nbytes
            self._trim()

    def drop_view(self, partition: str, name: str) -> None:
        with self._guard:
            if views := self._views.get(partition):
                views.by_name.pop(name, None)

    def drop_views(self, partition: str) -> None:
        with self._guard:
            self._drop(partition)

    def expire(self) -> None:
        with self._guard:
            self._trim()

    def clear(self) -> None:
        with self._guard:
            self._heads.clear()
            self._views.clear()
            self.nbytes = 0

    def _drop(self, partition: str) -> None:
        if views := self._views.pop(partition, None):
            self.nbytes -= views.nbytes

    def _trim(self) -> None:
        idle = time.monotonic() - _IDLE_SECONDS
        while self._heads and (len(self._heads) > _HEADS_KEPT or next(iter(self._heads.values()))[1] < idle):
            self._heads.popitem(last=False)
        while self._views:
            partition, views = next(iter(self._views.items()))
            # The user in hand stays even when over the limit, or each of their searches would start cold.
            if views.used >= idle and (self.nbytes <= self.max_bytes or len(self._views) == 1):
                return
            self._drop(partition)
