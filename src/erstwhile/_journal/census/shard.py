"""One of the partitions that hold the census. Counts and erasures take turns by its head. No add comes here."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from erstwhile._errors import Conflict, Damaged
from erstwhile._journal import encoding, keys
from erstwhile._journal.census import entries
from erstwhile._journal.census.entries import SUMMARY, Entries, Entry
from erstwhile._journal.head import Head, new_token
from erstwhile._journal.rows import Rows, Writes, batches, retrying
from erstwhile._ports import HEAD

log = logging.getLogger("erstwhile")

# With the summary's own rows on top, a commit stays within the limits of every store.
_ROWS_PER_COMMIT = 80
_ENTRY_BYTES = 100_000
_TOTAL_BYTES = 8000
_UNFINISHED = "unfinished"

_Changes: TypeAlias = dict[str, tuple[Entry | None, Entry | None]]


class TooManyTags(Exception):
    """A restored export can bring any tags, and shared rows have no room for them all."""


class Seen(NamedTuple):
    """What a change is worked out from. Take it before reading anything of the user."""

    head: Head
    summary: Entry | None

    @property
    def is_sound(self) -> bool:
        """False if there are no entries yet, or a change of several commits may have stopped halfway."""
        return self.summary is not None and _UNFINISHED not in self.summary


class Shard:
    """Its head's `last` is the number of users with entries."""

    def __init__(self, rows: Rows) -> None:
        self._rows, self.name = rows, rows.partition

    def head(self) -> Head | None:
        """None until counting begins."""
        try:
            head = self._rows.head()
        except Damaged as error:
            raise self._discard() from error
        if head and head.erasure:
            self._empty(head)
            return None
        return head

    def begin(self, mark_everyone: Callable[[], object]) -> Head:
        """From the moment that there is a head, each erasure replaces it, and so stops a count that began earlier."""
        head = self.head() or self._rows.commit(Head(user=""), {})
        if self.knows_everyone(head):
            return head
        mark_everyone()
        while (current := self.head()) and current.salt == head.salt:
            with suppress(Conflict):
                return self._rows.commit(replace(current, settings={"everyone": True}), {})
        raise Conflict("The shard was emptied meanwhile.")

    @staticmethod
    def knows_everyone(head: Head) -> bool:
        """Whether each user is either counted, or marked in the catalog as uncounted."""
        return bool(head.settings)

    def see(self, head: Head, partition: str) -> Seen:
        return Seen(head, self.entries_at([(partition, SUMMARY)]).get((partition, SUMMARY)))

    def entries_at(self, places: Iterable[tuple[str, str]]) -> dict[tuple[str, str], Entry]:
        wanted = {_own(partition) + key: (partition, key) for partition, key in places}
        return {wanted[key]: entry for key, entry in self.get(list(wanted)).items()}

    def entries(self, partition: str, conversations: Collection[str] | None) -> Entries:
        """A user's months, and the entries of these conversations or of all."""
        own, chosen = _own(partition), [""] if conversations is None else [f"{key}/" for key in conversations]
        prefixes = [entries.MONTHS, *(entries.CONVERSATIONS + key for key in chosen)]
        return {key.removeprefix(own): entry for prefix in prefixes for key, entry in self.under(own + prefix)}

    def get(self, wanted: list[str]) -> Entries:
        return {key: self._decode(raw) for key, raw in self._rows.get(wanted).items()}

    def scan(self, start: str, stop: str, *, page: int = 256) -> Iterator[tuple[str, Entry]]:
        return ((key, self._decode(raw)) for key, raw in self._rows.scan(start, stop, page=page))

    def under(self, prefix: str, *, page: int = 256) -> Iterator[tuple[str, Entry]]:
        return self.scan(prefix, prefix + keys.END, page=page)

    def change(self, partition: str, seen: Seen, old: Entries, new: Entries, stands: Callable[[], bool]) -> Head:
        """Put `new`, which has the summary unless all is to go, in the place of `old`. It always makes a commit.

        Raises Conflict if another has changed this user's entries, or has replaced the head and `stands` is false.
        """
        head, summary = seen
        changed = [key for key in sorted((old.keys() | new.keys()) - {SUMMARY}) if old.get(key) != new.get(key)]
        steps = list(_steps(partition, changed, old, new))
        for step in steps:
            after = new.get(SUMMARY) if step is steps[-1] else (summary or {}) | {_UNFINISHED: True}
            after = None if after is None else after | {"version": new_token()}
            changes = {key: (old.get(key), new.get(key)) for key in step} | {SUMMARY: (summary, after)}
            head, summary = self._commit_in_turn(head, partition, changes, stands), after
        return head

    def withdraw(self, partition: str, conversations: Collection[str] | None, stands: Callable[[], bool]) -> None:
        """Take out these conversations, or all of the user. Raises Conflict when `stands` is false."""

        def attempt() -> bool:
            if (head := self.head()) is None:
                return True
            seen = self.see(head, partition)
            if not stands():
                return False
            kept = seen.summary if seen.is_sound and conversations is not None else None
            old = {} if seen.summary is None else self.entries(partition, None if kept is None else conversations)
            new = {} if kept is None else entries.with_conversations(kept, old, {})
            head = self.change(partition, seen, old, new, stands)
            if conversations is None and head.last == 0:
                self._rows.send({HEAD: None}, expect=head.raw)
            return True

        if not retrying(attempt):
            raise Conflict("Someone else is finishing this erasure.")

    def _commit_in_turn(self, head: Head, partition: str, changes: _Changes, stands: Callable[[], bool]) -> Head:
        while True:
            writes = self._writes(partition, changes)
            before, after = changes[SUMMARY]
            with suppress(Conflict):
                return self._rows.commit(replace(head, last=head.last + bool(after) - bool(before)), writes)
            current = self.head()
            if current is None or current.salt != head.salt or not stands():
                raise Conflict("The user has changed since they were read.")
            head = current

    def _writes(self, partition: str, changes: _Changes) -> Writes:
        own, moved = _own(partition), _Difference(partition, changes)
        found = self.get([*(own + key for key in changes), *moved.totals])
        if any(found.get(own + key) != before for key, (before, _) in changes.items()):
            raise Conflict("Another has counted this user meanwhile.")
        writes: Writes = {key: _encode(pointer) for key, pointer in moved.pointers.items()}
        for key, (_, after) in changes.items():
            writes[own + key] = raw = _encode(after)
            if raw and len(raw) > _ENTRY_BYTES:
                raise TooManyTags
        for key, added in moved.totals.items():
            total = Counter(found.get(key, {}))
            has_new_tags = any("=" in name for name in added.keys() - total.keys())
            total.update(added)
            writes[key] = raw = _encode({name: count for name, count in total.items() if count} or None)
            if has_new_tags and raw and len(raw) > _TOTAL_BYTES:
                raise TooManyTags
        return writes

    def _decode(self, raw: bytes) -> Entry:
        try:
            return encoding.decode("count", raw)
        except Damaged as error:
            raise self._discard() from error

    def _discard(self) -> Conflict:
        """A damaged row here must not keep anyone from being erased, and all of them can be made again."""
        raw = self._rows.get([HEAD]).get(HEAD)
        log.warning("A row of %s can't be read, so its users will be counted again.", self.name)
        self._empty(self._rows.commit(Head(user="", erasure={"everything": True}, raw=raw), {}))
        return Conflict("A damaged count was found, and all are being made again. Try again.")

    def _empty(self, head: Head) -> None:
        for batch in batches({key: None} for key, _ in self._rows.under("") if key != HEAD):
            head = self._rows.commit(head, batch)
        self._rows.send({HEAD: None}, expect=head.raw)


