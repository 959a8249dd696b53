"""Claims made with "to be": who, what and where someone is."""

from dataclasses import replace
from typing import Final

from erstwhile._facts.rules.allergies import allergens
from erstwhile._facts.rules.grammar import FINITE, MONTHS, OWN, PERIODS, VERBS, verb_form, words
from erstwhile._facts.rules.jobs import SCHOOLS, is_occupation, leaving_work
from erstwhile._facts.rules.phrases import Phrase, is_number, phrase_at, phrases_at, singular
from erstwhile._facts.rules.places import is_known_place, is_place
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.subjects import is_role, name_length
from erstwhile._facts.rules.tastes import activities, liking
from erstwhile._facts.rules.things import birthday, owned_is
from erstwhile._facts.rules.vocabulary import (
    DIETS,
    FIRM_ENDINGS,
    GIVEN_NAMES,
    MARITAL,
    OCCUPATIONS,
    ORIGINS,
    PASSING_STATES,
)

_BY_ADJECTIVE: Final = {
    **dict.fromkeys(("obsessed with", "addicted to", "passionate about", "crazy about", "mad about"), "likes"),
    **dict.fromkeys(("keen on", "fond of", "hooked on", "big on", "interested in", "partial to"), "likes"),
    **dict.fromkeys(("sick of", "tired of", "put off"), "dislikes"),
    **dict.fromkeys(("afraid of", "scared of", "terrified of", "frightened of"), "fears"),
    **dict.fromkeys(("allergic to", "intolerant to"), "allergic_to"),
    **dict.fromkeys(("employed at", "employed by", "employed with"), "works_at"),
    **dict.fromkeys(("based in", "located in", "settled in", "based out", "headquartered in"), "lives_in"),
    **dict.fromkeys(("good at", "great at"), "is_good_at"),
    **dict.fromkeys(("bad at", "terrible at"), "is_bad_at"),
    **{"born in": "born_in", "raised in": "grew_up_in", "born on": "birthday", "fluent in": "speaks"},
    **{"married to": "has_spouse", "engaged to": "has_partner", "diagnosed with": "has", "enrolled at": "studies_at"},
}
_QUALITY_ENDINGS: Final = tuple(words("ic ous ful less ive ish able ible ual ese nant ist tant lent ior ry ky"))
_QUALITIES: Final = words("""
    gay straight bi trans queer lesbian blind deaf fat thin tall short old young poor rich broke drunk sober ill unwell
    male female dumb stupid smart alone online shy human bald left-handed celiac coeliac bipolar overweight safe next
""")
_STANDINGS: Final = DIETS | MARITAL | OCCUPATIONS
_FOR_GOOD: Final = words("born_in grew_up_in birthday")
_FANS: Final = words("fan lover enthusiast buff addict fanatic junkie nerd geek sucker")
_DEGREES: Final = words("big huge massive die-hard avid real total lifelong great major")
_FIRMS: Final = words("company firm business startup bank school hospital restaurant shop agency fintech")


def is_bare_state(said: list[str]) -> bool:
    """Whether words describe their speaker with "I am" left out: "Allergic to nuts", "not vegan any more"."""
    if said[:2] == ["no", "longer"]:
        said = [*said[2:], "anymore"]
    said = said[1:] if said[:1] == ["not"] else said
    if "fan" in said[:3] and said[said.index("fan") + 1 :][:1] == ["of"]:
        return FINITE.isdisjoint(said) and said[0] in ("a", "fan", *_DEGREES)
    if not said or not FINITE.isdisjoint(said):
        return False
    if said[0] in DIETS or said[0] in MARITAL:
        return said[1:2] in (["now"], ["anymore"], ["any"], ["since"], ["again"], ["btw"])
    return _BY_ADJECTIVE.get(" ".join(said[:2])) in ("likes", "dislikes", "allergic_to", "lives_in", "born_in")


