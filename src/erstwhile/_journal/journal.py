"""The way into a store: its namespaces, and each one's users."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from erstwhile._errors import Damaged, InvalidInput
from erstwhile._journal import keys
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.badge import Badge
from erstwhile._journal.cache import Cache
from erstwhile._journal.catalog import Catalog
from erstwhile._journal.documents import Documents
from erstwhile._journal.partition import Partition
from erstwhile._journal.reading import PartitionReader
from erstwhile._journal.rows import Rows
from erstwhile._ports import Clock, Store

log = logging.getLogger("erstwhile")


class Journal:
    """One namespace of a store."""

    def __init__(self, store: Store, namespace: str, cache: Cache, clock: Clock) -> None:
        self.store, self.namespace, self.cache, self.clock = store, namespace, cache, clock
        self.catalog = Catalog(store, namespace)
        self._registered = False

    def sibling(self, namespace: str) -> "Journal":
        return self if namespace == self.namespace else Journal(self.store, namespace, self.cache, self.clock)

    def partition(self, user: str) -> Partition:
        return Partition(self._access(keys.partition(self.namespace, user)), user, self._register)

    def space(self, name: str, member: str | None = None) -> Partition:
        """With `member`, it can be used only for as long as that user is one."""
        access = replace(self._access(keys.space_partition(self.namespace, name)), is_space=True)
        if member is None:
            return Partition(access, name, self._register)
        return Partition(replace(access, badge=Badge(name, member)), name, self._register, self.partition(member))

    def named(self, name: str) -> Partition | None:
        """The partition that the catalog points to, if anything is stored there."""
        head = PartitionReader(self._access(name)).head()
        if head is None:
            return None
        return self.space(head.user) if head.roster else self.partition(head.user)

    def partitions(self, after: str | None = None) -> Iterator[Partition]:
        """Every user, in a fixed but meaningless order. `after` is the name of a partition."""
        return (partition for partition in self.everything(after) if partition.space is None)

    def spaces(self, after: str | None = None) -> Iterator[Partition]:
        return (partition for partition in self.everything(after) if partition.space is not None)

    def everything(self, after: str | None = None) -> Iterator[Partition]:
        if after is not None and not re.fullmatch("[0-9a-f]{32}", after):
            raise InvalidInput("`after` is not the `next` of an earlier page. Pass that, or None for the first page.")
        return filter(None, map(self.named, self.catalog.partitions(after or "")))

    def for_each(self, work: Callable[[Partition], object], *, stopped: Callable[[], bool] = lambda: False) -> None:
        """Background work on every user and space. One whose rows are damaged is logged, and holds up no other."""
        for name in self.catalog.partitions():
            if stopped():
                return
            try:
                if partition := self.named(name):
                    work(partition)
            except Damaged as error:
                log.warning("Background work passed over the partition %s. %s", name, error)

    def namespaces(self) -> list[str]:
        return list(self.documents("namespaces").all())

    def documents(self, collection: str) -> Documents:
        """`collection` is a fixed name in lower-case ASCII."""
        return Documents(self.store, collection)

    def _access(self, name: str) -> PartitionAccess:
        return PartitionAccess(Rows(self.store, name), self.catalog, self.cache, self.clock)

    def _register(self) -> None:
        if not self._registered:
            namespaces = self.documents("namespaces")
            if namespaces.get(self.namespace) is None:
                namespaces.put(self.namespace, {})
            self._registered = True
