"""Claims made with "to be": who someone is, and what their things are."""

from dataclasses import replace
from typing import Final

from erstwhile._facts.rules.grammar import MONTHS, OWN, PERIODS, VERBS, verb_form, words
from erstwhile._facts.rules.phrases import Phrase, is_number, phrase_at, phrases_at, role_of, singular
from erstwhile._facts.rules.places import is_known_place, is_place
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.subjects import is_role, name_length
from erstwhile._facts.rules.vocabulary import (
    DIETS,
    FIRM_ENDINGS,
    GIVEN_NAMES,
    MARITAL,
    OCCASIONS,
    OCCUPATIONS,
    ORIGINS,
    PASSING_STATES,
)
from erstwhile._facts.statement import Mode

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
_FOR_GOOD: Final = words("born_in grew_up_in birthday has")
_FANS: Final = words("fan lover enthusiast buff addict fanatic junkie nerd geek sucker")
_DEGREES: Final = words("big huge massive die-hard avid real total lifelong great major")
_FIRMS: Final = words("company firm business startup bank school hospital restaurant shop agency fintech")
_SAME_KIND: Final = {"colour": "color", "flavour": "flavor", "film": "movie", "dish": "food", "writer": "author"}
_PASTIMES: Final = words("hobby passion interest thing jam pastime")
_CALLED_OFF: Final = words("off cancelled canceled scrapped")
_BY_THING: Final = {
    **dict.fromkeys(words("name nickname"), "name"),
    **dict.fromkeys(words("home city town address residence base location place apartment flat house"), "lives_in"),
    **dict.fromkeys(words("employer workplace"), "works_at"),
    **dict.fromkeys(words("profession occupation job title role"), "works_as"),
    **{"birthday": "birthday", "age": "age", "hometown": "comes_from", "major": "studies"},
}


def being(reading: Reading) -> list[Claim] | None:
    """Claims from "I am ..." and "she is ...". None leaves the clause to be kept as a plain statement."""
    said = reading.said
    if not said:
        return []
    if reading.subject.kind == "named" and len(said) == 1 and is_called_off(reading):
        return [Claim("cancelled", None, reading.subject.name, subject=reading.speaker)]
    pair = " ".join(said[:2])
    if pair in _BY_ADJECTIVE:
        return _linked(reading, _BY_ADJECTIVE[pair], 3 if said[2:3] == ["of"] else 2)
    if said[:3] == ["in", "love", "with"] or said[0] == "into":
        return _linked(reading, "likes", 1 if said[0] == "into" else 3)
    if said[0] in ("fired", "sacked") or pair in ("laid off", "let go", "made redundant"):
        return leaving_work(reading)
    if said[0] == "hired":
        return reading.each("began", "works_at", reading.after("at", "by")[:1]) or None
    if said[0] == "home" or said[:3] in (["where", "i", "live"], ["where", "we", "live"]):
        is_named = reading.subject.kind == "named" and reading.state == "holds"
        return [Claim("holds", "lives_in", reading.subject.name, subject=reading.speaker)] if is_named else []
    if reading.preposition:
        return _placed(reading)
    return _name(reading) or _age(reading) or _described(reading)


def leaving_work(reading: Reading) -> list[Claim]:
    if reading.predicate.negated or reading.state == "planned":
        return []
    employer = reading.after("at", "from", "by", "with")[:1]
    return reading.each("ended", "works_at", employer) or [Claim("dropped", "works_at"), Claim("happened")]


def liking(reading: Reading, items: list[Phrase], *, liked: bool = True) -> list[Claim] | None:
    found = reading.predicate
    if found.negated and not liked:
        return reading.each("dropped", "dislikes", items)
    if found.intent:
        return []
    mode: Mode = "held" if found.formerly else "holds"
    return reading.each(mode, "likes" if liked and not found.negated else "dislikes", items) or None


def _linked(reading: Reading, relation: str, first: int) -> list[Claim] | None:
    items = phrases_at(reading.rest, first)
    if relation == "birthday" or (relation == "born_in" and reading.when and not items):
        return [Claim("holds", "birthday", reading.span(first, min(first + 4, len(reading.rest))))]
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
    mode = "holds" if relation in _FOR_GOOD and not reading.predicate.negated else reading.state
    return reading.each(mode, relation, items) or None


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
    length = name_length(reading.rest, first, lower_case=called or (reading.greeted and alone))
    follows = reading.said[first + length : first + length + 1]
    if not length or (follows and follows[0] not in (",", "and", "from", "nice", "by", "here", "-", "btw", "(")):
        return None
    name = reading.span(first, first + length)
    if name.isupper() and len(name) > 2:
        return None
    if reading.subject.role:
        return [Claim("holds", f"has_{reading.subject.role}", name, subject=reading.speaker)]
    claims = [Claim("holds", "name", name, f"{reading.lead} {reading.span(0, first + length)}")]
    rest = first + length + 1
    if follows == [","] and reading.said[rest : rest + 1] in (["a"], ["an"]):
        claims += [claim for item in phrases_at(reading.rest, rest)[:1] for claim in _kind_of(reading, item, True)]
    return claims + (reading.each("holds", "comes_from", reading.after("from")[:1]) if follows == ["from"] else [])


def _age(reading: Reading) -> list[Claim] | None:
    said = reading.said
    if not is_number(said[0]) or said[0] == "one" or (said[0].isdecimal() and len(said[0]) > 3):
        return None
    if said[1:2] not in ([], [","], ["and"], ["now"], ["today"], ["yo"]) and said[2:3] != ["old"]:
        return None
    return [Claim("holds", "age", reading.span(0, 1))] if reading.state == "holds" else []


def _described(reading: Reading) -> list[Claim] | None:
    if reading.next_is(*OWN):
        return _speakers_own(reading)
    if reading.said[:3] == ["a", "resident", "of"]:
        return reading.each(reading.state, "lives_in", reading.after("of")[:1])
    items = phrases_at(reading.rest)
    fan = next((place for place, word in enumerate(reading.said[:6]) if word in _FANS), None)
    if fan is not None and reading.said[fan + 1 : fan + 2] in (["of"], ["for"]):
        return liking(reading, phrases_at(reading.rest, fan + 2))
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
    if head == "resident":
        named = [Phrase(item.tokens[:-1], "", 0, 0)] if len(item.tokens) > 1 else []
        return reading.each(mode, "lives_in", [place for place in named if is_place(place, surely=True)])
    if reading.subject.kind == "named" and head in _FIRMS:
        return _firm(reading, item)
    if head in DIETS or (head in MARITAL and len(item.tokens) <= 2):
        relation = "diet" if head in DIETS else "marital_status"
        return [Claim("began" if mode == "held" and head in MARITAL and reading.when else mode, relation, head, text)]
    if singular(head) in OCCUPATIONS or head in ("retired", "unemployed"):
        return _occupation(reading, item, text)
    if reading.subject.kind == "named" or head in PASSING_STATES or head in PERIODS:
        return []
    if not item.opener and (found.past or found.intent or (head in VERBS and item.after < len(reading.rest))):
        return []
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
    """Claims about something of the speaker's: "my name is", "my trip is off"."""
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
    return _valued(reading, owned)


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


def _attribute(reading: Reading, relation: str) -> list[Claim] | None:
    located = reading.next_is("in", "at", "with")
    if relation == "birthday":
        first = int(reading.next_is("on", "in"))
        dated = any(word in MONTHS or word[0].isdecimal() for word in reading.said)
        return [Claim("holds", relation, reading.span(first, min(first + 4, len(reading.rest))))] if dated else None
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
