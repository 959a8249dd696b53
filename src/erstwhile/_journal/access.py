"""What every operation on a partition starts from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from erstwhile._journal import keys
from erstwhile._journal.badge import Badge
from erstwhile._journal.cache import Cache
from erstwhile._journal.catalog import Catalog
from erstwhile._journal.head import Head, new_token
from erstwhile._journal.records import USAGE
from erstwhile._journal.rows import Rows
from erstwhile._ports import Clock

_CHANGES_LISTED = 16


@dataclass(frozen=True)
class PartitionAccess:
    """A partition's rows, with the catalog and the cache that must follow its changes.

    With a `badge`, every read and commit is that member's, and is refused once they have left the space.
    """

    rows: Rows
    catalog: Catalog
    cache: Cache
    clock: Clock
    is_space: bool = False
    badge: Badge | None = None

    @property
    def name(self) -> str:
        return self.rows.partition

    def read_head(self) -> Head | None:
        head = self.rows.head(self.cache.head(self.name))
        self.cache.saw(self.name, head)
        self.admit(head)
        return head

    def admit(self, head: Head | None) -> None:
        if self.badge:
            self.badge.check(self.rows, head)

    def commit(self, head: Head, writes: Mapping[str, bytes | None], *, announce: Sequence[str] | None = None) -> Head:
        self.admit(head)
        outlines = [key.removeprefix(keys.CONVERSATIONS) for key in writes if key.startswith(keys.CONVERSATIONS)]
        if outlines or keys.record(head.salt, "note", USAGE, None) in writes:
            head = self.to_be_counted(head, outlines)
        head = self.rows.commit(head, writes, announce=announce)
        self.cache.saw(self.name, head)
        return head

    def filed(self, head: Head, *, work: bool, uncounted: bool = False) -> Head:
        """The head to commit, once the catalog points here. A crash after the commit can then lose no work."""
        roster = head.roster or (new_token() if self.is_space else None)
        return replace(self.catalog.file(self.name, head, work=work, uncounted=uncounted), roster=roster)

    def to_be_counted(self, head: Head, conversation_keys: Collection[str] = (), *, anew: bool = False) -> Head:
        """The head to commit with a change that the census must learn of. `anew` voids what it has of the user."""
        if head.uncounted is None:
            head = self.filed(head, work=False, uncounted=True)
        uncounted = {**(head.uncounted or {}), **({"anew": True} if anew else {})}
        if uncounted["conversations"] is not None:
            changed = sorted({*uncounted["conversations"], *conversation_keys})
            uncounted["conversations"] = changed if len(changed) <= _CHANGES_LISTED else None
        return replace(head, uncounted=uncounted)
