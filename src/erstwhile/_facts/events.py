"""Folds the tellings of events into episodes, so that one told twice counts once."""

import re
from datetime import timedelta
from typing import Final

from erstwhile._facts.entries import Entry
from erstwhile._facts.episodes import Episode
from erstwhile._facts.plans import Cancellations, call_off, due, restate
from erstwhile._facts.relations import verb_class
from erstwhile._facts.rules.grammar import CALENDAR, verb_form
from erstwhile._text.words import terms
from erstwhile._types import DateSpan

CONCERT: Final = "concert"
CONCERT_WORDS: Final = frozenset(terms("concert gig recital"))
_LIVE: Final = re.compile(
    r"\b(?:saw|seen|see|seeing|caught|watched|heard)\b.{1,60}\b(?:live|perform\w*|play|on tour)\b"
)
_FILLERS: Final = CONCERT_WORDS | frozenset(terms("see show live another great amazing awesome fantastic incredible"))
_SCREENS: Final = frozenset(terms("youtube tv television netflix livestream online video dvd"))
_SHOW_WORDS: Final = frozenset(terms("see show"))
_OUTINGS: Final = frozenset(terms("trip museum festival event park gallery restaurant exhibition"))
_SLACK_DAYS: Final = {"time": 0, "day": 0, "week": 3, "month": 10, "season": 10, "year": 0}
_CANDIDATES: Final = 40
_NAME: Final = re.compile(r"(?<=\s)[A-Z]\w+")


def is_concert(entry: Entry) -> bool:
    """Going to one, that is: buying tickets for one is another kind of event."""
    if verb_class(entry.said.relation or "go") != "go" or not _SCREENS.isdisjoint(entry.words):
        return False
    return not CONCERT_WORDS.isdisjoint(entry.words) or _LIVE.search(entry.said.text.lower()) is not None


def kind_of(entry: Entry) -> str:
    """Only events of one kind can be the same. Shows are one kind, since they are told in so many ways."""
    verb = verb_form((entry.said.relation or "").partition("_")[0])[0]
    if verb in ("see", "catch", "watch") or not _SHOW_WORDS.isdisjoint(entry.key) or is_concert(entry):
        return CONCERT
    return next((word for word in reversed(entry.key) if word not in _OUTINGS), entry.key[-1])


def fold_events(entries: list[Entry], cancellations: Cancellations) -> list[Episode]:
    episodes: list[Episode] = []
    by_word: dict[str, list[Episode]] = {}
    for entry in sorted(entries, key=lambda entry: entry.order):
        words = {*entry.key, CONCERT} if len(entries) > 1 and is_concert(entry) else set(entry.key)
        candidates = (episode for word in sorted(words) for episode in by_word.get(word, [])[:-_CANDIDATES:-1])
        known = next((episode for episode in candidates if _is_same_event(episode, entry)), None)
        if known is not None and not (known.planned and cancellations.first(known, entry)):
            _retell(known, entry)
            continue
        episodes.append(_first_telling(entry))
        for word in words:
            by_word.setdefault(word, []).append(episodes[-1])
    for episode in episodes:
        if episode.planned and (called := cancellations.first(episode)):
            call_off(episode, called.time)
    return episodes


def _first_telling(entry: Entry) -> Episode:
    if entry.said.mode == "planned":
        return Episode(entry, [entry], due(entry), planned=True)
    when, said_at = entry.said.when, entry.said.said_at
    return Episode(entry, [entry], when.start if when and (not said_at or when.start <= said_at) else said_at)


def _retell(episode: Episode, entry: Entry) -> None:
    if entry.said.mode == "planned":
        restate(episode, entry)
        return
    episode.join(entry)
    known, given = episode.lead.said.when, entry.said.when
    if episode.planned:
        start = episode.start if episode.start and not given and episode.start <= entry.time else None
        episode.lead, episode.start, episode.planned = entry, start or _first_telling(entry).start, False
    elif given and episode.lead.origin != "manual" and (not known or _length(given) < _length(known)):
        episode.lead, episode.start = entry, _first_telling(entry).start


def _length(span: DateSpan) -> timedelta:
    return span.end - span.start


def _is_same_event(episode: Episode, entry: Entry) -> bool:
    lead = episode.lead
    if entry.said.mode == "planned" and not episode.planned:
        return False
    one, other = set(lead.key) - _FILLERS, set(entry.key) - _FILLERS
    if one and other and not (one <= other or other <= one):
        return False
    dated = lead.said.when is not None and entry.said.when is not None
    if lead.said.when and entry.said.when and not _overlap(lead.said.when, entry.said.when):
        return False
    names, other_names = _names(lead), _names(entry)
    if names and other_names and names.isdisjoint(other_names):
        return False
    if not (one and other) and not (is_concert(lead) and is_concert(entry)):
        return lead.key == entry.key and dated
    if dated:
        return True
    if entry.said.when and not episode.planned and entry.said.when.start > lead.time:
        return False
    # With no date to go by, it takes a name, or much the same words at much the same time.
    if "again" in entry.said.text or "another" in entry.said.text:
        return False
    is_soon = entry.time - episode.entries[-1].time < timedelta(days=2) or episode.planned
    return bool(names & other_names and one and other) or (one == other and is_soon)


def _names(entry: Entry) -> set[str]:
    return {name for name in map(str.lower, _NAME.findall(entry.said.text)) if name not in CALENDAR}


def _overlap(one: DateSpan, other: DateSpan) -> bool:
    slack = timedelta(days=max(_SLACK_DAYS[one.precision], _SLACK_DAYS[other.precision]))
    if slack and one.precision == other.precision:
        slack = timedelta(0)
    return one.start - other.end < slack and other.start - one.end < slack
