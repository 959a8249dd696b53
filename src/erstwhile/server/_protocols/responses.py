"""OpenAI's Responses API."""

import itertools
import time
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from erstwhile._chat.openai_form import in_openai_form
from erstwhile._chat.placing import with_memory
from erstwhile._context.carrying import Placed
from erstwhile._errors import InvalidInput
from erstwhile._inputs.messages import ROLES
from erstwhile._inputs.shapes import as_fields
from erstwhile._models.llm_chunks import Reply, texts_in
from erstwhile._types import ChatMessage, Completion, text_of
from erstwhile.server._failures import Refusal
from erstwhile.server._protocols.base import PassedOn, Protocol
from erstwhile.server._streams import event


class ResponseItem(PassedOn):
    type: str | None = None
    role: str | None = None
    content: str | list[dict[str, Any]] | None = None
    output: str | list[dict[str, Any]] | dict[str, Any] | None = None


class ResponseRequest(PassedOn):
    """Every other field goes to the LLM as it is."""

    input: str | list[ResponseItem] | None = None
    instructions: str | None = None
    model: str | None = Field(None, description="A flow's id chooses that flow and its model. Any other is passed on.")
    user: str | None = Field(None, description="Whose memory. It is not passed on.")
    safety_identifier: str | None = Field(None, description="Stands in for `user`.")
    previous_response_id: str | None = Field(None, description="Continues the conversation of that response.")
    conversation: str | dict[str, Any] | None = Field(None, description="The provider's conversation.")
    background: bool | None = Field(None, description="Not served.")
    stream: bool | None = None


def _as_messages(items: Iterable[Mapping[str, Any]]) -> list[ChatMessage]:
    """A kind of item that is not known here still passes to the model."""
    found = []
    for item in items:
        fields = as_fields({"type": "message" if item.get("role") else "item_reference"} | _given(item))
        if fields.get("role") in ROLES:
            found.append(
                {name: fields[name] for name in ("role", "content", "tool_calls", "tool_call_id") if name in fields}
            )
    return in_openai_form(found)


def _given(item: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in item.items() if value is not None}


@dataclass
class _Reply(Reply):
    what = "response"
    usage_names = ("input_tokens", "output_tokens")

    def __post_init__(self) -> None:
        self._items: list[Mapping[str, Any]] = []

    def _is_error(self, parsed: Mapping[str, Any]) -> bool:
        return parsed.get("type") in ("error", "response.failed") or bool(parsed.get("error"))

    def _take(self, parsed: Mapping[str, Any], kind: str) -> str:
        if kind == "delta":
            self.written += texts_in(parsed.get("delta"))
            if parsed.get("type") == "response.output_item.done":
                self._items.append(parsed["item"])
            if parsed.get("type") not in ("response.completed", "response.incomplete"):
                return ""
            parsed, self.ended = parsed["response"], True
        # Some servers leave out of the last event what they have streamed.
        items = parsed["output"] or self._items
        said = [message for message in _as_messages(items) if message["role"] == "assistant"]
        self.calls = dict(enumerate(call for message in said for call in message.get("tool_calls") or ()))
        self.id, self._usage, self.finish_reason = parsed.get("id"), parsed.get("usage") or {}, "stop"
        self.written += [] if self.written else texts_in(said)
        return "\n".join(filter(None, (text_of(message.get("content")) for message in said)))


class Responses(Protocol):
    route = "/responses"
    count_route = "/responses/input_tokens"
    reply = _Reply
    max_tokens = "max_output_tokens"
    definitions = ("tools", "text")

    def __init__(self, request: ResponseRequest) -> None:
        super().__init__(request)
        if request.background:
            raise InvalidInput(
                "A response in the background can't be stored. Leave `background` out, and use `stream`."
            )
        self.user = next(filter(None, [self.body.pop(name, None) for name in ("user", "safety_identifier")]), None)
        self.previous_id, named = request.previous_response_id, request.conversation
        self.conversation = named.get("id") if isinstance(named, dict) else named
        given = self.body.get("input") or []
        self._items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        self.own_id, self._item_id = f"resp_{uuid.uuid4().hex}", f"msg_{uuid.uuid4().hex}"
        self._place = {"item_id": self._item_id, "output_index": 0, "content_index": 0}
        self._began, self._numbers = int(time.time()), itertools.count()

    def messages(self) -> list[ChatMessage]:
        system = [{"role": "system", "content": text}] if (text := self.body.get("instructions")) else []
        return [*system, *_as_messages(self._items)]

    def with_memory(self, memory: Placed) -> dict[str, Any]:
        return self.body | ({"input": with_memory(self._items, memory, "input_text")} if memory else {})

    def count(self, tokens: int) -> dict[str, Any]:
        return {"object": "response.input_tokens"} | super().count(tokens)

    def document(self, completion: Completion) -> dict[str, Any]:
        sent, received = completion.prompt_tokens or 0, completion.completion_tokens or 0
        usage = {
            "input_tokens": sent,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": received,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": sent + received,
        }
        return self._response("completed") | {"output": [self._item(completion.text)], "usage": usage}

    def opening(self) -> str:
        return (
            self._event("response.created", response=self._response("in_progress"))
            + self._event("response.output_item.added", output_index=0, item=self._item(None))
            + self._event("response.content_part.added", **self._place, part=_text_part(""))
        )

    def piece(self, text: str) -> str:
        return self._event("response.output_text.delta", **self._place, delta=text, logprobs=[])

    def closing(self, completion: Completion) -> str:
        return (
            self._event("response.output_text.done", **self._place, text=completion.text, logprobs=[])
            + self._event("response.content_part.done", **self._place, part=_text_part(completion.text))
            + self._event("response.output_item.done", output_index=0, item=self._item(completion.text))
            + self._event("response.completed", response=self.document(completion))
        )

    def error_frame(self, refusal: Refusal) -> str:
        # The reference has the fields at the top, but OpenAI's clients only raise for those under `error`.
        detail = {"param": None} | refusal.detail()
        return event("error", {**detail, "type": "error", "sequence_number": next(self._numbers), "error": detail})

    def _event(self, kind: str, **fields: object) -> str:
        return event(kind, {"type": kind, "sequence_number": next(self._numbers), **fields})

    def _response(self, status: str) -> dict[str, Any]:
        return {
            "id": self.own_id,
            "object": "response",
            "created_at": self._began,
            "status": status,
            "model": self.model,
            "previous_response_id": self.previous_id,
            "output": [],
            "parallel_tool_calls": False,
            "tool_choice": "none",
            "tools": [],
        }

    def _item(self, text: str | None) -> dict[str, Any]:
        status, content = ("in_progress", []) if text is None else ("completed", [_text_part(text)])
        return {"id": self._item_id, "type": "message", "role": "assistant", "status": status, "content": content}


def _text_part(text: str) -> dict[str, Any]:
    return {"type": "output_text", "text": text, "annotations": []}
