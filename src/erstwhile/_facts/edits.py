"""People's changes to facts. Each is stored with the message that it concerns, so that it goes when that does."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from erstwhile._errors import NotFound
from erstwhile._facts.entries import Entry, digest, signature, value_terms
from erstwhile._facts.episodes import Episode
from erstwhile._facts.ledger import Ledger, open_ledger
from erstwhile._facts.statement import Statement
from erstwhile._facts.stored import statements_in
from erstwhile._facts.types import USER
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record
from erstwhile._text.words import terms


def add(partition: Partition, said: Statement, *, pinned: bool) -> str:
    id = secrets.token_hex(8)
    data = {"statements": [replace(said, fact_id=id).to_json()], "pinned": [id] if pinned else []}
    partition.write(Record("edit", f"manual/{id}", data))
    return id


def pin(partition: Partition, id: str, *, pinned: bool) -> None:
    def plan(ledger: Ledger) -> Changes:
        put = []
        for source, entries in _by_source(find(ledger, id)).items():
            record = _edit_record(ledger, source)
            ids = {entry.id for entry in entries}
            pins = set(record.data.get("pinned", ()))
            put.append(_with(record, pinned=sorted(pins | ids if pinned else pins - ids)))
        return Changes(put=put)

    _change(partition, plan)


def forget(partition: Partition, id: str) -> bool:
    found = False

    def plan(ledger: Ledger) -> Changes:
        nonlocal found
        episode = ledger.episodes.get(id)
        found = found or episode is not None
        return _joined(replacing(ledger, episode, None) if episode else [])

    _change(partition, plan)
    partition.scrub()
    return found


def correct(partition: Partition, id: str, change: Callable[[Statement], Statement]) -> None:
    def plan(ledger: Ledger) -> Changes:
        episode = find(ledger, id)
        return _joined(replacing(ledger, episode, replace(change(episode.lead.said), fact_id=id)))

    _change(partition, plan)
    partition.scrub()


def find(ledger: Ledger, id: str) -> Episode:
    """The fact with this id, or the one that it has become part of."""
    found = ledger.episodes.get(id) or next(
        (episode for episode in ledger.episodes.values() if any(entry.id == id for entry in episode.entries)), None
    )
    if found is None:
        raise NotFound(f"This user has no fact with the id {id!r}. facts(history=True) lists them all.")
    return found


def plain_words(said: Statement) -> str:
    """A statement worded from its parts alone."""
    if said.relation is None:
        return said.text
    subject = "The user" if said.subject == USER else said.subject
    relation = said.relation.replace("_", " ")
    if said.relation in ("name", "age", "birthday", "diet", "marital_status") or said.relation.startswith("favorite_"):
        return f"{subject}'s {relation} is {said.value}"
    return f"{subject} {relation} {said.value}"


def replacing(ledger: Ledger, episode: Episode, correction: Statement | None) -> Iterator[Record]:
    """The records of a fact's sources with its words taken out, a marker in their place, and any correction."""
    for source, entries in _by_source(episode).items():
        edit = _edit_record(ledger, source)
        gone = [entry.said for entry in entries]
        kept = correction is not None and correction.value == episode.lead.said.value
        for record in ledger.records(source):
            if record.kind == "fact":
                yield _with(record, statements=_without(record, gone, reword=not kept))
        statements = _without(edit, gone, reword=not kept)
        pins = set(edit.data.get("pinned", ())) - {entry.id for entry in entries}
        if correction is not None:
            statements += [_timed(correction, entry, episode.lead).to_json() for entry in entries]
            pins |= {episode.id} if any(entry.pinned for entry in episode.entries) else set()
        edit = _with(edit, statements=statements, pinned=sorted(pins))
        yield edit if source.startswith("manual/") else _marked(edit, gone)


def _timed(correction: Statement, entry: Entry, lead: Entry) -> Statement:
    if entry is lead:
        return correction
    mode = entry.said.mode if correction.mode == lead.said.mode else correction.mode
    return replace(correction, mode=mode, said_at=entry.said.said_at, when=entry.said.when)


def _marked(edit: Record, gone: list[Statement]) -> Record:
    salt = edit.data.get("salt") or secrets.token_hex(8)
    markers = [
        {
            "statement": digest(salt, signature(said)),
            "words": sorted({digest(salt, word) for word in value_terms(said)}),
        }
        for said in gone
    ]
    return _with(edit, salt=salt, forgotten=[*edit.data.get("forgotten", ()), *markers])


def _without(record: Record, gone: list[Statement], *, reword: bool) -> list[dict[str, Any]]:
    """The other statements of the message, with the forgotten words taken out of their quotes too."""
    signatures = {signature(said) for said in gone}
    private = [set(value_terms(said)) for said in gone]
    kept = []
    for said in statements_in(record):
        is_models_twin = record.name.startswith("llm/") and any(set(value_terms(said)) >= some for some in private)
        if signature(said) in signatures or is_models_twin:
            continue
        if reword and any(some <= set(terms(said.text)) for some in private):
            said = replace(said, text=plain_words(said))
        if reword and any(some <= set(terms(said.quote)) for some in private):
            said = replace(said, quote=said.text)
        kept.append(said.to_json())
    return kept


def _edit_record(ledger: Ledger, source: str) -> Record:
    records = ledger.records(source)
    if edit := next((record for record in records if record.kind == "edit"), None):
        return edit
    about = min(records, key=lambda record: len(record.depends))
    name = "edit/" + source.removeprefix("message/")
    return Record("edit", name, {}, about.conversation, about.depends[:1], about.expired)


def _by_source(episode: Episode) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for entry in episode.entries:
        found.setdefault(entry.source, []).append(entry)
    return found


def _with(record: Record, **data: Any) -> Record:
    return replace(record, data={**record.data, **data})


def _joined(records: Iterable[Record]) -> Changes:
    """Markers are written first, so that a crash in a long change never lets a forgotten fact come back."""
    ordered = sorted(records, key=lambda record: record.kind != "edit")
    return Changes(
        put=[record for record in ordered if any(record.data.values())],
        delete=[record for record in ordered if not any(record.data.values())],
    )


def _change(partition: Partition, plan: Callable[[Ledger], Changes]) -> None:
    def planned() -> Changes:
        with open_ledger(partition) as ledger:
            return plan(ledger)

    partition.change(planned)
