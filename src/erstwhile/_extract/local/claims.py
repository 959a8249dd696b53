"""Reads claims off the network's scores for one passage."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Final

from erstwhile._extract.local import cues, phrases, referents
from erstwhile._extract.local.doubt import Signs, is_doubtful, is_doubtful_in_a_task
from erstwhile._extract.local.marks import INSIDE, Marks
from erstwhile._extract.local.network import Network, Scores, packed
from erstwhile._extract.local.pieces import Piece
from erstwhile._extract.local.rows import with_one_value
from erstwhile._extract.protocol import Claim
from erstwhile._facts.relations import EVENTS, describe, relation_named, role_in
from erstwhile._facts.statement import SLIGHT, Mode, TextSpan, overlap

_KEPT_IF_BARE: Final = 0.5
"""A doubtful statement that is not in the first person is still kept as faint from this probability."""
_PLAIN_RELATION: Final = 0.7
"""An instruction, employer or home that is less clear than this is only a detail."""
_SHORT_TOKENS: Final = 22
_LONG_TOKENS: Final = 42
_QUESTION_TOKENS: Final = 8
"""A message that asks something counts as so much longer."""
_SCANT_TOKENS: Final = 4
_SURE_OF_RELATION: Final = 0.5
"""A wrong home or job would end the right one, so below this a relation with one value is only a detail."""
_SURE_ABROAD: Final = 0.18
"""So it is where the multilingual network is less sure than this that there is a statement."""
_SURE_OF_ROLE: Final = 0.67
"""Below this, someone whose role is not named is only a contact or a pet."""
_PETS: Final = ("dog", "cat")
_LINKING_CHARS: Final = 6
_WORDS_TO_OBJECT: Final = 3
"""A verb is no value without its object: "run a small bakery"."""
_NEWS: Final = 0.4
_AHEAD: Final = 0.25
"""An intention that is taken for done is false, so from this probability it is a plan."""
_UNSURE: Final = 0.08
"""A plan that comes due ends what is true now, so a little doubt is enough to keep it a plan."""
_CONDITION_CHARS: Final = 10
"""So far past a plan's words, an "if" still belongs to it."""
_SLIGHT_SHARE: Final = 0.6

_MODES: Final[dict[str, Mode]] = {
    "now": "holds",
    "new": "began",
    "past": "ended",
    "plan": "planned",
    "maybe": "planned",
}
_ABOUT_THE_PERSON: Final = ("name", "works_at", "works_as", "lives_in", "instruction")
_TOLD_WHOLE: Final = (*EVENTS, "does", "scheduled", "detail")
"""Their values stand among times, places and people, so only a plain list of them is taken apart."""
_REFINED: Final = {"favorite": "favorite_", "detail": "", "has_pet": "has_", "has_contact": "has_"}
"""Relations that take their name from the words that name the attribute: `shoe_size`, `favorite_band`."""


