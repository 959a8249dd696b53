"""Text that is not Unicode: which code page it is in, and what else it could be."""

import re
from dataclasses import dataclass
from functools import cache

from erstwhile._errors import InvalidInput
from erstwhile._formats.model import Tally

STRAY_BYTE = re.compile("[\udc80-\udcff]")
"""A byte that is not UTF-8, as `surrogateescape` decodes it."""

_WESTERN = "cp1252"
_LATIN = {_WESTERN: "Western", "cp1250": "Central European", "cp1254": "Turkish", "cp1257": "Baltic"}
_OTHER = ("cp1251", "cp1253", "cp1255", "cp1256", "cp874", "koi8-r", "cp932", "euc_jp", "gb18030", "cp949", "big5hkscs")
# Latin text has an accent here and there. Other scripts come as runs of high bytes, or of Shift-JIS's pairs.
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4,}|(?:[\x81-\x9f][\x40-\xfc]){3,}")
# Below this, chardet has only a stray sign or a borrowed word to go by, and the commonest page is the better guess.
_LEAST_CONFIDENCE = 0.025
# A few pairs of letters, such as Polish "ÓŁ", happen to be valid UTF-8.
_STRAY_SHARE_OF_A_PIECE = 0.9
_STRAY_SHARE_OF_A_LINE = 0.25


def other_script(head: bytes, name: str, tally: Tally) -> str | None:
    """The code page of a file that is neither UTF-8 nor in Latin letters."""
    if not _is_other_script(head):
        return None
    page = next(iter(_ranked(head, _OTHER)), None)
    if page is None:
        raise _unknown(name)
    tally.assume("encoding", f"{name} is not UTF-8, and was read as {page}. If it is not, use --encoding.")
    return page


@dataclass
class Latin:
    """Reads what is not UTF-8 in one file. Files that were joined can hold both."""

    name: str
    tally: Tally
    page: str | None = None

    def mended(self, piece: str) -> str:
        data = _as_bytes(piece)
        if _is_other_script(data):
            raise _unknown(self.name)
        is_whole = _stray_share(data) > _STRAY_SHARE_OF_A_PIECE
        parts = [_parted(line) for line in data.splitlines(keepends=True)] if not is_whole else [_escaped(data)]
        text = "".join(parts)
        if self.page is None:
            self.page = self._choose(_as_bytes(re.sub("[^\0-\x7f\udc80-\udcff]", " ", text)))
        return text.translate(_letters(self.page))

    def _choose(self, data: bytes) -> str:
        ranked = _ranked(data, tuple(_LATIN))
        page = next((one for one, confidence in ranked.items() if confidence >= _LEAST_CONFIDENCE), _WESTERN)
        strays = list(dict.fromkeys(STRAY_BYTE.findall(_escaped(data))))
        rivals = [found for other in _LATIN if (found := _difference(strays, page, other))]
        doubt = f" It could also be {', or '.join(rivals)}." if rivals else ""
        read_as = f"{self.name} is not UTF-8, and was read as {page} ({_LATIN[page]})."
        self.tally.assume("encoding", f"{read_as}{doubt} If its letters are wrong, use --encoding.")
        return page


def _difference(strays: list[str], page: str, other: str) -> str | None:
    """Names the other page and the first character that it reads otherwise, if it can read them all."""
    pairs = [(stray.translate(_letters(page)), stray.translate(_letters(other))) for stray in strays]
    if any("\x80" <= theirs <= "\x9f" for _, theirs in pairs):
        return None
    return next((f'{other} ({_LATIN[other]}), where "{a}" is "{b}"' for a, b in pairs if a != b), None)


def _ranked(data: bytes, pages: tuple[str, ...]) -> dict[str, float]:
    import chardet

    # The words that tell encodings apart. A long text may end in the middle of its last one.
    words = [word for word in re.split(rb"[\x00-\x2f]+", data) if not word.isascii()]
    sample = b" %b " % b" ".join(words[:-1] if len(words) > 100 else words)
    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=pages, compat_names=False, no_match_encoding=None
    )
    return {one["encoding"]: one["confidence"] for one in found if one["encoding"] in pages}


@cache
def _letters(page: str) -> dict[int, str]:
    return {0xDC00 + byte: bytes([byte]).decode(page, "ignore") or chr(byte) for byte in range(0x80, 0x100)}


def _parted(line: bytes) -> str:
    return _escaped(line) if _stray_share(line) > _STRAY_SHARE_OF_A_LINE else line.decode("utf-8", "surrogateescape")


def _escaped(data: bytes) -> str:
    return data.decode("ascii", "surrogateescape")


def _as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _high_bytes(data: bytes) -> int:
    return len(data) - len(data.decode("ascii", "ignore"))


def _stray_share(data: bytes) -> float:
    """Of the bytes beyond ASCII, how many are not UTF-8."""
    return len(STRAY_BYTE.findall(data.decode("utf-8", "surrogateescape"))) / max(_high_bytes(data), 1)


def _is_other_script(data: bytes) -> bool:
    in_runs = sum(map(len, _OTHER_SCRIPT.findall(data))) if _stray_share(data) > _STRAY_SHARE_OF_A_LINE else 0
    return in_runs * 3 > _high_bytes(data)


def _unknown(name: str) -> InvalidInput:
    return InvalidInput(f"The encoding of {name} can't be told. Save it as UTF-8, or name it with --encoding.")
