"""Sentences as lists of words, with contractions written out and places in the text kept."""

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from erstwhile._facts.rules.grammar import words
from erstwhile._facts.rules.vocabulary import TITLES

MAX_SENTENCE_TOKENS: Final = 160

_TITLE: Final = r'["“][A-Z][^"“”\n]{0,60}["”]'
_EMAIL: Final = r"\w[\w.+-]{0,63}+@\w+(?:[.-]\w+)+"
_WORD: Final = r"\$?\w++(?:(?:['’&/@-]|(?<=\d)[.,:](?=\d)|\.(?=(?:com|org|net|io|js)\b))\w+)*[+#%]*"
# The first choice takes most words at less cost than the general one.
_TOKEN: Final = re.compile(rf"\w++(?= )|{_TITLE}|{_WORD}|\S|\n")
_TOKEN_OR_EMAIL: Final = re.compile(f"{_EMAIL}|{_TOKEN.pattern}")
_STOPS: Final = frozenset(".!?;\n…。！？")
_ENDINGS: Final = {"m": "am", "ve": "have", "ll": "will", "d": "would", "re": "are"}
_IS_AFTER: Final = words("he she it that there what who where how here name")
_NEGATED: Final = "do does did is are was were have has had would could should"
_SHORT: Final[dict[str, tuple[str, ...]]] = {
    **{f"{verb}n{mark}t": (verb, "not") for verb in _NEGATED.split() for mark in ("", "'")},
    **dict.fromkeys(("can't", "cant", "cannot"), ("can", "not")),
    **dict.fromkeys(("won't", "wont"), ("will", "not")),
    **{"ain't": ("am", "not"), "im": ("i", "am"), "ive": ("i", "have"), "weve": ("we", "have"), "let's": ("let", "us")},
    **{"luv": ("love",), "bday": ("birthday",), "bc": ("because",), "dunno": ("do", "not", "know")},
    **{"gonna": ("going", "to"), "wanna": ("want", "to"), "gotta": ("have", "to"), "thats": ("that", "is")},
    **{"whats": ("what", "is"), "shes": ("she", "is"), "hes": ("he", "is"), "youre": ("you", "are")},
    **dict.fromkeys(("favourite", "fav", "fave"), ("favorite",)),
}


class Token(NamedTuple):
    word: str
    """In lower case."""
    start: int
    end: int
    capital: bool


# Twice as fast as calling the class, and this runs for every word that a user writes.
_new_token: Final = tuple.__new__


def _expand(word: str) -> tuple[str, ...]:
    word = word.replace("’", "'")
    if word in _SHORT:
        return _SHORT[word]
    stem, _, ending = word.rpartition("'")
    if stem and ending == "s":
        return (stem, "is" if stem in _IS_AFTER else "'s")
    return (stem, _ENDINGS[ending]) if stem and ending in _ENDINGS else (word,)


def sentences(text: str) -> Iterator[tuple[list[Token], str]]:
    """Each sentence's tokens, with the mark that ended it."""
    tokens: list[Token] = []
    for match in (_TOKEN_OR_EMAIL if "@" in text else _TOKEN).finditer(text):
        raw = match.group()
        word = raw.lower()
        start, end = match.span()
        if word.isalpha() and word not in _SHORT:
            tokens.append(_new_token(Token, (word, start, end, raw[0].isupper())))
        elif word in _STOPS:
            if word == "." and tokens and _is_abbreviation(tokens[-1]):
                continue
            if tokens:
                yield tokens[:MAX_SENTENCE_TOKENS], word
                tokens = []
        elif len(word) > 2 and word[0] in '"“':
            # A quoted title is one name, whatever words it has.
            tokens.append(Token(f"{word[1:-1]} ", start, end, True))
            if word[-2] in _STOPS:
                yield tokens[:MAX_SENTENCE_TOKENS], "\n"
                tokens = []
        elif word in _SHORT or "'" in word or "’" in word:
            first, *rest = _expand(word)
            tokens.append(Token(first, start, start + len(first) if rest == ["'s"] else end, raw[0].isupper()))
            tokens.extend(Token(part, start, end, False) for part in rest)
        else:
            tokens.append(Token(word, start, end, raw[0].isupper()))
    if tokens:
        yield tokens[:MAX_SENTENCE_TOKENS], ""


def _is_abbreviation(token: Token) -> bool:
    return token.word in TITLES or (token.capital and len(token.word) == 1 and token.word != "i")
