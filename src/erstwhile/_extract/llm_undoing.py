"""Takes back what one LLM has made of a user's messages. The local model's reading stays, as do requests to forget."""

import re
from collections.abc import Sequence

from erstwhile._extract.forgetting import FORGET
from erstwhile._facts.entries import entries_in, source_for, source_of
from erstwhile._facts.ledger import Ledger, open_ledger
from erstwhile._facts.markers import markers_in, places_of
from erstwhile._facts.stored import links_in, reopened_in, statements_in, with_data
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record

_REQUEST = re.compile(rf"{re.escape(FORGET)}\w+")
_HABIT = 3


def without_answers_of(partition: Partition, model: str) -> Changes:
    """The marks of finished work go too, so that a better model reads those messages."""
    made = [r for kind in ("hide", "fact", "note") for r in partition.all_records(kind) if r.data.get("llm") == model]
    with open_ledger(partition) as ledger:
        kept = [left for record in made if record.kind == "fact" and (left := _touched_by_hand(ledger, record))]
        kept += [with_data(record, llm="") for record in _requests_to_forget(ledger, made)]
    names = {record.name for record in kept}
    return Changes(put=kept, delete=[record for record in made if record.name not in names])


def _requests_to_forget(ledger: Ledger, made: Sequence[Record]) -> list[Record]:
    """They stand, unless the model made a habit of taking plain news of something else for one."""
    requests: dict[str, list[Record]] = {}
    for record in made:
        if found := _REQUEST.match(record.name):
            requests.setdefault(found[0], []).append(record)
    news = [name for name, records in requests.items() if _is_news(ledger, name, records)]
    mistaken = news if len(news) >= _HABIT else []
    return [record for name, records in requests.items() if name not in mistaken for record in records]


def _is_news(ledger: Ledger, name: str, records: Sequence[Record]) -> bool:
    """The extractor read a fact in the request, and none of the words that were forgotten for it."""
    asking = (record.name.removeprefix(f"{name}/") for record in records if record.name.startswith(f"{name}/"))
    read = (record for id in asking for record in ledger.records(source_for(id)) if record.name.startswith("rules/"))
    told = [said for record in read for said in statements_in(record) if said.category != "instructions"]
    markers = [marker for record in records for marker in markers_in(record.data)]
    return bool(told) and not any(places_of(markers, said.quote or said.text) for said in told)


def _touched_by_hand(ledger: Ledger, answer: Record) -> Record | None:
    """A fact that a person has pinned, ended or reopened is theirs now."""
    edits = [record for record in ledger.records(source_of(answer)) if record.kind == "edit"]
    ids = {id for edit in edits for id in (*edit.data.get("pinned", ()), *reopened_in(edit))}
    ids |= {link.target for edit in edits for link in links_in(edit)}
    statements = [entry.said.to_json() for entry in entries_in(answer, "llm") if entry.id in ids]
    return with_data(answer, statements=statements, links=[], rejected=[], llm="") if statements else None
