"""Gathers what memory has that may answer a question, as far as the policy and the screen let a reply know it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Final

from erstwhile._chat.quoting.asked import Asked, parted
from erstwhile._chat.quoting.people import People, role_of
from erstwhile._extract.own_words import own_words
from erstwhile._facts.episodes import Episode
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.outdated import shown
from erstwhile._facts.ranking import Question, best, by_words, foremost
from erstwhile._facts.statement import SILENT, Statement
from erstwhile._facts.types import Fact
from erstwhile._facts.wording import Later, Shown
from erstwhile._text.words import terms
from erstwhile._types import Hit, Message

_FACTS_OF_A_KIND: Final = 60
_LEAST_COSINE: Final = 0.4
_CLAUSES_OF_A_MESSAGE: Final = 12
_MESSAGE_CHARS: Final = 20_000


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Evidence:
    """A fact, or a clause that gave none. `words` are what may answer, and `quote` is the sentence around them."""

    words: str
    quote: str
    about: frozenset[str]
    message: Message | None
    fact: Fact | None = None
    later: tuple[Later, ...] = ()
    vector: bytes = b""
    found: float = 0.0
    """The search's score for its message."""
    is_new: bool = False
    """It is told in the message that asks."""

    @property
    def relation(self) -> str | None:
        return self.fact.relation if self.fact else None

    @property
    def status(self) -> str:
        return self.fact.status if self.fact else "current"


def naming(ledger: Ledger, moment: datetime) -> list[Fact]:
    relations = [relation for relation in ledger.by_relation if relation == "name" or role_of(relation)]
    episodes = (ledger.episodes[id] for relation in relations for id in sorted(ledger.by_relation[relation]))
    return [episode.fact(status) for episode in episodes if (status := episode.status(moment))]


def facts_near(
    ledger: Ledger, asked: Asked, people: People, vector: tuple[str, bytes], hits: Sequence[Hit], moment: datetime
) -> list[tuple[Shown, bytes]]:
    """With their vectors. `vector` is the question's, after its extractor's fingerprint."""
    keys, ties = people.meant(asked)
    groups = [ledger.by_relation.get(relation, set()) for relation in (*asked.relations, "located_in")]
    groups += [ids for subject, ids in ledger.subjects.items() if people.key(subject) in keys]
    episodes: list[Episode] = [ledger.episodes[fact.id] for fact in ties if fact.id in ledger.episodes]
    for ids in groups:
        episodes += foremost((ledger.episodes[id] for id in sorted(ids)), _FACTS_OF_A_KIND)
    worded = by_words(ledger, Question(ledger, asked.text), moment, history=True)
    episodes += [ledger.episodes[id] for id in best(worded, _FACTS_OF_A_KIND)]
    near = ledger.neighbours.near(vector[0], [vector[1]], _LEAST_COSINE) if vector[1] else {}
    episodes += [ledger.episode_of[entry] for entry in sorted(near, key=lambda e: -near[e])[:_FACTS_OF_A_KIND]]
    episodes += [episode for _, episode in ledger.asserted_in(hit.message.id for hit in hits)]
    return [
        (one, episode.lead.said.vector)
        for episode in dict.fromkeys(episodes)
        if not episode.hidden and not _was_only_asked(episode.lead.said)
        for one in shown(ledger, [episode], moment)
    ]


def _was_only_asked(said: Statement) -> bool:
    """The extractor may take "Where did I work before?" for news."""
    return said.relation in (None, "detail") and any(asks and said.text in part for part, asks in parted(said.quote))


def of_fact(one: Shown, vector: bytes, message: Message | None, people: People) -> Evidence:
    fact = replace(one.fact, subject=people.subject_of(one.fact))
    return Evidence(
        words=fact.text,
        quote=fact.quote or fact.text,
        about=frozenset({people.key(fact.subject)}),
        message=message,
        fact=fact,
        later=one.later,
        vector=vector,
    )


def as_fact(said: Statement) -> Fact:
    """What the asking message tells, which is not stored yet."""
    is_over = said.mode in ("held", "ended", *SILENT)
    return Fact(
        id="",
        text=said.text,
        category=said.category,
        subject=said.subject,
        relation=said.relation,
        value=said.value,
        importance=said.importance,
        status="ended" if is_over else "planned" if said.mode == "planned" else "current",
        quote=said.quote,
    )


def clauses_of(hit: Hit, asked: Asked, people: People, is_a_fact: Callable[[str], bool]) -> Iterator[Evidence]:
    """Of a long message, those that share most words with the question."""
    message = hit.message
    sentences = [sentence for sentence, asks in parted(message.text[:_MESSAGE_CHARS]) if not asks]
    own = own_words(message) if message.role == "user" else ""
    wanted = set(terms(asked.text))
    clauses = [pair for pair in people.clauses(sentences, message.speaker) if not is_a_fact(pair[1].text)]
    clauses.sort(key=lambda pair: -len(wanted.intersection(terms(pair[1].text))))
    for sentence, clause in clauses[:_CLAUSES_OF_A_MESSAGE]:
        found = Evidence(words=clause.text, quote=sentence, about=clause.about, message=message, found=hit.score)
        # The "I" of a reply or of pasted text is not the person.
        yield found if clause.text in own else replace(found, about=frozenset({message.role}))
