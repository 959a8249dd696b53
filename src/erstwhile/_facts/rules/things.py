"""Claims about something of the speaker's: "my name is", "my favourite band is", "my trip is off"."""

import re
from typing import Final

from erstwhile._facts.rules.grammar import MONTHS, verb_form, words
from erstwhile._facts.rules.phrases import phrase_at, phrases_at, role_of, singular
from erstwhile._facts.rules.places import is_place
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.subjects import is_role
from erstwhile._facts.rules.vocabulary import (
    DETAILS,
    GIVEN_NAMES,
    OCCASIONS,
    OCCUPATIONS,
)
from erstwhile._text.dates.vocabulary import ORDINALS

_SAME_KIND: Final = {"colour": "color", "flavour": "flavor", "film": "movie", "dish": "food", "writer": "author"}
_PASTIMES: Final = words("hobby passion interest thing jam pastime")
_CALLED_OFF: Final = words("off cancelled canceled scrapped")
_NOT_OWN: Final = words("favorite old batch sample file font page line version")
_CODE: Final = re.compile(r"[\dA-Z]|\w[@/]\w|^[+()-]$")
_BY_THING: Final = {
    **dict.fromkeys(words("name nickname"), "name"),
    **dict.fromkeys(words("home city town address residence base location place apartment flat house"), "lives_in"),
    **dict.fromkeys(words("employer workplace"), "works_at"),
    **dict.fromkeys(words("profession occupation job title role"), "works_as"),
    **{"birthday": "birthday", "age": "age", "hometown": "comes_from", "major": "studies"},
}


def owned_is(reading: Reading, owned: list[str], value: str) -> list[Claim] | None:
    """The claim that `value` is the speaker's `owned`, whichever way round it was said."""
    head, mode = owned[-1], reading.state
    if "favorite" in owned:
        kind = owned[owned.index("favorite") + 1 :]
        kind = [_SAME_KIND.get(word, word) for word in (kind[kind.index("of") + 1 :] if "of" in kind[:-1] else kind)]
        relation = f"favorite_{kind[0] if 'to' in kind else kind[-1]}" if kind and "least" not in owned else "likes"
        return [Claim(mode, "dislikes" if "least" in owned else relation, value, subject=reading.speaker)]
    if singular(head) in _PASTIMES:
        is_disliked = reading.predicate.negated
        return [
            Claim(
                "holds" if is_disliked else mode, "dislikes" if is_disliked else "likes", value, subject=reading.speaker
            )
        ]
    if is_role(head) and reading.subject.kind == "named":
        role = "best_friend" if owned[-2:] == ["best", "friend"] else role_of(head)
        return [Claim(mode, f"has_{role}", value, subject=reading.speaker)]
    if head in ("home", "employer", "name", "hometown"):
        return [Claim(mode, _BY_THING[head], value, subject=reading.speaker)]
    return None


def of_thing(reading: Reading) -> list[Claim] | None:
    owned = [token.word for token in reading.subject.tokens]
    found = reading.predicate
    if not owned:
        return None
    if is_called_off(reading):
        return [Claim("cancelled", None, " ".join(owned))]
    if found.verb != "be":
        return None
    head = next((word for word in owned if word in OCCASIONS), owned[-1])
    if owned[0] in ("move", "relocation") and len(owned) > 2 and reading.state == "planned":
        place = phrase_at(reading.subject.tokens, 2)
        return reading.each("planned", "lives_in", [place]) if place and is_place(place) else None
    if head in OCCASIONS and reading.when:
        value = reading.text[reading.subject.tokens[0].start : reading.subject.tokens[-1].end]
        return [Claim("planned", "has", value) if reading.state == "planned" else Claim("happened", "had", value)]
    if head in _BY_THING and "favorite" not in owned and (len(owned) == 1 or _is_plainly(owned)):
        return _attribute(reading, _BY_THING[head])
    return _detail(reading, owned) or _valued(reading, owned)


def _detail(reading: Reading, owned: list[str]) -> list[Claim] | None:
    """ "My shoe size is 42", and not "my phone is broken"."""
    kind = [word for word in owned if word not in ("new", "current")]
    if not 0 < len(kind) <= 2 or kind[-1] not in DETAILS or reading.subject.role or not _NOT_OWN.isdisjoint(kind):
        return None
    first = int(reading.next_is("a", "an"))
    after = first
    while after < len(reading.rest) and _CODE.search(reading.span(after, after + 1)):
        after += 1
    if after == first or reading.said[after:] not in ([], ["now"], ["btw"]):
        return None
    return [Claim(reading.state, "_".join(kind), reading.span(first, after))]


def is_called_off(reading: Reading) -> bool:
    found = reading.predicate
    if found.verb == "happen":
        return found.negated
    fell_through = found.verb == "fall" and reading.next_is("through")
    called_off = found.verb in ("be", "get") and (
        reading.next_is(*_CALLED_OFF) or reading.said[:2] == ["called", "off"]
    )
    return (fell_through or called_off) and not found.negated


def _is_plainly(owned: list[str]) -> bool:
    return all(word in ("new", "current", "first", "full", "real", "home", "job") for word in owned[:-1])


def _valued(reading: Reading, owned: list[str]) -> list[Claim] | None:
    items = phrases_at(reading.rest, int(reading.next_is("to", "called", "named")))
    if not items or reading.subject.role:
        return None
    if "favorite" in owned or singular(owned[-1]) in _PASTIMES:
        several = len(items) > 1
        claims = owned_is(reading, owned, "") or []
        return [
            found
            for claim in claims
            for found in reading.each(claim.mode, "likes" if several else claim.relation or "likes", items)
        ]
    if len(owned) <= 2 and reading.state == "holds" and owned[-1] in words("hair eyes skin car truck bike dog cat"):
        value = items[0].written(reading.text)
        return [Claim("holds", "has", value if items[0].opener else f"{value} {owned[-1]}")]
    return None


def birthday(reading: Reading, first: int) -> list[Claim]:
    """The date that starts here: "the 3rd of May", "May 3, 1990"."""
    after = first
    for place, word in enumerate(reading.said[first:], first):
        if word in MONTHS or word[0].isdecimal() or word.rpartition("-")[2] in ORDINALS:
            after = place + 1
        elif word not in ("the", "of", ",") and (place > first + 1 or after > first):
            break
    return [Claim("holds", "birthday", reading.span(first, after))] if after > first else []


def _attribute(reading: Reading, relation: str) -> list[Claim] | None:
    located = reading.next_is("in", "at", "with")
    if relation == "birthday":
        return birthday(reading, int(reading.next_is("on", "in"))) or None
    item = phrase_at(reading.rest, int(located))
    if item is None:
        return None
    if relation == "name" and reading.subject.role:
        return [
            Claim(reading.state, f"has_{reading.subject.role}", item.written(reading.text), subject=reading.speaker)
        ]
    if relation == "works_as" and located:
        relation = "works_at" if not reading.next_is("in") else "works_in"
    elif relation == "works_as" and item.head not in OCCUPATIONS:
        return None
    if relation in ("lives_in", "comes_from") and not is_place(item, surely=not located):
        return None
    if relation == "name" and (verb_form(item.head)[1] == "past" and not item.is_name and item.head not in GIVEN_NAMES):
        return None
    return reading.each(reading.state, relation, [item])
