"""Turns what a person types as a fact into a statement."""

import re
from dataclasses import replace
from datetime import datetime

from erstwhile._errors import InvalidInput
from erstwhile._facts.edits import plain_words
from erstwhile._facts.extractor import Extractor
from erstwhile._facts.relations import describe
from erstwhile._facts.rules.categories import relation_for
from erstwhile._facts.statement import SILENT, Statement
from erstwhile._facts.types import CATEGORIES, USER
from erstwhile._text.dates import find_dates
from erstwhile._types import Message

_THIRD_PERSON = re.compile(r"^(?:the )?user(?:'s)? ", re.IGNORECASE)
_IMPORTANCE = 0.7


def typed(extractor: Extractor, text: str, at: datetime, speaker: str | None = None) -> Statement:
    """The text as one statement. It has a relation only if the rules read exactly one thing in it."""
    read = _THIRD_PERSON.sub(lambda found: "My " if "'" in found.group() else "I ", text)
    if re.match(r"(?:likes|loves|hates|enjoys|prefers|lives|works|has|is|owns|plays|speaks) ", read, re.IGNORECASE):
        read = f"I {read}"
    dates = find_dates(read, at)
    message = Message(
        id="", conversation="", role="user", content=read, at=at, stored_at=at, speaker=speaker, dates=dates
    )
    found = [said for said in extractor.read(message) if said.mode not in SILENT]
    main = [said for said in found if said.text in read or said.text[1:] in read] or found
    if len(main) == 1:
        return replace(main[0], text=text, quote=text, importance=max(main[0].importance, _IMPORTANCE))
    subject = speaker or USER
    return Statement(
        text=text, quote=text, subject=subject, category="profile", importance=_IMPORTANCE, said_at=at, speaker=speaker
    )


def related(said: Statement, relation: str, value: str) -> Statement:
    category = said.category if said.mode in ("happened", "planned") else describe(relation).category
    return replace(said, relation=relation, value=value, category=category)


def categorised(extractor: Extractor, said: Statement, category: str) -> Statement:
    own = next((known for known in extractor.categories if known.name == category), None)
    if own is not None:
        value = said.value or said.text
        return replace(said, category=category, relation=relation_for(own), value=value, one_valued=own.one_valued)
    if category not in CATEGORIES:
        names = ", ".join([*CATEGORIES, *(known.name for known in extractor.categories)])
        raise InvalidInput(
            f"There is no category {category!r}. Use one of: {names}; or add it with Memory(categories=)."
        )
    mode = "happened" if category == "events" and said.mode == "holds" else said.mode
    return replace(said, category=category, mode=mode, one_valued=False)


def reworded(extractor: Extractor, old: Statement, text: str, now: datetime) -> Statement:
    new = typed(extractor, text, old.said_at or now, old.speaker)
    new = replace(new, said_at=old.said_at, importance=old.importance, metadata=old.metadata, when=new.when or old.when)
    if old.category not in CATEGORIES and new.category != old.category:
        value = new.value or text
        return replace(new, category=old.category, relation=old.relation, value=value, one_valued=old.one_valued)
    return new if new.relation else replace(new, category=old.category, subject=old.subject, mode=old.mode)


def revalued(old: Statement, value: str) -> Statement:
    if old.relation is None:
        raise InvalidInput("This fact is a plain statement, and has no value. Correct its text instead.")
    new = replace(old, value=value)
    if value in old.text:
        return new
    text = old.text.replace(old.value, value) if old.value and old.value in old.text else plain_words(new)
    return replace(new, text=text, quote=text)
