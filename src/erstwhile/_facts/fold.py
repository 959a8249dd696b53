"""Folds statements, and the links between them, into episodes. Only when they were said counts, not when they came."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import count
from typing import Final, Literal, NamedTuple

from erstwhile._facts.entries import Entry, Verdict
from erstwhile._facts.episodes import Episode
from erstwhile._facts.markers import value_terms
from erstwhile._facts.relations import describe
from erstwhile._facts.statement import LONG_AGO
from erstwhile._types import DateSpan

_CHANGES: Final = ("replaces", "ends", "corrects")
_NEWS_FOR: Final = timedelta(days=366)
_RETOLD_WITHIN: Final = timedelta(days=2)
_SLACK_DAYS: Final = {"time": 0, "day": 0, "week": 3, "month": 10, "season": 10, "year": 0}
_COMPARED: Final = 40
"""Only this many of a slot's latest open episodes are compared with a statement, so that a fold stays linear."""


class Slot(NamedTuple):
    """With no link between them, statements can only repeat or contradict those in the same slot."""

    subject: str
    kind: Literal["one", "many", "event", "cancel"]
    family: str = ""
    head: str = ""


def fold(slots: Mapping[Entry, Slot], verdicts: Iterable[Verdict]) -> list[Episode]:
    """`verdicts` are those on these entries."""
    return _Fold(slots, verdicts).run()


