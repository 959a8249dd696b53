"""Mem0's `Memory` and `AsyncMemory` on Erstwhile, so that switching is a change of import. It needs no extra."""

import asyncio
import uuid
from collections.abc import Callable, Coroutine, Iterator, Mapping
from datetime import datetime
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from erstwhile._errors import InvalidInput, NotFound
from erstwhile._inputs import checks
from erstwhile._memory import Memory as Erstwhile
from erstwhile._ops import erase, revisions
from erstwhile._ops.context import changes_since
from erstwhile._runtime import runtime_of
from erstwhile._types import Hit
from erstwhile._user import User
from erstwhile.integrations import _mem0_inputs as inputs
from erstwhile.integrations import _mem0_items as items
from erstwhile.integrations._mem0_filters import Test, read_filters, scope_of
from erstwhile.integrations._mem0_inputs import ValidationError
from erstwhile.integrations._mem0_items import OWN, Stored
from erstwhile.integrations._shared import Fields, stable_id

__all__ = ["AsyncMemory", "Memory", "ValidationError"]

_Item = dict[str, Any]
_Config = Mapping[str, Any] | Erstwhile | None
_P = ParamSpec("_P")
_T = TypeVar("_T")
_UNSET: Any = object()


class _UnknownMemory(NotFound, ValueError):
    """Mem0's callers catch ValueError."""


