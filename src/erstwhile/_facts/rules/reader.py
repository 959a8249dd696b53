"""Walks through one message's sentences and clauses, and turns their claims into statements."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Final, TypeAlias

from erstwhile._facts.relations import describe, role_in
from erstwhile._facts.rules import fragments
from erstwhile._facts.rules.actions import acting
from erstwhile._facts.rules.clauses import Clause, assertions
from erstwhile._facts.rules.effects import effects
from erstwhile._facts.rules.embedding import antecedent, is_asserted, with_object
from erstwhile._facts.rules.grammar import (
    ADVERBS,
    FUNCTION_WORDS,
    OWN,
    PERIODS,
    PREPOSITIONS,
    SUBJECTS,
    TIME_WORDS,
    words,
)
from erstwhile._facts.rules.phrases import phrase_at, role_of, singular
from erstwhile._facts.rules.places import is_known_place
from erstwhile._facts.rules.predicate import Predicate, read_predicate
from erstwhile._facts.rules.reading import Claim, Reading, Subject
from erstwhile._facts.rules.states import is_bare_state
from erstwhile._facts.rules.subjects import (
    has_dropped_subject,
    is_role,
    mentions,
    name_before,
    name_length,
    read_subject,
)
from erstwhile._facts.rules.things import of_thing
from erstwhile._facts.rules.tokens import Token, sentences
from erstwhile._facts.rules.vocabulary import TALK_VERBS
from erstwhile._facts.rules.worth import (
    is_about_task,
    is_document,
    is_lasting,
    is_personal,
    is_worth_keeping,
    may_concern_stranger,
)
from erstwhile._facts.statement import MAX_QUOTE_CHARS, MAX_TEXT_CHARS, SILENT, UNREAD, Statement
from erstwhile._facts.types import USER
from erstwhile._text.dates import find_dates
from erstwhile._types import DateSpan, Message

_GREETINGS: Final = words("hi hello hey hiya howdy greetings")
_DANGLING: Final = re.compile(
    r"(?: ?,? (?:especially|specifically|even|just|but|and|so|maybe|once|the fact|to ensure|in case)){1,4}$"
    r"|,? and now$|, (?:like|depending on)$|, not [\w ]+$"
)
_VITAL: Final = 0.7

Classifier: TypeAlias = Callable[[Reading, Statement], Statement | None]


class Reader:
    def __init__(self, message: Message, text: str, classify: Classifier | None = None) -> None:
        self._message = message
        self._text = text
        self._classify = classify
        self._speaker = message.speaker or USER
        self._self = Subject(self._speaker, "self", "I")
        self._dates = _locate(text, message.dates)
        self._last_person: Subject | None = None
        self._greeted = False
        self._quote = ""
        self._last_lead = ""
        self._run_on = False
        self._liked: list[Token] = []
        self._previous: tuple[Subject, Predicate | None] | None = None
        self._fronted: DateSpan | None = None

    def statements(self) -> Iterator[Statement]:
        for tokens, mark in sentences(self._text):
            self._greeted = self._greeted or tokens[0].word in _GREETINGS
            self._quote = self._text[tokens[0].start : tokens[-1].end + len(mark.strip())][:MAX_QUOTE_CHARS].strip()
            self._previous = self._fronted = None
            self._run_on, self._liked = not mark.strip() or not tokens[0].capital, []
            clauses = assertions(tokens, mark)
            found = [said for clause in clauses for said in self._read(clause, opens=self._previous is None)]
            if not found and self._speaker != USER and not is_document(self._text) and is_personal(clauses):
                told = self._text[clauses[0].tokens[0].start : clauses[-1].tokens[-1].end]
                found = [replace(self._statement(Claim("holds"), self._self, told, None), importance=UNREAD)]
            yield from found

    def _read(self, clause: Clause, *, opens: bool) -> Iterator[Statement]:
        tokens = clause.tokens
        when = self._date_in(tokens)
        if opens and not clause.conditional and (claims := effects(self._text, tokens)):
            yield from (self._statement(claim, self._self, self._written(tokens), when) for claim in claims)
            return
        reading = self._reading(clause, when, opens=opens)
        if reading is None:
            claims = fragments.claims(self._text, tokens, when, self._message.at) if opens else []
            found = [self._statement(claim, self._self, self._written(tokens), when) for claim in claims]
            self._fronted = when if self._previous is None and len(tokens) < 8 else self._fronted
        else:
            found = self._from_reading(reading, clause)
        yield from found
        if any(token.word in OWN for token in tokens) and not any(said.mode in ("ended", *SILENT) for said in found):
            yield from self._taken_for_granted(tokens, found)

    def _from_reading(self, reading: Reading, clause: Clause) -> list[Statement]:
        subject = reading.subject
        if subject.kind == "named" and reading.predicate.verb == "be":
            self._liked = clause.tokens[: name_length(clause.tokens, 0)]
        completed = self._completed(reading, clause)
        if completed is None:
            self._previous = subject, None
            return []
        reading, text, relative = completed
        if self._classify and subject.kind in ("self", "thing"):
            plain = self._statement(Claim(reading.state), subject, text, reading.when)
            if own := self._classify(reading, plain):
                return [own]
        if is_about_task(reading, relative):
            self._previous = subject, None
            return []
        claims = _claims(reading)
        self._note_topics(reading, claims)
        # What follows a vital fact may be a fact of its own, and outlast it or end before it.
        if not any(claim.relation and describe(claim.relation).importance >= _VITAL for claim in claims):
            text += relative
        # A plan that is only weighed, or hangs on a condition, never comes due.
        unsure = clause.conditional or reading.predicate.intent == "tentative"
        return [
            self._statement(claim, subject, text, None if unsure and claim.mode == "planned" else reading.when)
            for claim in claims
            if claim.mode not in SILENT or (not clause.conditional and (claim.relation or claim.value))
        ]

    def _completed(self, reading: Reading, clause: Clause) -> tuple[Reading, str, str] | None:
        """The reading with any missing object filled in, its text, and the relative clause that follows it."""
        predicate, end = reading.predicate, clause.tokens[-1].end
        verb_end = clause.tokens[-len(predicate.rest) - 1].end
        if noun := antecedent(clause, predicate):
            with_object(predicate, noun)
            return replace(reading), self._text[noun[0].start : max(verb_end, predicate.rest[-1].end)], ""
        if not is_asserted(clause, predicate, run_on=self._run_on):
            return None
        if liked := self._liked_before(reading):
            predicate.rest = liked
            return replace(reading), f"{reading.lead} {self._written(liked)}", ""
        return reading, reading.lead + self._text[verb_end:end], self._text[end : clause.end]

    def _note_topics(self, reading: Reading, claims: list[Claim]) -> None:
        """Remember what a later "she" or "them" would stand for."""
        for claim in claims:
            if claim.value and (role := role_in(claim.relation)):
                self._last_person = Subject(claim.value, "person", claim.value, role)
            elif claim.value and reading.subject.kind == "self" and (role := _role_of(claim)):
                self._last_person = Subject(f"{self._speaker}'s {role}", "person", f"My {role}", role)
            elif reading.subject.kind in ("named", "person"):
                self._last_person = reading.subject
            if claim.relation in ("likes", "dislikes", "eats", "drinks") and (item := phrase_at(reading.rest)):
                self._liked = item.tokens

    def _liked_before(self, reading: Reading) -> list[Token]:
        """What "them" stands for in "I used to love olives, but now I hate them"."""
        is_taste = reading.predicate.verb in ("love", "like", "hate", "stand", "enjoy", "dislike")
        return self._liked if is_taste and reading.next_is("it", "them") else []

    def _taken_for_granted(self, tokens: list[Token], found: list[Statement]) -> Iterator[Statement]:
        if is_document(self._text):
            return
        named = {said.relation for said in found}
        for claim, person in mentions(self._text, tokens, self._speaker):
            if person and not (self._last_person and self._last_person.role == person.role):
                self._last_person = person
            if claim and claim.relation not in named and not (person and f"has_{person.role}" in named):
                yield self._statement(claim, self._self, "", None)

    def _reading(self, clause: Clause, when: DateSpan | None, *, opens: bool) -> Reading | None:
        tokens = clause.tokens[0 if clause.shares_subject else _opening_length(clause.tokens) :]
        if not tokens:
            return None
        previous = self._previous
        if (found := self._subject(clause, tokens, opens=opens)) is None:
            self._previous = None if opens else (Subject("", "named"), None)
            return None
        subject, tokens, start = found
        predicate = read_predicate(tokens[start:])
        if predicate and clause.shares_subject and previous:
            predicate = _inheriting(predicate, previous[1], clause)
        if predicate and not subject.written and (clause.link == "since" or clause.tokens[0].word == "after"):
            predicate.past, predicate.progressive = True, False
            predicate = predicate if re.search(r"\b(?:I|we|my)\b", self._quote, re.IGNORECASE) else None
        self._previous = subject, predicate
        if predicate is None or not subject.name:
            return None
        when, said_at = self._dated(predicate, tokens, when or self._fronted), self._message.at
        ahead = bool(when and said_at and when.start > said_at and not predicate.past and not predicate.perfect)
        lead = self._lead(subject, tokens, start, predicate)
        if clause.shares_subject and tokens[0].word == predicate.written and (predicate.intent or predicate.formerly):
            lead = f"{self._last_lead.rpartition(' ')[0]} {predicate.written}"
        if not subject.written and clause.tokens[0].word == "after":
            lead = f"After {lead}"
        self._last_lead = lead
        return Reading(
            self._text, self._speaker, subject, predicate, lead, when, ahead, self._greeted, self._speaker != USER
        )

    def _subject(self, clause: Clause, tokens: list[Token], *, opens: bool) -> tuple[Subject, list[Token], int] | None:
        """Whom the clause is about, its tokens with any verb that was left out, and where its predicate starts."""
        if clause.shares_subject and self._previous:
            return self._previous[0], tokens, 0
        if clause.link == "who" and self._last_person and tokens[0].word not in SUBJECTS:
            return self._last_person, tokens, 0
        if clause.link == "which" and (name := name_before(self._text, clause.earlier)):
            return Subject(name, "named", name), tokens, 0
        if found := read_subject(self._text, tokens, self._speaker, self._meant_by_pronoun(clause)):
            return found[0], tokens, found[1]
        unspoken = replace(self._self, written="")
        if opens and is_bare_state([token.word for token in tokens]):
            clause.tokens = [Token("am", tokens[0].start, tokens[0].start, False), *tokens]
            return unspoken, clause.tokens, 0
        if opens and has_dropped_subject(tokens := _with_adverbs(clause.tokens, tokens)):
            return unspoken, tokens, 0
        return None

    def _meant_by_pronoun(self, clause: Clause) -> Subject | None:
        """The last person, unless the clause before names only someone else."""
        last, before = self._last_person, [token.word for token in clause.earlier]
        if last is None or last.name.lower() in " ".join(before):
            return last
        if any(is_role(word) or word in ("he", "she") for word in before):
            return last
        names = {token.word for token in clause.earlier[1:] if token.capital} - FUNCTION_WORDS - TIME_WORDS
        return last if all(map(is_known_place, names)) else None

    def _dated(self, predicate: Predicate, tokens: list[Token], when: DateSpan | None) -> DateSpan | None:
        """Make the verb's tense and the date agree, where one of them was in doubt."""
        said_at = self._message.at
        if predicate.written in ("set", "put", "cut", "hurt", "split", "read") and not (
            predicate.intent or predicate.negated
        ):
            # These look the same in the past.
            is_recent = any(token.word in ("recently", "just", "already", "finally") for token in tokens[:3])
            predicate.past |= is_recent or bool(when and said_at and when.end <= said_at)
        if predicate.intent == "firm" and said_at and predicate.rest and (when is None or when.end <= said_at):
            # The date was read by the sentence's tense, and "I've decided to move in May" looks past.
            again = find_dates(f"I will go {self._written(predicate.rest)}", said_at)
            when = again[0] if again else when
        return when

    def _lead(self, subject: Subject, tokens: list[Token], start: int, predicate: Predicate) -> str:
        verbs = tokens[start : len(tokens) - len(predicate.rest)]
        if start and tokens[0].word not in ("he", "she", "his", "her"):
            return self._text[tokens[0].start : verbs[-1].end]
        if start and verbs[0].start == tokens[0].start:
            verb = "has" if verbs[0].word == "is" and predicate.perfect else verbs[0].word
            return f"{subject.written} {verb}{self._text[verbs[0].end : verbs[-1].end]}"
        return f"{subject.written} {self._written(verbs)}".strip()

    def _written(self, tokens: list[Token]) -> str:
        return self._text[tokens[0].start : tokens[-1].end]

    def _date_in(self, tokens: list[Token]) -> DateSpan | None:
        return next((span for place, span in self._dates if tokens[0].start <= place < tokens[-1].end), None)

    def _statement(self, claim: Claim, subject: Subject, text: str, when: DateSpan | None) -> Statement:
        category, importance = _weigh(claim, subject)
        text = _DANGLING.sub("", " ".join((claim.text or text).split())[:MAX_TEXT_CHARS])
        is_silent = claim.mode in SILENT
        if is_silent:
            text = claim.value or claim.relation or ""  # It is never shown, so it keeps none of the speaker's words.
        if claim.mode == "holds" and when and not any(word in text.lower() for word in ("since", "as of")):
            when = when if category == "events" else None
        return Statement(
            text=text[:1].upper() + text[1:],
            subject=claim.subject or subject.name,
            category=category,
            mode=claim.mode,
            relation=claim.relation,
            value=claim.value and _unquoted(claim.value)[:MAX_TEXT_CHARS],
            importance=importance,
            quote=text if is_silent else self._quote,
            speaker=self._message.speaker,
            said_at=self._message.at,
            when=when,
        )


