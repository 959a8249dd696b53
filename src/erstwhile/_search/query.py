"""Reading a query: its terms, the people and times that it names, and what kind of answer it wants."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from erstwhile._search.cues import word_set
from erstwhile._search.entry import hashes, microseconds, significant
from erstwhile._search.language import is_common_abroad, is_foreign
from erstwhile._text.dates import find_dates
from erstwhile._text.words import STOP_WORDS, stems, terms, words
from erstwhile._types import DateSpan

_MAX_CHARS = 4000
_EMBEDDED_CHARS = 800
_MAX_SPANS = 4
_FOREIGN_KEYWORDS = 2
_FRAMING_WEIGHT = 0.3
_DATE_WEIGHT = 0.5
# Words that shape a question, and are seldom in its answer.
_FRAMING = frozenset(
    terms(
        """kind type mention many much long ago often time likely remind previous conversation chat earlier wondering
        tell say talk discuss ever total name recommend suggest help think something thing please remember recall
        happen know anything"""
    )
)
_YOU_SAID = (
    r"\byou (?:\w+ )?(?:said|told|mentioned|suggested|recommended|gave|provided|wrote|made|created|explained|listed"
    r"|showed|shared|proposed)\b|\bdid (?:you|the assistant) (?!know|remember|hear|get|see)"
    r"|\byour (?:\w+ )?(?:answer|advice|suggestions?|recommendations?)\b"
)
_INTENTS = {
    name: re.compile(pattern)
    for name, pattern in {
        "when": r"^when\b|\bwhen (?:did|was|is|will)\b|\b(?:what|which) (?:date|day|week|month|year|time)\b"
        r"|\bhow long\b|\bhow many (?:days|weeks|months|years)\b|\bfirst\b",
        "amount": r"\bhow (?:many|much|old|long|often|far)\b",
        "name": r"\b(?:where|which|who|names?|called|city|cities|country|countries|states?|books?|movies?|games?)\b",
        "you said": _YOU_SAID,
        "assistant": rf"{_YOU_SAID}|\b(?:did|have) (?:you|the assistant)\b|\bremind me\b"
        r"|\bour (?:previous|last|earlier) (?:chat|conversation|discussion)\b|\bwe (?:discussed|talked|decided)\b",
        "advice": r"\b(?:(?:can|could|would) you|(?:should|can|could|how do) (?:i|we)\b"
        r"|suggest\w*|recommend\w*|tips|ideas?|advice|help me|what are some|i need|i want|looking for)"
        r"|^(?:please )?(?:plan|find|book|write|give|make|pick|choose|order|draft|show|explain|create|list)\b",
        "past": r"\b(?:did|was|were|had|ever|first|initial\w*|original\w*)\b",
        "present": r"\b(?:now|current\w*|latest|still|nowadays|these days|most recent\w*)\b"
        r"|^(?:where|what|who|when|which|how)(?:'s| (?:\w+ )?(?:do|does|am|is))\b",
        "liking": r"\b(?:favou?rites?|likes?|loves?|enjoys?|prefer\w*|hobb(?:y|ies)|interests?|hates?|dislikes?)\b",
    }.items()
}
# Any other query is open: a request or a remark, which a memory may bear on but does not answer.
_ASKS_OF_MEMORY = re.compile(
    r"\b(?:did|have|had|was|were|do|am|are) (?:i|we)\b|\bremember\b"
    r"|^(?:wh\w+|how)(?:'s)?\b.*\b(?:my|our|did|was|were|first|total)\b"
    r"|^(?:wh\w+)(?:'s| is| are) the (?!best|right|easiest|cheapest)|^how many\b"
)
_CODE = re.compile(r"(?=(?:[a-z]*\d){3})[a-z\d]{5,}")
_NAME = re.compile(r"(\w+)(['’]s\b)?")
_TWICE = re.compile(r"\b(?:I|you) (I|my|you|your)\b")
_FOOD = word_set(
    """food foods meal meals dinner dinners lunch lunches breakfast brunch supper snack snacks dessert desserts recipe
    recipes cook cooking bake baking eat eating restaurant restaurants menu dish dishes cuisine takeout takeaway grocery
    groceries hungry drink drinks cocktail wine cake cookies picnic barbecue pizza sandwich salad soup"""
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    text: str
    """What to embed."""
    terms: Mapping[int, float]
    """Each hashed term, with how much it counts."""
    codes: frozenset[int]
    """The terms that look like an order number or an error code."""
    pairs: tuple[tuple[int, int], ...]
    """The terms that follow each other."""
    speakers: tuple[tuple[int, ...], ...]
    """For each name in the query, in order, the speakers who bear it."""
    spans: tuple[DateSpan, ...]
    said_in: tuple[DateSpan, ...]
    """The spans that may tell when something was said. "What shall I cook today?" is not after today's messages."""
    intents: frozenset[str]


