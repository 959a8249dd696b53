"""A user's marks and markers, as a view that is small enough to load for every prompt."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from erstwhile._facts.markers import Marker, digest, markers_in, places_of
from erstwhile._facts.statement import LONG_AGO
from erstwhile._facts.stored import check_shape, statements_in
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Record, Span
from erstwhile._types import Message

TURN_MESSAGES = 20
"""How far a reply can stand from the message that it answers."""
_BYTES_PER_RECORD = 2_000


class Forgotten(NamedTuple):
    marker: Marker
    message: str | None
    place: Span | None
    only: str | None
    """In a space, the member who had it forgotten. It hides nothing that another has written."""

    def reaches(self, message: Message) -> bool:
        """What is said afterwards is known anew. Format 1 noted no time, so there its conversation counts."""
        if self.only not in (None, message.author):
            return False
        if self.marker.hidden_at == LONG_AGO:
            return self.place is not None and self.place.conversation == message.conversation
        return message.stored_at <= (self.marker.hidden_at or LONG_AGO)


@dataclass
class Withheld:
    """What it withholds does not change once it has been handed out."""

    forgotten: list[Forgotten] = field(default_factory=list)
    told_in: dict[str, set[int]] = field(default_factory=dict)
    """For a conversation, the sequences of its messages that told a forgotten fact, or asked to have one forgotten."""
    telling: set[str] = field(default_factory=set)
    """The messages that are known by their own mark to tell of a forgotten fact."""
    corrections: dict[str, list[str]] = field(default_factory=dict)
    """For a message, what its facts have been corrected to by hand."""
    bare_secrets: set[str] = field(default_factory=set)
    with_secrets: dict[str, dict[int, str]] = field(default_factory=dict)
    """For a conversation, the ids of its messages that hold a secret, by their sequences."""
    repeated_at: dict[str, list[tuple[int, int, int]]] = field(default_factory=dict)
    """For a message that repeats the secrets of erased ones: which of its texts has each, and from where to where."""
    private: set[str] = field(default_factory=set)
    """The messages that are marked as being for their own conversation alone."""
    with_private: set[str] = field(default_factory=set)
    """The conversations that hold a message which is for them alone."""
    replaced: set[str] = field(default_factory=set)
    """The messages that an edit has replaced."""
    marked: list[tuple[str, Span]] = field(default_factory=list)
    secrets_in: dict[str, list[str]] = field(default_factory=dict, compare=False)
    """What `Repeats` has read of those `with_secrets`, by id. Erasing one takes its mark, and so drops all this."""
    version: object = field(default_factory=object)
    """Stands for it in what is cached, which must not keep its words alive."""

    def of_author(self, author: str | None) -> list[Forgotten]:
        return [forgotten for forgotten in self.forgotten if forgotten.only in (None, author)]

    def stamp(self, depends: Sequence[Span], text: str) -> str:
        """Stands for all that is withheld of these messages, or of this text that was made from them.

        What was derived under another stamp may hold what it must not.
        """
        names = [name for name, place in self.marked if _within(place, depends)]
        for marker, message, place, _ in self.forgotten:
            if (place and _within(place, depends)) or places_of([marker], text):
                names.append(f"{message} {min(marker.words, default='')}")
        for span in depends:
            just_before = (0 < span.first - told <= TURN_MESSAGES for told in self.told_in.get(span.conversation, ()))
            names += [f"replies {number}" for number in range(sum(just_before))]
        return digest("", "\0".join(sorted(set(names)))) if names else ""

    def include(self, record: Record) -> None:
        data, message = record.data, record.name.partition("/")[2]
        place = record.depends[-1] if record.depends else None
        markers = markers_in(data)
        if record.kind == "edit":
            corrected = statements_in(record) if record.name.startswith("edit/") else []
            if texts := [said.text for said in corrected if not said.verbatim]:
                self.corrections[message] = texts
                self.marked += [(f"{message} {texts}", place)] if place else []
        elif not markers and place:
            self._include_flags(record, message, place)
        if data.get("told") or (any(marker.hidden_at for marker in markers) and not data.get("passed_on")):
            for span in record.depends:
                self.told_in.setdefault(span.conversation, set()).add(span.last)
        self.forgotten += [
            Forgotten(marker, data.get("of", message), place, data.get("only"))
            for marker in markers
            if marker.hidden_at
        ]

    def _include_flags(self, record: Record, message: str, place: Span) -> None:
        data = record.data
        self.marked.append((message if record.name.startswith("mark/") else record.name, place))
        flagged = {"replaced": self.replaced, "tells_forgotten": self.telling, "secret": self.bare_secrets}
        for flag, ids in (flagged | {"private": self.private}).items():
            ids.update([message] if data.get(flag) else [])
        if places := _places_in(data.get("repeated_at")):
            self.repeated_at[message] = places
        if places or data.get("secret") or data.get("holds_secret"):
            self.with_secrets.setdefault(place.conversation, {})[place.last] = message
        self.with_private.update([place.conversation] if data.get("private") else [])


def _places_in(stored: object) -> list[tuple[int, int, int]]:
    """An imported file can put anything here."""
    found = (one for one in stored if isinstance(one, list) and len(one) == 3) if isinstance(stored, list) else ()
    return [(one[0], one[1], one[2]) for one in found if all(type(number) is int and number >= 0 for number in one)]


def withheld_of(partition: Partition, *, fresh: bool = True) -> Withheld:
    """Without `fresh`, it is as of the last head seen, which saves a round trip."""
    with partition.record_view("withheld", ("edit", "hide"), _View, fresh=fresh) as view:
        return view.withheld()


class _View:
    def __init__(self) -> None:
        self._records: dict[str, Record] = {}
        self._withheld: Withheld | None = None

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_RECORD * len(self._records)

    def apply(self, changed: Mapping[str, Record | None]) -> None:
        for key, record in changed.items():
            self._records.pop(key, None)
            if record is not None and not record.name.startswith("manual/"):
                check_shape(record)
                self._records[key] = record
        self._withheld = None

    def withheld(self) -> Withheld:
        if self._withheld is None:
            withheld = Withheld()
            for record in self._records.values():
                withheld.include(record)
            self._withheld = withheld
        return self._withheld


def _within(place: Span, spans: Iterable[Span]) -> bool:
    return any(span.conversation == place.conversation and span.first <= place.last <= span.last for span in spans)
