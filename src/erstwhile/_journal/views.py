"""Structures that a process builds from a user's rows, keeps in its cache, and brings up to date from the feed.

A view is used under its partition's lock, so it needs none of its own. An erasure comes through the feed like any
change, so a view must keep nothing of what it is told is gone.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypeVar

from erstwhile._errors import Damaged, ErstwhileError
from erstwhile._journal import collector, encoding, keys, packs, snapshots
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.cache import Cached, Update
from erstwhile._journal.head import Head
from erstwhile._journal.packs import Pack
from erstwhile._journal.records import Kind, Record
from erstwhile._journal.rows import Rows, feed_length, is_long
from erstwhile._journal.snapshots import Stored
from erstwhile._ports import HEAD
from erstwhile._types import Conversation

log = logging.getLogger("erstwhile")

_LOAD_PAGE = 4096
_BYTES_PER_CONVERSATION = 1500
_BYTES_PER_KEY = 150


class View(Protocol):
    @property
    def nbytes(self) -> int:
        """About how much memory it holds. Asked after every use, so it must be cheap."""


class IndexView(View, Protocol):
    def add_entries(self, entries: Iterable[tuple[int, str, bytes]]) -> None:
        """Take (sequence, conversation key, entry), in order, each once. Sequences may have gaps."""

    def add_vectors(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        """Take (sequence, packed vectors), in order within a call. Ignore one that is repeated, or has no entry."""

    def add_packed_entries(self, packs: Iterable[Pack], last: int) -> None:
        """Each value is a conversation's key and then the entry. Entries up to the sequence `last` will follow."""

    def add_packed_vectors(self, packs: Iterable[Pack]) -> None: ...

    def remove(self, sequences: Sequence[int]) -> bool:
        """Become as if these had never been added. Ignore one that wasn't. False if it must be built anew instead."""


class RecordView(View, Protocol):
    def apply(self, changed: Mapping[str, Record | None]) -> None:
        """Take records under opaque, stable keys, in no order. None is a deletion. A change may be repeated."""


Index = TypeVar("Index", bound=IndexView)
Records = TypeVar("Records", bound=RecordView)


def is_current(cached: Cached, head: Head) -> bool:
    return (cached.epoch, cached.cursor, cached.last) == (head.epoch, head.cursor, head.last)


def index_name(model: str | None) -> str:
    return f"index/{model or ''}"


def index_view(
    access: PartitionAccess, head: Head, model: str | None, make: Callable[[], Index], *, name: str = ""
) -> AbstractContextManager[Index]:
    """`name` is for one that is not the search index."""

    def load() -> Cached:
        index = make()
        for prefix in _load_index(index, model, access.rows, head):
            log.warning("A pack of %s is damaged, and will be made again. Nothing is lost.", access.name)
            snapshots.ask_for_anew(access, head, damaged_packs=prefix)
        return Cached(index, partial(_update_index, model), head.epoch, head.cursor, head.last)

    return _opened(access, head, name or index_name(model), load)


def _load_index(index: IndexView, model: str | None, rows: Rows, head: Head) -> set[str]:
    """Returns the prefixes that have a damaged pack."""
    damaged: set[str] = set()
    for piece in packs.read(rows, head, keys.ENTRIES, damaged.add):
        if isinstance(piece, range):
            index.add_entries(entries(rows, piece.start, piece.stop - 1))
        else:
            index.add_packed_entries(piece, head.last)
    if model is not None:
        for piece in packs.read(rows, head, keys.vectors(model), damaged.add):
            if isinstance(piece, range):
                found = rows.scan(keys.vector(model, piece.start), keys.vector(model, piece.stop), page=_LOAD_PAGE)
                index.add_vectors((keys.sequence_of(key), raw) for key, raw in found)
            else:
                index.add_packed_vectors(piece)
    return damaged


def _update_index(model: str | None, rows: Rows, cached: Cached, head: Head, changed: Sequence[str] | None) -> bool:
    index: IndexView = cached.view
    held = [key for key in changed or () if key.startswith(keys.ENTRIES) and keys.sequence_of(key) <= cached.last]
    # An entry that is still there was written again, which an index can't follow.
    if held and (rows.get(held) or not index.remove(list(map(keys.sequence_of, held)))):
        return False
    if head.last > cached.last:
        index.add_entries(entries(rows, cached.last + 1, head.last))
    if model is not None:
        prefix = keys.vectors(model)
        found = sorted(rows.get([key for key in changed or () if key.startswith(prefix)]).items())
        index.add_vectors((keys.sequence_of(key), raw) for key, raw in found)
    return True


