"""Turns what a person types as a fact into a statement."""

from dataclasses import replace
from datetime import datetime

from erstwhile._errors import InvalidInput
from erstwhile._extract import judge
from erstwhile._extract.authority import is_permitted
from erstwhile._extract.candidates import Later, candidates
from erstwhile._extract.reader import Reader, in_category
from erstwhile._facts.edits import plain_words
from erstwhile._facts.entries import BY_HAND, entries_in
from erstwhile._facts.ledger import open_ledger
from erstwhile._facts.receipts import Passage
from erstwhile._facts.relations import describe
from erstwhile._facts.statement import SILENT, Link, Statement
from erstwhile._facts.types import CATEGORIES, USER
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Record
from erstwhile._text.dates import find_dates
from erstwhile._types import Message

_IMPORTANCE = 0.7


def typed(
    reader: Reader,
    text: str,
    at: datetime,
    speaker: str | None = None,
    *,
    space: str | None = None,
    author: str | None = None,
) -> Statement:
    """The text as one statement. It has a relation only if the extractor reads exactly one thing in it."""
    speaker = speaker or author
    told = reader.read(replace(_message(text, at, speaker), space=space, author=author))
    found = [said for said in told.statements if said.mode not in SILENT]
    if len(found) == 1:
        importance = max(found[0].importance, _IMPORTANCE)
        return replace(found[0], text=text, quote=text, importance=importance, span=None, value_span=None)
    return Statement(
        text=text,
        quote=text,
        subject=space or speaker or USER,
        author=author,
        category="profile",
        importance=_IMPORTANCE,
        said_at=at,
        speaker=speaker,
        vector=told.passages[0].vector if told.passages else b"",
    )


def links_from(partition: Partition, reader: Reader, said: Statement) -> list[Link]:
    """What a fact that is being added does to earlier ones. Its relation has the last word, so none is contested."""
    assert said.said_at is not None
    message = replace(_message(said.text, said.said_at, said.speaker), author=said.author)
    data = {"statements": [said.to_json()], "space": reader.fingerprint}
    own = entries_in(Record("edit", f"manual/{said.fact_id}", data), "manual")
    text = reader.shown(message, "")[0]
    later = Later(text, said.speaker, (said.said_at, (BY_HAND, 0)), [Passage((0, len(text)), said.vector)], own)
    with open_ledger(partition) as ledger:
        chosen = [found for found in candidates(ledger, reader.fingerprint, later) if not found.contested_by]
    found = judge.links(reader, message, "", later, chosen if text.strip() else [])
    changes = ((entry, link) for entry, link in found if link.effect in ("replaces", "ends", "corrects"))
    return [link for entry, link in changes if is_permitted(partition, link, entry.said)]


def related(said: Statement, relation: str, value: str) -> Statement:
    category = said.category if said.mode in ("happened", "planned") else describe(relation).category
    return replace(said, relation=relation, value=value, category=category)


def categorised(reader: Reader, said: Statement, category: str) -> Statement:
    if own := next((known for known in reader.categories if known.name == category), None):
        return in_category(said, own)
    if category not in CATEGORIES:
        names = ", ".join([*CATEGORIES, *(known.name for known in reader.categories)])
        raise InvalidInput(
            f"There is no category {category!r}. Use one of: {names}; or add it with Memory(categories=)."
        )
    mode = "happened" if category == "events" and said.mode == "holds" else said.mode
    return replace(said, category=category, mode=mode, one_valued=False)


def reworded(reader: Reader, old: Statement, text: str, now: datetime, space: str | None) -> Statement:
    new = typed(reader, text, old.said_at or now, old.speaker, space=space, author=old.author)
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


def _message(text: str, at: datetime, speaker: str | None) -> Message:
    dates = find_dates(text, at)
    return Message(id="", conversation="", role="user", content=text, at=at, stored_at=at, speaker=speaker, dates=dates)
