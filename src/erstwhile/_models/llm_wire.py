"""The chat completions protocol without any I/O, shared by the blocking and the async client."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal

from erstwhile._errors import InvalidInput, ModelError, ModelUnavailable
from erstwhile._types import ChatMessage, Completion

MAX_REPLY_BYTES = 32_000_000
_LINE_END = re.compile(rb"\r\n|[\r\n]")
_TOO_LONG = re.compile(r"context.(?:length|size|window)|too many tokens|prompt is too long")
_IDENTIFIER = re.compile(r"[a-z][a-z_.]{2,40}")
_REMEDIES = {
    401: "Check the API key.",
    403: "Check that the API key may use this model.",
    404: "Check the model's name, and that the URL ends in /v1.",
    429: "It is over its rate limit or quota; try again later.",
}


@dataclass(frozen=True, slots=True)
class Dialect:
    """The options that a server takes. It starts with the most common, and gives up what the server refuses."""

    limit: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    json: Literal["json_schema", "json_object", "prompt"] = "json_schema"
    stream_usage: bool = True

    def after_refusal(self, status: int, complaint: str, sent: Mapping[str, Any]) -> "Dialect | None":
        """What to try next, or None when the options are not at fault."""
        if status not in (400, 422, 500, 501) or _TOO_LONG.search(complaint):
            return None
        if "max_tokens" in sent and "max_completion_tokens" in complaint:
            return replace(self, limit="max_completion_tokens")
        if "stream_options" in sent and ("stream_options" in complaint or "include_usage" in complaint):
            return replace(self, stream_usage=False)
        if "response_format" in sent and (status < 500 or re.search("response_format|schema|grammar", complaint)):
            return replace(self, json="json_object" if self.json == "json_schema" else "prompt")
        return None


def request_body(
    options: Mapping[str, Any],
    dialect: Dialect,
    messages: Sequence[ChatMessage],
    *,
    max_tokens: int | None,
    schema: Mapping[str, Any] | None,
    stream: bool,
) -> dict[str, Any]:
    body = {**options, "messages": list(messages), "stream": stream}
    if max_tokens is not None:
        body[dialect.limit] = max_tokens
    if stream and dialect.stream_usage:
        body["stream_options"] = {"include_usage": True}
    if schema is not None and dialect.json == "json_schema":
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": dict(schema)}}
    elif schema is not None:
        body["messages"] = asking_for(schema, messages)
        if dialect.json == "json_object":
            body["response_format"] = {"type": "json_object"}
    return body


def asking_for(schema: Mapping[str, Any], messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """The messages with the schema in the system prompt. Many chat templates allow only one, at the start."""
    request = f"Reply with JSON only, of this schema: {json.dumps(dict(schema), separators=(',', ':'))}"
    if messages and messages[0].get("role") == "system" and isinstance(messages[0].get("content"), str):
        return [{**messages[0], "content": f"{messages[0]['content']}\n{request}"}, *messages[1:]]
    return [{"role": "system", "content": request}, *messages]


def encode(body: Mapping[str, Any]) -> bytes:
    try:
        # A lone surrogate becomes "?". Escaped, it would make strict servers refuse the whole request.
        return json.dumps(body, ensure_ascii=False, allow_nan=False).encode(errors="replace")
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"The messages for the LLM can't be written as JSON: {error}") from error


def refusal(who: str, status: int, complaint: str, *, model_named: bool) -> ModelError:
    """The server's own words stay out of the error: they can echo the key or the prompt, and errors are logged."""
    said = f"{who} answered {status}{_codes(complaint)}."
    if _TOO_LONG.search(complaint):
        return ModelError(f"{said} The prompt is too long for the model: lower the budget, or raise its context size.")
    if not model_named and status in (400, 404, 422) and "model" in complaint:
        return ModelUnavailable(f"{said} Name a model, as with ERSTWHILE_LLM_MODEL.")
    if status in _REMEDIES:
        return ModelUnavailable(f"{said} {_REMEDIES[status]}")
    if status >= 500 or status in (402, 408, 409):
        return ModelUnavailable(f"{said} Try again later, or look at the server's log.")
    if status < 400 or status == 405:
        return ModelUnavailable(f"{said} Check the URL; redirects are not followed.")
    return ModelError(f"{said} It refused the request: check the model's name and options.")


