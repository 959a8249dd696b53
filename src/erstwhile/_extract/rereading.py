"""Carries what hangs on a message's statements over to a new reading of it: ids, pins and forget markers."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from erstwhile._facts.edits import cleared
from erstwhile._facts.entries import id_for, source_of
from erstwhile._facts.markers import Marker, markers_in, places_of
from erstwhile._facts.statement import Statement, TextSpan, overlap
from erstwhile._facts.stored import statements_in, with_data
from erstwhile._facts.types import CATEGORIES
from erstwhile._journal.records import Record


def anchored(edit: Record, text: str) -> Record:
    """Format 1's markers know only words. Each gets the places where its words stand."""
    markers = markers_in(edit.data)
    if all(marker.span for marker in markers):
        return edit
    placed: list[Marker] = []
    for marker in markers:
        spans = [] if marker.span else places_of([marker], text)
        placed += [replace(marker, span=span) for span in spans] or [marker]
    return with_data(edit, forgotten=[marker.to_json() for marker in placed])


def carried_over(
    new: Sequence[Statement], old: Record | None, edit: Record | None, text: str, categories: Collection[str]
) -> list[Statement]:
    """`categories` are those of the application that this process knows."""
    markers = markers_in(edit.data) if edit else []
    corrected = [located(said, text) for said in statements_in(edit)] if edit else []
    markers += [Marker("", frozenset(), said.anchor) for said in corrected if said.anchor]
    gone = [marker for marker in markers if marker.hidden_at or not corrected]
    kept = [cleared(said, gone) for said in new if not any(marker.covers(said) for marker in markers)]
    if old is None:
        return kept
    earlier = [replace(located(said, text), fact_id=id_for(source_of(old), said)) for said in statements_in(old)]
    pairs = sorted(
        ((_likeness(was, said), n, m) for n, was in enumerate(earlier) for m, said in enumerate(kept)), reverse=True
    )
    heirs: dict[int, int] = {}
    for likeness, n, m in pairs:
        if likeness > 0 and n not in heirs and m not in heirs.values():
            heirs[n] = m
    pins = [*edit.data.get("pinned", ()), *edit.data.get("reopened", ())] if edit else []
    for n, was in enumerate(earlier):
        # Someone vouched for it, or it is of a kind that this process could not have found.
        stays = was.fact_id in pins or was.category not in (*CATEGORIES, *categories)
        if n in heirs and stays:
            kept[heirs[n]] = replace(was, vector=kept[heirs[n]].vector)
        elif n in heirs:
            kept[heirs[n]] = replace(kept[heirs[n]], fact_id=was.fact_id)
        elif stays:
            kept.append(replace(was, vector=b""))
    return kept


def located(said: Statement, text: str) -> Statement:
    """With its place in the message, where it has none and its words stand there as they are."""
    if said.span:
        return said
    span = _place(said.text, text, 0)
    value_span = _place(said.value, text, span[0] if span else 0) if said.value else None
    return replace(said, span=span or value_span, value_span=value_span)


def _place(words: str, text: str, start: int) -> TextSpan | None:
    at = text.find(words, start)
    return (at, at + len(words)) if at >= 0 else None


def _likeness(one: Statement, other: Statement) -> float:
    """Values count for more than clauses, which the items of a list share."""

    def share(first: TextSpan | None, second: TextSpan | None) -> float:
        return overlap(first, second) / (max(first[1], second[1]) - min(first[0], second[0])) if first and second else 0

    return 2 * share(one.value_span, other.value_span) + share(one.span, other.span)
