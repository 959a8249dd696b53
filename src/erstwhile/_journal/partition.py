"""Changing one user's memory. Every change is a conditional commit, tried again when another came first."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from erstwhile._errors import Conflict, Damaged, StoreError
from erstwhile._journal import erasure, keys, snapshots
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.append import Append, Draft, Outcome
from erstwhile._journal.erasure import Target
from erstwhile._journal.head import Head, require_epoch
from erstwhile._journal.marks import Imported
from erstwhile._journal.reading import PartitionReader
from erstwhile._journal.records import FACT_KINDS, Changes, Record, Span
from erstwhile._journal.rows import Writes, batches, retrying
from erstwhile._journal.settling import at_rest, settle, undo_stage
from erstwhile._types import Erased
from erstwhile._zones import UserZone

log = logging.getLogger("erstwhile")

T = TypeVar("T")


class Partition(PartitionReader):
    """`user` is the user's id or the space's name. `home` is the own partition of the member who is using a space."""

    def __init__(
        self, access: PartitionAccess, user: str, on_create: Callable[[], None], home: "Partition | None" = None
    ) -> None:
        super().__init__(access)
        self.user, self.home = user, home
        self.space = user if access.is_space else None
        self.member = home.user if home else None
        self._on_create = on_create

    def unguarded(self) -> "Partition":
        """For the work that follows a write, which must not stop when its author leaves."""
        return Partition(replace(self.access, badge=None), self.user, self._on_create) if self.home else self

    def zone(self, *, fresh: bool = True) -> UserZone:
        """A member speaks on their own clock, if that is known."""
        own = self.home.zone(fresh=fresh) if self.home else UserZone()
        return super().zone(fresh=fresh) if own == UserZone() else own

    def append(
        self, drafts: Sequence[Draft], *, ttl: float | None, strict: bool, epoch: str | None = None, bulk: bool = False
    ) -> tuple[list[Outcome], Head]:
        """With `strict`, an id that has other content fails the batch; without, it is an outcome.

        `epoch` is as for `change`. `bulk` is for an import's batches, whose size is bounded: each is one commit, if the
        store takes large ones and no other writer gets in the way.
        """
        self._on_create()
        append = Append(self.access, self.user, drafts, ttl=ttl, strict=strict, epoch=epoch, bulk=bulk)
        with self.access.cache.lock(self.name):
            try:
                return retrying(append.attempt)
            except (StoreError, KeyboardInterrupt):
                self._undo_own_stage(append)
                raise

    def change(self, plan: Callable[[], Changes], *, epoch: str | None = None) -> None:
        """Apply what `plan` returns, as if nothing else ran meanwhile. It may read, and may be called again.

        With `epoch`, raises Stale if anything of the user was erased since that was taken.
        """

        def attempt(head: Head | None) -> None:
            require_epoch(head, epoch)
            changes = plan()
            if not (changes.put or (head and changes.delete)):
                return
            head = head or self.new_head()
            writes: Writes = {record.key(head.salt): None for record in changes.delete}
            puts: Writes = {record.key(head.salt): record.encode() for record in changes.put}
            # What is new goes first, so that a crash in a long change leaves too much rather than too little.
            for batch in batches({key: value} for key, value in (puts | writes | puts).items()):
                head = snapshots.before_writing(self.access, head, batch)
                head = self.access.commit(head, batch, announce=list(batch))

        self.transact(attempt)

    def write(self, *records: Record, epoch: str | None = None) -> None:
        self.change(lambda: Changes(put=records), epoch=epoch)

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Change the user's settings. None removes one."""

        def attempt(head: Head | None) -> None:
            merged = {**(head.settings if head else {}), **settings}
            kept = {name: value for name, value in merged.items() if value is not None}
            if kept != (head.settings if head else {}):
                if head and kept.get("timezone") != head.settings.get("timezone"):
                    head = self.access.to_be_counted(head, anew=True)  # It moves messages to other days.
                self.access.commit(replace(head or self.new_head(), settings=kept), {})

        self.transact(attempt)

    def create(self, *, salt: str, settings: dict[str, Any]) -> None:
        """Begin the user with the salt of a backup, so that its digests keep their meaning. An existing user stays."""

        def attempt(head: Head | None) -> None:
            if head is None:
                self._on_create()
                self.access.commit(
                    self.access.filed(Head(user=self.user, salt=salt, settings=settings), work=False), {}
                )

        self.transact(attempt)

    def put_vectors(self, model: str, vectors: Mapping[int, bytes], *, read_at: Head, covers: range) -> None:
        """Store vectors of messages that were read under `read_at`. All that exist in `covers` then have theirs."""
        remaining = dict(sorted(vectors.items()))

        def attempt(head: Head | None) -> None:
            if head is None or head.salt != read_at.salt:
                return
            if head.epoch != read_at.epoch:
                alive = self._rows.get([keys.entry(sequence) for sequence in remaining])
                for sequence in [sequence for sequence in remaining if keys.entry(sequence) not in alive]:
                    del remaining[sequence]
            pending = list(batches({keys.vector(model, sequence): raw} for sequence, raw in remaining.items())) or [{}]
            for batch in pending:
                done = head.embedded.get(model, 0)
                if batch is pending[-1] and covers.start <= done + 1:
                    done = max(done, covers.stop - 1)
                head = replace(head, embedded=head.embedded | {model: done})
                head = self.access.commit(head, batch, announce=list(batch) or None)
                for key in batch:
                    del remaining[keys.sequence_of(key)]

        self.transact(attempt, blind=True)

    def erase_message(self, id: str, *, epoch: str | None = None) -> Erased:
        """Here and in the next two, `epoch` is as for `change`."""

        def targets(head: Head) -> list[Target]:
            return [Target(key, sequence, sequence) for key, sequence in self._addresses(head, [id])]

        def kept_facts() -> Changes:
            # A restore renumbers the messages, so facts that outlived theirs are only tied to it by name.
            records = (record for kind in FACT_KINDS for record in self.all_records(kind))
            return Changes(delete=[kept for kept in records if kept.expired and kept.name.partition("/")[2] == id])

        erased = self._erase(targets, keep_facts=False, epoch=epoch)
        if not erased and self.member is None and kept_facts().delete:
            self.change(kept_facts)
            self.scrub()
        return erased

    def erase_conversation(self, conversation: str, *, epoch: str | None = None) -> Erased:
        return self._erase(
            lambda head: [Target(keys.conversation_key(head.salt, conversation))], keep_facts=False, epoch=epoch
        )

    def erase_spans(
        self, spans: Sequence[Span], *, salt: str, keep_facts: bool, by_rule: bool = False, epoch: str | None = None
    ) -> Erased:
        """`salt` is that of the head under which the spans were read: sequences start anew in a recreated user."""
        targets = [Target(keys.conversation_key(salt, name), first, last) for name, first, last in spans]

        def erase(start: int) -> Erased:
            return self._erase(
                lambda head: targets[start : start + erasure.TARGETS_PER_INTENT] if head.salt == salt else [],
                keep_facts=keep_facts,
                by_rule=by_rule,
                epoch=None if start else epoch,
            )

        return sum(map(erase, range(0, len(targets), erasure.TARGETS_PER_INTENT)), Erased())

    def withdraw(self, targets: Sequence[Target], *, salt: str, epoch: str | None = None) -> Erased:
        """Erase without tombstones, so that the messages can be stored again. `salt` is as for `erase_spans`."""
        return self._erase(
            lambda head: list(targets) if head.salt == salt else [], keep_facts=False, tombstones=False, epoch=epoch
        )

    def imported(self, ids: Sequence[str]) -> dict[str, Imported]:
        head = self.head()
        return erasure.imported(self._rows, head, ids) if head else {}

    def erase_everything(self, check: Callable[[], object] = lambda: None) -> Erased:
        """`check` may raise. What it has read still stands when the erasure begins."""

        def attempt(head: Head | None) -> tuple[Erased, Head | None]:
            if head is None:
                return Erased(), None
            check()
            try:
                counts = [conversation.messages for conversation in self._conversations(head)]
            except Damaged:
                log.warning("This user's messages could not be counted, because a row is damaged. All are erased.")
                counts = []
            erased = Erased(messages=sum(counts), conversations=len(counts))
            return erased, erasure.begin_everything(self.access, head, for_good=True)

        return self._carry_out(attempt)

    def scrub(self) -> None:
        """Call after deleting records whose text must not outlive them."""
        self.access.cache.drop_views(self.name)
        self._rows.store.scrub()

    def transact(self, attempt: Callable[[Head | None], T], *, blind: bool = False) -> T:
        """Run `attempt` on a head at rest until it meets no Conflict.

        `blind` tries the last head seen before reading one, for attempts that always end in a commit.
        """
        access = self.access

        def run() -> T:
            nonlocal blind
            head = access.cache.head(self.name) if blind else None
            blind = False
            if head is None or not at_rest(access, head, writing=True):
                head = settle(access, access.read_head(), writing=True)
            return attempt(head)

        with access.cache.lock(self.name):
            return retrying(run)

    def _erase(
        self,
        choose: Callable[[Head], list[Target]],
        *,
        keep_facts: bool,
        by_rule: bool = False,
        tombstones: bool = True,
        epoch: str | None = None,
    ) -> Erased:
        more = True

        def attempt(head: Head | None) -> tuple[Erased, Head | None]:
            nonlocal more
            require_epoch(head, epoch)
            targets = choose(head) if head else []
            if self.member is not None:
                targets = list(erasure.written_by(self._rows, targets, self.member))
            if head is None or not targets:
                more = False
                return Erased(), None
            # Messages that quote the targets go first, and all at once when they fit in one intent.
            echoes = erasure.echoes(self.access, head, targets)
            more = max(len(echoes), len(targets) if self.member else 0) > erasure.TARGETS_PER_INTENT
            targets = (echoes + targets)[: erasure.TARGETS_PER_INTENT if more else None]
            erased = erasure.count(self._rows, head, targets)
            return erased, erasure.begin(
                self.access, head, targets, keep_facts=keep_facts, tombstones=tombstones, by_rule=by_rule
            )

        total = Erased()
        while more:
            total += self._carry_out(attempt)
            epoch = None  # This erasure has changed it.
        return total

    def _carry_out(self, begin: Callable[[Head | None], tuple[Erased, Head | None]]) -> Erased:
        with self.access.cache.lock(self.name):
            erased, head = self.transact(begin)
            if head is not None:
                try:
                    erasure.finish(self.access, head)
                except Conflict:
                    self.head()  # Someone else joined in; this returns when they or we are done.
        # Also when nothing was found, so that repeating an erasure that failed at this step completes it.
        self._rows.store.scrub()
        return erased

    def new_head(self) -> Head:
        self._on_create()
        return self.access.filed(Head(user=self.user), work=False)

    def _undo_own_stage(self, append: Append) -> None:
        seen = self.access.cache.head(self.name)
        if seen is None or not append.owns(seen):
            return
        try:
            if (head := self.access.read_head()) and append.owns(head):
                undo_stage(self.access, head)
        except StoreError as error:
            log.warning("An unfinished batch stays hidden in the store until the next write removes it: %s", error)
