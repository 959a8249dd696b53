"""When a plan comes due, and what calls it off."""

from collections.abc import Iterable
from datetime import datetime
from typing import Final

from erstwhile._facts.entries import Entry
from erstwhile._facts.episodes import Episode
from erstwhile._facts.relations import verb_class
from erstwhile._text.words import terms

_GENERIC: Final = frozenset(terms("plan whole big planned upcoming"))
_SAME_WORD: Final = {
    **dict.fromkeys(terms("trip holiday vacation travel flying flight visit heading"), "go"),
    **dict.fromkeys(terms("relocating"), "move"),
    **dict.fromkeys(terms("married"), "wed"),
}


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


class Cancellations:
    """One subject's statements that call plans off, each filed under one of the words that a plan must have."""

    def __init__(self) -> None:
        self._by_word: dict[str, list[Entry]] = {}

    def append(self, entry: Entry) -> None:
        self._by_word.setdefault(_telling_word(entry), []).append(entry)

    def remove(self, entry: Entry) -> None:
        self._by_word[_telling_word(entry)].remove(entry)

    def first(self, episode: Episode, before: Entry | None = None) -> Entry | None:
        """The first statement after the plan's last mention that calls it off."""
        if not self._by_word:
            return None
        last, words = episode.entries[-1], words_of(episode.lead)
        found = (
            entry
            for word in words
            for entry in self._by_word.get(word, ())
            if last.order < entry.order and (before is None or entry.order < before.order) and _about(entry) <= words
        )
        return min(found, key=lambda entry: entry.order, default=None)


def could_cancel(entry: Entry, plans: Iterable[Entry]) -> list[Entry]:
    about = _about(entry)
    return [plan for plan in plans if about <= words_of(plan)] if about else []


def words_of(plan: Entry) -> set[str]:
    return {_SAME_WORD.get(word, word) for word in plan.words} | _verb(plan)


def _telling_word(entry: Entry) -> str:
    """The word that is likely to be in the fewest plans: "tokyo", and not "go"."""
    return min(_about(entry), key=lambda word: (word[0] == "~" or word in _SAME_WORD.values(), word), default="")


def _about(entry: Entry) -> set[str]:
    """With no value, as in "we're no longer moving", it is about any plan of its relation."""
    words = entry.key if entry.said.value else ()
    return {_SAME_WORD.get(word, word) for word in words if word not in _GENERIC} | _verb(entry)


def _verb(entry: Entry) -> set[str]:
    return {f"~{verb_class(entry.said.relation)}"} if entry.said.relation else set()
