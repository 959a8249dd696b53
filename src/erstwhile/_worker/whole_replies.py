"""Giving a model room to finish. A reasoning model's thinking counts against the limit of its reply."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from erstwhile._errors import ModelError
from erstwhile._ports import LLM
from erstwhile._types import ChatMessage, Completion

_EXTRA_TOKENS = (4096, 16_384)


class WholeReplies:
    """An LLM whose `complete` never gives a reply that was cut off.

    `needs` holds, for each model, the extra tokens that it last needed, so that only its first call is wasted.
    """

    def __init__(self, llm: LLM, model: str, needs: dict[str, int]) -> None:
        self._llm, self._model, self._needs = llm, model, needs

    def complete(
        self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None, schema: Mapping[str, Any] | None = None
    ) -> Completion:
        known = self._needs.get(self._model, 0)
        for extra in (known, *(more for more in _EXTRA_TOKENS if more > known)):
            limit = None if max_tokens is None else max_tokens + extra
            reply = self._llm.complete(messages, max_tokens=limit, schema=schema)
            if not reply.truncated:
                if extra > known:
                    self._needs[self._model] = extra
                return reply
            # Short of our limit, it met the client's own or the end of the model's context.
            if limit is None or (extra and (reply.completion_tokens or limit) < limit):
                break
        raise ModelError(
            "The model's reply was cut off even with more room, so none of it was kept. "
            "Raise the model's max_tokens or its context size, or let it think less."
        )

    def stream(self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None) -> Iterator[str | Completion]:
        return self._llm.stream(messages, max_tokens=max_tokens)