def read_query(text: str, now: datetime, speakers_by_name: Mapping[int, Sequence[int]]) -> Query:
    text = _ends(text, _MAX_CHARS)
    found = words(text)
    named = _named(text, found, speakers_by_name)
    spans = find_dates(text, now)[:_MAX_SPANS]
    dated = {term for span in spans for term in terms(span.text)}
    # People say each other's names all the time, so a speaker's name is matched to the speaker, not to the text.
    unnamed = [word for word in found if word.removesuffix("'s") not in named and word not in STOP_WORDS]
    intents = _intents(text, found, about_someone=bool(named))
    if "foreign" in intents:
        unnamed = [word for word in unnamed if not is_common_abroad(word)] or unnamed
    stemmed = stems(unnamed or significant(found))
    hashed = hashes(stemmed)
    weights = [_FRAMING_WEIGHT if term in _FRAMING else _DATE_WEIGHT if term in dated else 1.0 for term in stemmed]
    return Query(
        text=text_to_embed(_in_first_person(text, named) if named and unnamed else text),
        terms=dict(zip(hashed, weights, strict=True)),
        codes=frozenset(hashes(term for term in stemmed if _CODE.fullmatch(term) and term not in dated)),
        pairs=tuple(dict.fromkeys(pairwise(hashed))),
        speakers=tuple(dict.fromkeys(named.values())),
        spans=spans,
        said_in=tuple(
            span for span in spans if _is_past(span, now, wholly="advice" in intents and "past" not in intents)
        ),
        intents=intents,
    )


def _is_past(span: DateSpan, now: datetime, *, wholly: bool) -> bool:
    return microseconds(span.end if wholly else span.start) <= microseconds(now)


def weighted_terms(text: str) -> dict[str, float]:
    return {term: _FRAMING_WEIGHT if term in _FRAMING else 1.0 for term in terms(_ends(text, _MAX_CHARS))}


def text_to_embed(text: str, chars: int = _EMBEDDED_CHARS) -> str:
    return _ends(text.strip(), chars)


def _ends(text: str, chars: int) -> str:
    """The request in a long message stands before or after what was pasted."""
    return text if len(text) <= chars else f"{text[: chars // 2]} {text[-chars // 2 :]}"


def _in_first_person(text: str, named: Mapping[str, tuple[int, ...]]) -> str:
    """ "Where does Ada's sister live?" is answered by "My sister lives in Oslo", and not by "Thanks, Ada!"."""
    first = next(iter(named.values()))

    def pronoun(match: re.Match[str]) -> str:
        bearers = named.get("".join(words(match[1])))
        if bearers is None:
            return match[0]
        return ("my" if match[2] else "I") if bearers == first else "your" if match[2] else "you"

    return _TWICE.sub(r"\1", _NAME.sub(pronoun, text))


def _named(text: str, found: list[str], speakers_by_name: Mapping[int, Sequence[int]]) -> dict[str, tuple[int, ...]]:
    if not speakers_by_name:
        return {}
    names = [word.removesuffix("'s") for word in found]
    return {
        name: tuple(speakers_by_name[hashed])
        for name, hashed in zip(names, hashes(names), strict=True)
        if hashed in speakers_by_name and (name not in STOP_WORDS or f" {name.title()}" in text)
    }


def _intents(text: str, found: list[str], *, about_someone: bool) -> frozenset[str]:
    if is_foreign(text, found):
        return frozenset({"foreign", "keywords"} if len(found) <= _FOREIGN_KEYWORDS else {"foreign"})
    plain = " ".join(found)
    if "?" not in text and STOP_WORDS.isdisjoint(found) and not _INTENTS["advice"].search(plain):
        return frozenset({"keywords"})
    intents = {name for name, pattern in _INTENTS.items() if pattern.search(plain)}
    if about_someone or "assistant" in intents or found[:2] == ["how", "many"]:
        intents.discard("advice")
    if about_someone:
        intents.add("of a speaker")
    if "past" in intents:
        intents.discard("present")
    if not _FOOD.isdisjoint(found) and "assistant" not in intents and ("advice" in intents or "past" not in intents):
        intents.add("food")
    if "advice" in intents or not (about_someone or "assistant" in intents or _ASKS_OF_MEMORY.search(plain)):
        intents.add("open")
        if "advice" not in intents and "?" not in text:
            intents.add("remark")
    return frozenset(intents)
