"""How a feature tells the worker what is left to derive from a user's messages."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Final, Protocol, TypeAlias

from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record, Span
from erstwhile._ports import LLM
from erstwhile._types import Conversation

FAILURE: Final = "failure/"
ATTEMPTS: Final = 3
"""After this many, a job is parked."""


@dataclass(frozen=True)
class Job:
    """One step, whose records are committed together unless something was erased meanwhile.

    `name` stays the same when the step is tried again, so that its failures can be counted. `run` may call the
    LLM and raise ModelError; it writes nothing itself.
    """

    name: str
    run: Callable[[], Sequence[Record]]
    conversation: str | None = None
    depends: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Postponed:
    """Says that a conversation has work which is not due yet, so the worker must look at it again."""

    until: datetime
    for_a_pause: bool = False
    """It only waits for more messages, so a caller who wants all work done need not."""


@dataclass(frozen=True)
class Upkeep:
    """A change that needs no model. `plan` is as for `Partition.change`."""

    plan: Callable[[], Changes]


Step: TypeAlias = Job | Postponed | Upkeep


def notice_of_parking(task: str, reason: str) -> Record:
    """Stands among a user's failures for all the work of a task, until that task deletes it."""
    return Record("note", f"{FAILURE}{task}", {"task": task, "error": reason, "attempts": ATTEMPTS})


class Task(Protocol):
    """Work that is found again from the gap between the messages and the records that it has stored."""

    @property
    def name(self) -> str: ...

    def jobs(self, partition: Partition, conversation: Conversation | None, llm: LLM | None) -> Iterator[Step]:
        """Called for each conversation that changed, then once with None for the user as a whole.

        Each job is run and committed, or has failed, before the next is asked for. `llm` counts the user's usage.
        """
