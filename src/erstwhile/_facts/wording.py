"""Words a fact for a context: who said it and when, and notes on whether it still holds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from erstwhile._facts.types import USER, Fact

_BARE_CHARS = 3
"""With no more than this beside its value, a statement doesn't say what that is the value of."""


class Later(NamedTuple):
    """What a later message said that changed a fact. It has no `words` where a context shows them elsewhere."""

    words: str
    said_at: datetime | None
    message: str | None
    author: str | None = None


class Note(NamedTuple):
    text: str
    later: tuple[Later, ...] = ()
    about: str = ""
    """The part of a message that it is about."""


@dataclass(frozen=True, slots=True)
class Shown:
    """If the fact has not ended, `later` may have changed it."""

    fact: Fact
    later: tuple[Later, ...] = ()


def said_by(fact: Fact, who: str | None = None) -> str:
    """The speaker's words may hold "yesterday" or "in two months", so their date is spelled out."""
    return f"[{_day(fact.said_at) if fact.said_at else 'undated'}] {who or fact.speaker or fact.role.capitalize()}"


def notes_on(shown: Shown) -> tuple[Note, ...]:
    fact, has_ended = shown.fact, shown.fact.status == "ended"
    notes = [Note(_standing(fact, shown.later), shown.later if has_ended else ())]
    if fact.corrected:
        notes.append(Note("corrected by hand, not their own words"))
    if shown.later and not has_ended:
        notes.append(Note("may have changed", shown.later))
    return tuple(note for note in notes if note.text)


def worded(notes: Sequence[Note]) -> str:
    return f"({'; '.join(map(_worded, notes))})"


def _worded(note: Note) -> str:
    steps = []
    for words, said_at, _, author in note.later:
        if words:
            told = f"{_quoted(words)} by {_quoted(author)}" if author else _quoted(words)
            steps.append(f"{_day(said_at)} {told}" if said_at else told)
        elif said_at:
            steps.append(f"see {_day(said_at)}")
    about = f"{_quoted(note.about)} " if note.about else ""
    return f"{about}{note.text}{': ' if steps else ''}{', then '.join(steps)}"


def is_bare(text: str, relation: str | None, value: str | None) -> bool:
    return bool(relation and value and len(text) - len(value) <= _BARE_CHARS)


def self_contained(text: str, subject: str, speaker: str | None, relation: str | None, value: str | None) -> str:
    """A statement's words, with whom or what they are about where they don't say: "works at Klarna", or "Berlin"."""
    name = subject.removeprefix(f"{speaker or USER}'s ")
    lead = [] if subject == (speaker or USER) or name.partition(" (")[0].casefold() in text.casefold() else [name]
    if relation and is_bare(text, relation, value):
        lead.append(relation.replace("_", " "))
    return f"({', '.join(lead)}) {text}" if lead else text


def _standing(fact: Fact, later: Sequence[Later]) -> str:
    if fact.status == "ended" and fact.category == "plans" and fact.valid_at is None:
        return "a plan that was called off, and never happened"
    if fact.status == "ended":
        told = later[0].said_at if later else None
        is_news = fact.invalid_at and not (told and _day(told) == _day(fact.invalid_at))
        return f"no longer true{f', ended by {_day(fact.invalid_at)}' if fact.invalid_at and is_news else ''}"
    if fact.status == "planned":
        return f"a plan{f' for {_date(fact)}' if fact.valid_at else ''}, has not happened yet"
    if fact.status == "expected":
        return f"expected to be so since {_date(fact)}, not confirmed"
    if fact.invalid_at:
        return f"until {_day(fact.invalid_at)}"
    if fact.when and fact.valid_at:
        return f"{'happened' if fact.category == 'events' else 'since'} {_date(fact)}"
    return ""


def _quoted(words: str) -> str:
    return json.dumps(words, ensure_ascii=False)


def _date(fact: Fact) -> str:
    if fact.valid_at is None:
        return "an unknown date"
    precision, day = fact.when.precision if fact.when else "day", _day(fact.valid_at)
    return {"year": day[:4], "month": day[:7], "season": f"about {day[:7]}", "week": f"about {day}"}.get(precision, day)


def _day(moment: datetime) -> str:
    return moment.date().isoformat()
