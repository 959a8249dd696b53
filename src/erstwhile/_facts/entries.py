"""The statements and links that stand for one source, once the extractor, the LLM and people have had their say."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Final, Literal, TypeAlias

from erstwhile._facts.markers import Marker, digest, markers_in, value_terms
from erstwhile._facts.relations import describe
from erstwhile._facts.statement import LONG_AGO, Link, Statement, overlap
from erstwhile._facts.stored import Vouched, links_in, rejected_in, reopened_in, statements_in
from erstwhile._journal.records import Record
from erstwhile._text.words import stems, terms, words

Origin: TypeAlias = Literal["rules", "llm", "manual"]
Order: TypeAlias = tuple[datetime, tuple[int, int]]

BY_HAND: Final = 2**62
"""Stands in for the sequence of what no message gave."""
_SYMBOLS: Final = re.compile(r"(?<=\w)[#+]+")


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A statement, with where it came from."""

    said: Statement
    id: str
    """The id of the fact, if this is the first of its statements to be written."""
    source: str
    """Names the records that it comes from."""
    message: str | None
    origin: Origin
    written: tuple[int, int]
    key: tuple[str, ...]
    """What tells its value from others, whatever the inflection."""
    words: frozenset[str]
    reader: str = ""
    """The fingerprint of the extractor that made its vector."""
    pinned: bool = False
    vouched: Vouched | None = None
    expired: bool = False

    @property
    def time(self) -> datetime:
        return self.said.said_at or LONG_AGO

    @property
    def order(self) -> Order:
        return self.time, self.written


@dataclass(frozen=True, slots=True, eq=False)
class Verdict:
    """A link, with where it came from."""

    link: Link
    source: str
    message: str | None
    sequence: int
    origin: Origin
    expired: bool = False

    @property
    def time(self) -> datetime:
        return self.link.said_at or LONG_AGO

    @property
    def order(self) -> Order:
        """After the statements of its own message."""
        return self.time, (self.sequence, BY_HAND)


def source_of(record: Record) -> str:
    """The same for all records about one message. A fact that was added by hand is its own source."""
    return record.name if record.name.startswith("manual/") else source_for(record.name.partition("/")[2])


def source_for(message: str) -> str:
    return f"message/{message}"


def id_for(source: str, said: Statement) -> str:
    if said.fact_id:
        return said.fact_id
    if said.anchor:
        return digest(source, str(said.anchor))
    # Statements of format 1 have no place in their message.
    wording = "\0".join((said.subject, said.mode, said.relation or "", said.value or said.text)).casefold()
    return digest(source, f"{wording}\0{said.when.start if said.when else ''}")


def standing(records: Sequence[Record], stored: Container[str | None]) -> list[Entry]:
    """A record also counts as expired when only another message is gone, so `stored` says which still are there."""
    by_origin = {r.name.partition("/")[0]: r for r in sorted(records, key=lambda r: r.conversation is None)}
    edit = by_origin.get("edit") or by_origin.get("manual")
    markers, pins = (markers_in(edit.data), edit.data.get("pinned", ())) if edit else ([], ())
    entries: list[Entry] = []
    if read := by_origin.get("rules"):
        # What format 1 forgot is gone from its own record, and its markers are too rough for what is left there.
        entries = _not_forgotten(entries_in(read, "rules"), markers if "reader" in read.data else [])
    if modelled := by_origin.get("llm"):
        rejected = rejected_in(modelled)
        entries = [e for e in entries if e.id in pins or not any(overlap(e.said.anchor or (0, 0), r) for r in rejected)]
        found = _not_forgotten(entries_in(modelled, "llm"), markers)
        entries = _with_model(entries, [replace(e, expired=e.expired and e.message not in stored) for e in found], pins)
    if edit:
        entries += entries_in(edit, "manual")
        if (reopened := reopened_in(edit)) or pins:
            entries = [replace(entry, pinned=entry.id in pins, vouched=reopened.get(entry.id)) for entry in entries]
    return entries


