"""The part of a text that is tagged, prepared once for all three tags, and the notation of the word lists."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

_HEAD, _TAIL = 900, 200
_LETTERS_ONLY = bytes(c if chr(c) in string.ascii_lowercase + string.digits else 32 for c in range(256))
_DOUBLES_LAST = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]|.*(?:cel|vel|fer|mit|gram)")


class Sample(NamedTuple):
    text: str
    folded: bytes
    """The text in small ASCII letters, after one space."""
    spaced: bytes
    """`folded` with spaces for all but letters and digits, and one at the end."""
    words: list[bytes]
    distinct: set[bytes]


def sample(text: str) -> Sample:
    """A long text says what it is about at its start, and what it asks for at its end."""
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD].rpartition(' ')[0] or text[:_HEAD]} {text[-_TAIL:].partition(' ')[2]}"
    plain = text if text.isascii() else text.replace("’", "'")
    folded = b" " + plain.encode("ascii", "backslashreplace").lower()
    spaced = folded.translate(_LETTERS_ONLY) + b" "
    words = spaced.split()
    return Sample(text, folded, spaced, words, set(words))


def plural(word: str) -> str:
    if word.endswith(("s", "x", "ch", "sh")):
        return word + "es"
    return word[:-1] + "ies" if re.search("[^aeiou]y$", word) else word + "s"


def verb_forms(word: str) -> set[str]:
    stem = word.removesuffix("e")
    forms = {stem + "ing", word + "ing", word[:-1] + "ied" if re.search("[^aeiou]y$", word) else stem + "ed"}
    if _DOUBLES_LAST.fullmatch(word):
        doubled = {word + word[-1] + "ing", word + word[-1] + "ed"}
        return doubled | forms if len(word) > 4 else doubled
    return forms


def expand(entries: str) -> Iterator[bytes]:
    """Every form of the words in a list. "a_b" is a phrase, "a+" also a verb, and "a." has no plural."""
    for entry in entries.split():
        word = entry.rstrip("+.")
        forms = {word} if entry.endswith(".") else {word, plural(word)}
        if entry.endswith("+"):
            first, joint, rest = word.partition("_")
            forms |= {form + joint + rest for form in verb_forms(first)}
        for form in sorted(forms):
            yield form.replace("_", " ").encode()


def exactly(entries: str) -> frozenset[bytes]:
    return frozenset(entries.encode().split())


class Vocabulary:
    """Finds listed words and phrases in a sample."""

    def __init__(self, terms: "set[bytes] | frozenset[bytes]") -> None:
        self._words = frozenset(term for term in terms if b" " not in term)
        # Filed under their longest word, which tends to be the rarest, so that few are looked for.
        self._phrases: dict[bytes, list[tuple[frozenset[bytes], bytes]]] = {}
        for phrase in sorted(terms - self._words):
            parts = phrase.split()
            self._phrases.setdefault(max(parts, key=len), []).append((frozenset(parts), phrase))
        self._keys = frozenset(self._phrases)

    def found_in(self, text: Sample) -> set[bytes]:
        found = text.distinct & self._words
        for key in text.distinct & self._keys:
            for parts, phrase in self._phrases[key]:
                if parts <= text.distinct and b" %b " % phrase in text.spaced:
                    found.add(phrase)
        return found
