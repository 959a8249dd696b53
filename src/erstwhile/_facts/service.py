"""What the rest of Erstwhile asks of facts."""

from collections.abc import Sequence
from datetime import datetime

from erstwhile._facts.briefing import asks_for_all, briefing, corrections, events_asked_for, wording
from erstwhile._facts.duplicates import duplicates, merged
from erstwhile._facts.ledger import open_ledger
from erstwhile._facts.queries import present
from erstwhile._facts.ranking import Question
from erstwhile._facts.rules.gate import may_be_remembered
from erstwhile._facts.statement import Statement
from erstwhile._facts.stored import statements_in
from erstwhile._facts.types import Fact
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes
from erstwhile._ports import Embedder
from erstwhile._types import Message

__all__ = [
    "asks_for_all",
    "corrections_for",
    "count_facts",
    "events_for",
    "lines_for_context",
    "merge_duplicates",
    "statements_of",
]


def lines_for_context(
    partition: Partition, embedder: Embedder | None, query: str, *, now: datetime
) -> list[tuple[Fact, str]]:
    """The facts that a reply to `query` may need, best first, each with its one-line, dated wording."""
    with open_ledger(partition) as ledger:
        facts = briefing(ledger, embedder, query, now) if ledger.episodes else []
    # One clause can give two facts with the same words.
    return [(fact, line) for line, fact in {wording(fact): fact for fact in facts}.items()]


def corrections_for(
    partition: Partition, messages: Sequence[str], *, now: datetime
) -> dict[str, list[tuple[Fact, str]]]:
    """For each of these messages, the facts that keep it from misleading, worded as for a context."""
    with open_ledger(partition) as ledger:
        found = corrections(ledger, messages, now)
    return {id: [(fact, wording(fact)) for fact in facts] for id, facts in found.items()}


def events_for(partition: Partition, query: str, *, now: datetime) -> list[Fact]:
    """The events that `query` asks to count or list, oldest first."""
    with open_ledger(partition) as ledger:
        found = events_asked_for(ledger, Question(ledger, query), now, present(ledger, now))
        return [episode.fact("current") for episode in found]


def statements_of(partition: Partition, messages: Sequence[Message]) -> dict[str, list[Statement]]:
    """What the rules read when these messages of one conversation were written, by id, for those that they read."""
    if not partition.settings().get("facts", True):
        return {}
    read = [message for message in messages if message.role == "user" and may_be_remembered(message)]
    ids = {f"rules/{message.id}": message.id for message in read}
    records = partition.records_named("fact", list(ids), read[0].conversation) if read else []
    return {id: [] for id in ids.values()} | {ids[record.name]: statements_in(record) for record in records}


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