def being(reading: Reading) -> list[Claim] | None:
    """Claims from "I am ..." and "she is ...". None leaves the clause to be kept as a plain statement."""
    said = reading.said
    if not said:
        return []
    pair = " ".join(said[:2])
    if pair in _BY_ADJECTIVE:
        return _linked(reading, _BY_ADJECTIVE[pair], 3 if said[2:3] == ["of"] else 2)
    if said[:3] == ["in", "love", "with"] or said[0] == "into":
        return _linked(reading, "likes", 1 if said[0] == "into" else 3)
    if said[0] in ("fired", "sacked") or pair in ("laid off", "let go", "made redundant", "between jobs"):
        return leaving_work(reading)
    if said[0] == "over" and reading.state == "holds" and (items := phrases_at(reading.rest, 1)):
        return reading.each("dropped", "likes", items)
    if said[0] == "hired":
        return reading.each("began", "works_at", reading.after("at", "by")[:1]) or None
    if said[0] == "home" or said[:3] in (["where", "i", "live"], ["where", "we", "live"]):
        is_named = reading.subject.kind == "named" and reading.state == "holds"
        return [Claim("holds", "lives_in", reading.subject.name, subject=reading.speaker)] if is_named else []
    if reading.preposition:
        return _placed(reading)
    return _name(reading) or _age(reading) or _described(reading)


def _linked(reading: Reading, relation: str, first: int) -> list[Claim] | None:
    items = phrases_at(reading.rest, first)
    if relation in ("birthday", "born_in") and (claims := _birth(reading)):
        return claims
    if relation == "birthday":
        return None
    if relation == "has" and items and singular(items[0].head) == "allergy":
        relation, items = "allergic_to", allergens(reading.rest, items[0])
    if relation in ("likes", "dislikes"):
        if reading.said[0] == "interested" and items and items[0].opener:
            return []  # One of the things on offer, and no lasting taste.
        if reading.said[0] == "interested" and items and verb_form(items[0].tokens[0].word)[1] == "ing":
            return None
        return liking(reading, items, liked=relation == "likes")
    if relation == "lives_in" and reading.subject.kind == "named" and reading.said[0] != "settled":
        relation = "located_in"
    if relation in ("lives_in", "located_in", "born_in", "works_at"):
        items = items[:1]
    is_for_good = relation in _FOR_GOOD or reading.said[0] == "diagnosed"
    mode = "holds" if is_for_good and not reading.predicate.negated else reading.state
    return reading.each(mode, relation, items) or None


def _birth(reading: Reading) -> list[Claim]:
    """ "Born on 3 May 1990 in Oulu", in either order."""
    claims: list[Claim] = []
    for place, word in enumerate(reading.said[:12]):
        if word not in ("on", "in") or reading.predicate.negated:
            continue
        item = phrase_at(reading.rest, place + 1)
        if word == "in" and item and item.tokens[0].word not in MONTHS and not item.head[0].isdecimal():
            claims += reading.each("holds", "born_in", [item])
        else:
            claims += birthday(reading, place + 1)
    return list({claim.relation: claim for claim in reversed(claims)}.values())


def _placed(reading: Reading) -> list[Claim] | None:
    found, preposition = reading.predicate, reading.preposition
    first = 2 if reading.said[:2] in (["back", "from"], ["back", "in"], ["off", "to"]) else 1
    items = phrases_at(reading.rest, first)
    if not items:
        return None if len(reading.said) > 2 else []
    place = items[0]
    if preposition == "from":
        return reading.each(reading.state, "comes_from", items[:1])
    if preposition == "off" and first == 2:
        return reading.each(
            "planned", "lives_in" if reading.said[place.after :][:2] == ["for", "good"] else "goes_to", items[:1]
        )
    if found.perfect and preposition == "in" and not {"since", "for"}.isdisjoint(reading.said):
        is_long = not {"years", "months"}.isdisjoint(reading.said) or (
            reading.when and reading.when.precision in ("month", "year")
        )
        return (
            reading.each("holds", "lives_in", items[:1])
            if is_long and is_known_place(place.written(reading.text))
            else None
        )
    if found.perfect and preposition == "at" and _is_tenure(reading, place):
        return reading.each("holds", "studies_at" if SCHOOLS.intersection(reading.said) else "works_at", items[:1])
    if found.done and preposition in ("to", "at", "in") and not found.negated and reading.subject.kind != "named":
        return reading.each("happened", "went_to", items[:1]) if preposition != "in" or is_place(place) else None
    if preposition == "in" and reading.subject.kind == "named":
        return (
            reading.each(reading.state, "located_in", items[:1])
            if is_place(place, surely=not reading.text.islower())
            else []
        )
    if preposition in ("at", "with") and _is_new_post(reading, place):
        return reading.each(reading.state, "works_at", items[:1])
    if preposition == "in" and is_place(place) and reading.state == "holds" and _speaks_of_home(reading):
        return reading.each("holds", "lives_in", items[:1])
    if preposition in ("in", "on") and not found.negated and not found.done:
        return reading.each(reading.state, f"is_{preposition}", items[:1], "events" if is_place(place) else None)
    return None


