"""A user's memory as plain JSON objects, and back again into any store, under any name."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._journal import encoding, erasure, keys
from erstwhile._journal.append import Outcome
from erstwhile._journal.backlog import Backlog
from erstwhile._journal.head import Head
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import KINDS, Changes, Record, Span
from erstwhile._journal.rows import batches

_CHUNK = 500
SHARED = "shared"
"""The kind of the objects in a user's export that show what they wrote in spaces. Only a space's export restores it."""
SHARED_SKIPPED = "lines that were written in a space, which only the space's own export restores"
MARKS_SKIPPED = "marks of erased messages, since the user has those of too many other copies"
# Each costs every write one more key to look up.
_MOST_SALTS = 16


def dump(partition: Partition, **more: Any) -> Iterator[dict[str, Any]]:
    """A `user` object, then `erased`, `message` and `record` objects, in that order. Vectors are left out.

    `more` goes into the first.
    """
    head = partition.head()
    if head is None:
        return
    yield {
        "kind": "user",
        "v": encoding.FORMAT_VERSION,
        "user": head.user,
        "salt": head.salt,
        "settings": head.settings,
        **({"former_salts": head.former_salts} if head.former_salts else {}),
        **more,
    }
    imported = {}
    for key, raw in partition.access.rows.under(keys.IDS):
        pointer = encoding.decode("id", raw)
        if pointer.get("erased"):
            yield {"kind": "erased", "digest": key.removeprefix(keys.IDS)}
        elif "imported" in pointer:
            imported[pointer["sequence"]] = pointer["imported"]
    expiring = {c.id: {"expires_at": c.expires_at.isoformat()} for c in partition.conversations() if c.expires_at}
    for message in partition.messages(None, before=head.last + 1):
        fields = encoding.message_fields(message) | expiring.get(message.conversation, {})
        brought = {"imported": imported[message.sequence]} if message.sequence in imported else {}
        told = {"zone": head.zone["name"]} if head.zone and head.zone["sequence"] == message.sequence else {}
        yield {"kind": "message", **fields, **brought, **told}
    for kind in KINDS:
        for record in partition.all_records(kind):
            if record.published(head.last):
                yield {"kind": "record", "type": kind, **record.fields()}


class Restore:
    """Adds one user's dump to a partition. What is there already wins, so a second run changes nothing.

    `write` checks and stores the dump's `message` objects. It must derive no facts, since the dump holds them as they
    were. `counts` tells what became of each object.
    """

    def __init__(self, partition: Partition, write: Callable[[Sequence[Mapping[str, Any]]], Sequence[Outcome]]) -> None:
        self._partition, self._write = partition, write
        self._salts: list[str] = []
        self._live: set[str] | None = None
        # For each conversation, the dump's sequences in order, and what each became. None: it is not in the store.
        self._old: dict[str, list[int]] = {}
        self._new: dict[str, list[int | None]] = {}
        self.counts: Counter[str] = Counter()
        self.conversations: set[str] = set()

    def run(self, objects: Iterable[Mapping[str, Any]]) -> None:
        steps = {"user": self._user, "erased": self._erased, "message": self._messages, "record": self._records}
        steps[SHARED] = self._shared
        # No worker may derive anything from the messages before their own records, which come last, are there.
        backlog = Backlog(self._partition)
        for kind, run in groupby(objects, key=lambda found: found.get("kind")):
            while chunk := list(islice(run, _CHUNK)):
                backlog.hold_lease()
                try:
                    steps[kind](chunk)
                except InvalidInput:
                    raise
                except (KeyError, TypeError, AttributeError, ValueError) as error:
                    raise InvalidInput(
                        f"The export has a {kind!r} line that can't be read. Export it again."
                    ) from error
        backlog.release()

    def _user(self, chunk: Sequence[Mapping[str, Any]]) -> None:
        found = chunk[-1]
        if found["v"] > encoding.FORMAT_VERSION:
            raise InvalidInput("The export has a newer format. Upgrade Erstwhile to import it.")
        self._salts = [found["salt"], *found.get("former_salts", ())]
        if not all(isinstance(salt, str) and salt.isascii() and 0 < len(salt) <= 64 for salt in self._salts):
            raise TypeError("salt")
        self._partition.create(salt=self._salts[0], settings=dict(found["settings"]))

    def _shared(self, chunk: Sequence[Mapping[str, Any]]) -> None:
        self.counts[SHARED_SKIPPED] += len(chunk)

    def _erased(self, chunk: Sequence[Mapping[str, Any]]) -> None:
        wanted = [keys.IDS + found["digest"] for found in chunk]
        if not all(len(key) == len(keys.message_id("", "")) and key[3:].isalnum() and key.isascii() for key in wanted):
            raise TypeError("digest")

        def attempt(head: Head | None) -> None:
            salts = list(dict.fromkeys([*head.salts, *self._salts])) if head else []
            if head is None or len(salts) > _MOST_SALTS:
                self.counts[MARKS_SKIPPED] += len(wanted)
                return
            present = {*self._partition.access.rows.get(wanted), *self._live_under_other_salts(head)}
            for batch in batches({key.lower(): erasure.tombstone("", 0)} for key in wanted if key not in present):
                head = self._partition.access.commit(replace(head, former_salts=salts[1:]), batch)

        self._partition.transact(attempt)

    def _live_under_other_salts(self, head: Head) -> set[str]:
        """A message that is here stays, so no tombstone may stand for it: the next restore would drop it."""
        if self._live is None:
            others = [salt for salt in self._salts if salt != head.salt]
            messages = self._partition.messages(None, page=256) if others else ()
            self._live = {keys.message_id(salt, message.id) for message in messages for salt in others}
        return self._live

    def _messages(self, chunk: Sequence[Mapping[str, Any]]) -> None:
        outcomes = self._write(chunk)
        for found, outcome in zip(chunk, outcomes, strict=True):
            conversation = outcome.message.conversation
            self.counts[outcome.status] += 1
            if outcome.status == "added":
                self.conversations.add(conversation)
            stored = outcome.status in ("added", "present")
            self._old.setdefault(conversation, []).append(found["sequence"])
            self._new.setdefault(conversation, []).append(outcome.address.sequence if stored else None)

    def _records(self, chunk: Sequence[Mapping[str, Any]]) -> None:
        moved = [record for found in chunk if (record := self._moved(found))]
        self.counts["records of erased messages"] += len(chunk) - len(moved)
        missing: list[Record] = []

        def plan() -> Changes:
            head = self._partition.head()
            present = self._partition.access.rows.get([record.key(head.salt) for record in moved]) if head else {}
            missing[:] = [record for record in moved if not (head and record.key(head.salt) in present)]
            return Changes(put=missing)

        self._partition.change(plan)
        self.counts["records"] += len(missing)

    def _moved(self, found: Mapping[str, Any]) -> Record | None:
        """The record with this store's sequences. None if it rests on a message that was erased here."""
        if found["type"] not in KINDS:
            raise TypeError("type")
        spans = []
        for conversation, first, last in found["depends"]:
            old = self._old.get(conversation, [])
            new = self._new.get(conversation, [])[bisect_left(old, first) : bisect_right(old, last)]
            if None in new or not (new or found["expired"]):
                return None
            numbers = [number for number in new if number is not None]
            spans.append(Span(conversation, min(numbers, default=0), max(numbers, default=0)))
        record = Record(found["type"], found["name"], dict(found["data"]), found["conversation"], tuple(spans))
        return replace(record, expired=bool(found["expired"]))
