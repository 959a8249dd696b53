"""Reads a chat completion as it arrives, for the client and for the proxy."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from erstwhile._errors import ModelError, ModelUnavailable
from erstwhile._models.llm_overflow import OLLAMA_FINGERPRINT, check_all_was_read
from erstwhile._types import ChatMessage, Completion

if TYPE_CHECKING:
    from httpx2 import EventSource, Response, ServerSentEvent

_MAX_REPLY_BYTES = 32_000_000


def events(response: "Response") -> "EventSource":
    from httpx2 import EventSource

    response.headers["content-type"] = "text/event-stream"  # Some servers call their streams plain text.
    return EventSource(response, max_event_size=_MAX_REPLY_BYTES)


@dataclass
class Reply:
    """The first choice of a reply, from server-sent events or from the bytes of one JSON document.

    For the other APIs that the proxy passes on, subclasses have a `_take` of their own.
    """

    what: ClassVar[str] = "chat completion"
    usage_names: ClassVar[tuple[str, str]] = ("prompt_tokens", "completion_tokens")

    who: str
    prompt: Sequence[ChatMessage] = ()
    document: bytearray = field(default_factory=bytearray)
    calls: dict[object, dict[str, Any]] = field(default_factory=dict)
    # What is paid for: every choice, with its reasoning and tool calls.
    written: list[str] = field(default_factory=list)
    finish_reason: str | None = None
    answered: bool = False
    ended: bool = False
    # The server has reported an error in place of the rest.
    failed: bool = False
    id: str | None = None
    _pieces: list[str] = field(default_factory=list)
    _usage: Mapping[str, Any] = field(default_factory=dict)
    _size: int = 0
    _from_ollama: bool = False

    def feed(self, part: "ServerSentEvent | bytes") -> str:
        """The new piece of text, if any."""
        self._size += len(part if isinstance(part, bytes) else part.data)
        if self._size > _MAX_REPLY_BYTES:
            raise ModelError(f"{self.who} sent a reply without end. Set max_tokens.")
        if isinstance(part, bytes):
            self.document += part
            return ""
        self.ended = part.data.strip() == "[DONE]"
        return "" if self.ended or not part.data.strip() else self._read(part.data, "delta")

    @contextmanager
    def reading(self, *, streamed: bool) -> Iterator[None]:
        """Around the feeding. A stream is whole once it gives a finish reason; after that, only its usage can be lost.

        `[DONE]` proves nothing: older llama.cpp sends it after an `error:` line, which event parsers skip.
        """
        from httpx2 import RequestError

        try:
            yield
        except RequestError:
            if not self.finish_reason:
                raise
        if not streamed:
            self._read(self.document, "message")
        elif not self.finish_reason:
            raise ModelUnavailable(f"{self.who} stopped in the middle of its reply. Try again.")
        if self._from_ollama:
            check_all_was_read(self.who, self.prompt, self.completion().prompt_tokens)

    def completion(self) -> Completion:
        counts = (self._usage.get(name) for name in self.usage_names)
        sent, received = (count if type(count) is int and count >= 0 else None for count in counts)
        return Completion("".join(self._pieces), sent, received, truncated=self.finish_reason == "length")

    def _read(self, document: str | bytearray, kind: str) -> str:
        try:
            parsed = json.loads(document)
            if self._is_error(parsed):
                self.failed = True
                raise ModelUnavailable(f"{self.who} reported an error during its reply. Look at the server's log.")
            text = self._take(parsed, kind)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError(f"{self.who} sent something that is no {self.what}. Check the URL.") from None
        self._pieces.append(text)
        return text

    def _is_error(self, parsed: Mapping[str, Any]) -> bool:
        return bool(parsed.get("error"))

    def _take(self, parsed: Mapping[str, Any], kind: str) -> str:
        """`kind` is "message" for a whole document, and "delta" for an event. Returns the new text."""
        text = ""
        self._from_ollama |= parsed.get("system_fingerprint") == OLLAMA_FINGERPRINT
        if isinstance(parsed.get("usage"), dict):
            self._usage = parsed["usage"]
        for choice in parsed["choices"] if kind == "message" else parsed.get("choices") or ():
            self.written += texts_in(choice.get(kind))
            if not choice.get("index"):
                text += self._add(choice.get(kind) or {})
                self.answered |= choice.get(kind) is not None
                self.finish_reason = choice.get("finish_reason") or self.finish_reason
        return text

    def _add(self, message: Mapping[str, Any]) -> str:
        for given in message.get("tool_calls") or ():
            empty = {"id": given.get("id"), "type": "function", "function": {"name": "", "arguments": ""}}
            call = self.calls.setdefault(given.get("index", given.get("id")), empty)
            for name in ("name", "arguments"):
                piece = (given.get("function") or {}).get(name) or ""
                call["function"][name] += piece if isinstance(piece, str) else json.dumps(piece)
        content = message.get("content") or message.get("refusal") or ""
        return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def texts_in(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [
            item for name, item in value.items() if name not in ("role", "id", "type", "signature", "encrypted_content")
        ]
    if isinstance(value, list):
        return [text for item in value for text in texts_in(item)]
    return [value] if isinstance(value, str) and value else []
