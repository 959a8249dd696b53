"""Finds the records of no conversation that depend on given messages, without reading all of them each time."""

from collections.abc import Iterable, Sequence

from erstwhile._journal import keys, views
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.cache import Cached
from erstwhile._journal.head import Head
from erstwhile._journal.records import KINDS, Record
from erstwhile._journal.rows import Rows

_BYTES_PER_RECORD = 900


def drawing_on(access: PartitionAccess, head: Head, targets: Iterable[tuple[str, int, int]]) -> list[str]:
    """Their keys, in order. Each target is a conversation's key, with a first and a last sequence."""
    with access.cache.lock(access.name), views.opened(access, head, "dependents", _Dependents, _update) as view:
        return sorted({key for target in targets for key in view.reaching(*target)})


class _Dependents:
    def __init__(self) -> None:
        self._spans: dict[str, dict[str, list[tuple[int, int]]]] = {}
        """By conversation, then by record."""
        self._conversations: dict[str, list[str]] = {}

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_RECORD * len(self._conversations)

    def reaching(self, conversation_key: str, first: int, last: int) -> list[str]:
        found = self._spans.get(conversation_key, {}).items()
        return [key for key, spans in found if any(start <= last and first <= end for start, end in spans)]

    def put(self, key: str, record: Record | None, salt: str) -> None:
        for conversation in set(self._conversations.pop(key, ())):
            del self._spans[conversation][key]
            if not self._spans[conversation]:
                del self._spans[conversation]
        for name, first, last in record.depends if record else ():
            conversation = keys.conversation_key(salt, name)
            self._spans.setdefault(conversation, {}).setdefault(key, []).append((first, last))
            self._conversations.setdefault(key, []).append(conversation)


def _update(rows: Rows, cached: Cached, head: Head, changed: Sequence[str] | None) -> bool:
    for key, record in views.read_records(rows, KINDS, keys.USER_WIDE, changed):
        cached.view.put(key, record, head.salt)
    return True
