"""Reads the LLM's reply, and keeps only what points to words in a message."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Final, Literal, cast

from erstwhile._errors import ModelError
from erstwhile._extract.llm_known import Noted, order_of
from erstwhile._extract.llm_lines import Line, ending_of
from erstwhile._extract.llm_prompt import STATES, VERDICTS
from erstwhile._extract.protocol import Claim
from erstwhile._extract.reader import Reader, tidy
from erstwhile._facts.entries import Order, id_for, source_for
from erstwhile._facts.relations import EVENTS, KNOWN, SAME_AS, describe, relation_named
from erstwhile._facts.statement import MAX_QUOTE_CHARS, MAX_TEXT_CHARS, Effect, Link, Statement, TextSpan, overlap
from erstwhile._facts.types import USER
from erstwhile._models.llm_replies import parse_json_reply
from erstwhile._text.words import terms
from erstwhile._types import Completion, DateSpan, Message, Precision

_THE_SPEAKER: Final = ("", "i", "me", "we", USER, "the user", "speaker", "self")
_DATE: Final = re.compile(r"([12]\d{3})(?:-(\d\d)(?:-(\d\d))?)?")

Fields = dict[str, Any]
Fate = Literal["taken", "dropped", "invented"]
"""An item is dropped for a slip that a good model makes too, such as a reworded value."""


@dataclass
class Answer:
    """What the LLM makes of one line. `rejected` are the places of the extractor's statements that are no facts."""

    statements: list[Statement] = field(default_factory=list)
    links: dict[str, Link] = field(default_factory=dict)
    rejected: list[TextSpan] = field(default_factory=list)


