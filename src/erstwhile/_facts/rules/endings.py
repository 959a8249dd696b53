"""Claims that something is over: a job left, a thing sold, a plan called off."""

from typing import Final

from erstwhile._facts.rules.homes import first_value
from erstwhile._facts.rules.jobs import JOBS, SCHOOLS, leaving_work
from erstwhile._facts.rules.phrases import phrase_at, phrases_at
from erstwhile._facts.rules.places import is_known_place, is_place
from erstwhile._facts.rules.reading import Claim, Reading

_PARTNERS: Final = ("boyfriend", "girlfriend", "partner", "wife", "husband", "spouse")


def leaving(reading: Reading) -> list[Claim] | None:
    found, item = reading.predicate, phrase_at(reading.rest)
    target = reading.after("for")[:1]
    if reading.state == "planned" or (found.progressive and not found.negated):
        is_move = item and target and is_known_place(item.written(reading.text)) and is_place(target[0], surely=True)
        return reading.apart("planned", "lives_in", target) if is_move else None
    if not found.done or found.negated or found.intent:
        return None
    if found.verb in ("resign", "retire") or (item and item.head in JOBS):
        return leaving_work(reading)
    if item is None or item.opener or found.verb == "lose" or not is_place(item):
        return parting(reading) if found.verb == "lose" else None
    name = item.written(reading.text)
    if reading.said[item.after : item.after + 1] in (["at"], ["around"], ["early"], ["late"], ["this"]):
        return None  # Only for the day.
    if found.verb == "quit":
        return [Claim("ended", "works_at", name)] if item.is_name else _giving_up(name)
    claims = [Claim("dropped", "works_at", name)]
    if "good" in reading.said or reading.when is None or reading.when.precision not in ("time", "day"):
        claims.append(Claim("dropped", "lives_in", name))
    if target and target[0].is_name:
        relation = "lives_in" if is_known_place(name) or is_known_place(first_value(reading, target)) else "works_at"
        claims.append(
            Claim("began", relation, first_value(reading, target), f"{reading.lead} for {first_value(reading, target)}")
        )
    return claims


def _giving_up(name: str) -> list[Claim]:
    return [Claim("dropped", relation, name) for relation in ("works_at", "plays", "does", "drinks", "eats", "studies")]


def parting(reading: Reading) -> list[Claim] | None:
    if reading.next_is("up") and reading.predicate.done and not reading.predicate.negated:
        return [claim for item in phrases_at(reading.rest, 1) for claim in _giving_up(item.written(reading.text))]
    items = phrases_at(reading.rest, int(reading.next_is("away")))
    if (
        not reading.predicate.done
        or reading.predicate.negated
        or not items
        or items[0].opener not in ("my", "our", "the")
    ):
        return None
    unused = [
        claim for relation in ("drives", "rides", "uses", "keeps") for claim in reading.each("dropped", relation, items)
    ]
    return reading.each("ended" if items[0].opener != "the" else "dropped", "has", items) + unused


def breaking_up(reading: Reading) -> list[Claim] | None:
    found = reading.predicate
    if not found.done or found.negated or not (reading.next_is("up", "divorced") or found.verb == "divorce"):
        return None
    claims = [Claim("dropped", f"has_{role}") for role in _PARTNERS] + [
        Claim("dropped", "has", role) for role in _PARTNERS
    ]
    divorced = found.verb == "divorce" or reading.next_is("divorced")
    return [*claims, Claim("began", "marital_status", "divorced") if divorced else Claim("happened")]


def dying(reading: Reading) -> list[Claim] | None:
    role = reading.subject.role
    if not reading.predicate.done or (reading.predicate.verb == "pass" and not reading.next_is("away")):
        return None
    if reading.subject.kind == "named":
        return _pet_gone(reading, reading.subject.name)
    if not role or reading.subject.kind != "person":
        return None
    name = None if "'s " in reading.subject.name else reading.subject.name
    gone = [Claim("dropped", "has", role, subject=reading.speaker)]
    return [*gone, Claim("dropped", f"has_{role}", name, subject=reading.speaker), Claim("happened")]


def withdrawing(reading: Reading) -> list[Claim] | None:
    """ "I pulled out of the marathon", "We decided against Berlin"."""
    found = reading.predicate
    first = 2 if reading.said[:2] == ["out", "of"] else 1 if reading.next_is("against") else 0
    item = phrase_at(reading.rest, first) if first or found.verb == "scrap" else None
    if item is None or not found.done or found.negated or found.intent:
        return None
    name = item.written(reading.text)
    school = [Claim("dropped", "studies_at", None if item.head in SCHOOLS else name)] if found.verb == "drop" else []
    return [Claim("cancelled", None, name), *school, Claim("happened")]


def putting_down(reading: Reading) -> list[Claim] | None:
    """ "We had to put Miso down"."""
    item, found = phrase_at(reading.rest), reading.predicate
    is_done = found.past and not found.negated and not found.intent
    if item is None or not is_done or (reading.said[-1] != "down" and reading.said[-2:] != ["to", "sleep"]):
        return None
    return [*_pet_gone(reading, item.written(reading.text)), Claim("happened")] if item.is_name else None


def _pet_gone(reading: Reading, name: str) -> list[Claim]:
    return [Claim("dropped", f"has_{pet}", name, subject=reading.speaker) for pet in ("dog", "cat")]


def calling(reading: Reading) -> list[Claim] | None:
    if reading.next_is("off") or reading.predicate.verb == "cancel":
        if reading.predicate.negated or reading.predicate.intent or not reading.said:
            return None
        return [Claim("cancelled", None, reading.span(0, len(reading.rest)))]
    if "home" in reading.said[1:5]:
        item = phrase_at(reading.rest[: reading.said.index("home", 1)])
        return reading.each(reading.state, "lives_in", [item]) if item and is_place(item) else None
    return None
