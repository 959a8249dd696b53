"""Claims about work and study."""

from typing import Final

from erstwhile._facts.rules.grammar import (
    FUNCTION_WORDS,
    words,
)
from erstwhile._facts.rules.phrases import is_number, phrase_at, phrases_at, singular
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.vocabulary import (
    DIETS,
    OCCUPATIONS,
)

JOBS: Final = words("job position role offer gig post internship")
SCHOOLS: Final = words("university college school academy institute uni")
_NOT_EMPLOYERS: Final = words("""
    club group team gym class choir band society community league church party forum server call meeting network
    association challenge program programme course facebook instagram twitter reddit tiktok discord linkedin tinder
""")


def working(reading: Reading) -> list[Claim] | None:
    if reading.next_is("out"):
        return [Claim(reading.state, "does", "working out")] if not reading.predicate.past else None
    mode = reading.state
    also = "also_" if "also" in reading.lead or "too" in reading.said else ""
    if reading.next_is("on"):
        return reading.each(mode, "works_on", reading.after("on")) or None
    if reading.next_is("with") or (reading.next_is("there") and not reading.predicate.negated):
        return None
    if reading.next_is("there"):
        return [Claim("dropped", "works_at")]
    employer = [item for item in reading.after("at") or reading.after("for") if item.head not in ("home", "living")]
    job = reading.after("as")[:1]
    word = reading.apart if employer and job else reading.each
    claims = word(mode, f"{also}works_at", employer[:1]) + word(mode, f"{also}works_as", job)
    return claims or reading.each(mode, "works_in", reading.after("in")[:1]) or [Claim(mode)][: len(reading.said) > 2]


def taking_work(reading: Reading) -> list[Claim] | None:
    verb, item = reading.predicate.verb, phrase_at(reading.rest)
    mode = reading.change if verb != "have" else reading.state
    if verb == "join" and item and not item.opener and _NOT_EMPLOYERS.isdisjoint(reading.said):
        known = item.is_name or reading.text.islower()
        employer = [item] if known and item.head not in FUNCTION_WORDS else []
    elif (
        (item and singular(item.head) in JOBS)
        or reading.next_is("hired")
        or (verb == "start" and reading.next_is("at", "as", "work"))
    ):
        employer = reading.after("at", "with", "by", "from", "to")[:1]
        if employer and verb == "start" and employer[0].head in SCHOOLS:
            return reading.each(mode, "studies_at", employer)
        if item and item.head == "offer" and verb != "accept":
            return None
        if item and item.head == "gig":
            return None
    else:
        return None
    employer = [found for found in employer if not found.head[0].isdecimal()]
    return reading.each(mode, "works_at", employer) + reading.each(mode, "works_as", reading.after("as")[:1]) or None


def studying(reading: Reading) -> list[Claim] | None:
    mode = reading.state
    subjects = phrases_at(reading.rest, int(reading.next_is("in")))
    schools = [item for item in reading.after("at")[:1] if item.is_name or item.head in SCHOOLS]
    return reading.each(mode, "studies", subjects) + reading.each(mode, "studies_at", schools) or None


def becoming(reading: Reading) -> list[Claim] | None:
    item = phrase_at(reading.rest)
    if item is None:
        return None
    if reading.predicate.verb == "turn" and is_number(item.head) and len(item.tokens) == 1:
        return reading.each(reading.change, "age", [item])
    relation = "diet" if item.head in DIETS else "works_as" if item.head in OCCUPATIONS else None
    return reading.each(reading.change, relation, [item]) if relation else None
