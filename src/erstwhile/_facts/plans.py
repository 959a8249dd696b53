"""When a plan comes due, and what calls it off."""

from collections.abc import Sequence
from datetime import datetime
from typing import Final

from erstwhile._facts.entries import Entry
from erstwhile._facts.episodes import Episode
from erstwhile._text.words import terms

_GENERIC: Final = frozenset(terms("plan whole big planned upcoming"))
_SAME_WORD: Final = {"reloc": "move", "trip": "go", "holiday": "go", "vacat": "go", "travel": "go", "fli": "go"}


def due(plan: Entry) -> datetime | None:
    """A plan for a period that has already begun, such as "this summer", is only due when the period is over."""
    when = plan.said.when
    if when is None or when.end <= plan.time:
        return None
    return when.start if when.start > plan.time else when.end


def restate(episode: Episode, plan: Entry) -> None:
    """The date that was given last is the one that counts."""
    episode.join(plan)
    if (start := due(plan)) is not None:
        episode.lead, episode.start = plan, start


def call_off(episode: Episode, at: datetime) -> None:
    episode.undated, episode.start, episode.end = True, None, at


def cancellation(episode: Episode, cancellations: Sequence[Entry], before: Entry | None = None) -> Entry | None:
    """The first statement after the plan's last mention that calls it off."""
    last = episode.entries[-1]
    found = (
        entry
        for entry in cancellations
        if last.order < entry.order and (before is None or entry.order < before.order) and _cancels(entry, episode.lead)
    )
    return min(found, key=lambda entry: entry.order, default=None)


def _cancels(entry: Entry, plan: Entry) -> bool:
    if entry.said.value is None:
        return entry.said.relation is not None and entry.said.relation == plan.said.relation
    about = {_SAME_WORD.get(word, word) for word in entry.key if word not in _GENERIC}
    return bool(about) and about <= {_SAME_WORD.get(word, word) for word in plan.words}
