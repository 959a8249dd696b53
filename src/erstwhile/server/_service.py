"""What all routes share, and what the gate found out about one request."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar
from weakref import WeakValueDictionary

import anyio
from starlette.requests import Request

from erstwhile._flows.registry import Flows
from erstwhile._memory import Memory
from erstwhile.server._auditing import Auditor
from erstwhile.server._callers import Caller, Keys
from erstwhile.server._metrics import Metrics
from erstwhile.server._rate_limits import RateLimits

T = TypeVar("T")

_SLOW_THREADS = 512


@dataclass(kw_only=True)
class Service:
    memory: Memory
    keys: Keys
    flows: Flows
    auditor: Auditor
    metrics: Metrics
    rate_limits: RateLimits = field(default_factory=RateLimits)
    # Flowise's stop button, by flow and chat.
    stops: WeakValueDictionary[tuple[object, ...], asyncio.Event] = field(default_factory=WeakValueDictionary)
    _slow_threads: anyio.CapacityLimiter = field(default_factory=lambda: anyio.CapacityLimiter(_SLOW_THREADS))

    async def slowly(self, work: Callable[[], T]) -> T:
        """Run what may wait for a model, on threads that other requests don't need."""
        return await anyio.to_thread.run_sync(work, limiter=self._slow_threads)


@dataclass(frozen=True, kw_only=True)
class Visit:
    """What the gate found out. `caller` is None for a request without a valid key where one is needed."""

    service: Service
    caller: Caller | None = None
    keys_required: bool = True
    foreign_origin: str | None = None


def visit_of(request: Request) -> Visit:
    found: Visit = request.scope["erstwhile.visit"]
    return found


def caller_of(request: Request) -> Caller:
    caller = visit_of(request).caller
    assert caller is not None, "The gate lets no request reach this route without one."
    return caller
