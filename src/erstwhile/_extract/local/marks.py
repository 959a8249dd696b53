"""Turns the network's scores for each token of a passage into stretches: statements, values and names."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_high
from typing import Final

from erstwhile._extract.local import cues, phrases
from erstwhile._extract.local.network import Scores, softmax
from erstwhile._extract.local.pieces import Piece, ends_sentence
from erstwhile._facts.statement import TextSpan, overlap
from erstwhile._text.words import STOP_WORDS, UNSPACED_LETTERS

INSIDE: Final = 0.13
"""The probability from which a token is part of a statement."""
_TRACE: Final = 0.001
"""In a sentence where none is, the likeliest stretch is still looked at from this probability."""
_TRACE_IF_BARE: Final = 0.08
_BEGINS: Final = 0.6
"""How sure the network must be that a second statement starts right where one ends."""
_FAINT: Final = 0.02
"""Where no token is likely to be a statement's value or name, the likeliest still is, from this probability."""
_AFTER_A_VALUE: Final = 0.2

_LETTER: Final = f"[^\\W{UNSPACED_LETTERS}]"
_WORD: Final = re.compile(f"[$€£¥]?{_LETTER}++(?:(?:[-./:@=?&%~#]++|['’]|(?<=\\d),(?=\\d)){_LETTER}++)*+[#+%]*+")
_EDGES: Final = " \t\r\n,;:!?…—–-，。、；：！？"


class Marks:
    """`scores` has one line for each of the `pieces`, which are tokens of `text`. A run is a range of them."""

    def __init__(self, text: str, pieces: Sequence[Piece], scores: dict[str, Scores], *, is_english: bool) -> None:
        self.text, self.pieces, self.scores, self.is_english = text, pieces, scores, is_english
        self.inside: dict[str, list[float]] = {
            head: (1 - softmax(scores[head])[:, 0]).tolist() for head in ("span", "value", "name", "attribute")
        }
        self._words = [word.span() for word in _WORD.finditer(text, pieces[0].start, pieces[-1].end)]

    def statements(self) -> list[range]:
        runs = self._joined(self._runs("span", range(len(self.pieces)), INSIDE))
        runs = [part for run in runs for part in self._parted(run)]
        return sorted([*runs, *self._traces(runs)], key=lambda run: run.start)

    def sureness(self, run: range) -> float:
        return median_high(self.inside["span"][run.start : run.stop])

    def spans(self, head: str, within: range, *, faint: bool = True, grow: bool = False) -> list[TextSpan]:
        runs = self._runs(head, within, 0.5)
        if not runs and faint and (top := max(self.inside[head][within.start : within.stop], default=0)) >= _FAINT:
            runs = self._runs(head, within, top * 0.7)[:1]
        if grow:
            runs = [self._grown(run, within) for run in runs]
        spans: list[TextSpan] = []
        for span in filter(None, map(self.span, runs)):
            # The items of a list have a comma or a word between them.
            if spans and not self.text[spans[-1][1] : span[0]].strip():
                spans[-1] = spans[-1][0], max(span[1], spans[-1][1])
            else:
                spans.append(span)
        return spans

    def span(self, run: range) -> TextSpan | None:
        """In whole words, so that an address or "C++" is never cut, and with no stray mark at either end."""
        span = self.pieces[run.start].start, self.pieces[run.stop - 1].end
        touched = [word for word in self._words if overlap(word, span)]
        start, end = min([span[0], *(word[0] for word in touched)]), max([span[1], *(word[1] for word in touched)])
        words = self.text[start:end]
        start, end = end - len(words.lstrip(_EDGES)), start + len(words.rstrip(_EDGES + "."))
        return (start, end) if any(map(str.isalnum, self.text[start:end])) else None

    def _traces(self, runs: Sequence[range]) -> Iterator[range]:
        """Of each sentence with no statement, the stretch that comes nearest to being one."""
        inside, count = self.inside["span"], len(self.pieces)
        starts = [0, *(place for place in range(1, count) if self._has_stop(place - 1, place)), count]
        for start, stop in pairwise(starts):
            is_own = cues.SPEAKER.search(self.text, self.pieces[start].start, self.pieces[stop - 1].end)
            least = _TRACE if is_own else _TRACE_IF_BARE
            if (top := max(inside[start:stop])) >= least and not any(r.start < stop and start < r.stop for r in runs):
                some = self._joined(self._runs("span", range(start, stop), top / 3))
                yield max(some, key=lambda run: sum(inside[run.start : run.stop]))

    def _joined(self, runs: Sequence[range]) -> list[range]:
        """A stretch with no value of its own is a part of the statement that it touches."""
        joined: list[range] = []
        for run in runs:
            is_near = joined and run.start - joined[-1].stop <= 1 and not self._has_stop(joined[-1].stop - 1, run.start)
            if is_near and not (self.has_value(joined[-1]) and self.has_value(run)):
                run = range(joined.pop().start, run.stop)
            joined.append(run)
        return joined

    def _parted(self, run: range) -> Iterator[range]:
        """Two values that are no list belong to two statements, if anything between them looks like a beginning."""
        start, begins = run.start, softmax(self.scores["span"])[:, 1]
        for first, second in pairwise(self._runs("value", run, 0.5)):
            gap = self.text[self.pieces[first.stop - 1].end : self.pieces[second.start].start]
            place = max(range(first.stop, second.start + 1), key=begins.__getitem__)
            if gap.strip() and not phrases.is_between_items(gap) and begins[place] >= _FAINT:
                yield range(start, place)
                start = place
        yield range(start, run.stop)

    def _has_stop(self, first: int, last: int) -> bool:
        return any(ends_sentence(self.text, *self.pieces[place : place + 2]) for place in range(first, last))

    def has_value(self, run: range) -> bool:
        return max(self.inside["value"][run.start : run.stop]) >= 0.3

    def _grown(self, run: range, within: range) -> range:
        """With the words after it that may well belong to it, as "trip" does to "10-day"."""
        stop = run.stop
        while stop < within.stop and self._may_be_value(stop):
            stop += 1
        return range(run.start, stop)

    def _may_be_value(self, place: int) -> bool:
        word = self.text[self.pieces[place].start : self.pieces[place].end].strip().casefold()
        is_likely = self.is_english and self.inside["value"][place] >= _AFTER_A_VALUE
        return is_likely and word.isalnum() and word not in STOP_WORDS

    def _runs(self, head: str, within: range, least: float) -> list[range]:
        runs: list[range] = []
        for place in within:
            if self.inside[head][place] < least:
                continue
            _, begins, goes_on = softmax(self.scores[head][place])
            start = self.pieces[place].start
            in_word = start > 0 and self.text[start - 1].isalnum() and self.text[start - 1] < "\u0e00"
            limit = 1 - _BEGINS if place and self._has_stop(place - 1, place) else _BEGINS
            if runs and runs[-1].stop == place and (begins < limit * (begins + goes_on) or in_word):
                runs[-1] = range(runs[-1].start, place + 1)
            else:
                runs.append(range(place, place + 1))
        return runs
