"""The statements that stand for one source, once rules, LLM and people's edits have each had their say."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Final, Literal, TypeAlias

from erstwhile._facts.rules.phrases import is_number
from erstwhile._facts.statement import Statement
from erstwhile._facts.stored import statements_in
from erstwhile._journal.records import Record
from erstwhile._text.words import terms

Origin: TypeAlias = Literal["rules", "llm", "manual"]

LONG_AGO: Final = datetime(1, 1, 2, tzinfo=UTC)
_PADDING: Final = frozenset(terms("new own inc ltd llc corp ab gmbh city music really now still actually"))
_CONSUMING: Final = frozenset(terms("eating drinking listening watching playing going"))
_AMOUNTS: Final = dict(
    zip(terms("one two three four five six seven eight nine ten"), map(str, range(1, 11)), strict=True)
)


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
    """What tells its value from others, whatever the wording."""
    amount: str | None
    words: frozenset[str]
    pinned: bool = False
    expired: bool = False

    @property
    def time(self) -> datetime:
        return self.said.said_at or LONG_AGO

    @property
    def order(self) -> tuple[datetime, tuple[int, int]]:
        return self.time, self.written


def source_of(record: Record) -> str:
    """The same for all records about one message. A fact that was added by hand is its own source."""
    return record.name if record.name.startswith("manual/") else "message/" + record.name.partition("/")[2]


def digest(salt: str, text: str) -> str:
    return hashlib.blake2b(f"{salt}\0{text}".encode(errors="surrogatepass"), digest_size=8).hexdigest()


def signature(said: Statement) -> str:
    """Tells a statement from the others of its message."""
    return "\0".join((said.subject, said.mode, said.relation or "", said.value or said.text)).casefold()


def value_terms(said: Statement) -> list[str]:
    return terms(said.value or said.text) or [(said.value or said.text).casefold()]


def standing(source: str, records: Iterable[Record]) -> list[Entry]:
    by_origin: dict[str, Record] = {record.name.partition("/")[0]: record for record in records}
    edit = by_origin.get("edit") or by_origin.get("manual")
    marks: Mapping[str, Any] = edit.data if edit else {}
    entries: list[Entry] = []
    for origin in ("rules", "llm"):
        if record := by_origin.get(origin):
            found = [entry for entry in _entries(source, record, origin) if not _is_forgotten(entry, marks)]
            entries = _with_model(entries, found) if origin == "llm" else found
    if edit:
        entries += _entries(source, edit, "manual")
    if pins := marks.get("pinned"):
        entries = [replace(entry, pinned=entry.id in pins) for entry in entries]
    return entries


def _entries(source: str, record: Record, origin: Origin) -> list[Entry]:
    message = source.removeprefix("message/") if source.startswith("message/") else None
    sequence = record.depends[0].last if record.depends else 2**62
    found = []
    for place, said in enumerate(statements_in(record)):
        stems = value_terms(said)
        key, amount = _key(said, stems)
        words = frozenset([*terms(said.text), *stems]) if said.value else frozenset(stems)
        id = said.fact_id or digest(source, f"{signature(said)}\0{said.when.start if said.when else ''}")
        found.append(
            Entry(said, id, source, message, origin, (sequence, place), key, amount, words, expired=record.expired)
        )
    return found


def _key(said: Statement, stems: list[str]) -> tuple[tuple[str, ...], str | None]:
    if said.value is None:
        is_denial = any(word in said.text.lower() for word in ("n't", "n’t", " not ", "never", " no "))
        return (*stems, "not") if is_denial else tuple(stems), None
    amount = None
    if said.relation in ("has", "has_no") and len(stems) > 1 and (is_number(stems[0]) or stems[0] in _AMOUNTS):
        amount, stems = _AMOUNTS.get(stems[0], stems[0]), stems[1:]
    if len(stems) > 1 and stems[0] in _CONSUMING:
        stems = stems[1:]
    is_name = said.relation == "lives_in"
    return tuple([stem for stem in stems if stem not in _PADDING or (is_name and stem == "new")] or stems), amount


def _is_forgotten(entry: Entry, marks: Mapping[str, Any]) -> bool:
    """A model may word a forgotten fact anew, so half of its words are enough to know it by."""
    for marker in marks.get("forgotten", ()):
        if digest(marks["salt"], signature(entry.said)) == marker["statement"]:
            return True
        if entry.origin == "llm":
            shared = {digest(marks["salt"], word) for word in entry.words}.intersection(marker["words"])
            if 2 * len(shared) >= len(marker["words"]):
                return True
    return False


def _with_model(ruled: list[Entry], modelled: list[Entry]) -> list[Entry]:
    """Where both found the same thing, it is one statement: the rules', unless only the model saw its structure."""
    entries = list(ruled)
    for entry in modelled:
        twin = next((place for place, other in enumerate(ruled) if _says_the_same(other, entry)), None)
        if twin is None:
            entries.append(entry)
        elif entries[twin].said.relation is None and entry.said.relation and ruled[twin].said.mode != "cancelled":
            entries[twin] = replace(entry, id=ruled[twin].id, expired=ruled[twin].expired)
    return entries


def _says_the_same(ruled: Entry, modelled: Entry) -> bool:
    found, known = set(modelled.key), set(ruled.key)
    if ruled.said.value and modelled.said.value:
        return found <= known or known <= found or (found <= ruled.words and known <= modelled.words)
    return 2 * len(modelled.words & ruled.words) > min(len(modelled.words), len(ruled.words)) or found <= ruled.words
