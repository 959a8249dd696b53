"""Finds the facts that bear on a query: by its words and their meaning, then outward along the graph."""

import heapq
import logging
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Final

from erstwhile._errors import ModelError
from erstwhile._facts.episodes import Episode
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.queries import HOLDING
from erstwhile._facts.relations import KNOWN
from erstwhile._facts.types import USER
from erstwhile._models.embed_calibration import calibration_of
from erstwhile._models.embedders import embed_queries
from erstwhile._ports import Embedder
from erstwhile._text.asking import ATTRIBUTES, CUES, ROLES, is_english, plain, with_kinds
from erstwhile._text.words import terms, words

log = logging.getLogger("erstwhile")

_QUERY_CHARS: Final = 2_000
_CUE_WEIGHT: Final = 2.5
_COMMON: Final = 1_500
"""A word in more facts than this only adds to those that another word found."""
_SEARCHED_BY_MEANING: Final = 1_000
_LEAST_COSINE: Final = 0.25
_POSSESSIVE: Final = "'s"
_HOP_SEEDS: Final = 4
_HOP_WIDTH: Final = 6
_HOP_SHARE: Final = 0.8
_IDIOMS: Final = (
    (re.compile(r"\bwho (?:am i|i am)$"), ("name",)),
    (re.compile(r"\bfor a living\b|\bwhat (?:do )?i do$"), ("works_as", "works_at", "works_in")),
    (re.compile(r"\bwhere (?:am i|i am|i'm|do i come) from\b"), ("comes_from", "born_in", "grew_up_in")),
)
_ASKING: Final = frozenset(terms("many much tell know remember recall get go make take time thing kind type would"))


def _cues() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {"pet": ["has_cat", "has_dog", "has_pet"]}
    for relation, known in KNOWN.items():
        for word in terms(known.cues):
            found.setdefault(word, []).append(relation)
    return found


_CUES: Final = _cues()


def relations_asked_for(query: str) -> set[str]:
    query = query[:_QUERY_CHARS]
    said = words(query)
    whole = " ".join(said)
    for idiom, relations in _IDIOMS:
        if idiom.search(whole):
            return set(relations)
    found = {relation for stem in terms(query) for relation in _CUES.get(stem, ())}
    found.update(f"has_{word.removesuffix(_POSSESSIVE)}" for word in said)
    if not is_english(query):
        found.update(_relations_abroad(plain(query)))
    return found | {"lives_in"} if "where" in said and ("am" in said or "now" in said) else found


def _relations_abroad(said: str) -> Iterator[str]:
    roles, rest = ROLES.take(said, english=False)
    yield from (f"has_{kind}" for role in roles for kind in with_kinds(role))
    yield from (relation for name in CUES.take(rest, english=False)[0] for relation in ATTRIBUTES[name][0])


class Question:
    def __init__(self, ledger: Ledger, query: str, own: Collection[str] = ()) -> None:
        """In a space, `own` are the names that "I" and "we" stand for."""
        self.own = {name.casefold() for name in own}
        self.text = query[:_QUERY_CHARS]
        self.terms = [stem for stem in dict.fromkeys(terms(self.text)) if stem not in _ASKING]
        self.relations = relations_asked_for(self.text)
        named = {word.removesuffix(_POSSESSIVE) for word in words(self.text)}
        self.subjects = {name for name in named if ledger.subjects.get(name)}
        """Whom it asks about. It is the user when it names nobody."""
        # A speaker's name in a statement is mostly someone addressing them.
        speakers = terms(" ".join(self.subjects & ledger.speakers))
        self.terms = [stem for stem in self.terms if stem not in speakers]

    def is_about(self, episode: Episode) -> bool:
        return episode.subject.casefold() in (self.subjects or self.own or (USER,))


