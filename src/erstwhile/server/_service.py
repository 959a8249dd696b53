"""What all routes share, and what one request may reach."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, TypeVar
from urllib.parse import unquote_to_bytes
from weakref import WeakValueDictionary

import anyio
from fastapi import Depends, Header, Query, Request

from erstwhile._errors import InvalidInput
from erstwhile._facade.memory import Memory
from erstwhile._facade.user import User
from erstwhile.server._failures import Refusal
from erstwhile.server._flow import DEFAULT_FLOW, FLOW_ID, Flow
from erstwhile.server._flows import Flows
from erstwhile.server._keys import Caller, Keys
from erstwhile.server._metrics import Metrics
from erstwhile.server._rate_limits import RateLimits
from erstwhile.server._recency import Recency

T = TypeVar("T")

_SLOW_THREADS = 512


@dataclass(kw_only=True)
class Service:
    memory: Memory
    keys: Keys
    flows: Flows
    metrics: Metrics = field(default_factory=Metrics)
    recency: Recency = field(default_factory=Recency)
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


def header_text(value: str | None) -> str | None:
    """An id in a header: UTF-8, which may be percent-encoded."""
    try:
        return unquote_to_bytes(value.encode("latin-1")).decode(errors="surrogatepass") if value else None
    except UnicodeError:
        raise InvalidInput("An id in a header must be percent-encoded UTF-8.") from None


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The memory that a request names. Its methods may read the store, so they are called on a thread."""

    service: Service
    caller: Caller
    user_id: str | None = None
    namespace: str | None = None
    flow_id: str | None = None
    visitors: bool = False

    def flow(self, id: str) -> Flow:
        flow = self.service.flows.get(id)
        self.caller.check_namespace(flow.namespace)
        if self.namespace not in (None, flow.namespace):
            raise InvalidInput("A flow has its own namespace. Name the flow or the namespace, not both.")
        return flow

    def chat_flow(self) -> Flow:
        """With no flow named, the default flow's settings serve the request's namespace."""
        if self.flow_id is not None:
            return self.flow(self.flow_id)
        flow = self.service.flows.get(DEFAULT_FLOW)
        namespace = self.namespace if self.namespace is not None else self.caller.namespace or flow.namespace
        self.caller.check_namespace(namespace)
        if namespace != flow.namespace and flow.memory.node.connects:
            raise InvalidInput("The default flow has a store of its own, for one namespace. Name another flow.")
        return flow.model_copy(update={"namespace": namespace})

    def memory(self, *, with_llm: bool = False) -> Memory:
        if self.flow_id is not None:
            return self.service.flows.memory(self.flow(self.flow_id), visitors=self.visitors, with_llm=with_llm)
        ours = self.service.memory
        namespace = self.namespace if self.namespace is not None else self.caller.namespace or ours.namespace
        self.caller.check_namespace(namespace)
        namespace += "/visitors" if self.visitors else ""
        return ours if namespace == ours.namespace else ours.scoped(namespace)

    def required_user(self) -> str:
        if self.user_id is None:
            raise InvalidInput("Say whose memory this is, as in ?user=bob.")
        return self.user_id

    def user(self, *, with_llm: bool = False) -> User:
        id = self.required_user()
        return self.memory(with_llm=with_llm).user(id)

    def all_users(self, *, with_llm: bool = False) -> Memory:
        if self.caller.user is not None:
            raise Refusal(403, "This concerns all users, and the key is for one. Use a key with a wider scope.")
        return self.memory(with_llm=with_llm)


async def _namespace_scope(
    request: Request,
    namespace: Annotated[str | None, Query(description="Default: the key's, or else the server's.")] = None,
    flow: Annotated[str | None, Query(pattern=FLOW_ID, description="Use this flow's namespace and store.")] = None,
    visitors: Annotated[bool, Query(description="Use the id space of visitors without a key.")] = False,
) -> Scope:
    service, caller = visit_of(request).service, caller_of(request)
    return Scope(service=service, caller=caller, namespace=namespace, flow_id=flow, visitors=visitors)


async def _user_scope(
    scope: Annotated[Scope, Depends(_namespace_scope)],
    user: Annotated[str | None, Query(description="Whose memory. A user's key supplies it.", examples=["bob"])] = None,
) -> Scope:
    return replace(scope, user_id=scope.caller.chosen_user(user))


async def _admin(request: Request) -> Service:
    if caller_of(request).scope != "admin":
        raise Refusal(403, "This needs an admin key.")
    return visit_of(request).service


InNamespace = Annotated[Scope, Depends(_namespace_scope)]
ForUser = Annotated[Scope, Depends(_user_scope)]
AsAdmin = Annotated[Service, Depends(_admin)]
Limit = Annotated[int, Query(ge=1, le=1000)]
After = Annotated[str | None, Query(description="The `next` of the page before.")]
IdempotencyKey = Annotated[
    str | None, Header(min_length=1, max_length=255, description="Send the same again to retry without a second write.")
]
