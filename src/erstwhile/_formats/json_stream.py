"""JSON and JSON Lines of any size, one record at a time.

The standard decoder does the parsing. The C streaming parsers are no use here: they damage or refuse the half
emoji (lone surrogates) that real exports hold.
"""

import json
import re
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._formats.model import Tally
from erstwhile._formats.text import MAX_RECORD_CHARS

# A container that is longer than this is taken apart, not parsed at once.
WHOLE_CHARS = 2_000_000

# Data frames write NaN for a missing value.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_BLANK = re.compile(r"[\s\ufeff]*")
_STRAY_COMMA = re.compile(r",\s*(?=[\]}])")
_LINE_END = re.compile(r"[\r\n]")
_PARTS_OF_A_MESSAGE = frozenset({"content", "parts", "text", "metadata", "tool_calls"})
_LONG = object()
_STRAY_COMMAS_MENDED = 1000


class LongArray:
    """An array too long to hold in memory. Its text waits in a nameless temporary file."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._file = tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogatepass", newline="")  # noqa: SIM115
        self.write = self._file.write
        weakref.finalize(self, self._file.close)

    def __iter__(self) -> Iterator[Any]:
        return records(self._pieces(), self._name, Tally())

    def _pieces(self) -> Iterator[str]:
        position = 0
        while True:
            self._file.seek(position)
            piece = self._file.read(1 << 18)
            if not piece:
                return
            position = self._file.tell()
            yield piece


_ARRAYS = (list, LongArray)


def as_object(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def is_array(value: object) -> bool:
    return isinstance(value, _ARRAYS)


def as_array(value: object) -> Iterable[Any]:
    return value if isinstance(value, _ARRAYS) else ()


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_name(value: object) -> str:
    """An id or a name, which a source may give as a number."""
    if value is None or isinstance(value, str):
        return value.strip() if value else ""
    if isinstance(value, dict):
        value = value.get("$oid")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip() if isinstance(value, str | int | float) and not isinstance(value, bool) else ""


def loaded(value: object) -> Any:
    """What a cell or a column holds as JSON text. Anything else stays as it is."""
    try:
        return json.loads(value) if isinstance(value, str | bytes) else value
    except (ValueError, RecursionError):
        return value


def records(pieces: Iterable[str], name: str, tally: Tally, *, whole: bool = False) -> Iterator[Any]:
    """The items of a file that is one array, or else each value at the top of the file.

    A record may hold a LongArray, unless it is asked for `whole`.
    """
    scanner = _Scanner(iter(pieces), name)
    try:
        if scanner.next_record() == "[" and not scanner.opens_json_lines():
            while scanner.next_record() == "[":
                for _ in scanner.elements("]"):
                    yield scanner.value()
            if scanner.next_record():
                raise scanner.broken("there is text after the closing bracket")
        while scanner.next_record():
            try:
                yield scanner.value(hold=whole)
            except _Broken as error:
                if not scanner.skip_line():
                    raise
                tally.skip("line that is not JSON", example=f"{name}, line {error.line}, is not valid JSON.")
    except _Broken as error:
        raise InvalidInput(
            f"{name} is not valid JSON at line {error.line}: {error}. Mend it there, or export it again."
        ) from None
    except RecursionError:
        raise InvalidInput(f"{name} is nested too deeply to be a chat export.") from None


class _Broken(Exception):
    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


class _Scanner:
    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self._pieces = pieces
        self._name = name
        self._text = ""
        self._at = 0
        self._lines_dropped = 0
        self._counted = (0, 0)
        self._copy: Callable[[str], object] | None = None
        self._copied_to = 0
        self._inside = 0
        self._mended = 0

    def peek(self) -> str:
        """The next character that is not blank, or nothing at the end."""
        while True:
            blank = _BLANK.match(self._text, self._at)
            self._at = blank.end() if blank else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def next_record(self) -> str:
        """Like `peek`, but steps over what people leave between records: commas, comments and Markdown fences."""
        while (opening := self.peek()) in (",", "`", "#", "/"):
            if opening == ",":
                self._at += 1
            else:
                self._to_next_line()
        return opening

    def opens_json_lines(self) -> bool:
        """Whether the first line is a whole array and more follows, so that each line is a record."""
        while len(self._text) - self._at < WHOLE_CHARS and self._read_more():
            pass
        end = _LINE_END.search(self._text, self._at)
        if end is None or not self._text[end.end() :].lstrip(", \t\r\n").startswith("["):
            return False
        try:
            _DECODER.decode(self._text[self._at : end.start()])
        except ValueError:
            return False
        return True

    def value(self, key: str = "", *, hold: bool = False) -> Any:
        hold = hold or key in _PARTS_OF_A_MESSAGE
        opening = self.peek()
        value = self._whole(WHOLE_CHARS if opening in ("[", "{") and not hold else None)
        if value is not _LONG:
            return value
        if opening == "[":
            return self._set_aside()
        members = {}
        for _ in self.elements("}"):
            name = self._key()
            members[name] = self.value(name)
        return members

    def elements(self, closing: str) -> Iterator[None]:
        """Stop before each element of the container that opens here. The caller reads the element."""
        self._at += 1
        self._inside += 1
        while self.peek() != closing:
            yield
            if self.peek() == ",":
                self._at += 1
            elif self.peek() != closing:
                raise self.broken("a comma is missing" if self.peek() else "the file is cut short")
        self._at += 1
        self._inside -= 1

    def skip_line(self) -> bool:
        """Step over a bad line of JSON Lines. False if this is a document that spans lines."""
        if self._inside or self._text[self._at : self._at + 2] in ("{\n", "{\r"):
            return False
        return self._to_next_line() or self._line(self._at) > 1

    def _to_next_line(self) -> bool:
        while (end := _LINE_END.search(self._text, self._at)) is None:
            self._at = len(self._text)
            if not self._read_more():
                return False
        self._at = end.end()
        return True

    def broken(self, cause: str, position: int | None = None) -> _Broken:
        return _Broken(cause, self._line(self._at if position is None else position))

    def _line(self, position: int) -> int:
        start, before = self._counted if self._counted[0] <= position else (0, 0)
        self._counted = (position, before + self._text.count("\n", start, position))
        return self._lines_dropped + self._counted[1] + 1

    def _whole(self, limit: int | None) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if self._mend_stray_comma(error.pos):
                    continue
                # A fault near the end of the buffer may be only where the buffer ends.
                if not error.msg.startswith("Unterminated") and error.pos < len(self._text) - 16:
                    raise self.broken(error.msg.removesuffix(" at").lower(), error.pos) from None
                if limit is not None and len(self._text) - self._at > limit:
                    return _LONG
                fault = error.pos - self._at
                if not self._read_more():
                    raise self.broken("a value is malformed or cut short", self._at + fault) from None
            except ValueError:
                raise self.broken("a number is too long") from None
            else:
                may_go_on = isinstance(value, int | float) and end > len(self._text) - 3
                if not (may_go_on and self._read_more()):
                    self._at = end
                    return value

    def _mend_stray_comma(self, fault: int) -> bool:
        """Blank a comma before a closing bracket. Python versions differ on which of the two they point to."""
        comma = self._text.rfind(",", self._at, fault + 1)
        stray = _STRAY_COMMA.match(self._text, comma) if comma >= 0 else None
        if stray is None or stray.end() < fault or self._mended >= _STRAY_COMMAS_MENDED:
            return False
        self._mended += 1
        self._text = f"{self._text[:comma]} {self._text[comma + 1 :]}"
        return True

    def _key(self) -> str:
        if self.peek() != '"':
            raise self.broken("a key is missing" if self.peek() else "the file is cut short")
        key: str = self._whole(None)
        if self.peek() != ":":
            raise self.broken("a colon is missing")
        self._at += 1
        return key

    def _set_aside(self) -> LongArray:
        array = LongArray(self._name)
        self._copy, self._copied_to = array.write, self._at
        self._step_over()
        array.write(self._text[self._copied_to : self._at])
        self._copy = None
        return array

    def _step_over(self) -> None:
        opening = self.peek()
        if self._whole(WHOLE_CHARS if opening in ("[", "{") else None) is _LONG:
            for _ in self.elements("]" if opening == "[" else "}"):
                if opening == "{":
                    self._key()
                self._step_over()

    def _read_more(self) -> bool:
        """Drop what has been read and at least double the rest, so that parsing again stays linear."""
        rest = len(self._text) - self._at
        if rest > MAX_RECORD_CHARS:
            raise InvalidInput(f"{self._name} has a value of over {MAX_RECORD_CHARS:,} characters, which is the limit.")
        fresh: list[str] = []
        size = 0
        while size <= rest and (piece := next(self._pieces, None)) is not None:
            fresh.append(piece)
            size += len(piece)
        if not size:
            return False
        if self._copy is not None:
            self._copy(self._text[self._copied_to : self._at])
        self._lines_dropped += self._text.count("\n", 0, self._at)
        self._text = "".join([self._text[self._at :], *fresh])
        self._at = self._copied_to = 0
        self._counted = (0, 0)
        return True
