"""Memory for Pydantic AI: a capability that keeps the history and adds context."""

import asyncio
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from erstwhile._chat.placing import beside, shares
from erstwhile._context.carrying import Placed
from erstwhile._errors import MissingExtra
from erstwhile._inputs import checks
from erstwhile._inputs.messages import DEFAULT_CONVERSATION
from erstwhile._tools import encodable
from erstwhile._types import Message
from erstwhile._user import User
from erstwhile.integrations import _shared
from erstwhile.integrations._attachments import (
    Attachment,
    Part,
    attachments_of,
    embedded,
    linked,
    uploaded,
    with_attachments,
)
from erstwhile.integrations._originals import original_of, with_original
from erstwhile.integrations._shared import AnyUser, Fields, Placement

try:
    from pydantic_ai import AgentRunResult, RunContext
    from pydantic_ai import messages as native
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.models import ModelRequestContext
    from pydantic_core import PydanticSerializationError
except ImportError as error:
    raise MissingExtra.named("pydantic-ai", "The Pydantic AI adapter") from error

__all__ = ["ErstwhileMemory"]

_FRAMEWORK = "pydantic_ai"
_HISTORY_FROM = "history_from"


@dataclass
class ErstwhileMemory(AbstractCapability[Any]):
    """Gives each request the conversation so far and what else the reply needs, and stores each run that succeeds.

    `user` and `conversation` may be functions of the RunContext. A run without `message_history` gets the newest
    stored turns within `history_tokens`. `budget` is the most tokens of other memory in a prompt. That opens the user
    message, and stays there in later prompts while the budget, and `carry` more tokens, have room. With
    `placement="system"`, it follows the instructions.
    """

    user: AnyUser | Callable[[RunContext[Any]], AnyUser]
    _: KW_ONLY
    conversation: str | Callable[[RunContext[Any]], str] = DEFAULT_CONVERSATION
    budget: int = 2000
    carry: int | None = None
    history_tokens: int = 4000
    placement: Placement = "user"

    def __post_init__(self) -> None:
        if not callable(self.user):
            _shared.sync_user(self.user)
        if not callable(self.conversation):
            checks.name("conversation", self.conversation)
        _shared.checked_budget(self.budget)
        _shared.checked_placement(self.placement)
        _shared.checked_carry(self.carry)
        checks.count("history_tokens", self.history_tokens)

    @classmethod
    def get_serialization_name(cls) -> str | None:
        return None

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        # Only the request is changed, so that the run's own messages hold no copy of memory.
        messages, memory = await asyncio.to_thread(self._remembered, ctx, request_context.messages)
        parameters = request_context.model_request_parameters
        if memory and self.placement == "user" and (opened := _with_memory(messages, memory)):
            messages = opened
        elif memory:
            parts = [*(parameters.instruction_parts or ()), native.InstructionPart(memory.passing, dynamic=True)]
            parameters = replace(parameters, instruction_parts=parts)
        return replace(request_context, messages=messages, model_request_parameters=parameters)

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        await asyncio.to_thread(self._store, ctx, result)
        return result

    def _place(self, ctx: RunContext[Any]) -> tuple[User, str]:
        conversation = self.conversation(ctx) if callable(self.conversation) else self.conversation
        user = self.user(ctx) if callable(self.user) else self.user
        return _shared.sync_user(user), checks.name("conversation", conversation)

    def _remembered(
        self, ctx: RunContext[Any], messages: list[native.ModelMessage]
    ) -> tuple[list[native.ModelMessage], Placed]:
        user, conversation = self._place(ctx)
        if not any(isinstance(m, native.ModelResponse) and m.run_id != ctx.run_id for m in messages):
            messages = _after(_restored(self._history(user, conversation)), messages)
        said = [fields for message in messages for fields, _ in _said(message)]
        carry = _shared.checked_carry(self.carry, self.placement)
        return messages, _shared.memory_for(user, said, conversation=conversation, budget=self.budget, carry=carry)

    def _history(self, user: User, conversation: str) -> list[Message]:
        """It starts where the last turn's did, so that a prompt cache hits, and is halved when that no longer fits."""
        history = user.history(conversation, max_tokens=self.history_tokens)
        start = next((m.metadata[_HISTORY_FROM] for m in reversed(history) if _HISTORY_FROM in m.metadata), None)
        sequences = [message.sequence for message in history]
        if start in sequences:
            return history[sequences.index(start) :]
        if not isinstance(start, int) or start > sequences[0]:
            return history
        half = user.history(conversation, max_tokens=self.history_tokens // 2)
        return half if any(message.role == "user" for message in half) else history

    def _store(self, ctx: RunContext[Any], result: AgentRunResult[Any]) -> None:
        user, conversation = self._place(ctx)
        new, everything = result.new_messages(), result.all_messages()
        said = [pair for message in new for pair in _said(message)]
        # A run may take its prompt from the end of the history that it was given.
        for message in reversed(everything[: len(everything) - len(new)]):
            if isinstance(message, native.ModelResponse):
                break
            said[:0] = [pair for pair in _said(message) if pair[0]["role"] == "user"]
        kept = [_kept(fields, message, conversation) for fields, message in said]
        if kept and (history := self._history(user, conversation)):
            kept[-1]["metadata"] = kept[-1].get("metadata", {}) | {_HISTORY_FROM: history[0].sequence}
        _shared.store(user, conversation, kept)


def _with_memory(messages: Sequence[native.ModelMessage], memory: Placed) -> list[native.ModelMessage] | None:
    """None if the user has said nothing."""
    opened: list[Any] = list(messages)
    questions = [
        (index, place, part)
        for index, message in enumerate(messages)
        for place, part in enumerate(message.parts)
        if isinstance(part, native.UserPromptPart)
    ]
    for (index, place, part), carried, passing in shares(questions, memory):
        content = beside(part.content, carried, passing, str, lambda item: isinstance(item, native.CachePoint))
        parts = list(opened[index].parts)
        parts[place] = replace(part, content=content)
        opened[index] = replace(opened[index], parts=parts)
    return opened if questions else None


def _kept(fields: Fields, message: native.ModelMessage, conversation: str) -> Fields:
    attachments = list(_attachments(message))
    try:
        original = json.loads(native.ModelMessagesTypeAdapter.dump_json([message]))[0]
    except PydanticSerializationError:
        _shared.log.warning("Pydantic AI can't serialise a message, so it will not come back exactly as it was.")
        return with_attachments(fields, attachments)
    # Parts carry their own times, so this id is the same only when the same message is sent again.
    id = _shared.stable_id(conversation, original["parts"], original.get("timestamp"))
    return with_original(fields, _FRAMEWORK, original, attachments) | {"id": id}


def _attachments(message: native.ModelMessage) -> Iterator[Part]:
    for part in message.parts:
        if not isinstance(part, native.UserPromptPart | native.FilePart) or isinstance(part.content, str):
            continue
        for item in [part.content] if isinstance(part, native.FilePart) else part.content:
            if isinstance(item, native.BinaryContent):
                yield embedded(item.data, item.media_type)
            elif isinstance(item, native.FileUrl):
                yield linked(item.url, is_image=isinstance(item, native.ImageUrl))
            elif isinstance(item, native.UploadedFile):
                yield uploaded(item.file_id)


def _said(message: native.ModelMessage) -> Iterator[tuple[Fields, native.ModelMessage]]:
    """Our form of each thing said, and the framework's. System prompts and instructions are the agent's own."""
    if isinstance(message, native.ModelResponse):
        calls = [_shared.tool_call(c.tool_call_id, c.tool_name, c.args_as_json_str()) for c in message.tool_calls]
        yield {"role": "assistant", "content": message.text or "", "tool_calls": calls}, message
        return
    for part in message.parts:
        if isinstance(part, native.UserPromptPart):
            items = [part.content] if isinstance(part.content, str) else part.content
            texts = (item.content if isinstance(item, native.TextContent) else item for item in items)
            fields = {"role": "user", "content": "\n".join(text for text in texts if isinstance(text, str))}
        elif isinstance(part, native.BaseToolReturnPart):
            fields = {"role": "tool", "content": part.model_response_str(), "tool_call_id": part.tool_call_id}
        else:
            continue
        yield fields, native.ModelRequest(parts=[part])


def _restored(stored: Sequence[Message]) -> list[native.ModelMessage]:
    """From the first of the user's messages, and without calls or results that lack their other half."""
    start = next((index for index, message in enumerate(stored) if message.role == "user"), len(stored))
    answered = {message.tool_call_id for message in stored[start:]}
    called: dict[str, str] = {}
    restored: list[native.ModelMessage] = []
    for message in stored[start:]:
        calls = _shared.calls_of(message)
        if any(id not in answered for id, _, _ in calls) or (
            message.role == "tool" and message.tool_call_id not in called
        ):
            continue
        called |= {id: name for id, name, _ in calls}
        one = _native(message, called)
        if isinstance(one, native.ModelRequest) and restored and isinstance(restored[-1], native.ModelRequest):
            one = native.ModelRequest(parts=[*restored.pop().parts, *one.parts])
        if one.parts:
            restored.append(one)
    return restored


def _native(message: Message, tool_names: dict[str, str]) -> native.ModelMessage:
    if (original := original_of(message, _FRAMEWORK)) is not None:
        return native.ModelMessagesTypeAdapter.validate_json(json.dumps([original]))[0]
    text = encodable(message.text)
    if message.role == "assistant":
        calls = [native.ToolCallPart(name, arguments, id) for id, name, arguments in _shared.calls_of(message)]
        return native.ModelResponse(parts=[native.TextPart(text), *calls] if text else calls)
    if message.role == "tool":
        id = message.tool_call_id or ""
        return native.ModelRequest(parts=[native.ToolReturnPart(tool_names[id], text, id)])
    files = [_native_file(attachment) for attachment in attachments_of(message)]
    prompt = native.UserPromptPart([*filter(None, [text]), *files] if files else text)
    return native.ModelRequest(parts=[prompt] if message.role == "user" else [])


def _native_file(attachment: Attachment) -> native.UserContent:
    """Pydantic AI would download a linked file, and any stored message could name one, so that stays a link."""
    if attachment.url.startswith("data:"):
        try:
            return native.BinaryContent.from_data_uri(attachment.url)
        except ValueError:
            return "[an attachment that can't be read]"
    return native.ImageUrl(attachment.url) if attachment.is_image else attachment.url


def _after(history: list[native.ModelMessage], run: list[native.ModelMessage]) -> list[native.ModelMessage]:
    """The run's messages after the history, with its system prompt still first."""
    if not history or not run or not isinstance(first := run[0], native.ModelRequest):
        return run
    system = [part for part in first.parts if isinstance(part, native.SystemPromptPart)]
    rest = [part for part in first.parts if not isinstance(part, native.SystemPromptPart)]
    opening = native.ModelRequest(parts=[*system, *history[0].parts])
    return [opening, *history[1:], replace(first, parts=rest), *run[1:]]
