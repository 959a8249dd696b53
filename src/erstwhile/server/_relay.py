"""The proxy's side of the wire: a client's request goes to the LLM as it is, and its events come back."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from httpx2 import Response, ServerSentEvent

from erstwhile._models.llm_endpoint import ChatEndpoint
from erstwhile._models.llm_wire import refusal
from erstwhile.server._failures import Refusal

# These are about the client's own request, so it is told what the LLM said. The rest are the owner's to mend.
_PASSED_ON = (400, 413, 422, 429)


@asynccontextmanager
async def forward(endpoint: ChatEndpoint, request: Mapping[str, Any]) -> AsyncIterator[Response]:
    """Tried again only to give up a default of ours, since OpenAI's clients retry by themselves."""
    defaults = endpoint.defaults_for(request)
    async with endpoint.achat(defaults, request, retries=0) as response:
        if not response.is_success:
            raise _refused(endpoint, response, {**defaults, **request})
        yield response


def frame(event: ServerSentEvent) -> str:
    """The event as it came. One without data is left out, as OpenAI's clients fail on it."""
    name = "" if event.event == "message" else f"event: {event.event}\n"
    return name + "".join(f"data: {line}\n" for line in event.data.split("\n")) + "\n" if event.data.strip() else ""


def _refused(endpoint: ChatEndpoint, response: Response, sent: Mapping[str, Any]) -> Exception:
    error = refusal(endpoint.who, response, sent)
    if response.status_code not in _PASSED_ON:
        return error
    try:
        said = str(response.json()["error"]["message"])
    except (ValueError, LookupError, TypeError, RecursionError):
        said = str(error)
    if endpoint.key:
        said = said.replace(endpoint.key, "***")
    pause = response.headers.get("retry-after", "")
    return Refusal(
        response.status_code, said, {"Retry-After": pause} if pause.isascii() and pause.isdecimal() else None
    )
