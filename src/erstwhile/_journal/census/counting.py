"""Bringing the census up to date, by counting again the users whom the catalog marks as changed."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from erstwhile._errors import Conflict, Damaged
from erstwhile._journal import keys
from erstwhile._journal.catalog import Mark
from erstwhile._journal.census import entries
from erstwhile._journal.census.entries import MESSAGES, SUMMARY, Counted, Entries
from erstwhile._journal.census.shard import Seen, Shard, TooManyTags
from erstwhile._journal.head import Head
from erstwhile._journal.journal import Journal
from erstwhile._journal.outline import Outline
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import USAGE
from erstwhile._journal.rows import retrying
from erstwhile._journal.whereabouts import zone_of
from erstwhile._types import TAG_NAMES, Message

log = logging.getLogger("erstwhile")

# With no head to stop a late commit, clocks get a day.
_HEADLESS_SECONDS = 86_400.0
_MARKS_AT_ONCE = 64
_FEW_WAITING = 32
"""So many in each shard cost a request that has to count them half a second."""


def catch_up(
    journal: Journal, *, strict: bool = True, patience: float = 0.0, stopped: Callable[[], bool] = lambda: False
) -> None:
    """Afterwards the census has all that was written or had expired before.

    Without `strict`, a user whose rows are damaged is logged, and stays marked. So does, unlogged, one who was marked
    less than `patience` seconds ago, unless they are new and many wait, as after an import.
    """
    for shard in journal.catalog.census:
        # Threads would only do each other's work again.
        with journal.cache.lock(shard.name):
            retrying(partial(_catch_up, journal, shard, strict=strict, patience=patience, stopped=stopped))


def chat_of(message: Message) -> object:
    """What Flowise calls its chat."""
    return message.metadata.get("chat_id", message.conversation)


def _catch_up(journal: Journal, shard: Shard, *, strict: bool, patience: float, stopped: Callable[[], bool]) -> None:
    catalog = journal.catalog
    if (began := shard.head()) is None and not any(chain(catalog.users(shard), catalog.marks(shard))):
        return
    began = began if began and shard.knows_everyone(began) else _begin(journal, shard)
    now = f"{entries.EXPIRING}{int(journal.clock().timestamp()) + 1:012d}"
    expired: list[tuple[str, list[Mark]]] = [(key.split("/")[2], []) for key, _ in shard.scan(entries.EXPIRING, now)]
    spent: list[Mark] = []
    name = None
    for name, marks in chain(expired, _due(shard, catalog.marks(shard), patience)):
        if stopped():
            break
        try:
            spent += _follow(journal, shard, name, marks)
        except Damaged as error:
            if strict:
                raise
            log.warning("The partition %s could not be counted. %s", name, error)
        if len(spent) >= _MARKS_AT_ONCE:
            catalog.unmark(spent)
            spent = []
    catalog.unmark(spent)
    if name and not ((ended := shard.head()) and ended.salt == began.salt):
        raise Conflict("The shard was emptied meanwhile.")


def _due(shard: Shard, marked: Iterable[tuple[str, list[Mark]]], patience: float) -> Iterator[tuple[str, list[Mark]]]:
    waiting = {}
    for name, marks in marked:
        if all(mark.is_a_writers and 0 <= mark.age < patience for mark in marks):
            waiting[name] = marks
        else:
            yield name, marks
    if len(waiting) > _FEW_WAITING:
        counted = shard.entries_at((name, SUMMARY) for name in waiting)
        yield from ((name, marks) for name, marks in waiting.items() if (name, SUMMARY) not in counted)


def _begin(journal: Journal, shard: Shard) -> Head:
    return shard.begin(lambda: journal.catalog.mark_everyone(shard))


def _follow(journal: Journal, shard: Shard, name: str, marks: list[Mark]) -> list[Mark]:
    """Gives the marks that are of no more use."""

    def count(*, tags: bool) -> tuple[Partition | None, Head | None]:
        seen = shard.see(_begin(journal, shard), name)
        partition = journal.named(name)
        head = partition.head() if partition else None
        if partition and head and partition.space is None:
            _Count(journal.namespace, shard, seen, partition, head, tags=tags).run()
        elif head is None and seen.summary is not None:
            shard.withdraw(name, None, lambda: journal.named(name) is None)
        return partition, head

    try:
        partition, head = retrying(lambda: count(tags=True))
    except TooManyTags:
        partition, head = retrying(lambda: count(tags=False))
    if partition is None or head is None:
        return [mark for mark in marks if not mark.is_a_writers or mark.age > _HEADLESS_SECONDS]
    if head.uncounted is None and not any(mark.is_a_writers for mark in marks):
        return marks
    # Also a writer who has filed a mark and is still on the way now conflicts, and files another.
    if head.stage is None:
        with journal.cache.lock(name), suppress(Conflict):
            partition.access.commit(replace(head, uncounted=None), {})
            return [*marks, Mark.of(name, head)] if head.uncounted else marks
    return [mark for mark in marks if not mark.is_a_writers]


@dataclass
class _Count:
    """Reads only the conversations that the head says have changed, and of those only the new messages."""

    namespace: str
    shard: Shard
    seen: Seen
    partition: Partition
    head: Head
    tags: bool

    def run(self) -> None:
        name, summary, uncounted = self.partition.name, self.seen.summary or {}, self.head.uncounted or {}
        anew = not (self.seen.is_sound and self.tags) or uncounted.get("anew") or summary.get("untagged")
        chosen = None if anew else uncounted.get("conversations", [])
        old = self.shard.entries(name, chosen) if summary else {}
        base: Entries = {} if anew else old
        counted = Counted.all_in(base)
        conversations: Entries = {}
        for key, outline in self._outlines(chosen):
            conversations |= self._conversation(outline, counted.get(key)).entries(key)
        usage = self.partition.record("note", USAGE)
        summary = {
            MESSAGES: 0 if anew else summary[MESSAGES],
            "usage": dict(usage.data) if usage else {},
            "expires": self.head.expires,
            "untagged": not self.tags,
        }
        self.shard.change(name, self.seen, old, entries.with_conversations(summary, base, conversations), self._stands)

    def _stands(self) -> bool:
        current = self.partition.access.read_head()
        return current is not None and current.epoch == self.head.epoch

    def _outlines(self, chosen: Collection[str] | None) -> Iterator[tuple[str, Outline]]:
        rows = self.partition.access.rows
        wanted = [keys.CONVERSATIONS + key for key in chosen or ()]
        for key, raw in rows.under(keys.CONVERSATIONS) if chosen is None else rows.get(wanted).items():
            if (outline := Outline.decode(raw, self.head.last)) and outline.messages:
                yield key.removeprefix(keys.CONVERSATIONS), outline

    def _conversation(self, outline: Outline, earlier: Counted | None) -> Counted:
        """An erasure takes out the conversations that it touches, so what was counted `earlier` still stands."""
        counted = earlier or Counted(chat=entries.chat_digest(self.namespace, outline.id))
        if counted.last < outline.last:
            zone = zone_of(self.head)
            for message in self.partition.messages(outline.id, after=counted.last, before=outline.last + 1, page=256):
                day = counted.days[zone.said(message.at).date().isoformat() if message.at else entries.UNDATED]
                day[MESSAGES] += 1
                day.update(f"{name}={message.tags[name]}" for name in TAG_NAMES if self.tags and name in message.tags)
                if (chat := chat_of(message)) != outline.id and isinstance(chat, str):
                    counted.other_chats.add(entries.chat_digest(self.namespace, chat))
            counted.other_chats.discard(counted.chat)
            counted.last = outline.last
        public = outline.public()
        counted.ages = entries.age(public.first_at), entries.age(public.last_at)
        return counted
