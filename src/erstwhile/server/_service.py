"""What all routes share, and what the gate found out about one request."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import anyio
from starlette.requests import Request

from erstwhile._flows.flow import RateLimit
from erstwhile._flows.registry import Flows
from erstwhile._memory import Memory
from erstwhile.server._auditing import Auditor
from erstwhile.server._callers import Caller, Keys
from erstwhile.server._failures import Refusal
from erstwhile.server._metrics import Metrics
from erstwhile.server._rate_limits import RateLimits
from erstwhile.server._siblings import Siblings
from erstwhile.server._stops import Reply, Stops

T = TypeVar("T")

_SLOW_THREADS = 512


@dataclass(kw_only=True)
class Service:
    memory: Memory
    keys: Keys
    flows: Flows
    auditor: Auditor
    metrics: Metrics
    stops: Stops = field(default_factory=Stops)
    siblings: Siblings = field(init=False)
    _slow_threads: anyio.CapacityLimiter = field(default_factory=lambda: anyio.CapacityLimiter(_SLOW_THREADS))

    def __post_init__(self) -> None:
        self.siblings = Siblings(
            {
                "wait": RateLimits().wait,
                "stop": self.stops.stop,
                "metrics": lambda: self.metrics.own(self.siblings.number),
            }
        )

    def admit(self, flow: str, address: str, limit: RateLimit) -> None:
        """It may wait for another process, so it is called on a thread, as are the next two."""
        if wait := self.siblings.in_first("wait", flow, address, limit):
            raise Refusal(429, f"Too many messages. Try again in {wait} seconds.", {"Retry-After": str(wait)})

    def stop(self, reply: Reply) -> None:
        self.siblings.in_all("stop", reply)

    def scrape(self) -> bytes:
        return self.metrics.text(self.siblings.in_all("metrics"))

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
