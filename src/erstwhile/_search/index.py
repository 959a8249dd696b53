"""One user's search index. It only grows: the journal drops it after an erasure, and builds another.

Messages are rows, counted from 1 in order of sequence. Row 0 is a blank that stands for "no such message", so that a
missing neighbour needs no special case. A sitting is a stretch of one conversation without a long pause.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from erstwhile._errors import Damaged
from erstwhile._search.arrays import Array, Column, batched, ranges
from erstwhile._search.entry import HEADER_NUMBERS, MAX_NAMES, UNKNOWN_TIME, VERSION
from erstwhile._search.postings import Postings
from erstwhile._search.space import Space, unpack

_BATCH_BYTES = 4_000_000
_PAUSE_MICROSECONDS = 6 * 3600 * 10**6
_LONGEST_SITTING = 100
# A word that was last used this many messages ago counts as new again.
_FORGOTTEN_AFTER = 2000
_BYTES_PER_KEY = 250
_BYTES_WHEN_EMPTY = 8000


class Index:
    def __init__(self) -> None:
        self.sequence = Column(np.int64, start=1)
        self.time = Column(np.int64, start=1)
        self.cues = Column(np.int32, start=1)
        self.length = Column(np.float32, start=1)
        self.new_terms = Column(np.float32, start=1)
        self.fresh_terms = Column(np.float32, start=1)
        self.speaker = Column(np.int32, start=1)
        self.conversation = Column(np.int32, start=1)
        self.sitting = Column(np.intp, start=1)
        self.turn = Column(np.int32, start=1)
        self.before = Column(np.intp, start=1)
        self.after = Column(np.intp, start=1)
        self.embedded = Column(np.bool_, start=1)
        self.first_vector = Column(np.int32, start=1)
        self.terms_end = Column(np.intp, start=1)
        self.term_order = Column(np.uint16)
        """The low bits of every message's terms as they were said, to tell a phrase from its words apart."""
        self.sitting_length = Column(np.float32, start=1)
        self.mentions = Column(np.int32, width=3)
        """The row, first hour and end of each time that a text mentions."""
        self._columns = [value for value in vars(self).values() if isinstance(value, Column)]
        self.terms = Postings()
        self.facets = Postings()
        self.space: Space | None = None
        self.total_length = 0
        self.without_vectors = 0
        self.conversations: dict[str, int] = {}
        self.conversation_keys = [""]
        self.speakers: dict[tuple[int, ...], int] = {}
        self.speakers_by_name: dict[int, list[int]] = {}
        self._ends: dict[int, tuple[int, int, int, int]] = {}

    def __len__(self) -> int:
        return len(self.sequence.values) - 1

    @property
    def nbytes(self) -> int:
        arrays = sum(column.nbytes for column in self._columns) + self.terms.nbytes + self.facets.nbytes
        keys = _BYTES_PER_KEY * 2 * (len(self.conversations) + len(self.speakers))
        return _BYTES_WHEN_EMPTY + arrays + keys + (self.space.nbytes if self.space else 0)

    def add_entries(self, entries: Iterable[tuple[int, str, bytes]]) -> None:
        for batch in batched(entries, lambda entry: len(entry[2]) + 100, _BATCH_BYTES):
            self._add_entries(*zip(*batch, strict=True))

    def add_vectors(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        for batch in batched(vectors, lambda vector: len(vector[1]) + 100, _BATCH_BYTES):
            self._add_vectors(dict(batch))

    def _add_entries(self, sequences: Sequence[int], conversations: Sequence[str], entries: Sequence[bytes]) -> None:
        numbers, header, starts, counts = _parse(entries)
        rows = np.arange(len(self) + 1, len(self) + 1 + len(entries))
        names, dates, facets, terms = (numbers[ranges(*part)] for part in zip(starts, counts, strict=True))
        times = header[:, 3:5].copy().view("<i8")[:, 0]
        self.sequence.extend(sequences)
        self.time.extend(times)
        self.cues.extend(header[:, 1])
        self.length.extend(counts[3])
        self.terms_end.extend(self.total_length + counts[3].cumsum())
        self.term_order.extend(terms.astype(np.uint16))
        self.total_length += len(terms)
        self.without_vectors += len(rows)
        for blank in (self.embedded, self.first_vector, self.after):
            blank.extend(np.zeros(len(rows), bool))
        self._add_speakers(names.tolist(), counts[0].tolist())
        self._add_places(rows, conversations, times.tolist())
        np.add.at(self.sitting_length.values, self.sitting.values[rows], self.length.values[rows])
        if len(dates):
            self.mentions.extend(np.column_stack([rows.repeat(counts[1] // 2), dates.view("<i4").reshape(-1, 2)]))
        self.facets.add(facets, rows.repeat(counts[2]))
        self._add_novelty(rows, *self.terms.add(terms, rows.repeat(counts[3])))

    def _add_speakers(self, names: list[int], counts: list[int]) -> None:
        speakers, start = [], 0
        for count in counts:
            name = tuple(names[start : start + count])
            start += count
            if name and name not in self.speakers:
                self.speakers[name] = len(self.speakers) + 1
                for word in set(name):
                    self.speakers_by_name.setdefault(word, []).append(self.speakers[name])
            speakers.append(self.speakers.get(name, 0))
        self.speaker.extend(speakers)

    def _add_places(self, rows: Array, conversations: Sequence[str], times: list[int]) -> None:
        """Link each message to the one before it in its conversation, and give it a sitting."""
        places, known = [], len(self.sitting_length.values)
        sittings = known
        for row, key, time in zip(rows.tolist(), conversations, times, strict=True):
            conversation = self.conversations.get(key)
            if conversation is None:
                conversation = self.conversations[key] = len(self.conversation_keys)
                self.conversation_keys.append(key)
            before, last_time, sitting, turn = self._ends.get(conversation, (0, UNKNOWN_TIME, 0, 0))
            paused = UNKNOWN_TIME not in (time, last_time) and abs(time - last_time) > _PAUSE_MICROSECONDS
            turn = 0 if paused or not before else turn + 1
            if turn % _LONGEST_SITTING == 0:
                sitting, sittings = sittings, sittings + 1
            self._ends[conversation] = (row, time, sitting, turn)
            places.append((conversation, before, sitting, turn))
        columns = np.array(places).T
        for column, values in zip((self.conversation, self.before, self.sitting, self.turn), columns, strict=True):
            column.extend(values)
        self.after.values[columns[1]] = rows
        self.after.values[0] = 0
        self.sitting_length.extend(np.zeros(sittings - known))

    def _add_novelty(self, rows: Array, used: Array, earlier: Array) -> None:
        """Count each message's terms that are new to the user, and those that are new to the sitting."""
        sitting, places = self.sitting.values, used - rows[0]
        new = (earlier == 0) | (used - earlier > _FORGOTTEN_AFTER)
        self.new_terms.extend(np.bincount(places[new], minlength=len(rows)))
        self.fresh_terms.extend(np.bincount(places[sitting[used] != sitting[earlier]], minlength=len(rows)))

    def _add_vectors(self, by_sequence: dict[int, bytes]) -> None:
        sequences = np.array(list(by_sequence))
        rows = np.minimum(self.sequence.values.searchsorted(sequences), len(self))
        wanted = (self.sequence.values[rows] == sequences) & ~self.embedded.values[rows] & (rows > 0)
        stored = [raw for raw, keep in zip(by_sequence.values(), wanted.tolist(), strict=True) if keep]
        rows = rows[wanted]
        listed, packed = unpack(stored, self.space.dimensions if self.space else None)
        self.embedded.values[rows] = True
        self.without_vectors -= len(rows)
        if len(packed):
            counts = np.array(listed)
            self.space = self.space or Space(packed.shape[1] - 4)
            self.first_vector.values[rows] = np.where(counts, len(self.space) + counts.cumsum() - counts, 0)
            self.space.add(rows.repeat(counts), packed)


def _parse(entries: Sequence[bytes]) -> tuple[Array, Array, list[Array], list[Array]]:
    """All entries' numbers, their headers, and where their names, dates, facets and terms start and how many."""
    sizes = np.array([len(entry) for entry in entries])
    if (sizes % 4).any() or sizes.min() < 4 * HEADER_NUMBERS:
        raise _damaged()
    numbers = np.frombuffer(b"".join(entries), "<u4")
    ends = (sizes // 4).cumsum()
    starts = [ends - sizes // 4 + HEADER_NUMBERS]
    header = numbers[starts[0][:, None] + np.arange(-HEADER_NUMBERS, 0)]
    first = header[:, 0].astype(np.intp)
    counts = [first >> 8 & 255, 2 * (first >> 16), header[:, 2].astype(np.intp)]
    for count in counts:
        starts.append(starts[-1] + count)
    counts.append(ends - starts[-1])
    if ((first & 255 != VERSION) | (counts[0] > MAX_NAMES) | (counts[3] < 0)).any():
        raise _damaged()
    return numbers, header, starts, counts


def _damaged() -> Damaged:
    return Damaged("A search entry is damaged, or comes from a newer release. Upgrade Erstwhile, or restore a backup.")
