"""Memory for LlamaIndex: a memory block, and a Memory that feeds it each turn at once."""

import asyncio
from collections.abc import Sequence
from typing import Any, Self

from erstwhile._errors import MissingExtra
from erstwhile._inputs import checks
from erstwhile._inputs.messages import DEFAULT_CONVERSATION
from erstwhile._user import User
from erstwhile.integrations import _shared
from erstwhile.integrations._shared import AnyUser, Fields

try:
    from llama_index.core.base.llms.types import ChatMessage, TextBlock, ToolCallBlock
    from llama_index.core.memory import BaseMemoryBlock, Memory
    from pydantic import PrivateAttr
except ImportError as error:
    raise MissingExtra.named("llamaindex", "The LlamaIndex adapter") from error

__all__ = ["ErstwhileBlock", "ErstwhileMemory"]

_ROLES = {"user": "user", "assistant": "assistant", "chatbot": "assistant", "model": "assistant", "tool": "tool"}


class ErstwhileBlock(BaseMemoryBlock[str]):
    """Adds what the reply needs, in at most `budget` tokens, and stores the messages that it is handed.

    LlamaIndex's own Memory hands a block only what overflows its token limit. ErstwhileMemory hands it every turn.
    """

    _user: User = PrivateAttr()
    _conversation: str = PrivateAttr()
    _budget: int = PrivateAttr()

    def __init__(
        self, user: AnyUser, *, conversation: str = DEFAULT_CONVERSATION, budget: int = 2000, **block_options: Any
    ) -> None:
        super().__init__(**{"name": "erstwhile", **block_options})
        self._user = _shared.sync_user(user)
        self._conversation = checks.name("conversation", conversation)
        self._budget = _shared.checked_budget(budget)

    async def _aget(self, messages: list[ChatMessage] | None = None, **block_kwargs: Any) -> str:
        return await asyncio.to_thread(
            _shared.memory_for, self._user, _said(messages or []), conversation=self._conversation, budget=self._budget
        )

    async def _aput(self, messages: list[ChatMessage]) -> None:
        await asyncio.to_thread(_shared.store, self._user, self._conversation, _said(messages))


class ErstwhileMemory(Memory):
    """LlamaIndex's Memory with an ErstwhileBlock, which gets each turn as soon as the turn has its answer."""

    _turn: list[ChatMessage] = PrivateAttr(default_factory=list)

    @classmethod
    def for_user(
        cls, user: AnyUser, *, conversation: str = DEFAULT_CONVERSATION, budget: int = 2000, **options: Any
    ) -> Self:
        """`options` are those of `Memory.from_defaults`."""
        block = ErstwhileBlock(user, conversation=conversation, budget=budget, accept_short_term_memory=False)
        blocks = [block, *(options.pop("memory_blocks", None) or ())]
        return cls.from_defaults(memory_blocks=blocks, **options)  # type: ignore[return-value]

    async def aput(self, message: ChatMessage) -> None:
        await self.aput_messages([message])

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        # A new question means that the one before it, if it is still waiting, got no answer.
        asks_anew = bool(messages) and messages[0].role == "user"
        self._turn = [*([] if asks_anew else self._turn), *messages]
        said = _said(self._turn)
        if said and said[-1]["role"] == "assistant" and not said[-1]["tool_calls"]:
            turn, self._turn = self._turn, []
            for block in self.memory_blocks:
                if isinstance(block, ErstwhileBlock) and not block.accept_short_term_memory:
                    await block.aput(turn)
        await super().aput_messages(messages)

    async def aset(self, messages: list[ChatMessage]) -> None:
        """History that is sent again is not stored again, but a question at its end waits for its answer."""
        self._turn = messages[-1:] if messages and messages[-1].role == "user" else []
        await super().aset(messages)

    async def areset(self, status: Any = None) -> None:
        """Empties the short-term history alone. To erase what is stored, use `user.forget_conversation`."""
        self._turn = []
        await super().areset(status)


def _said(messages: Sequence[ChatMessage]) -> list[Fields]:
    return [_fields(message) for message in messages if message.role.value in _ROLES]


def _fields(message: ChatMessage) -> Fields:
    role = _ROLES[message.role.value]
    texts = [block.text for block in message.blocks if isinstance(block, TextBlock)]
    # With insert_method="user", LlamaIndex puts memory into the user's message as a block of its own.
    fields: Fields = {"role": role, "content": "\n".join(text for text in texts if not _is_memory(text))}
    if role == "tool":
        return fields | {"tool_call_id": message.additional_kwargs.get("tool_call_id") or None}
    return fields | {"tool_calls": _calls(message)}


def _is_memory(text: str) -> bool:
    return text.lstrip().startswith("<memory>") and text.rstrip().endswith("</memory>")


def _calls(message: ChatMessage) -> list[dict[str, Any]]:
    blocks = [block for block in message.blocks if isinstance(block, ToolCallBlock)]
    if blocks:
        return [_shared.tool_call(block.tool_call_id, block.tool_name, block.tool_kwargs) for block in blocks]
    # Older LLM classes keep their provider's own objects here.
    calls = [
        c.model_dump() if hasattr(c, "model_dump") else c for c in message.additional_kwargs.get("tool_calls") or ()
    ]
    return [_provider_call(call) for call in calls if isinstance(call, dict)]


def _provider_call(call: dict[str, Any]) -> dict[str, Any]:
    function = call.get("function") or call
    name = function.get("name") or call.get("tool_name", "")
    arguments = next((function[key] for key in ("arguments", "input", "args", "tool_kwargs") if key in function), "{}")
    return _shared.tool_call(call.get("id") or call.get("tool_id"), name, arguments)
