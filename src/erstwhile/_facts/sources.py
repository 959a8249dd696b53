"""A ledger's records by their source. Those of a snapshot stay in the store until they are needed."""

from collections.abc import Iterable, Mapping

from erstwhile._facts.entries import source_of
from erstwhile._facts.stored import check_shape
from erstwhile._journal.records import Record
from erstwhile._journal.snapshots import Fetch


class Sources:
    def __init__(self, unread: Iterable[tuple[str, str]] = (), fetch: Fetch = lambda _: {}) -> None:
        """`unread` has the key and the source of each record that `fetch` can give."""
        self.source_at = dict(unread)
        self._fetch = fetch
        self._records: dict[str, dict[str, Record]] = {}
        self._unread = self.by_source()

    def records(self, source: str) -> list[Record]:
        self.read([source])
        return list(self._records.get(source, {}).values())

    def all(self) -> Mapping[str, Mapping[str, Record]]:
        self.read(self._unread)
        return self._records

    def by_source(self) -> dict[str, list[str]]:
        """The keys of its records."""
        found: dict[str, list[str]] = {}
        for key, source in self.source_at.items():
            found.setdefault(source, []).append(key)
        return found

    def expired(self, source: str) -> list[str]:
        """Their keys. A ledger has read all of these."""
        return [key for key, record in self._records.get(source, {}).items() if record.expired]

    def read(self, sources: Iterable[str]) -> None:
        """One that has changed or gone meanwhile is in the feed, and will be applied like any change."""
        if wanted := {source for source in sources if source in self._unread}:
            found = self._fetch([key for source in wanted for key in self._unread[source]])
            for record in found.values():
                check_shape(record)
            for source in wanted:
                if some := {key: found[key] for key in self._unread.pop(source) if key in found}:
                    self._records[source] = some

    def read_around(self, changed: Mapping[str, Record | None]) -> None:
        """All that these changes are about, in one round trip."""
        if self._unread:
            known = [self.source_at[key] for key in changed if key in self.source_at]
            given = [record for record in changed.values() if record and record.kind != "read"]
            for record in given:
                check_shape(record)
            self.read([*known, *map(source_of, given)])

    def put(self, key: str, record: Record) -> str:
        source = self.source_at[key] = source_of(record)
        self._records.setdefault(source, {})[key] = record
        return source

    def remove(self, key: str) -> str | None:
        if (source := self.source_at.pop(key, None)) is not None and source in self._records:
            self._records[source].pop(key, None)
            if not self._records[source]:
                del self._records[source]
        return source
