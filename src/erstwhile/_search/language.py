"""Whether a query is in another language than English, which the default embedder hardly understands."""

from collections.abc import Sequence

from erstwhile._extract.local.model import default_extractor
from erstwhile._text.words import STOP_WORDS

_FEWEST_WORDS = 3
_COMMON = -10.1
"""The logarithm of the probability above which lie articles, pronouns and prepositions, and few other words."""


def is_foreign(text: str, words: Sequence[str]) -> bool:
    """The extractor's vocabularies decide. They take half a second to load, so plain cases are told without them."""
    if text.isascii() and (len(words) < _FEWEST_WORDS or 2 * sum(word in STOP_WORDS for word in words) >= len(words)):
        return False
    return default_extractor().is_foreign(text)


def is_common_abroad(word: str) -> bool:
    """In a short history even "que" is rare, so its count there can't tell."""
    return default_extractor().likelihood_abroad(word) > _COMMON
