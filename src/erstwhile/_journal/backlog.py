"""The work that a user's partition still needs. It is stored with the messages, so a crash loses none."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from erstwhile._journal import encoding, keys, packs, views
from erstwhile._journal.catalog import Ticket
from erstwhile._journal.erasure import TODO_ROW
from erstwhile._journal.head import Head, new_token, require_epoch
from erstwhile._journal.outline import Outline
from erstwhile._journal.partition import Partition
from erstwhile._journal.rows import Writes, batches
from erstwhile._journal.whereabouts import noting, offset_told
from erstwhile._ports import MAX_VALUE_BYTES
from erstwhile._types import Conversation, Message

LEASE_SECONDS = 60.0


class Backlog:
    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self._access = partition.access
        self._worker = new_token()

    def start(self) -> Head | None:
        """The head, once any abandoned batch or unfinished erasure has been dealt with."""
        return self._partition.transact(lambda head: head)

    def disown(self, ticket: Ticket) -> bool:
        """Make sure that no commit can still bring this ticket into the head. False if one has."""

        def attempt(head: Head | None) -> bool:
            if head is None or head.ticket == ticket.key:
                return False
            self._access.commit(head, {})  # Its writer, if still on the way, now conflicts and files another.
            return True

        return self._partition.transact(attempt)

    def reopen(self, *, conversations: bool) -> None:
        """File a ticket although nothing is new, and with `conversations`, count each of them as changed."""

        def attempt(head: Head | None) -> None:
            if head is None:
                return
            head = self._access.filed(head, work=True)
            found = self._access.rows.under(keys.CONVERSATIONS) if conversations else ()
            marks: Iterator[Writes] = ({keys.TODO + key.removeprefix(keys.CONVERSATIONS): TODO_ROW} for key, _ in found)
            for batch in list(batches(marks)) or [{}]:
                head = self._access.commit(head, batch)

        self._partition.transact(attempt)

    def without_vectors(self, head: Head, model: str, *, page: int) -> Iterator[tuple[list[Message], range]]:
        """Messages that lack this model's vectors, a page at a time, with the sequences that each page covers."""
        first = head.embedded.get(model, 0) + 1
        entries = views.entries(self._access.rows, first, head.last, page=page)
        while first <= head.last:
            some = {sequence: key for sequence, key, _ in islice(entries, page)}
            stop = max(some) + 1 if len(some) == page else head.last + 1
            done = {keys.sequence_of(key) for key in self._access.rows.get([keys.vector(model, n) for n in some])}
            addresses = [keys.Address(key, sequence) for sequence, key in some.items() if sequence not in done]
            yield list(filter(None, self._partition.messages_at(addresses))), range(first, stop)
            first = stop

    def entries(self, page: Sequence[Message]) -> dict[int, bytes]:
        """The search entries of messages that follow each other, by sequence."""
        found = views.entries(self._access.rows, page[0].sequence, page[-1].sequence)
        return {sequence: entry for sequence, _, entry in found}

    def annotate(self, message: Message, entry: bytes, *, epoch: str) -> None:
        """Store a message again, with new tags and dates. One that is too large for a row stays as it is."""
        row = encoding.encode("message", encoding.message_fields(message))

        def attempt(head: Head | None) -> None:
            require_epoch(head, epoch)
            assert head is not None
            place = keys.Address(keys.conversation_key(head.salt, message.conversation), message.sequence)
            key, (stored,) = keys.CONVERSATIONS + place.conversation_key, self._partition.messages_at([place])
            if stored and (outline := Outline.decode(self._access.rows.get([key]).get(key), head.last)):
                outline.retag(stored, message)
                head = packs.clear(self._access, head, keys.ENTRIES)
                head = self._access.to_be_counted(head, anew=stored.tags != message.tags)
                writes = {
                    keys.message(*place): row,
                    keys.entry(place.sequence): place.conversation_key.encode() + entry,
                }
                self._access.commit(head, writes | {key: outline.encode()}, announce=list(writes))

        if len(row) + len(entry) < MAX_VALUE_BYTES:
            self._partition.transact(attempt)

    def renew_outlines(self) -> None:
        """Give those of format 1 their earliest and latest times, and the user the zone that their messages tell."""

        def attempt(key: str, head: Head | None) -> None:
            if head and (outline := Outline.decode(self._access.rows.get([key]).get(key), head.last)):
                # Without their contents, so that a long conversation fits in memory.
                messages = [replace(found, content="") for found in self._partition.messages(outline.id, page=512)]
                outline.retime(messages)
                told = ((message, offset_told(message)) for message in messages)
                self._access.commit(noting(head, told), {key: outline.encode()}, announce=[key])

        for key, raw in self._access.rows.under(keys.CONVERSATIONS):
            if (found := Outline.decode(raw, keys.LAST_SEQUENCE)) and not found.exact:
                self._partition.transact(partial(attempt, key))

    def mark_read(self, started: Head, reader: str, sequence: int) -> None:
        def attempt(head: Head | None) -> None:
            if head is not None and head.salt == started.salt:
                self._access.commit(replace(head, read={reader: sequence}), {})

        self._partition.transact(attempt)

    def is_held_by_another(self, head: Head) -> bool:
        left = head.lease["until"] - time.time() if head.lease and head.lease["worker"] != self._worker else 0.0
        # A lease that ends too far ahead was taken before the clock jumped back.
        return 0 < left <= 2 * LEASE_SECONDS

    def release(self) -> None:
        def attempt(head: Head | None) -> None:
            if head is not None and head.lease and head.lease["worker"] == self._worker:
                self._access.commit(replace(head, lease=None), {})

        self._partition.transact(attempt)

    def changed_conversations(self, head: Head) -> list[Conversation]:
        marked = [key.removeprefix(keys.TODO) for key, _ in self._access.rows.under(keys.TODO)]
        found = self._access.rows.get([keys.CONVERSATIONS + key for key in marked])
        outlines = filter(None, (Outline.decode(raw, head.last) for raw in found.values()))
        return [outline.public() for outline in sorted(outlines, key=lambda outline: outline.last)]

    def hold_lease(self) -> bool:
        """Take or renew the right to spend model calls on this user. It saves money; correctness doesn't need it."""

        def attempt(head: Head | None) -> bool:
            if head is None:
                return False
            left = head.lease["until"] - time.time() if head.lease else 0.0
            mine = head.lease is not None and head.lease["worker"] == self._worker
            if self.is_held_by_another(head):
                return False
            if not mine or left < LEASE_SECONDS * 0.8:
                lease = {"worker": self._worker, "until": time.time() + LEASE_SECONDS}
                self._access.commit(replace(head, lease=lease), {})
            return True

        return self._partition.transact(attempt)

    def finish(self, started: Head, done: list[Conversation], *, complete: bool) -> Head | None:
        """Strike off what was done, unless it has changed since `started`, and give up the lease."""

        def attempt(head: Head | None) -> Head | None:
            if head is None:
                return None
            unchanged = self._unchanged(head, done) if head.epoch == started.epoch else []
            after = head
            if head.lease and head.lease["worker"] == self._worker:
                after = replace(after, lease=None)
            if complete and (head.epoch, head.last) == (started.epoch, started.last):
                after = replace(after, ticket=None)
            if head.expires is not None:
                self._access.catalog.set_alarm(self._access.name, head.expires)
            for batch in list(batches({keys.TODO + key: None} for key in unchanged)) or ([{}] if after != head else []):
                after = self._access.commit(after, batch)
            return after

        return self._partition.transact(attempt)

    def _unchanged(self, head: Head, conversations: list[Conversation]) -> list[str]:
        last = {keys.conversation_key(head.salt, found.id): found.last_sequence for found in conversations}
        rows = self._access.rows.get([keys.CONVERSATIONS + key for key in last])
        outlines = {key: Outline.decode(rows.get(keys.CONVERSATIONS + key), head.last) for key in last}
        return [key for key, outline in outlines.items() if outline and outline.last == last[key]]
