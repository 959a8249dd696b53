"""Erasing a user everywhere: in a namespace and those below it, in flows' own stores and Zep, and from API keys."""

from dataclasses import replace

from erstwhile._errors import MissingExtra, StoreError, Unavailable
from erstwhile._facade.api_keys import ApiKeys
from erstwhile._facade.flow_stores import FlowStore, FlowStores
from erstwhile._facade.namespaces import visitors_of, within
from erstwhile._facade.runtime import Runtime
from erstwhile._facade.user import User
from erstwhile._types import Erased


def forget_user(runtime: Runtime, id: str, stores: FlowStores) -> Erased:
    """One place that is down does not keep the user in the others, and the call can be repeated."""
    namespace = runtime.journal.namespace
    erased, failures = _forget_in_store(runtime, namespace, id), []
    for store in stores.used():
        if within(visitors_of(store.namespace), namespace):
            try:
                erased += _forget_in_flow_store(stores, store, namespace, id)
            except (StoreError, MissingExtra) as error:
                failures.append(f"the flow store {store.id} of {store.namespace!r} ({error})")
    if failures:
        raise Unavailable(
            f"The user is erased, except in {' and '.join(failures)}. Repeat the call to finish. "
            "If a store is gone for good: erstwhile flows release ID"
        )
    # Last, so that a user's own key can repeat a call that failed.
    ApiKeys(runtime).forget_user(id)
    return erased


def _forget_in_store(runtime: Runtime, namespace: str, id: str) -> Erased:
    journal = runtime.journal
    below = [name for name in journal.namespaces() if name != namespace and within(name, namespace)]
    users = (User(replace(runtime, journal=journal.sibling(name)), id) for name in (*below, namespace))
    return sum((user._forget() for user in users), Erased())


def _forget_in_flow_store(stores: FlowStores, store: FlowStore, namespace: str, id: str) -> Erased:
    known = within(store.namespace, namespace)
    if not store.is_zep:
        return _forget_in_store(stores.runtime(store), store.namespace if known else namespace, id)
    for visitor in (False, True) if known else (True,):
        stores.zep_session(store, id, visitor=visitor).clear()
    return Erased()
