"""Turns whose stream was stopped. Nothing of one is stored until its client goes on from the part that it got.

Only a digest is kept of it. That tells it from an example, or from a turn that was erased or not to be stored.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from erstwhile._chat.branches import Signature
from erstwhile._journal.records import Changes, Record
from erstwhile._ops.idempotency import derived_id
from erstwhile._runtime import UserRuntime

_NAME = "stopped"
_KEPT = 20


class Asked(NamedTuple):
    """The ids of the turn's messages are derived from `seed`, which also salts the digest."""

    seed: str
    digest: str

    @classmethod
    def of(cls, seed: str, history: Sequence[Signature], conversation: str | None) -> "Asked":
        return cls(seed, derived_id(seed, conversation, history[-3:]))


# The client's next request can arrive before this process has noticed that the stream was stopped.
_streaming: dict[Asked, tuple[object, str]] = {}


@contextmanager
def streaming(user: UserRuntime, asked: Asked) -> Iterator[None]:
    _streaming[asked] = _whose(user)
    try:
        yield
    finally:
        _streaming.pop(asked, None)


def unfinished(user: UserRuntime) -> list[Asked]:
    """The newest first."""
    running = [asked for asked, whose in _streaming.copy().items() if whose == _whose(user)]
    return [*running[::-1], *_noted(user)]


def note(user: UserRuntime, *, stopped: Asked | None = None, stored: Collection[Asked] = ()) -> None:
    def plan() -> Changes:
        before = _noted(user)
        left = [asked for asked in (stopped, *before) if asked and asked not in stored][:_KEPT]
        if left == before or user.partition.head() is None:  # Or it would bring back a user who was erased meanwhile.
            return Changes()
        record = Record("note", _NAME, {"turns": left})
        return Changes(put=[record]) if left else Changes(delete=[record])

    user.partition.change(plan)


def _noted(user: UserRuntime) -> list[Asked]:
    record = user.partition.record("note", _NAME)
    return [Asked(*pair) for pair in record.data["turns"]] if record else []


def _whose(user: UserRuntime) -> tuple[object, str]:
    return user.partition.access.rows.store, user.digest
