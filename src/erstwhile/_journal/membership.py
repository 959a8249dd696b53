"""Who is in a space.

The space's roster decides. A user's own partition only points to spaces: its settings name those that they are in,
and it has a record for each that they have ever joined, so that erasing them finds all that they wrote.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Final

from erstwhile._errors import InvalidInput
from erstwhile._journal.badge import member_in
from erstwhile._journal.documents import POINTERS_ASIDE, Documents
from erstwhile._journal.head import Head, new_token
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record
from erstwhile._types import Member

SETTING: Final = "spaces"
MOST_SPACES: Final = 100
"""Each context of a user reads all of theirs."""


def spaces_in(settings: Mapping[str, Any]) -> list[str]:
    """An imported file can put anything here."""
    names = settings.get(SETTING)
    return [name for name in names if isinstance(name, str)][:MOST_SPACES] if isinstance(names, list) else []


def member(space: Partition, user: str) -> Member | None:
    return member_in(space.record("member", user))


def members(space: Partition) -> list[Member]:
    return sorted(filter(None, map(member_in, space.records("member", None))), key=lambda found: found.user)


def instructors(space: Partition, among: Iterable[str | None]) -> set[str]:
    names = sorted({name for name in among if name is not None})
    found = map(member_in, space.records_named("member", names, None) if names else ())
    return {one.user for one in found if one and one.instructs}


def pointers(user: Partition) -> list[Record]:
    """Each is named after a space that the user may have written to."""
    return user.records("member", None)


def join(user: Partition, space: Partition, *, instructs: bool | None) -> Member:
    """With None, a member keeps the right that they have."""
    point(user, space.user, current=True)
    joined = Member(user.user)

    def attempt(head: Head | None) -> None:
        nonlocal joined
        before = member(space, user.user) if head else None
        joined = Member(user.user, bool(before and before.instructs) if instructs is None else instructs)
        if joined != before:
            record = Record("member", user.user, {"instructs": joined.instructs})
            _commit(space, head or space.new_head(), record, keep=True)

    space.transact(attempt)
    point(user, space.user, current=True)  # Again, since a leave or an erasure may have come in between.
    return joined


def leave(user: Partition, space: Partition) -> bool:
    was_member = strike_off(space, user.user, for_good=False)
    _list(user, space.user, listed=False)
    if member(space, user.user):  # They have joined again meanwhile.
        _list(user, space.user, listed=True)
    return was_member


def strike_off(space: Partition, user: str, *, for_good: bool) -> bool:
    """`for_good` leaves not even their id behind."""

    def attempt(head: Head | None) -> bool:
        record = space.record("member", user) if head else None
        if head and record and (for_good or member_in(record)):
            _commit(space, head, replace(record, data={"left": True}), keep=not for_good)
        return member_in(record) is not None

    return space.transact(attempt)


def point(user: Partition, space: str, *, current: bool) -> None:
    """Each pointer differs from the one before, so that whoever has dealt with that one does not delete this."""
    if current:
        _list(user, space, listed=True)
    user.write(Record("member", space, {"token": new_token()}))


def unpoint(user: Partition, pointer: Record) -> None:
    if user.record("member", pointer.name) == pointer:
        _list(user, pointer.name, listed=False)
    user.change(lambda: Changes(delete=[pointer] if user.record("member", pointer.name) == pointer else []))


@contextmanager
def kept_aside(user: Partition) -> Iterator[None]:
    """While the user's partition is dropped and made again, `take_back` still leads an erasure to their spaces."""
    aside = Documents(user.access.rows.store, POINTERS_ASIDE)
    take_back(user)
    if names := [pointer.name for pointer in pointers(user)]:
        aside.put(user.name, {"spaces": names})
    yield
    if names:
        aside.delete(user.name)


def take_back(user: Partition) -> bool:
    """Restore the pointers that a move has put aside. False if there are none."""
    aside = Documents(user.access.rows.store, POINTERS_ASIDE)
    if (kept := aside.get(user.name)) is None:
        return False
    for name in kept["spaces"]:
        point(user, name, current=False)
    aside.delete(user.name)
    return True


def _commit(space: Partition, head: Head, record: Record, *, keep: bool) -> None:
    writes = {record.key(head.salt): record.encode() if keep else None}
    space.access.commit(replace(head, roster=new_token()), writes)


def _list(user: Partition, space: str, *, listed: bool) -> None:
    def attempt(head: Head | None) -> None:
        names = spaces_in(head.settings if head else {})
        if (space in names) == listed:
            return
        if listed and len(names) >= MOST_SPACES:
            raise InvalidInput(f"A user can be in {MOST_SPACES} spaces at a time. Leave one first.")
        head, names = head or user.new_head(), sorted({*names} ^ {space})
        user.access.commit(replace(head, settings={**head.settings, SETTING: names}), {})

    user.transact(attempt)
