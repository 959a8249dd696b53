"""Joining and leaving spaces, and which of them a call reads or writes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from erstwhile._errors import InvalidInput, NotAllowed
from erstwhile._inputs import checks
from erstwhile._journal import membership
from erstwhile._runtime import UserRuntime
from erstwhile._types import Member

T = TypeVar("T")


def join(user: UserRuntime, name: str, instructs: bool | None) -> Member:
    instructs = None if instructs is None else checks.flag("instructs", instructs)
    return membership.join(user.partition, user.space(name).partition, instructs=instructs)


def enter(user: UserRuntime, name: str) -> None:
    """Begin the space as its first member if it is new. Raises NotAllowed if it is others'."""
    if user.space(name).partition.head() is None:
        join(user, name, instructs=True)
    written_to(user, name).partition.head()


def leave(user: UserRuntime, name: str) -> bool:
    return membership.leave(user.partition, user.space(name).partition)


def members(space: UserRuntime) -> list[Member]:
    return membership.members(space.partition)


def names(user: UserRuntime) -> list[str]:
    return [space.id for space in _joined(user, user.partition.settings())]


def written_to(user: UserRuntime, space: str | None) -> UserRuntime:
    """Nothing goes to a space unless the write names it."""
    if space is None:
        return user
    _require_person(user)
    return user.space(space, user.id)


def reading(
    user: UserRuntime, settings: Mapping[str, Any], named: Sequence[str] | None, read: Callable[[list[UserRuntime]], T]
) -> T:
    """What `read` makes of the user's spaces, or of those named. If they leave one meanwhile, it starts again."""
    if named:
        _require_person(user)
    while True:
        spaces = _joined(user, settings) if named is None else [user.space(name, user.id) for name in named]
        try:
            for space in spaces if named else ():
                space.partition.head()
            return read(spaces)
        except NotAllowed:
            if named is not None or not spaces:
                raise


def _joined(user: UserRuntime, settings: Mapping[str, Any]) -> list[UserRuntime]:
    listed = membership.spaces_in(settings) if user.partition.space is None else []
    return list(filter(_admits, (user.on(user.journal.space(name, user.id)) for name in listed)))


def _admits(space: UserRuntime) -> bool:
    try:
        space.partition.head()
    except NotAllowed:
        return False
    return True


def _require_person(user: UserRuntime) -> None:
    if user.partition.space is not None:
        raise InvalidInput("This call is on a space already, so it can't name another. Make it on a user.")
