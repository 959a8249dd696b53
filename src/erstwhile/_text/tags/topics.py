"""Chooses a topic by vocabulary. An application's own topic borrows the vocabulary of the subjects that it names."""

import configparser
import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from erstwhile._text.tags.sample import Sample, Vocabulary, exactly, expand, plural, verb_forms

OTHER = "other"
DEFAULT_TOPICS: Mapping[str, tuple[str, ...]] = {
    "travel": ("travel",),
    "health": ("health",),
    "work": ("work", "marketing"),
    "finance": ("finance", "billing"),
    "food": ("food", "drinks"),
    "family": ("family",),
    "relationships": ("relationships",),
    "education": ("education",),
    "technology": ("technology", "security"),
    "entertainment": ("music", "screen", "books", "games"),
    "sports": ("sports",),
    "shopping": ("shopping",),
    "home": ("home", "gardening"),
    "pets": ("pets",),
    "hobbies": ("hobbies",),
    "science": ("science", "space"),
    "politics": ("politics",),
    "introduction": ("introduction",),
}
"""Each default topic and its subjects. The earlier topic wins a tie."""

NAMED, SURE, HINT = 4.0, 3.0, 1.0
_GREETING_HINT = 0.4
_DISTANT = 0.3
# These subjects only border on the default topics that use them.
_BORROWED = {"billing": 0.5, "security": 0.5}
_REPEATED = 1.4
_FILLER = exactly(
    """a an and any anything about all are as at be by for from general how in is issue issues it its like message
    messages my not of on or other our problem problems question questions related request requests such that the
    their them they thing things this to topic user users customer customers we what when where which who with you
    your"""
)
_WORD = re.compile(r"[^\W_]+")
_GIVES_NAME = re.compile(r"\b(?:I['’]m|I am|[Mm]y name is) [A-Z][a-z]+\b(?!['’-])")
_OPENING_CHARS = 48
_INTRODUCTION_WORDS = 35
_ENDING = re.compile(r"(?:ing|ed|ies|es|s)$")


class _Subject(NamedTuple):
    names: frozenset[bytes]
    weights: dict[bytes, float]


@cache
def _subjects() -> dict[str, _Subject]:
    parser = configparser.ConfigParser()
    parser.read_string(files(__package__).joinpath("subjects.ini").read_text(encoding="utf-8"))
    subjects = {}
    for name in parser.sections():
        # People say hello before any topic, so a greeting counts only when there is nothing else.
        weights = dict.fromkeys(expand(parser[name]["hints"]), _GREETING_HINT if name == "introduction" else HINT)
        weights |= dict.fromkeys(expand(parser[name]["sure"]), SURE)
        subjects[name] = _Subject(frozenset(expand(parser[name]["names"])), weights)
    return subjects


def _strongest(vocabularies: Iterable[tuple[Mapping[bytes, float], float]]) -> dict[bytes, float]:
    merged: dict[bytes, float] = {}
    for weights, share in vocabularies:
        for term, weight in weights.items():
            merged[term] = max(merged.get(term, 0.0), weight * share)
    return merged


class TopicWords:
    """Scores a text for each topic by the words that it shares with it."""

    def __init__(self, vocabularies: Mapping[str, Mapping[bytes, float]], foreign: Mapping[str, list[str]]) -> None:
        self._count = len(vocabularies)
        self._introduction = next((n for n, topic in enumerate(vocabularies) if topic == "introduction"), None)
        self._topics_of: dict[bytes, list[tuple[int, float]]] = {}
        for n, weights in enumerate(vocabularies.values()):
            for term, weight in weights.items():
                self._topics_of.setdefault(term, []).append((n, weight))
        self._vocabulary = Vocabulary(set(self._topics_of))
        self._foreign = [(n, word) for n, topic in enumerate(vocabularies) for word in foreign.get(topic, ())]

    def scores(self, text: Sample) -> list[float]:
        scores = [0.0] * self._count
        for term in self._vocabulary.found_in(text):
            for n, weight in self._topics_of[term]:
                repeated = weight >= SURE and text.spaced.count(term) > 1
                scores[n] += weight * _REPEATED if repeated else weight
        if self._introduction is not None:
            if len(text.words) > _INTRODUCTION_WORDS:
                # A long message that opens with a name is usually about what comes next.
                scores[self._introduction] *= 0.5
            elif _GIVES_NAME.search(text.text, 0, _OPENING_CHARS):
                scores[self._introduction] += NAMED
        if self._foreign:
            lowered = text.text.casefold()
            for n, word in self._foreign:
                scores[n] += NAMED * (word in lowered)
        # A set's order differs between processes, and with it the last digits of a sum.
        return [score and round(score, 3) for score in scores]


@cache
def default_words() -> TopicWords:
    subjects = _subjects()
    vocabularies = {
        topic: _strongest((subjects[name].weights, _BORROWED.get(name, 1.0)) for name in names)
        for topic, names in DEFAULT_TOPICS.items()
    }
    return TopicWords(vocabularies, {})


def custom_words(descriptions: Mapping[str, str]) -> TopicWords:
    foreign = {
        topic: [word for word in _content_words(f"{topic} {description}") if not word.isascii()]
        for topic, description in descriptions.items()
    }
    return TopicWords({topic: _vocabulary(topic, text) for topic, text in descriptions.items()}, foreign)


def _content_words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.casefold()) if word.encode() not in _FILLER]


def _vocabulary(topic: str, description: str) -> dict[bytes, float]:
    named = _content_words(topic) or _WORD.findall(topic.casefold())
    sources: list[tuple[Mapping[bytes, float], float]] = [
        (_subjects()[name].weights, 1.0) for name in DEFAULT_TOPICS.get(topic.casefold(), ())
    ]
    for words, weight, share in ((named, NAMED, 1.0), (_content_words(description), SURE, 0.7)):
        for word in filter(str.isascii, words):
            if word != "it":
                sources.append((dict.fromkeys(_forms(word), weight), 1.0))
            term = word.encode()
            same = [subject for subject in _subjects().values() if term in subject.names]
            near = [subject for subject in _subjects().values() if subject.weights.get(term) == SURE]
            # "Refunds" names both billing and returns, and must not outbid a topic that is called billing.
            exact = {word, word.removesuffix("s"), plural(word)} & _subjects().keys()
            sources += [(_subjects()[name].weights, share) for name in exact]
            sources += [(subject.weights, share * 0.8) for subject in same]
            sources += [(subject.weights, share * _DISTANT) for subject in near if not same]
    return _strongest(sources)


def _forms(word: str) -> set[bytes]:
    """The word with other endings. Some are no words, which does no harm."""
    stem = _ENDING.sub("y" if word.endswith("ies") else "", word)
    stems = {word}
    if len(stem) >= 3 and stem != word and not word.endswith("ss"):
        stems |= {
            stem,
            word[:-1] if word.endswith("s") else stem + "e",
            stem[:-1] if stem[-1] == stem[-2] != "l" else stem,
        }
    return {
        form.encode() for stem in stems for form in (stem, plural(stem), *(verb_forms(stem) if len(stem) > 3 else ()))
    }
