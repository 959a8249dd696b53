"""Claims about likes and dislikes."""

from typing import Final

from erstwhile._facts.rules.grammar import (
    verb_form,
    words,
)
from erstwhile._facts.rules.phrases import Phrase, phrase_at, phrases_at
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.states import liking

_LIKING: Final = words("like love enjoy adore prefer fancy")


def activities(reading: Reading) -> list[Phrase]:
    """What is liked: things, or doings such as "to walk my dog" and "listening to jazz"."""
    rest = reading.rest
    first = int(reading.next_is("to"))
    if first >= len(rest) or not (first or verb_form(rest[first].word)[1] == "ing"):
        return phrases_at(rest)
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
    if items and items[0].opener in ("the", "this") and not items[0].is_name and _is_reaction(reading, items[0]):
        return []
    return liking(reading, items, liked=found.verb in _LIKING) or []


def _is_reaction(reading: Reading, item: Phrase) -> bool:
    """ "I like the second layout" is about an assistant's answer, and "I love the sea" is not."""
    is_short = len(item.tokens) == 1 and item.after == len(reading.rest) and len(reading.text) < 120
    return not (
        reading.among_people
        or is_short
        or (reading.predicate.verb != "like" and len(item.tokens) < 3 and len(reading.text) < 120)
    )
