"""The chat route of a server, which learns the options that each of its models refuses."""

import logging
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, Any

from erstwhile._models.endpoint import Endpoint
from erstwhile._models.llm_wire import SAMPLING, option_at_fault, without

if TYPE_CHECKING:
    from httpx2 import Response

CHAT_ROUTE = "/chat/completions"
_MODELS_KEPT = 256  # The proxy's clients choose the names.


class ChatEndpoint(Endpoint):
    """Asks again without an option of `ours` that the model refuses. Any other refusal comes back as a response."""

    def __init__(self, url: str, key: str | None, timeout: float, defaults: Mapping[str, Any]) -> None:
        super().__init__("The LLM", url, CHAT_ROUTE, key, timeout, root="/v1")
        self.defaults = {name: value for name, value in defaults.items() if value is not None}
        self._refused_by_model: dict[str | None, frozenset[str]] = {}

    def defaults_for(self, request: Mapping[str, Any], max_tokens: str) -> dict[str, Any]:
        """The model and the options that someone else's request leaves open. `max_tokens` is its API's name."""
        given = {*request, max_tokens} if "max_completion_tokens" in request else request
        ours = {max_tokens if name == "max_tokens" else name: value for name, value in self.defaults.items()}
        return {name: value for name, value in ours.items() if name not in given}

    @contextmanager
    def chat(self, ours: Mapping[str, Any], *, retries: int) -> Iterator["Response"]:
        model = ours.get("model")
        refused = self._refused_by_model.get(model, frozenset())
        while True:
            sent = without(refused, ours)
            with self.post(CHAT_ROUTE, sent, retries=retries) as response:
                if response.is_success:
                    self._remember(model, refused)
                elif option := option_at_fault(response, sent):
                    refused |= {option}
                    continue
                yield response
                return

    @asynccontextmanager
    async def achat(
        self,
        ours: Mapping[str, Any],
        theirs: Mapping[str, Any],
        *,
        retries: int,
        route: str = CHAT_ROUTE,
        headers: Mapping[str, str] | None = None,
    ) -> AsyncIterator["Response"]:
        """`theirs` is the request of a client of the proxy, which is never changed."""
        model = theirs.get("model", ours.get("model"))
        refused = self._refused_by_model.get(model, frozenset())
        while True:
            sent = without(refused, ours)
            async with self.apost(route, {**sent, **theirs}, retries=retries, headers=headers) as response:
                if response.is_success:
                    self._remember(model, refused)
                elif option := option_at_fault(response, sent):
                    refused |= {option}
                    continue
                yield response
                return

    def _remember(self, model: str | None, refused: frozenset[str]) -> None:
        known = self._refused_by_model.get(model, frozenset())
        if ignored := " and ".join(name for name in SAMPLING if name in refused - known):
            logging.getLogger("erstwhile").warning(
                "%s refuses %s for %r, which uses its own.", self.who, ignored, model
            )
        if refused - known:
            if len(self._refused_by_model) >= _MODELS_KEPT:
                self._refused_by_model.clear()
            self._refused_by_model[model] = refused | known
