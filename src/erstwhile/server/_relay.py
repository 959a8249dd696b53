"""The proxy's side of the wire: a client's request goes to the LLM as it is, and the reply is read as it passes."""

import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx

from erstwhile._errors import ModelError, ModelUnavailable
from erstwhile._flows.llms import key_of
from erstwhile._models.llm import OpenAIChat
from erstwhile._models.llm_wire import MAX_REPLY_BYTES, encode, refusal
from erstwhile._types import Completion
from erstwhile.server._failures import Refusal

_LINE_END = re.compile(rb"\r\n|[\r\n]")
# These are about the client's own request, so it is told what the LLM said. The rest are the owner's to mend.
_PASSED_ON = (400, 413, 422, 429)


@dataclass
class Said:
    """The first choice of a reply, put together from a whole response or from its chunks."""

    pieces: list[str] = field(default_factory=list)
    calls: dict[object, dict[str, Any]] = field(default_factory=dict)
    usage: Mapping[str, Any] = field(default_factory=dict)
    finished: bool = False
    # What is paid for: every choice, with its reasoning and tool calls.
    written: list[str] = field(default_factory=list)

    def read(self, document: bytes, part: str) -> None:
        try:
            parsed = json.loads(document)
            if parsed.get("error"):
                raise ModelUnavailable("The LLM reported an error during its reply. Look at its log.")
            self.usage = dict(parsed.get("usage") or self.usage)
            for choice in parsed["choices"] if part == "message" else parsed.get("choices") or ():
                self.written += _texts(choice.get(part))
                if not choice.get("index"):
                    self._add(choice.get(part) or {})
                    self.finished = self.finished or bool(choice.get("finish_reason"))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError("The LLM sent something that is no chat completion. Check its URL.") from None

    def _add(self, message: Mapping[str, Any]) -> None:
        content = message.get("content") or message.get("refusal") or ""
        self.pieces.append(content if isinstance(content, str) else "".join(part.get("text", "") for part in content))
        for given in message.get("tool_calls") or ():
            empty = {"id": given.get("id"), "type": "function", "function": {"name": "", "arguments": ""}}
            call = self.calls.setdefault(given.get("index", given.get("id")), empty)
            for name in ("name", "arguments"):
                piece = (given.get("function") or {}).get(name) or ""
                call["function"][name] += piece if isinstance(piece, str) else json.dumps(piece)

    def completion(self) -> Completion:
        counts = (self.usage.get(name) for name in ("prompt_tokens", "completion_tokens"))
        sent, received = (count if type(count) is int and count >= 0 else None for count in counts)
        return Completion("".join(self.pieces), sent, received)


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [item for name, item in value.items() if name not in ("role", "id", "type")]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) and value else []


@asynccontextmanager
async def forward(llm: OpenAIChat, body: Mapping[str, Any]) -> AsyncIterator[httpx.Response]:
    """Never tried again here, since OpenAI's clients retry by themselves."""
    try:
        async with (
            httpx.AsyncClient(**llm._client_options()) as client,
            client.stream("POST", llm._url, content=encode(body)) as response,
        ):
            if not response.is_success:
                raise _refused(llm, response, await whole(response), named="model" in body)
            yield response
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ModelUnavailable(f"{llm._who} can't be reached, or broke off ({type(error).__name__}).") from error


async def whole(response: httpx.Response) -> bytes:
    return b"".join([data async for data in _bounded(response)])


async def events(response: httpx.Response) -> AsyncGenerator[bytes, None]:
    """The data of each event. Lines are split as bytes, because text splitters also break at U+2028."""
    pending = bytearray()
    async for data in _bounded(response):
        pending += data
        if _LINE_END.search(data):
            *lines, pending[:] = _LINE_END.split(bytes(pending))
            for line in lines:
                if line.startswith(b"data:") and (value := line[5:].strip()):
                    yield value
    if pending.startswith(b"data:") and pending.rstrip().endswith((b"}", b"[DONE]")):
        yield bytes(pending[5:].strip())


async def _bounded(response: httpx.Response) -> AsyncIterator[bytes]:
    size = 0
    async for data in response.aiter_bytes():
        if (size := size + len(data)) > MAX_REPLY_BYTES:
            raise ModelError("The LLM sent a reply without end. Set max_tokens.")
        yield data


def _refused(llm: OpenAIChat, response: httpx.Response, raw: bytes, *, named: bool) -> Exception:
    status, text = response.status_code, raw[:8192].decode(errors="replace")
    error = refusal(llm._who, status, text.lower(), model_named=named)
    if status not in _PASSED_ON:
        return error
    try:
        said = str(json.loads(text)["error"]["message"])
    except (ValueError, LookupError, TypeError, RecursionError):
        said = str(error)
    if key := key_of(llm):
        said = said.replace(key, "***")
    pause = response.headers.get("retry-after", "")
    return Refusal(status, said, {"Retry-After": pause} if pause.isascii() and pause.isdecimal() else None)