class Memory:
    """Mem0's methods and result shapes. A memory is a message, in its speaker's words; no LLM is called.

    `config` is an `erstwhile.Memory`, or a dict with "store" and "namespace" (default: "mem0"). Mem0's own options
    are named in a warning. `erstwhile` is the Memory underneath, with its facts, contexts and timelines.
    """

    def __init__(self, config: _Config = None) -> None:
        self.erstwhile = config if isinstance(config, Erstwhile) else inputs.open_memory(config or {})
        self._owned = self.erstwhile is not config

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        return cls(config_dict)

    def add(
        self,
        messages: str | Mapping[str, Any] | list[Any],
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        timestamp: float | str | datetime | None = None,
        expiration_date: object = None,
        infer: bool = True,
        memory_type: str | None = None,
        prompt: str | None = None,
    ) -> dict[str, list[_Item]]:
        """With `infer`, greetings, tool results and repeats of a memory are left out. `timestamp`: when it was said."""
        scope = scope_of({"user_id": user_id, "agent_id": agent_id, "run_id": run_id})
        if not scope:
            raise ValidationError(
                "At least one of 'user_id', 'agent_id', or 'run_id' must be provided.", "VALIDATION_001"
            )
        if memory_type not in (None, "procedural_memory"):
            raise ValidationError("Invalid 'memory_type'. Leave it out, or pass procedural_memory.", "VALIDATION_002")
        for option in (name for name, value in (("memory_type", memory_type), ("prompt", prompt)) if value):
            inputs.not_honoured(option)
        shared = inputs.read_metadata(metadata) | {name: id for name, id in scope.items() if name != "user_id"}
        if expiration_date is not None:
            shared["expiration_date"] = inputs.read_day(expiration_date)
        at = inputs.read_time("timestamp", shared.pop("created_at", None) if timestamp is None else timestamp)
        owner = scope.get("user_id") or next(f"{name.removesuffix('_id')}:{id}" for name, id in scope.items())
        user, new = self.erstwhile.user(owner), inputs.read_messages(messages, infer=infer)
        if infer:
            new = items.not_yet_known(user, new, shared, at)
        for fields in new:
            own = {"key": items.new_key(), "inferred": bool(infer), "no_user": "user_id" not in scope}
            fields |= {"id": items.message_id(str(own["key"]), 0), "at": at, "metadata": shared | {OWN: own}}
            fields["conversation"] = scope.get("run_id") or scope.get("agent_id") or "mem0"
        added = [Stored(user, message) for message in user.add_many(new)]
        return {"results": [_added(stored, infer=infer) for stored in added]}

    def search(
        self,
        query: str,
        *,
        top_k: int = 20,
        filters: Mapping[str, Any] | None = None,
        threshold: float | None = 0.1,
        rerank: bool = False,
        explain: bool = False,
        reference_date: float | str | datetime | None = None,
        show_expired: bool = False,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        limit: int | None = None,
    ) -> dict[str, list[_Item]]:
        """Best first. `reference_date` is the day that "last week" counts from. Ids and `limit` are as in Mem0 1."""
        if not isinstance(query, str) or not query.strip():
            raise InvalidInput("Invalid query: cannot be empty or whitespace-only.")
        if not 0 <= (checks.optional_number("threshold", threshold) or 0) <= 1:
            raise InvalidInput(f"Invalid threshold: {threshold}. Must be between 0 and 1 (inclusive).")
        if rerank:
            inputs.not_honoured("rerank")
        most, now = _most(top_k, limit), inputs.read_time("reference_date", reference_date)
        scope, test = self._wanted(filters, user_id, agent_id, run_id, show_expired=show_expired)
        within = {name: id for name, id in scope.items() if name != "user_id"} or None
        results: list[_Item] = []
        for user in self._users(scope):
            k = most
            while True:
                hits = user.search(query, k, now=now, metadata=within, min_score=threshold, spaces=())
                # Mem0's callers paste these results into their prompts.
                shown = runtime_of(user).screen().hits(hits, home=None)
                shown = [hit for hit in shown if items.is_memory(hit.message)]
                found = [_scored(user, hit, explain=explain) for hit in shown]
                changes = changes_since(runtime_of(user), [hit.message for hit in shown], runtime_of(user).now(now))
                paired = zip(found, shown, strict=True)
                found = [_noted(item, changes.get(hit.message.id)) for item, hit in paired if test(item)]
                if len(found) >= most or len(hits) < k:
                    break
                k *= 8
            results += found
        return {"results": sorted(results, key=lambda item: -item["score"])[:most]}

    def get_all(
        self,
        *,
        filters: Mapping[str, Any] | None = None,
        top_k: int = 20,
        show_expired: bool = False,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        limit: int | None = None,
    ) -> dict[str, list[_Item]]:
        """The first `top_k` that match, each user's oldest first."""
        scope, test = self._wanted(filters, user_id, agent_id, run_id, show_expired=show_expired)
        listed = (stored.item() for user in self._users(scope) for stored in items.all_of(user))
        return {"results": list(islice(filter(test, listed), _most(top_k, limit)))}

    def get(self, memory_id: str) -> _Item | None:
        place = items.locate(self.erstwhile, memory_id)
        found = items.find(*place) if place else []
        return found[-1].item() if found else None

    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expiration_date: object = _UNSET,
        data: str | None = None,
    ) -> dict[str, str]:
        """`metadata` is merged in. The earlier text stays in `history` until the memory is deleted."""
        text = data if text is None else text
        if text is None and metadata is None and expiration_date is _UNSET:
            raise InvalidInput("At least one of text, metadata, or expiration_date must be provided.")
        if text is not None and not checks.text("text", text).strip():
            raise InvalidInput("text is empty. To remove the memory, use delete.")
        changes = inputs.read_metadata(metadata)
        if expiration_date is not _UNSET:
            changes["expiration_date"] = inputs.read_day(expiration_date)
        user, key = self._locate(memory_id)

        def revised(found: list[Stored]) -> Fields:
            if not found:
                raise _unknown(memory_id)
            return found[-1].updated(text, changes, self._now())

        for stored in revisions.add_next(runtime_of(user), lambda: items.find(user, key), revised):
            user.forget_message(stored.message.id)
        return {"message": "Memory updated successfully!"}

    def delete(self, memory_id: str) -> dict[str, str]:
        """Erase the memory, its earlier texts and the facts drawn from it."""
        user, key = self._locate(memory_id)
        latest = None
        # An update that got in before the erasure has left a newer version.
        while found := items.find(user, key):
            latest = found[-1]
            for stored in found:
                user.forget_message(stored.message.id)
        if latest is None:
            raise _unknown(memory_id)
        items.note_deletion(latest, self._now())
        return {"message": "Memory deleted successfully!"}

    def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> dict[str, str]:
        """With `user_id` alone, this erases everything of that user in the namespace."""
        scope = scope_of({"user_id": user_id, "agent_id": agent_id, "run_id": run_id})
        if not scope:
            raise InvalidInput(
                "At least one filter is required to delete all memories. "
                "If you want to delete all memories, use the `reset()` method."
            )
        if scope.keys() == {"user_id"}:
            self.erstwhile.forget_user(scope["user_id"])
        else:
            for user in list(self._users(scope)):
                _erase_within(user, scope)
        return {"message": "Memories deleted successfully!"}

    def history(self, memory_id: str) -> list[_Item]:
        """Oldest first. Once a memory is deleted, its events remain but their texts are None."""
        place = items.locate(self.erstwhile, memory_id)
        if place is None:
            return []
        if found := items.find(*place):
            message = found[-1].message
            return _events(memory_id, found[-1].versions(), message.speaker, message.role)
        events = _events(memory_id, [{"memory": None, "at": at} for at in items.deletion_times(*place)], None, None)
        return [*events[:-1], events[-1] | {"event": "DELETE", "is_deleted": True}] if events else []

    def reset(self) -> None:
        """Erase every user of the namespace."""
        for user in list(self._users({})):
            self.erstwhile.forget_user(user.id)

    def close(self) -> None:
        """Close the store, unless an `erstwhile.Memory` was passed in."""
        if self._owned:
            self.erstwhile.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _now(self) -> str:
        return runtime_of(self.erstwhile).now().isoformat()

    def _users(self, scope: Mapping[str, str]) -> Iterator[User]:
        if "user_id" in scope:
            return iter([self.erstwhile.user(scope["user_id"])])
        return map(User, runtime_of(self.erstwhile).users())

    def _wanted(
        self, filters: object, user_id: object, agent_id: object, run_id: object, *, show_expired: bool
    ) -> tuple[dict[str, str], Test]:
        scope, test = read_filters(filters, {"user_id": user_id, "agent_id": agent_id, "run_id": run_id})
        today = "" if show_expired else self._now()[:10]
        return scope, lambda item: str(item.get("expiration_date", today)) >= today and test(item)

    def _locate(self, memory_id: str) -> tuple[User, str]:
        if place := items.locate(self.erstwhile, memory_id):
            return place
        raise _unknown(memory_id)


