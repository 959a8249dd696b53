"""Figures for the charts: everyone's from the census, and else from conversations' outlines where those are enough."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime, time

from erstwhile._journal.census import asking
from erstwhile._journal.census.entries import UNDATED
from erstwhile._journal.partition import Partition
from erstwhile._runtime import Runtime, UserRuntime
from erstwhile._types import TAG_NAMES, Conversation, Usage
from erstwhile._worker.usage import read_usage
from erstwhile._zones import Period, UserZone

# Messages are read only for conversations that span days, and no more than this many for one request.
_MOST_READ = 20_000
_TOP_USERS = 10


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
    """Days are the speakers' own. With `approximate`, some long conversations are counted whole on their last day.

    `undated` counts the messages that have no time. They are on no day, and only in a period that has no bounds.
    """

    users: int
    conversations: int
    messages: int
    undated: int
    volume: list[Day]
    approximate: bool
    tags: dict[str, dict[str, int]]
    usage: Usage
    top_users: list[TopUser]


class _Tally:
    def __init__(self, period: Period) -> None:
        self.period, self.left_to_read, self.approximate, self.undated = period, _MOST_READ, False, 0
        self.days: Counter[str] = Counter()
        self.tags: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, partition: Partition, outline: Conversation, zone: UserZone) -> int:
        """Returns how many of its messages are in the period."""
        ends, period = (outline.first_at, outline.last_at), self.period
        self.undated += outline.undated
        if not period.meets(*ends, zone):
            return 0
        left_out = 0 if period.holds(None, zone) else outline.undated
        is_one_day = len({(_day(at, zone), at and at.utcoffset()) for at in ends}) == 1
        if left_out or not is_one_day or not all(period.holds(at, zone) for at in ends):
            if outline.messages <= self.left_to_read:
                return self._read(partition, outline, zone)
            self.approximate = True
        self.days[_day(outline.last_at, zone)] += outline.messages - outline.undated
        for name, counts in outline.tags.items():
            self.tags[name].update(counts)
        return outline.messages - left_out

    def _read(self, partition: Partition, outline: Conversation, zone: UserZone) -> int:
        self.left_to_read -= outline.messages
        messages = [found for found in partition.messages(outline.id, page=512) if self.period.holds(found.at, zone)]
        for message in messages:
            self.days[_day(message.at, zone)] += 1
            for name, value in message.tags.items():
                self.tags[name][value] += 1
        return len(messages)


def gather(whose: Iterable[UserRuntime], period: Period) -> Statistics:
    tally, usage, conversations = _Tally(period), Counter[str](), 0
    users: list[TopUser] = []
    for partition in (user.partition for user in whose):
        outlines, zone = partition.conversations(), partition.zone(fresh=False)
        counts = [tally.add(partition, outline, zone) for outline in outlines]
        used = read_usage(partition)
        usage.update(asdict(used))
        conversations += sum(map(bool, counts))
        if any(counts):
            users.append(TopUser(partition.user, sum(counts), used.tokens))
    return Statistics(
        users=len(users),
        conversations=conversations,
        messages=sum(user.messages for user in users),
        undated=tally.undated,
        volume=[Day(day, count) for day, count in sorted(tally.days.items()) if day],
        approximate=tally.approximate,
        tags={name: dict(tally.tags[name].most_common()) for name in TAG_NAMES},
        usage=Usage(**usage),
        top_users=heapq.nlargest(_TOP_USERS, users, key=lambda user: user.messages),
    )


def of_everyone(runtime: Runtime, period: Period) -> Statistics:
    """The census counts whole days on the speakers' clocks. For any other period, those active in it are read."""
    journal, bounds = runtime.journal, (period.since, period.until)

    def users(names: Iterable[str]) -> Iterable[UserRuntime]:
        return map(runtime.on, filter(None, map(journal.named, names)))

    if any(bound and (bound.tzinfo or bound.time() != time.min) for bound in bounds):
        widest, lasting = period.anywhere(), asking.totals(journal, date.max, None, busiest=1)
        active = {place.partition for place in asking.latest(journal, None, since=widest.since, until=widest.until)}
        return replace(gather(users(sorted(active)), period), undated=lasting.undated, usage=Usage(**lasting.usage))
    since, until = (bound.date() if bound else None for bound in bounds)
    found = asking.totals(journal, since, until, busiest=_TOP_USERS)
    apart = gather(users(found.untagged), period)
    tags = {name: Counter(counts) for name, counts in apart.tags.items()}
    for (name, value), count in found.tags.items():
        tags[name][value] += count
    busiest = dict(found.busiest)
    return Statistics(
        users=found.users,
        conversations=found.conversations,
        messages=found.days.total(),
        undated=found.undated,
        volume=[Day(day, count) for day, count in sorted(found.days.items()) if day != UNDATED],
        approximate=apart.approximate,
        tags={name: dict(counts.most_common()) for name, counts in tags.items()},
        usage=Usage(**found.usage),
        top_users=[TopUser(one.id, busiest[one.digest], read_usage(one.partition).tokens) for one in users(busiest)],
    )


def _day(at: datetime | None, zone: UserZone) -> str:
    return zone.said(at).date().isoformat() if at else ""
