"""From a request or an MCP call to its entry in the audit record."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import anyio
from starlette.requests import Request
from starlette.responses import Response

from erstwhile._errors import InvalidInput, NotAllowed, NotFound, StoreError
from erstwhile._facts.types import Fact
from erstwhile._flows.stores import FlowStores
from erstwhile._formats.report import ImportReport
from erstwhile._ops.audit import Audit, Deed, Effect
from erstwhile._runtime import Runtime
from erstwhile._tools import Tool
from erstwhile._types import Erased, PruneReport
from erstwhile._user import User
from erstwhile.server._callers import Caller

_TARGETS = ("id", "conversation", "name", "chatId")
_TRUE = ("1", "on", "t", "true", "y", "yes")
_MOST_REMEMBERED = 100_000


def note_request(deed: Deed, query: Mapping[str, str | None]) -> None:
    """`query` holds only what the route declares, so a parameter that it ignores can't keep it out of the record."""
    deed.target = next(filter(None, map(query.get, _TARGETS)), None)
    deed.dry_run = (query.get("dry_run") or "").lower() in _TRUE


def note_response(deed: Deed, request: Request, response: Response, model: object) -> None:
    """The request has succeeded, so an id in its path is that of a flow or a key."""
    deed.setting = deed.setting or request.path_params.get("id")
    if model in (Erased, PruneReport, ImportReport) and response.body:
        deed.counts = {name: count for name, count in json.loads(bytes(response.body)).items() if _is_count(count)}
    elif model is Fact and deed.target is None:
        deed.target = json.loads(bytes(response.body))["id"]


class Auditor(Audit):
    def __init__(self, runtime: Runtime, stores: FlowStores) -> None:
        super().__init__(runtime, stores)
        self._adding: set[int] = set()

    async def answered(self, caller: Caller, effect: Effect, action: str, status: int) -> None:
        """A refused request did nothing. An export that can't be recorded raises, and so is not sent."""
        deed, failed = caller.deed, status >= 500
        if 400 <= status < 500 or deed.dry_run or (failed and effect in ("added", "exported")):
            return
        hour = self._runtime.now().timestamp() // 3600
        mark = hash((caller.key, action, deed.namespace, deed.visitors, deed.user, deed.space, hour))
        if effect == "added":
            # Chats are most of the traffic, so each key's writes to one user get one entry an hour.
            if mark in self._adding:
                return
            self._adding = self._adding if len(self._adding) < _MOST_REMEMBERED else set()
            self._adding.add(mark)
            deed = replace(deed, target=None)
        try:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(lambda: self.record(caller.key, effect, action, deed, failed=failed))
        except StoreError:
            self._adding.discard(mark)
            if effect == "exported":
                raise

    def run_tool(self, caller: Caller, tool: Tool, user: User, arguments: Mapping[str, Any]) -> str:
        def record(counts: Mapping[str, int], *, failed: bool) -> None:
            target = next((arguments[name] for name in _TARGETS if isinstance(arguments.get(name), str)), None)
            deed = replace(caller.deed, target=target, counts=counts, space=tool.space_named(arguments))
            with suppress(StoreError):
                effect: Effect = "erased" if tool.name == "forget" else "changed"
                self.record(caller.key, effect, f"mcp.{tool.name}", deed, failed=failed)

        if tool.effect == "reads":
            return tool.run(user, arguments)
        try:
            result = tool.run(user, arguments)
        except (InvalidInput, NotAllowed, NotFound):
            raise
        except Exception:
            record({}, failed=True)
            raise
        record(json.loads(result).get("erased", {}), failed=False)
        return result


def _is_count(value: object) -> bool:
    return type(value) is int and value > 0
