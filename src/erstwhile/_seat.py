"""A user as an adapter or an MCP server is given them, with the spaces that it may use."""

from collections.abc import Sequence

from erstwhile._inputs import checks
from erstwhile._runtime import runtime_of
from erstwhile._user import User


class Seat(User):
    """`reads` narrows the spaces that are read, and None is all. `writes` is the one that may be written to."""

    def __init__(self, user: User, *, reads: Sequence[str] | None, writes: str | None) -> None:
        super().__init__(runtime_of(user))
        self.reads, self.writes = checks.optional_names("spaces", reads), checks.optional_name("space", writes)


def seat_of(user: User) -> Seat:
    return user if isinstance(user, Seat) else Seat(user, reads=None, writes=None)
