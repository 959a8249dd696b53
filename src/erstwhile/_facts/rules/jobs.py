"""Claims about work and study."""

from typing import Final

from erstwhile._facts.rules.grammar import (
    FUNCTION_WORDS,
    OWN,
    past_tense,
    words,
)
from erstwhile._facts.rules.phrases import Phrase, is_number, phrase_at, phrases_at, singular
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.vocabulary import (
    DIETS,
    GIVEN_NAMES,
    OCCUPATIONS,
)

JOBS: Final = words("job position role offer gig post internship")
_TRADE_ENDINGS: Final = ("ographer", "ologist", "ician", "therapist", "iatrist", "ometrist", "keeper")
_OWNERS: Final = (["product", "owner"], ["business", "owner"], ["shop", "owner"], ["restaurant", "owner"])
_JUDGEMENTS: Final = words("""
    good great bad terrible awful horrible lousy poor decent careful safe nervous confident hard slow fast quick avid
    keen amateur home hobby aspiring beginner novice messy lazy mediocre excellent
""")
SCHOOLS: Final = words("university college school academy institute uni")
_NOT_WORKPLACES: Final = words("home living money fun free peanuts pleasure speed pace scale weekends tips wage")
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
    if reading.next_is("best", "better", "well", "faster", "late"):
        return None
    employer = [item for item in reading.after("at", "@") or reading.after("for") if _could_employ(item)]
    job = reading.after("as")[:1]
    word = reading.apart if employer and job else reading.each
    claims = word(mode, f"{also}works_at", employer[:1]) + word(mode, f"{also}works_as", job)
    return claims or reading.each(mode, "works_in", reading.after("in")[:1]) or [Claim(mode)][: len(reading.said) > 2]


def _could_employ(item: Phrase) -> bool:
    if item.is_name:
        return True
    is_own = item.opener in OWN and item.head in ("desk", "pace", "table", "computer", "laptop", "house", "place")
    return not is_own and item.head not in _NOT_WORKPLACES and not item.head[0].isdecimal()


def _joins_as_staff(reading: Reading, item: Phrase) -> bool:
    """People also join friends for lunch, and services to use them."""
    follows = reading.said[item.after : item.after + 1]
    if (
        item.opener
        or item.head in GIVEN_NAMES
        or item.head in FUNCTION_WORDS
        or follows in (["for"], ["to"], ["at"], ["on"])
    ):
        return False
    return (item.is_name or reading.text.islower()) and _NOT_EMPLOYERS.isdisjoint(reading.said)


def taking_work(reading: Reading) -> list[Claim] | None:
    verb = reading.predicate.verb
    item = phrase_at(reading.rest, int(verb in ("switch", "change") and reading.next_is("to")))
    mode = reading.change if verb != "have" else reading.state
    if verb == "join" and item and _joins_as_staff(reading, item):
        employer = [item]
    elif (
        (item and singular(item.head) in JOBS)
        or reading.next_is("hired")
        or (verb == "start" and reading.next_is("at", "as", "work"))
    ):
        employer = (reading.after("at", "with", "by", "from") or reading.after("to"))[:1]
        employer = [found for found in employer if found.head not in JOBS]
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
    schools = [
        item
        for item in reading.after("at")[:1]
        if item.is_name or item.head in SCHOOLS or (reading.text.islower() and not item.opener and _could_employ(item))
    ]
    return reading.each(mode, "studies", subjects) + reading.each(mode, "studies_at", schools) or None


def _declining(reading: Reading) -> list[Claim] | None:
    """ "I turned down the Volvo job" calls off starting there."""
    if JOBS.isdisjoint(reading.said):
        return None
    named = [token for token in reading.rest if token.capital][:1]
    return [Claim("cancelled", "works_at", named[0].word if named else None), Claim("happened")]


def is_occupation(item: Phrase) -> bool:
    """ "A terrible cook" and "a careful driver" tell how someone does a thing, and not what they do for a living."""
    said = [token.word for token in item.tokens]
    head = singular(said[-1])
    is_listed = head in OCCUPATIONS or head.endswith(_TRADE_ENDINGS) or said[-2:] in _OWNERS
    return is_listed and _JUDGEMENTS.isdisjoint(said[:-1])


def becoming(reading: Reading) -> list[Claim] | None:
    item = phrase_at(reading.rest)
    if reading.next_is("down") and reading.predicate.done and not reading.predicate.negated:
        return _declining(reading)
    if item is None:
        return None
    if reading.predicate.verb == "turn" and is_number(item.head) and len(item.tokens) == 1:
        return reading.each(reading.change, "age", [item])
    relation = "diet" if item.head in DIETS else "works_as" if is_occupation(item) else None
    return reading.each(reading.change, relation, [item]) if relation else None


def leaving_work(reading: Reading) -> list[Claim]:
    if reading.predicate.negated or reading.state == "planned":
        return []
    employer = reading.after("at", "from", "by", "with")[:1]
    post = phrase_at(reading.rest)
    is_post = post is not None and post.head in JOBS
    event = Claim("happened", past_tense(reading.predicate.verb), post.head) if post and is_post else Claim("happened")
    return reading.each("ended", "works_at", employer) or [Claim("dropped", "works_at"), event]
