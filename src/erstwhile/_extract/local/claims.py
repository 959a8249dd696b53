"""Reads claims off the network's scores for one passage."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median_high
from typing import Final

from erstwhile._extract.local import phrases
from erstwhile._extract.local.doubt import Signs, is_doubtful, is_doubtful_in_a_task
from erstwhile._extract.local.network import Network, Scores, packed, softmax
from erstwhile._extract.local.pieces import Piece, ends_sentence
from erstwhile._extract.local.rows import with_one_value
from erstwhile._extract.protocol import Claim
from erstwhile._facts.relations import EVENTS, describe, relation_named, role_in
from erstwhile._facts.statement import SLIGHT, Mode, TextSpan, overlap
from erstwhile._text.words import UNSPACED_LETTERS

_INSIDE: Final = 0.13
"""The probability from which a token is part of a statement."""
_TRACE: Final = 0.001
"""In a sentence where none is, the likeliest stretch is still looked at from this probability."""
_TRACE_IF_BARE: Final = 0.08
_KEPT_IF_BARE: Final = 0.5
"""A doubtful statement that is not in the first person is still kept as faint from this probability."""
_PLAIN_INSTRUCTION: Final = 0.7
"""With a relation less clear than this, it is only a detail."""
_SHORT_TOKENS: Final = 22
_LONG_TOKENS: Final = 42
_QUESTION_TOKENS: Final = 8
"""A message that asks something counts as so much longer."""
_SCANT_TOKENS: Final = 4
_SURE_OF_RELATION: Final = 0.5
"""A wrong home or job would end the right one, so below this a relation with one value is only a detail."""
_SURE_OF_ROLE: Final = 0.67
"""Below this, someone whose role is not named is only a contact or a pet."""
_PETS: Final = ("dog", "cat")
_LINKING_CHARS: Final = 6
_WORDS_TO_OBJECT: Final = 3
"""A verb is no value without its object: "run a small bakery"."""
_NEWS: Final = 0.4
_BEGINS: Final = 0.6
"""How sure the network must be that a second statement starts right where one ends."""
_FAINT: Final = 0.02
"""Where no token is likely to be a statement's value or name, the likeliest still is, from this probability."""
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
_REFINED: Final = {"favorite": "favorite_", "detail": "", "has_pet": "has_", "has_contact": "has_"}
"""Relations that take their name from the words that name the attribute: `shoe_size`, `favorite_band`."""

