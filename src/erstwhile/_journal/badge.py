"""What lets a user into a space."""

from erstwhile._errors import NotAllowed
from erstwhile._journal import keys
from erstwhile._journal.head import Head
from erstwhile._journal.records import Record
from erstwhile._journal.rows import Rows
from erstwhile._types import Member


def member_in(record: Record | None) -> Member | None:
    """The record of one who has left stays, so that erasing the space finds them."""
    if record is None or record.data.get("left"):
        return None
    return Member(record.name, record.data.get("instructs") is True)


class Badge:
    """Checked against each head that is read or replaced. Leaving changes the head, so no commit can outrun it."""

    def __init__(self, space: str, user: str) -> None:
        self.space, self.user = space, user
        self._checked: tuple[str | None, Member] | None = None

    def check(self, rows: Rows, head: Head | None) -> Member:
        if head is not None:
            if (checked := self._checked) and checked[0] == head.roster:
                return checked[1]
            key = keys.record(head.salt, "member", self.user, None)
            raw = rows.get([key]).get(key)
            if member := member_in(Record.decode("member", raw) if raw else None):
                self._checked = head.roster, member
                return member
        # The same words for a space that does not exist, so that nobody learns which do.
        raise NotAllowed(f"The user {self.user!r} is no member of the space {self.space!r}. They must join it first.")
