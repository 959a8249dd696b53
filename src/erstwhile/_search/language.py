"""Whether a query is in another language than English, which the default embedder hardly understands."""

from collections.abc import Sequence

from erstwhile._extract.local.model import default_extractor
from erstwhile._text.words import STOP_WORDS

_FEWEST_WORDS = 3


def is_foreign(text: str, words: Sequence[str]) -> bool:
    """The extractor's vocabularies decide. They take half a second to load, so plain cases are told without them."""
    if text.isascii() and (len(words) < _FEWEST_WORDS or 2 * sum(word in STOP_WORDS for word in words) >= len(words)):
        return False
    return default_extractor().is_foreign(text)