def _claims(reading: Reading) -> list[Claim]:
    kind = reading.subject.kind
    claims = of_thing(reading) if kind == "thing" else acting(reading)
    if claims is None:
        claims = [_plain(reading)] if kind != "named" and is_worth_keeping(reading) else []
    if kind == "named":
        claims = [claim for claim in claims if may_concern_stranger(claim, reading)]
    return [claim for claim in claims if is_lasting(claim, reading)]


def _role_of(claim: Claim) -> str | None:
    """Whom "I have a rabbit" or "I got a kitten" brings up."""
    head = (claim.value or "").rpartition(" ")[2].lower()
    is_own = claim.relation in ("has", "got", "adopted", "rescued") and claim.mode != "planned"
    return role_of(head) if is_own and is_role(head) and singular(head) == head else None


def _unquoted(value: str) -> str:
    return re.sub(r'["“]|[.,?!]?["”]', "", value) if value[-1] in '"”' or value[0] in '"“' else value


def _weigh(claim: Claim, subject: Subject) -> tuple[str, float]:
    known = describe(claim.relation) if claim.relation else None
    importance = known.importance if known else 0.3
    is_own = subject.kind in ("self", "thing") or claim.subject is not None
    if claim.mode == "happened":
        category, importance = "events", 0.45 if known else 0.3
    elif claim.mode == "planned":
        category, importance = "plans", round(importance * 0.85, 2)
    elif subject.kind == "person" and not is_own:
        category = "relationships"
    else:
        category = claim.category or (known.category if known else "profile")
    return category, importance if is_own else round(importance * 0.7, 2)


