"""Reading one user's messages, conversations and records."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from erstwhile._journal import encoding, guides, keys, large, snapshots, views
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.guides import Abridged
from erstwhile._journal.head import Head
from erstwhile._journal.keys import Address
from erstwhile._journal.outline import Outline
from erstwhile._journal.records import Kind, Record
from erstwhile._journal.rows import is_split
from erstwhile._journal.settling import at_rest, settle
from erstwhile._journal.snapshots import Stored
from erstwhile._journal.views import Index, Records
from erstwhile._journal.whereabouts import zone_of
from erstwhile._ports import HEAD
from erstwhile._types import Conversation, Message
from erstwhile._zones import UserZone

T = TypeVar("T")


class PartitionReader:
    """Each method reads the head afresh, so it sees what other processes wrote and nothing that they erased."""

    def __init__(self, access: PartitionAccess) -> None:
        self.access = access
        self._rows = access.rows

    @property
    def name(self) -> str:
        """Opaque, and the same in every process."""
        return self.access.name

    def head(self) -> Head | None:
        """None for a user who has nothing stored."""
        return settle(self.access, self.access.read_head(), writing=False)

    def epoch(self) -> str:
        """Take this before reading what a result is made from, and store the result under it."""
        head = self.head()
        return head.epoch if head else ""

    def settings(self) -> dict[str, Any]:
        head = self.head()
        return dict(head.settings) if head else {}

    def settings_last_seen(self) -> dict[str, Any]:
        """With no round trip, for just after another call that has read the head."""
        head = self.access.cache.head(self.name)
        return dict(head.settings) if head else {}

    def zone(self, *, fresh: bool = True) -> UserZone:
        """Without `fresh`, the last head seen will do, which saves a round trip."""
        return zone_of((None if fresh else self.access.cache.head(self.name)) or self.head())

    def messages(
        self,
        conversation: str | None,
        *,
        after: int = 0,
        before: int | None = None,
        reverse: bool = False,
        page: int = 64,
    ) -> Iterator[Message]:
        """Messages between two sequences, both excluded, read as they are asked for. None: every conversation's."""
        head = self.head()
        if head is None:
            return
        last = head.last if before is None else min(head.last, before - 1)
        if after >= last:
            return
        if conversation is None:
            entries = views.entries(self._rows, after + 1, last, reverse=reverse, page=page)
            while addresses := [Address(key, sequence) for sequence, key, _ in islice(entries, page)]:
                wanted = [keys.message(*address) for address in addresses]
                rows = self._rows.get(wanted)
                # One by one, so that only one large message at a time is joined from its pieces.
                yield from filter(None, (self._decode(key, rows.get(key)) for key in wanted))
                page = min(page * 4, 1024)
            return
        key = keys.conversation_key(head.salt, conversation)
        found = self._rows.scan(keys.message(key, after + 1), keys.message(key, last + 1), reverse=reverse, page=page)
        yield from filter(None, (self._decode(key, value) for key, value in found))

    def message_before(self, message: Message) -> Message | None:
        """The one before it in its conversation. For a message that is not stored yet, that is the last."""
        found = self.messages(message.conversation, before=message.sequence or None, reverse=True, page=1)
        return next(found, None)

    def messages_at(self, addresses: Sequence[Address]) -> list[Message | None]:
        """One round trip, with no look at the head: for addresses that a view or a write has just given."""
        return self._decode_all(addresses, self._rows_at(addresses))

    def remembered(
        self, message: Message, name: str, given: object, work: Callable[[], T], *, of_opening: bool = False
    ) -> T | None:
        """For a very large message that a search has fetched: see `large.remembered`. For any other, None."""
        if isinstance(message, Abridged) and not of_opening:
            return None
        return large.remembered(self.access, message.sequence, name, given, work, of_opening=of_opening)

    def abridged_at(self, addresses: Sequence[Address]) -> list[Message | None]:
        """As `messages_at`, but a very large message may come as an `Abridged`."""
        found = self._rows_at(addresses)
        head = self.head() if any(map(is_split, found.values())) else None
        return self._decode_all(addresses, found, head, abridged=True)

    def with_stretches(self, message: Abridged, wanted: Collection[int]) -> Abridged | None:
        """None if it has been erased meanwhile."""
        return guides.with_stretches(self._rows, message, wanted)

    def unabridged(self, message: Abridged) -> Message | None:
        head = self.head()
        return self._decode(message.key, self._rows.get([message.key]).get(message.key), head)

    def messages_by_id(self, ids: Sequence[str], *, abridged: bool = False) -> dict[str, Message]:
        head = self.head()
        if head is None:
            return {}
        found = (self.abridged_at if abridged else self.messages_at)(self._addresses(head, ids))
        return {message.id: message for message in found if message}

    def find_ids(self, ids: Sequence[str]) -> dict[str, Message | None]:
        """The message under each id that the user has or had. One that was erased is None."""
        head = self.head()
        if head is None:
            return {}
        rows = self._pointers(head, ids)
        addresses = {id: Address(row["conversation"], row["sequence"]) for id, row in rows.items()}
        published = {id: address for id, address in addresses.items() if address.sequence <= head.last}
        held = [id for id in published if not rows[id].get("erased")]
        return dict.fromkeys(published) | dict(zip(held, self.messages_at([published[id] for id in held]), strict=True))

    def erased(self, marks: Iterable[str]) -> dict[str, int]:
        """Those of the `marks` that an erased message has left, each with that message's sequence."""
        head = self.head()
        return {mark: row["sequence"] for mark, row in self._pointers(head, marks).items()} if head else {}

    def conversation(self, conversation: str) -> Conversation | None:
        head = self.head()
        if head is None:
            return None
        key = keys.CONVERSATIONS + keys.conversation_key(head.salt, conversation)
        outline = Outline.decode(self._rows.get([key]).get(key), head.last)
        return outline.public() if outline else None

    def conversations_among(self, names: Iterable[str]) -> set[str]:
        """Those that exist, in one round trip."""
        head = self.head()
        if head is None:
            return set()
        found = self._rows.get([keys.CONVERSATIONS + keys.conversation_key(head.salt, name) for name in names])
        return {outline.id for raw in found.values() if (outline := Outline.decode(raw, head.last))}

    def conversation_at(self, conversation_key: str) -> Conversation | None:
        head, key = self.head(), keys.CONVERSATIONS + conversation_key
        outline = Outline.decode(self._rows.get([key]).get(key), head.last) if head else None
        return outline.public() if outline else None

    def conversations(self) -> list[Conversation]:
        """All of them, the last written first."""
        head = self.head()
        return sorted(self._conversations(head), key=_last_written_first) if head else []

    def conversations_before(self, sequence: int, limit: int) -> list[Conversation]:
        """The next page of `conversations`: those last written before that sequence."""
        with self.access.cache.lock(self.name):
            head = self.head()
            if head is None:
                return []
            found = views.listing(self.access, head, lambda: sorted(self._conversations(head), key=_last_written_first))
        start = bisect_right(found, -sequence, key=_last_written_first)
        return found[start : start + limit]

    def record(self, kind: Kind, name: str, conversation: str | None = None) -> Record | None:
        return next(iter(self.records_named(kind, [name], conversation)), None)

    def records_named(self, kind: Kind, names: Sequence[str], conversation: str | None) -> list[Record]:
        return self.records_at(kind, [(name, conversation) for name in names])

    def records_at(self, kind: Kind, places: Sequence[tuple[str, str | None]]) -> list[Record]:
        """Those that exist, of these names and conversations."""
        head = self.head()
        if head is None:
            return []
        wanted = [keys.record(head.salt, kind, name, conversation) for name, conversation in places]
        return list(self._published(head, kind, self._rows.get(wanted).values()))

    def records(self, kind: Kind, conversation: str | None) -> list[Record]:
        """One conversation's records, or with None those that belong to no conversation. In no order."""
        head = self.head()
        if head is None:
            return []
        scope = keys.USER_WIDE if conversation is None else keys.conversation_key(head.salt, conversation)
        return list(self._published(head, kind, (raw for _, raw in self._rows.under(keys.records(kind, scope)))))

    def all_records(self, kind: Kind) -> Iterator[Record]:
        if head := self.head():
            yield from self._published(head, kind, (raw for _, raw in self._rows.under(keys.records(kind))))

    def count_records(self, kind: Kind) -> int:
        with self.record_view(f"count/{kind}", [kind], views.Tally) as tally:
            return len(tally.keys)

    @contextmanager
    def record_view(
        self, name: str, kinds: Sequence[Kind], make: Callable[[], Records], *, fresh: bool = True
    ) -> Iterator[Records]:
        """A cached view of these kinds of record. `name` tells it from the user's others. `fresh` is as for `zone`."""
        with self.access.cache.lock(self.name):
            head = None if fresh else self.access.cache.head(self.name)
            if head is None or not at_rest(self.access, head, writing=False):
                head = self.head()
            if head is None:
                yield make()
                return
            with views.record_view(self.access, head, name, kinds, make) as view:
                yield view

    @contextmanager
    def stored_view(self, stored: Stored[snapshots.Some], head: Head | None = None) -> Iterator[snapshots.Some]:
        """As `record_view`, for a view that snapshots hold."""
        with self.access.cache.lock(self.name):
            head = head or self.head()
            if head is None:
                yield stored.make()
                return
            with views.stored_view(self.access, head, stored) as view:
                yield view

    def search_index(
        self,
        model: str | None,
        make: Callable[[], Index],
        pick: Callable[[Index, Head], tuple[Sequence[Address], T]],
        *,
        abridged: bool = False,
    ) -> tuple[list[Message | None], T] | None:
        """Let `pick` choose messages from the user's index, and fetch them. None for a user with nothing stored.

        When the cached index looks current it is tried first, and checked by the same round trip that fetches the
        messages. So `pick` may be called twice. A message that was erased meanwhile comes back as None.
        With `abridged`, a very large one may come as an `Abridged`.
        """
        access = self.access
        with access.cache.lock(self.name):
            head, cached = access.cache.head(self.name), access.cache.view(self.name, views.index_name(model))
            if head and cached and views.is_current(cached, head) and at_rest(access, head, writing=False):
                with views.index_view(access, head, model, make) as index:
                    addresses, result = pick(index, head)
                found = self._rows.get([HEAD, *{keys.message(*address) for address in addresses}])
                if found.get(HEAD) == head.raw:
                    access.admit(head)
                    return self._decode_all(addresses, found, head, abridged=abridged), result
            head = self.head()
            if head is None:
                return None
            with views.index_view(access, head, model, make) as index:
                addresses, result = pick(index, head)
        return self._decode_all(addresses, self._rows_at(addresses), head, abridged=abridged), result

    def _pointers(self, head: Head, ids: Iterable[str]) -> dict[str, dict[str, Any]]:
        wanted = {keys.message_id(salt, id): id for id in ids for salt in reversed(head.salts)}
        found = self._rows.get(list(wanted))
        return {id: encoding.decode("id", found[key]) for key, id in wanted.items() if key in found}

    def _addresses(self, head: Head, ids: Sequence[str]) -> list[Address]:
        """Where these messages are, or were before they were erased."""
        found = self._rows.get(list({keys.message_id(head.salt, id) for id in ids}))
        pointers = (encoding.decode("id", raw) for raw in found.values())
        return [Address(row["conversation"], row["sequence"]) for row in pointers if 0 < row["sequence"] <= head.last]

    def _conversations(self, head: Head) -> Iterator[Conversation]:
        for _, raw in self._rows.under(keys.CONVERSATIONS, page=1024):
            if outline := Outline.decode(raw, head.last):
                yield outline.public()

    def _published(self, head: Head, kind: Kind, values: Iterable[bytes]) -> Iterator[Record]:
        return (record for raw in values if (record := Record.decode(kind, raw)).published(head.last))

    def _rows_at(self, addresses: Sequence[Address]) -> dict[str, bytes]:
        return self._rows.get(list({keys.message(*address) for address in addresses}))

    def _decode(
        self, key: str, value: bytes | None, keep_as_of: Head | None = None, *, abridged: bool = False
    ) -> Message | None:
        if keep_as_of and value and is_split(value):
            return large.fetch(self.access, keep_as_of, key, value, abridged=abridged)
        raw = value and self._rows.whole(key, value)
        return encoding.decode_message(raw) if raw else None

    def _decode_all(
        self,
        addresses: Sequence[Address],
        found: dict[str, bytes],
        keep_as_of: Head | None = None,
        *,
        abridged: bool = False,
    ) -> list[Message | None]:
        wanted = (keys.message(*address) for address in addresses)
        return [self._decode(key, found.get(key), keep_as_of, abridged=abridged) for key in wanted]


def _last_written_first(conversation: Conversation) -> int:
    return -conversation.last_sequence
