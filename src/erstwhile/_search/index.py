"""One user's search index. After an erasure it closes up, and is the same as one that is built anew.

Messages are rows, counted from 1 in order of sequence. Row 0 is a blank that stands for "no such message", so that a
missing neighbour needs no special case. A sitting is a stretch of one conversation without a long pause.
"""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from erstwhile._errors import Damaged
from erstwhile._journal.keys import CONVERSATION_KEY_CHARS
from erstwhile._journal.packs import Pack
from erstwhile._search.arrays import Array, Column, batched, ranges, run_starts, stretches
from erstwhile._search.conversations import Conversations
from erstwhile._search.entry import HEADER_NUMBERS, MAX_NAMES, UNKNOWN_TIME, VERSION
from erstwhile._search.postings import Postings
from erstwhile._search.sketch import CENTRED_ON, Sketch
from erstwhile._search.space import Space, unpack

_BATCH_BYTES = 2_000_000
_PAUSE_MICROSECONDS = 6 * 3600 * 10**6
_LONGEST_SITTING = 100
# A word that was last used this many messages ago counts as new again.
_FORGOTTEN_AFTER = 2000
# From so many messages on, whole vectors would take most of the memory and of the time.
_SKETCHED_FROM = 250_000
_BYTES_PER_SPEAKER = 500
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
        self.sitting = Column(np.int32, start=1)
        self.turn = Column(np.int32, start=1)
        self.before = Column(np.int32, start=1)
        self.after = Column(np.int32, start=1)
        self.embedded = Column(np.bool_, start=1)
        self.first_vector = Column(np.int32, start=1)
        self.terms_end = Column(np.int32, start=1)
        self._by_row = [value for value in vars(self).values() if isinstance(value, Column)]
        self.term_order = Column(np.uint16)
        """The low bits of every message's terms as they were said, to tell a phrase from its words apart."""
        self.sitting_length = Column(np.float32, start=1)
        self.mentions = Column(np.int32, width=3)
        """The row, first hour and end of each time that a text mentions."""
        self._last_row = Column(np.intp, start=1)
        """Of each conversation."""
        self._columns = [value for value in vars(self).values() if isinstance(value, Column)]
        self.terms = Postings()
        self.facets = Postings()
        self.space: Space | Sketch | None = None
        self.total_length = 0
        self.without_vectors = 0
        self.conversations = Conversations()
        self.speakers: dict[tuple[int, ...], int] = {}
        self.speakers_by_name: dict[int, list[int]] = {}

    def __len__(self) -> int:
        return len(self.sequence.values) - 1

    @property
    def nbytes(self) -> int:
        arrays = sum(column.nbytes for column in self._columns) + self.terms.nbytes + self.facets.nbytes
        keys = self.conversations.nbytes + _BYTES_PER_SPEAKER * len(self.speakers)
        return _BYTES_WHEN_EMPTY + arrays + keys + (self.space.nbytes if self.space else 0)

    def add_entries(self, entries: Iterable[tuple[int, str, bytes]]) -> None:
        for batch in batched(entries, lambda entry: len(entry[2]) + 100, _BATCH_BYTES):
            sequences, conversations, values = zip(*batch, strict=True)
            sizes = np.array(list(map(len, values)))
            parsed = _parse(np.frombuffer(b"".join(values), np.uint8), sizes, 0)
            self._add_entries(np.array(sequences), self.conversations.numbered(conversations), *parsed)

    def add_vectors(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        for batch in batched(vectors, lambda vector: len(vector[1]) + 100, _BATCH_BYTES):
            found = dict(batch)
            joined, sizes = np.frombuffer(b"".join(found.values()), np.uint8), np.array([*map(len, found.values())])
            self._add_vectors(np.array(list(found)), sizes, joined)

    def add_packed_entries(self, packs: Iterable[Pack], last: int) -> None:
        for batch in batched(packs, lambda pack: len(pack.values), _BATCH_BYTES):
            (sequences, sizes, joined), is_first = _arrays(batch), not len(self)
            parsed = _parse(joined, sizes, CONVERSATION_KEY_CHARS)
            keys = sliding_window_view(joined, CONVERSATION_KEY_CHARS)[sizes.cumsum() - sizes]
            firsts = np.append(True, (keys[1:] != keys[:-1]).any(axis=1)).nonzero()[0]
            names = keys[firsts].view(f"S{CONVERSATION_KEY_CHARS}")[:, 0]
            conversations = self.conversations.numbered(names).repeat(np.diff(firsts, append=len(keys)))
            self._add_entries(sequences, conversations, *parsed)
            if is_first:
                # Growing step by step would leave gaps in the process's memory.
                growth = (last - sequences[0] + 1) / (sequences[-1] - sequences[0] + 1)
                for column in self._by_row:
                    column.reserve(int(1.02 * growth * len(self)))
                self.term_order.reserve(int(1.25 * growth * self.total_length))

    def add_packed_vectors(self, packs: Iterable[Pack]) -> None:
        for pack in packs:
            self._add_vectors(*_arrays([pack]))

    def remove(self, sequences: Sequence[int]) -> bool:
        gone = np.zeros(len(self) + 1, bool)
        rows = np.minimum(self.sequence.values.searchsorted(sequences), len(self))
        gone[rows[self.sequence.values[rows] == sequences]] = True
        if not gone.any():
            return True
        # A sketch's centre must keep nothing of an erased message.
        if isinstance(self.space, Sketch) and (
            gone[self.space.rows.values[:CENTRED_ON]].any() or len(self) - np.count_nonzero(gone) < _SKETCHED_FROM
        ):
            return False
        passed = gone.cumsum()
        renumbered = np.where(gone, 0, np.arange(len(gone)) - passed)
        openings = renumbered[self._openings()][~gone]
        self._remove_vectors(gone, renumbered)
        self._remove_rows(gone, renumbered)
        self._drop_unused_names()
        self._place_anew()
        # What is new about a message can only change if a gap was closed in its sitting, or not long before it.
        passed, rows = passed[~gone], np.arange(len(self) + 1)
        since = np.minimum(openings, np.maximum(rows - _FORGOTTEN_AFTER, 0))
        self._renew_novelty((openings != self._openings()) | (passed != passed[since]))
        # With no vector left, those that were passed over for their size may count.
        return self.space is None or len(self.space) > 0

    def _remove_vectors(self, gone: Array, renumbered: Array) -> None:
        self.without_vectors -= int(np.count_nonzero(gone & ~self.embedded.values))
        if self.space is not None:
            leaving = gone[self.space.rows.values]
            self.first_vector.values -= (leaving.cumsum() - leaving)[self.first_vector.values].astype(np.int32)
            self.space.remove(leaving)
            self.space.rows.values[:] = renumbered[self.space.rows.values]

    def _remove_rows(self, gone: Array, renumbered: Array) -> None:
        starts, stops = stretches(gone)
        ends = self.terms_end.values
        self.term_order.remove(ends[starts - 1], ends[stops - 1])
        self.total_length = len(self.term_order.values)
        ends -= (np.diff(ends, prepend=0) * gone).cumsum(dtype=ends.dtype)
        self.mentions.remove(*stretches(gone[self.mentions.values[:, 0]]))
        self.mentions.values[:, 0] = renumbered[self.mentions.values[:, 0]]
        for column in self._by_row:
            column.remove(starts, stops)
        self.terms.remove(gone)
        self.facets.remove(gone)

    def _drop_unused_names(self) -> None:
        self.conversations.keep(_close_up(self.conversation, len(self.conversations)))
        used = _close_up(self.speaker, len(self.speakers))
        if not used.all():
            names = list(compress(self.speakers, used[1:].tolist()))
            self.speakers, self.speakers_by_name = {}, {}
            for name in names:
                self._add_speaker(name)

    def _place_anew(self) -> None:
        for column in (self.sitting_length, self._last_row):
            column.remove(np.array([1]), np.array([len(column.values)]))
        self.after.values[:] = 0
        if len(self):
            self._place(np.arange(1, len(self) + 1))

    def _openings(self) -> Array:
        """For each row, the first of its sitting."""
        openings: Array = (self.turn.values % _LONGEST_SITTING == 0).nonzero()[0][self.sitting.values]
        return openings

    def _renew_novelty(self, wanted: Array) -> None:
        self.new_terms.values[wanted] = self.fresh_terms.values[wanted] = 0
        for used, earlier in self.terms.uses(wanted):
            self._count_novelty(used, earlier, 0)

    def _add_entries(
        self,
        sequences: Array,
        conversations: Array,
        numbers: Array,
        header: Array,
        starts: list[Array],
        counts: list[Array],
    ) -> None:
        rows = np.arange(len(self) + 1, len(self) + 1 + len(sequences))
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
        self.conversation.extend(conversations)
        self._add_speakers(names, counts[0])
        for column in self._by_row:
            column.extend(np.zeros(len(self) + 1 - len(column.values), bool))
        self._place(rows)
        if len(dates):
            self.mentions.extend(np.column_stack([rows.repeat(counts[1] // 2), dates.view("<i4").reshape(-1, 2)]))
        self.facets.add(facets, rows.repeat(counts[2]))
        self._count_novelty(*self.terms.add(terms, rows.repeat(counts[3])), int(rows[0]))

    def _add_speakers(self, names: Array, counts: Array) -> None:
        named = counts.nonzero()[0]
        table = np.zeros((len(named), 1 + MAX_NAMES), np.uint32)
        table[:, 0] = counts[named]
        table[:, 1:][np.arange(MAX_NAMES) < table[:, :1]] = names
        _, firsts, which = np.unique(table.view(f"V{4 + 4 * MAX_NAMES}"), return_index=True, return_inverse=True)
        numbers, speakers = np.zeros(len(firsts), np.int32), np.zeros(len(counts), np.int32)
        for place in firsts.argsort().tolist():
            length, *words = table[firsts[place]].tolist()
            if (name := tuple(words[:length])) not in self.speakers:
                self._add_speaker(name)
            numbers[place] = self.speakers[name]
        speakers[named] = numbers[which.ravel()]
        self.speaker.extend(speakers)

    def _add_speaker(self, name: tuple[int, ...]) -> None:
        self.speakers[name] = len(self.speakers) + 1
        for word in set(name):
            self.speakers_by_name.setdefault(word, []).append(self.speakers[name])

    def _place(self, rows: Array) -> None:
        """Link each of the last rows to the one before it in its conversation, and give it a turn and a sitting."""
        self._last_row.extend(np.zeros(len(self.conversations) + 1 - len(self._last_row.values), bool))
        ordered = rows[self.conversation.values[rows].argsort(kind="stable")]
        conversations, places = self.conversation.values[ordered], np.arange(len(rows))
        firsts = run_starts(conversations)
        before = ordered[places - 1]
        before[firsts] = self._last_row.values[conversations[firsts]]
        self._last_row.values[conversations[firsts - 1]] = ordered[firsts - 1]
        self.before.values[ordered], self.after.values[before] = before, ordered
        self.after.values[0] = 0

        def counted_from(beginnings: Array) -> Array:
            """For each place, the last beginning, or else the first of these rows in its conversation."""
            marks = places * beginnings
            marks[firsts] = firsts
            latest: Array = np.maximum.accumulate(marks)
            return latest

        time, last_time = self.time.values[ordered], self.time.values[before]
        paused = (time != UNKNOWN_TIME) & (last_time != UNKNOWN_TIME) & (abs(time - last_time) > _PAUSE_MICROSECONDS)
        resumes = paused | (before == 0)
        origin = counted_from(resumes)
        turns = places - origin + np.where(resumes, 0, self.turn.values[before] + 1)[origin]
        self.turn.values[ordered] = turns
        opens, known, sitting = turns % _LONGEST_SITTING == 0, len(self.sitting_length.values), self.sitting.values
        openings = np.sort(ordered[opens])
        sitting[openings] = known + np.arange(len(openings))
        sitting[ordered] = sitting[np.where(opens, ordered, before)[counted_from(opens)]]
        self.sitting_length.extend(np.zeros(len(openings)))
        np.add.at(self.sitting_length.values, sitting[rows], self.length.values[rows])

    def _count_novelty(self, used: Array, earlier: Array, first: int) -> None:
        """Count the terms that are new to the user, and those that are new to the sitting, in rows from `first` on."""
        sitting, places, size = self.sitting.values, used - first, len(self) + 1 - first
        new = (earlier == 0) | (used - earlier > _FORGOTTEN_AFTER)
        self.new_terms.values[first:] += np.bincount(places[new], minlength=size)
        self.fresh_terms.values[first:] += np.bincount(places[sitting[used] != sitting[earlier]], minlength=size)

    def _add_vectors(self, sequences: Array, sizes: Array, joined: Array) -> None:
        rows = np.minimum(self.sequence.values.searchsorted(sequences), len(self))
        wanted = (self.sequence.values[rows] == sequences) & ~self.embedded.values[rows] & (rows > 0)
        rows = rows[wanted]
        counts, packed = unpack(joined, sizes, wanted, self.space.dimensions if self.space else None)
        self.embedded.values[rows] = True
        self.without_vectors -= len(rows)
        if len(packed):
            if not self.space:
                self.space = Space(packed.shape[1] - 4)
                if len(self) < _SKETCHED_FROM:
                    self._reserve(self.space, len(packed))
            self.first_vector.values[rows] = np.where(counts, len(self.space) + counts.cumsum() - counts, 0)
            self.space.add(rows.repeat(counts), packed)
        if isinstance(self.space, Space) and len(self) >= _SKETCHED_FROM and len(self.space) >= CENTRED_ON:
            self.space = Sketch(self.space)
            self._reserve(self.space, len(self.space))

    def _reserve(self, space: Space | Sketch, so_far: int) -> None:
        """Room for all vectors at once spares copying them again and again."""
        space.reserve(int(min(1.05 * so_far / (len(self) - self.without_vectors), 2) * len(self)))


def _close_up(numbers: Column, highest: int) -> Array:
    """Number anew, without those that no row has. Returns which are used, counting 0."""
    used = np.zeros(highest + 1, bool)
    used[numbers.values] = True
    if not used.all():
        numbers.values[:] = (used.cumsum() - 1)[numbers.values]
    return used


def _arrays(packs: Sequence[Pack]) -> tuple[Array, Array, Array]:
    """Their sequences, sizes and values."""
    sequences = np.frombuffer(b"".join(pack.sequences for pack in packs), "<i8")
    sizes = np.frombuffer(b"".join(pack.sizes for pack in packs), "<u4").astype(np.intp)
    values = packs[0].values if len(packs) == 1 else b"".join(pack.values for pack in packs)
    return sequences, sizes, np.frombuffer(values, np.uint8)


def _parse(joined: Array, sizes: Array, skipped: int) -> tuple[Array, Array, list[Array], list[Array]]:
    """All entries' numbers, their headers, and where their names, dates, facets and terms start and how many.

    Each entry comes after `skipped` bytes.
    """
    if (sizes % 4).any() or sizes.min() < skipped + 4 * HEADER_NUMBERS:
        raise _damaged()
    numbers = joined.view("<u4")
    ends = (sizes // 4).cumsum()
    starts = [ends - (sizes - skipped) // 4 + HEADER_NUMBERS]
    header = numbers[starts[0][:, None] + np.arange(-HEADER_NUMBERS, 0)]
    first = header[:, 0].astype(np.intp)
    counts = [first >> 8 & 255, 2 * (first >> 16), header[:, 2].astype(np.intp)]
    for some in counts:
        starts.append(starts[-1] + some)
    counts.append(ends - starts[-1])
    if ((first & 255 != VERSION) | (counts[0] > MAX_NAMES) | (counts[3] < 0)).any():
        raise _damaged()
    return numbers, header, starts, counts


def _damaged() -> Damaged:
    return Damaged("A search entry is damaged, or comes from a newer release. Upgrade Erstwhile, or restore a backup.")
