"""Answering with no LLM: by quoting memory, with dates."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice, pairwise

from erstwhile._chat.quoting import evidence as gathering
from erstwhile._chat.quoting.asked import MOST_CHARS, Asked, parted, read_question
from erstwhile._chat.quoting.choosing import Choice, Chooser, contests
from erstwhile._chat.quoting.evidence import Evidence
from erstwhile._chat.quoting.people import People
from erstwhile._chat.quoting.wording import NO_MODEL, changed_beside, lines, noted
from erstwhile._context.policies import Buffer, LongTerm, Policy, Window
from erstwhile._context.prompting import Prompting
from erstwhile._context.quoting import one_line
from erstwhile._extract.forget_orders import topic_of
from erstwhile._extract.protocol import Known
from erstwhile._facts.ledger import open_ledger
from erstwhile._facts.neighbours import cosine
from erstwhile._facts.outdated import moment_of, shown
from erstwhile._facts.service import asks_for_all, asks_what_happened, events_for
from erstwhile._facts.statement import Statement
from erstwhile._facts.wording import Later, Shown
from erstwhile._ops import read, spaces
from erstwhile._privacy.marks import QUOTED, gives_facts, is_private
from erstwhile._runtime import UserRuntime
from erstwhile._search.filters import Filters
from erstwhile._types import Context, Hit, Message

_MOST_QUESTIONS = 3
_SEARCHED = 20
_MESSAGES_READ = 6
_SOURCES_OF_A_FACT = 20
_JUDGED = 3
_UNSURE = f"{NO_MODEL} I am not sure that this answers it:"
_WILL_FORGET = f"{NO_MODEL} I will not bring that up again."
_NOT_KEPT = "What was quoted from a space is not kept here."


@dataclass(frozen=True)
class QuotedAnswer:
    text: str
    sources: tuple[Message, ...] = ()
    """All that it depends on."""
    acknowledges: bool = False
    """It repeats words of the message that it answers."""
    quoted: tuple[Message, ...] = ()
    """The messages that its lines quote, in their order."""
    sure: bool = False
    kept: str | None = None
    """What is stored in place of `text`. Words from a space are left out, since erasing them there would miss these."""

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")[1:]


def answer_from_memory(
    user: UserRuntime, question: Message, context: Context, prompting: Prompting, now: datetime
) -> QuotedAnswer:
    """From the user's own memory and their spaces. Where any is sure of its answer, the others' guesses are dropped."""
    policy = prompting.policy or LongTerm()
    own = _from_one(user, question, context, policy, now)
    only_tells = own.acknowledges and not any(asks for _, asks in parted(question.text))
    if only_tells or not isinstance(policy, LongTerm):
        return own

    def from_spaces(shared: list[UserRuntime]) -> dict[str, QuotedAnswer]:
        # What the message tells is the user's own news, and changes nothing in a space.
        asked = replace(question, conversation="", speaker=user.id, metadata={"facts": False})
        return {space.id: _from_one(space, asked, context, policy, now) for space in shared}

    found = spaces.reading(user, user.partition.settings_last_seen(), prompting.spaces, from_spaces)
    sure = any(answer.sure for answer in (own, *found.values()))
    shared = [
        line
        for name, answer in found.items()
        if answer.lines and answer.sure == sure
        for line in (f"In the space {one_line(name)}:", *answer.lines)
    ]
    if not shared:
        return own
    opening = [NO_MODEL if sure else _UNSURE, *(own.lines if own.sure == sure else ())]
    own = own if opening[1:] else QuotedAnswer("")
    return replace(own, text="\n".join([*opening, *shared]), kept="\n".join([*opening, _NOT_KEPT]))


def _from_one(user: UserRuntime, question: Message, context: Context, policy: Policy, now: datetime) -> QuotedAnswer:
    """Only from what the policy lets the reply know."""
    parts = list(parted(question.text))
    asking = " ".join(part for part, asks in parts if asks)
    telling = " ".join(part for part, asks in parts if not asks)
    answerer = _Answerer(user, question, context, policy, now)
    is_read = answerer.with_facts and gives_facts(question)
    if is_read and topic_of(user.reader.shown(question, "")[0]):
        return QuotedAnswer(_WILL_FORGET, acknowledges=True)
    told = user.reader.read(question).statements if telling and is_read else ()
    if told and not asking:
        return QuotedAnswer(f"{NO_MODEL} {noted(told)}", acknowledges=True)
    told = tuple(said for said in told if said.text not in asking)
    choice, evidence = Choice(), []
    questions = [(before, part) for (before, _), (part, asks) in pairwise([("", False), *parts]) if asks]
    for before, text in questions[-_MOST_QUESTIONS:] or [("", telling)]:
        more, looked_at = answerer.choose(text[:MOST_CHARS], before, told, telling if asking else "")
        choice = Choice([*choice.stated, *more.stated], [*choice.quoted, *more.quoted], choice.sure and more.sure)
        evidence += looked_at
    chosen = [*choice.stated, *choice.quoted]
    if answerer.is_asked_to_forget(chosen, evidence):
        return QuotedAnswer(_WILL_FORGET, acknowledges=True)
    if not chosen:
        nothing = "It holds nothing on that." if asking else "It had nothing on that; I have noted it."
        return QuotedAnswer(f"{NO_MODEL} {nothing}{f' {noted(told)}' if told else ''}", acknowledges=bool(told))
    opening = NO_MODEL if choice.sure else _UNSURE
    used = [*chosen, *(other for one in chosen for other in changed_beside(one, evidence))]
    return QuotedAnswer(
        "\n".join([opening, *lines(choice, evidence, question.speaker)]),
        sources=answerer.sources_of(used),
        acknowledges=any(one.is_new or any(later.message == question.id for later in one.later) for one in used),
        quoted=tuple({one.message.id: one.message for one in chosen if one.message}.values()),
        sure=choice.sure,
    )


class _Answerer:
    def __init__(self, user: UserRuntime, question: Message, context: Context, policy: Policy, now: datetime) -> None:
        self._user, self._question, self._policy, self._now = user, question, policy, now
        settings = user.partition.settings()
        self.with_facts = settings.get("facts", True)
        self._across = isinstance(policy, LongTerm) and settings.get("recall", True)
        self._visible = {source.id for source in context.sources if source.kind == "recent"}
        self._screen = user.screen()
        self._messages: dict[str, Message] = {}

    def choose(self, text: str, before: str, told: Sequence[Statement], telling: str) -> tuple[Choice, list[Evidence]]:
        """With all the evidence that was looked at. `told` is what the `telling` part of the message gave."""
        user, meaning = self._user, functools.cache(self._user.reader.meaning)
        with open_ledger(user.partition) as ledger:
            moment = moment_of(ledger, self._now)
            naming = gathering.naming(ledger, moment) if self.with_facts else []
            speakers = set(ledger.speakers)
        people = People(
            [*naming, *map(gathering.as_fact, told)], speakers, self._question.speaker, user.partition.space
        )
        asked = read_question(text, people.names, lambda: before or self._said_last())
        query = asked.topic if "assistant" in asked.frames and asked.terms else text
        hits, vector = self._hits(query), meaning(self._screen.text(query))
        wants_events = asks_for_all(text) or asks_what_happened(text, self._now)
        events = events_for(user.partition, user.reader, text, now=self._now) if wants_events else []
        with open_ledger(user.partition) as ledger:
            facts = gathering.facts_near(ledger, asked, people, (user.reader.fingerprint, vector), hits, moment)
            listed = shown(ledger, (ledger.episodes[e.id] for e in events if e.id in ledger.episodes), moment)
        if self.with_facts and (counted := self._as_known([(one, b"") for one in listed], people)):
            return Choice(counted), counted
        stored = self._as_known(facts, people) if self.with_facts else []
        scores = {hit.message.id: hit.score for hit in hits}
        evidence = [replace(one, found=scores.get(one.message.id, 0.0)) if one.message else one for one in stored]
        new = [
            replace(gathering.of_fact(Shown(gathering.as_fact(said)), said.vector, None, people), is_new=True)
            for said in told
        ]
        evidence = [*new, *evidence, *self._clauses(hits, asked, people, evidence)]

        def nearness(one: Evidence) -> float:
            if one.message and is_private(one.message):  # The extractor is shown neither these nor secrets.
                return 0.0
            return cosine(vector, one.vector or meaning(self._screen.text(one.words)))

        least = self._policy.min_score if isinstance(self._policy, LongTerm) else None
        chooser = Chooser(asked, people, nearness if vector else None, least)
        choice = chooser.choose(evidence)
        if telling and (changed := self._changed_by(telling, new, [*choice.stated, *choice.quoted])):
            evidence = [changed.get(one, one) for one in evidence]
            choice = chooser.choose(evidence)
        return choice, evidence

    def is_asked_to_forget(self, chosen: Sequence[Evidence], evidence: Sequence[Evidence]) -> bool:
        """Or else the answer would quote the very thing. The facts are forgotten when the message is stored."""
        quoted = {one.message.id for one in chosen if one.message}
        facts = [one.fact for one in evidence if one.fact and one.message and one.message.id in quoted]
        if not (facts and gives_facts(self._question)):
            return False
        reader = self._user.reader
        known = [Known(text=fact.text, relation=fact.relation, value=fact.value) for fact in facts[:_JUDGED]]
        return "forgets" in reader.judge(reader.shown(self._question, "")[0][:MOST_CHARS], "", known)

    def sources_of(self, evidence: Sequence[Evidence]) -> tuple[Message, ...]:
        ids = [id for one in evidence if one.fact for id in one.fact.sources]
        ids += [later.message for one in evidence for later in one.later if later.message]
        found = {id: self._messages[id] for id in ids if id in self._messages}
        return tuple((found | {one.message.id: one.message for one in evidence if one.message}).values())

    def _is_known(self, message: Message) -> bool:
        if isinstance(self._policy, Buffer | Window):
            return message.id in self._visible
        return self._across or message.conversation == self._question.conversation

    def _said_last(self) -> str:
        home = self._question.conversation
        latest = islice(self._user.partition.messages(home, reverse=True, page=4), 4)
        own = (message for message in self._screen.messages(latest, home=home) if message.role == "user")
        return next((message.text for message in own if self._is_known(message)), "")

    def _hits(self, query: str) -> list[Hit]:
        home = self._question.conversation
        least = self._policy.min_score if isinstance(self._policy, LongTerm) else None
        filters = Filters(conversation=None if self._across else home, min_score=least)
        hits = self._screen.hits(read.search(self._user, query, _SEARCHED, self._now, filters), home=home)
        telling = (
            hit
            for hit in hits
            if self._is_known(hit.message) and not hit.message.metadata.get(QUOTED)
            if not all(asks for _, asks in parted(hit.message.text))
        )
        return list(telling)[:_MESSAGES_READ]

    def _as_known(self, facts: Sequence[tuple[Shown, bytes]], people: People) -> list[Evidence]:
        """Those that the policy lets the reply know, screened, and each with the message that it quotes."""
        ids = [id for one, _ in facts for id in one.fact.sources[-_SOURCES_OF_A_FACT:]]
        ids += [later.message for one, _ in facts for later in one.later if later.message]
        knows_all = isinstance(self._policy, LongTerm)
        found = self._user.partition.messages_by_id(list(dict.fromkeys(ids)))
        self._messages |= {id: message for id, message in found.items() if knows_all or self._is_known(message)}
        evidence = []
        for one, vector in facts:
            sources = [self._messages[id] for id in one.fact.sources if id in self._messages]
            # A repeat or a denial is a source too, but the quote is dated by the message that it comes from.
            dated = [source for source in sources if source.at == one.fact.said_at]
            said_in = [source for source in dated if one.fact.quote in " ".join(source.text.split())] or dated
            if knows_all or said_in:
                later = tuple(
                    step._replace(words=self._screen.later_words(step.words, step.author))
                    for step in one.later
                    if knows_all or step.message in self._messages
                )
                screened = Shown(self._screen.fact(one.fact), later)
                evidence.append(gathering.of_fact(screened, vector, next(reversed(said_in or sources), None), people))
        return evidence

    def _clauses(self, hits: Sequence[Hit], asked: Asked, people: People, facts: Sequence[Evidence]) -> list[Evidence]:
        clauses: list[Evidence] = []
        for hit in hits:
            own = [one.fact for one in facts if one.fact and hit.message.id in one.fact.sources]
            is_a_fact = functools.partial(_holds_any, [fact.value or fact.text for fact in own])
            clauses += gathering.clauses_of(hit, asked, people, is_a_fact)
        return clauses

    def _changed_by(
        self, telling: str, new: Sequence[Evidence], chosen: Sequence[Evidence]
    ) -> dict[Evidence, Evidence]:
        """The asking message is only judged once it is stored, and the answer must not lag behind it."""
        standing = [(one, one.fact) for one in chosen if one.fact and not one.is_new and one.status != "ended"]
        if not standing or not gives_facts(self._question):
            return {}
        reader = self._user.reader
        known = [
            Known(
                text=fact.text, relation=fact.relation, value=fact.value, contested=any(contests(n, one) for n in new)
            )
            for one, fact in standing
        ]
        effects = reader.judge(reader.shown(self._question, "")[0][:MOST_CHARS], "", known)
        later = (Later(self._screen.later_words(telling, None), self._question.at, self._question.id),)
        changed = {}
        for (one, fact), earlier, effect in zip(standing, known, effects, strict=True):
            if earlier.contested and effect != "leaves":
                changed[one] = replace(one, fact=replace(fact, status="ended", invalid_at=None), later=later)
            elif effect not in (None, "leaves", "repeats"):
                changed[one] = replace(one, later=later)
        return changed


def _holds_any(values: Sequence[str], clause: str) -> bool:
    return any(value in clause or clause in value for value in values)
