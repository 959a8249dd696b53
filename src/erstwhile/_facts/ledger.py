"""One user's facts, kept up to date from their records by folding again only what a change touches.

Nothing of a record may stay once it is gone, not even a word as the key of an empty group.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, Final

from erstwhile._facts import frozen
from erstwhile._facts.aliases import Aliases
from erstwhile._facts.columns import Reader, Writer
from erstwhile._facts.entries import Entry, Order, Verdict, reframed, source_for, standing, verdicts_of
from erstwhile._facts.episodes import Episode
from erstwhile._facts.fold import Slot, fold
from erstwhile._facts.frozen import BASIS, Basis, Folded
from erstwhile._facts.groups import Groups, Key
from erstwhile._facts.neighbours import Neighbours
from erstwhile._facts.parts import Part, parts_of
from erstwhile._facts.receipts import Receipt
from erstwhile._facts.relations import KNOWN, describe, role_in
from erstwhile._facts.sources import Sources
from erstwhile._facts.statement import LONG_AGO
from erstwhile._facts.stored import RolePlay, check_shape, role_play_in
from erstwhile._facts.types import CATEGORIES, USER
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Kind, Record
from erstwhile._journal.segments import Segment
from erstwhile._journal.snapshots import Fetch, Stored
from erstwhile._journal.views import widen
from erstwhile._text.words import terms
from erstwhile._types import Message

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_NAME: Final = "facts"
_KINDS: Final[tuple[Kind, ...]] = ("fact", "edit")
_BYTES_PER_ENTRY: Final = 5_000
_BYTES_PER_VECTOR: Final = 2_000
_BYTES_PER_RECEIPT: Final = 1_500
_RELATION_WORDS: Final = {relation: terms(relation.replace("_", " ")) for relation in KNOWN}
_NEVER: Final[Order] = LONG_AGO, (0, 0)
_ROLE_PLAY_LASTS: Final = timedelta(hours=2)


@contextmanager
def open_ledger(partition: Partition) -> Iterator["Ledger"]:
    """Most records are receipts, which a context has no use for. They are read when they are first asked for."""
    with partition.stored_view(LEDGER) as ledger:
        outer, ledger.read_receipts = (
            ledger.read_receipts,
            partial(widen, partition.access, _NAME, ledger, _KINDS, "read"),
        )
        try:
            if ledger.has_expired:
                ledger.need_receipts()
            yield ledger
        finally:
            ledger.read_receipts = outer


class Ledger:
    def __init__(self) -> None:
        self.episodes: dict[str, Episode] = {}
        self.by_word = Groups[str, str]()
        self.by_relation = Groups[str, str]()
        self.by_entity = Groups[str, str]()
        self.subjects = Groups[str, str]()
        self._by_speaker = Groups[str, str]({USER: {""}})
        self.own_relations = Groups[str, str]()
        """Those of the application's one-valued categories, such as a current mood."""
        self.pinned: set[str] = set()
        self.instructions: set[str] = set()
        self.aliases = Aliases()
        self.latest = LONG_AGO
        self.version = object()
        """Another one after each change of a statement or a link."""
        self.vectors: dict[tuple[str, str], NDArray[np.float32]] = {}
        self.read_receipts: Callable[[], None] | None = None
        self.has_expired = False
        """What an expired record means depends on the receipts."""
        self._has_receipts = False
        self._receipts: dict[str, Receipt] = {}
        self._latest_judged = _NEVER
        self._unread_until: Order | None = None
        """In a thawed one: no receipt that it lacks is of a later sequence, or was judged and said later."""
        self.neighbours = Neighbours()
        self.slots: dict[Entry, Slot] = {}
        self.in_slot: dict[Slot, list[Entry]] = {}
        self.episode_of: dict[Entry, Episode] = {}
        self.verdicts_on = Groups[str, Verdict]()
        self._one_valued: Counter[str | None] = Counter()
        """A relation that was declared one-valued for any statement is so for the earlier ones too."""
        self._receipt_at: dict[str, str] = {}
        self._sources = Sources()
        self._entries: dict[str, list[Entry]] = {}
        self._verdicts: dict[str, list[Verdict]] = {}
        self._by_id: dict[str, list[Entry]] = {}
        self._plans = Groups[str, Entry]()
        self._role_plays: dict[str | None, dict[str, RolePlay]] = {}
        self._played_in: dict[str, str | None] = {}
        self._read_in_play: set[str] = set()
        """The sources in conversations that have a role-play."""

    def freeze(self, now: datetime, last: int) -> Iterator[Segment]:
        # Not the time of a message, which would have to go with it.
        until = [now.isoformat(), last] if (judged := self._judged_until()) and judged[0] <= now else None
        yield Segment((), Writer().finish({"unread_until": until}))
        marks = ((where, key, mark) for where, marks in self._role_plays.items() for key, mark in marks.items())
        plays = [[where, key, m.sequence, m.started, m.at.isoformat(), m.author] for where, key, m in marks]
        yield Segment(list(self._played_in), Writer().finish({"plays": plays}))
        keys, givers = self._sources.by_source(), self.aliases.givers()
        bases = {entry: basis for entry in self.slots if (basis := self._basis(entry))}
        for part in parts_of(self.in_slot, self._stored_with, self._verdicts, keys, bases, self._groups()):
            named = {entry.said.subject.casefold() for entry in part.entries if entry in bases}
            sources = {*part.sources, *(givers[name].source for name in named if name in givers)}
            played = [source for source in part.sources if source in self._read_in_play]
            went_in = {*(key for source in sources for key in keys[source]), *(self._played_in if played else ())}
            yield Segment(went_in, self._frozen(part, keys, bases, played))

    def _stored_with(self, entry: Entry) -> Iterator[Slot]:
        return (self.slots[other] for other in (*self._bearing_on(entry), self._by_id[entry.id][0]))

    def _basis(self, entry: Entry) -> Basis | None:
        """What statements that are not folded with it have made of it, if anything."""
        said = entry.said
        subject, is_declared = self.aliases.subject_of(said), said.relation in self._one_valued
        return Basis(subject, is_declared) if is_declared or subject != said.subject else None

    def _frozen(
        self, part: Part, keys: Mapping[str, list[str]], bases: Mapping[Entry, Basis], played: list[str]
    ) -> bytes:
        writer, entries = Writer(), part.entries
        ids = list(dict.fromkeys(entry.id for entry in entries))
        numbers = {id: number for number, id in enumerate(ids)}
        slots = {entry: self.slots[entry] for entry in entries}
        episode_of = {entry: self.episode_of[entry] for entry in entries if entry in self.episode_of}
        shown = [self.episodes.get(id) for id in ids]
        return writer.finish(
            {
                "folded": frozen.freeze(writer, Folded(slots, part.verdicts, episode_of, shown)),
                "ranks": writer.column(self._entries[entry.source].index(entry) for entry in entries),
                "bases": writer.column(map(bases.get, entries), BASIS),
                "counted": [number for number, entry in enumerate(entries) if self.aliases.counts(entry)],
                "groups": [{key: [numbers[id] for id in some] for key, some in of.items()} for of in part.groups],
                "marked": [[id for id in ids if id in marked] for marked in (self.pinned, self.instructions)],
                "keys": [key for source in part.sources for key in keys[source]],
                "sources": [source for source in part.sources for _ in keys[source]],
                "expired": [key for source in part.sources for key in self._sources.expired(source)],
                "played": played,
            }
        )

    @classmethod
    def thaw(cls, segments: Sequence[bytes], fetch: Fetch) -> "Ledger":
        ledger = cls()
        ledger._restore(list(map(Reader, segments)), fetch)
        return ledger

    def _restore(self, segments: list[Reader], fetch: Fetch) -> None:
        def gathered(name: str) -> list[Any]:
            return [item for segment in segments for item in segment.document.get(name) or ()]

        entries, naming, ranks, bases = list[Entry](), list[Entry](), list[int](), list[Basis | None]()
        for segment in (segment for segment in segments if "folded" in segment.document):
            entries += (its := self._take_in(segment))
            naming += map(its.__getitem__, segment.document["counted"])
            ranks += segment.column(segment.document["ranks"])
            bases += segment.column(segment.document["bases"], BASIS)
        for place in sorted(range(len(entries)), key=ranks.__getitem__):
            self._entries.setdefault(entries[place].source, []).append(entries[place])
        self.aliases.update([], naming)
        self.neighbours.update([], entries)
        self._declare([], entries)
        self._note_times([], entries)
        if until := gathered("unread_until"):
            self._unread_until = datetime.fromisoformat(until[0]), (until[1], 0)
        self._sources = Sources(zip(gathered("keys"), gathered("sources"), strict=True), fetch)
        for where, key, sequence, started, at, author in gathered("plays"):
            self._note_role_play(where, key, RolePlay(sequence, started, datetime.fromisoformat(at), author))
        self._read_in_play = set(gathered("played"))
        # What gave a name, or declared a relation, may have been in a segment that is lost.
        self._review(self._move([e for e, basis in zip(entries, bases, strict=True) if basis != self._basis(e)]))
        # They were read with the receipts, which this ledger lacks so far.
        expired = list(dict.fromkeys(gathered("expired")))
        self.apply(dict.fromkeys(expired) | fetch(expired))

    def _take_in(self, segment: Reader) -> list[Entry]:
        stored = segment.document
        folded = frozen.thaw(segment, stored["folded"])
        entries = list(folded.slots)
        ids = list(dict.fromkeys(entry.id for entry in entries))
        self.episodes.update((id, episode) for id, episode in zip(ids, folded.shown, strict=True) if episode)
        self.episode_of |= folded.episode_of
        for entry, slot in folded.slots.items():
            self._put_in(entry, slot)
        for verdict in folded.verdicts:
            self._verdicts.setdefault(verdict.source, []).append(verdict)
            self.verdicts_on.add(verdict.link.target, verdict)
        for groups, its in zip(self._groups(), stored["groups"], strict=True):
            for key, numbers in its.items():
                groups.setdefault(key, set()).update(map(ids.__getitem__, numbers))
        self.pinned.update(stored["marked"][0])
        self.instructions.update(stored["marked"][1])
        return entries

    def _groups(self) -> tuple[Groups[str, str], ...]:
        return self.by_word, self.by_relation, self.by_entity, self.subjects, self._by_speaker, self.own_relations

    @property
    def speakers(self) -> KeysView[str]:
        return self._by_speaker.keys()

    @property
    def nbytes(self) -> int:
        sizes = _BYTES_PER_ENTRY * len(self.slots), _BYTES_PER_RECEIPT * len(self._receipts)
        return sum(sizes) + _BYTES_PER_VECTOR * len(self.vectors)

    @property
    def receipts(self) -> Mapping[str, Receipt]:
        """By message."""
        self.need_receipts()
        return self._receipts

    @property
    def latest_judged(self) -> Order:
        """No judged message was said later."""
        if self._unread_until is None:
            self.need_receipts()
        return self._judged_until() or self._latest_judged

    def _judged_until(self) -> Order | None:
        if self._has_receipts:
            return self._latest_judged
        return self._unread_until and max(self._unread_until, self._latest_judged)

    @property
    def lacks_receipts(self) -> bool:
        """Whether it is from a snapshot, and has not read those of the messages in that."""
        return self._unread_until is not None

    def lacks_receipt_of(self, message: Message) -> bool:
        return self._unread_until is not None and message.sequence <= self._unread_until[1][0]

    def receipt_of(self, message: Message) -> Receipt | None:
        """For one that is newer than the snapshot, the others need not be read."""
        if not self.lacks_receipts or self.lacks_receipt_of(message):
            self.need_receipts()
        return self._receipts.get(message.id)

    def need_receipts(self) -> None:
        if self.read_receipts and not self._has_receipts:
            self.read_receipts()
            self._has_receipts, self._unread_until = True, None

    def records(self, source: str) -> list[Record]:
        return self._sources.records(source)

    def entries(self, source: str) -> list[Entry]:
        return self._entries.get(source, [])

    def asserted_in(self, messages: Iterable[str]) -> Iterator[tuple[str, Episode]]:
        """Each message with the facts that it tells as true or planned, and not those that it ends."""
        for message in messages:
            for entry in self.entries(source_for(message)):
                if entry.said.mode in ("holds", "began", "planned", "happened") and not self.episode_of[entry].hidden:
                    yield message, self.episode_of[entry]

    def entity(self, name: str) -> str:
        """The key of whom or what a name stands for."""
        key = name.casefold()
        return self.aliases.names.get(key, key).casefold()

    def slot_for(self, entry: Entry) -> Slot:
        said = entry.said
        subject, known = self.aliases.subject_of(said).casefold(), describe(said.relation or "")
        if said.category == "instructions" and (said.author or (said.speaker is None and subject != USER)):
            # In a space, only a link can set another's words against it, since a link's author is checked.
            subject = f"\0{said.author or ''}\0{subject}"
        if said.mode == "cancelled":
            return Slot(subject, "cancel")
        is_own = said.one_valued or (self._one_valued[said.relation] > 0 and said.mode != "happened")
        is_state = is_own or (said.relation in KNOWN and said.relation != "has") or role_in(said.relation)
        if (said.mode == "happened" and not said.one_valued) or (said.mode == "planned" and not is_state):
            return Slot(subject, "event", known.family, " ".join(entry.key))
        if is_own or known.one_valued:
            return Slot(subject, "one", known.family)
        is_valued = said.value is not None and known.by_value
        return Slot(subject, "many", known.family, entry.key[-1] if is_valued else " ".join(entry.key))

    def apply(self, changed: Mapping[str, Record | None]) -> None:
        if sources := self._file(changed):
            self.version = object()
        removed = [entry for source in sources for entry in self.entries(source)]
        # What was joined to these may fall apart now, so it is found while it is still joined.
        dirty = self._joined({self.slots[entry] for entry in removed} | self._judged_slots(sources))
        for source in sources:
            self._entries.pop(source, None)
            self._read_in_play.discard(source)
            for verdict in self._verdicts.pop(source, ()):
                self.verdicts_on.discard(verdict.link.target, verdict)
        added = [entry for source in sources for entry in self._read(source)]
        moved = []
        renamed, declared = self.aliases.update(removed, added), self._declare(removed, added)
        if renamed or declared:
            gone = set(removed)
            moved = [e for e in self.slots if e.said.subject.casefold() in renamed or e.said.relation in declared]
            moved = [entry for entry in moved if entry not in gone]
            dirty |= self._joined({self.slots[entry] for entry in moved})
        for entry in (*removed, *moved):
            self._take_out(entry)
        dirty |= {self._put_in(entry) for entry in (*added, *moved)}
        self.neighbours.update(removed, added)
        self._note_times(removed, added)
        if removed and self.vectors:
            texts = {entry.said.text for entry in removed} - {entry.said.text for entry in added}
            self.vectors = {key: vector for key, vector in self.vectors.items() if key[1] not in texts}
        self._review(self._refold(self._joined(dirty | self._judged_slots(sources)), removed))

    def _review(self, folded: Iterable[Entry]) -> None:
        """Only the fold tells whether the fact that gives a name has ended, or is to be forgotten."""
        if renamed := self.aliases.review(folded, self.episode_of):
            self._move([entry for entry in self.slots if entry.said.subject.casefold() in renamed])

    def _move(self, entries: list[Entry]) -> Iterable[Entry]:
        """Into the slots that they belong in now. Returns the entries that were folded."""
        dirty = self._joined({self.slots[entry] for entry in entries})
        for entry in entries:
            self._take_out(entry)
        return self._refold(self._joined(dirty | set(map(self._put_in, entries))), [])

    def _note_times(self, removed: list[Entry], added: list[Entry]) -> None:
        latest = max((entry.time for entry in added), default=LONG_AGO)
        if latest < self.latest and any(entry.time == self.latest for entry in removed):
            self.latest = max((entry.said.said_at or LONG_AGO for entry in self.slots), default=LONG_AGO)
        self.latest = max(self.latest, latest)

    def _declare(self, removed: list[Entry], added: list[Entry]) -> set[str | None]:
        """Returns the relations that have become one-valued, or no longer are."""
        before = set(self._one_valued)
        self._one_valued.subtract(entry.said.relation for entry in removed if entry.said.one_valued)
        self._one_valued.update(entry.said.relation for entry in added if entry.said.one_valued)
        self._one_valued = +self._one_valued
        return before ^ set(self._one_valued)

    def _put_in(self, entry: Entry, slot: Slot | None = None) -> Slot:
        slot = self.slots[entry] = slot or self.slot_for(entry)
        self.in_slot.setdefault(slot, []).append(entry)
        self._by_id.setdefault(entry.id, []).append(entry)
        if entry.said.mode == "planned":
            self._plans.add(slot.subject, entry)
        return slot

    def _take_out(self, entry: Entry) -> None:
        slot = self.slots.pop(entry)
        _unlist(self.in_slot, slot, entry)
        _unlist(self._by_id, entry.id, entry)
        self._plans.discard(slot.subject, entry)

    def _file(self, changed: Mapping[str, Record | None]) -> set[str]:
        """Keep the records, and return the sources that must be read again."""
        sources, replayed, unjudged = set(), set(), False
        self._sources.read_around(changed)
        for key, record in changed.items():
            if (message := self._receipt_at.pop(key, None)) is not None:
                gone = self._receipts.pop(message, None)
                unjudged |= record is None and gone is not None and gone.order == self._latest_judged
                sources.update(self._outliving(message))
            if (source := self._sources.remove(key)) is not None:
                sources.add(source)
            if key in self._played_in and not self._is_same_mark(key, record):
                replayed.add(self._drop_role_play(key))
            if record is None:
                continue
            check_shape(record)
            if record.kind == "read":
                self._receipt_at[key] = record.name
                self._receipts[record.name] = receipt = Receipt.of(record)
                sources.update(self._outliving(record.name))
                self._latest_judged = max(self._latest_judged, receipt.order) if receipt.asked else self._latest_judged
                continue
            self.has_expired |= record.expired
            sources.add(self._sources.put(key, record))
            if key not in self._played_in and (mark := role_play_in(record)):
                self._note_role_play(record.conversation, key, mark)
                replayed.add(record.conversation)
        if unjudged:
            judged = (receipt.order for receipt in self._receipts.values() if receipt.asked)
            self._latest_judged = max(judged, default=_NEVER)
        if replayed:
            found = self._sources.all().items()
            sources.update(source for source, some in found if any(_conversation(r) in replayed for r in some.values()))
        return sources

    def _note_role_play(self, conversation: str | None, key: str, mark: RolePlay) -> None:
        self._role_plays.setdefault(conversation, {})[key] = mark
        self._played_in[key] = conversation

    def _is_same_mark(self, key: str, record: Record | None) -> bool:
        if record is None or record.conversation != self._played_in[key]:
            return False
        check_shape(record)
        return role_play_in(record) == self._role_plays[record.conversation][key]

    def _drop_role_play(self, key: str) -> str | None:
        conversation = self._played_in.pop(key)
        del self._role_plays[conversation][key]
        if not self._role_plays[conversation]:
            del self._role_plays[conversation]
        return conversation

    def _outliving(self, message: str) -> list[str]:
        """Its source, if that has an expired record, whose meaning depends on whether the message is still there."""
        source = source_for(message)
        return [source] if self._sources.expired(source) else []

    def _read(self, source: str) -> list[Entry]:
        records = self.records(source)
        if not records:
            return []
        entries = standing(records, self._receipts)
        verdicts = verdicts_of(source, records, self._receipts, entries)
        if marks := self._role_plays.get(_conversation(records[0])):
            self._read_in_play.add(source)
            entries = [entry for entry in entries if entry.origin == "manual" or not _in_role(entry, marks.values())]
            verdicts = [verdict for verdict in verdicts if not _in_role(verdict, marks.values())]
        entries = self._entries[source] = reframed(entries, verdicts)
        if verdicts:
            self._verdicts[source] = verdicts
        for verdict in verdicts:
            self.verdicts_on.add(verdict.link.target, verdict)
        return entries

    def _judged_slots(self, sources: Iterable[str]) -> set[Slot]:
        targets = (verdict.link.target for source in sources for verdict in self._verdicts.get(source, ()))
        return {self.slots[entry] for id in targets for entry in self._by_id.get(id, ())}

    def _joined(self, slots: set[Slot]) -> set[Slot]:
        """These slots, and all that must be folded together with them."""
        found, waiting = set(slots), list(slots)
        while waiting:
            for entry in self.in_slot.get(waiting.pop(), ()):
                fresh = {self.slots[other] for other in self._bearing_on(entry)} - found
                found |= fresh
                waiting += fresh
        return found

    def _bearing_on(self, entry: Entry) -> Iterator[Entry]:
        for verdict in self.verdicts_on.get(entry.id, ()):
            yield from self._by_id.get(verdict.link.by or "", ())
        for verdict in self._verdicts.get(entry.source, ()):
            if verdict.link.by == entry.id:
                yield from self._by_id.get(verdict.link.target, ())
        if entry.said.mode == "cancelled":
            yield from self._plans[self.slots[entry].subject]
        elif entry.said.mode == "planned":
            yield from self.in_slot.get(Slot(self.slots[entry].subject, "cancel"), ())[:1]

    def _refold(self, slots: set[Slot], removed: list[Entry]) -> Iterable[Entry]:
        """Returns the entries that were folded."""
        placed = {entry: slot for slot in slots for entry in self.in_slot.get(slot, ())}
        before = dict.fromkeys(self.episode_of.pop(entry, None) for entry in (*placed, *removed))
        old = {episode.id: episode for episode in before if episode}
        verdicts = {verdict for entry in placed for verdict in self.verdicts_on.get(entry.id, ())}
        fresh = []
        for episode in fold(placed, verdicts):
            episode.displaced = []  # Only the fold needs it, and it could keep an erased fact in memory.
            episode.subject = self.aliases.subject_of(episode.lead.said)
            if (same := old.get(episode.id)) and same.state == episode.state:
                episode = old.pop(episode.id)
            else:
                fresh.append(episode)
            self.episode_of |= dict.fromkeys(episode.entries, episode)
        for episode in old.values():
            self._index(episode, add=False)
        # Only after all removals, since a fact that has changed keeps its id.
        for episode in fresh:
            self._index(episode, add=not episode.hidden)
        return placed

    def _index(self, episode: Episode, *, add: bool) -> None:
        id, said = episode.id, episode.lead.said
        words = {word for entry in episode.entries for word in entry.words}
        if episode.subject != (said.speaker or USER):
            words.update(terms(episode.subject.rpartition("'s ")[2]), terms(said.subject.rpartition("'s ")[2]))
        if said.relation in KNOWN:
            words.update(_RELATION_WORDS[said.relation])
        elif role := role_in(said.relation):
            words.update(terms(role.replace("_", " ")))
        if said.category not in CATEGORIES:
            words.update(terms(said.category))
        places = [(self.by_word, word) for word in words]
        places.append((self.subjects, episode.subject.casefold()))
        places.append((self.by_relation, "happened" if episode.is_event else said.relation or ""))
        if said.relation:
            places += [(self.by_entity, name.casefold()) for name in (episode.subject, said.value) if name]
        if said.one_valued and said.relation and said.category not in CATEGORIES:
            places.append((self.own_relations, said.relation))
        if said.speaker:
            places.append((self._by_speaker, said.speaker.casefold()))
        change = Groups.add if add else Groups.discard
        for groups, key in places:
            change(groups, key, id)
        if any(entry.pinned for entry in episode.entries):
            (self.pinned.add if add else self.pinned.discard)(id)
        if said.category == "instructions":
            (self.instructions.add if add else self.instructions.discard)(id)
        if add:
            self.episodes[id] = episode
        else:
            self.episodes.pop(id, None)


LEDGER: Final = Stored(_NAME, _KINDS, Ledger, Ledger.thaw, frozen.version, also_follows=("read",))


def _unlist(lists: dict[Key, list[Entry]], key: Key, entry: Entry) -> None:
    lists[key].remove(entry)
    if not lists[key]:
        del lists[key]


def _conversation(record: Record) -> str | None:
    """A link belongs to no conversation, and its own message is the first that it depends on."""
    return record.conversation or (record.depends[0].conversation if record.depends else None)


def _in_role(told: Entry | Verdict, marks: Iterable[RolePlay]) -> bool:
    """Whether it was said in a role-play: after its start, before its end, and in the same sitting."""
    time, (written, _) = told.order
    author = (told.said if isinstance(told, Entry) else told.link).author or ""
    marks = (mark for mark in marks if mark.author == author)
    before = (mark for mark in marks if mark.sequence < written or (mark.sequence == written and not mark.started))
    last = max(before, default=None)
    return last is not None and last.started and (time == LONG_AGO or time - last.at < _ROLE_PLAY_LASTS)
