"""Scoring facts over time: whether what changed has ended, and what did not still stands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from erstwhile._evaluation.labelled import CHANGES, History, Thread
from erstwhile._evaluation.report import letters_of
from erstwhile._facts.types import Fact


@dataclass(frozen=True, slots=True)
class Followed:
    history: str
    thread: Thread
    learned: bool
    old_stands: bool
    has_new: bool

    @property
    def right(self) -> bool:
        if self.thread.kind not in CHANGES:
            return self.old_stands and self.has_new
        # A correction may leave nothing of what was first said.
        return not self.old_stands and self.has_new and (self.learned or self.thread.kind == "correct")


def follow(history: History, facts: Sequence[Fact]) -> Iterator[Followed]:
    """`facts` are all of the history's, the ended ones too."""
    standing = [fact for fact in facts if fact.status != "ended"]
    for thread in history.threads:
        # What the later message gave may name the old value as past.
        older = [
            f
            for f in standing
            if thread.later not in f.sources or thread.kind not in CHANGES or _is_value(thread.old, f)
        ]
        learned, stands = (_tell(some, thread.first, thread.old) for some in (facts, older))
        yield Followed(history.id, thread, learned, stands, not thread.new or _tell(standing, thread.later, thread.new))


def summarise_threads(followed: Sequence[Followed]) -> dict[str, Any]:
    """Percentages. `stale` and `wrongly_ended` are shares of the facts that were learned."""
    learned = [one for one in followed if one.learned]
    marks = {
        "right": [one.right for one in followed],
        "learned": [one.learned for one in followed],
        "stale": [one.old_stands for one in learned if one.thread.kind in CHANGES],
        "wrongly_ended": [not one.old_stands for one in learned if one.thread.kind not in CHANGES],
    }
    return {"threads": len(followed)} | {
        name: round(100 * fmean(some), 1) if some else None for name, some in marks.items()
    }


def _tell(facts: Sequence[Fact], message: str, words: str) -> bool:
    told = (f"{fact.subject} {fact.text} {fact.value or ''}" for fact in facts if message in fact.sources)
    return any(letters_of(words) in letters_of(text) for text in told)


def _is_value(words: str, fact: Fact) -> bool:
    return letters_of(words) in letters_of(fact.value or "")
