"""Structures that a process builds from a user's rows, keeps in its cache, and brings up to date from the feed.

A view is used under its partition's lock, so it needs none of its own. Any erasure discards it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from erstwhile._journal import encoding, keys
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.cache import Cached
from erstwhile._journal.head import Head
from erstwhile._journal.records import Kind, Record
from erstwhile._journal.rows import FEED_LENGTH, Rows
from erstwhile._types import Conversation

_LOAD_PAGE = 4096
_BYTES_PER_CONVERSATION = 1500


class View(Protocol):
    @property
    def nbytes(self) -> int:
        """About how much memory it holds. Asked after every use, so it must be cheap."""


class IndexView(View, Protocol):
    def add_entries(self, entries: Iterable[tuple[int, str, bytes]]) -> None:
        """Take (sequence, conversation key, entry), in order, each once. Sequences may have gaps."""

    def add_vectors(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        """Take (sequence, packed vectors), in order within a call. Ignore one that is repeated, or has no entry."""


class RecordView(View, Protocol):
    def apply(self, changed: Mapping[str, Record | None]) -> None:
        """Take records under opaque, stable keys, in no order. None is a deletion. A change may be repeated."""


Index = TypeVar("Index", bound=IndexView)
Records = TypeVar("Records", bound=RecordView)


def is_current(cached: Cached, head: Head) -> bool:
    return (cached.epoch, cached.cursor, cached.last) == (head.epoch, head.cursor, head.last)


def index_name(model: str | None) -> str:
    return f"index/{model or ''}"


@contextmanager
def index_view(access: PartitionAccess, head: Head, model: str | None, make: Callable[[], Index]) -> Iterator[Index]:
    def update(cached: Cached, changed: Sequence[str] | None) -> None:
        index: IndexView = cached.view
        if head.last > cached.last:
            index.add_entries(entries(access.rows, cached.last + 1, head.last))
        if model is None:
            return
        prefix = keys.vectors(model)
        found: Iterable[tuple[str, bytes]]
        if changed is None:
            found = access.rows.scan(prefix, keys.vector(model, head.last + 1), page=_LOAD_PAGE)
        else:
            found = sorted(access.rows.get([key for key in changed if key.startswith(prefix)]).items())
        index.add_vectors((keys.sequence_of(key), raw) for key, raw in found)

    with _view(access, head, index_name(model), make, update) as view:
        yield view


@contextmanager
def record_view(
    access: PartitionAccess, head: Head, name: str, kinds: Sequence[Kind], make: Callable[[], Records]
) -> Iterator[Records]:
    def update(cached: Cached, changed: Sequence[str] | None) -> None:
        records: dict[str, Record | None] = {}
        for kind in kinds:
            prefix = keys.records(kind)
            wanted = [key for key in changed or () if key.startswith(prefix)]
            records |= dict.fromkeys(wanted)
            found = access.rows.under(prefix, page=_LOAD_PAGE) if changed is None else access.rows.get(wanted).items()
            for key, raw in found:
                if (record := Record.decode(kind, raw)).published(head.last):
                    records[key] = record
        if records:
            cached.view.apply(records)

    with _view(access, head, f"records/{name}", make, update) as view:
        yield view


@dataclass
class Listing:
    """A user's conversations, the last written first."""

    conversations: list[Conversation] = field(default_factory=list)

    @property
    def nbytes(self) -> int:
        return len(self.conversations) * _BYTES_PER_CONVERSATION


def listing(access: PartitionAccess, head: Head, load: Callable[[], list[Conversation]]) -> list[Conversation]:
    """Loaded whole after any change, so that only paging through it is spared the reading."""

    def update(cached: Cached, changed: Sequence[str] | None) -> None:
        cached.view.conversations = load()

    with _view(access, head, "conversations", Listing, update) as view:
        return view.conversations


Some = TypeVar("Some", bound=View)


@contextmanager
def _view(
    access: PartitionAccess,
    head: Head,
    name: str,
    make: Callable[[], Some],
    update: Callable[[Cached, Sequence[str] | None], None],
) -> Iterator[Some]:
    cached = access.cache.view(access.name, name)
    if cached is None or not is_current(cached, head):
        changed = _changed_since(access.rows, cached, head) if cached else None
        if cached is None or changed is None:
            cached = Cached(make(), head.epoch, head.cursor)
        try:
            update(cached, changed)
        except BaseException:
            access.cache.drop_views(access.name)  # It may be half updated.
            raise
        cached.cursor, cached.last = head.cursor, head.last
    yield cached.view
    if head.raw is not None:
        access.cache.keep(access.name, name, cached)


def _changed_since(rows: Rows, cached: Cached, head: Head) -> list[str] | None:
    """The keys that changed since the view was read. None if the feed can't tell, as after a restore."""
    (number, token), (target, _) = cached.cursor, head.cursor
    if cached.epoch != head.epoch or cached.last > head.last or not 0 <= target - number <= FEED_LENGTH:
        return None
    if number == target:
        return [] if cached.cursor == head.cursor else None
    found = rows.scan(keys.feed(number + 1), keys.feed(target + 1), page=FEED_LENGTH + 1)
    commits = [encoding.decode("feed", raw) for _, raw in found]
    if len(commits) != target - number or commits[0]["after"] != token:
        return None
    changed = list(dict.fromkeys(key for commit in commits for key in commit["keys"]))
    # An index only grows, so it can't follow an entry that was written again.
    return None if any(key.startswith(keys.ENTRIES) for key in changed) else changed


def entries(
    rows: Rows, first: int, last: int, *, reverse: bool = False, page: int = _LOAD_PAGE
) -> Iterator[tuple[int, str, bytes]]:
    """(sequence, conversation key, entry) of the user's messages, across conversations."""
    for key, value in rows.scan(keys.entry(first), keys.entry(last + 1), reverse=reverse, page=page):
        if raw := rows.whole(key, value):
            yield keys.sequence_of(key), raw[: keys.CONVERSATION_KEY_CHARS].decode(), raw[keys.CONVERSATION_KEY_CHARS :]
