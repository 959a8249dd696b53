"""Memory for the OpenAI Agents SDK: a Session."""

import asyncio
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, cast
from weakref import WeakKeyDictionary

from erstwhile._errors import MissingExtra
from erstwhile._inputs import checks
from erstwhile._inputs.messages import ROLES
from erstwhile._ops import read
from erstwhile._runtime import runtime_of
from erstwhile._types import Message
from erstwhile.integrations import _shared
from erstwhile.integrations._originals import original_of, with_original
from erstwhile.integrations._shared import AnyUser, Fields

try:
    from agents import RunContextWrapper, SessionSettings, TResponseInputItem
    from agents.run_config import CallModelData, ModelInputData
except ImportError as error:
    raise MissingExtra.named("openai-agents", "The OpenAI Agents SDK adapter") from error

__all__ = ["ErstwhileSession"]

_FRAMEWORK = "openai_agents"
_INPUT_ROLES = ("user", "system", "developer")
_Run = RunContextWrapper[Any] | None


class ErstwhileSession:
    """One of a user's conversations as a Session. Each item is a message, and comes back unchanged.

    For long-term memory too, pass `RunConfig(call_model_input_filter=session.add_memory)`; `budget` is the most
    tokens that it may take.
    """

    def __init__(
        self, user: AnyUser, session_id: str, *, budget: int = 2000, session_settings: SessionSettings | None = None
    ) -> None:
        self.session_id = checks.name("session_id", session_id)
        self.session_settings = session_settings
        self._user = _shared.sync_user(user)
        self._budget = _shared.checked_budget(budget)
        # The SDK saves a run's input before it calls the model. It waits here, and goes with the run if that fails.
        self._unanswered = WeakKeyDictionary[RunContextWrapper[Any], list[TResponseInputItem]]()

    async def get_items(self, limit: int | None = None, *, wrapper: _Run = None) -> list[TResponseInputItem]:
        """The newest `limit` items, oldest first."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        limit = checks.optional_count("limit", limit)
        stored = await asyncio.to_thread(self._newest, limit)
        items = [item for message in reversed(stored) for item in _items(message)] + deepcopy(self._waiting(wrapper))
        return items if limit is None else items[max(0, len(items) - limit) :]

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: _Run = None) -> None:
        items = self._waiting(wrapper) + [_checked(item) for item in items]
        if wrapper is not None and all(item.get("role") in _INPUT_ROLES for item in items):
            self._unanswered[wrapper] = items
            return
        await asyncio.to_thread(self._store, items)
        self._waiting(wrapper).clear()

    async def pop_item(self, *, wrapper: _Run = None) -> TResponseInputItem | None:
        """Erase the newest item, with all that was derived from it, and return it."""
        waiting = self._waiting(wrapper)
        return waiting.pop() if waiting else await asyncio.to_thread(self._pop)

    async def clear_session(self, *, wrapper: _Run = None) -> None:
        """Erase the conversation, with all that was derived from it."""
        self._waiting(wrapper).clear()
        await asyncio.to_thread(self._user.forget_conversation, self.session_id)

    async def add_memory(self, call: CallModelData[Any]) -> ModelInputData:
        """A `call_model_input_filter` that puts what the reply needs after the agent's instructions."""
        data = call.model_data
        said = [_fields(item) for item in data.input]
        text = await asyncio.to_thread(
            _shared.memory_for, self._user, said, conversation=self.session_id, budget=self._budget
        )
        return ModelInputData(data.input, "\n\n".join(filter(None, (data.instructions, text))) or None)

    def _waiting(self, run: _Run) -> list[TResponseInputItem]:
        return [] if run is None else self._unanswered.get(run, [])

    def _newest(self, limit: int | None) -> list[Message]:
        return read.latest(runtime_of(self._user), self.session_id, limit)

    def _store(self, items: Sequence[TResponseInputItem]) -> None:
        _shared.store(self._user, self.session_id, [with_original(_fields(item), _FRAMEWORK, item) for item in items])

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
    calls = [
        {"type": "function_call", "call_id": id, "name": name, "arguments": arguments}
        for id, name, arguments in _shared.calls_of(message)
    ]
    return [{"role": message.role, "content": message.text}, *calls] if message.text or not calls else calls