_LETTER: Final = f"[^\\W{UNSPACED_LETTERS}]"
_WORD: Final = re.compile(f"[$€£¥]?{_LETTER}++(?:(?:[-./:@=?&%~#]++|['’]|(?<=\\d),(?=\\d)){_LETTER}++)*+[#+%]*+")
_SPEAKER: Final = re.compile(r"\b(?:i|i?m|ive|my|me|we|our|us|always|never|don.?t|please)\b", re.IGNORECASE)
_REST_OF_QUESTION: Final = re.compile(r"[^,.!?\n]{0,200}\?")
_ASKS_OF_THE_PAST: Final = re.compile(
    r"(?:^|(?<=[.!?,\n]))\s?(?:(?:and|so|but) )?(?:(?:wh\w+|how)(?: \w+){0,3} )?(?:did|was|were) (?:i|we) "
    r"(?!(?:\w+ )?(?:tell|say|mention))[^.!?,\n]{1,200}",
    re.IGNORECASE,
)
"""Whoever asks "why did I quit my job at Tesco?" wants a memory, and must not be given that job again."""
_PRONOUN: Final = re.compile(r"s?he\b", re.IGNORECASE)
_ARTICLE: Final = re.compile(r"(?:an?|the) +(?=\S)")
_CONSUMING: Final = re.compile(r"(?:an?|the|eating|drinking) +(?!out\b)(?=\S)")
"""To dislike eating olives is to dislike olives."""
_INTENDS: Final = re.compile(
    r"\s*(?:(?:i|we)(?:.?m|.?re|.?ve| am| are| was| have)? )?(?:(?:also|actually|still|been) )*"
    r"(?:(?:plan|planning|intend|intending) (?:to|on)"
    r"|(?P<open>hoping to|(?:thinking (?:of|about)|considering) \w+ing))\b",
    re.IGNORECASE,
)
_CONDITION: Final = re.compile(r"[^.!?\n]{0,200}?\b(?:if|unless)\b(?! (?:you|that|it) )", re.IGNORECASE)
_BEFORE_VERB: Final = re.compile(r"\b(?:i|we) $", re.IGNORECASE)
_NEARBY: Final = re.compile(r"(?:(?:just|right) )?(?:near|by|next to|close to|outside|off|on|in)\b", re.IGNORECASE)
_POSSESSIVE: Final = re.compile(r"(?<=\w)['’]s$")
_EDGES: Final = " \t\r\n,;:!?…—–-，。、；：！？"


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
        is_answer: bool,
    ) -> None:
        self._is_news, self._is_answer = news >= _NEWS, is_answer
        self.network, self.text, self.pieces, self.scores = network, text, pieces, scores
        self._inside: dict[str, list[float]] = {
            head: (1 - softmax(scores[head])[:, 0]).tolist() for head in ("span", "value", "name", "attribute")
        }
        self._words = [word.span() for word in _WORD.finditer(text, pieces[0].start, pieces[-1].end)]
        tokens += _QUESTION_TOKENS * (network.name == "english" and "?" in text)
        self._length = min(max((tokens - _SHORT_TOKENS) / (_LONG_TOKENS - _SHORT_TOKENS), 0), 1)
        """From 0 for a remark to 1 for a long request."""

    def claims(self) -> list[Claim]:
        runs = self._joined(self._runs("span", range(len(self.pieces)), _INSIDE))
        runs = [part for run in runs for part in self._parted(run)]
        runs = sorted([*runs, *self._traces(runs)], key=lambda run: run.start)
        found: list[Claim] = []
        for run, following in pairwise([*runs, None]):
            end = self.pieces[following.start].start if following else self.pieces[-1].end
            if run and (span := self._span(run)):
                span = span[0], phrases.clause_end(self.text, span[1], end, is_remark=not self._length)
                found += self._claims_in(run, span, found)
        asked = [one.span() for one in _ASKS_OF_THE_PAST.finditer(self.text, self.pieces[0].start, self.pieces[-1].end)]
        return [claim for claim in found if not any(start <= claim.span[0] < end for start, end in asked)]

    def _traces(self, runs: Sequence[range]) -> Iterator[range]:
        """Of each sentence with no statement, the stretch that comes nearest to being one."""
        inside, count = self._inside["span"], len(self.pieces)
        starts = [0, *(place for place in range(1, count) if self._has_stop(place - 1, place)), count]
        for start, stop in pairwise(starts):
            is_own = _SPEAKER.search(self.text, self.pieces[start].start, self.pieces[stop - 1].end)
            least = _TRACE if is_own else _TRACE_IF_BARE
            if (top := max(inside[start:stop])) >= least and not any(r.start < stop and start < r.stop for r in runs):
                some = self._joined(self._runs("span", range(start, stop), top / 3))
                yield max(some, key=lambda run: sum(inside[run.start : run.stop]))

    def _joined(self, runs: Sequence[range]) -> list[range]:
        """A stretch with no value of its own is a part of the statement that it touches."""
        joined: list[range] = []
        for run in runs:
            is_near = joined and run.start - joined[-1].stop <= 1 and not self._has_stop(joined[-1].stop - 1, run.start)
            if is_near and not (self._has_value(joined[-1]) and self._has_value(run)):
                run = range(joined.pop().start, run.stop)
            joined.append(run)
        return joined

    def _parted(self, run: range) -> Iterator[range]:
        """Two values that are no list belong to two statements, if anything between them looks like a beginning."""
        start, begins = run.start, softmax(self.scores["span"])[:, 1]
        for first, second in pairwise(self._runs("value", run, 0.5)):
            gap = self.text[self.pieces[first.stop - 1].end : self.pieces[second.start].start]
            place = max(range(first.stop, second.start + 1), key=begins.__getitem__)
            if gap.strip() and not phrases.is_between_items(gap) and begins[place] >= _FAINT:
                yield range(start, place)
                start = place
        yield range(start, run.stop)

    def _has_stop(self, first: int, last: int) -> bool:
        return any(ends_sentence(self.text, *self.pieces[place : place + 2]) for place in range(first, last))

    def _has_value(self, run: range) -> bool:
        return max(self._inside["value"][run.start : run.stop]) >= 0.3

    def _claims_in(self, run: range, span: TextSpan, before: Sequence[Claim]) -> Iterator[Claim]:
        relation = self._relation(run)
        tense, about = self._tense(run), self._likeliest("subject", run)
        mode = "happened" if relation in EVENTS and tense not in ("plan", "maybe") else _MODES[tense]
        if about not in ("me", "we") and _PRONOUN.match(self.text, span[0]) and any(c.subject for c in before):
            about = "named"
        name, known = self._name(run) if about == "named" else None, describe(relation)
        role = about if about not in ("me", "we", "named") else None
        if name:
            ties = (role_in(other.relation) for other in before if other.value and overlap(other.value, name))
            role = next(filter(None, ties), None)
        is_work = self.network.odds("work", self.scores, run)["yes"] > 0.5 and relation not in _ABOUT_THE_PERSON
        slight = self.network.odds("minor", self.scores, run)["yes"]
        values = self._values(run, relation, None if role_in(relation) else name, span[1])
        if not values and len(self.text[slice(*span)].split()) < 3 and self.text[slice(*span)].isascii():
            return
        if self._is_landmark(relation, span, before):
            return
        signs = Signs(
            of_statement=self._sureness(run),
            of_relation=max(self.network.odds("relation", self.scores, run).values()),
            of_value=max(self._inside["value"][run.start : run.stop]),
            of_slight=slight,
            relation=relation,
            importance=known.importance,
            lead=self.text[span[0] : values[0][0]] if values else None,
            length=self._length,
            is_english=self.network.name == "english",
            is_news=self._is_news,
            is_answer=self._is_answer,
            is_scant=len(self.pieces) <= _SCANT_TOKENS,
            is_bare=not self._is_the_speakers(span, before),
            is_asked=_REST_OF_QUESTION.match(self.text, span[1]) is not None,
            names_someone=bool(name or role_in(relation)),
        )
        if (is_faint := is_doubtful(signs)) and signs.is_bare and signs.of_statement < _KEPT_IF_BARE:
            return
        if values:
            start = phrases.clause_start(self.text, span[0], before[-1].span[1] if before else 0)
            span = start, phrases.without_loose_end(self.text, values[-1][1], span[1])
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
            importance=SLIGHT if self._sureness(run) < _INSIDE and is_faint else importance,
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

    def _is_landmark(self, relation: str, span: TextSpan, before: Sequence[Claim]) -> bool:
        """In "I live in Oslo, near the fjord", the fjord would take Oslo's place."""
        follows = before and before[-1].relation == relation and span[0] - before[-1].span[1] <= _LINKING_CHARS
        return bool(follows and describe(relation).one_valued and _NEARBY.match(self.text, span[0]))

    def _sureness(self, run: range) -> float:
        return median_high(self._inside["span"][run.start : run.stop])

    def _is_the_speakers(self, span: TextSpan, before: Sequence[Claim]) -> bool:
        """A bare phrase in a long English text is usually part of a question, or of something pasted."""
        goes_on = bool(before) and not before[-1].faint and span[0] - before[-1].span[1] <= _LINKING_CHARS
        return goes_on or self.network.name != "english" or _SPEAKER.search(self.text, *span) is not None

    def _relation(self, run: range) -> str:
        relation, odds = max(self.network.odds("relation", self.scores, run).items(), key=lambda pair: pair[1])
        role = role_in(relation) if relation not in _REFINED else None
        if role and odds < _SURE_OF_ROLE and self.network.name == "english" and role not in self.text.casefold():
            return "has_pet" if role in _PETS else "has_contact"
        if odds < _SURE_OF_RELATION and describe(relation).one_valued:
            return "detail"
        if relation == "instruction" and odds < _PLAIN_INSTRUCTION:
            return "detail"
        if relation not in _REFINED:
            return relation
        attributes = self._spans("attribute", run)
        if attributes and attributes[0] in self._spans("value", run) and relation.startswith("has_"):
            return "has"  # A kind of pet, with no name.
        if attributes and (named := relation_named(self.text[slice(*attributes[0])])):
            return _REFINED[relation] + named
        return "likes" if relation == "favorite" else relation

    def _values(self, run: range, relation: str, name: TextSpan | None, end: int) -> list[TextSpan]:
        lead = _CONSUMING if describe(relation).family == "likes" else _ARTICLE
        values = [self._without(lead, span) for span in self._spans("value", run) if span != name]
        if is_english := self.network.name == "english":
            limits = [*(value[0] for value in values[1:]), end]
            values = [phrases.whole_value(self.text, *pair) for pair in zip(values, limits, strict=False)]
        one = describe(relation).one_valued or relation == "instruction"
        gaps = [self.text[first[1] : second[0]] for first, second in pairwise(values)]
        # Only what can end needs its items apart, so the others are never cut into pieces that make no sense.
        is_whole = is_english and relation in EVENTS and not phrases.is_plain_list(self.text, values)
        if gaps and (one or is_whole or not all(map(phrases.is_between_items, gaps))):
            # No list, so these are the parts of one value, or else the first is it.
            is_verb = _BEFORE_VERB.search(self.text, max(values[0][0] - 4, 0), values[0][0]) is not None
            is_one = all(len(gap.split()) <= (_WORDS_TO_OBJECT if is_verb else 1) for gap in gaps)
            return [(values[0][0], values[-1][1]) if is_one else values[0]]
        return values

    def _without(self, lead: re.Pattern[str], span: TextSpan) -> TextSpan:
        found = lead.match(self.text, *span)
        return (found.end(), span[1]) if found else span

    def _is_unsure(self, run: range, span: TextSpan) -> bool:
        """Of a plan."""
        intends = _INTENDS.match(self.text, span[0])
        is_open = (intends and intends["open"]) or _CONDITION.match(self.text, span[0], span[1] + _CONDITION_CHARS)
        return bool(is_open) or self.network.odds("tense", self.scores, run)["maybe"] >= _UNSURE

    def _name(self, run: range) -> TextSpan | None:
        """In the statement, or else the last before it."""
        values = self._spans("value", run)
        likely = [name for name in self._spans("name", run) if not any(overlap(name, value) for value in values)]
        own = self._spans("name", run, faint=False) or likely
        before = self._spans("name", range(run.start), faint=False)[-1:]
        return next(iter(own or before or self._spans("name", range(run.stop))), None)

    def _subject(self, name: TextSpan) -> str:
        """The ending of "St Mary's" belongs to the name, and that of "Oona's" doesn't."""
        last = max(place for place, piece in enumerate(self.pieces) if piece.start < name[1])
        words = self.text[slice(*name)]
        return words if self._inside["name"][last] >= 0.5 else _POSSESSIVE.sub("", words)

    def _tense(self, run: range) -> str:
        odds = self.network.odds("tense", self.scores, run)
        is_ahead = odds["plan"] + odds["maybe"] >= _AHEAD or _INTENDS.match(self.text, self.pieces[run.start].start)
        return "plan" if is_ahead else max(odds, key=odds.__getitem__)

    def _likeliest(self, head: str, run: range) -> str:
        odds = self.network.odds(head, self.scores, run)
        return max(odds, key=odds.__getitem__)

    def _spans(self, head: str, within: range, *, faint: bool = True) -> list[TextSpan]:
        runs = self._runs(head, within, 0.5)
        if not runs and faint and (top := max(self._inside[head][within.start : within.stop], default=0)) >= _FAINT:
            runs = self._runs(head, within, top * 0.7)[:1]
        spans: list[TextSpan] = []
        for span in filter(None, map(self._span, runs)):
            # The items of a list have a comma or a word between them.
            if spans and not self.text[spans[-1][1] : span[0]].strip():
                spans[-1] = spans[-1][0], max(span[1], spans[-1][1])
            else:
                spans.append(span)
        return spans

    def _runs(self, head: str, within: range, least: float) -> list[range]:
        runs: list[range] = []
        for place in within:
            if self._inside[head][place] < least:
                continue
            _, begins, goes_on = softmax(self.scores[head][place])
            start = self.pieces[place].start
            in_word = start > 0 and self.text[start - 1].isalnum() and self.text[start - 1] < "\u0e00"
            limit = 1 - _BEGINS if place and self._has_stop(place - 1, place) else _BEGINS
            if runs and runs[-1].stop == place and (begins < limit * (begins + goes_on) or in_word):
                runs[-1] = range(runs[-1].start, place + 1)
            else:
                runs.append(range(place, place + 1))
        return runs

    def _span(self, run: range) -> TextSpan | None:
        """In whole words, so that an address or "C++" is never cut, and with no stray mark at either end."""
        span = self.pieces[run.start].start, self.pieces[run.stop - 1].end
        touched = [word for word in self._words if overlap(word, span)]
        start, end = min([span[0], *(word[0] for word in touched)]), max([span[1], *(word[1] for word in touched)])
        words = self.text[start:end]
        start, end = end - len(words.lstrip(_EDGES)), start + len(words.rstrip(_EDGES + "."))
        return (start, end) if any(map(str.isalnum, self.text[start:end])) else None
