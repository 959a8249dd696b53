"""One user's memory, as an import writes to it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from erstwhile._facade.inputs import read_message
from erstwhile._facade.runtime import Runtime
from erstwhile._facade.writer import Writer
from erstwhile._journal.append import Outcome
from erstwhile._journal.backup import Restore
from erstwhile._types import UNKNOWN, Message

_SKIPPED_BY_RESTORE = ("records of erased messages", "marks of erased messages, which only a new user can take")


class TransferTarget:
    def __init__(self, runtime: Runtime, user: str) -> None:
        self._runtime = runtime
        self._partition = runtime.journal.partition(user)
        self._writer = Writer(runtime, self._partition)

    def find(self, ids: Sequence[str]) -> Mapping[str, Message | None]:
        return self._partition.find_ids(ids)

    def ids_in(self, conversation: str, limit: int) -> list[str]:
        return [message.id for message in islice(self._partition.messages(conversation, page=limit), limit)]

    def conversations(self) -> list[str]:
        return [conversation.id for conversation in self._partition.conversations()]

    def check(self, message: Mapping[str, Any]) -> None:
        read_message(message, self._runtime.now())

    def write(self, messages: Sequence[Mapping[str, Any]]) -> list[str]:
        return [outcome.status for outcome in self._writer.write(messages, defer=True, strict=False)]

    def restore(
        self, rows: Iterable[Mapping[str, Any]], written: Callable[[Sequence[Mapping[str, Any]], Sequence[str]], None]
    ) -> Mapping[str, int]:
        def write(messages: list[dict[str, Any]]) -> list[Outcome]:
            timed = [{**message, "at": message["at"] or UNKNOWN} for message in messages]
            outcomes = self._writer.write(timed, defer=True, strict=False, facts=False)
            written(messages, [outcome.status for outcome in outcomes])
            return outcomes

        restore = Restore(self._partition, write)
        restore.run(rows)
        return {reason: restore.counts[reason] for reason in _SKIPPED_BY_RESTORE}