class _Difference:
    """The totals and pointers that some changes of entries move."""

    def __init__(self, partition: str, changes: _Changes) -> None:
        added: Counter[tuple[str, str]] = Counter()
        self.pointers: dict[str, Entry | None] = {}
        for key, (before, after) in changes.items():
            was, now = entries.effects(partition, key, before), entries.effects(partition, key, after)
            added.update(now.totals)
            added.subtract(was.totals)
            self.pointers |= dict.fromkeys(was.pointers.keys() - now.pointers.keys())
            self.pointers |= {name: value for name, value in now.pointers.items() if was.pointers.get(name) != value}
        self.totals: dict[str, dict[str, int]] = {}
        for (row, name), count in added.items():
            if count:
                self.totals.setdefault(row, {})[name] = count


def _steps(partition: str, changed: list[str], old: Entries, new: Entries) -> Iterator[list[str]]:
    """The keys to change in each commit. There is at least one."""
    step: list[str] = []
    rows: set[str] = set()
    size = 0
    for key in changed:
        moved = _Difference(partition, {key: (old.get(key), new.get(key))})
        own, own_size = {key, *moved.totals, *moved.pointers}, len(encoding.to_bytes(new.get(key)))
        if step and (len(rows | own) > _ROWS_PER_COMMIT or size + own_size > _ENTRY_BYTES):
            yield step
            step, rows, size = [], set(), 0
        step.append(key)
        rows |= own
        size += own_size
    yield step


def _own(partition: str) -> str:
    return f"of/{partition}/"


def _encode(entry: Entry | None) -> bytes | None:
    return None if entry is None else encoding.encode("count", entry)
