"""Asking labelled questions, and summing up how it went."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean
from typing import Any, Protocol

from erstwhile._evaluation.labelled import History, Question
from erstwhile._types import Context, Hits

# A longer message is quoted by its best passages, so nobody expects it whole.
QUOTABLE_CHARS = 1000


class Subject(Protocol):
    """The part of a user's memory that is measured."""

    def search(self, query: str, *, k: int, now: datetime | None) -> Hits: ...
    def context(self, query: str, *, budget: int, now: datetime | None) -> Context: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    history: str
    question: Question
    missed: tuple[str, ...]
    in_context: float | None
    context_tokens: int
    history_tokens: int
    search_ms: float
    context_ms: float
    notes: tuple[str, ...]

    @property
    def recall(self) -> float:
        return 1 - len(self.missed) / len(self.question.evidence)


def ask(
    subject: Subject, history: History, *, k: int, budget: int, count_tokens: Callable[[str], int]
) -> Iterator[Outcome]:
    """Put a history's questions to a subject that already holds its messages."""
    texts = history.texts()
    history_tokens = sum(map(count_tokens, texts.values()))
    subject.search("warm up", k=1, now=None)  # Loading the model and the index is no part of a search's latency.
    for question in history.questions:
        started = time.perf_counter()
        hits = subject.search(question.text, k=k, now=question.asked_at)
        searched = time.perf_counter()
        context = subject.context(question.text, budget=budget, now=question.asked_at)
        ended = time.perf_counter()
        found = {hit.message.id for hit in hits}
        yield Outcome(
            history=history.id,
            question=question,
            missed=tuple(wanted for wanted in question.evidence if wanted not in found),
            in_context=share_quoted([texts[wanted] for wanted in question.evidence], context.text),
            context_tokens=context.tokens,
            history_tokens=history_tokens,
            search_ms=1000 * (searched - started),
            context_ms=1000 * (ended - searched),
            notes=(*hits.notes, *context.notes),
        )


def share_quoted(evidence: Iterable[str], prompt: str) -> float | None:
    """The share of the quotable evidence that the prompt holds whole, or None if there is none."""
    letters = letters_of(prompt)
    quoted = [letters_of(text) in letters for text in evidence if len(text) <= QUOTABLE_CHARS]
    return fmean(quoted) if quoted else None


def letters_of(text: str) -> str:
    """Letters and digits only, so that quoting and escaping make no difference."""
    return re.sub(r"[\W_]+", "", re.sub(r"\\[nrt]", "", text).lower())


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The report, as JSON values. Shares are percentages, averaged over questions."""
    by_kind: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        by_kind[outcome.question.kind].append(outcome)
    return {
        **_figures(outcomes),
        "history_tokens": round(fmean(outcome.history_tokens for outcome in outcomes)),
        "search_ms": percentiles([outcome.search_ms for outcome in outcomes]),
        "context_ms": percentiles([outcome.context_ms for outcome in outcomes]),
        "by_kind": {kind: _figures(group) for kind, group in sorted(by_kind.items())},
        "notes": list(dict.fromkeys(note for outcome in outcomes for note in outcome.notes)),
    }


def _figures(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    quoted = [outcome.in_context for outcome in outcomes if outcome.in_context is not None]
    return {
        "questions": len(outcomes),
        "recall": round(100 * fmean(outcome.recall for outcome in outcomes), 1),
        "in_context": round(100 * fmean(quoted), 1) if quoted else None,
        "context_tokens": round(fmean(outcome.context_tokens for outcome in outcomes)),
    }


def percentiles(values: Sequence[float]) -> dict[str, float]:
    ordered = sorted(values)
    return {f"p{rank}": round(ordered[math.ceil(rank / 100 * len(ordered)) - 1], 3) for rank in (50, 95)}