class Answers:
    """A broken reply raises ModelError, and gives none."""

    def __init__(self, reply: Completion, lines: Sequence[Line], noted: Sequence[Noted], reader: Reader) -> None:
        self._lines, self._noted, self._reader = lines, dict(enumerate(noted, 1)), reader
        self._targets: dict[object, tuple[Statement, Order]] = {
            number: (replace(found.entry.said, fact_id=found.entry.id), found.entry.order)
            for number, found in self._noted.items()
        }
        shown = [f"{found.entry.said.subject} {found.entry.said.value} {found.entry.said.text}" for found in noted]
        shown += [
            f"{line.message.speaker or ''} {line.shown} {line.before and ending_of(line.before)}" for line in lines
        ]
        self._all_shown = " ".join(shown).casefold()
        self.by_line = [Answer() for _ in lines]
        facts, changes = _lists_in(reply)
        self._ambiguous = {_number(fields, "id") for fields in facts} & self._noted.keys()
        fates = [*map(self._take_fact, facts), *map(self._take_change, changes)]
        self.items, self.dropped = len(fates), len(fates) - fates.count("taken")
        self.invents_much = 3 * fates.count("invented") >= len(fates) > 0

    def _take_fact(self, fields: Fields) -> Fate:
        for line, answer, span in self._places_of(fields):
            if said := self._statement(fields, line, span):
                anchor = said.anchor or span
                # It takes the place of the extractor's reading of the same words, and so keeps that fact's id.
                twins = [found.entry for found in self._noted.values() if found.entry.message == line.message.id]
                twins = [twin for twin in twins if all(twin.id != other.fact_id for other in answer.statements)]
                twin = next((twin for twin in twins if overlap(twin.said.anchor or (0, 0), anchor)), None)
                said = replace(said, fact_id=twin.id if twin else id_for(source_for(line.message.id), said))
                # One that names no value within its clause is no better than a reading which does.
                is_vaguer = twin and twin.said.value not in (None, twin.said.text) and said.value in (None, said.text)
                if not is_vaguer and all(other.anchor != anchor for other in answer.statements):
                    answer.statements.append(said)
                    self._targets.setdefault(_number(fields, "id"), (said, order_of(line)))
                return "taken"
        value = _text(fields, "value")
        # A value may be reworded, but one that shares no word with anything shown has come from nowhere.
        return "dropped" if self._is_quoted(fields) and _is_named(value, self._all_shown) else "invented"

    def _take_change(self, fields: Fields) -> Fate:
        verdict, number = _text(fields, "verdict"), _number(fields, "id")
        if verdict not in VERDICTS or number < 0 or number not in self._targets:
            return "invented"
        target, order = self._targets[number]
        if not self._means(_text(fields, "old"), number, target):
            return "invented"
        if verdict == "rejects":
            place = self._noted[number].line if number in self._noted else None
            if place and target.anchor:
                self.by_line[place - 1].rejected.append(target.anchor)
            return "taken" if place else "dropped" if self._is_quoted(fields) else "invented"
        for line, answer, span in self._places_of(fields):
            # Neither the assistant nor a tool can change what a person said.
            if order < order_of(line) and line.message.role in ("user", target.role) and target.fact_id:
                by = self._counterpart(target, verdict, line, answer, span) if verdict != "ends" else None
                answer.links[target.fact_id] = Link(
                    target=target.fact_id,
                    effect=cast("Effect", verdict),
                    words="" if verdict in ("repeats", "leaves", "forgets") else self._around(line, span),
                    by=by if verdict in ("replaces", "corrects", "repeats") else None,
                    said_at=line.message.at,
                    author=line.message.author,
                    when=_date(_text(fields, "date"), line.message, ahead=False),
                )
                return "taken"
        return "dropped" if self._is_quoted(fields) else "invented"

    def _means(self, old: str, number: int, target: Statement) -> bool:
        """Where the reply has given a note's number to a fact of its own, all of `old` must fit the note."""
        described = " ".join(filter(None, (target.subject, target.relation, target.value, target.text)))
        return set(terms(old)) <= set(terms(described)) if number in self._ambiguous else _is_named(old, described)

    def _is_quoted(self, fields: Fields) -> bool:
        """Also where the words are not the speaker's own, or hold a secret."""
        quoted = _text(fields, "text").strip(" .").casefold()
        return any(self._places_of(fields)) or any(quoted and quoted in line.shown.casefold() for line in self._lines)

    def _places_of(self, fields: Fields) -> Iterator[tuple[Line, Answer, TextSpan]]:
        """A wrong number is a slip. What counts is that some line has the words, and the cited one is tried first."""
        for place in sorted(range(len(self._lines)), key=lambda place: place + 1 != _number(fields, "source")):
            if span := self._lines[place].place_of(_text(fields, "text")):
                yield self._lines[place], self.by_line[place], span

    def _statement(self, fields: Fields, line: Line, span: TextSpan) -> Statement | None:
        message, role = line.message, relation_named(_text(fields, "role"))
        subject = _text(fields, "subject").partition(" (")[0]  # The notes show a subject as "Maja (user's sister)".
        relation, state = relation_named(_text(fields, "relation")), _text(fields, "state")
        value = line.place_of(_text(fields, "value"), span)
        if subject.casefold() in (*_THE_SPEAKER, role, message.role, (message.speaker or "").casefold()):
            subject = ""
        if role in (*_THE_SPEAKER, message.role):
            role = ""
        if relation == SAME_AS and _text(fields, "value").casefold() == USER:  # It would take all of the user's facts.
            return None
        if (_text(fields, "value") and not value) or subject.casefold() not in self._all_shown:
            return None
        if relation == f"has_{role}":  # It is the speaker who has the sister.
            subject = role = ""
        mode = STATES.get(state, "holds")
        if mode == "happened" and relation in KNOWN and relation != "has":
            mode = "began"
        category = _text(fields, "category")
        claim = Claim(
            span=(min(span[0], value[0]), max(span[1], value[1])) if value else span,
            relation=relation if relation and value else None,
            value=value if relation else None,
            subject=subject or None,
            role=role or None,
            plural=_text(fields, "subject").casefold() == "we",
            mode="happened" if relation in EVENTS and mode != "planned" else mode,
            category=category if category in ("projects", *(own.name for own in self._reader.categories)) else None,
            unsure=state == "maybe",
            vector=self._reader.meaning(line.own[slice(*span)]),
        )
        said = self._reader.statement(claim, message, line.own)
        if said and not claim.unsure and (when := _date(_text(fields, "date"), message, ahead=mode == "planned")):
            said = replace(said, when=when)
        if said and relation == "instruction" and said.category == "projects":
            said = replace(said, category=describe(relation).category)
        return said if said is None or message.role == "user" else _not_the_users(said, message)

    def _around(self, line: Line, span: TextSpan) -> str:
        """All of a short message, since a few words of it may not show why it ends a fact."""
        words = line.own if len(line.shown) <= MAX_QUOTE_CHARS // 2 else line.own[slice(*span)]
        return tidy(self._reader.secrets.masked(words), MAX_QUOTE_CHARS)

    def _counterpart(self, target: Statement, verdict: str, line: Line, answer: Answer, span: TextSpan) -> str | None:
        """The id of the line's statement that takes the target's place, or tells it again."""
        read = [
            self._targets[number][0] for number, found in self._noted.items() if found.entry.message == line.message.id
        ]
        own = {said.fact_id: said for said in (*read, *answer.statements) if said.anchor not in answer.rejected}
        fits = {
            id: (said.relation == target.relation, overlap(said.span or (0, 0), span))
            for id, said in own.items()
            if said.mode != "ended"
            and (said.mode != "planned" or target.mode == "planned")
            # A repeat joins the two, so one of another kind would be lost.
            and (verdict != "repeats" or target.mode == "planned" or _may_be_one(said, target))
        }
        return max((id for id in fits if any(fits[id])), key=fits.__getitem__, default=None)


