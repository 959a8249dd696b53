"""Memory for the OpenAI Agents SDK: a Session."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary

from erstwhile._chat.placing import newest_question, with_memory
from erstwhile._errors import MissingExtra
from erstwhile._inputs import checks
from erstwhile._inputs.messages import ROLES
from erstwhile._ops import read
from erstwhile._runtime import runtime_of
from erstwhile._types import Message
from erstwhile.integrations import _shared
from erstwhile.integrations._attachments import Attachment, Part, attachments_of, linked, uploaded
from erstwhile.integrations._openai_agents_run import running_agents
from erstwhile.integrations._originals import original_of, with_original
from erstwhile.integrations._shared import AnyUser, Fields, Placement

try:
    from agents import RunContextWrapper, SessionSettings, TResponseInputItem
    from agents.run_config import CallModelData, ModelInputData
except ImportError as error:
    raise MissingExtra.named("openai-agents", "The OpenAI Agents SDK adapter") from error

__all__ = ["ErstwhileSession"]

_FRAMEWORK = "openai_agents"
_INPUT_ROLES = ("user", "system", "developer")
_Run = RunContextWrapper[Any] | None
# How far back a resumed run looks for the part of its turn that is stored.
_LOOK_BACK = 200


class _ModelCall(NamedTuple):
    """`turn` is the question and the steps so far."""

    turn: list[TResponseInputItem]
    agent: Any


class ErstwhileSession:
    """One of a user's conversations as a Session. Each item is a message, and comes back unchanged.

    For long-term memory too, pass `RunConfig(call_model_input_filter=session.add_memory)`; `budget` is the most
    tokens of it in a prompt. It opens the user message, and stays there in later prompts while the budget, and `carry`
    more tokens, have room. With `placement="system"`, it follows the instructions.
    """

    def __init__(
        self,
        user: AnyUser,
        session_id: str,
        *,
        budget: int = 2000,
        carry: int | None = None,
        placement: Placement = "user",
        session_settings: SessionSettings | None = None,
    ) -> None:
        self.session_id = checks.name("session_id", session_id)
        self.session_settings = session_settings
        self._user = _shared.sync_user(user)
        self._budget = _shared.checked_budget(budget)
        self._placement = _shared.checked_placement(placement)
        self._carry = _shared.checked_carry(carry, placement)
        # The SDK saves a run step by step. The steps wait here for the answer, and go with the run if that fails.
        self._unanswered = WeakKeyDictionary[RunContextWrapper[Any], list[TResponseInputItem]]()
        self._last_call: _ModelCall | None = None

    async def get_items(self, limit: int | None = None, *, wrapper: _Run = None) -> list[TResponseInputItem]:
        """The newest `limit` items, oldest first."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        limit = checks.optional_count("limit", limit)
        stored = await asyncio.to_thread(self._newest, limit)
        items = [item for message in reversed(stored) for item in _items(message)] + deepcopy(self._waiting(wrapper))
        return items if limit is None else items[max(0, len(items) - limit) :]

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: _Run = None) -> None:
        new = [_checked(item) for item in items]
        if wrapper is None or not new:
            return await asyncio.to_thread(self._store, new)
        if _is_input(new[-1]):
            self._unanswered[wrapper] = self._waiting(wrapper) + new
            return None
        # The SDK tells the input filter which agent runs, and the session only what was asked.
        asked, call, self._last_call = _turn(wrapper.turn_input), self._last_call, None
        call = call if call and call.turn[:1] == asked[:1] else None
        if wrapper not in self._unanswered and not any(map(_is_input, new)):
            # A resumed run: what was waiting has gone with the run that stopped.
            self._unanswered[wrapper] = await asyncio.to_thread(self._not_stored, call.turn if call else asked)
        turn = self._waiting(wrapper) + new
        agents = [call.agent] if call else running_agents()
        if not (agents and _ends_with_all_outputs(new)) or any(_may_end_with(agent, new) for agent in agents):
            await asyncio.to_thread(self._store, turn)
            turn = []
        self._unanswered[wrapper] = turn
        return None

    async def pop_item(self, *, wrapper: _Run = None) -> TResponseInputItem | None:
        """Erase the newest item, with all that was derived from it, and return it."""
        waiting = self._waiting(wrapper)
        return waiting.pop() if waiting else await asyncio.to_thread(self._pop)

    async def clear_session(self, *, wrapper: _Run = None) -> None:
        """Erase the conversation, with all that was derived from it."""
        self._waiting(wrapper).clear()
        await asyncio.to_thread(self._user.forget_conversation, self.session_id)

    async def add_memory(self, call: CallModelData[Any]) -> ModelInputData:
        """A `call_model_input_filter` that adds what the reply needs."""
        items, instructions = list(call.model_data.input), call.model_data.instructions
        self._last_call = _ModelCall(_turn(items), call.agent)
        said = [_fields(item) for item in items]
        memory = await asyncio.to_thread(
            _shared.memory_for, self._user, said, conversation=self.session_id, budget=self._budget, carry=self._carry
        )
        if self._placement == "user" and newest_question(items) is not None:
            opened = with_memory(items, memory, "input_text")
            return ModelInputData(cast(list[TResponseInputItem], opened), instructions)
        return ModelInputData(items, "\n\n".join(filter(None, (instructions, memory.passing))) or None)

    def _waiting(self, run: _Run) -> list[TResponseInputItem]:
        return [] if run is None else self._unanswered.get(run, [])

    def _newest(self, limit: int | None) -> list[Message]:
        return read.latest(runtime_of(self._user), self.session_id, limit)

    def _store(self, items: Sequence[TResponseInputItem]) -> None:
        kept = [with_original(_fields(item), _FRAMEWORK, item, list(_attachments(item))) for item in items]
        _shared.store(self._user, self.session_id, kept)

    def _not_stored(self, items: Sequence[TResponseInputItem]) -> list[TResponseInputItem]:
        masked = runtime_of(self._user).secrets.masked

        def gist(item: Mapping[str, Any]) -> tuple[object, ...]:
            fields = _fields(item)
            return fields["role"], item.get("call_id") or masked(fields["content"]) or item.get("id")

        stored = [gist(item) for message in self._newest(len(items) + _LOOK_BACK) for item in _items(message)]
        return [_checked(item) for item in items if gist(item) not in stored]

    def _pop(self) -> TResponseInputItem | None:
        while newest := self._newest(1):
            # Nothing is erased when another caller has just popped the same one.
            if self._user.forget_message(newest[0].id):
                *earlier, last = _items(newest[0])
                self._store(earlier)
                return cast(TResponseInputItem, last)
        return None


