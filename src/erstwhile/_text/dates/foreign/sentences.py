"""Finds the sentences that are in one of these languages and could hold a date.

This runs on every message inside a write, so English text is turned away by one look at its set of words.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from erstwhile._text.dates.foreign.east_asian import CHINESE, JAPANESE
from erstwhile._text.dates.foreign.european import FRENCH, GERMAN, PORTUGUESE, SPANISH
from erstwhile._text.dates.foreign.language import Language
from erstwhile._text.words import STOP_WORDS

_MAX_SENTENCES = 200
# The stop in "am 3. Mai" and "ca. zwei Jahre" ends nothing.
_SENTENCE = re.compile(r"(?:[^.!?;\n。！？；]|(?<=\b\d)\.|(?<=\b\d\d)\.|(?<=\bca)\.|\.(?=\w)){1,400}[.!?]?")
_UNSPACED_CLUE = re.compile("[天日晚晩夜早朝号號周週期拜月年前后後曜時时]|きのう|あした|あさって|おと[とつ]い|ゆうべ")
_KANA = re.compile("[\u3041-\u30fa]")
_JAPANESE_ALONE = re.compile("[先来]週|先月|昨年|曜")
_NARROW_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")


def _plain(char: str) -> str:
    return {"ß": "s", "\xa0": " ", "º": "o"}.get(char) or unicodedata.normalize("NFD", char.lower())[0]


_PLAIN = "".join(_plain(chr(code)) for code in range(256)).encode("latin-1")
_WORDS = bytes(c if chr(c).isalpha() else 48 if chr(c).isdigit() else 32 for c in _PLAIN)


def _words(text: str) -> set[bytes]:
    return set(text.encode("latin-1", "replace").translate(_WORDS).split())


def _time_words(language: Language) -> set[bytes]:
    tables = (language.days, language.units, language.months, language.weekdays, language.seasons)
    return _words(" ".join(word for table in tables for word in table))


_EUROPEAN = (SPANISH, PORTUGUESE, FRENCH, GERMAN)
_ENGLISH = _words(" ".join(word for word in STOP_WORDS if "'" not in word))
_ALSO_ENGLISH = _words("an minute minutes week end weekend april august september november winter tag mars")
# "Hier" is French for yesterday, and German and Dutch for here.
_SIGNS = {one: _words(one.common) | (_time_words(one) - _ALSO_ENGLISH - {b"hier"}) for one in _EUROPEAN}
_OTHER_LANGUAGES = (
    _ENGLISH,
    _words("il lo la le un una di del della in e che non mi ho ha sono con per ma mai piu gli ci si da al io molto"),
    _words("de het een en ik je we is ben heb niet van met op voor dat die er in maar ook naar wat zijn goede"),
    _words("jeg jag og och er ar det en et ett ikke inte har pa til till med som du vi god i"),
    _words("yang dan di ke saya aku ini itu tidak ada dengan untuk dia"),
)
_CLUES = {word for one in _EUROPEAN for word in _time_words(one)} | {b"0", b"00", b"0000"}
_FOREIGN = {word for signs in _SIGNS.values() for word in signs if len(word) > 1} - _ENGLISH
_CLUE_PARTS = re.compile(rb"(?:tag|woch)(?:morgen|\w*mittag|abend|nacht)")


class Sentence(NamedTuple):
    """`plain` is what patterns are matched against, with each character where it is in `text`."""

    start: int
    text: str
    plain: str
    languages: list[Language]


def sentences(text: str) -> Iterator[Sentence]:
    is_unspaced = not text.isascii() and _UNSPACED_CLUE.search(text) is not None
    if not is_unspaced and _FOREIGN.isdisjoint(_words(text)):
        return iter(())
    script = JAPANESE if is_unspaced and (_KANA.search(text) or _JAPANESE_ALONE.search(text)) else CHINESE
    return islice(filter(None, (_sentence(found, script) for found in _SENTENCE.finditer(text))), _MAX_SENTENCES)


def _sentence(found: re.Match[str], script: Language) -> Sentence | None:
    text = found[0].lstrip().replace("’", "'")
    start = found.end() - len(text)
    if not text.isascii() and _UNSPACED_CLUE.search(text):
        return Sentence(start, text, text.translate(_NARROW_DIGITS), [script])
    words = _words(text)
    if _CLUES.isdisjoint(words) and not _CLUE_PARTS.search(b" ".join(words)):
        return None
    votes = {language: len(signs & words) for language, signs in _SIGNS.items()}
    most = max(votes.values())
    if most <= max(len(signs & words) for signs in _OTHER_LANGUAGES):
        return None
    plain = text.encode("latin-1", "replace").translate(_PLAIN).decode("latin-1")
    return Sentence(start, text, plain, [language for language in votes if votes[language] == most])
