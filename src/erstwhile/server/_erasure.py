"""Erasure that also reaches where flows keep things: their own stores, and Zep."""

from collections.abc import Callable
from functools import partial

from erstwhile._errors import MissingExtra, StoreError, Unavailable
from erstwhile._facade.memory import Memory
from erstwhile._facade.user import User
from erstwhile._types import Erased
from erstwhile.server._flow import Flow
from erstwhile.server._flows import Flows, ZepSession
from erstwhile.server._keys import within
from erstwhile.server._service import Service


def forget_user(service: Service, namespace: str, user: str) -> Erased:
    """One place that is down does not keep the user in the others, and the call can be repeated."""
    flows = service.flows
    erased, failures = service.memory.scoped(namespace).forget_user(user), []
    for flow in flows.all():
        if within(flow.visitors_namespace, namespace) and flows.was_connected(flow):
            try:
                erased += _forget_in_flow(flows, flow, namespace, user)
            except (StoreError, MissingExtra) as error:
                failures.append(f"the flow {flow.id!r} ({error})")
    if failures:
        raise Unavailable(f"The user is erased, except in {' and '.join(failures)}. Repeat the call to finish.")
    service.keys.forget_user(namespace, user)
    return erased


def forget_flow(flows: Flows, flow: Flow) -> Erased:
    erased = Erased()
    for visitors in (False, True):
        memory = flows.memory(flow, visitors=visitors)
        for id in [partition.user for partition in memory._runtime.journal.partitions()]:
            if session := flows.zep_session(flow, id, visitor=visitors):
                session.zep.clear(session.id)
            erased += memory.user(id)._forget()
    return erased


def with_zep(flows: Flows, memory: Memory, user: User, erase: Callable[[], Erased]) -> Erased:
    """Zep can only delete a whole session, so it is given again what `erase` has left.

    Zep goes first: while it is down nothing is erased, and the same call still finds its messages later.
    """
    sessions = _zep_sessions(flows, memory.namespace, user.id)
    for session in sessions.values():
        session.zep.clear(session.id)
    erased = erase()
    for flow, session in sessions.items():
        left = [message for message in user.history() if message.metadata.get("flow") == flow]
        session.zep.add(session.id, [message.to_openai() for message in left])
    return erased


def _zep_sessions(flows: Flows, namespace: str, user: str) -> dict[str, ZepSession]:
    session_in = partial(flows.zep_session, user=user)
    found = {
        flow.id: session_in(flow, visitor=namespace == flow.visitors_namespace)
        for flow in flows.all()
        if namespace in (flow.namespace, flow.visitors_namespace) and flows.was_connected(flow)
    }
    return {flow: session for flow, session in found.items() if session}


def _forget_in_flow(flows: Flows, flow: Flow, namespace: str, user: str) -> Erased:
    for visitor in (False, True) if within(flow.namespace, namespace) else (True,):
        if session := flows.zep_session(flow, user, visitor=visitor):
            session.zep.clear(session.id)
    return flows.connections.memory(flow.memory).scoped(namespace).forget_user(user)
