"""The proxy's side of the wire: a client's request goes to the LLM as it is, and its reply comes back as it came."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from httpx2 import ReadTimeout, Response, ServerSentEvent

from erstwhile._chat.proxied import Proxied
from erstwhile._context.carrying import Placed
from erstwhile._errors import ModelError, ModelUnavailable
from erstwhile._models.llm_chunks import events
from erstwhile._models.llm_endpoint import ChatEndpoint
from erstwhile._models.llm_wire import is_too_long, refusal
from erstwhile.server._failures import Refusal, refusal_for
from erstwhile.server._protocols.base import Protocol
from erstwhile.server._service import Service
from erstwhile.server._turns import counted_if_cut, noted_if_stopped

# These are about the client's own request, or say "later", so it is told what the LLM said. The rest are the owner's.
_PASSED_ON = (400, 409, 413, 422, 429, 529)
_HEADERS_PASSED_ON = ("retry-after", "retry-after-ms", "x-should-retry")
# OpenAI's and Anthropic's clients repeat any 5xx unless they are told this.
_FINAL = {"X-Should-Retry": "false"}


class Relay:
    def __init__(
        self, service: Service, proxied: Proxied, protocol: Protocol, endpoint: ChatEndpoint, headers: Mapping[str, str]
    ) -> None:
        self._service, self._proxied, self._protocol, self._endpoint = service, proxied, protocol, endpoint
        self._headers = protocol.upstream_headers(headers, endpoint.key)
        self._reply = protocol.reply(endpoint.who, proxied.turn.prompt)

    async def whole(self) -> bytes:
        reply = self._reply
        async with counted_if_cut(self._service, self._proxied.turn.call, reply.written), self._forward() as response:
            with reply.reading(streamed=False):
                async for data in response.aiter_bytes():
                    reply.feed(data)
        await self._store()
        return bytes(reply.document)

    async def frames(self) -> AsyncGenerator[str, None]:
        reply, held = self._reply, ""
        async with noted_if_stopped(self._service, self._proxied, reply.written):
            try:
                async with (
                    counted_if_cut(self._service, self._proxied.turn.call, reply.written),
                    self._forward() as response,
                ):
                    with reply.reading(streamed=True):
                        async for event in events(response):
                            held += _frame(event)
                            reply.feed(event)
                            if reply.ended:
                                break
                            # The last events wait until the turn is stored, as some clients leave when they see them.
                            if held and not reply.finish_reason:
                                yield held
                                held = ""
            except ModelError:
                if not reply.failed:
                    raise
                held = _without_key(self._endpoint, held)
            else:
                await self._store()
                held += self._protocol.end_of_stream
            if reply.failed and reply.written:
                await self._service.slowly(self._proxied.note_stopped)
        yield held

    async def _store(self) -> None:
        reply = self._reply
        calls = list(reply.calls.values())
        await asyncio.shield(
            self._service.slowly(lambda: self._proxied.finish(reply.completion(), calls, reply.written, reply.id))
        )

    @asynccontextmanager
    async def _forward(self) -> AsyncIterator[Response]:
        """Tried again only to give up a default of ours or carried memory. The official clients retry the rest."""
        endpoint, protocol = self._endpoint, self._protocol
        try:
            while True:
                request = protocol.with_memory(self._proxied.memory)
                defaults = endpoint.defaults_for(request, protocol.max_tokens)
                async with endpoint.achat(
                    defaults, request, retries=0, route=protocol.route, headers=self._headers
                ) as response:
                    if response.is_success:
                        yield response
                        return
                    if not (is_too_long(response) and self._proxied.shed()):
                        raise _refused(endpoint, protocol.route, response, {**defaults, **request})
        except ModelError as error:
            # A silent model may still be working, and an unusable reply would come again. Either is paid for.
            if isinstance(error.__cause__, ReadTimeout) or not isinstance(error, ModelUnavailable):
                raise _final(error) from None
            raise


async def counted(protocol: Protocol, memory: Placed, endpoint: ChatEndpoint, headers: Mapping[str, str]) -> bytes:
    """The LLM's count of the request's tokens. Of our defaults, such a route takes only the model."""
    request, route = protocol.with_memory(memory), protocol.count_route
    request = {name: value for name, value in endpoint.defaults.items() if name == "model"} | request
    passed = protocol.upstream_headers(headers, endpoint.key)
    async with endpoint.apost(route, request, retries=0, headers=passed) as response:
        if not response.is_success:
            raise _refused(endpoint, route, response, request)
        return await response.aread()


def _refused(endpoint: ChatEndpoint, route: str, response: Response, sent: Mapping[str, Any]) -> Exception:
    status, ours = response.status_code, refusal(endpoint.who, response, sent)
    said = _error_in(_without_key(endpoint, response.text))
    if status == 404 and not any(word in str(said).lower() for word in ("model", "response", "item", "conversation")):
        ours = ModelError(f"{endpoint.who} does not serve {route}. Check its URL, or use an API that it has.")
    elif status in _PASSED_ON or status == 404 or (status == 500 and is_too_long(response)):
        more = {name: value for name, value in said.items() if name != "code" or isinstance(value, str)}
        if is_too_long(response) and status != 429:
            status, more = 400 if status == 500 else status, {"code": "context_length_exceeded"} | more
        headers = {name: text for name in _HEADERS_PASSED_ON if (text := response.headers.get(name, "é")).isascii()}
        return Refusal(status, str(said.get("message") or ours), headers, more=more)
    return _final(ours) if status < 500 and status != 408 else ours


def _without_key(endpoint: ChatEndpoint, text: str) -> str:
    return text.replace(endpoint.key, "***") if endpoint.key else text


def _frame(event: ServerSentEvent) -> str:
    """The event as it came. One without data is left out, as OpenAI's clients fail on it. `[DONE]` comes later."""
    name = "" if event.event == "message" else f"event: {event.event}\n"
    lines = "".join(f"data: {line}\n" for line in event.data.split("\n"))
    return f"{name}{lines}\n" if event.data.strip() not in ("", "[DONE]") else ""


def _error_in(text: str) -> dict[str, Any]:
    """Servers put its fields under `error` or at the top, or give only a message."""
    try:
        parsed = json.loads(text, parse_constant=str)
        parsed = parsed[0] if isinstance(parsed, list) else parsed
        error = parsed.get("error", parsed)
    except (ValueError, LookupError, AttributeError, RecursionError):
        return {}
    return error if isinstance(error, dict) else {"message": error}


def _final(error: ModelError) -> Refusal:
    return Refusal(502, refusal_for(error).message, _FINAL)
