"""Claims made with any other verb, which becomes the relation."""

from typing import Final

from erstwhile._facts.relations import describe
from erstwhile._facts.rules.grammar import (
    PARTICLES,
    PREPOSITIONS,
    VERBS,
    past_tense,
    third_person,
    verb_form,
    words,
)
from erstwhile._facts.rules.phrases import Phrase, phrases_at
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.tastes import activities
from erstwhile._facts.rules.vocabulary import (
    PASSING_STATES,
    TALK_VERBS,
)

_PROJECT_VERBS: Final = words("build write develop learn train study create design renovate research practice prepare")
_SETTING_OUT: Final = words("go fly head travel visit leave attend host meet")
_PASTIME_VERBS: Final = words("""
    row run swim jog hike ski surf sail cycle climb dance sing paint draw knit sew cook bake fish hunt smoke drink drive
    teach volunteer meditate garden travel read write exercise skate crochet camp golf
""")


def doing(reading: Reading) -> list[Claim] | None:
    """Any other verb is its own relation: "plays" the oboe, "went_to" a concert."""
    found = reading.predicate
    verb = found.verb
    if found.able and not found.negated:
        items = phrases_at(reading.rest)
        return reading.each("holds", _present(verb), items) if items else [Claim("holds", "can", verb)]
    if verb in TALK_VERBS and not (verb == "see" and (found.done or found.intent or reading.ahead)):
        return None
    link = _links(reading.said)
    items = [item for item in phrases_at(reading.rest, link) if item.opener or item.head not in PASSING_STATES]
    if reading.said[link - 1 : link] == ["to"] and items and items[0].tokens[0].word in VERBS and not items[0].opener:
        items = activities(reading) if verb != "go" and link == 1 else items
    tail = "".join(f"_{word}" for word in reading.said[:link] if word not in ("back", "over", "down") or link == 1)
    mode = reading.state
    if found.progressive and verb in _SETTING_OUT and not (found.perfect or found.past):
        mode = "cancelled" if found.negated else "planned"
    if (
        verb in _PASTIME_VERBS
        and (link or not items)
        and mode in ("holds", "ended", "dropped", "held")
        and not found.done
        and (not found.progressive or found.perfect or found.began or found.ceased)
        and not reading.next_is("about", "that", "up", "it", "them", "out", "into")
    ):
        return _habit(reading, "do", "", [], verb)
    if not items or (link and reading.said[0] in PARTICLES and len(reading.said) == 1):
        return None
    if found.progressive or mode == "planned" or (found.done and not link):
        items = items[:1]  # These never end one by one, so the clause is kept whole.
    if verb == "plan" and mode == "holds":
        mode = "planned"
    if mode in ("planned", "cancelled"):
        return reading.each(mode, _present(verb) + tail, items)
    if found.done and not found.formerly and not found.ceased:
        relation = (past_tense(verb) if verb in VERBS else verb) + tail
        return None if found.negated else reading.each("happened", relation, items)
    return _habit(reading, verb, tail, items, None)


def _links(said: list[str]) -> int:
    """How many prepositions belong to the verb: "signed up for", but not "finished at least two"."""
    count = 0
    while count < min(2, len(said)) and said[count] in PREPOSITIONS and said[count + 1 : count + 2] != ["least"]:
        count += 1
    return count


def _present(verb: str) -> str:
    return verb if verb not in VERBS and verb_form(verb)[1] != "base" else third_person(verb)


def _habit(reading: Reading, verb: str, tail: str, items: list[Phrase], value: str | None) -> list[Claim] | None:
    found, mode = reading.predicate, reading.state
    if found.progressive and found.past:
        return None
    relation = _present(verb) + tail
    if describe(relation).one_valued or verb == "have":
        return None  # Its own rule has turned it down: "I live in hope".
    category = "projects" if found.progressive and found.verb in _PROJECT_VERBS else None
    if mode == "dropped":
        if found.progressive or found.perfect:
            return None
        mode, relation = "holds", f"does_not_{verb}{tail}"
    elif found.progressive and not (found.perfect or found.began or category or found.ceased):
        category = "events"
    return [Claim(mode, relation, value, category=category)] if value else reading.each(mode, relation, items, category)
