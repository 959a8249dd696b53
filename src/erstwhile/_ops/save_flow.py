"""Saving a flow, with what that means for the people whom its namespace holds."""

from erstwhile._errors import Damaged, InUse, MissingExtra, StoreError
from erstwhile._flows.chatflow import ImportedFlow, read_chatflow
from erstwhile._flows.flow import Flow
from erstwhile._flows.registry import Flows, with_warnings
from erstwhile._ops.session_ttl import apply_ttl, ttl_of


class PeopleLeft(InUse):
    """A deleted flow had this id, and its people are still stored."""


def save_flow(flows: Flows, id: str, flow: Flow, *, inherit: bool = False) -> Flow:
    """Naming the namespace also counts as asking to inherit its people."""
    if not (inherit or flow.namespace):
        _check_vacant(flows, id)
    before = _ttl_before(flows, id)
    saved = with_warnings(flows.put(id, flow))
    try:
        apply_ttl(flows, saved, before=before)
    except (StoreError, MissingExtra) as error:
        saved.warnings.append(f"The session TTL did not reach the earlier sessions. Save the flow again. {error}")
    return saved


def import_chatflow(
    flows: Flows, id: str, exported: object, *, replace: bool, dry_run: bool, inherit: bool
) -> ImportedFlow:
    imported = read_chatflow(flows, id, exported, replace=replace)
    if not inherit:
        _check_vacant(flows, id)
    return imported if dry_run else imported.model_copy(update={"flow": save_flow(flows, id, imported.flow)})


def _check_vacant(flows: Flows, id: str) -> None:
    namespace = flows.completed(id, Flow()).namespace
    if flows.exists(id) or flows.namespace_of_deleted(id) != namespace:
        return
    stores = [store for store in flows.stores.used() if store.namespace == namespace]
    # A store of the flow's own may be down, and Zep can't list its sessions, so each is taken to hold somebody.
    if stores or any(next(runtime.journal.everything(), None) for runtime in flows.places(namespace, None)):
        raise PeopleLeft(
            f"A deleted flow had the id {id!r}, and its people are still stored. Choose another id, ask to inherit "
            "them, or delete that flow again and ask to erase them."
        )


def _ttl_before(flows: Flows, id: str) -> float | None:
    try:
        return ttl_of(flows, flows.get(id)) if flows.exists(id) else None
    except Damaged:  # Saving is how a flow that can't be read is mended.
        return None
