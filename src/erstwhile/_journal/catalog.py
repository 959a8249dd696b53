"""What spans users: who exists, who has work waiting or is not counted yet, and how many of their jobs are parked."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import groupby

from erstwhile._journal import encoding, keys
from erstwhile._journal.census.shard import Shard
from erstwhile._journal.head import Head, new_token
from erstwhile._journal.rows import Rows, Writes, batches
from erstwhile._ports import Store

_SHARDS = 8
_USERS = "user/"
_PARKED = "parked/"
_UNCOUNTED = "uncounted/"
_EVERYONES = "everyone."
PAUSE = timedelta(minutes=5)
"""After so long without a message, a conversation has paused."""

_FOR_A_PAUSE = "/pause"
# Work sorts just before the alarms, so that one scan finds all that is due.
_WORK = "due/0/"
_ALARMS = "due/1/"
_POINTER = encoding.encode("pointer", {})


@dataclass(frozen=True)
class Ticket:
    """A note that a partition may have work waiting. It is filed before the write that makes the work."""

    key: str

    @property
    def partition(self) -> str:
        return self.key.split("/")[3]

    @property
    def is_alarm(self) -> bool:
        return self.key.startswith(_ALARMS)

    @property
    def age(self) -> float:
        """The seconds since it was filed, if the clocks of this machine and of its writer agree."""
        return time.time() - int(self.key.split("/")[2])


@dataclass(frozen=True)
class Mark:
    """A note that the census may be behind a partition. A writer files it before the write, unless the head has one."""

    partition: str
    name: str

    @classmethod
    def of(cls, partition: str, head: Head) -> "Mark":
        return cls(partition, (head.uncounted or {}).get("mark", ""))

    @property
    def key(self) -> str:
        return f"{_UNCOUNTED}{self.partition}/{self.name}"

    @property
    def is_a_writers(self) -> bool:
        return not self.name.startswith(_EVERYONES)

    @property
    def age(self) -> float:
        return time.time() - int(self.name.partition(".")[0])


class Catalog:
    """Content-free pointers to one namespace's partitions, spread over a few partitions of their own."""

    def __init__(self, store: Store, namespace: str) -> None:
        self.name = keys.digest(namespace)
        self._shards = [Rows(store, f"catalog/{self.name}/{n}") for n in range(_SHARDS)]
        self.census = [Shard(Rows(store, f"census/{keys.digest(namespace)}/{n}")) for n in range(_SHARDS)]

    def file(self, partition: str, head: Head, *, work: bool, uncounted: bool) -> Head:
        """Point to a partition that is about to be written, if that is still needed. Returns the head to commit."""
        ticket = head.ticket
        if marking := uncounted and head.uncounted is None:
            head = replace(head, uncounted={"mark": f"{int(time.time())}.{new_token()}", "conversations": []})
        writes: Writes = {Mark.of(partition, head).key: _POINTER} if marking else {}
        if head.raw is None:
            writes[_user_key(partition, head)] = _POINTER
        if work and ticket is None:
            ticket = f"{_WORK}{int(time.time()):012d}/{partition}/{new_token()}"
            writes[ticket] = _POINTER
        if writes:
            self._shard(partition).put(writes)
        return replace(head, ticket=ticket)

    def withdraw(self, partition: str, head: Head) -> None:
        gone = [_user_key(partition, head), head.ticket, _PARKED + partition, Mark.of(partition, head).key]
        self._shard(partition).put(dict.fromkeys(filter(None, gone)))

    def set_alarm(self, partition: str, due: float, *, for_a_pause: bool = False) -> None:
        self._shard(partition).put({f"{_ALARMS}{int(due) + 1:012d}/{partition}{_FOR_A_PAUSE * for_a_pause}": _POINTER})

    def tickets(self, now: float, *, before_a_pause: bool = False) -> Iterator[Ticket]:
        """With `before_a_pause`, also the alarms of work that is only waiting for one."""
        due, soon = (f"{_ALARMS}{int(time) + 1:012d}" for time in (now, now + 1 + PAUSE.total_seconds()))
        for shard in self._shards:
            for key, _ in shard.scan(_WORK, soon if before_a_pause else due):
                if key < due or key.endswith(_FOR_A_PAUSE):
                    yield Ticket(key)

    def discard(self, ticket: Ticket) -> None:
        self._shard(ticket.partition).put({ticket.key: None})

    def has_parked(self, partition: str) -> bool:
        return bool(self._shard(partition).get([_PARKED + partition]))

    def set_parked(self, partition: str, jobs: int) -> None:
        self._shard(partition).put({_PARKED + partition: encoding.encode("parked", {"jobs": jobs}) if jobs else None})

    def parked(self) -> int:
        found = (raw for shard in self._shards for _, raw in shard.under(_PARKED))
        return sum(encoding.decode("parked", raw)["jobs"] for raw in found)

    def partitions(self, after: str = "") -> Iterator[str]:
        """Partition names in order. One whose first write never landed may be among them."""
        previous = after
        for shard in self._shards[_shard_number(after or "0") :]:
            for key, _ in shard.scan(_USERS + (after and f"{after}/{keys.END}"), _USERS + keys.END):
                if (name := key.split("/")[1]) != previous:
                    previous = name
                    yield name

    def census_of(self, partition: str) -> Shard:
        return self.census[_shard_number(partition)]

    def users(self, counted_in: Shard) -> Iterator[str]:
        rows = self._shards[self.census.index(counted_in)].under(_USERS, page=1)
        return (name for name, _ in groupby(key.split("/")[1] for key, _ in rows))

    def marks(self, counted_in: Shard) -> Iterator[tuple[str, list[Mark]]]:
        """By partition."""
        marks = (Mark(*key.split("/")[1:]) for key, _ in self._shards[self.census.index(counted_in)].under(_UNCOUNTED))
        return ((name, list(own)) for name, own in groupby(marks, lambda mark: mark.partition))

    def mark_everyone(self, counted_in: Shard) -> None:
        name = _EVERYONES + new_token()
        for batch in batches({Mark(partition, name).key: _POINTER} for partition in self.users(counted_in)):
            self._shards[self.census.index(counted_in)].put(batch)

    def unmark(self, marks: Sequence[Mark]) -> None:
        """All are of one shard."""
        for batch in batches({mark.key: None} for mark in marks):
            self._shard(marks[0].partition).put(batch)

    def _shard(self, partition: str) -> Rows:
        return self._shards[_shard_number(partition)]


def _shard_number(partition: str) -> int:
    return int(partition[0], 16) * _SHARDS // 16


def _user_key(partition: str, head: Head) -> str:
    # Each life of a partition has a pointer of its own, so erasing one never hides the next.
    return f"{_USERS}{partition}/{keys.digest(head.salt, chars=8)}"
