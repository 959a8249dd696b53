"""Deleting a flow, and erasing all of its users."""

from erstwhile._errors import InUse
from erstwhile._flows.registry import Flows
from erstwhile._namespaces import within
from erstwhile._ops.erase import forget_user, space_in_one_store
from erstwhile._types import Erased


def delete_flow(flows: Flows, id: str, *, erase: bool) -> Erased:
    """A flow that can't be read can still be deleted, as long as its users are to stay.

    One that was deleted without its users can be deleted again, to erase them.
    """
    left = flows.namespace_of_deleted(id) if erase and not flows.exists(id) else None
    if not (left or flows.is_stored(id)):
        flows.get(id)  # Raises NotFound for any but the default.
    erased = _forget_users(flows, id, left or flows.get(id).namespace) if erase else Erased()
    flows.delete(id, leaves_people=not erase)
    return erased


def _forget_users(flows: Flows, id: str, namespace: str) -> Erased:
    """In each store that the flow has ever used."""
    others = [flows.home.namespace, *(flow.namespace for flow in flows.all() if flow.id != id)]
    if any(within(other, namespace) for other in others):
        raise InUse("This flow shares its namespace, so its users are not its alone. Erase them one by one.")
    ours, stores = flows.home.within(namespace), [one for one in flows.stores.used() if one.namespace == namespace]
    databases = (ours, *(flows.stores.runtime(store) for store in stores if not store.is_zep))
    namespaces = [below for runtime in databases for below in runtime.and_below()]
    spaces = [below.on(space) for below in namespaces for space in below.journal.spaces()]
    erased = sum(map(space_in_one_store, spaces), Erased())
    users = {user.id for below in namespaces for user in below.users()}
    erased = sum((forget_user(ours, user, flows.stores) for user in users), erased)
    for store in stores:
        flows.stores.release(store.id)
    return erased
