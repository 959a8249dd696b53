"""Questions about all users of a namespace. Each first counts those who have changed, so no answer is behind."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import partial
from itertools import islice
from typing import NamedTuple

from erstwhile._errors import Conflict
from erstwhile._journal import keys
from erstwhile._journal.census import counting, entries
from erstwhile._journal.census.entries import ALL, DAYS, MESSAGES, MONTHS, RETURNS, UNDATED, Entry
from erstwhile._journal.census.shard import Shard
from erstwhile._journal.journal import Journal
from erstwhile._journal.rows import retrying

_FIRST_PAGE = 16


class Place(NamedTuple):
    """A conversation's place among all, the latest first."""

    age: int
    partition: str
    conversation_key: str


@dataclass
class Totals:
    """`usage` and `undated` are for all time. The tags of the `untagged` partitions are missing from `tags`."""

    users: int = 0
    conversations: int = 0
    undated: int = 0
    days: Counter[str] = field(default_factory=Counter)
    tags: Counter[tuple[str, str]] = field(default_factory=Counter)
    usage: Counter[str] = field(default_factory=Counter)
    busiest: list[tuple[str, int]] = field(default_factory=list)
    untagged: list[str] = field(default_factory=list)


def totals(journal: Journal, since: date | None, until: date | None, *, busiest: int) -> Totals:
    """Over the speakers' own days from `since` to just before `until`. With neither, undated messages count too."""
    shards, bounded = journal.catalog.census, bool(since or until)
    start, stop = (since or date.min).isoformat(), until.isoformat() if until else keys.END

    def read() -> Totals:
        counting.catch_up(journal)
        found = Totals()
        for shard in shards:
            whole = shard.get([ALL, DAYS + UNDATED])
            found.usage.update(whole.get(ALL, {}))
            found.undated += whole.get(DAYS + UNDATED, {}).get(MESSAGES, 0)
            found.untagged += [key.split("/")[2] for key, _ in shard.under(entries.UNTAGGED)]
            for key, counts in shard.scan(DAYS + (start if bounded else UNDATED), DAYS + stop):
                found.days[key.removeprefix(DAYS)] += counts.pop(MESSAGES)
                for tag, count in counts.items():
                    found.tags[tag.partition("=")[::2]] += count
        found.users, found.conversations = found.usage.pop("users", 0), found.usage.pop("conversations", 0)
        if bounded:
            active = sum((_first_days(shard, since, start, stop) for shard in shards), Counter[str]())
            found.users, found.conversations = active["u"], active["c"]
            found.busiest = _busiest_in(journal, set(found.days), busiest)
        else:
            found.busiest = list(islice(_ranked(journal, ALL), busiest))
        return found

    return retrying(read)


def latest(journal: Journal, after: Place | None, *, since: datetime | None, until: datetime | None) -> Iterator[Place]:
    """The conversations that may have a message from `since` to `until`."""
    counting.catch_up(journal)
    start = f"{entries.latest(after.age)}{after.partition}/{after.conversation_key}-" if after else entries.LATEST
    stop = entries.latest(entries.age(since)) + keys.END
    for key, pointer in _merged(journal, start, stop):
        if until is None or pointer["first"] >= entries.age(until):
            _, age, partition, conversation = key.split("/")
            yield Place(int(age) - entries.OLDEST, partition, conversation)


def with_chat(journal: Journal, chat: str) -> list[str]:
    """The partitions that may have a message of this chat. An erasure goes by it, so none may be missed."""
    prefix = f"{entries.CHATS}{entries.chat_digest(journal.namespace, chat)}/"

    def search(shard: Shard) -> set[str]:
        head = shard.head()
        if head is None or not shard.knows_everyone(head):
            return set(journal.catalog.users(shard))
        found = {key.split("/")[2] for key, _ in shard.under(prefix)}
        found.update(name for name, _ in journal.catalog.marks(shard))
        if shard.head() != head:
            raise Conflict("Someone was counted meanwhile.")
        return found

    counting.catch_up(journal)
    return sorted(name for shard in journal.catalog.census for name in retrying(partial(search, shard)))


def _merged(journal: Journal, start: str, stop: str) -> Iterator[tuple[str, Entry]]:
    return heapq.merge(*(shard.scan(start, stop, page=_FIRST_PAGE) for shard in journal.catalog.census))


def _first_days(shard: Shard, since: date | None, start: str, stop: str) -> Counter[str]:
    """How many users and conversations have a day in the period that is their first in it."""
    found: Counter[str] = Counter()
    for key, counts in shard.scan(RETURNS + start, RETURNS + stop):
        into = (date.fromisoformat(key.split("/")[1]) - (since or date.min)) // timedelta(days=1)
        for name, count in counts.items():
            if not 0 < int(name[1:]) <= into:
                found[name[0]] += count
    return found


def _ranked(journal: Journal, span: str) -> Iterator[tuple[str, int]]:
    prefix = entries.ranks(span)
    return (
        (key.split("/")[2], entries.messages_in_rank(key)) for key, _ in _merged(journal, prefix, prefix + keys.END)
    )


def _busiest_in(journal: Journal, days: set[str], wanted: int) -> list[tuple[str, int]]:
    """Goes down the ranks of each month and of all time, until nobody who is left could have more in these days."""
    months = sorted({day[:7] for day in days})
    ranks = {span: _ranked(journal, span) for span in (*months, ALL)}
    counts: dict[str, int] = {}
    depth = wanted
    while True:
        pages = {span: list(islice(rank, depth)) for span, rank in ranks.items()}
        new = {name for page in pages.values() for name, _ in page} - counts.keys()
        counts |= dict.fromkeys(new, 0)
        for shard in journal.catalog.census:
            own = [name for name in new if journal.catalog.census_of(name) is shard]
            for (name, _), entry in shard.entries_at((name, MONTHS + m) for name in own for m in months).items():
                counts[name] += sum(count for day, count in entry["days"].items() if day in days)
        best = heapq.nsmallest(wanted, (item for item in counts.items() if item[1]), key=lambda item: (-item[1], item))
        left = {span: page[-1][1] if len(page) == depth else 0 for span, page in pages.items()}
        if min(left.pop(ALL), sum(left.values())) <= (best[-1][1] if len(best) == wanted else 0):
            return best
        depth *= 2
