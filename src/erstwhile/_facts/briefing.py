"""Chooses the facts that open a context."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Final

from erstwhile._facts.episodes import Episode
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.outdated import moment_of, shown, successors
from erstwhile._facts.queries import HOLDING, Meaning, events_like
from erstwhile._facts.ranking import Question, best, by_meaning, by_words, foremost, outward
from erstwhile._facts.statement import SLIGHT, Statement
from erstwhile._facts.wording import Shown
from erstwhile._ports import Embedder
from erstwhile._text.asking import FUNCTION_WORDS_ABROAD, plain
from erstwhile._text.dates import find_dates
from erstwhile._text.words import STOP_WORDS, terms, words

_PINNED: Final = 20
_RELEVANT: Final = 6
_HOPS: Final = 4
_CORE: Final = 6
_FEW: Final = 12
"""With no more facts than this, all that hold are worth their place."""
_GATHERED: Final = 60
_KINDS_TRIED: Final = 2
_TASTES: Final = 16
_COMPARED: Final = 200
_RELEVANT_SHARE: Final = 0.55
_CORE_RELATIONS: Final = ("name", "allergic_to", "lives_in", "works_at", "works_as", "diet")
_VITAL: Final = ("name", "allergic_to")
_TASTE_RELATIONS: Final = ("likes", "dislikes", "listens_to")
_COUNTING: Final = re.compile(r"\bhow (?:many|often)\b|\b(?:list|count|all|which|what) (?:the |my |of )*\w+s\b")
_EXHAUSTIVE: Final = re.compile(r"\bhow many\b.{0,80}\b(?:have|has|did|were)\b|\b(?:list|count) (?:all|every|the|my)\b")
_OF_SPEAKER: Final = re.compile(r"\b(?:have|did|was) i\b")
_ASKS_WHAT_HAPPENED: Final = re.compile(r"\bwhat (?:\w+ )?(?:did|have|has|happened)\b")
_WHAT_I_DID: Final = re.compile(
    r"(?:what (?:did i do|have i done|have i been (?:doing|up to)|did i get up to|happened)|que (?:hice|he hecho|paso)"
    r"|was (?:habe?|hatte) ich(?=.* (?:gemacht|erlebt|unternommen)$)|(?:qu est ce que j ai|qu ai je) fait"
    r"|o que (?:eu )?fiz)\b(?P<rest>.*?)(?: gemacht| erlebt| unternommen)?"
)
_TASTE: Final = re.compile(
    r"\b(?:tastes?|preferences?|favou?rites?|hobbies|interests|into|listen to|(?:do|does|did|would|might) \w+ "
    r"(?:\w+ )?(?:like|love|enjoy|prefer|dislike|hate)|i (?:like|love|enjoy)\W*$)"
)
_ABOUT_ALL: Final = re.compile(
    r"\b(?:know|remember|learn\w*|tell me) about (?:me|myself)\b|\bwho am i\b"
    r"|\b(?:sabes?|recuerdas|sais(?: tu)?|weisst du) (?:\w+ )?(?:de|sobre|sur|uber) (?:mi|mim|moi|mich)$"
    r"|\b(?:quien soy|quem sou|qui suis je|wer bin ich)\b"
)
_PERIOD_WORDS: Final = frozenset(terms("year month week last past far total since attend visit see list count often"))


@dataclass(frozen=True, slots=True)
class Briefing:
    """Each is best first. `background` is worth the room that is left after the messages that bear on the query."""

    instructions: Sequence[Shown] = ()
    needed: Sequence[Shown] = ()
    background: Sequence[Shown] = ()


@dataclass(frozen=True, slots=True)
class Asker:
    """`is_bound_by` says whose instructions count. In a space, `names` are those that "I" and "we" stand for."""

    is_bound_by: Callable[[Statement], bool]
    names: Collection[str] = ()


def briefing(
    ledger: Ledger, embedder: Embedder | None, meaning: Meaning, query: str, asker: Asker, now: datetime
) -> Briefing:
    moment = moment_of(ledger, now)
    question = Question(ledger, query, asker.names)
    lower = question.text.lower()
    scores = by_words(ledger, question, moment, history=True)
    instructions = _instructions(ledger, asker, scores, moment)
    needed = foremost(_holding(ledger, ledger.pinned, moment), _PINNED)
    events = events_asked_for(ledger, meaning, question, now, moment)
    needed += events
    if _TASTE.search(lower):
        needed += _tastes(ledger, embedder, question, scores, moment)
    scores = {id: score for id, score in scores.items() if _adds_something(ledger.episodes[id], listed=bool(events))}
    relevant, core = _relevant(ledger, scores, moment), _core(ledger, question, moment)
    needed += [episode for episode in relevant if not _is_left_to_search(episode, question, scores)]
    needed += [episode for episode in core if episode.lead.said.relation in (*_VITAL, *ledger.own_relations)]
    core = relevant + core
    is_about_all = _ABOUT_ALL.search(plain(question.text)) is not None
    if len(ledger.episodes) <= _FEW or is_about_all:
        rest = (episode for episode in ledger.episodes.values() if episode.status(moment) in (*HOLDING, "planned"))
        core += foremost((episode for episode in rest if not (events and episode.is_event)), 2 * _FEW)
    placed = dict.fromkeys(instructions, 0)
    for part, episodes in ((1, needed), (1 if is_about_all else 2, core)):
        placed |= {episode: part for episode in episodes if episode not in placed}
    return Briefing(*(shown(ledger, (e for e, its in placed.items() if its == part), moment) for part in range(3)))


def _instructions(ledger: Ledger, asker: Asker, scores: dict[str, float], moment: datetime) -> list[Episode]:
    """Where not all fit, those that share words with the query go first."""
    own = [
        episode
        for episode in _holding(ledger, ledger.instructions, moment)
        if episode.lead.said.role == "user" and asker.is_bound_by(episode.lead.said)
    ]
    return sorted(foremost(own, _COMPARED), key=lambda e: (e.id not in ledger.pinned, -scores.get(e.id, 0.0)))


def asks_for_all(query: str) -> bool:
    """Whether the answer is a count or a whole list, so that facts deserve more than their usual share."""
    return _EXHAUSTIVE.search(query[:2_000].lower()) is not None


def asks_what_happened(query: str, now: datetime) -> bool:
    """Whether it asks for all that the speaker did in some period, and names nothing else."""
    asked = _WHAT_I_DID.fullmatch(plain(query[:2_000]))
    if not asked or not (dates := find_dates(query[:2_000], now)):
        return False
    return set(asked["rest"].replace(plain(dates[0].text), "").split()) <= STOP_WORDS | FUNCTION_WORDS_ABROAD


def _adds_something(episode: Episode, *, listed: bool) -> bool:
    """A slight statement with no value is better recalled whole, as a message."""
    said = episode.lead.said
    return not (listed and episode.is_event) and (said.importance > SLIGHT or said.relation is not None)


def _is_left_to_search(episode: Episode, question: Question, scores: dict[str, float]) -> bool:
    """What only shares words with the query is weighed better as a message, if a message has those words."""
    lead = episode.lead
    is_quoted = lead.origin == "rules" and not lead.expired
    return is_quoted and episode.id in scores and lead.said.relation not in question.relations


def _holding(ledger: Ledger, ids: set[str], moment: datetime) -> Iterator[Episode]:
    return (episode for id in ids if (episode := ledger.episodes[id]).status(moment) in HOLDING)


def _relevant(ledger: Ledger, scores: dict[str, float], moment: datetime) -> list[Episode]:
    top = max(scores.values(), default=0.0)
    kept = {id: scores[id] for id in best(scores, _RELEVANT) if scores[id] >= top * _RELEVANT_SHARE}
    for id, score in list(kept.items()):
        # An old home leads to the one that holds in its place.
        latest = successors(ledger, ledger.episodes[id], moment)[-1:]
        kept.update((other.id, score) for other in latest if other.status(moment) in (*HOLDING, "planned"))
    outward(ledger, kept, moment)
    found = [ledger.episodes[id] for id in best(kept, _RELEVANT + _HOPS)]
    return sorted(found, key=lambda episode: episode.status(moment) not in HOLDING)


def _is_asked_about(ledger: Ledger, question: Question, episode: Episode) -> bool:
    """A question that names nobody may come from any speaker."""
    return episode.subject.casefold() in (question.subjects or question.own or ledger.speakers)


def _core(ledger: Ledger, question: Question, moment: datetime) -> list[Episode]:
    found = [
        episode
        for relation in (*_CORE_RELATIONS, *ledger.own_relations)
        for episode in _holding(ledger, ledger.by_relation.get(relation, set()), moment)
        if _is_asked_about(ledger, question, episode)
    ]
    return foremost(found, _CORE)


def events_asked_for(
    ledger: Ledger, meaning: Meaning, question: Question, now: datetime, moment: datetime
) -> list[Episode]:
    """All the events of a kind, or of a period, in order: a count is only right if none is left out."""
    lower = question.text.lower()
    counting = _COUNTING.search(lower) is not None
    is_of_period = asks_what_happened(question.text, now)
    if not (counting or is_of_period or _ASKS_WHAT_HAPPENED.search(lower)):
        return []
    period = next(iter(find_dates(question.text, now)), None)
    skipped = _PERIOD_WORDS.union(terms(" ".join([period.text if period else "", *question.subjects])))
    topics = [stem for stem in question.terms if stem not in skipped and stem != "happen" and not is_of_period]
    is_own = _OF_SPEAKER.search(lower) is not None
    ids = ledger.by_relation.get("happened", set())
    if topics and counting:
        kinds = [word for word in words(question.text) if set(terms(word)).intersection(topics)][:_KINDS_TRIED]
        ids = next((some for kind in kinds if (some := events_like(ledger, kind, meaning))), set())
    elif topics or period is None:
        return []
    found = [
        episode
        for episode in _holding(ledger, ids, moment)
        if (_is_asked_about(ledger, question, episode) if question.subjects or is_own else True)
        and (period is None or (episode.start is not None and period.start <= episode.start < period.end))
    ]
    return sorted(found, key=lambda episode: (episode.start or moment, episode.id))[-_GATHERED:]


def _tastes(
    ledger: Ledger, embedder: Embedder | None, question: Question, scores: dict[str, float], moment: datetime
) -> list[Episode]:
    """Likes are scattered, and seldom share a word with the question: "Radiohead" for "my music taste"."""
    relations = [name for name in ledger.by_relation if name in _TASTE_RELATIONS or name.startswith("favorite_")]
    ids = {id for relation in relations for id in ledger.by_relation[relation]}
    found = [episode for episode in _holding(ledger, ids, moment) if _is_asked_about(ledger, question, episode)]
    found = [*foremost(found, _COMPARED), *(episode for episode in found if scores.get(episode.id, 0) > 2.5)]
    local = embedder if embedder and embedder.local else None
    cosines = by_meaning(ledger, local, question.text, found) if len(found) > _RELEVANT else {}
    found.sort(key=lambda episode: -cosines.get(episode.id, 0.0) - 0.03 * scores.get(episode.id, 0.0))
    return list({episode.id: episode for episode in found}.values())[:_TASTES]
