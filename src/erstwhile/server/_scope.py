"""The memory that a request names, and whether its key reaches it."""

from dataclasses import dataclass, replace
from typing import Annotated
from urllib.parse import unquote_to_bytes

from fastapi import Depends, Query, Request

from erstwhile._errors import InvalidInput
from erstwhile._flows.flow import DEFAULT_FLOW, FLOW_ID, Flow
from erstwhile._inputs import checks
from erstwhile._memory import Memory, memory_on
from erstwhile._namespaces import visitors_of
from erstwhile._runtime import UserRuntime, runtime_of
from erstwhile._space import as_user
from erstwhile._user import User
from erstwhile.server._callers import Caller
from erstwhile.server._failures import Refusal
from erstwhile.server._service import Service, caller_of, visit_of


def header_text(value: str | None) -> str | None:
    """An id in a header: UTF-8, which may be percent-encoded."""
    try:
        return unquote_to_bytes(value.encode("latin-1")).decode(errors="surrogatepass") if value else None
    except UnicodeError:
        raise InvalidInput("An id in a header must be percent-encoded UTF-8.") from None


@dataclass(frozen=True, kw_only=True)
class Scope:
    """Its methods may read the store, so they are called on a thread."""

    service: Service
    caller: Caller
    user_id: str | None = None
    namespace: str | None = None
    flow_id: str | None = None
    visitors: bool = False
    space: str | None = None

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
        if namespace != flow.namespace and flow.store:
            raise InvalidInput("The default flow has a store of its own, for one namespace. Name another flow.")
        return flow.model_copy(update={"namespace": namespace})

    def named(self) -> str:
        """The namespace, found without contacting a flow's own store."""
        if self.flow_id is not None:
            namespace = self.flow(self.flow_id).namespace
        else:
            default = self.caller.namespace or self.service.memory.namespace
            namespace = default if self.namespace is None else self.namespace
            self.caller.check_namespace(namespace)
        return visitors_of(namespace) if self.visitors else namespace

    def memory(self, *, with_llm: bool = False) -> Memory:
        if self.flow_id is not None:
            return memory_on(
                self.service.flows.runtime(self.flow(self.flow_id), visitors=self.visitors, with_llm=with_llm), Memory
            )
        ours, namespace = self.service.memory, self.named()
        return ours if namespace == ours.namespace else ours.scoped(namespace)

    def required_user(self) -> str:
        if self.user_id is None:
            raise InvalidInput("Say whose memory this is, as in ?user=bob.")
        return self.user_id

    def user(self, *, with_llm: bool = False) -> User:
        """Or the space, if one is named: as that member's, and with no user as the application's."""
        if self.space is not None:
            return as_user(self.memory(with_llm=with_llm).space(self.space, member=self.user_id))
        id = self.required_user()
        return self.memory(with_llm=with_llm).user(id)

    def runtime(self) -> UserRuntime:
        return runtime_of(self.user())

    def require_all_users(self) -> None:
        if self.caller.user is not None:
            raise Refusal(403, "This concerns all users, and the key is for one. Use a key with a wider scope.")

    def all_users(self, *, with_llm: bool = False) -> Memory:
        self.require_all_users()
        return self.memory(with_llm=with_llm)


async def _namespace_scope(
    request: Request,
    namespace: Annotated[str | None, Query(description="Default: the key's, or else the server's.")] = None,
    flow: Annotated[str | None, Query(pattern=FLOW_ID, description="Use this flow's namespace and store.")] = None,
    visitors: Annotated[bool, Query(description="Use the id space of visitors without a key.")] = False,
) -> Scope:
    service, caller = visit_of(request).service, caller_of(request)
    caller.deed.visitors = visitors
    return Scope(
        service=service, caller=caller, user_id=caller.user, namespace=namespace, flow_id=flow, visitors=visitors
    )


async def _user_scope(
    scope: Annotated[Scope, Depends(_namespace_scope)],
    user: Annotated[str | None, Query(description="Whose memory. A user's key supplies it.", examples=["bob"])] = None,
) -> Scope:
    return replace(scope, user_id=scope.caller.chosen_user(user))


async def _user_or_space_scope(
    scope: Annotated[Scope, Depends(_user_scope)],
    space: Annotated[str | None, Query(description="This space's memory in place of the user's own.")] = None,
) -> Scope:
    return in_space(scope, space)


async def _space_scope(scope: Annotated[Scope, Depends(_user_scope)], space: str) -> Scope:
    return in_space(scope, space)


def in_space(scope: Scope, space: str | None) -> Scope:
    """A user's key always supplies its user, so it never gets the application's rights."""
    scope.caller.deed.space = checks.optional_name("space", space)
    return replace(scope, space=space)


async def _admin(request: Request) -> Service:
    if caller_of(request).scope != "admin":
        raise Refusal(403, "This needs an admin key.")
    return visit_of(request).service


InNamespace = Annotated[Scope, Depends(_namespace_scope)]
ForUser = Annotated[Scope, Depends(_user_scope)]
# A route that does not take a space refuses the parameter, so it can never act on the user instead.
ForUserOrSpace = Annotated[Scope, Depends(_user_or_space_scope)]
ForSpace = Annotated[Scope, Depends(_space_scope)]
AsAdmin = Annotated[Service, Depends(_admin)]
