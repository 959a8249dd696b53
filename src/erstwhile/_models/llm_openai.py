"""The client for OpenAI-compatible chat endpoints."""

import math
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from erstwhile._errors import InvalidInput, ModelError
from erstwhile._models.llm_chunks import Reply, events
from erstwhile._models.llm_endpoint import CHAT_ROUTE, ChatEndpoint
from erstwhile._models.llm_wire import refusal
from erstwhile._types import ChatMessage, Completion

if TYPE_CHECKING:
    from httpx2 import Response


class _Default(float):
    """Tells an option that was left out from the same number given on purpose."""


_TIMEOUT_SECONDS = _Default(120)
# A client of the proxy decides itself how long it waits, and its leaving ends the call.
_PROXY_TIMEOUT_SECONDS = 3600.0


class OpenAIChat:
    """A model behind `POST {base_url}/chat/completions`: OpenAI, Ollama, llama.cpp, vLLM and others.

    `model` may be None for a server that has only one. `timeout` is the longest silence, in seconds: by default
    120, and an hour in the proxy. A failed connection, a 429 or a 5xx is tried again `retries` times, but never once
    the reply has begun.
    Safe to share between threads and event loops.
    """

    def __init__(
        self,
        base_url: str,
        model: str | None,
        *,
        api_key: str | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        max_tokens: int | None = None,
        timeout: float = _TIMEOUT_SECONDS,
        retries: int = 2,
    ) -> None:
        sampling = {"temperature": temperature, "top_p": top_p}
        defaults = {"model": model, **sampling, "max_tokens": max_tokens}
        self.endpoint, self.proxy_endpoint = (
            ChatEndpoint(base_url, api_key, usual if isinstance(timeout, _Default) else timeout, defaults)
            for usual in (_TIMEOUT_SECONDS, _PROXY_TIMEOUT_SECONDS)
        )
        if model is not None and not (isinstance(model, str) and model.strip()):
            raise InvalidInput("model must be the model's name, or None for a server that has only one.")
        _check_number("timeout", timeout, least=0.001)
        _check_number("retries", retries, least=0, whole=True)
        for name, value in sampling.items():
            if value is not None:
                _check_number(name, value, least=0)
        if max_tokens is not None:
            _check_number("max_tokens", max_tokens, least=1, whole=True)
        self.model = model
        self._max_tokens, self._retries = max_tokens, retries

    def __repr__(self) -> str:
        return f"OpenAIChat({self.endpoint.host!r}, {self.model!r})"

    def complete(
        self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None, schema: Mapping[str, Any] | None = None
    ) -> Completion:
        """The whole reply. `schema` asks for JSON of that shape; a server that refuses it is asked in the prompt."""
        *_, whole = self._run(self._request(messages, max_tokens, schema, stream=False))
        assert isinstance(whole, Completion)
        return whole

    def stream(self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None) -> Iterator[str | Completion]:
        """The reply in pieces of text as they come, then once whole. A reply that breaks off raises ModelError."""
        return self._run(self._request(messages, max_tokens, None, stream=True))

    async def astream(
        self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None
    ) -> AsyncIterator[str | Completion]:
        """`stream` for asyncio. Closing or cancelling it drops the connection, which stops the model."""
        request = self._request(messages, max_tokens, None, stream=True)
        async with self.endpoint.achat(request, {}, retries=self._retries) as response:
            reply, streamed = self._begin(request, response)
            with reply.reading(streamed=streamed):
                async for part in events(response) if streamed else response.aiter_bytes():
                    if piece := reply.feed(part):
                        yield piece
                    if reply.ended:
                        break
        for last in _ending(reply):
            yield last

    def close(self) -> None:
        """Close idle connections. A later call opens new ones."""
        self.endpoint.close()

    def _request(
        self, messages: Sequence[ChatMessage], max_tokens: int | None, schema: Mapping[str, Any] | None, *, stream: bool
    ) -> dict[str, Any]:
        if isinstance(messages, str) or not all(isinstance(message, Mapping) for message in messages):
            raise InvalidInput('messages must be a list such as [{"role": "user", "content": "Hello"}].')
        body = {**self.endpoint.defaults, "messages": list(messages), "stream": stream}
        if max_tokens is not None:
            body["max_tokens"] = min(max_tokens, self._max_tokens or max_tokens)
        if stream:
            body["stream_options"] = {"include_usage": True}
        if schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": dict(schema)}}
        return body

    def _run(self, request: Mapping[str, Any]) -> Iterator[str | Completion]:
        with self.endpoint.chat(request, retries=self._retries) as response:
            reply, streamed = self._begin(request, response)
            with reply.reading(streamed=streamed):
                for part in events(response) if streamed else response.iter_bytes():
                    if piece := reply.feed(part):
                        yield piece
                    if reply.ended:
                        break
        yield from _ending(reply)

    def _begin(self, request: Mapping[str, Any], response: "Response") -> tuple[Reply, bool]:
        """The reply to fill, and whether it comes as a stream."""
        if not response.is_success:
            raise refusal(self.endpoint.who, response, request)
        content_type = response.headers.get("content-type", "")
        streamed = "event-stream" in content_type or (request["stream"] and "/json" not in content_type)
        return Reply(self.endpoint.who, request["messages"]), streamed


def sibling(llm: OpenAIChat, model: str | None, *, api_key: str | None = None, **options: Any) -> OpenAIChat:
    """A client for the same server with options of its own. The model and the key default to those of `llm`."""
    return OpenAIChat(llm.endpoint.url(CHAT_ROUTE), model or llm.model, api_key=api_key or llm.endpoint.key, **options)


def _ending(reply: Reply) -> list[str | Completion]:
    """The text of a reply that did not come in pieces, and then the whole."""
    if reply.finish_reason == "content_filter":
        raise ModelError(f"{reply.who} withheld its reply: the provider's content filter stopped it.")
    if not reply.answered:
        raise ModelError(f"{reply.who} sent something that is no chat completion. Check the URL.")
    whole = reply.completion()
    return [whole.text, whole] if reply.document and whole.text else [whole]


def _check_number(name: str, value: object, *, least: float, whole: bool = False) -> None:
    is_number = isinstance(value, int if whole else (int, float)) and not isinstance(value, bool)
    if not (is_number and isinstance(value, int | float) and least <= value < math.inf):
        raise InvalidInput(f"{name} must be a {'whole ' if whole else ''}number of at least {least}, not {value!r}.")
