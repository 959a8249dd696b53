"""A table's lines as rows. A quote that somebody typed into a cell does not swallow the rows below it."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from erstwhile._errors import InvalidInput
from erstwhile._formats.sources import Source
from erstwhile._formats.text import MAX_RECORD_CHARS

# Each costs a second reading of the lines that it swallowed.
_STRAY_QUOTES_MENDED = 1000
_LINES_READ_AGAIN = 1_000_000


class Rows:
    """`is_row` says whether cells could be a whole row of this table."""

    def __init__(
        self, source: Source, delimiter: str, *, padded: bool, is_row: Callable[[Sequence[str]], bool]
    ) -> None:
        self._name, self._tally = source.file.name, source.tally
        self._delimiter, self._padded, self._is_row = delimiter, padded, is_row
        self._mended = self._read_again = 0
        lead, end = " *+" if padded else "", re.escape(delimiter)
        blank = " *+" if delimiter == "\t" else r"[ \t]*+"
        quoted = rf'{lead}"((?:[^"]++|"")*+)"{blank}'
        cell = rf'(?:{quoted}|(?!{lead}")[^{end}\r\n]*+)'
        self._well_formed = re.compile(rf"(?:{cell}{end})*+{cell}[\r\n]*+")
        self._cell = re.compile(rf"(?:{quoted}|{lead}([^{end}]*+)){end}")

    def of(self, lines: Iterable[str], number: int) -> Iterator[tuple[int, list[str]]]:
        """Each row with the number of its first line. `lines` have their ends, and the first has `number`."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
        fresh, again, taken = iter(lines), deque[str](), list[str]()
        ended = False

        def feed() -> Iterator[str]:
            nonlocal ended
            while (line := again.popleft() if again else next(fresh, None)) is not None:
                taken.append(line)
                yield line
            ended = True

        try:
            for cells in csv.reader(feed(), delimiter=self._delimiter, skipinitialspace=self._padded):
                if ended:
                    raise csv.Error("a quote opens there and never closes")
                if self._has_stray_quote(taken, cells, number):
                    again.extendleft(reversed(taken[1:]))
                    del taken[1:]
                    yield number, self._as_typed(taken[0])
                else:
                    yield number, cells
                number += len(taken)
                taken.clear()
        except csv.Error as error:
            raise InvalidInput(
                f"{self._name} is not a valid table at line {number}: {error}. "
                'Put that cell in quotes, and write each quote within it as "".'
            ) from error

    def _has_stray_quote(self, lines: Sequence[str], cells: Sequence[str], number: int) -> bool:
        if '"' not in lines[0]:
            return False
        is_valid = self._well_formed.fullmatch("".join(lines)) is not None
        if len(lines) == 1:
            return not is_valid and len(self._as_typed(lines[0])) == len(cells)
        below = (self._is_row(self._as_typed(line)) for line in lines[1:] if line.strip())
        row_follows = next(below, False)
        if is_valid and (self._is_row(cells) or not row_follows):
            if row_follows and len(cells) > 1 and all(below):
                self._tally.note(
                    f"{self._name}, line {number}, opens a quoted cell whose further lines look like rows. "
                    "It was read as one cell. If its quote is a stray one, mend the file and replace this import."
                )
            return False
        self._mended, self._read_again = self._mended + 1, self._read_again + len(lines)
        if not row_follows or self._mended > _STRAY_QUOTES_MENDED or self._read_again > _LINES_READ_AGAIN:
            raise csv.Error("a quote opens there and closes in the middle of a cell")
        self._tally.note(f"{self._name}, line {number}, has a stray quote, which was read as text.")
        return True

    def _as_typed(self, line: str) -> list[str]:
        """The cells of one line, in which a quote is text unless it has its match at the end of the cell."""
        found = self._cell.finditer(line.rstrip("\r\n") + self._delimiter)
        return [cell[2] if cell[1] is None else cell[1].replace('""', '"') for cell in found]
