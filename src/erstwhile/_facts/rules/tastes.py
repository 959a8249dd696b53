"""Claims about likes and dislikes."""

from typing import Final

from erstwhile._facts.rules.grammar import (
    CALENDAR,
    FUNCTION_WORDS,
    verb_form,
    words,
)
from erstwhile._facts.rules.phrases import Phrase, phrase_at, phrases_at
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.statement import Mode

_TIMES: Final = CALENDAR | words("mornings evenings nights weekends")
_SENSES: Final = words("color colour smell taste sound feel")
_LIKING: Final = words("like love enjoy adore prefer fancy")


def liking(reading: Reading, items: list[Phrase], *, liked: bool = True) -> list[Claim] | None:
    found = reading.predicate
    if found.negated and not liked:
        return reading.each("dropped", "dislikes", items)
    if found.intent:
        return []
    mode: Mode = "held" if found.formerly else "holds"
    return reading.each(mode, "likes" if liked and not found.negated else "dislikes", items) or None


def activities(reading: Reading, start: int = 0) -> list[Phrase]:
    """What is liked: things, or doings such as "to walk my dog" and "listening to jazz"."""
    rest = reading.rest
    first = start + (reading.said[start : start + 1] == ["to"])
    if first >= len(rest) or not (first > start or verb_form(rest[first].word)[1] == "ing"):
        is_time = (
            first < len(rest) and rest[first].word in _TIMES and FUNCTION_WORDS.issuperset(reading.said[first + 1 :])
        )
        return [Phrase(rest[first : first + 1], "", first, first + 1)] if is_time else phrases_at(rest, start)
    items = phrases_at(rest, first)
    end = items[0].after if items else first + 1
    if len(items) <= 1 and end == first + 1:
        link = end < len(rest) and rest[end].word in ("to", "out", "on", "with", "for", "about")
        if target := phrase_at(rest, end + link):
            return [Phrase(rest[first : target.after], "", first, target.after)]
        if link and rest[end].word == "out":
            return [Phrase(rest[first : end + 1], "", first, end + 1)]
    return items


def taste(reading: Reading) -> list[Claim] | None:
    found = reading.predicate
    if found.verb in ("stand", "bear"):
        if not (found.able and found.negated):
            return None
        return reading.each("holds", "dislikes", activities(reading))
    items = activities(reading)
    if reading.said[1:2] in (["it"], ["them"]) and reading.said[0].endswith("ing"):
        return []
    if found.past and not found.formerly and reading.said and verb_form(reading.said[0])[1] == "ing":
        return [Claim("happened")]  # "I loved exploring the park" tells of one day.
    if items and items[0].opener in ("the", "this") and not items[0].is_name and _is_reaction(reading, items[0]):
        return []
    return liking(reading, items, liked=found.verb in _LIKING) or []


def caring(reading: Reading) -> list[Claim] | None:
    """ "I don't care for opera"."""
    is_dislike = reading.predicate.negated and reading.said[: 2 if reading.next_is("much") else 1][-1:] == ["for"]
    return liking(reading, reading.after("for")) if is_dislike else None


def minding(reading: Reading) -> list[Claim] | None:
    """ "I don't mind olives now"."""
    is_reconciled = reading.predicate.negated and not reading.predicate.intent
    return reading.each("dropped", "dislikes", activities(reading)) if is_reconciled else None


def _is_reaction(reading: Reading, item: Phrase) -> bool:
    """ "I like the second layout" is about an assistant's answer, and "I love the sea" is not."""
    is_short = len(item.tokens) == 1 and item.after == len(reading.rest) and len(reading.text) < 120
    return not (
        reading.among_people
        or (item.tokens[0].word in _SENSES and len(reading.text) < 120 and item.head not in ("scheme", "palette"))
        or is_short
        or (reading.predicate.verb != "like" and len(item.tokens) < 3 and len(reading.text) < 120)
    )