def by_words(ledger: Ledger, question: Question, moment: datetime, *, history: bool) -> dict[str, float]:
    """Scores of the facts that share words with the question, or have a relation that it asks about."""
    scores: defaultdict[str, float] = defaultdict(float)
    postings = sorted((ledger.by_word.get(stem, set()) for stem in question.terms), key=len)
    for ids in filter(None, postings):
        weight = math.log(1 + (len(ledger.episodes) + 10) / len(ids))
        for id in ids if len(ids) <= _COMMON or not scores else ids.intersection(scores):
            scores[id] += weight
    for relation in question.relations:
        ids = ledger.by_relation.get(relation, set())
        weight = _CUE_WEIGHT if len(ids) <= 20 else 1.0
        for id in ids if len(ids) <= _COMMON else ids.intersection(scores):
            if question.is_about(ledger.episodes[id]) or id in scores:
                scores[id] += weight
    found = {}
    for id in heapq.nlargest(_COMMON, scores, key=lambda id: (scores[id], id)):
        episode = ledger.episodes[id]
        status = episode.status(moment)
        if status is not None and (history or status in HOLDING):
            share = 0.7 if question.subjects and not question.is_about(episode) else 1.0
            found[id] = (
                scores[id] * share * (0.6 + 0.4 * episode.lead.said.importance) * (0.8 if status == "ended" else 1)
            )
    return found


def outward(ledger: Ledger, scores: dict[str, float], moment: datetime) -> None:
    """Add what is known of the entities that the best facts lead to, two hops on."""
    seeds = best(scores, _HOP_SEEDS)
    for _ in range(2):
        reached = []
        for seed in seeds:
            said = ledger.episodes[seed].lead.said
            entity = (said.value or "").casefold()
            if entity in ledger.speakers or ledger.episodes[seed].status(moment) not in HOLDING:
                continue
            onward = [ledger.episodes[id] for id in sorted(ledger.subjects.get(entity, ()))]
            holding = [episode for episode in onward if episode.status(moment) in HOLDING]
            for episode in heapq.nlargest(_HOP_WIDTH, holding, key=lambda episode: episode.lead.said.importance):
                scores[episode.id] = max(scores.get(episode.id, 0.0), scores[seed] * _HOP_SHARE)
                reached.append(episode.id)
        seeds = reached


def best(scores: dict[str, float], count: int) -> list[str]:
    return heapq.nlargest(count, scores, key=lambda id: (scores[id], id))


def by_meaning(ledger: Ledger, embedder: Embedder | None, query: str, episodes: Sequence[Episode]) -> dict[str, float]:
    """Each fact's calibrated cosine with the query. Vectors of facts are kept with the ledger, and go when it does."""
    if embedder is None or not episodes:
        return {}
    try:
        model = embedder.fingerprint
        texts = (episode.lead.said.text for episode in episodes)
        new = [text for text in dict.fromkeys(texts) if (model, text) not in ledger.vectors]
        (asked,) = embed_queries(embedder, [query[:_QUERY_CHARS]])
        vectors = list(embedder.embed(new)) if new else []
        scaled = calibration_of(embedder, len(asked)).scaled
    except ModelError as error:
        log.warning("Facts were found by their words alone: %s", error)
        return {}
    ledger.vectors.update(zip(((model, text) for text in new), vectors, strict=True))
    return {episode.id: scaled(float(ledger.vectors[model, episode.lead.said.text] @ asked)) for episode in episodes}


def foremost(episodes: Iterable[Episode], count: int) -> list[Episode]:
    """The most important, and of those the latest."""
    return heapq.nlargest(
        count, episodes, key=lambda episode: (episode.lead.said.importance, episode.entries[-1].order)
    )


def search(
    ledger: Ledger, embedder: Embedder | None, query: str, moment: datetime, *, k: int, history: bool
) -> list[Episode]:
    scores = by_words(ledger, Question(ledger, query), moment, history=history)
    top = max(scores.values(), default=1.0)
    scores = {id: score / top for id, score in scores.items()}
    if embedder is not None and query.strip():
        wanted = (*HOLDING, "planned", "ended") if history else HOLDING
        standing = (episode for episode in ledger.episodes.values() if episode.status(moment) in wanted)
        pool = [*(ledger.episodes[id] for id in best(scores, 50)), *foremost(standing, _SEARCHED_BY_MEANING)]
        for id, cosine in by_meaning(ledger, embedder, query, pool).items():
            if cosine >= _LEAST_COSINE or id in scores:
                scores[id] = scores.get(id, 0.0) + 2 * max(cosine, 0.0)
    outward(ledger, scores, moment)
    return [ledger.episodes[id] for id in best(scores, k)]
