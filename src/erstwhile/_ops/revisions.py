"""Messages that are revised by storing a new one and erasing the old, while others may be doing the same."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from erstwhile._errors import Conflict, Stale
from erstwhile._journal.records import Changes, Record
from erstwhile._ops.write import Writer
from erstwhile._runtime import UserRuntime

T = TypeVar("T")


def steadily(user: UserRuntime, read: Callable[[], T]) -> T:
    """Read again if anything was erased meanwhile: a revision may have slipped both its versions past the reading."""

    def attempt(_: object) -> T:
        epoch, found = user.partition.epoch(), read()
        if epoch != user.partition.epoch():
            raise Conflict("A memory was changed meanwhile.")
        return found

    return user.partition.transact(attempt)


def add_next(user: UserRuntime, read: Callable[[], T], revised: Callable[[T], Mapping[str, Any]]) -> T:
    """Store what `revised` makes of the reading, as if nothing else ran meanwhile, and return that reading."""
    writer = Writer(user)

    def attempt(_: object) -> T:
        epoch, found = user.partition.epoch(), read()
        drafts = writer.drafts(writer.read([revised(found)]))
        # An erasure changes the epoch, and another revision takes the next version's id.
        with suppress(Stale):
            if writer.commit(drafts, strict=False, epoch=epoch)[0].status == "added":
                return found
        raise Conflict("The memory was changed meanwhile.")

    return user.partition.transact(attempt)


def keep_times(user: UserRuntime, name: str, times: Sequence[str]) -> None:
    """Not for a user who was erased meanwhile, whom it would bring back."""
    note = Record("note", name, {"times": list(times)})
    user.partition.change(lambda: Changes(put=[note] if user.partition.head() else []))


def kept_times(user: UserRuntime, name: str) -> list[str]:
    record = user.partition.record("note", name)
    return list(record.data["times"]) if record else []