def _is_tenure(reading: Reading, place: Phrase) -> bool:
    """ "I've been at Klarna for six years"."""
    is_long = "for" in reading.said and not {"year", "years", "months"}.isdisjoint(reading.said)
    return is_long and place.is_name and not reading.predicate.negated


def _is_new_post(reading: Reading, place: Phrase) -> bool:
    """ "She is at Fennel Labs now" tells of a job only where something else points to work."""
    is_now = "now" in reading.said or "now" in reading.lead
    is_firm = place.head in FIRM_ENDINGS or "job" in reading.text or "work" in reading.text
    return place.is_name and is_now and is_firm and len(reading.text) < 200


def _speaks_of_home(reading: Reading) -> bool:
    """ "I'm in Ghent now" tells of a home only where something else points to one."""
    text = reading.text.lower()
    is_lasting = "these days" in text or "for good" in text or "where i live" in text
    return len(text) < 200 and (
        is_lasting
        or (
            "now" in text.replace(",", " ").replace(".", " ").split()
            and any(w in text for w in ("moved", "live in", "relocated"))
        )
    )


def _name(reading: Reading) -> list[Claim] | None:
    if reading.state != "holds" or reading.subject.kind == "named":
        return None
    called = reading.next_is("called", "named")
    first = int(called)
    word = reading.said[first] if first < len(reading.said) else ""
    is_common = word in PASSING_STATES or word in ORIGINS or word in MARITAL or word in DIETS or word in OCCUPATIONS
    if not word or (word not in GIVEN_NAMES and not called and (is_common or verb_form(word)[1] != "base")):
        return None
    alone = reading.said[first + 1 : first + 2] in ([], [","], ["and"], ["from"], ["nice"], ["by"])
    is_quality = word in _QUALITIES or word.endswith(_QUALITY_ENDINGS)
    length = name_length(reading.rest, first, lower_case=called or (reading.greeted and alone and not is_quality))
    follows = reading.said[first + length : first + length + 1]
    if not length or (follows and follows[0] not in (",", "and", "from", "nice", "by", "here", "-", "btw", "(")):
        return None
    name = reading.span(first, first + length)
    if name.isupper() and len(name) > 2:
        return None
    if reading.subject.role:
        return [Claim("holds", f"has_{reading.subject.role}", name, subject=reading.speaker)]
    claims = [Claim("holds", "name", name, f"{reading.lead} {reading.span(0, first + length)}")]
    return claims + _particulars(reading, first + length)


def _particulars(reading: Reading, start: int) -> list[Claim]:
    """What follows a name or an age in an introduction: ", 34, a plumber from Leeds"."""
    said, claims = [*reading.said, "", ""], []
    for place in range(start, len(reading.said)):
        if said[place] == "from" and (origin := phrase_at(reading.rest, place + 1)) and is_place(origin):
            claims += reading.apart("holds", "comes_from", [origin])
        elif said[place] not in (",", "and"):
            continue
        elif _is_age(said[place + 1 : len(reading.said)]):
            age = reading.span(place + 1, place + 2)
            claims.append(Claim("holds", "age", age, f"{reading.lead} {age}"))
        elif (item := phrase_at(reading.rest, place + 1)) and (item.opener in ("a", "an") or item.head in _STANDINGS):
            claims += _kind_of(reading, item, True)
    return claims


def _is_age(said: list[str]) -> bool:
    if not said or not is_number(said[0]) or said[0] == "one" or (said[0].isdecimal() and len(said[0]) > 3):
        return False
    return said[1:2] in ([], [","], ["and"], ["now"], ["today"], ["yo"], ["btw"]) or said[2:3] == ["old"]


def _age(reading: Reading) -> list[Claim] | None:
    if not _is_age(reading.said) or any(
        map(is_number, reading.said[2:4] if reading.said[2:3] in (["maybe"], ["or"]) else ())
    ):
        return None
    if reading.state != "holds":
        return []
    others = _particulars(reading, 1)
    age = reading.span(0, 1)
    return [Claim("holds", "age", age, f"{reading.lead} {age}" if others else None), *others]