def _codes(complaint: str) -> str:
    try:
        error = json.loads(complaint)["error"]
        codes = [error.get("code"), error.get("param")] if isinstance(error.get("code"), str) else [error.get("type")]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""
    plain = [code for code in codes if isinstance(code, str) and _IDENTIFIER.fullmatch(code)]
    return f" ({', '.join(plain)})" if plain else ""


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for, given as a number or a date."""
    from email.utils import parsedate_to_datetime

    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d{1,12}(?:\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * scale
    try:
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
    except (ValueError, OverflowError):
        return None
    return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


class Reply:
    """Builds a reply from the bytes of a response: server-sent events, or one JSON document."""

    def __init__(self, who: str, content_type: str, *, asked_to_stream: bool) -> None:
        self._who = who
        self._events = "event-stream" in content_type or (asked_to_stream and "/json" not in content_type)
        self._pending = bytearray()
        self._size = 0
        self._pieces: list[str] = []
        self._usage: Mapping[str, Any] = {}
        self._finish_reason: str | None = None
        self.ended = False

    @property
    def whole(self) -> bool:
        return self.ended or self._finish_reason is not None

    def feed(self, data: bytes) -> list[str]:
        """The new pieces of text."""
        self._size += len(data)
        if self._size > MAX_REPLY_BYTES:
            raise ModelError(f"{self._who} sent a reply without end. Set max_tokens.")
        self._pending += data
        if not self._events or not _LINE_END.search(data):
            return []
        # Lines are split as bytes, because text splitters also break at U+2028, which a reply may hold.
        *lines, rest = _LINE_END.split(self._pending)
        self._pending = bytearray(rest)
        return [piece for line in lines if (piece := self._event(line))]

    def finish(self) -> list[str | Completion]:
        """Any last piece of text, and then the whole."""
        if not self._events:
            last = self._read(self._pending, "message")
        else:
            complete_line = self._pending.rstrip().endswith((b"}", b"[DONE]"))
            last = self._event(self._pending) if complete_line and not self.whole else ""
            if not self.whole:
                raise ModelUnavailable(f"{self._who} stopped in the middle of its reply. Try again.")
        counts = [self._usage.get(name) for name in ("prompt_tokens", "completion_tokens")]
        prompt, completion = (count if type(count) is int and count >= 0 else None for count in counts)
        whole = Completion("".join(self._pieces), prompt, completion, truncated=self._finish_reason == "length")
        return [last, whole] if last else [whole]

    def _event(self, line: bytes | bytearray) -> str:
        field, _, value = line.partition(b":")
        if field == b"error":
            raise ModelUnavailable(f"{self._who} reported an error during its reply. Look at the server's log.")
        if field != b"data" or not value.strip() or self.ended:
            return ""
        self.ended = value.strip() == b"[DONE]"
        return "" if self.ended else self._read(value, "delta")

    def _read(self, document: bytes | bytearray, part: str) -> str:
        try:
            parsed = json.loads(document)
            if parsed.get("error"):
                raise ModelUnavailable(f"{self._who} reported an error during its reply. Look at the server's log.")
            if isinstance(parsed.get("usage"), dict):
                self._usage = parsed["usage"]
            if part == "delta" and not parsed.get("choices"):
                return ""
            choice = parsed["choices"][0]
            message = (choice.get(part) or {}) if part == "delta" else choice[part]
            content = message.get("content") or message.get("refusal") or ""
            text = content if isinstance(content, str) else "".join(item.get("text", "") for item in content)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError(f"{self._who} sent something that is no chat completion. Check the URL.") from None
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        if self._finish_reason == "content_filter":
            raise ModelError(f"{self._who} withheld its reply: the provider's content filter stopped it.")
        self._pieces.append(text)
        return text