def _may_be_one(one: Statement, other: Statement) -> bool:
    return one.relation == other.relation or None in (one.relation, other.relation)


def _lists_in(reply: Completion) -> tuple[list[Fields], list[Fields]]:
    parsed = parse_json_reply(reply.text)
    lists = [parsed.get(name) or [] for name in ("facts", "changes")] if isinstance(parsed, dict) else [parsed, []]
    if not all(isinstance(items, list) for items in lists) or (parsed and not any(lists) and "facts" not in parsed):
        raise ModelError('The model\'s reply has no list of "facts". Use a model that follows instructions better.')
    facts, changes = ([item if isinstance(item, dict) else {"text": item} for item in items] for items in lists)
    return facts, changes


def _text(fields: Fields, name: str) -> str:
    value = fields.get(name)
    return tidy(str(value), MAX_TEXT_CHARS) if type(value) in (str, int, float) else ""


def _is_named(words: str, within: str) -> bool:
    return words.casefold() in within.casefold() or not set(terms(words)).isdisjoint(terms(within))


def _number(fields: Fields, name: str) -> int:
    digits = str(fields.get(name)).removeprefix("#")
    return int(digits) if digits.isascii() and digits.isdecimal() and len(digits) < 9 else -1


def _not_the_users(said: Statement, message: Message) -> Statement:
    """It is about its own author, so that it can never pass for the user's fact or instruction, or end one."""
    category = said.category if said.category in ("events", "plans") else "projects"
    relation = said.relation if said.relation in EVENTS else said.relation and "detail"
    own = {"subject": message.role, "role": message.role, "speaker": None, "tie": None, "one_valued": False}
    return replace(said, category=category, relation=relation, importance=0.6, **cast("dict[str, Any]", own))


def _date(text: str, message: Message, *, ahead: bool) -> DateSpan | None:
    """None for one on the wrong side of the message, and for its own day, which models give when they know none."""
    if not (found := _DATE.fullmatch(text)):
        return None
    precision: Precision = "day" if found[3] else "month" if found[2] else "year"
    zone = message.at.tzinfo if message.at else UTC
    try:
        start = datetime(int(found[1]), int(found[2] or 1), int(found[3] or 1), tzinfo=zone)
    except ValueError:
        return None
    end = start + timedelta(days={"day": 1, "month": 31, "year": 366}[precision])
    end = end if precision == "day" else end.replace(day=1)
    if message.at and (end <= message.at if ahead else start + timedelta(days=1) > message.at):
        return None
    return DateSpan(start, end, precision, text)
