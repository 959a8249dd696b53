"""One user's facts, kept up to date from their records by folding again only what a change touches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import TYPE_CHECKING, Final

from erstwhile._facts.aliases import Aliases
from erstwhile._facts.entries import Entry, Order, Verdict, reframed, source_for, source_of, standing, verdicts_of
from erstwhile._facts.episodes import Episode
from erstwhile._facts.fold import Slot, fold
from erstwhile._facts.neighbours import Neighbours
from erstwhile._facts.receipts import Receipt
from erstwhile._facts.relations import KNOWN, describe, role_in
from erstwhile._facts.statement import LONG_AGO
from erstwhile._facts.stored import RolePlay, check_shape, role_play_in
from erstwhile._facts.types import CATEGORIES, USER
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Record
from erstwhile._text.words import terms

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_BYTES_PER_ENTRY: Final = 5_000
_BYTES_PER_VECTOR: Final = 2_000
_BYTES_PER_RECEIPT: Final = 1_500
_RELATION_WORDS: Final = {relation: terms(relation.replace("_", " ")) for relation in KNOWN}
_ROLE_PLAY_LASTS: Final = timedelta(hours=2)


def open_ledger(partition: Partition) -> AbstractContextManager["Ledger"]:
    return partition.record_view("facts", ("fact", "edit", "read"), Ledger)


class Ledger:
    def __init__(self) -> None:
        self.episodes: dict[str, Episode] = {}
        self.by_word: defaultdict[str, set[str]] = defaultdict(set)
        self.by_relation: defaultdict[str, set[str]] = defaultdict(set)
        self.by_entity: defaultdict[str, set[str]] = defaultdict(set)
        self.subjects: defaultdict[str, set[str]] = defaultdict(set)
        self.speakers = {USER}
        self.own_relations: set[str] = set()
        """Those of the application's one-valued categories, such as a current mood."""
        self.pinned: set[str] = set()
        self.instructions: set[str] = set()
        self.aliases = Aliases()
        self.latest = LONG_AGO
        self.version = object()
        """Another one after each change of a statement or a link."""
        self.vectors: dict[tuple[str, str], NDArray[np.float32]] = {}
        self.receipts: dict[str, Receipt] = {}
        """By message."""
        self.latest_judged: Order = LONG_AGO, (0, 0)
        self.neighbours = Neighbours()
        self.slots: dict[Entry, Slot] = {}
        self.in_slot: defaultdict[Slot, list[Entry]] = defaultdict(list)
        self.episode_of: dict[Entry, Episode] = {}
        self.verdicts_on: defaultdict[str, set[Verdict]] = defaultdict(set)
        self._one_valued: Counter[str | None] = Counter()
        """A relation that was declared one-valued for any statement is so for the earlier ones too."""
        self._source_at: dict[str, str] = {}
        self._receipt_at: dict[str, str] = {}
        self._records: dict[str, dict[str, Record]] = {}
        self._entries: dict[str, list[Entry]] = {}
        self._verdicts: dict[str, list[Verdict]] = {}
        self._by_id: defaultdict[str, list[Entry]] = defaultdict(list)
        self._plans: defaultdict[str, set[Entry]] = defaultdict(set)
        self._role_plays: defaultdict[str | None, dict[str, RolePlay]] = defaultdict(dict)

    @property
    def nbytes(self) -> int:
        sizes = _BYTES_PER_ENTRY * len(self.slots), _BYTES_PER_RECEIPT * len(self.receipts)
        return sum(sizes) + _BYTES_PER_VECTOR * len(self.vectors)

    def records(self, source: str) -> list[Record]:
        return list(self._records.get(source, {}).values())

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
            for verdict in self._verdicts.pop(source, ()):
                self.verdicts_on[verdict.link.target].discard(verdict)
        added = [entry for source in sources for entry in self._read(source)]
        self.latest = max([self.latest, *(entry.time for entry in added)])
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
        folded = self._refold(self._joined(dirty | self._judged_slots(sources)), removed)
        # Only the fold tells whether the fact that gives a name has ended, or is to be forgotten.
        if renamed := self.aliases.review(folded, self.episode_of):
            moved = [entry for entry in self.slots if entry.said.subject.casefold() in renamed]
            dirty = self._joined({self.slots[entry] for entry in moved})
            for entry in moved:
                self._take_out(entry)
            self._refold(self._joined(dirty | set(map(self._put_in, moved))), [])

    def _declare(self, removed: list[Entry], added: list[Entry]) -> set[str | None]:
        """Returns the relations that have become one-valued, or no longer are."""
        before = set(+self._one_valued)
        self._one_valued.subtract(entry.said.relation for entry in removed if entry.said.one_valued)
        self._one_valued.update(entry.said.relation for entry in added if entry.said.one_valued)
        return before ^ set(+self._one_valued)

    def _put_in(self, entry: Entry) -> Slot:
        slot = self.slots[entry] = self.slot_for(entry)
        self.in_slot[slot].append(entry)
        self._by_id[entry.id].append(entry)
        if entry.said.mode == "planned":
            self._plans[slot.subject].add(entry)
        return slot

    def _take_out(self, entry: Entry) -> None:
        slot = self.slots.pop(entry)
        self.in_slot[slot].remove(entry)
        self._by_id[entry.id].remove(entry)
        self._plans[slot.subject].discard(entry)

    def _file(self, changed: Mapping[str, Record | None]) -> set[str]:
        """Keep the records, and return the sources that must be read again."""
        sources, replayed = set(), set()
        for key, record in changed.items():
            if (message := self._receipt_at.pop(key, None)) is not None:
                self.receipts.pop(message, None)
            if (source := self._source_at.pop(key, None)) is not None:
                old = self._records[source].pop(key)
                sources.add(source)
                if self._role_plays.get(old.conversation, {}).pop(key, None):
                    replayed.add(old.conversation)
            if record is None:
                continue
            check_shape(record)
            if record.kind == "read":
                self._receipt_at[key] = record.name
                self.receipts[record.name] = receipt = Receipt.of(record)
                if any(kept.expired for kept in self.records(source_for(record.name))):
                    sources.add(source_for(record.name))  # Its own message is there after all.
                self.latest_judged = max(self.latest_judged, receipt.order) if receipt.asked else self.latest_judged
                continue
            source = self._source_at[key] = source_of(record)
            self._records.setdefault(source, {})[key] = record
            sources.add(source)
            if mark := role_play_in(record):
                self._role_plays[record.conversation][key] = mark
                replayed.add(record.conversation)
        if replayed:
            found = self._records.items()
            sources.update(source for source, some in found if any(_conversation(r) in replayed for r in some.values()))
        return sources

    def _read(self, source: str) -> list[Entry]:
        records = self.records(source)
        if not records:
            self._records.pop(source, None)
            return []
        entries = standing(records, self.receipts)
        verdicts = verdicts_of(source, records, self.receipts, entries)
        if marks := self._role_plays.get(_conversation(records[0])):
            entries = [entry for entry in entries if entry.origin == "manual" or not _in_role(entry, marks.values())]
            verdicts = [verdict for verdict in verdicts if not _in_role(verdict, marks.values())]
        entries = self._entries[source] = reframed(entries, verdicts)
        if verdicts:
            self._verdicts[source] = verdicts
        for verdict in verdicts:
            self.verdicts_on[verdict.link.target].add(verdict)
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
        if said.one_valued and said.relation and said.category not in CATEGORIES:
            self.own_relations.add(said.relation)
        if said.relation in KNOWN:
            words.update(_RELATION_WORDS[said.relation])
        elif role := role_in(said.relation):
            words.update(terms(role.replace("_", " ")))
        if said.speaker:
            self.speakers.add(said.speaker.casefold())
        if said.category not in CATEGORIES:
            words.update(terms(said.category))
        groups = [self.by_word[word] for word in words]
        groups.append(self.subjects[episode.subject.casefold()])
        groups.append(self.by_relation["happened" if episode.is_event else said.relation or ""])
        groups += [self.by_entity[name.casefold()] for name in (episode.subject, said.value) if name and said.relation]
        if any(entry.pinned for entry in episode.entries):
            groups.append(self.pinned)
        if said.category == "instructions":
            groups.append(self.instructions)
        for group in groups:
            (group.add if add else group.discard)(id)
        if add:
            self.episodes[id] = episode
        else:
            self.episodes.pop(id, None)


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
