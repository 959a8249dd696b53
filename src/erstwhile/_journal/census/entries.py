"""What the census keeps of one user, and what each such entry adds to the shared totals and pointers.

Totals are only ever changed together with an entry, by the difference between its old and its new effects. So taking a
user's entries away leaves nothing of them. Entries hold numbers, days, tags and digests, and never an id or any text.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import groupby
from typing import Any, Final, TypeAlias

from erstwhile._journal import keys

Entry: TypeAlias = dict[str, Any]
Entries: TypeAlias = dict[str, Entry]

# A user's entries. Those of a conversation are below its key.
SUMMARY: Final = "user"
MONTHS: Final = "month/"
CONVERSATIONS: Final = "conv/"
_OUTLINE: Final = "outline"

# Totals.
ALL: Final = "all"
DAYS: Final = "day/"
RETURNS: Final = "return/"
UNDATED: Final = "-"
MESSAGES: Final = "messages"
_GAPS_PER_ROW: Final = 256

# Pointers. Each key has a partition's name as its third part.
LATEST: Final = "latest/"
CHATS: Final = "chat/"
BUSIEST: Final = "busiest/"
EXPIRING: Final = "expiring/"
UNTAGGED: Final = "untagged/-/"

OLDEST: Final = 2**62


def age(time: datetime | None) -> int:
    return -int(time.timestamp() * 1e6) if time else OLDEST


def latest(age: int) -> str:
    return f"{LATEST}{age + OLDEST:019d}/"


def chat_digest(namespace: str, chat: str) -> str:
    return keys.digest(chat, keys.digest(namespace), chars=12)


def conversation_of(key: str) -> str:
    return key.split("/")[1]


@dataclass(kw_only=True)
class Counted:
    """A conversation up to the sequence `last`. A day has its messages, and those of each `tag=value`."""

    chat: str
    last: int = 0
    ages: tuple[int, int] = (OLDEST, OLDEST)
    days: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    other_chats: set[str] = field(default_factory=set)

    @property
    def messages(self) -> int:
        return sum(counts[MESSAGES] for counts in self.days.values())

    def entries(self, conversation: str) -> Entries:
        outline = {"chat": self.chat, "last": self.last, "ages": list(self.ages)}
        own = {_OUTLINE: outline | {"undated": dict(self.days.get(UNDATED, {}))}}
        own |= _by_month({day: dict(counts) for day, counts in self.days.items()})
        own |= {CHATS + chat: {} for chat in self.other_chats}
        return {f"{CONVERSATIONS}{conversation}/{key}": entry for key, entry in own.items()}

    @classmethod
    def all_in(cls, entries: Entries) -> dict[str, "Counted"]:
        found: defaultdict[str, Counted] = defaultdict(lambda: cls(chat=""))
        for key, entry in entries.items():
            if not key.startswith(CONVERSATIONS):
                continue
            _, conversation, part = key.split("/", 2)
            counted = found[conversation]
            if part == _OUTLINE:
                counted.chat, counted.last, counted.ages = entry["chat"], entry["last"], tuple(entry["ages"])
            elif part.startswith(CHATS):
                counted.other_chats.add(part.removeprefix(CHATS))
            for day, counts in _days_in(entry):
                counted.days[day].update(counts)
        return dict(found)


def with_conversations(summary: Entry, old: Entries, conversations: Entries) -> Entries:
    """The entries once `conversations` take the place of those in `old`, which has all of the user's months."""
    days: Counter[str] = Counter()
    messages = summary.get(MESSAGES, 0)
    for key, entry in old.items():
        if key.startswith(MONTHS):
            days.update(entry["days"])
    for sign, entries in ((-1, old), (1, conversations)):
        for key, entry in entries.items():
            for day, counts in _days_in(entry) if key.startswith(CONVERSATIONS) else ():
                days[day] += sign * counts[MESSAGES]
                messages += sign * counts[MESSAGES]
    return conversations | _by_month(+days) | {SUMMARY: summary | {MESSAGES: messages}}


@dataclass
class Effects:
    totals: Counter[tuple[str, str]] = field(default_factory=Counter)
    pointers: Entries = field(default_factory=dict)


def effects(partition: str, key: str, entry: Entry | None) -> Effects:
    if entry is None:
        return Effects()
    if key == SUMMARY:
        return _of_user(partition, entry)
    if key.startswith(MONTHS):
        rank = _rank(key.removeprefix(MONTHS), sum(entry["days"].values()), partition)
        return Effects(Counter(_returns("u", entry)), {rank: {}})
    _, conversation, part = key.split("/", 2)
    found, place = Effects(), f"{partition}/{conversation}"
    for day, counts in _days_in(entry):
        found.totals.update({(DAYS + day, name): count for name, count in counts.items()})
    if part == _OUTLINE:
        found.totals[ALL, "conversations"] = 1
        first, last = entry["ages"]
        found.pointers = {latest(last) + place: {"first": first}, f"{CHATS}{entry['chat']}/{place}": {}}
    elif part.startswith(MONTHS):
        found.totals.update(_returns("c", entry))
    else:
        found.pointers = {f"{part}/{place}": {}}
    return found


def messages_in_rank(key: str) -> int:
    return keys.LAST_SEQUENCE - int(key.split("/")[1].rpartition(".")[2])


def ranks(span: str) -> str:
    """The prefix under which users are listed by their messages in a month, or in `ALL`, the most first."""
    return f"{BUSIEST}{span}."


def _rank(span: str, messages: int, partition: str) -> str:
    return f"{ranks(span)}{keys.LAST_SEQUENCE - messages:010d}/{partition}"


def _of_user(partition: str, summary: Entry) -> Effects:
    found = Effects(Counter({(ALL, name): count for name, count in summary.get("usage", {}).items()}))
    if messages := summary.get(MESSAGES):
        found.totals[ALL, "users"] = 1
        found.pointers[_rank(ALL, messages, partition)] = {}
    if (expires := summary.get("expires")) is not None:
        found.pointers[f"{EXPIRING}{int(expires):012d}/{partition}"] = {}
    if summary.get("untagged"):
        found.pointers[UNTAGGED + partition] = {}
    return found


def _returns(who: str, month: Entry) -> Iterator[tuple[str, str]]:
    """Each active day, under the days since the one before it, or 0 for the first.

    Whoever is active in a period has just one day in it whose gap reaches out of it. So sums count each of them once.
    """
    before = month["before"]
    for day in sorted(month["days"]):
        gap = (date.fromisoformat(day) - date.fromisoformat(before or day)).days
        yield f"{RETURNS}{day}/{gap // _GAPS_PER_ROW}", f"{who}{gap}"
        before = day


def _by_month(days: Mapping[str, Any]) -> Entries:
    """A month's effects fit in one commit."""
    months: Entries = {}
    before = None
    for month, run in groupby(sorted(days.keys() - {UNDATED}), lambda day: day[:7]):
        months[MONTHS + month] = {"days": (own := {day: days[day] for day in run}), "before": before}
        before = max(own)
    return months


def _days_in(entry: Entry) -> Iterable[tuple[str, dict[str, int]]]:
    days: dict[str, dict[str, int]] = {UNDATED: entry["undated"]} if entry.get("undated") else entry.get("days", {})
    return days.items()
