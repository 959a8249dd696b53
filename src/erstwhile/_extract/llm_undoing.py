"""Takes back all that one LLM has made of a user's messages, which leaves the local model's reading."""

from erstwhile._facts.entries import entries_in, source_of
from erstwhile._facts.ledger import Ledger, open_ledger
from erstwhile._facts.stored import links_in, reopened_in, with_data
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record


def without_answers_of(partition: Partition, model: str) -> Changes:
    """The marks of finished work go too, so that a better model reads those messages."""
    made = [r for kind in ("hide", "fact", "note") for r in partition.all_records(kind) if r.data.get("llm") == model]
    with open_ledger(partition) as ledger:
        kept = [left for record in made if record.kind == "fact" and (left := _touched_by_hand(ledger, record))]
    names = {record.name for record in kept}
    return Changes(put=kept, delete=[record for record in made if record.name not in names])


def _touched_by_hand(ledger: Ledger, answer: Record) -> Record | None:
    """A fact that a person has pinned, ended or reopened is theirs now."""
    edits = [record for record in ledger.records(source_of(answer)) if record.kind == "edit"]
    ids = {id for edit in edits for id in (*edit.data.get("pinned", ()), *reopened_in(edit))}
    ids |= {link.target for edit in edits for link in links_in(edit)}
    statements = [entry.said.to_json() for entry in entries_in(answer, "llm") if entry.id in ids]
    return with_data(answer, statements=statements, links=[], rejected=[], llm="") if statements else None
