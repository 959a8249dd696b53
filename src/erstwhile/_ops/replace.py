"""Messages that an edit has replaced. They stay in the history, but give no facts and are shown to no model."""

from collections.abc import Iterator, Sequence

from erstwhile._extract.learner import Learner
from erstwhile._facts.receipts import Receipt
from erstwhile._journal.backlog import Backlog
from erstwhile._journal.records import Changes, Record, Span
from erstwhile._privacy.marks import replaced_mark
from erstwhile._privacy.withheld import withheld_of
from erstwhile._runtime import UserRuntime
from erstwhile._types import Message


def choose_versions(user: UserRuntime, *, current: Sequence[Message], replaced: Sequence[Message]) -> None:
    """A client can go back to an earlier version, so a `current` message that was replaced before is read again."""
    partition = user.partition
    so_far = withheld_of(partition).replaced
    going = [message for message in replaced if message.id not in so_far]
    returning = [message for message in current if message.id in so_far]
    if not (going or returning):
        return
    epoch = partition.epoch()

    def plan() -> Changes:
        put: list[Record] = []
        delete: list[Record] = []
        for message in partition.messages_by_id([message.id for message in going]).values():
            receipt = partition.record("read", message.id, message.conversation)
            was_read = receipt is None or bool(Receipt.of(receipt).reader)
            put += [replaced_mark(message, was_read=was_read), _empty_receipt(message)]
        for message in returning:
            mark = partition.record("hide", replaced_mark(message).name, message.conversation)
            delete += [mark, *([_empty_receipt(message)] if mark.data.get("was_read") else [])] if mark else []
        return Changes(put=put, delete=[*delete, *_facts_of(user, going), *_finished_work_on(user, returning)])

    partition.change(plan, epoch=epoch)
    Backlog(partition).reopen(conversations=True)  # Summaries are made again.
    unread = [message for message in returning if not partition.record("read", message.id, message.conversation)]
    if unread and partition.settings().get("facts", True):
        Learner(partition, user.reader, epoch).learn(unread)


def _empty_receipt(message: Message) -> Record:
    """As for a message that was written while facts were off, which is never read."""
    return Record("read", message.id, {}, message.conversation, (Span.of([message]),))


def _facts_of(user: UserRuntime, messages: Sequence[Message]) -> Iterator[Record]:
    """Their statements and links. A request to forget something still stands."""
    ids = {message.id for message in messages}
    for conversation in {None, *(message.conversation for message in messages)} if ids else ():
        forgetting = {record.name for record in user.partition.records("hide", conversation)}
        for record in user.partition.records("fact", conversation):
            if record.name.partition("/")[2] in ids and record.name not in forgetting:
                yield record


def _finished_work_on(user: UserRuntime, messages: Sequence[Message]) -> Iterator[Record]:
    """Without these notes, as after an erasure, the worker has the LLM read the messages again."""
    for conversation in {message.conversation for message in messages}:
        for record in user.partition.records("note", conversation):
            if any(span.first <= message.sequence <= span.last for span in record.depends for message in messages):
                yield record
