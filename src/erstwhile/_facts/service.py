"""What the rest of Erstwhile asks of facts."""

from collections.abc import Sequence
from datetime import datetime

from erstwhile._facts.briefing import asks_for_all, asks_what_happened, events_asked_for
from erstwhile._facts.duplicates import duplicates, merged
from erstwhile._facts.ledger import open_ledger
from erstwhile._facts.queries import Meaning, present
from erstwhile._facts.ranking import Question
from erstwhile._facts.statement import Statement
from erstwhile._facts.stored import statements_in
from erstwhile._facts.types import Fact
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes
from erstwhile._types import Message

__all__ = [
    "asks_for_all",
    "asks_what_happened",
    "count_facts",
    "events_for",
    "merge_duplicates",
    "statements_of",
]


def events_for(partition: Partition, meaning: Meaning, query: str, *, now: datetime) -> list[Fact]:
    """The events that `query` asks to count or list, oldest first."""
    with open_ledger(partition) as ledger:
        found = events_asked_for(ledger, meaning, Question(ledger, query), now, present(ledger, now))
        return [episode.fact("current") for episode in found]


def statements_of(partition: Partition, messages: Sequence[Message]) -> dict[str, list[Statement]]:
    """What the extractor has read in these messages, by id."""
    places = [(f"rules/{message.id}", message.conversation) for message in messages if message.role == "user"]
    records = partition.records_at("fact", places) if places else []
    return {record.name.removeprefix("rules/"): statements_in(record) for record in records}


def count_facts(partition: Partition) -> int:
    """Ended and planned ones too."""
    with open_ledger(partition) as ledger:
        return len(ledger.episodes)


def merge_duplicates(partition: Partition, *, dry_run: bool) -> int:
    """Returns how many facts were, or would be, merged into others."""
    count = 0

    def plan() -> Changes:
        nonlocal count
        with open_ledger(partition) as ledger:
            pairs = list(duplicates(ledger))
            count = len(pairs)
            return Changes(put=merged(ledger, pairs))

    if dry_run:
        plan()
    else:
        partition.change(plan)
    return count
