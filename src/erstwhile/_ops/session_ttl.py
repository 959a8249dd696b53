"""Bringing the sessions that a flow already has under its TTL."""

from functools import partial

from erstwhile._flows.flow import Flow
from erstwhile._flows.registry import Flows
from erstwhile._journal.expiry import set_expiry
from erstwhile._ops import read
from erstwhile._runtime import UserRuntime

# A message's time and its conversation's expiry are read from the clock a moment apart.
_SLACK_SECONDS = 1.0


def ttl_of(flows: Flows, flow: Flow) -> float | None:
    return flow.memory.options.get("sessionTTL") or (flows.home.ttl.total_seconds() if flows.home.ttl else None)


def apply_ttl(flows: Flows, flow: Flow, *, before: float | None) -> None:
    """A new or shorter TTL counts from now, so that saving erases nothing at once. `before` is the earlier TTL."""
    ttl, now = ttl_of(flows, flow), flows.home.now().timestamp()
    if ttl == before and not flow.memory.options.get("sessionTTL"):
        return
    if flow.database and flow.database not in flows.stores.used():
        return
    shared = flows.is_shared(flow)

    def choose(user: UserRuntime, conversation: str, expires: float | None) -> float | None:
        last = read.latest(user, conversation, 1)
        if not last or (shared and last[0].metadata.get("flow") != flow.id):
            return expires
        if expires and before and last[0].stored_at.timestamp() + before - _SLACK_SECONDS <= expires <= now + before:
            expires = ttl and expires + max(ttl - before, 0)
        return min(filter(None, (expires, ttl and now + ttl)), default=None)

    for runtime in flows.places(flow.namespace, flow.database):
        for user in runtime.users():
            set_expiry(user.partition, partial(choose, user))
