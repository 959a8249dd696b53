"""One user's facts, kept up to date from their records by folding again only what a change touches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import TYPE_CHECKING, Final, NamedTuple

from erstwhile._facts.aliases import Aliases
from erstwhile._facts.entries import LONG_AGO, Entry, source_of, standing
from erstwhile._facts.episodes import Episode
from erstwhile._facts.events import CONCERT, fold_events, is_concert, kind_of
from erstwhile._facts.plans import Cancellations, could_cancel
from erstwhile._facts.relations import KNOWN, describe, role_in, verb_class
from erstwhile._facts.stored import RolePlay, check_shape, role_play_in
from erstwhile._facts.timeline import fold_many, fold_one
from erstwhile._facts.types import CATEGORIES, USER
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Record
from erstwhile._text.words import terms

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_BYTES_PER_ENTRY: Final = 4_000
_BYTES_PER_VECTOR: Final = 2_000
_RELATION_WORDS: Final = {relation: terms(relation.replace("_", " ")) for relation in KNOWN}
_ROLE_PLAY_LASTS: Final = timedelta(hours=2)


class Slot(NamedTuple):
    """Statements can only repeat or contradict those in the same slot."""

    subject: str
    kind: str
    family: str
    head: str = ""


def open_ledger(partition: Partition) -> AbstractContextManager["Ledger"]:
    return partition.record_view("facts", ("fact", "edit"), Ledger)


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
        self.aliases = Aliases()
        self.latest = LONG_AGO
        self.vectors: dict[tuple[str, str], NDArray[np.float32]] = {}
        self._source_at: dict[str, str] = {}
        self._records: dict[str, dict[str, Record]] = {}
        self._entries: dict[str, list[Entry]] = {}
        self._placed: dict[Entry, Slot] = {}
        self._slots: defaultdict[Slot, list[Entry]] = defaultdict(list)
        self._folded: dict[Slot, list[Episode]] = {}
        self._cancellations: defaultdict[str, Cancellations] = defaultdict(Cancellations)
        self._plans: defaultdict[str, set[Entry]] = defaultdict(set)
        self._role_plays: defaultdict[str | None, dict[str, RolePlay]] = defaultdict(dict)

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_ENTRY * len(self._placed) + _BYTES_PER_VECTOR * len(self.vectors)

    def records(self, source: str) -> list[Record]:
        return list(self._records.get(source, {}).values())

    def asserted_in(self, messages: Iterable[str]) -> Iterator[tuple[str, Episode]]:
        """Each message with the facts that it tells as true or planned, and not those that it ends."""
        told = {
            entry: message
            for message in messages
            for entry in self._entries.get(f"message/{message}", [])
            if entry.said.mode in ("holds", "began", "planned")
        }
        for slot in dict.fromkeys(self._placed[entry] for entry in told):
            for episode in self._folded.get(slot, []):
                yield from ((told[entry], episode) for entry in episode.entries if entry in told)

    def entity(self, name: str) -> str:
        """The key of whom or what a name stands for."""
        key = name.casefold()
        return self.aliases.names.get(key, key).casefold()

    def apply(self, changed: Mapping[str, Record | None]) -> None:
        sources = self._file(changed)
        removed = [entry for source in sources for entry in self._entries.pop(source, [])]
        added = [entry for source in sources for entry in self._read(source)]
        self.latest = max([self.latest, *(entry.time for entry in added)])
        moved = []
        if renamed := self.aliases.update(removed, added):
            gone = set(removed)
            moved = [entry for entry in self._placed if entry.said.subject.casefold() in renamed and entry not in gone]
        touched = [(entry, self._take_out(entry)) for entry in (*removed, *moved)]
        touched += [(entry, self._put_in(entry)) for entry in (*added, *moved)]
        dirty = {slot for _, slot in touched if slot.kind != "cancel"}
        for entry, slot in touched:
            # On a cold start every slot is folded anyway.
            if slot.kind == "cancel" and self._folded:
                dirty.update(self._placed[plan] for plan in could_cancel(entry, self._plans[slot.subject]))
        self._refold(dirty)

    def _put_in(self, entry: Entry) -> Slot:
        slot = self._placed[entry] = self._slot(entry)
        (self._cancellations[slot.subject] if slot.kind == "cancel" else self._slots[slot]).append(entry)
        if entry.said.mode == "planned":
            self._plans[slot.subject].add(entry)
        return slot

    def _take_out(self, entry: Entry) -> Slot:
        slot = self._placed.pop(entry)
        (self._cancellations[slot.subject] if slot.kind == "cancel" else self._slots[slot]).remove(entry)
        self._plans[slot.subject].discard(entry)
        return slot

    def _file(self, changed: Mapping[str, Record | None]) -> set[str]:
        """Keep the records, and return the sources that must be read again."""
        sources, replayed = set(), set()
        for key, record in changed.items():
            if (source := self._source_at.pop(key, None)) is not None:
                old = self._records[source].pop(key)
                sources.add(source)
                if self._role_plays.get(old.conversation, {}).pop(key, None):
                    replayed.add(old.conversation)
            if record is None:
                continue
            check_shape(record)
            source = self._source_at[key] = source_of(record)
            self._records.setdefault(source, {})[key] = record
            sources.add(source)
            if mark := role_play_in(record):
                self._role_plays[record.conversation][key] = mark
                replayed.add(record.conversation)
        if replayed:
            found = self._records.items()
            sources.update(source for source, some in found if any(r.conversation in replayed for r in some.values()))
        return sources

    def _read(self, source: str) -> list[Entry]:
        records = self.records(source)
        if not records:
            self._records.pop(source, None)
            return []
        entries = standing(source, records)
        if marks := self._role_plays.get(records[0].conversation):
            entries = [entry for entry in entries if entry.origin == "manual" or not _in_role(entry, marks.values())]
        self._entries[source] = entries
        return entries

    def _slot(self, entry: Entry) -> Slot:
        said = entry.said
        subject = self.entity(said.subject)
        if said.mode == "cancelled":
            return Slot(subject, "cancel", "")
        if said.relation is None:
            kind = "event" if said.mode in ("happened", "planned") else "many"
            return Slot(subject, kind, "", " ".join(entry.key))
        is_own = said.category not in CATEGORIES
        is_state = is_own or (said.relation in KNOWN and said.relation != "has") or role_in(said.relation)
        if (said.mode == "happened" and not said.one_valued) or (said.mode == "planned" and not is_state):
            return Slot(subject, "event", verb_class(said.relation), kind_of(entry))
        known = describe(said.relation)
        if said.one_valued or known.one_valued:
            return Slot(subject, "one", known.family)
        return Slot(subject, "many", known.family, "" if role_in(said.relation) else entry.key[-1])

    def _refold(self, slots: set[Slot]) -> None:
        fresh: list[Episode] = []
        for slot in slots:
            fold = fold_events if slot.kind == "event" else fold_one if slot.kind == "one" else fold_many
            entries = self._slots[slot]
            old = {episode.id: episode for episode in self._folded.pop(slot, [])}
            kept = []
            for episode in fold(entries, self._cancellations[slot.subject]):
                subject = episode.lead.said.subject
                episode.subject = self.aliases.names.get(subject.casefold(), subject)
                if old.get(id := episode.id) == episode:
                    kept.append(old.pop(id))
                else:
                    kept.append(episode)
                    fresh.append(episode)
            for episode in old.values():
                self._index(episode, add=False)
            if entries:
                self._folded[slot] = kept
            else:
                del self._slots[slot]
        # Only after all removals, since a fact that moved to another slot keeps its id.
        for episode in fresh:
            self._index(episode, add=True)

    def _index(self, episode: Episode, *, add: bool) -> None:
        id, said = episode.id, episode.lead.said
        words = {word for entry in episode.entries for word in entry.words}
        if episode.subject != (said.speaker or USER):
            words.update(terms(episode.subject.rpartition("'s ")[2]))
        if said.one_valued and said.relation:
            self.own_relations.add(said.relation)
        if said.relation in KNOWN:
            words.update(_RELATION_WORDS[said.relation])
        if said.speaker:
            self.speakers.add(said.speaker.casefold())
        if said.category not in CATEGORIES:
            words.update(terms(said.category))
        if said.mode in ("happened", "planned") and any(is_concert(entry) for entry in episode.entries):
            words.add(CONCERT)
        groups = [self.by_word[word] for word in words]
        groups.append(self.subjects[episode.subject.casefold()])
        groups.append(self.by_relation["happened" if episode.is_event else said.relation or ""])
        groups += [self.by_entity[name.casefold()] for name in (episode.subject, said.value) if name and said.relation]
        if any(entry.pinned for entry in episode.entries):
            groups.append(self.pinned)
        for group in groups:
            (group.add if add else group.discard)(id)
        if add:
            self.episodes[id] = episode
        else:
            self.episodes.pop(id, None)


def _in_role(entry: Entry, marks: Iterable[RolePlay]) -> bool:
    """Whether it was said in a role-play: after its start, before its end, and in the same sitting."""
    written = entry.written[0]
    before = (mark for mark in marks if mark.sequence < written or (mark.sequence == written and not mark.started))
    last = max(before, default=None)
    if last is None or not last.started:
        return False
    return entry.said.said_at is None or entry.time - last.at < _ROLE_PLAY_LASTS
