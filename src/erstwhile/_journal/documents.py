"""Named documents that belong to no user, such as a server's flows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from erstwhile._errors import VersionMismatch
from erstwhile._journal import encoding, keys
from erstwhile._journal.head import Head
from erstwhile._journal.rows import Rows, retrying
from erstwhile._ports import HEAD, Store

# By the name of the partition, which is a digest. It keeps an old export from bringing the user back.
ERASED_USERS = "erased"
# Likewise, the spaces of a user whose own pointers are away, in a move between stores.
POINTERS_ASIDE = "moving"
# These have a head, which counts their changes. So a version never recurs, even after a deletion.
_VERSIONED = ("flows",)


class Versioned(NamedTuple):
    """A document that does not exist has no data, and the version 0."""

    data: dict[str, Any] | None
    version: int


class Documents:
    """A store-wide collection of JSON objects by name. The last writer wins, unless it names a version."""

    def __init__(self, store: Store, collection: str) -> None:
        self._rows = Rows(store, f"documents/{collection}")
        self._versioned = collection in _VERSIONED

    def get(self, name: str) -> dict[str, Any] | None:
        return self.versioned(name).data

    def versioned(self, name: str) -> Versioned:
        key = keys.digest(name)
        raw = self._rows.get([key]).get(key)
        return _versioned(encoding.decode("document", raw)) if raw else Versioned(None, 0)

    def all(self) -> dict[str, dict[str, Any]]:
        return {name: found.data or {} for name, found in self.all_versioned().items()}

    def all_versioned(self) -> dict[str, Versioned]:
        documents = (encoding.decode("document", raw) for key, raw in self._rows.scan("0", keys.END) if key != HEAD)
        return {document["name"]: _versioned(document) for document in sorted(documents, key=lambda d: d["name"])}

    def put(self, name: str, data: Mapping[str, Any]) -> None:
        self._write(name, data)

    def delete(self, name: str) -> None:
        self._write(name, None)

    def swap(self, name: str, data: Mapping[str, Any] | None, version: int | None) -> int:
        """Store or delete it in a versioned collection, if `version` is None or still its own. Gives the new one."""

        def attempt() -> int:
            head = self._rows.head() or Head(user="")
            stored = self.versioned(name)
            if data == stored.data:
                return stored.version
            if version not in (None, stored.version):
                raise VersionMismatch(f"{name!r} is at version {stored.version}, not {version}.")
            number = max(head.last, stored.version) + 1
            self._rows.commit(replace(head, last=number), {keys.digest(name): _encode(name, data, version=number)})
            return number

        return retrying(attempt)

    def _write(self, name: str, data: Mapping[str, Any] | None) -> None:
        if self._versioned:
            self.swap(name, data, None)
        else:
            self._rows.put({keys.digest(name): _encode(name, data)})


def _versioned(document: Mapping[str, Any]) -> Versioned:
    return Versioned(document["data"], document.get("version", 1))


def _encode(name: str, data: Mapping[str, Any] | None, **more: int) -> bytes | None:
    return None if data is None else encoding.encode_one_row("document", {"name": name, "data": data, **more})
