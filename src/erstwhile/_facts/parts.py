"""Divides a ledger into the parts that a snapshot's segments hold. What is folded together stays in one part."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from erstwhile._facts.entries import Entry, Verdict
from erstwhile._facts.fold import Slot
from erstwhile._facts.groups import Groups
from erstwhile._journal.segments import gathered


@dataclass
class Part:
    """A source is in each part that has one of its statements or links. `groups` are its share of the ledger's."""

    entries: list[Entry] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    groups: list[dict[str, list[str]]] = field(default_factory=list)


def parts_of(
    in_slot: Mapping[Slot, list[Entry]],
    joined_to: Callable[[Entry], Iterable[Slot]],
    verdicts: Mapping[str, list[Verdict]],
    sources: Iterable[str],
    renamed: Container[Entry],
    groups: Sequence[Groups[str, str]],
) -> list[Part]:
    """`verdicts` are by source."""

    def place(slots: list[Slot]) -> tuple[list[str], tuple[int, int]]:
        """What was said together is erased together, and all that goes by one name is lost with that name."""
        names = {slot.subject for slot in slots if in_slot[slot][0] in renamed}
        return sorted(names), min(entry.written for slot in slots for entry in in_slot[slot])

    on: dict[str, list[Verdict]] = {}
    for verdict in (verdict for some in verdicts.values() for verdict in some):
        on.setdefault(verdict.link.target, []).append(verdict)
    units = []
    for slots in sorted(_connected(in_slot, joined_to), key=place):
        entries = [entry for slot in slots for entry in in_slot[slot]]
        its = [verdict for entry in entries for verdict in on.pop(entry.id, ())]
        units.append(Part(entries, its, [entry.source for entry in entries] + [verdict.source for verdict in its]))
    units += (Part([], aimless, [verdict.source for verdict in aimless]) for aimless in on.values())
    placed = {source for unit in units for source in unit.sources}
    units += (Part(sources=[source]) for source in sources if source not in placed)
    parts = [_merged(some, len(groups)) for some in gathered(units, lambda unit: len(unit.sources))]
    part_of = {entry.id: part for part in parts for entry in part.entries}
    for number, whole in enumerate(groups):
        for key, ids in whole.items():
            for id in filter(part_of.__contains__, ids):
                part_of[id].groups[number].setdefault(key, []).append(id)
    return parts


def _connected(
    in_slot: Mapping[Slot, list[Entry]], joined_to: Callable[[Entry], Iterable[Slot]]
) -> Iterator[list[Slot]]:
    beside = Groups[Slot, Slot]()
    for slot, entries in in_slot.items():
        for other in {other for entry in entries for other in joined_to(entry)} - {slot}:
            beside.add(slot, other)
            beside.add(other, slot)
    seen: set[Slot] = set()
    for first in (slot for slot in in_slot if slot not in seen):
        found = [first]
        seen.add(first)
        for slot in found:
            fresh = beside[slot] - seen
            found += fresh
            seen |= fresh
        yield found


def _merged(units: Sequence[Part], groups: int) -> Part:
    return Part(
        [entry for unit in units for entry in unit.entries],
        [verdict for unit in units for verdict in unit.verdicts],
        list(dict.fromkeys(source for unit in units for source in unit.sources)),
        [{} for _ in range(groups)],
    )
