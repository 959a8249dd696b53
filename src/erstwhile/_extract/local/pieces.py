"""Cuts text into the model's tokens, each with its place in the text.

Written here because `tokenizers` 1.0 gives no places, and takes more memory for this vocabulary than the model does.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

START: Final = 0
SEPARATOR: Final = 1
UNKNOWN: Final = 2
"""The ids of the first three entries of a vocabulary."""

_SPACE: Final = "▁"
_LONGEST_PIECE: Final = 16
_SHORT: Final = 4
_UNKNOWN_SCORE: Final = -30.0
_CHUNK: Final = re.compile(r"\S+|\n(?=[ \t]*+\S)")
_STOPS: Final = ".!?\n。！？"
_PLAIN_MARKS: Final = {"’": "'", "‘": "'", "\n": "¶"}


class Piece(NamedTuple):
    id: int
    start: int
    end: int


class Vocabulary:
    """A unigram vocabulary: a word is cut into the pieces whose scores have the highest sum."""

    def __init__(self, entries: Sequence[tuple[str, float]]) -> None:
        self._ids = {piece: id for id, (piece, _) in enumerate(entries) if id > UNKNOWN}
        self._scores = [score for _, score in entries]
        self._likelihoods: dict[int, float] = {}
        """Only of the vocabulary's own words, so that it holds nobody's text."""
        # So that a name is known in lower case too, and a rare word in capitals.
        self._caseless = {piece.lower(): id for piece, id in reversed(self._ids.items()) if not piece.islower()}

    def cut(self, text: str) -> list[Piece]:
        chunks = _CHUNK.finditer(text, len(text) - len(text.lstrip()))
        return [piece for chunk in chunks for piece in self._cut_word(chunk.group(), chunk.start())]

    def ids(self, text: str) -> list[int]:
        return [piece.id for piece in self.cut(text)]

    def likelihood(self, word: str) -> float:
        """The logarithm of the word's probability."""
        whole = self._ids.get(_SPACE + word, UNKNOWN)
        if (found := self._likelihoods.get(whole)) is None:
            pieces = self._cut_word(word, 0)
            found = sum(_UNKNOWN_SCORE if piece.id == UNKNOWN else self._scores[piece.id] for piece in pieces)
            if whole != UNKNOWN:
                self._likelihoods[whole] = found
        return found

    def _cut_word(self, word: str, offset: int) -> Iterator[Piece]:
        word = _SPACE + (word if word.isascii() and word != "\n" else "".join(map(_plain, word)))
        best: list[tuple[float, int, int]] = [(0.0, 0, UNKNOWN)]
        for end in range(1, len(word) + 1):
            choice = best[end - 1][0] + _UNKNOWN_SCORE, end - 1, UNKNOWN
            for start in range(max(0, end - _LONGEST_PIECE), end):
                id = self._ids.get(word[start:end])
                if id is None and start == 0 and end > _SHORT and not word[end : end + 1].isalpha():
                    id = self._ids.get(word[:end].lower()) or self._caseless.get(word[:end].lower())
                if id is not None and (score := best[start][0] + self._scores[id]) > choice[0]:
                    choice = score, start, id
            best.append(choice)
        pieces, end = [], len(word)
        while end:
            _, start, id = best[end]
            pieces.append(Piece(id, offset + max(start - 1, 0), offset + end - 1))
            end = start
        return reversed(pieces)


def ends_sentence(text: str, piece: Piece, following: Piece) -> bool:
    last = text[piece.end - 1]
    return last in _STOPS and (last != "." or piece.end < following.start)


def _plain(letter: str) -> str:
    """One letter for one, so that places in the text stay right."""
    normal = _PLAIN_MARKS.get(letter) or unicodedata.normalize("NFKC", letter)
    return normal if len(normal) == 1 else letter