def _described(reading: Reading) -> list[Claim] | None:
    if reading.next_is(*OWN):
        return _speakers_own(reading)
    if reading.said[:3] == ["a", "resident", "of"]:
        return reading.each(reading.state, "lives_in", reading.after("of")[:1])
    items = phrases_at(reading.rest)
    fan = next((place for place, word in enumerate(reading.said[:6]) if word in _FANS), None)
    if fan is not None and reading.said[fan + 1 : fan + 2] in (["of"], ["for"]):
        return liking(reading, activities(reading, fan + 2))
    if not items or (reading.said[0] in PASSING_STATES and not items[0].opener):
        return [] if len(reading.said) < 4 else None
    claims = [claim for item in items for claim in _kind_of(reading, item, len(items) > 1)]
    return claims or None


def _kind_of(reading: Reading, item: Phrase, listed: bool) -> list[Claim]:
    found, head, mode = reading.predicate, item.head, reading.state
    text = reading.worded(item, 0) if listed else None
    value = item.written(reading.text)
    if head in _FANS or head == "person":
        liked = [token for token in item.tokens[:-1] if token.word not in _DEGREES]
        if liked and head != "person":
            return liking(reading, [Phrase(liked, "", item.first, item.after)]) or []
    if head == "intolerant" and len(item.tokens) == 2:
        return [Claim(mode, "allergic_to", Phrase(item.tokens[:1], "", 0, 0).written(reading.text), text)]
    if head == "resident":
        named = [Phrase(item.tokens[:-1], "", 0, 0)] if len(item.tokens) > 1 else []
        return reading.each(mode, "lives_in", [place for place in named if is_place(place, surely=True)])
    if reading.subject.kind == "named" and not _FIRMS.isdisjoint(token.word for token in item.tokens):
        return _firm(reading, item)
    if head in DIETS or (head in MARITAL and len(item.tokens) <= 2):
        relation = "diet" if head in DIETS else "marital_status"
        return [Claim("began" if mode == "held" and head in MARITAL and reading.when else mode, relation, head, text)]
    if is_occupation(item) or head in ("retired", "unemployed"):
        return _occupation(reading, item, text)
    if reading.subject.kind == "named" or head in PASSING_STATES or head in PERIODS:
        return []
    if not item.opener and (found.past or found.intent or (head in VERBS and item.after < len(reading.rest))):
        return []
    if head in ("mother", "father", "mom", "mum", "dad", "parent") and mode == "holds":
        children = [child for child in reading.after("of", "to") if is_role(child.head)]
        return [Claim(mode, "is", value, text), *reading.each(mode, "has", children, "relationships")]
    if found.negated and mode == "dropped":
        return [Claim("holds", "is_not", value, text)]
    return [Claim(mode, "is", value, text)]


def _firm(reading: Reading, item: Phrase) -> list[Claim]:
    """ "Klarna is a company in Stockholm", or "a Stockholm-based company"."""
    for token in item.tokens:
        if token.word.endswith("-based") and token.capital:
            return [Claim(reading.state, "located_in", reading.text[token.start : token.end - len("-based")])]
    return reading.each(reading.state, "located_in", [place for place in reading.after("in")[:1] if is_place(place)])


def _occupation(reading: Reading, item: Phrase, text: str | None) -> list[Claim]:
    mode = reading.state
    also = "also_" if "also" in reading.lead else ""
    claims = [Claim(mode, f"{also}works_as", item.written(reading.text), text)]
    if item.head in ("retired", "unemployed") and mode == "holds":
        claims.append(Claim("dropped", "works_at"))
    if reading.said[item.after : item.after + 1] in (["at"], ["for"], ["with"]):
        employer = phrase_at(reading.rest, item.after + 1)
        if employer and (reading.said[item.after] == "at" or employer.is_name):
            relation = "studies_at" if item.head == "student" else f"{also}works_at"
            claims = [Claim(mode, claims[0].relation, claims[0].value, reading.worded(item, 0))]
            (post,) = reading.apart(mode, relation, [employer])
            verb = "work" if reading.subject.kind == "self" else "works"
            is_plain = mode == "holds" and item.head != "student"
            text = f"{reading.subject.written} {verb} {reading.span(item.after, employer.after)}" if is_plain else None
            claims.append(replace(post, text=text or post.text))
    return claims


def _speakers_own(reading: Reading) -> list[Claim] | None:
    """ "Maja is my sister", "Jazz is my favourite music", "Ghent is my home"."""
    item = phrase_at(reading.rest)
    owned = [token.word for token in item.tokens] if item else reading.said[1:2]
    return owned_is(reading, owned, reading.subject.written) if owned and reading.subject.kind != "self" else None
