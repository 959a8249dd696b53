"""Telling an adapter which of a user's spaces to use."""

from collections.abc import Sequence

from erstwhile._seat import Seat
from erstwhile._user import User
from erstwhile.integrations._shared import AnyUser, sync_user

__all__ = ["with_spaces"]


def with_spaces(user: AnyUser, spaces: Sequence[str] | None = None, *, share_with: str | None = None) -> User:
    """The user, for an adapter that is to read only these `spaces`, or to share what they say with one.

    Replies and tools' results are never shared. The user's own methods are not changed by this.
    """
    return Seat(sync_user(user), reads=spaces, writes=share_with)
