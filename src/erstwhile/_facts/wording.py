"""Words a fact as one dated line of a context."""

import json
from datetime import datetime
from typing import NamedTuple

from erstwhile._facts.statement import Link
from erstwhile._facts.types import USER, Fact

_BARE_CHARS = 3
"""With no more than this beside its value, a statement doesn't say what that is the value of."""


class Shown(NamedTuple):
    fact: Fact
    doubt: Link | None = None
    """A later message that may have changed it."""


def wording(fact: Fact, doubt: Link | None = None) -> str:
    """The speaker's words may hold "yesterday" or "in two months", so their date is spelled out."""
    said = f"[{_day(fact.said_at) if fact.said_at else 'undated'}] {fact.speaker or fact.role.capitalize()}: "
    notes = [_standing(fact), "corrected by hand, not their own words" if fact.corrected else ""]
    if doubt:
        notes.append(f"may have changed{f' on {_day(doubt.said_at)}' if doubt.said_at else ''}: {_quoted(doubt.words)}")
    line = " ".join(
        (said + self_contained(fact.text, fact.subject, fact.speaker or fact.role, fact.relation, fact.value)).split()
    )
    return f"{line} ({'; '.join(filter(None, notes))})" if any(notes) else line


def self_contained(text: str, subject: str, speaker: str | None, relation: str | None, value: str | None) -> str:
    """A statement's words, with whom or what they are about where they don't say: "works at Klarna", or "Berlin"."""
    name = subject.removeprefix(f"{speaker or USER}'s ")
    lead = [] if subject == (speaker or USER) or name.partition(" (")[0].casefold() in text.casefold() else [name]
    if relation and value and len(text) - len(value) <= _BARE_CHARS:
        lead.append(relation.replace("_", " "))
    return f"({', '.join(lead)}) {text}" if lead else text


def _standing(fact: Fact) -> str:
    cause = f": {_quoted(fact.ended_by)}" if fact.ended_by and fact.ended_by != fact.quote else ""
    if fact.status == "ended" and fact.category == "plans" and fact.valid_at is None:
        return f"a plan that was called off, and never happened{cause}"
    if fact.status == "ended":
        return f"no longer true{f', ended by {_day(fact.invalid_at)}' if fact.invalid_at else ''}{cause}"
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
