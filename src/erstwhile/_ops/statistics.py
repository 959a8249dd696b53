"""Figures for the charts, from conversations' outlines where those are enough."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from erstwhile._inputs import checks
from erstwhile._journal.partition import Partition
from erstwhile._runtime import UserRuntime
from erstwhile._types import TAG_NAMES, Conversation, Usage
from erstwhile._worker.usage import read_usage

# Messages are read only for conversations that span days, and no more than this many for one request.
_MOST_READ = 20_000
_TOP_USERS = 10


@dataclass(frozen=True)
class Period:
    """`until` is the first moment after it."""

    since: datetime | None
    until: datetime | None

    @classmethod
    def of(cls, since: datetime | None, until: datetime | None) -> "Period":
        return cls(checks.optional_time("since", since), checks.optional_time("until", until))

    def holds(self, time: datetime | None) -> bool:
        return self._overlaps([time] if time else [])

    def meets(self, outline: Conversation) -> bool:
        return self._overlaps([time for time in (outline.first_at, outline.last_at) if time])

    def _overlaps(self, times: list[datetime]) -> bool:
        if not times:
            return self.since is None and self.until is None
        return (self.since is None or max(times) >= self.since) and (self.until is None or min(times) < self.until)


@dataclass(frozen=True)
class Day:
    day: str
    messages: int


@dataclass(frozen=True)
class TopUser:
    user: str
    messages: int
    tokens: int


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """Days are UTC. With `approximate`, some long conversations are counted whole on their last day."""

    users: int
    conversations: int
    messages: int
    volume: list[Day]
    approximate: bool
    tags: dict[str, dict[str, int]]
    usage: Usage
    top_users: list[TopUser]


class _Tally:
    def __init__(self, period: Period) -> None:
        self.period, self.left_to_read, self.approximate = period, _MOST_READ, False
        self.days: Counter[str] = Counter()
        self.tags: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, partition: Partition, outline: Conversation) -> int:
        """Returns how many of its messages are in the period."""
        ends = (outline.first_at, outline.last_at)
        if _day(ends[0]) != _day(ends[1]) or not all(map(self.period.holds, ends)):
            if outline.messages <= self.left_to_read:
                return self._read(partition, outline)
            self.approximate = True
        self.days[_day(outline.last_at)] += outline.messages
        for name, counts in outline.tags.items():
            self.tags[name].update(counts)
        return outline.messages

    def _read(self, partition: Partition, outline: Conversation) -> int:
        self.left_to_read -= outline.messages
        messages = [found for found in partition.messages(outline.id, page=512) if self.period.holds(found.at)]
        for message in messages:
            self.days[_day(message.at)] += 1
            for name, value in message.tags.items():
                self.tags[name][value] += 1
        return len(messages)


def gather(whose: Iterable[UserRuntime], period: Period) -> Statistics:
    tally, usage, conversations = _Tally(period), Counter[str](), 0
    users: list[TopUser] = []
    for partition in (user.partition for user in whose):
        counts = [tally.add(partition, outline) for outline in partition.conversations() if period.meets(outline)]
        used = read_usage(partition)
        usage.update(asdict(used))
        conversations += sum(map(bool, counts))
        if any(counts):
            users.append(TopUser(partition.user, sum(counts), used.tokens))
    return Statistics(
        users=len(users),
        conversations=conversations,
        messages=sum(user.messages for user in users),
        volume=[Day(day, count) for day, count in sorted(tally.days.items()) if day],
        approximate=tally.approximate,
        tags={name: dict(tally.tags[name].most_common()) for name in TAG_NAMES},
        usage=Usage(**usage),
        top_users=heapq.nlargest(_TOP_USERS, users, key=lambda user: user.messages),
    )


def _day(time: datetime | None) -> str:
    return time.astimezone(UTC).date().isoformat() if time else ""