class Scored:
    """`scores` has one line for each of the `pieces`, which are some of the `tokens` of `text`."""

    def __init__(
        self,
        network: Network,
        text: str,
        pieces: Sequence[Piece],
        scores: dict[str, Scores],
        *,
        news: float,
        tokens: int,
        question: str,
    ) -> None:
        self._is_news, self._question = news >= _NEWS, question
        self.network, self.text, self.pieces, self.scores = network, text, pieces, scores
        self._is_english = network.name == "english"
        self._marks = Marks(text, pieces, scores, is_english=self._is_english)
        tokens += _QUESTION_TOKENS * (self._is_english and "?" in text)
        self._length = min(max((tokens - _SHORT_TOKENS) / (_LONG_TOKENS - _SHORT_TOKENS), 0), 1)
        """From 0 for a remark to 1 for a long request."""

    def claims(self) -> list[Claim]:
        found: list[Claim] = []
        for run, following in pairwise([*self._marks.statements(), None]):
            end = self.pieces[following.start].start if following else self.pieces[-1].end
            if run and (span := self._marks.span(run)):
                span = span[0], phrases.clause_end(self.text, span[1], end, is_remark=not self._length)
                found += self._claims_in(run, span, found)
        asked = [
            one.span() for one in cues.ASKS_OF_THE_PAST.finditer(self.text, self.pieces[0].start, self.pieces[-1].end)
        ]
        return [claim for claim in found if not any(start <= claim.span[0] < end for start, end in asked)]

    def _claims_in(self, run: range, span: TextSpan, before: Sequence[Claim]) -> Iterator[Claim]:
        relation = self._relation(run)
        tense, about = self._tense(run), self._likeliest("subject", run)
        mode = "happened" if relation in EVENTS and tense not in ("plan", "maybe") else _MODES[tense]
        if about not in ("me", "we") and cues.PRONOUN.match(self.text, span[0]) and any(c.subject for c in before):
            about = "named"
        name, known = self._name(run) if about == "named" else None, describe(relation)
        role = about if about not in ("me", "we", "named") else None
        if name:
            ties = (role_in(other.relation) for other in before if other.value and overlap(other.value, name))
            role = next(filter(None, ties), None)
        is_work = self.network.odds("work", self.scores, run)["yes"] > 0.5 and relation not in _ABOUT_THE_PERSON
        slight = self.network.odds("minor", self.scores, run)["yes"]
        values = self._values(run, relation, None if role_in(relation) else name, span[1])
        if self._points_back_to_an_allergen(run, span):
            whole = self.pieces[0].start, phrases.clause_end(self.text, span[1], len(self.text), is_remark=True)
            yield Claim(span=whole, importance=known.importance, vector=packed(self.scores["vector"], run))
            return
        if not values and len(self.text[slice(*span)].split()) < 3 and self.text[slice(*span)].isascii():
            return
        if self._is_landmark(relation, span, before):
            return
        signs = Signs(
            of_statement=self._marks.sureness(run),
            of_relation=max(self.network.odds("relation", self.scores, run).values()),
            of_value=max(self._marks.inside["value"][run.start : run.stop]),
            of_slight=slight,
            relation=relation,
            importance=known.importance,
            lead=self.text[span[0] : values[0][0]] if values else None,
            length=self._length,
            is_english=self._is_english,
            is_news=self._is_news,
            is_answer=bool(self._question),
            is_scant=len(self.pieces) <= _SCANT_TOKENS,
            is_bare=not self._is_the_speakers(span, before),
            is_asked=self._is_asked(span),
            is_lasting=cues.LASTING.search(self.text) is not None,
            names_someone=bool(name or role_in(relation)),
            is_guess=bool(values) and self._is_guess(relation, about, span, values[0]),
        )
        if (is_faint := is_doubtful(signs)) and signs.is_bare and signs.of_statement < _KEPT_IF_BARE:
            return
        if values:
            start = phrases.clause_start(self.text, span[0], max([0, *(c.span[1] for c in before if not c.faint)]))
            span = start, phrases.without_half_clause(self.text, values[-1][1], span[1])
        importance = round(known.importance * (1 - _SLIGHT_SHARE * slight) * (0.8 if name or role else 1), 2)
        claim = Claim(
            faint=is_faint,
            weak=is_doubtful_in_a_task(signs),
            span=(min([span[0], *(value[0] for value in values)]), max([span[1], *(value[1] for value in values)])),
            subject=self._subject(name) if name else None,
            role=role,
            plural=about == "we",
            mode=mode,
            category="projects" if is_work else known.category,
            importance=SLIGHT if self._marks.sureness(run) < INSIDE and is_faint else importance,
            unsure=mode == "planned" and self._is_unsure(run, span),
            passing=relation == "feels",
            vector=packed(self.scores["vector"], run),
        )
        # With its subject unknown, a relation would be taken for the speaker's own.
        if not values or (about == "named" and not name):
            yield claim
            return
        for place, value in enumerate(values):
            yield replace(
                claim, relation=relation, value=value, text=with_one_value(self.text, claim.span, values, place)
            )

    def _points_back_to_an_allergen(self, run: range, span: TextSpan) -> bool:
        """ "No walnuts, I'm allergic to them" has no value to mark, and is too vital to drop."""
        is_allergy = self._likeliest("relation", run) == "allergic_to"
        found = is_allergy and self._length < 1 and cues.ALLERGIC_TO_IT.search(self.text, span[0])
        return bool(found and self.pieces[0].start < found.start() < span[1] and not self._marks.has_value(run))

    def _is_asked(self, span: TextSpan) -> bool:
        opens = cues.QUESTION_SO_FAR.search(self.text, max(span[0] - 200, 0), span[0])
        return bool(opens or cues.REST_OF_QUESTION.match(self.text, span[1]))

    def _is_guess(self, relation: str, about: str, span: TextSpan, value: TextSpan) -> bool:
        if relation == "age" and not referents.speaks_of_age(self.text, self._question):
            return True
        if about not in ("me", "we"):
            is_unnamed = referents.is_about_someone_unnamed(self.text, value, is_english=self._is_english)
            return is_unnamed and not self._question
        if cues.SPEAKER.search(self.text, *span):
            return False
        if self._question:
            return referents.asks_about_someone_else(self._question)
        return relation != "name" and not self._is_news and referents.is_about_something_unnamed(self.text, span)

    def _is_landmark(self, relation: str, span: TextSpan, before: Sequence[Claim]) -> bool:
        """In "I live in Oslo, near the fjord", the fjord would take Oslo's place."""
        follows = before and before[-1].relation == relation and span[0] - before[-1].span[1] <= _LINKING_CHARS
        return bool(follows and describe(relation).one_valued and cues.NEARBY.match(self.text, span[0]))

    def _is_the_speakers(self, span: TextSpan, before: Sequence[Claim]) -> bool:
        """A bare phrase in a long English text is usually part of a question, or of something pasted."""
        goes_on = bool(before) and not before[-1].faint and span[0] - before[-1].span[1] <= _LINKING_CHARS
        return goes_on or not self._is_english or cues.SPEAKER.search(self.text, *span) is not None

    def _relation(self, run: range) -> str:
        relation, odds = max(self.network.odds("relation", self.scores, run).items(), key=lambda pair: pair[1])
        role = role_in(relation) if relation not in _REFINED else None
        least = _SURE_OF_ROLE if self._is_english else _SURE_OF_RELATION
        if role and odds < least and role not in self.text.casefold():
            return "has_pet" if role in _PETS else "has_contact"
        is_dim = not self._is_english and self._marks.sureness(run) < _SURE_ABROAD
        if (odds < _SURE_OF_RELATION or is_dim) and describe(relation).one_valued:
            return "detail"
        if relation in ("instruction", "works_at", "lives_in") and odds < _PLAIN_RELATION:
            return "detail"
        if relation == "age" and self._is_news and not referents.speaks_of_age(self.text, self._question):
            return "detail"  # If "no, 45" corrects an age, it becomes one again.
        if relation not in _REFINED:
            return relation
        attributes = self._marks.spans("attribute", run)
        if attributes and attributes[0] in self._marks.spans("value", run) and relation.startswith("has_"):
            return "has"  # A kind of pet, with no name.
        if attributes and (named := relation_named(self.text[slice(*attributes[0])])):
            return _REFINED[relation] + named
        return "likes" if relation == "favorite" else relation

    def _values(self, run: range, relation: str, name: TextSpan | None, end: int) -> list[TextSpan]:
        lead = cues.CONSUMING if describe(relation).family == "likes" else cues.ARTICLE
        marked = self._marks.spans("value", run, grow=relation != "allergic_to")  # "Nut", and not "nut allergy".
        values = [self._without(lead, span) for span in marked if span != name]
        if self._is_english:
            limits = [*(value[0] for value in values[1:]), end]
            values = [phrases.whole_value(self.text, *pair) for pair in zip(values, limits, strict=False)]
        one = describe(relation).one_valued or relation == "instruction"
        gaps = [self.text[first[1] : second[0]] for first, second in pairwise(values)]
        is_whole = self._is_english and relation in _TOLD_WHOLE and not phrases.is_plain_list(self.text, values)
        if gaps and (one or is_whole or not all(map(phrases.is_between_items, gaps))):
            # No list, so these are the parts of one value, or else the first is it.
            is_verb = cues.BEFORE_VERB.search(self.text, max(values[0][0] - 4, 0), values[0][0]) is not None
            is_one = all(len(gap.split()) <= (_WORDS_TO_OBJECT if is_verb else 1) for gap in gaps)
            return [(values[0][0], values[-1][1]) if is_one else values[0]]
        return values

    def _without(self, lead: re.Pattern[str], span: TextSpan) -> TextSpan:
        found = lead.match(self.text, *span)
        return (found.end(), span[1]) if found else span

    def _is_unsure(self, run: range, span: TextSpan) -> bool:
        """Of a plan."""
        intends = cues.INTENDS.match(self.text, span[0])
        is_open = (intends and intends["open"]) or cues.CONDITION.match(self.text, span[0], span[1] + _CONDITION_CHARS)
        return bool(is_open) or self.network.odds("tense", self.scores, run)["maybe"] >= _UNSURE

    def _name(self, run: range) -> TextSpan | None:
        """In the statement, or else the last before it."""
        values = self._marks.spans("value", run)
        likely = [name for name in self._marks.spans("name", run) if not any(overlap(name, value) for value in values)]
        own = self._marks.spans("name", run, faint=False) or likely
        before = self._marks.spans("name", range(run.start), faint=False)[-1:]
        return next(iter(own or before or self._marks.spans("name", range(run.stop))), None)

    def _subject(self, name: TextSpan) -> str:
        """The ending of "St Mary's" belongs to the name, and that of "Oona's" doesn't."""
        last = max(place for place, piece in enumerate(self.pieces) if piece.start < name[1])
        words = self.text[slice(*name)]
        return words if self._marks.inside["name"][last] >= 0.5 else cues.POSSESSIVE.sub("", words)

    def _tense(self, run: range) -> str:
        odds = self.network.odds("tense", self.scores, run)
        is_ahead = odds["plan"] + odds["maybe"] >= _AHEAD or cues.INTENDS.match(self.text, self.pieces[run.start].start)
        return "plan" if is_ahead else max(odds, key=odds.__getitem__)

    def _likeliest(self, head: str, run: range) -> str:
        odds = self.network.odds(head, self.scores, run)
        return max(odds, key=odds.__getitem__)
