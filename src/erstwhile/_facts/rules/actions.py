"""Chooses the rule for a clause by its verb."""

from collections.abc import Callable
from dataclasses import replace
from typing import Final, TypeAlias

from erstwhile._facts.rules.allergies import changing_allergy
from erstwhile._facts.rules.belongings import adopting, expecting, getting, having
from erstwhile._facts.rules.endings import breaking_up, calling, dying, leaving, parting, putting_down, withdrawing
from erstwhile._facts.rules.habits import doing
from erstwhile._facts.rules.homes import hailing, living, making_move, moving, renting, staying
from erstwhile._facts.rules.jobs import SCHOOLS, becoming, studying, taking_work, working
from erstwhile._facts.rules.phrases import Phrase, phrase_at, phrases_at
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.states import being
from erstwhile._facts.rules.tastes import caring, liking, minding, taste
from erstwhile._facts.rules.things import is_called_off
from erstwhile._facts.rules.vocabulary import (
    DIETS,
    ORIGINS,
    SHOWS,
)

Rule: TypeAlias = Callable[[Reading], list[Claim] | None]

_MEATS: Final = ("meat", "chicken", "beef", "pork")


def acting(reading: Reading) -> list[Claim] | None:
    """The claims of a clause. None leaves it to be kept as a plain statement."""
    found = reading.predicate
    if found.trying:
        items = phrases_at(reading.rest)[:1]
        return reading.each("planned" if found.intent else "holds", f"tries_to_{found.verb}", items, "projects") or None
    if reading.subject.kind == "named" and len(reading.said) <= 3 and is_called_off(reading):
        return [Claim("cancelled", None, reading.subject.name, subject=reading.speaker)]
    if show := _show_attended(reading):
        return reading.each("happened", "went_to", [show])
    rule = _RULES.get(found.verb)
    claims = rule(reading) if rule else None
    return claims if claims is not None or reading.predicate.verb == "be" else doing(reading)


def _show_attended(reading: Reading) -> Phrase | None:
    """ "I loved the concert last night" and "I took Ana to a concert" both tell that the speaker was there."""
    found = reading.predicate
    if not found.past or found.negated or found.intent or SHOWS.isdisjoint(reading.said):
        return None
    if found.verb in ("love", "enjoy", "like"):
        items = phrases_at(reading.rest)
    else:
        items = reading.after("to", "at") if found.verb in ("take", "bring", "have", "dance", "join") else []
    return items[0] if items and items[0].head in SHOWS and "tickets" not in reading.said else None


def _going(reading: Reading) -> list[Claim] | None:
    found = reading.predicate
    if reading.next_is("off") and found.perfect:
        return liking(reading, phrases_at(reading.rest, 1), liked=False)
    if reading.next_is("by") and not found.done:
        return reading.each(reading.state, "name", [item for item in reading.after("by")[:1] if item.is_name]) or None
    if reading.next_is(*DIETS):
        return getting(reading)
    if reading.said[:2] == ["to", "see"] and found.done and not found.negated:
        return reading.each("happened", "saw", phrases_at(reading.rest, 2)[:1]) or None
    school = phrase_at(reading.rest, int(reading.next_is("to")))
    if school and not found.progressive and not found.done and any(token.word in SCHOOLS for token in school.tokens):
        return reading.each(reading.state, "studies_at", [school])
    return None


def _getting(reading: Reading) -> list[Claim] | None:
    if reading.next_is("settled"):
        return living(replace(reading, predicate=replace(reading.predicate, verb="settle", rest=reading.rest[1:])))
    return getting(reading)


def _eating(reading: Reading) -> list[Claim] | None:
    """Taking up meat ends a diet without it."""
    found = reading.predicate
    is_change = found.began or not {"again", "now"}.isdisjoint([*reading.said, *reading.lead.split()])
    if reading.next_is(*_MEATS) and is_change and reading.state in ("holds", "began") and not found.able:
        return [*(doing(reading) or []), *(Claim("dropped", "diet", diet) for diet in sorted(DIETS - {"carnivore"}))]
    return None


def _speaking(reading: Reading) -> list[Claim] | None:
    """ "A little Japanese" is Japanese."""
    items = phrases_at(reading.rest)
    if reading.state != "holds" or any(item.head not in ORIGINS for item in items):
        return None
    return reading.each("holds", "speaks", [replace(item, tokens=item.tokens[-1:]) for item in items]) or None


_RULES: Final[dict[str, Rule]] = {
    verb: rule
    for verbs, rule in (
        ("be", being),
        ("live reside settle", living),
        ("move relocate emigrate immigrate", moving),
        ("work", working),
        ("join start land accept take switch change begin find", taking_work),
        ("leave quit resign retire lose", leaving),
        ("sell give donate", parting),
        ("break split divorce", breaking_up),
        ("die pass", dying),
        ("like love enjoy adore prefer fancy hate dislike despise detest loathe stand bear", taste),
        ("have own", having),
        ("get", _getting),
        ("eat", _eating),
        ("speak", _speaking),
        ("expect", expecting),
        ("adopt rescue", adopting),
        ("go attend", _going),
        ("study major", studying),
        ("become turn", becoming),
        ("come grow hail", hailing),
        ("call cancel", calling),
        ("pull drop decide scrap", withdrawing),
        ("outgrow develop", changing_allergy),
        ("put", putting_down),
        ("rent", renting),
        ("mind", minding),
        ("care", caring),
        ("stay", staying),
        ("dig", lambda reading: liking(reading, [item for item in phrases_at(reading.rest) if item.is_name])),
        ("make plan complete", making_move),
    )
    for verb in verbs.split()
}
