"""Estimating tokens without a vocabulary, at or above what o200k and cl100k give.

`python -m benchmarks.tokens` measures it against both. Each line is priced by itself, so that English around a line
in another language does not make that line cheap.
"""

import math
import re
import string
from bisect import bisect
from collections import Counter
from collections.abc import Callable
from functools import cache, partial


def _table(kinds: dict[str, str], rest: str = " ") -> bytes:
    """For `bytes.translate`, which sorts characters into kinds far sooner than a pattern does."""
    kind_of = {ord(char): kind for kind, chars in kinds.items() for char in chars}
    return "".join(kind_of.get(code, rest) for code in range(256)).encode()


_SHAPES = _table(
    {"a": string.ascii_lowercase, "A": string.ascii_uppercase, "0": string.digits, " ": " ", ".": string.punctuation},
    rest="\t",
)
_WORDS = _table({letter: letter + letter.upper() for letter in string.ascii_lowercase})
_NUMBERS = _table({"0": string.digits})
_SIGNS = _table({sign: sign for sign in string.punctuation})
# Without h, s, t and y, which English puts in clusters all the time.
_CONSONANTS = _table({"c": "bcdfglmnprvwBCDFGLMNPRVW", "r": "jkqxzJKQXZ"})
_RULE = re.compile(rb"([-=*#_.~])\1{1,7}")
_NOT_ASCII = re.compile("[^\0-\x7f]")

# Words that no other large language has. One in each 28 letters makes a line English.
_ENGLISH_WORDS = b"""
    the and of that you your with this have it what how can from they their are were been would could should about which
    there when some more my she his our but not or if any like just also really know think yes yeah thanks thank great
    good love get got did does out up who why where now new all him them than then into very much work live time make
    need help going earlier facts memory said ago lately
"""
_ENGLISH = frozenset(_ENGLISH_WORDS.split())
_LETTERS_PER_ENGLISH_WORD = 28
# Spanish, Portuguese, French and German are cut less often than other languages. One in each 45 letters shows them.
_FAMILIAR_WORDS = b"""
    que los las por para con una pero muy del como tengo estoy soy hoy ahora desde cuando hay uma com meu minha tenho
    mais agora estou sou isso muito hoje pra mon est pour avec dans sur suis nous vous mes une pas ai qui plus depuis
    ich und ist nicht mit das ein eine mein meine habe hab wir auf bin jetzt seit auch noch bei mir zu im
"""
_FAMILIAR = frozenset(_FAMILIAR_WORDS.split())
_LETTERS_PER_FAMILIAR_WORD = 45
_FAMILIAR_SAVING = 0.5

# Tokens for a character, from each code point on. What cl100k has hardly seen costs one for each byte.
_RATES = {
    0x80: 1.2,  # Latin with accents
    0x250: 2,
    0x370: 1.15,  # Greek
    0x400: 2,
    0x410: 0.75,  # Russian
    0x450: 2.5,
    0x530: 2.25,  # Armenian
    0x590: 1.5,  # Hebrew
    0x600: 1,  # Arabic
    0x660: 2,
    0x800: 3,
    0x900: 1.4,  # Devanagari
    0x980: 1.7,  # Bengali
    0xA00: 2.15,  # Gurmukhi, Gujarati
    0xB00: 3.05,  # Odia
    0xB80: 1.65,  # Tamil
    0xC00: 2.25,  # Telugu to Sinhala
    0xE00: 1.1,  # Thai
    0xE80: 2.25,  # Lao to Georgian
    0x1100: 3,
    0x1780: 1.7,  # Khmer
    0x1800: 3,
    0x1E00: 1.5,  # Vietnamese
    0x1F00: 3,
    0x2010: 1,  # Dashes and quotation marks
    0x2027: 3,
    0x3000: 1.1,  # Kana
    0x3100: 3,
    0x4E00: 1.75,  # Han
    0xA000: 3,
    0xAC00: 1.45,  # Hangul
    0xD7B0: 3,
    0xFF00: 1.5,  # Full-width forms
    0xFF60: 3,
    0x10000: 4,
    0x1F300: 3,  # Emoji
    0x1FB00: 4,
}
_STARTS = list(_RATES)


def estimate_tokens(text: str) -> int:
    """Never under a token for four characters."""
    return _estimate(_line, text)


def for_one_prompt(count: Callable[[str], int]) -> Callable[[str], int]:
    """A prompt is counted again and again as it grows, and the estimate need price each line only once."""
    return partial(_estimate, cache(_line)) if count is estimate_tokens else count


def _estimate(price: Callable[[str], float], text: str) -> int:
    tokens = text.count("\n") + sum(map(price, filter(None, text.split("\n"))))
    return math.ceil(max(tokens, len(text) / 4))


def _line(line: str) -> float:
    if line.isascii():
        return _ascii(line.encode())
    others = Counter(_NOT_ASCII.findall(line))
    tokens = sum(count * _RATES[_STARTS[bisect(_STARTS, ord(char)) - 1]] for char, count in others.items())
    # A control character keeps the place of each, and its token is taken off again.
    return tokens + _ascii(_NOT_ASCII.sub("\0", line).encode()) - others.total()


def _ascii(raw: bytes) -> float:
    shape = raw.translate(_SHAPES)
    return shape.count(b"\t") + _gaps(shape) + _words(raw, shape) + _numbers(raw, shape) + _signs(raw)


def _gaps(shape: bytes) -> int:
    """One space goes with the word after it. More are a token of their own."""
    if b"  " not in shape:
        return shape.endswith(b" ")
    return len(re.findall(b"  +", shape)) + shape.count(b" " * 16)


def _words(raw: bytes, shape: bytes) -> float:
    """An English word is one token. Any other is cut every few letters, and random letters more often still."""
    words = raw.translate(_WORDS).split()
    if not words:
        return 0
    letters = sum(map(len, words))
    english = sum(map(_ENGLISH.__contains__, words)) + raw.count(b" I ") + raw.count(b"I'm ")
    foreign = max(0, 1 - _LETTERS_PER_ENGLISH_WORD * english / letters)
    consonants = raw.translate(_CONSONANTS)
    if_foreign = 0.37 * max(0, letters - 2 * len(words)) + 0.7 * consonants.count(b"r")
    familiar = min(1, _LETTERS_PER_FAMILIAR_WORD * sum(map(_FAMILIAR.__contains__, words)) / letters)
    if_foreign *= 1 - _FAMILIAR_SAVING * familiar
    clusters = consonants.replace(b"r", b"c").count(b"ccc")
    capitals = 1.4 * shape.count(b"aA") + 0.15 * shape.count(b"A")
    return len(words) + foreign * if_foreign + 2 * clusters + capitals


def _numbers(raw: bytes, shape: bytes) -> float:
    """Digits go in threes, and the space before them is a token too."""
    if b"0" not in shape:
        return 0
    groups = sum((len(number) + 2) // 3 for number in raw.translate(_NUMBERS).split())
    return groups + shape.count(b" 0") + 0.4 * shape.count(b"a0")


def _signs(raw: bytes) -> float:
    runs = raw.translate(_SIGNS).split()
    return 1.1 * len(runs) + 0.75 * sum(max(0, len(_RULE.sub(b"-", run)) - 2) for run in runs if len(run) > 2)
