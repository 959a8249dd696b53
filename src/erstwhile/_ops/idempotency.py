"""`Idempotency-Key`. It is kept with the user's data, as ids and digests, so it holds on every server of a store."""

import hashlib
import time
import uuid
from collections.abc import Callable

from erstwhile._errors import AlreadyExists, InvalidInput, ModelError, NotFound, Stale, VersionMismatch
from erstwhile._journal.records import Changes, Record
from erstwhile._plain import dumps
from erstwhile._runtime import UserRuntime

# A claim this old belongs to a server that died.
_CLAIM_SECONDS = 120


def derived_id(*parts: object) -> str:
    """The same UUID for the same parts. A message that is given it can be stored only once."""
    return str(uuid.UUID(bytes=hashlib.sha256(dumps(parts).encode()).digest()[:16], version=4))


def own_key(user: UserRuntime, key: str) -> str:
    """Two members of a space may happen to choose the same."""
    return key if user.partition.member is None else derived_id(user.partition.member, key)


def reused() -> AlreadyExists:
    return AlreadyExists("This Idempotency-Key was used for another request. Make a new key for each new request.")


def once(user: UserRuntime, key: str | None, request: object, write: Callable[[], str]) -> str:
    """Call `write` unless this key already did. It returns the id of what it made, which is all that is kept."""
    if key is None:
        return write()
    key = own_key(user, key)
    partition, name = user.partition, f"request/{derived_id(key)}"
    claim = Record("note", name, {"request": derived_id(key, request), "at": time.time(), "result": None})
    earlier: Record | None = None

    def take() -> Changes:
        nonlocal earlier
        earlier = partition.record("note", name)
        abandoned = earlier and earlier.data["result"] is None and time.time() - earlier.data["at"] > _CLAIM_SECONDS
        # Our own claim is met again when the acknowledgement of its commit was lost.
        if abandoned or (earlier and earlier.data == claim.data):
            earlier = None
        return Changes() if earlier else Changes(put=[claim])

    partition.change(take)
    if earlier is not None:
        if earlier.data["request"] != claim.data["request"]:
            raise reused()
        if earlier.data["result"] is None:
            raise AlreadyExists("A request with this Idempotency-Key is still in progress. Try again shortly.")
        return str(earlier.data["result"])
    try:
        result = write()
    except (InvalidInput, ModelError, NotFound, Stale, VersionMismatch):
        partition.change(lambda: Changes(delete=[claim]))
        raise
    partition.write(Record("note", name, {**claim.data, "result": result}))
    return result