def _unknown(memory_id: str) -> _UnknownMemory:
    return _UnknownMemory(f"Memory with id {memory_id} not found. get_all lists the ids.")


def _most(top_k: object, limit: object) -> int:
    return checks.count("top_k", top_k) if limit is None else checks.count("limit", limit)


def _added(stored: Stored, *, infer: bool) -> _Item:
    added = {"id": stored.id, "memory": stored.message.text, "event": "ADD"}
    return added if infer else {**added, "actor_id": stored.message.speaker, "role": stored.message.role}


def _scored(user: User, hit: Hit, *, explain: bool) -> _Item:
    details = {"score_details": dict(hit.signals)} if explain else {}
    return {**Stored(user, hit.message).item(), "score": hit.score, **details}


def _noted(item: _Item, change: str | None) -> _Item:
    return {**item, "memory": f"{item['memory']} {change}"} if change else item


def _erase_within(user: User, scope: Mapping[str, str]) -> None:
    """Until none is left, since an update replaces a memory's message. Memories that are added meanwhile stay."""

    def within() -> list[Stored]:
        return [stored for stored in items.all_of(user) if scope.items() <= stored.item().items()]

    found = revisions.steadily(runtime := runtime_of(user), within)
    keys = {stored.key for stored in found}
    while ids := [stored.message.id for stored in found if stored.key in keys]:
        erase.messages(runtime, ids)
        found = revisions.steadily(runtime, within)


def _events(memory_id: str, versions: list[_Item], actor: str | None, role: str | None) -> list[_Item]:
    return [
        {
            "id": str(uuid.UUID(stable_id(str(memory_id), number))),
            "memory_id": memory_id,
            "old_memory": versions[number - 1]["memory"] if number else None,
            "new_memory": version["memory"],
            "event": "UPDATE" if number else "ADD",
            "created_at": versions[0]["at"],
            "updated_at": version["at"],
            "is_deleted": False,
            "actor_id": actor,
            "role": role,
        }
        for number, version in enumerate(versions)
    ]


def _awaited(
    method: Callable[Concatenate[Memory, _P], _T],
) -> "Callable[Concatenate[AsyncMemory, _P], Coroutine[Any, Any, _T]]":
    @wraps(method)
    async def awaited(self: "AsyncMemory", /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await asyncio.to_thread(method, self._sync, *args, **kwargs)

    return awaited


class AsyncMemory:
    """Memory, with every method but `from_config` and `close` awaited, as in Mem0."""

    def __init__(self, config: _Config = None) -> None:
        self._sync = Memory(config)
        self.erstwhile = self._sync.erstwhile

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        return cls(config_dict)

    add = _awaited(Memory.add)
    search = _awaited(Memory.search)
    get_all = _awaited(Memory.get_all)
    get = _awaited(Memory.get)
    update = _awaited(Memory.update)
    delete = _awaited(Memory.delete)
    delete_all = _awaited(Memory.delete_all)
    history = _awaited(Memory.history)
    reset = _awaited(Memory.reset)

    def close(self) -> None:
        self._sync.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
