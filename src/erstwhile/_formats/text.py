"""Bytes to text, in whichever encoding a file was saved."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from erstwhile._errors import InvalidInput
from erstwhile._formats.model import Tally

MAX_RECORD_CHARS = 128_000_000

_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}
_CODE_PAGES = "cp1251 cp1253 cp1255 cp1256 cp874 koi8_r cp932 euc_jp gb18030 cp949 cp950"
# Western text has an accent here and there. Other scripts come as runs of high bytes, or of Shift-JIS's pairs.
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4,}|(?:[\x81-\x9f][\x40-\xfc]){3,}")
_AFTER_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_AS_WINDOWS = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0x100)}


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
        chosen = _code_page(head, name, tally)
    errors = "surrogateescape" if chosen == "utf-8" and encoding is None else "strict"
    try:
        for place, piece in enumerate(codecs.iterdecode(chain([head], blocks), chosen, errors)):
            if not piece.isascii() and _STRAY_BYTE.search(piece):
                piece = _as_windows(piece, name, tally)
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


def _code_page(head: bytes, name: str, tally: Tally) -> str:
    # charset-normalizer misreads most Western files, so it is asked only about other scripts.
    if not _is_other_script(head):
        return "utf-8"
    from charset_normalizer import from_bytes

    # The words that tell encodings apart. A long head may end in the middle of its last one.
    words = [word for word in re.split(rb"[\x00-\x2f]+", head) if not word.isascii()]
    match = from_bytes(b" ".join(words[:-1] if len(words) > 100 else words), cp_isolation=_CODE_PAGES.split()).best()
    if match is None:
        raise _unknown_encoding(name)
    tally.assume("encoding", f"{name} is not UTF-8, and was read as {match.encoding}. If it is not, use --encoding.")
    return match.encoding


def _is_other_script(data: bytes) -> bool:
    stray = len(_STRAY_BYTE.findall(data.decode("utf-8", "surrogateescape")))
    high = len(data) - len(data.decode("ascii", "ignore"))
    return stray * 4 > high and sum(map(len, _OTHER_SCRIPT.findall(data))) * 3 > high


def _as_windows(piece: str, name: str, tally: Tally) -> str:
    """Read the bytes that are not UTF-8 as Windows-1252. Files that were joined can hold both."""
    if _is_other_script(piece.encode("utf-8", "surrogateescape")):
        raise _unknown_encoding(name)
    tally.assume("encoding", f"{name} is not UTF-8, and was read as Windows-1252. If it is not, use --encoding.")
    return piece.translate(_AS_WINDOWS)


def _unknown_encoding(name: str) -> InvalidInput:
    return InvalidInput(f"The encoding of {name} can't be told. Save it as UTF-8, or name it with --encoding.")
