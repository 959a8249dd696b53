"""Anthropic's Messages API."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from erstwhile._chat.openai_form import in_openai_form
from erstwhile._chat.placing import question_places, shares, with_memory
from erstwhile._context.carrying import Placed
from erstwhile._models.llm_chunks import Reply, texts_in
from erstwhile._parts import tool_call, tool_use
from erstwhile._types import ChatMessage, Completion
from erstwhile.server._failures import Refusal
from erstwhile.server._protocols.base import PassedOn, Protocol
from erstwhile.server._streams import event

_VERSION = "2023-06-01"
_CACHED = ("cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicTurn(PassedOn):
    role: Literal["user", "assistant", "system"]
    content: str | list[dict[str, Any]]


class AnthropicMetadata(PassedOn):
    user_id: str | None = Field(None, description="Whose memory. It is not passed on.")


class AnthropicRequest(PassedOn):
    """Every other field goes to the LLM as it is."""

    messages: list[AnthropicTurn] = Field(min_length=1)
    system: str | list[dict[str, Any]] | None = None
    model: str | None = Field(None, description="A flow's id chooses that flow and its model. Any other is passed on.")
    metadata: AnthropicMetadata | None = None
    stream: bool | None = None


def _of_the_client(blocks: Any) -> Any:
    """Without the tools that the provider runs itself, which need no result from the client."""
    if not isinstance(blocks, list):
        return blocks
    return [block for block in blocks if block.get("type") in ("tool_use", "tool_result") or not tool_use(block)]


def _as_blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


@dataclass
class _Reply(Reply):
    what = "message of Anthropic's API"
    usage_names = ("input_tokens", "output_tokens")

    def __post_init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._has_text = False

    def _take(self, parsed: Mapping[str, Any], kind: str) -> str:
        self._count((parsed.get("message") or parsed).get("usage") or {})
        if kind == "message":
            return "".join(self._begin(index, block) for index, block in enumerate(parsed["content"]))
        delta = parsed.get("delta") or {}
        match parsed.get("type"):
            case "content_block_start":
                return self._begin(parsed["index"], parsed["content_block"])
            case "content_block_delta":
                self.written += texts_in(delta)
                if (call := self.calls.get(parsed["index"])) and delta.get("partial_json"):
                    so_far = call["function"]["arguments"]
                    call["function"]["arguments"] = ("" if so_far == "{}" else so_far) + delta["partial_json"]
                return str(delta.get("text") or "")
            case "message_delta":
                self.finish_reason = delta.get("stop_reason") or self.finish_reason
            case "message_stop":
                self.ended = True
        return ""

    def _begin(self, index: int, block: Mapping[str, Any]) -> str:
        self.written += texts_in(block)
        if block["type"] == "tool_use":
            self.calls[index] = tool_call(block["id"], block["name"], block.get("input"))
        if block["type"] != "text":
            return ""
        gap, self._has_text = "\n" if self._has_text else "", True
        return gap + str(block.get("text") or "")

    def _count(self, usage: Mapping[str, Any]) -> None:
        """The input that a cache served or took is counted apart from the rest."""
        self._counts |= {name: count for name, count in usage.items() if type(count) is int}
        self._usage = dict(self._counts)
        if "input_tokens" in self._counts:
            self._usage["input_tokens"] += sum(self._counts.get(name, 0) for name in _CACHED)


class Anthropic(Protocol):
    route = "/messages"
    count_route = "/messages/count_tokens"
    reply = _Reply
    user_field = "metadata.user_id"
    definitions = ("tools", "output_config")

    def __init__(self, request: AnthropicRequest) -> None:
        super().__init__(request)
        metadata = self.body.pop("metadata", None) or {}
        self.user = metadata.pop("user_id", None)
        self.body |= {"metadata": metadata} if metadata else {}
        self._id = f"msg_{uuid.uuid4().hex}"
        # Anthropic caches only up to a mark, so one on the system prompt or the tools takes in no memory.
        blocks = (block for sent in self.body["messages"] for block in _as_blocks(sent["content"]))
        self.is_cached = any(each.get("cache_control") for each in (self.body, *blocks))

    def upstream_headers(self, sent: Mapping[str, str], key: str) -> dict[str, str]:
        passed = {name: sent[name] for name in ("anthropic-version", "anthropic-beta") if sent.get(name, "é").isascii()}
        return {"anthropic-version": _VERSION, **passed, **({"x-api-key": key} if key else {})}

    def messages(self) -> list[ChatMessage]:
        system = [{"role": "system", "content": given}] if (given := self.body.get("system")) else []
        turns = ({"role": sent["role"], "content": _of_the_client(sent["content"])} for sent in self.body["messages"])
        return in_openai_form([*system, *turns])

    def with_memory(self, memory: Placed) -> dict[str, Any]:
        body, messages = dict(self.body), list(self.body["messages"])
        for place, carried, _ in shares(question_places(messages), memory):
            if carried and messages[place]["content"]:  # A question must be the same blocks with a mark and without.
                messages[place] = messages[place] | {"content": _as_blocks(messages[place]["content"])}
        last = messages.pop()
        if memory.passing and body.get("cache_control") and last["role"] == "user" and last["content"]:
            # This asks to cache up to the last block, which would take in memory that the next prompt lacks.
            *others, final = _as_blocks(last["content"])
            last = last | {"content": [*others, {"cache_control": body.pop("cache_control"), **final}]}
        return body | {"messages": with_memory([*messages, last], memory)}

    def document(self, completion: Completion) -> dict[str, Any]:
        content = [{"type": "text", "text": completion.text}]
        return self._message() | {"content": content, "stop_reason": "end_turn", "usage": _usage(completion)}

    def opening(self) -> str:
        block = {"type": "text", "text": ""}
        return _event("message_start", message=self._message()) + _event(
            "content_block_start", index=0, content_block=block
        )

    def piece(self, text: str) -> str:
        return _event("content_block_delta", index=0, delta={"type": "text_delta", "text": text})

    def closing(self, completion: Completion) -> str:
        delta = {"stop_reason": "end_turn", "stop_sequence": None}
        return (
            _event("content_block_stop", index=0)
            + _event("message_delta", delta=delta, usage=_usage(completion))
            + _event("message_stop")
        )

    def error_frame(self, refusal: Refusal) -> str:
        return event("error", refusal.for_anthropic())

    def _message(self) -> dict[str, Any]:
        so_far = {"stop_reason": None, "stop_sequence": None, "usage": _usage(Completion(""))}
        return {"id": self._id, "type": "message", "role": "assistant", "model": self.model, "content": [], **so_far}


def _event(kind: str, **fields: object) -> str:
    return event(kind, {"type": kind, **fields})


def _usage(completion: Completion) -> dict[str, int]:
    return {"input_tokens": completion.prompt_tokens or 0, "output_tokens": completion.completion_tokens or 0}