def _plain(reading: Reading) -> Claim:
    found = reading.predicate
    if reading.state == "planned":
        return Claim("planned")
    if found.formerly:
        return Claim("held")
    return Claim("happened" if (found.done or found.past) and not found.negated else "holds")


def _inheriting(predicate: Predicate, earlier: Predicate | None, clause: Clause) -> Predicate | None:
    """In "I want to move and work at Klarna", the working is only wanted too."""
    is_bare = (
        clause.tokens[0].word in (predicate.written, "then", "also", "maybe") and predicate.written == predicate.verb
    )
    if is_bare and earlier and _belongs_elsewhere(predicate, earlier, clause):
        return None
    if not is_bare or clause.link == "but":
        return predicate
    if (
        earlier is None
        or earlier.negated
        or earlier.trying
        or earlier.progressive
        or "to" in [token.word for token in earlier.rest[:1]]
    ):
        return None
    predicate.intent, predicate.formerly, predicate.able = earlier.intent, earlier.formerly, earlier.able
    predicate.in_passing = earlier.in_passing
    return predicate


def _belongs_elsewhere(predicate: Predicate, earlier: Predicate, clause: Clause) -> bool:
    """Whether a bare verb is none ("shells, like these"), or someone else's: "I hope they win and take the cup"."""
    if predicate.written == "like" and clause.link == ",":
        return True
    before = {token.word for token in clause.earlier}
    return earlier.verb in TALK_VERBS or not before.isdisjoint(("that", "which", "who"))


def _opening_length(tokens: list[Token]) -> int:
    """How many words come before the subject without bearing on it: "Actually", "Last week,"."""
    if len(tokens) > 1 and tokens[0].word == "after" and tokens[1].word in ("moving", "relocating"):
        return 1
    for place, token in enumerate(tokens):
        word = token.word
        is_period = any(some.word in PERIODS for some in tokens[place : place + 2]) and (
            word in ("this", "these") or (place > 0 and word in PERIODS)
        )
        skipped = word in ADVERBS or word in TIME_WORDS or word == "," or is_period
        if not skipped and not (
            word in PREPOSITIONS and place + 1 < len(tokens) and tokens[place + 1].word in TIME_WORDS
        ):
            return place
    return len(tokens)


def _with_adverbs(whole: list[Token], tokens: list[Token]) -> list[Token]:
    return whole if all(token.word in ADVERBS for token in whole[: len(whole) - len(tokens)]) else tokens


def _locate(text: str, dates: tuple[DateSpan, ...]) -> list[tuple[int, DateSpan]]:
    found, start = [], 0
    for span in dates[:100]:
        place = text.find(span.text, start)
        if place >= 0:
            found.append((place, span))
            start = place + len(span.text)
    return found
