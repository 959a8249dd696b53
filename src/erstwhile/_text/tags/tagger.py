"""The tagger, and topics chosen with the help of an embedding model."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from erstwhile._errors import InvalidInput, ModelError
from erstwhile._text.tags.register import type_of
from erstwhile._text.tags.sample import Sample, sample
from erstwhile._text.tags.sentiment import sentiment_of
from erstwhile._text.tags.topics import DEFAULT_TOPICS, HINT, OTHER, TopicWords, custom_words, default_words

if TYPE_CHECKING:
    from numpy.typing import NDArray

SENTIMENTS = ("positive", "neutral", "negative")
TYPES = ("casual", "formal", "business")

# Cosine above the baseline is turned into the points that words score: 0.1 of it is worth two hints.
_POINTS_PER_COSINE = 20.0
_LEAST_BASELINE = 0.15
_SMALL_TALK = ("Hello!", "Okay, thanks.", "Tell me something.", "I have a question.", "What do you think about that?")
_WORDS_PER_HINT = 75
_FEW_WORDS = 8

_log = logging.getLogger("erstwhile")


class Tagger:
    """Gives each text a topic, a sentiment and a type. Safe to share between threads.

    `topics` replaces the default list with names, or names and descriptions; "other" is always among them. `embed`
    must give rows of unit length, and is used only for such topics.
    """

    def __init__(
        self,
        topics: Sequence[str] | Mapping[str, str] | None = None,
        embed: "Callable[[Sequence[str]], NDArray[Any]] | None" = None,
    ) -> None:
        self._descriptions = None if topics is None else _descriptions(topics)
        self._names = tuple(DEFAULT_TOPICS if self._descriptions is None else self._descriptions)
        self._embed = embed if self._descriptions else None
        self._vectors: NDArray[Any] | None = None
        self._warned = False
        self.topics: tuple[str, ...] = (*self._names, OTHER)

    @property
    def uses_model(self) -> bool:
        return self._embed is not None

    def tag(self, text: str) -> dict[str, str]:
        part = sample(text)
        return {"topic": self._topic(part), **tone_of(part)}

    @cached_property
    def _words(self) -> TopicWords:
        return default_words() if self._descriptions is None else custom_words(self._descriptions)

    def _topic(self, text: Sample) -> str:
        scores = self._words.scores(text)
        if self._embed is not None and text.text.strip():
            scores = [
                words + meaning for words, meaning in zip(scores, self._by_meaning(self._embed, text), strict=True)
            ]
        best = max(scores, default=0.0)
        topic = self._names[scores.index(best)] if best > 0 else OTHER
        count = len(text.words)
        if topic == "introduction" and count <= _FEW_WORDS:
            return topic
        # Among so many default topics, some hint turns up by chance in most sentences.
        hints = 2 if self._descriptions is None and count > _FEW_WORDS else 1
        return topic if best >= HINT * max(hints, count / _WORDS_PER_HINT) else OTHER

    def _by_meaning(self, embed: "Callable[[Sequence[str]], NDArray[Any]]", text: Sample) -> list[float]:
        count = len(self._names)
        try:
            if self._vectors is None:
                about = [f"{name}: {more}" if more else name for name, more in (self._descriptions or {}).items()]
                self._vectors = embed([*(line.replace("_", " ") for line in about), *_SMALL_TALK])
            cosines: list[float] = (self._vectors @ embed([text.text])[0]).tolist()
        except ModelError as error:
            if not self._warned:
                _log.warning("Topics are chosen by words alone while the embedding model fails: %s", error)
            self._warned = True
            return [0.0] * count
        self._warned = False
        # Models differ in how alike they find unrelated texts. Likeness to small talk measures that.
        baseline = max(_LEAST_BASELINE, *cosines[count:])
        return [_POINTS_PER_COSINE * max(cosine - baseline, 0.0) for cosine in cosines[:count]]


def tone_of(text: Sample) -> dict[str, str]:
    """The tags that no option changes."""
    return {"sentiment": sentiment_of(text), "type": type_of(text)}


def _descriptions(topics: Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    usage = 'Give names, such as ["billing", "shipping"], or a mapping from each name to its description.'
    if isinstance(topics, str | bytes) or not isinstance(topics, Sequence | Mapping) or not topics:
        raise InvalidInput(f"topics must list at least one topic. {usage}")
    pairs = list(topics.items()) if isinstance(topics, Mapping) else [(name, "") for name in topics]
    for name, description in pairs:
        if not isinstance(name, str) or not name.strip() or not isinstance(description, str):
            raise InvalidInput(f"The topic {name!r} needs a name and a description that are text. {usage}")
    return {name: description for name, description in pairs if name != OTHER}
