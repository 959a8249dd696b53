"""Erasure that only a server does: of all of a flow's users, and of a part of a session in Zep."""

from collections.abc import Callable

from erstwhile._facade.memory import Memory
from erstwhile._facade.namespaces import visitors_of, within
from erstwhile._facade.user import User
from erstwhile._facade.user_erasure import forget_user
from erstwhile._types import Erased
from erstwhile.server._failures import Refusal
from erstwhile.server._flows import Flows


def delete_flow(memory: Memory, flows: Flows, id: str, *, erase: bool) -> Erased:
    """A flow that can't be read can still be deleted, as long as its users are to stay."""
    if not flows.is_stored(id):
        flows.get(id)  # Raises NotFound for any but the default.
    erased = _forget_users(memory, flows, id) if erase else Erased()
    flows.delete(id)
    return erased


def with_zep(flows: Flows, user: User, erase: Callable[[], Erased]) -> Erased:
    """Zep can only delete a whole session, so it is given again what `erase` has left.

    Zep goes first: while it is down nothing is erased, and the same call still finds its messages later.
    """
    namespace = user._runtime.journal.namespace
    sessions = [
        (store, flows.stores.zep_session(store, user.id, visitor=namespace != store.namespace))
        for store in flows.stores.used()
        if store.is_zep and namespace in (store.namespace, visitors_of(store.namespace))
    ]
    for _, session in sessions:
        session.clear()
    erased = erase()
    for store, session in sessions:
        writers = [flow.id for flow in flows.all() if flow.store == store]
        left = [message for message in user.history() if message.metadata.get("flow") in writers]
        session.zep.add(session.id, [message.to_openai() for message in left])
    return erased


def _forget_users(memory: Memory, flows: Flows, id: str) -> Erased:
    """In each store that the flow has ever used."""
    namespace = flows.get(id).namespace
    others = [memory.namespace, *(flow.namespace for flow in flows.all() if flow.id != id)]
    if any(within(other, namespace) for other in others):
        raise Refusal(409, "This flow shares its namespace, so its users are not its alone. Erase them one by one.")
    ours, stores = memory._runtime_in(namespace), [one for one in flows.stores.used() if one.namespace == namespace]
    users = {
        partition.user
        for runtime in (ours, *(flows.stores.runtime(store) for store in stores if not store.is_zep))
        for name in runtime.journal.namespaces()
        if within(name, namespace)
        for partition in runtime.journal.sibling(name).partitions()
    }
    erased = sum((forget_user(ours, user, flows.stores) for user in users), Erased())
    for store in stores:
        flows.stores.release(store.id)
    return erased
