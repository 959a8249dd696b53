"""Finds statements that lean on an earlier turn. The network sees one message, and guesses whom or what they mean."""

import re
from typing import Final

from erstwhile._facts.statement import TextSpan
from erstwhile._text.words import STOP_WORDS, words

_SOMEONE_IN_ENGLISH: Final = re.compile(r"\b(?:s?he|him|her|his)\b", re.IGNORECASE)
_SOMEONE_ABROAD: Final = re.compile(r"\b(?:él|ella|er|sie|il|elle|ele|ela|lui|lei)\b|[他她彼]", re.IGNORECASE)
_OWN: Final = frozenset({"i", "my", "our"})
_LISTENER: Final = re.compile(r"\b(?:you|your|u)\b", re.IGNORECASE)
_OPENING: Final = re.compile(
    r"\W*(?:(?:oh|ok|okay|yes|yeah|no|well|ugh|lol|haha|ja|nein|sí|oui|non|sim|não)\W+)*", re.I
)
_THIS: Final = re.compile(r"(?:it|that|this|they)(?:['’]?s|['’]re| is| was| are| were| says)\b", re.IGNORECASE)
_LINK: Final = re.compile(r"https?://\S+")
_AGE: Final = re.compile(
    r"\b(?:old\w*|age\w*|y/?o|turn\w*|birthday|bday|i.?m|i am|s?he.?s|is|edad|años|cumpl\w+|alt|bin|ist|geworden"
    r"|jahre|ans|âge|anos|idade|fiz|anni|età|jaar|лет|года?|lat)\b|\d ?(?:[mf]|y|yrs?|years?)\b"
    r"|[岁歲歳才年살]|いくつ|多大",
    re.IGNORECASE,
)


def is_about_someone_unnamed(text: str, value: TextSpan, *, is_english: bool) -> bool:
    """The message gets to "he" or "she" before it has named anyone."""
    pronoun = (_SOMEONE_IN_ENGLISH if is_english else _SOMEONE_ABROAD).search(text, 0, value[0])
    if pronoun is None:
        return False
    before = words(text[_opening_end(text) : pronoun.start()])
    return not before or (is_english and before[0] in STOP_WORDS and len(before) < 3 and _OWN.isdisjoint(before))


def asks_about_someone_else(question: str) -> bool:
    last = re.split(r"[.!]\s", question)[-1]
    return _SOMEONE_IN_ENGLISH.search(last) is not None and _LISTENER.search(last) is None


def is_about_something_unnamed(text: str, span: TextSpan) -> bool:
    """As in "it's linen", or in a link with no word of what it is."""
    is_link = _LINK.fullmatch(text, *span) is not None
    return is_link or (span[0] <= _opening_end(text) and _THIS.match(text, span[0]) is not None)


def speaks_of_age(text: str, question: str) -> bool:
    """Or else a number may count anything."""
    return _AGE.search(f"{text} {question}") is not None


def _opening_end(text: str) -> int:
    opening = _OPENING.match(text)
    return opening.end() if opening else 0