def record_view(
    access: PartitionAccess, head: Head, name: str, kinds: Sequence[Kind], make: Callable[[], Records]
) -> AbstractContextManager[Records]:
    return opened(access, head, f"records/{name}", make, partial(_update_records, kinds))


def stored_view(
    access: PartitionAccess, head: Head, stored: Stored[snapshots.Some]
) -> AbstractContextManager[snapshots.Some]:
    """As `record_view`, but from the snapshot where that serves."""

    @_while_loading(head)
    def load() -> Cached:
        try:
            if thawed := snapshots.thawed(access.rows, head, stored):
                (view, lacking), (epoch, number, token, last) = thawed, (head.snapshot or {})["at"]
                update = partial(_update_records, (*stored.kinds, *stored.also_follows))
                cached = Cached(view, update, epoch, (number, token), last)
                if _follow_feed(access.rows, cached, head, lacking):
                    return cached
            unusable = thawed is not None
        except Damaged:
            if unusable := access.rows.get([HEAD]).get(HEAD) == head.raw:
                log.warning("A snapshot of %s can't be used, and will be made again.", access.name)
        cached = _loaded(access.rows, head, stored.make, partial(_update_records, stored.kinds))
        if is_long(head):
            snapshots.ask_for_anew(access, head, unusable=unusable)
        return cached

    return _opened(access, head, f"records/{stored.name}", load)


def widen(access: PartitionAccess, name: str, view: RecordView, kinds: Sequence[Kind], more: Kind) -> None:
    """Give a view of `kinds` that is in use the records of one more kind, and their changes from now on."""
    cached = access.cache.view(access.name, f"records/{name}")
    last = keys.LAST_SEQUENCE
    if cached is not None and cached.view is view:
        cached.update, last = partial(_update_records, (*kinds, more)), cached.last
    try:
        with _while_loading(access.cache.head(access.name)):
            view.apply(_published(read_records(access.rows, [more], None, None), last))
    except BaseException:
        access.cache.drop_views(access.name)
        raise


def _published(found: Iterable[tuple[str, Record | None]], last: int) -> dict[str, Record | None]:
    return {key: record if record and record.published(last) else None for key, record in found}


def _update_records(
    kinds: Sequence[Kind], rows: Rows, cached: Cached, head: Head, changed: Sequence[str] | None
) -> bool:
    if records := _published(read_records(rows, kinds, None, changed), head.last):
        cached.view.apply(records)
    return True


def read_records(
    rows: Rows, kinds: Sequence[Kind], scope: str | None, changed: Sequence[str] | None
) -> Iterator[tuple[str, Record | None]]:
    """All of these kinds, or only those among the keys that `changed`, with None for each that is gone."""
    for kind in kinds:
        prefix = keys.records(kind, scope)
        if changed is None:
            yield from ((key, Record.decode(kind, raw)) for key, raw in rows.under(prefix, page=_LOAD_PAGE))
        else:
            found = rows.get(wanted := [key for key in changed if key.startswith(prefix)])
            yield from ((key, Record.decode(kind, found[key]) if key in found else None) for key in wanted)


@dataclass
class Tally:
    """Which records there are."""

    keys: set[str] = field(default_factory=set)

    @property
    def nbytes(self) -> int:
        return len(self.keys) * _BYTES_PER_KEY

    def apply(self, changed: Mapping[str, Record | None]) -> None:
        self.keys.difference_update(changed)
        self.keys.update(key for key, record in changed.items() if record)


@dataclass
class Listing:
    """A user's conversations, the last written first."""

    conversations: list[Conversation] = field(default_factory=list)

    @property
    def nbytes(self) -> int:
        return len(self.conversations) * _BYTES_PER_CONVERSATION


def listing(access: PartitionAccess, head: Head, load: Callable[[], list[Conversation]]) -> list[Conversation]:
    """Loaded whole after any change, so that only paging through it is spared the reading."""
    with opened(access, head, "conversations", lambda: Listing(load()), _only_load) as view:
        return view.conversations


def _only_load(rows: Rows, cached: Cached, head: Head, changed: Sequence[str] | None) -> bool:
    return changed is None