def _not_forgotten(entries: list[Entry], markers: Sequence[Marker]) -> list[Entry]:
    return [entry for entry in entries if not any(marker.covers(entry.said) for marker in markers)]


def reframed(entries: list[Entry], verdicts: Iterable[Verdict]) -> list[Entry]:
    """With each correction made the same kind of statement as the one that it corrects."""
    ordered = sorted(verdicts, key=lambda verdict: verdict.link.target)
    frames = {verdict.link.by: verdict.link.frame for verdict in ordered if verdict.link.frame}

    def framed(entry: Entry) -> Entry:
        said = replace(entry.said, **frames[entry.id]._asdict())
        return replace(entry, said=said, key=key_of(said))

    return [framed(entry) if entry.id in frames and entry.origin == "rules" else entry for entry in entries]


def verdicts_of(
    source: str, records: Sequence[Record], stored: Container[str | None], entries: Sequence[Entry]
) -> list[Verdict]:
    """The LLM's verdict on a statement overrules the extractor's, and so does its rejection of what replaced that."""
    message = _message(source)
    found = [
        Verdict(link, source, message, _sequence(record), _origin(record), record.expired and message not in stored)
        for record in records
        for link in links_in(record)
    ]
    if not any(_origin(record) == "llm" for record in records):
        return found
    overruled, ids = {v.link.target for v in found if v.origin == "llm"}, {None, *(entry.id for entry in entries)}
    rejects = any(map(rejected_in, records))

    def stands(link: Link) -> bool:
        return link.effect == "forgets" or (link.target not in overruled and (link.by in ids or not rejects))

    return [verdict for verdict in found if verdict.origin != "rules" or stands(verdict.link)]


def _origin(record: Record) -> Origin:
    return "manual" if record.kind == "edit" else "llm" if record.name.startswith("llm/") else "rules"


def entries_in(record: Record, origin: Origin) -> list[Entry]:
    source = source_of(record)
    return [
        Entry(
            said,
            id_for(source, said),
            source,
            _message(source),
            origin,
            (_sequence(record), place),
            key_of(said),
            frozenset([*terms(said.text), *value_terms(said)]),
            record.data.get("space") or record.data.get("reader", ""),
            expired=record.expired,
        )
        for place, said in enumerate(statements_in(record))
    ]


def _message(source: str) -> str | None:
    return source.removeprefix("message/") if source.startswith("message/") else None


def _sequence(record: Record) -> int:
    return record.depends[0].last if record.depends and not record.name.startswith("manual/") else BY_HAND


def key_of(said: Statement) -> tuple[str, ...]:
    text = said.value if said.value and describe(said.relation or "").by_value else said.text
    return (*_SYMBOLS.findall(text), *stems(words(text))) or (text.casefold(),)


def _with_model(read: list[Entry], modelled: list[Entry], pins: Container[str]) -> list[Entry]:
    """Where both read the same words, it is one statement, and the LLM's."""
    entries = list(read)
    for entry in modelled:
        if entry.said.anchor:
            place = entry.said.anchor
            entries = [
                e
                for e in entries
                if e.origin == "llm"
                or (e.id != entry.id and (e.id in pins or not overlap(e.said.anchor or (0, 0), place)))
            ]
        # Format 1 kept the LLM's own wording, with no place.
        if entry.said.anchor or not any(_says_the_same(other, entry) for other in read):
            entries.append(entry)
    return entries


def _says_the_same(read: Entry, modelled: Entry) -> bool:
    found, known = set(value_terms(modelled.said)), set(value_terms(read.said))
    if read.said.value and modelled.said.value:
        return found <= known or known <= found or (found <= read.words and known <= modelled.words)
    return 2 * len(modelled.words & read.words) > min(len(modelled.words), len(read.words)) or found <= read.words
