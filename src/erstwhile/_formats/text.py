"""Bytes to text, in whichever encoding a file was saved."""

import codecs
import re
from collections.abc import Iterable, Iterator

from erstwhile._errors import InvalidInput
from erstwhile._formats.model import Tally

MAX_RECORD_CHARS = 128_000_000

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_AS_WINDOWS = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0x100)}


def is_binary(head: bytes) -> bool:
    if _wide_encoding(head):
        return False
    return len(re.findall(rb"[\x00-\x08\x0e-\x1a]", head[:2048])) > max(4, len(head[:2048]) // 25)


def decode(blocks: Iterable[bytes], name: str, encoding: str | None, tally: Tally) -> Iterator[str]:
    """The text of a file, in pieces, without a byte-order mark."""
    decoder: codecs.IncrementalDecoder | None = None
    guessing = False
    try:
        for block in blocks:
            first = decoder is None
            if decoder is None:
                marked = next((found for mark, found in _MARKS if block.startswith(mark)), None)
                chosen = marked or encoding or _wide_encoding(block)
                guessing = chosen is None or (chosen == "utf-8" and encoding is None)
                decoder = codecs.getincrementaldecoder(chosen or "utf-8")("surrogateescape" if guessing else "strict")
            piece = decoder.decode(block)
            if guessing and not piece.isascii() and _STRAY_BYTE.search(piece):
                piece = _as_windows(piece, block, name, tally)
            yield piece.lstrip("\ufeff") if first else piece
        if decoder is not None:
            yield decoder.decode(b"", final=True).translate(_AS_WINDOWS)
    except UnicodeError as error:
        used = getattr(error, "encoding", encoding)
        raise InvalidInput(f"{name} is not valid {used} text. Name its encoding with --encoding.") from error


def lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Lines without their ends. Only CR and LF end one: U+2028 and its like are text."""
    held: list[str] = []
    size = 0
    after_cr = False
    for piece in pieces:
        if not piece:
            continue
        text = piece.removeprefix("\n") if after_cr else piece
        after_cr = piece.endswith("\r")
        *whole, rest = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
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


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, by a mark or by the zero beside each ASCII character."""
    for mark, encoding in _MARKS[:4]:
        if head.startswith(mark):
            return encoding
    even, odd = head[:512:2], head[1:512:2]
    if odd.count(0) > len(odd) / 3 and even.count(0) <= len(even) / 20:
        return "utf-16-le"
    if even.count(0) > len(even) / 3 and odd.count(0) <= len(odd) / 20:
        return "utf-16-be"
    return None


def _as_windows(piece: str, block: bytes, name: str, tally: Tally) -> str:
    """Read the bytes that are not UTF-8 as Windows-1252, unless they look like another script."""
    stray = len(_STRAY_BYTE.findall(piece))
    high = sum(map(len, re.findall(rb"[\x80-\xff]+", block)))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{4,}", block)))
    # Western text has an accent here and there. Cyrillic, Greek and CJK come as whole words of high bytes.
    if stray * 4 > high and in_runs * 3 > high:
        raise InvalidInput(
            f"{name} is neither Unicode nor Windows-1252. Save it as UTF-8, or name its encoding with --encoding "
            "(such as cp1251, gbk or shift_jis)."
        )
    tally.assume("encoding", f"{name} is not UTF-8, and was read as Windows-1252. If it is not, pass --encoding.")
    return piece.translate(_AS_WINDOWS)
