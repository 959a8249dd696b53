"""Memory for LlamaIndex: a memory block, and a Memory that feeds it each turn at once."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from io import IOBase
from typing import Any, Self, cast

from erstwhile._chat.placing import shares
from erstwhile._context.carrying import Placed
from erstwhile._errors import MissingExtra
from erstwhile._inputs import checks
from erstwhile._inputs.messages import DEFAULT_CONVERSATION
from erstwhile._user import User
from erstwhile.integrations import _shared
from erstwhile.integrations._attachments import Part, embedded, linked, with_attachments
from erstwhile.integrations._shared import AnyUser, Fields

try:
    from llama_index.core.base.llms.types import (
        AudioBlock,
        ChatMessage,
        DocumentBlock,
        ImageBlock,
        MessageRole,
        TextBlock,
        ToolCallBlock,
        VideoBlock,
    )
    from llama_index.core.memory import BaseMemoryBlock, InsertMethod, Memory
    from llama_index.core.storage.chat_store.base_db import MessageStatus
    from pydantic import PrivateAttr
except ImportError as error:
    raise MissingExtra.named("llamaindex", "The LlamaIndex adapter") from error

__all__ = ["ErstwhileBlock", "ErstwhileMemory"]

_ROLES = {"user": "user", "assistant": "assistant", "chatbot": "assistant", "model": "assistant", "tool": "tool"}


@dataclass
class _Carrying:
    """What ErstwhileMemory tells its block. The block answers in `texts`, with one for each question."""

    block: object
    most: int | None
    history: Sequence[ChatMessage]
    texts: Sequence[str] = ()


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

    async def _aget(
        self, messages: list[ChatMessage] | None = None, carrying: _Carrying | None = None, **block_kwargs: Any
    ) -> str:
        """LlamaIndex puts what this returns in one place, so only ErstwhileMemory can carry memory."""
        carrying = carrying if carrying and carrying.block is self else _Carrying(self, 0, messages or [])
        memory = await asyncio.to_thread(
            _shared.memory_for,
            self._user,
            _said(carrying.history),
            conversation=self._conversation,
            budget=self._budget,
            carry=carrying.most,
        )
        carrying.texts = memory.carried
        return memory.passing

    async def _aput(self, messages: list[ChatMessage]) -> None:
        said = (with_attachments(_fields(m), _attachments(m)) for m in messages if m.role.value in _ROLES)
        await asyncio.to_thread(_shared.store, self._user, self._conversation, said)


class ErstwhileMemory(Memory):
    """LlamaIndex's Memory with an ErstwhileBlock, which gets each turn as soon as the turn has its answer."""

    carry: int | None = 0
    _turn: list[ChatMessage] = PrivateAttr(default_factory=list)

    @classmethod
    def for_user(
        cls,
        user: AnyUser,
        *,
        conversation: str = DEFAULT_CONVERSATION,
        budget: int = 2000,
        carry: int | None = None,
        **options: Any,
    ) -> Self:
        """`options` are those of `Memory.from_defaults`, except that `insert_method` is "user" unless it is given.

        Memory stays beside its question in later prompts while the budget has room. `carry` adds to that room, as far
        as `token_limit` allows.
        """
        carry = _shared.checked_carry(carry)
        options.setdefault("insert_method", "user")
        block = ErstwhileBlock(user, conversation=conversation, budget=budget, accept_short_term_memory=False)
        blocks = [block, *(options.pop("memory_blocks", None) or ())]
        made = cast(Self, cls.from_defaults(memory_blocks=blocks, **options))
        room = max(0, int(made.token_limit * (1 - made.chat_history_token_ratio)) - budget)
        if made.insert_method == InsertMethod.USER:
            made.carry = carry and min(room, carry)
        return made

    async def aget(self, input: str | ChatMessage | None = None, **block_kwargs: Any) -> list[ChatMessage]:
        history = await self.aget_all(status=MessageStatus.ACTIVE) if self.carry != 0 else []
        newest = next((message.content for message in reversed(history) if message.role == "user"), None)
        # A question that the engine adds only afterwards can't be given memory that stays with it.
        is_asked = newest is not None and input in (None, newest)
        carrying = _Carrying(self.memory_blocks[0], self.carry, history) if is_asked else None
        messages = await super().aget(input, **block_kwargs, carrying=carrying)
        questions = [message for message in messages if message.role == "user"]
        for question, text, _ in shares(questions, Placed(carrying.texts if carrying else ())):
            question.blocks = [TextBlock(text=text), *question.blocks]
        # Some chat engines add the first question only afterwards, and many models refuse two user messages in a row.
        if messages and (last := messages[-1]).role == "user" and last.blocks and all(map(_is_memory, last.blocks)):
            last.role = MessageRole.SYSTEM
        return messages

    async def aput(self, message: ChatMessage) -> None:
        await self.aput_messages([message])

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        messages = list(map(_without_memory, messages))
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
        messages = list(map(_without_memory, messages))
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
    # With insert_method="user", LlamaIndex puts memory into the user's message as a block of its own.
    texts = [block.text for block in message.blocks if isinstance(block, TextBlock) and not _is_memory(block)]
    fields: Fields = {"role": role, "content": "\n".join(texts)}
    if role == "tool":
        return fields | {"tool_call_id": message.additional_kwargs.get("tool_call_id") or None}
    return fields | {"tool_calls": _calls(message)}


def _without_memory(message: ChatMessage) -> ChatMessage:
    """A copy of memory in the short-term history would be sent again after its erasure."""
    own = [block for block in message.blocks if not _is_memory(block)]
    return message if message.role != "user" or own == message.blocks else message.model_copy(update={"blocks": own})


def _is_memory(block: object) -> bool:
    """By the tags that LlamaIndex's own template puts around all memory blocks."""
    text = block.text.strip() if isinstance(block, TextBlock) else ""
    return text.startswith("<memory>") and text.endswith("</memory>")


def _attachments(message: ChatMessage) -> Iterator[Part]:
    resolve: Callable[[], IOBase]
    for block in message.blocks:
        name = None
        if isinstance(block, ImageBlock):
            data, resolve, media_type = block.image, block.resolve_image, block.image_mimetype or "image/*"
        elif isinstance(block, AudioBlock):
            data, resolve, media_type = block.audio, block.resolve_audio, f"audio/{block.format or '*'}"
        elif isinstance(block, VideoBlock):
            data, resolve, media_type = block.video, block.resolve_video, block.video_mimetype or "video/*"
        elif isinstance(block, DocumentBlock):
            data, resolve, name = block.data, block.resolve_document, block.title
            media_type = block.document_mimetype or "application/octet-stream"
        else:
            continue
        try:
            if data or block.path:
                yield embedded(resolve().read(), media_type, name)
            elif block.url:
                yield linked(str(block.url), is_image=isinstance(block, ImageBlock), name=name)
        except (OSError, ValueError) as error:
            _shared.log.warning("An attachment was not stored, because it can't be read: %s", error)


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
