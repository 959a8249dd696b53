"""Counting each user's LLM calls, and stopping at the owner's cap."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from erstwhile._errors import StoreError, UsageCapReached
from erstwhile._journal.accounts import Accounts
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import USAGE, Changes, Record
from erstwhile._ports import LLM, TokenCounter
from erstwhile._tracing import span
from erstwhile._types import ChatMessage, Completion, Usage, text_of

log = logging.getLogger("erstwhile")

_MOST_UNCOUNTED_CHARS = 1000


def read_usage(partition: Partition) -> Usage:
    record = partition.record("note", USAGE)
    return Usage(**record.data) if record else Usage()


class Meter:
    def __init__(
        self,
        partition: Partition,
        count: TokenCounter,
        cap: int | None,
        accounts: Accounts,
        namespace: str,
        watchers: Sequence[Callable[[Usage], None]],
    ) -> None:
        self._partition, self._count, self._cap = partition, count, cap
        self._namespace, self._watchers = namespace, watchers
        # Accounts go by a user's id, which a space's name may equal.
        self._accounts = accounts if partition.space is None else None

    def check(self, prompt: Sequence[ChatMessage]) -> None:
        """Raises UsageCapReached if this prompt would take the user past the cap."""
        if self._cap is None:
            return
        spent = self._accounts.spent(self._namespace, self._partition.user) if self._accounts else 0
        used = max(read_usage(self._partition).tokens, spent)
        if used + self._estimate(prompt) > self._cap:
            raise UsageCapReached(
                f"This user has used {used:,} LLM tokens, and the next call would pass the cap of {self._cap:,}. "
                "Raise llm_token_cap (ERSTWHILE_LLM_TOKEN_CAP) to go on."
            )

    def record(
        self, prompt: Sequence[ChatMessage], reply: Completion, *, counted: Usage | None = None, new_user: bool = False
    ) -> Usage:
        """Count a call, less what is `counted` of it already, and return its whole cost.

        `new_user` says that nothing was stored of the user when the call began.
        """
        sent = self._estimate(prompt) if reply.prompt_tokens is None else reply.prompt_tokens
        received = self._count(reply.text) if reply.completion_tokens is None else reply.completion_tokens
        cost, counted = Usage(calls=1, prompt_tokens=sent, completion_tokens=received), counted or Usage()
        added = Usage(**{key: number - getattr(counted, key) for key, number in asdict(cost).items()})

        def plan() -> Changes:
            if self._partition.head() is None and (counted.calls or not new_user):
                return Changes()  # Erased during the call: counting would bring the user back.
            so_far, more = asdict(read_usage(self._partition)), asdict(added)
            return Changes(put=[Record("note", USAGE, {key: max(0, so_far[key] + more[key]) for key in more})])

        tokens = {
            "gen_ai.usage.input_tokens": added.prompt_tokens,
            "gen_ai.usage.output_tokens": added.completion_tokens,
        }
        with span("count_tokens", tokens):
            if self._accounts:
                self._accounts.charge(self._namespace, self._partition.user, added.tokens)
            self._partition.change(plan)
        for watcher in self._watchers:
            watcher(added)
        return cost

    def _estimate(self, prompt: Sequence[ChatMessage]) -> int:
        calls = (
            json.dumps(message["tool_calls"], ensure_ascii=False) for message in prompt if message.get("tool_calls")
        )
        return sum(map(self._count, (*calls, *(text_of(message.get("content")) for message in prompt))))


class Call:
    """One call to an LLM, which can be counted again as its reply grows."""

    def __init__(self, meter: Meter, prompt: Sequence[ChatMessage], *, new_user: bool = False) -> None:
        self._meter, self._prompt, self._new_user = meter, prompt, new_user
        self._counted = Usage()

    def count_unfinished(self, written: Sequence[str]) -> None:
        """No turn may ever be stored of it, so this begins a user who is new."""
        self.count(Completion("".join(written)), new_user=self._new_user)

    def count(self, reply: Completion, *, new_user: bool = False) -> None:
        try:
            self._counted = self._meter.record(self._prompt, reply, counted=self._counted, new_user=new_user)
        except StoreError as error:
            # To raise would make the caller repeat a turn that is stored.
            log.warning("The tokens of a reply were not counted: %s", error)

    def watch(self, pieces: Iterator[str | Completion]) -> Iterator[str | Completion]:
        """Counts as the pieces pass, since a reader can stop without a word.

        Counting when the stream is collected instead could write to the store in the middle of another write.
        """
        written: list[str] = []
        uncounted = _MOST_UNCOUNTED_CHARS
        for piece in pieces:
            if isinstance(piece, str) and piece:
                written.append(piece)
                if (uncounted := uncounted + len(piece)) > _MOST_UNCOUNTED_CHARS:
                    self.count_unfinished(written)
                    uncounted = 0
            yield piece


class MeteredLLM:
    """An LLM whose calls are put down to one user."""

    def __init__(self, llm: LLM, meter: Meter) -> None:
        self._llm, self._meter = llm, meter

    def complete(
        self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None, schema: Mapping[str, Any] | None = None
    ) -> Completion:
        self._meter.check(messages)
        reply = self._llm.complete(messages, max_tokens=max_tokens, schema=schema)
        self._meter.record(messages, reply)
        return reply

    def stream(self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None) -> Iterator[str | Completion]:
        self._meter.check(messages)
        call = Call(self._meter, messages)
        for piece in call.watch(self._llm.stream(messages, max_tokens=max_tokens)):
            if isinstance(piece, Completion):
                call.count(piece)
            yield piece
