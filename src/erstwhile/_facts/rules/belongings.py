"""Claims about what, and whom, someone has or has got."""

from dataclasses import replace

from erstwhile._facts.rules.allergies import allergens
from erstwhile._facts.rules.endings import breaking_up
from erstwhile._facts.rules.grammar import (
    past_tense,
)
from erstwhile._facts.rules.jobs import leaving_work, taking_work
from erstwhile._facts.rules.phrases import Phrase, phrase_at, phrases_at, role_of, singular, skip_name
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.subjects import is_role, name_length
from erstwhile._facts.rules.tastes import liking
from erstwhile._facts.rules.vocabulary import (
    DIETS,
    MARITAL,
    TALK_VERBS,
)


def having(reading: Reading) -> list[Claim] | None:
    found = reading.predicate
    if reading.next_is("to"):
        return (
            []
            if reading.said[1:2] and reading.said[1] in TALK_VERBS
            else [Claim(reading.state)][: len(reading.said) > 3]
        )
    none = reading.next_is("no")
    items = phrases_at(reading.rest, int(none))
    if not items or (found.done and not found.formerly and found.verb == "have") or found.progressive:
        return None
    if claims := taking_work(reading):
        return claims
    if items[0].head in ("headquarters", "office", "offices") and reading.subject.kind == "named":
        return reading.each(reading.state, "located_in", reading.after("in")[:1])
    mode = reading.state
    if none or mode == "dropped":
        return reading.each("holds", "has_no", items)
    if (
        len(items) > 1
        and is_role(items[0].head)
        and reading.said[items[0].after] == ","
        and all(item.is_name for item in items[1:])
    ):
        role = role_of(items[0].head)
        named = (Claim(mode, f"has_{role}", item.written(reading.text)) for item in items[1:])
        return [*reading.each(mode, "has", items[:1], "relationships")[: len(items) - 2], *named]
    claims = []
    for item, claim in zip(items, reading.each(mode, "has", items), strict=True):
        if singular(item.head) == "allergy":
            claims += reading.each(mode, "allergic_to", allergens(reading.rest, item))
        elif item.head == "phobia" or item.tokens[0].word in ("fear", "phobia"):
            feared = phrases_at(reading.rest, reading.said.index("of") + 1) if "of" in reading.said else []
            claims += reading.each(mode, "fears", feared or reading.after("about", "over")) or [claim]
        else:
            claims.append(_named(reading, item, claim))
    return claims


def _named(reading: Reading, item: Phrase, claim: Claim) -> Claim:
    """Turns "a dog named Rex" into a claim about Rex."""
    if not is_role(item.head):
        return claim
    first, end = item.after + 1, skip_name(reading.rest, item.after)
    if reading.said[item.after : first] == [","] and (length := name_length(reading.rest, first)):
        end = first + length
    if end == item.after or singular(item.head) != item.head:
        return replace(claim, category="relationships")
    return replace(claim, relation=f"has_{role_of(item.head)}", value=reading.span(first, end))


def getting(reading: Reading) -> list[Claim] | None:
    found, said = reading.predicate, reading.said
    if not said:
        return None
    if said[:2] == ["enough", "of"] and found.able and found.negated:
        return reading.each("holds", "likes", phrases_at(reading.rest, 2))
    if said[:2] == ["promoted", "to"]:
        return reading.each(reading.change, "works_as", phrases_at(reading.rest, 2)[:1])
    if said[0] in ("fired", "laid", "sacked"):
        return leaving_work(reading)
    if said[0] == "divorced":
        return breaking_up(reading)
    if said[0] in MARITAL or said[0] in DIETS:
        return [Claim(reading.change, "diet" if said[0] in DIETS else "marital_status", said[0])]
    if said[0] == "into" and found.verb == "get":
        return (
            liking(reading, reading.after("into"))
            if found.progressive or found.perfect or "really" in reading.lead
            else None
        )
    if said[:2] == ["rid", "of"] and found.done:
        return reading.each("ended", "has", phrases_at(reading.rest, 2))
    if said[:2] == ["back", "from"] and found.done:
        return reading.each("happened", "went_to", phrases_at(reading.rest, 2)[:1])
    return taking_work(reading) or adopting(reading)


def expecting(reading: Reading) -> list[Claim] | None:
    item = phrase_at(reading.rest)
    if item is None or singular(item.head) not in ("baby", "child", "twin", "boy", "girl", "son", "daughter"):
        return None
    found = reading.predicate
    return reading.each("planned", "has", [item]) if found.progressive and not (found.negated or found.past) else None


def adopting(reading: Reading) -> list[Claim] | None:
    item = phrase_at(reading.rest)
    if item is None or not reading.predicate.done or reading.predicate.negated:
        return None
    named = _named(reading, item, Claim("began", "has"))
    if named.relation == "has":
        return None
    return [*reading.each("happened", past_tense(reading.predicate.verb), [item]), named]
