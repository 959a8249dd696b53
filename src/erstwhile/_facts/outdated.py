"""Keeps what has changed from misleading: a fact is shown with the later words that changed it."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Final

from erstwhile._facts.entries import Entry, Verdict
from erstwhile._facts.episodes import Episode
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.wording import Later, Shown
from erstwhile._text.words import terms

_COMPARED: Final = 200


def moment_of(ledger: Ledger, now: datetime) -> datetime:
    """Messages from a clock that runs a little ahead count as said. Further back, `now` asks what was so then."""
    return ledger.latest if now < ledger.latest < now + timedelta(days=1) else now


def shown(ledger: Ledger, episodes: Iterable[Episode], moment: datetime) -> list[Shown]:
    found = []
    for episode in episodes:
        if status := episode.status(moment):
            changes = list(_changes(ledger, episode, moment))
            # The first says what became of it, and the last what is so now.
            found.append(Shown(episode.fact(status), tuple(dict.fromkeys((*changes[:1], *changes[-1:])))))
    return found


def as_they_stand(ledger: Ledger, ids: Sequence[str], now: datetime) -> list[Shown]:
    return shown(ledger, (ledger.episodes[id] for id in ids if id in ledger.episodes), moment_of(ledger, now))


def outdated_in(ledger: Ledger, messages: Sequence[str], now: datetime) -> dict[str, list[Shown]]:
    """For each message, what it told that is no longer so, or may not be."""
    moment = moment_of(ledger, now)
    found: dict[str, list[Shown]] = {}
    for message, episode in ledger.asserted_in(messages):
        is_the_doubt = episode.status(moment) != "ended" and episode.doubt and episode.doubt.message == message
        if _has_changed(episode, moment) and not is_the_doubt:
            found.setdefault(message, []).extend(shown(ledger, [episode], moment))
    return found


def is_outdated(ledger: Ledger, sentence: str, now: datetime) -> bool:
    """Whether a sentence that is quoted without its message tells a fact that has changed since."""
    moment, folded = moment_of(ledger, now), sentence.casefold()
    groups = (ledger.by_word.get(term, ()) for term in terms(sentence))
    near = [ledger.episodes[id] for id in {id for ids in groups if len(ids) <= _COMPARED for id in ids}]

    def is_told(episode: Episode) -> bool:
        return any(entry.said.text.casefold() in folded for entry in _as_true(episode))

    # Few have an end or a doubt, and only their words need a look.
    suspect = (episode for episode in near if episode.end or episode.undated or episode.doubt)
    changed = {episode.lead.key for episode in suspect if _has_changed(episode, moment) and is_told(episode)}
    alike = (episode for episode in (near if changed else ()) if episode.lead.key in changed)
    return bool(changed - {e.lead.key for e in alike if not _has_changed(e, moment) and is_told(e)})


def successors(ledger: Ledger, episode: Episode, moment: datetime) -> list[Episode]:
    """What took its place, and then what took the place of that."""
    chain = {episode: None}
    while episode.status(moment) == "ended" and episode.successor:
        if (episode := ledger.episode_of[episode.successor]) in chain or episode.hidden:
            break
        chain[episode] = None
    return list(chain)[1:]


def _as_true(episode: Episode) -> Iterator[Entry]:
    return (entry for entry in episode.entries if entry.said.mode in ("holds", "began", "planned"))


def _has_changed(episode: Episode, moment: datetime) -> bool:
    return episode.status(moment) == "ended" or (episode.doubt is not None and episode.doubt.time <= moment)


def _changes(ledger: Ledger, episode: Episode, moment: datetime) -> Iterator[Later]:
    for step in (episode, *successors(ledger, episode, moment)):
        cause = step.cause or step.successor if step.status(moment) == "ended" else step.doubt
        if cause is not None and _has_changed(step, moment):
            words = cause.link.words if isinstance(cause, Verdict) else cause.said.quote or cause.said.text
            told = cause.link if isinstance(cause, Verdict) else cause.said
            if words and words != episode.lead.said.quote:
                yield Later(words, told.said_at, cause.message, told.author)
