"""What every operation on a partition starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from erstwhile._journal.cache import Cache
from erstwhile._journal.catalog import Catalog
from erstwhile._journal.head import Head
from erstwhile._journal.rows import Rows
from erstwhile._ports import Clock


@dataclass(frozen=True)
class PartitionAccess:
    """A partition's rows, with the catalog and the cache that must follow its changes."""

    rows: Rows
    catalog: Catalog
    cache: Cache
    clock: Clock

    @property
    def name(self) -> str:
        return self.rows.partition

    def read_head(self) -> Head | None:
        head = self.rows.head(self.cache.head(self.name))
        self.cache.saw(self.name, head)
        return head

    def commit(
        self,
        head: Head,
        writes: Mapping[str, bytes | None],
        *,
        announce: Sequence[str] | None = None,
        new_epoch: bool = False,
    ) -> Head:
        head = self.rows.commit(head, writes, announce=announce, new_epoch=new_epoch)
        self.cache.saw(self.name, head)
        return head

    def filed(self, head: Head, *, work: bool) -> Head:
        """The head to commit, once the catalog points here. A crash after the commit can then lose no work."""
        return replace(head, ticket=self.catalog.file(self.name, head, work=work))