def _checked(item: object) -> TResponseInputItem:
    dump = getattr(item, "model_dump", None)
    return cast(TResponseInputItem, checks.json_object("An item", dump(exclude_unset=True) if dump else item))


def _is_input(item: Mapping[str, Any]) -> bool:
    return item.get("role") in _INPUT_ROLES


def _turn(items: Sequence[TResponseInputItem]) -> list[TResponseInputItem]:
    """The last question, and all after it."""
    return list(items[_shared.question_span([str(item.get("role")) for item in items]).start :])


def _ends_with_all_outputs(items: Sequence[Mapping[str, Any]]) -> bool:
    """A call without its output means that the run pauses for approval, and may go on in another process."""
    kinds = [str(item.get("type")) for item in items]
    outputs = [item.get("call_id") for item, kind in zip(items, kinds, strict=True) if kind.endswith("_output")]
    answered = all(item["call_id"] in outputs for item in items if item.get("call_id"))
    return answered and kinds[-1].endswith("_call_output") and "mcp_approval_request" not in kinds


def _may_end_with(agent: Any, step: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the output of one of this step's tools may be the agent's answer."""
    behavior = getattr(agent, "tool_use_behavior", None)
    if not isinstance(behavior, dict):
        return bool(behavior != "run_llm_again")
    # A step that was resumed has the outputs alone. A name may be given with its namespace.
    called = {str(item["name"]).rpartition(".")[2] for item in step if "name" in item}
    return not called or any(name.rpartition(".")[2] in called for name in behavior.get("stop_at_tool_names", ()))


def _attachments(item: Mapping[str, Any]) -> Iterator[Part]:
    content = item.get("content", item.get("output"))
    for part in content if isinstance(content, list) else ():
        match part:
            case {"type": "input_image", "image_url": str(url)}:
                yield linked(url, is_image=True)
            case {"type": "input_file", "file_data": str(url)} | {"type": "input_file", "file_url": str(url)}:
                yield linked(url, is_image=False, name=part.get("filename"))
            case {"type": "input_image" | "input_file", "file_id": str(id)}:
                yield uploaded(id)
            case {"type": "input_audio", "input_audio": dict()}:
                yield part


def _fields(item: Mapping[str, Any]) -> Fields:
    if item.get("role") in ROLES:
        return {"role": item["role"], "content": _text(item.get("content"))}
    kind, call = str(item.get("type")), item.get("call_id") or None
    if kind.endswith("_output"):
        return {"role": "tool", "content": _text(item.get("output")), "tool_call_id": call}
    if call:
        arguments = item.get("arguments", item.get("input", {}))
        calls = [_shared.tool_call(call, item.get("name", kind), arguments)]
        return {"role": "assistant", "content": "", "tool_calls": calls}
    return {"role": "assistant", "content": ""}


def _text(content: object) -> str:
    if isinstance(content, list):
        texts = (part.get("text", part.get("refusal")) for part in content if isinstance(part, dict))
        return "\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def _items(message: Message) -> list[Any]:
    """One item, unless the message came from elsewhere and holds tool calls."""
    if (original := original_of(message, _FRAMEWORK)) is not None:
        return [original]
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": message.text}]
    if message.role == "user" and (files := [_input_file(attachment) for attachment in attachments_of(message)]):
        words = [{"type": "input_text", "text": message.text}] if message.text else []
        return [{"role": "user", "content": [*words, *files]}]
    calls = [
        {"type": "function_call", "call_id": id, "name": name, "arguments": arguments}
        for id, name, arguments in _shared.calls_of(message)
    ]
    return [{"role": message.role, "content": message.text}, *calls] if message.text or not calls else calls


def _input_file(attachment: Attachment) -> dict[str, Any]:
    if attachment.is_image:
        return {"type": "input_image", "image_url": attachment.url, "detail": "auto"}
    if attachment.url.startswith("data:audio/"):
        return {"type": "input_text", "text": "[a recording, which the Responses API does not take]"}
    if attachment.url.startswith("data:"):
        return {"type": "input_file", "file_data": attachment.url, "filename": attachment.name or "file"}
    return {"type": "input_file", "file_url": attachment.url}