Some = TypeVar("Some", bound=View)


def opened(
    access: PartitionAccess, head: Head, name: str, make: Callable[[], Some], update: Update
) -> AbstractContextManager[Some]:
    return _opened(access, head, name, partial(_loaded, access.rows, head, make, update))


def _loaded(rows: Rows, head: Head, make: Callable[[], View], update: Update) -> Cached:
    cached = Cached(make(), update, head.epoch, head.cursor)
    with _while_loading(head):
        update(rows, cached, head, None)
    cached.last = head.last
    return cached


@contextmanager
def _while_loading(head: Head | None) -> Iterator[None]:
    with collector.paused() if head and is_long(head) else nullcontext():
        yield


@contextmanager
def _opened(access: PartitionAccess, head: Head, name: str, load: Callable[[], Cached]) -> Iterator[Any]:
    cached = access.cache.view(access.name, name)
    if cached is None or not _bring_up_to_date(access, name, cached, head):
        cached = load()
    if head.raw is not None:
        access.cache.keep(access.name, name, cached)
    cached.users += 1
    try:
        yield cached.view
    finally:
        cached.users -= 1
        access.cache.weigh(access.name)


def follow_erasures(access: PartitionAccess, head: Head) -> None:
    """Rid all of the user's views of what was erased, also those that nobody may ask for again."""
    if not access.cache.views_of_another_epoch(access.name, head.epoch):
        return
    with access.cache.lock(access.name):
        # A view that can't be read is dropped, and says so to whoever needs it next.
        with suppress(ErstwhileError):
            for name, cached in access.cache.views_of_another_epoch(access.name, head.epoch).items():
                _bring_up_to_date(access, name, cached, head)
        access.cache.weigh(access.name)


def _bring_up_to_date(access: PartitionAccess, name: str, cached: Cached, head: Head) -> bool:
    """False if it had to be dropped instead."""
    try:
        # Whoever is in the middle of using it must not see messages vanish.
        if (cached.users and cached.epoch != head.epoch) or not _follow_feed(access.rows, cached, head):
            access.cache.drop_view(access.name, name)
            return False
    except BaseException:
        access.cache.drop_views(access.name)  # It may be half updated.
        raise
    return True


def _follow_feed(rows: Rows, cached: Cached, head: Head, lacking: Sequence[str] = ()) -> bool:
    """`lacking` are keys to read whether they have changed or not."""
    if is_current(cached, head) and not lacking:
        return True
    changed = _changed_since(rows, cached, head)
    if changed is None or not cached.update(rows, cached, head, list(dict.fromkeys([*lacking, *changed]))):
        return False
    cached.epoch, cached.cursor, cached.last = head.epoch, head.cursor, head.last
    return True


def _changed_since(rows: Rows, cached: Cached, head: Head) -> list[str] | None:
    """The keys that changed since the view was read. None if the feed can't tell, as after a restore."""
    (number, token), (target, _) = cached.cursor, head.cursor
    if cached.last > head.last or not 0 <= target - number <= feed_length(head):
        return None
    if number == target:
        return [] if (cached.epoch, cached.cursor) == (head.epoch, head.cursor) else None
    found = rows.scan(keys.feed(number + 1), keys.feed(target + 1), page=target - number + 1)
    commits = [encoding.decode("feed", raw) for _, raw in found]
    if len(commits) != target - number or commits[0]["after"] != token:
        return None
    # Erasing a user leaves no trace in the feed, nor did any erasure of format 1. Either breaks this chain.
    epoch = cached.epoch
    for ended, begun in (commit["epochs"] for commit in commits if "epochs" in commit):
        if ended != epoch:
            return None
        epoch = begun
    return list(dict.fromkeys(key for commit in commits for key in commit["keys"])) if epoch == head.epoch else None


def entries(
    rows: Rows, first: int, last: int, *, reverse: bool = False, page: int = _LOAD_PAGE
) -> Iterator[tuple[int, str, bytes]]:
    """(sequence, conversation key, entry) of the user's messages, across conversations."""
    for key, value in rows.scan(keys.entry(first), keys.entry(last + 1), reverse=reverse, page=page):
        if raw := rows.whole(key, value):
            yield keys.sequence_of(key), raw[: keys.CONVERSATION_KEY_CHARS].decode(), raw[keys.CONVERSATION_KEY_CHARS :]