class _Fold:
    def __init__(self, slots: Mapping[Entry, Slot], verdicts: Iterable[Verdict]) -> None:
        self._slots = slots
        self._verdicts = sorted(verdicts, key=lambda v: (v.order, v.link.target, v.link.words, v.link.effect))
        self._from: defaultdict[str, list[Verdict]] = defaultdict(list)
        for verdict in self._verdicts:
            self._from[verdict.source].append(verdict)
        self._episodes: list[Episode] = []
        self._of: dict[str, Episode] = {}
        self._open: defaultdict[Slot, list[Episode]] = defaultdict(list)
        self._last: dict[tuple[Slot, tuple[str, ...]], Episode] = {}
        self._due: list[tuple[datetime, int, Episode]] = []
        self._numbers = count()

    def run(self) -> list[Episode]:
        steps: list[tuple[datetime, Entry | Verdict]] = [*self._in_time(), *((v.time, v) for v in self._verdicts)]
        for moment, step in sorted(steps, key=lambda step: (step[0], step[1].order, step[1].source)):
            self._pass_until(moment)
            if isinstance(step, Verdict):
                self._judged(step)
            elif step.said.mode == "planned":
                self._planned(step)
            elif step.said.mode == "cancelled":
                self._cancelled(step)
            elif step.said.mode in ("holds", "began", "happened"):
                self._asserted(step)
            else:
                self._denied(step)
        self._pass_until(None)
        return self._episodes

    def _in_time(self) -> Iterator[tuple[datetime, Entry]]:
        """News of a recent change also tells what is so when it is said. An old story belongs to its own time."""
        latest_change: dict[Slot, datetime] = {}
        for entry in sorted(self._slots, key=lambda entry: (entry.order, entry.id)):
            when, slot = entry.said.when, self._slots[entry]
            if when is None or when.start > entry.time or entry.said.mode not in ("began", "ended", "dropped"):
                yield entry.time, entry
                continue
            latest = latest_change.get(slot, LONG_AGO)
            yield when.start if latest >= when.end or entry.time - when.end > _NEWS_FOR else entry.time, entry
            if entry.said.mode == "began":
                latest_change[slot] = max(latest, when.start)

    def _asserted(self, entry: Entry) -> None:
        self._undo_plan_that_failed(entry)
        same = self._same(entry)
        is_new = same is None or same.planned
        displaced = self._linked(entry, "replaces", "corrects")
        if is_new:
            displaced += [rival for rival in self._rivals(entry) if rival.is_under_way and rival not in displaced]
        displaced = [other for other in displaced if other is not same]
        if same is None:
            same = self._begin(Episode(entry, [entry], self._after_the_last(entry, _start(entry, None, displaced))))
        elif same.planned:
            start = same.start if same.is_under_way else _start(entry, same.start, displaced)
            same.confirm(entry, _start(entry, None, []) if entry.said.when and entry.said.mode == "happened" else start)
        else:
            same.retell(entry)
        self._of[entry.id] = same
        is_dated_change = entry.said.mode == "began" and entry.said.when is not None
        same.last_held = same.start if is_dated_change else entry.said.said_at
        wrong = self._linked(entry, "corrects")
        for other in displaced:
            self._close(
                other, entry, same.start if is_new else entry.said.said_at, never_held=other in wrong, successor=entry
            )

    def _after_the_last(self, entry: Entry, start: datetime | None) -> datetime | None:
        """A value that is told as new again can't have begun before it last ended."""
        last = self._last.get((self._slots[entry], entry.key))
        ended = last.end if last and last.closed and not last.undated and not last.is_event else None
        return max(start, ended) if start and ended else start

    def _planned(self, entry: Entry) -> None:
        plan, start = self._same(entry), _due(entry)
        if plan is None or not plan.planned:
            plan = self._begin(Episode(entry, [entry], start, planned=True))
        else:
            plan.retell(entry)
            if start is not None and not plan.came_due:
                plan.lead, plan.start = entry, start
        self._of[entry.id] = plan
        if start is not None:
            heapq.heappush(self._due, (start, next(self._numbers), plan))
        for other in (*self._linked(entry, "replaces", "corrects"), *(self._rivals(entry) if start else ())):
            if other is not plan and other.planned and not other.closed:
                self._close(other, entry, entry.time, successor=entry)

    def _pass_until(self, moment: datetime | None) -> None:
        """Plans that come due end what they replace, though nobody has confirmed them."""
        while self._due and (moment is None or self._due[0][0] <= moment):
            start, _, plan = heapq.heappop(self._due)
            if plan.closed or plan.is_under_way or plan.start != start:
                continue
            plan.came_due, plan.last_held = True, start
            for other in self._rivals(plan.lead, spare=False):
                if other.is_under_way and not other.outlasts(plan.lead):
                    self._open[self._slots[other.entries[0]]].remove(other)
                    other.end, other.closed, other.ended_by_plan, other.successor = start, True, True, plan.lead
                    plan.displaced.append(other)

    def _undo_plan_that_failed(self, entry: Entry) -> None:
        """The old home is told as the present one, after the day of the move."""
        for plan in self._open[self._slots[entry]][-_COMPARED:] if entry.said.mode == "holds" else ():
            if plan.planned and any(_is_same_value(other.lead, entry) for other in plan.displaced):
                self._close(plan, entry, entry.time)

    def _denied(self, entry: Entry) -> None:
        said, slot = entry.said, self._slots[entry]
        denied = [episode for episode in self._open[slot][-_COMPARED:] if _denies(entry, episode.lead, slot)]
        when = said.when if said.when and said.when.start <= entry.time else None
        for episode in dict.fromkeys(denied):
            episode.entries.append(entry)
            if said.mode != "held":
                self._close(episode, entry, _start(entry, None, [episode]))
        if denied or said.mode == "dropped":
            return
        if earlier := self._last.get((slot, entry.key)):
            earlier.entries.append(entry)
            return
        if when and said.mode == "held" and when.end <= entry.time:
            over = Episode(entry, [entry], when.start, when.end, closed=True)
        else:
            over = Episode(entry, [entry], None, when.start if when else said.said_at, undated=True, closed=True)
        self._episodes.append(over)
        self._last[slot, entry.key] = over

    def _cancelled(self, entry: Entry) -> None:
        said, subject = entry.said, self._slots[entry].subject
        for plan in [episode for episode in self._episodes if episode.planned and not episode.closed]:
            lead = plan.lead
            is_meant = lead.words.issuperset(value_terms(said)) if said.value else lead.said.relation == said.relation
            if is_meant and self._slots[lead].subject == subject:
                self._close(plan, entry, entry.time)

    def _judged(self, verdict: Verdict) -> None:
        link, target = verdict.link, self._of.get(verdict.link.target)
        if target is None:
            return
        if link.effect == "forgets":
            # In a space, it may be another member's fact too.
            target.hidden |= all(entry.said.author == link.author for entry in target.entries)
        elif target.closed or link.effect not in (*_CHANGES, "may_change") or target.outlasts(verdict):
            return
        elif link.effect == "may_change":
            target.doubt = verdict
        elif link.effect == "corrects":
            self._close(target, verdict, link.said_at, never_held=True)
        # Where a statement replaces it, that has had its turn. What has happened can't stop being so.
        elif not target.is_event and link.by not in self._of:
            given = link.when.start if link.when else None
            floor = None if verdict.origin == "manual" else target.last_held
            self._close(target, verdict, _no_sooner(given, link.said_at, floor))

    def _same(self, entry: Entry) -> Episode | None:
        """The open episode that the statement tells again."""
        slot, linked = self._slots[entry], self._linked(entry, "repeats")
        nearby = [other for other in self._open[slot][:-_COMPARED:-1] if _is_same_value(other.lead, entry)]
        for other in (episode for episode in (*linked, *nearby) if not episode.hidden):
            if other.is_event or entry.said.mode == "happened":
                if _is_same_event(other, entry, linked=other in linked):
                    return other
            elif other in nearby or _is_worded_within(other, entry) or self._is_retold_to_the_llm(other, entry):
                return other
        return None

    def _is_retold_to_the_llm(self, episode: Episode, entry: Entry) -> bool:
        """It knows that München is Munich, so its word is taken where the values differ."""
        links = (verdict.link for verdict in self._from.get(entry.source, ()) if verdict.origin == "llm")
        return any(link.effect == "repeats" and self._of.get(link.target) is episode for link in links)

    def _rivals(self, entry: Entry, *, spare: bool = True) -> list[Episode]:
        """What can't hold beside the statement, unless a link says that it does."""
        slot = self._slots[entry]
        links = (verdict.link for verdict in self._from.get(entry.source, ()) if spare)
        spared = [self._of.get(link.target) for link in links if link.effect in ("leaves", "repeats")]
        if entry.said.span:
            # What is told in one breath holds side by side: "I'm a nurse and a barista".
            spared += [other for other in self._open[slot][-_COMPARED:] if other.lead.source == entry.source]
        return [
            other
            for other in self._open[slot][-_COMPARED:]
            if (slot.kind == "one" and other not in spared and not _is_same_value(other.lead, entry))
            or (slot.kind == "many" and other.lead.key == entry.key and not _is_same_value(other.lead, entry))
        ]

    def _linked(self, entry: Entry, *effects: str) -> list[Episode]:
        links = (verdict.link for verdict in self._from.get(entry.source, ()))
        found = (self._of.get(link.target) for link in links if link.by == entry.id and link.effect in effects)
        return [
            other
            for other in dict.fromkeys(found)
            if other and not other.closed and not (other.is_event and effects[0] == "replaces")
        ]

    def _begin(self, episode: Episode) -> Episode:
        slot = self._slots[episode.lead]
        self._episodes.append(episode)
        self._open[slot].append(episode)
        self._last[slot, episode.lead.key] = episode
        return episode

    def _close(
        self,
        episode: Episode,
        cause: Entry | Verdict,
        end: datetime | None,
        *,
        never_held: bool = False,
        successor: Entry | None = None,
    ) -> None:
        if episode.outlasts(cause):
            return
        self._open[self._slots[episode.entries[0]]].remove(episode)
        episode.closed, episode.cause, episode.successor = True, cause, successor
        if never_held or (episode.planned and not (episode.came_due and self._follows(cause, episode))):
            episode.undated, episode.start, episode.end = True, None, cause.time
            for other in episode.displaced:
                other.end, other.closed, other.ended_by_plan, other.successor = None, False, False, None
                self._open[self._slots[other.entries[0]]].append(other)
            episode.displaced = []
        else:
            episode.end = max(filter(None, (end, episode.start)), default=None)
            episode.undated = episode.end is None

    def _follows(self, cause: Entry | Verdict, plan: Episode) -> bool:
        """A third home after the day of a move doesn't say that the move failed. The first home does."""
        return (
            isinstance(cause, Entry)
            and cause.said.mode in ("holds", "began")
            and not any(_is_same_value(other.lead, cause) for other in plan.displaced if cause.said.mode == "holds")
        )


