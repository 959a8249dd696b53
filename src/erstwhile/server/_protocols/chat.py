"""OpenAI's chat completions."""

import time
import uuid
from typing import Any, Literal

from pydantic import Field

from erstwhile._chat.placing import with_memory
from erstwhile._context.carrying import Placed
from erstwhile._models.llm_chunks import Reply
from erstwhile._models.llm_endpoint import CHAT_ROUTE
from erstwhile._plain import dumps
from erstwhile._types import ChatMessage, Completion
from erstwhile.server._failures import Refusal
from erstwhile.server._protocols.base import PassedOn, Protocol


class ChatTurn(PassedOn):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] | None = None


class ChatCompletionRequest(PassedOn):
    """Every other field goes to the LLM as it is."""

    messages: list[ChatTurn] = Field(min_length=1)
    model: str | None = Field(None, description="A flow's id chooses that flow and its model. Any other is passed on.")
    user: str | None = Field(None, description="Whose memory. It is not passed on.")
    safety_identifier: str | None = Field(None, description="Stands in for `user`.")
    stream: bool | None = None


class Chat(Protocol):
    route = CHAT_ROUTE
    reply = Reply
    definitions = ("tools", "functions", "response_format")
    end_of_stream = "data: [DONE]\n\n"

    def __init__(self, request: ChatCompletionRequest) -> None:
        super().__init__(request)
        self.user = next(filter(None, [self.body.pop(name, None) for name in ("user", "safety_identifier")]), None)
        self._envelope = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": self.model}

    def messages(self) -> list[ChatMessage]:
        return [sent | {"role": "tool"} if sent["role"] == "function" else sent for sent in self.body["messages"]]

    def with_memory(self, memory: Placed) -> dict[str, Any]:
        return self.body | {"messages": with_memory(self.body["messages"], memory)}

    def document(self, completion: Completion) -> dict[str, Any]:
        message = {"role": "assistant", "content": completion.text}
        sent, received = completion.prompt_tokens or 0, completion.completion_tokens or 0
        return self._envelope | {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received},
        }

    def opening(self) -> str:
        return self._chunk({"role": "assistant"})

    def piece(self, text: str) -> str:
        return self._chunk({"content": text})

    def closing(self, completion: Completion) -> str:
        return self._chunk({}, "stop") + self.end_of_stream

    def error_frame(self, refusal: Refusal) -> str:
        return f"data: {dumps({'error': refusal.detail()})}\n\n"

    def _chunk(self, delta: dict[str, str], finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return f"data: {dumps({**self._envelope, 'object': 'chat.completion.chunk', 'choices': [choice]})}\n\n"
