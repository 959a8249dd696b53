"""Bytes to text, in whichever encoding a file was saved."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from erstwhile._errors import InvalidInput
from erstwhile._formats import code_pages
from erstwhile._formats.model import Tally

MAX_RECORD_CHARS = 128_000_000

_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}
_AFTER_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")


def is_binary(head: bytes) -> bool:
    controls = len(re.findall(rb"[\x00-\x08\x0e-\x1a]", head[:2048]))
    return controls > max(4, len(head[:2048]) // 25) and not (_marked(head) or _unmarked_utf16(head))


def decode(blocks: Iterable[bytes], name: str, encoding: str | None, tally: Tally) -> Iterator[str]:
    """The text of a file, in pieces, without a byte-order mark."""
    blocks = iter(blocks)
    head = next(blocks, b"")
    chosen = _marked(head) or encoding or _unmarked_utf16(head)
    if chosen is None:
        # ASCII says nothing of the encoding, so the choice waits for other bytes.
        while head and head.isascii():
            yield head.decode()
            head = next(blocks, b"")
        head += next(blocks, b"")
        chosen = code_pages.other_script(head, name, tally) or "utf-8"
    errors = "surrogateescape" if chosen == "utf-8" and encoding is None else "strict"
    latin = code_pages.Latin(name, tally)
    try:
        for place, piece in enumerate(codecs.iterdecode(chain([head], blocks), chosen, errors)):
            if not piece.isascii() and code_pages.STRAY_BYTE.search(piece):
                piece = latin.mended(piece)
            yield piece if place else piece.lstrip("\ufeff")
    except UnicodeError as error:
        raise InvalidInput(f"{name} is not valid {chosen} text. Name its encoding with --encoding.") from error


def lines(pieces: Iterable[str], name: str, *, keep_ends: bool = False) -> Iterator[str]:
    """Only CR and LF end a line: U+2028 and its like are text."""
    held: list[str] = []
    size = 0
    newlines = io.IncrementalNewlineDecoder(None, translate=not keep_ends)
    for piece in chain(pieces, [None]):
        decoded = newlines.decode(piece or "", final=piece is None)
        *whole, rest = _AFTER_LINE_END.split(decoded) if keep_ends else decoded.split("\n")
        if whole:
            whole[0] = "".join([*held, whole[0]])
            held, size = [], 0
            yield from whole
        held.append(rest)
        size += len(rest)
        if size > MAX_RECORD_CHARS:
            raise InvalidInput(f"{name} has a line of over {MAX_RECORD_CHARS:,} characters, which is the limit.")
    if size:
        yield "".join(held)


def _marked(head: bytes) -> str | None:
    return next((encoding for encoding, marks in _MARKS.items() if head.startswith(marks)), None)


def _unmarked_utf16(head: bytes) -> str | None:
    """Told by the zero beside each ASCII character."""
    even, odd = head[:512:2], head[1:512:2]
    if odd.count(0) > len(odd) / 3 and even.count(0) <= len(even) / 20:
        return "utf-16-le"
    if even.count(0) > len(even) / 3 and odd.count(0) <= len(odd) / 20:
        return "utf-16-be"
    return None
