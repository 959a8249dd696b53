"""Folds the statements about one lasting thing into episodes. Only when they were said counts, not when they came."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Final

from erstwhile._facts.entries import LONG_AGO, Entry
from erstwhile._facts.episodes import Episode
from erstwhile._facts.plans import Cancellations, call_off, due, restate
from erstwhile._facts.rules.places import contains

_ASSERTING: Final = ("holds", "began")
_OPEN_PLANS: Final = 20
"""Only this many of the latest plans for one thing can be confirmed or replaced, so that a fold stays linear."""
_NEWS_FOR: Final = timedelta(days=366)


def fold_many(entries: list[Entry], cancellations: Cancellations) -> list[Episode]:
    """Each value has its own timeline. Denying "my car" also ends "my red car"."""
    groups: dict[tuple[str, ...], list[Entry]] = {}
    for entry in entries:
        if entry.said.mode not in ("ended", "dropped"):
            groups.setdefault(entry.key, []).append(entry)
    asserted = list(groups)
    by_word: dict[str, list[tuple[str, ...]]] = {}
    for key in asserted:
        for word in set(key):
            by_word.setdefault(word, []).append(key)
    for entry in entries:
        if entry.said.mode in ("ended", "dropped"):
            rarest = min((by_word.get(word, []) for word in entry.key), key=len)
            wider = asserted if entry.said.value is None else [key for key in rarest if set(entry.key) <= set(key)]
            for key in wider or [entry.key]:
                groups.setdefault(key, []).append(entry)
    return [episode for key, group in groups.items() for episode in fold_one(group, cancellations, key)]


def fold_one(entries: list[Entry], cancellations: Cancellations, key: tuple[str, ...] | None = None) -> list[Episode]:
    """One value holds at a time. `key` is given when all the entries are known to be about the same value."""
    entries = sorted(entries, key=lambda entry: entry.order)
    plans, confirmed = _plans(entries, cancellations)
    told = [entry for entry in entries if entry.said.mode != "planned"]
    steps: list[tuple[datetime, Entry, Episode | None]] = [(at, entry, None) for at, entry in _effective(told)]
    steps += [(plan.start, plan.lead, plan) for plan in plans if plan.start is not None]
    waiting = [plan for plan in plans if plan.start is None]
    line = _Line(confirmed, key)
    for _, entry, plan in sorted(steps, key=lambda step: (step[0], step[1].order)):
        if plan is not None:
            line.comes_due(plan)
        elif entry.said.mode in _ASSERTING:
            line.asserted(entry)
        else:
            line.denied(entry)
    return line.episodes + waiting


def _is_same(one: Entry, other: Entry) -> bool:
    if one.said.relation != other.said.relation or (one.amount and other.amount and one.amount != other.amount):
        return False
    shorter = min(len(one.key), len(other.key))
    return one.key == other.key or (
        one.said.relation in ("works_at", "name") and one.key[:shorter] == other.key[:shorter]
    )


def _lies_in(place: Entry, region: Entry) -> bool:
    return place.said.relation in ("lives_in", "located_in") and contains(
        region.said.value or "", place.said.value or ""
    )


def _effective(told: list[Entry]) -> Iterator[tuple[datetime, Entry]]:
    """Where each statement stands in the timeline. News of a recent change also tells what is so when it is said."""
    latest_change = LONG_AGO
    for entry in told:
        when = entry.said.when
        if when is None or when.start > entry.time or entry.said.mode in ("holds", "held"):
            yield entry.time, entry
        else:
            is_old = latest_change >= when.end or entry.time - when.end > _NEWS_FOR
            yield when.start if is_old else entry.time, entry
        if when and entry.said.mode == "began":
            latest_change = max(latest_change, when.start)


def _plans(entries: list[Entry], cancellations: Cancellations) -> tuple[list[Episode], dict[Entry, Episode]]:
    """The plans that nobody confirmed, and the others by the statement that did."""
    closed: list[Episode] = []
    lapsed: list[Episode] = []
    pending: list[Episode] = []
    confirmed: dict[Entry, Episode] = {}
    for entry in entries:
        if len(pending) > _OPEN_PLANS:
            lapsed.append(pending.pop(0))
        for plan in list(pending):
            if called := cancellations.first(plan, entry) or _replacement(plan, entry):
                call_off(plan, called.time)
                pending.remove(plan)
                closed.append(plan)
        same = next((plan for plan in pending if _is_same(plan.lead, entry)), None)
        if entry.said.mode == "planned":
            if same:
                restate(same, entry)
            else:
                pending.append(Episode(entry, [entry], due(entry), planned=True))
        elif same and entry.said.mode in _ASSERTING:
            pending.remove(same)
            confirmed[entry] = same
    for plan in (*lapsed, *pending):
        if called := cancellations.first(plan):
            call_off(plan, called.time)
    return closed + lapsed + pending, confirmed


def _replacement(plan: Episode, entry: Entry) -> Entry | None:
    """A change to something else, made or fixed before the plan came due."""
    if _is_same(plan.lead, entry) or (plan.start is not None and entry.time >= plan.start):
        return None
    if entry.said.mode == "planned":
        return entry if due(entry) or "instead" in entry.said.quote else None
    return entry if entry.said.mode == "began" and "instead" in entry.said.quote else None


class _Line:
    def __init__(self, confirmed: dict[Entry, Episode], key: tuple[str, ...] | None) -> None:
        self.episodes: list[Episode] = []
        self._by_word: dict[str, list[Episode]] = {}
        self._confirmed = confirmed
        self._key = key
        self._current: Episode | None = None
        self._before_plan: Episode | None = None
        self._floor: datetime | None = None
        """Nothing can start or end before this: what went before was still so then."""

    def comes_due(self, plan: Episode) -> None:
        if self._current and _is_same(self._current.lead, plan.lead):
            self._current.entries += plan.entries
            return
        if self._current:
            self._current.end, self._current.ended_by_plan = plan.start, True
        self._add(plan)
        self._before_plan, self._current, self._floor = self._current, plan, plan.start

    def asserted(self, entry: Entry) -> None:
        self._undo_plan_that_failed(entry)
        current, plan = self._current, self._confirmed.get(entry)
        if current and current.planned and _is_same(current.lead, entry):
            current.entries.append(entry)
            current.lead, current.planned = entry, False
        elif current and not current.planned and self._continues(current, entry):
            current.join(entry)
            if (_lies_in(entry, current.lead) and not _is_same(entry, current.lead)) or (
                entry.amount and not current.lead.amount
            ):
                current.lead = entry
        else:
            start = self._moment(entry, plan)
            if current:
                current.end = max(filter(None, (start, current.start)), default=None)
                current.undated = current.end is None
            self._current = current = Episode(entry, [entry], start)
            self._add(current)
        if plan:
            current.entries[:0] = plan.entries
        is_dated_change = entry.said.mode == "began" and entry.said.when is not None
        self._floor = current.start if is_dated_change else entry.said.said_at

    def denied(self, entry: Entry) -> None:
        current, mode = self._current, entry.said.mode
        if current and (entry.said.value is None or self._key is not None or _is_same(current.lead, entry)):
            # "I was a nurse in 2019" or "I worked at Klarna today" doesn't say that it is over.
            if mode == "held" and not ({"use", "previous", "former"} & entry.words):
                current.join(entry)
                return
            current.entries.append(entry)
            current.end = max(filter(None, (self._moment(entry, None), current.start)), default=None)
            current.undated = current.end is None
            self._current = self._before_plan = None
            self._floor = current.end
        elif mode != "dropped" and entry.said.value is not None and self._key in (None, entry.key):
            self._remember(entry)

    def _add(self, episode: Episode) -> None:
        self.episodes.append(episode)
        self._by_word.setdefault(episode.lead.key[0], []).append(episode)

    def _remember(self, entry: Entry) -> None:
        for episode in reversed(self._by_word.get(entry.key[0], ())):
            if _is_same(episode.lead, entry):
                episode.join(entry)
                return
        when = entry.said.when
        if when and entry.said.mode == "held" and when.end <= entry.time:
            self._add(Episode(entry, [entry], when.start, when.end))
        else:
            end = when.start if when and when.start <= entry.time else entry.said.said_at
            self._add(Episode(entry, [entry], None, end, undated=True))

    def _continues(self, current: Episode, entry: Entry) -> bool:
        if _is_same(current.lead, entry):
            return True
        return entry.said.mode == "holds" and (_lies_in(entry, current.lead) or _lies_in(current.lead, entry))

    def _undo_plan_that_failed(self, entry: Entry) -> None:
        """ "I still live in Stockholm", after the day of the move."""
        plan, before = self._current, self._before_plan
        if plan and plan.planned and before and entry.said.mode == "holds" and _is_same(before.lead, entry):
            call_off(plan, entry.time)
            before.end, before.ended_by_plan = None, False
            self._current, self._before_plan = before, None

    def _moment(self, entry: Entry, plan: Episode | None) -> datetime | None:
        when, said_at = entry.said.when, entry.said.said_at
        given = when.start if when else plan.start if plan else None
        if given is None or (said_at is not None and given > said_at):
            return said_at
        if self._floor is None or given > self._floor:
            return given
        # The date is vague or wrong, since what went before was still so on it. That keeps its day.
        return max(self._floor, min(self._floor + timedelta(days=1), said_at or self._floor))