def _due(plan: Entry) -> datetime | None:
    """A plan for a period that has already begun, such as "this summer", is only due when the period is over."""
    when = plan.said.when
    if when is None or when.end <= plan.time:
        return None
    return when.start if when.start > plan.time else when.end


def _start(entry: Entry, planned_for: datetime | None, displaced: list[Episode]) -> datetime | None:
    given = entry.said.when.start if entry.said.when else planned_for
    floor = max((other.last_held for other in displaced if other.last_held), default=None)
    return _no_sooner(given, entry.said.said_at, floor)


def _no_sooner(given: datetime | None, said_at: datetime | None, floor: datetime | None) -> datetime | None:
    """The moment of a change. At `floor`, what went before was still so."""
    if given is None or (said_at is not None and given > said_at):
        return said_at
    if floor is None or given > floor:
        return given
    # The date is vague or wrong, and what went before keeps its day.
    return max(floor, min(floor + timedelta(days=1), said_at or floor))


def _is_same_value(one: Entry, other: Entry) -> bool:
    return one.key == other.key and one.said.relation == other.said.relation


def _is_worded_within(episode: Episode, entry: Entry) -> bool:
    """A repeat joins a fact only if no value is lost by that. A plan is the same plan however it is put.

    But the job title that confirms a first day at work is no employer. Such a plan comes due by itself.
    """
    one, other = set(episode.lead.key), set(entry.key)
    is_alike = episode.lead.said.relation == entry.said.relation
    if episode.planned and episode.start and not is_alike and describe(episode.lead.said.relation or "").one_valued:
        return False
    return (episode.planned and entry.said.mode != "holds") or (is_alike and (one <= other or other <= one))


def _denies(denial: Entry, told: Entry, slot: Slot) -> bool:
    """Denying "my car" also ends "my red car"."""
    if denial.said.value is None and denial.said.relation:
        return True
    is_meant = denial.key == told.key if slot.kind == "one" else set(denial.key) <= set(told.key)
    return is_meant and denial.said.relation == told.said.relation


def _is_same_event(episode: Episode, entry: Entry, *, linked: bool) -> bool:
    if episode.planned:
        return True
    known, given = episode.lead.said.when, entry.said.when
    if entry.said.mode != "happened" or not episode.is_event:
        return False
    if known and given:
        return _overlap(known, given)
    if given and given.start > episode.lead.time:
        return False
    return linked or entry.time - episode.entries[-1].time < _RETOLD_WITHIN


def _overlap(one: DateSpan, other: DateSpan) -> bool:
    slack = timedelta(days=max(_SLACK_DAYS[one.precision], _SLACK_DAYS[other.precision]))
    if slack and one.precision == other.precision:
        slack = timedelta(0)
    return one.start - other.end < slack and other.start - one.end < slack
