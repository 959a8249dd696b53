"""Claims made with other verbs: where someone lives and works, what they like and have, and what they did."""

from collections.abc import Callable
from dataclasses import replace
from typing import Final, TypeAlias

from erstwhile._facts.relations import describe
from erstwhile._facts.rules.grammar import (
    FUNCTION_WORDS,
    PARTICLES,
    PREPOSITIONS,
    VERBS,
    past_tense,
    third_person,
    verb_form,
    words,
)
from erstwhile._facts.rules.phrases import Phrase, is_number, phrase_at, phrases_at, role_of, singular, skip_name
from erstwhile._facts.rules.places import is_known_place, is_place
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.states import being, leaving_work, liking
from erstwhile._facts.rules.subjects import is_role, name_length
from erstwhile._facts.rules.vocabulary import (
    DIETS,
    DWELLINGS,
    FIRM_ENDINGS,
    MARITAL,
    OCCUPATIONS,
    PASSING_STATES,
    SHOWS,
    TALK_VERBS,
)

Rule: TypeAlias = Callable[[Reading], list[Claim] | None]

_JOBS: Final = words("job position role offer gig post internship")
_SCHOOLS: Final = words("university college school academy institute uni")
_NOT_EMPLOYERS: Final = words("""
    club group team gym class choir band society community league church party forum server call meeting network
    association challenge program programme course facebook instagram twitter reddit tiktok discord linkedin tinder
""")
_PARTNERS: Final = ("boyfriend", "girlfriend", "partner", "wife", "husband", "spouse")
_PROJECT_VERBS: Final = words("build write develop learn train study create design renovate research practice prepare")
_SETTING_OUT: Final = words("go fly head travel visit leave attend host meet")
_PASTIME_VERBS: Final = words("""
    row run swim jog hike ski surf sail cycle climb dance sing paint draw knit sew cook bake fish hunt smoke drink drive
    teach volunteer meditate garden travel read write exercise skate crochet camp golf
""")


def acting(reading: Reading) -> list[Claim] | None:
    """The claims of a clause. None leaves it to be kept as a plain statement."""
    found = reading.predicate
    if found.trying:
        items = phrases_at(reading.rest)[:1]
        return reading.each("holds", f"tries_to_{found.verb}", items, "projects") or None
    if show := _show_attended(reading):
        return reading.each("happened", "went_to", [show])
    rule = _RULES.get(found.verb)
    claims = rule(reading) if rule else None
    return claims if claims is not None or reading.predicate.verb == "be" else _doing(reading)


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


def _living(reading: Reading) -> list[Claim] | None:
    mode = reading.state
    if reading.predicate.verb == "settle" and mode == "held":
        mode = "began"
    claims: list[Claim] = []
    for place in (place for place, word in enumerate(reading.said) if word in ("in", "on")):
        items = phrases_at(reading.rest, place + 1)
        if items and is_place(items[0]) and not any(claim.relation == "lives_in" for claim in claims):
            claims += reading.each(mode, "lives_in", items if mode == "held" else items[:1])
        elif items and items[0].head in DWELLINGS:
            claims += reading.apart(mode, "dwelling", items)
    # Worded without the place, which may be left while these still hold.
    for item in reading.after("with"):
        text = f"{reading.lead} with {reading.span(item.first, item.after)}"
        claims.append(Claim(mode, "lives_with", item.written(reading.text), text))
    return claims or None


def _making_move(reading: Reading) -> list[Claim] | None:
    """ "We made the move to Ghent", "I'm planning a move to Ghent"."""
    item = phrase_at(reading.rest)
    target = reading.after("to")[:1]
    if item is None or item.head not in ("move", "relocation") or not target or not is_place(target[0]):
        return None
    return reading.each(reading.change if reading.predicate.verb != "plan" else "planned", "lives_in", target)


def _moving(reading: Reading) -> list[Claim] | None:
    if phrase_at(reading.rest) and not reading.next_is("house", "home", "countries", "cities", "permanently"):
        return None
    mode = reading.change
    target, origin = reading.after("to", "into")[:1], reading.after("from", "of")[:1]
    if target and target[0].head in FIRM_ENDINGS:
        return reading.each(mode, "works_at", target)
    claims = []
    if origin and is_place(origin[0]) and mode == "began":
        claims.append(
            Claim(
                "ended", "lives_in", origin[0].written(reading.text), f"{reading.lead} from {_first(reading, origin)}"
            )
        )
    if target and is_place(target[0]):
        text = f"{reading.lead} to {_first(reading, target)}" if origin else None
        claims.append(Claim(mode, "lives_in", _first(reading, target), text))
    elif target and (within := reading.after("in")[:1]) and is_place(within[0]):
        claims += reading.each(mode, "lives_in", within)
    elif mode == "cancelled" and not target:
        claims.append(Claim("cancelled", "lives_in"))
    return claims or None


def _first(reading: Reading, items: list[Phrase]) -> str:
    return items[0].written(reading.text)


def _working(reading: Reading) -> list[Claim] | None:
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


def _taking_work(reading: Reading) -> list[Claim] | None:
    verb, item = reading.predicate.verb, phrase_at(reading.rest)
    mode = reading.change if verb != "have" else reading.state
    if verb == "join" and item and not item.opener and _NOT_EMPLOYERS.isdisjoint(reading.said):
        known = item.is_name or reading.text.islower()
        employer = [item] if known and item.head not in FUNCTION_WORDS else []
    elif (
        (item and singular(item.head) in _JOBS)
        or reading.next_is("hired")
        or (verb == "start" and reading.next_is("at", "as", "work"))
    ):
        employer = reading.after("at", "with", "by", "from", "to")[:1]
        if employer and verb == "start" and employer[0].head in _SCHOOLS:
            return reading.each(mode, "studies_at", employer)
        if item and item.head == "offer" and verb != "accept":
            return None
        if item and item.head == "gig":
            return None
    else:
        return None
    employer = [found for found in employer if not found.head[0].isdecimal()]
    return reading.each(mode, "works_at", employer) + reading.each(mode, "works_as", reading.after("as")[:1]) or None


def _leaving(reading: Reading) -> list[Claim] | None:
    found, item = reading.predicate, phrase_at(reading.rest)
    target = reading.after("for")[:1]
    if reading.state == "planned" or (found.progressive and not found.negated):
        is_move = item and target and is_known_place(item.written(reading.text)) and is_place(target[0], surely=True)
        return reading.apart("planned", "lives_in", target) if is_move else None
    if not found.done or found.negated or found.intent:
        return None
    if found.verb in ("resign", "retire") or (item and item.head in _JOBS):
        return leaving_work(reading)
    if item is None or item.opener or found.verb == "lose" or not is_place(item):
        return _parting(reading) if found.verb == "lose" else None
    name = item.written(reading.text)
    if found.verb == "quit":
        return [Claim("ended", "works_at", name)] if item.is_name else _giving_up(name)
    claims = [Claim("dropped", "works_at", name)]
    if "good" in reading.said or reading.when is None or reading.when.precision not in ("time", "day"):
        claims.append(Claim("dropped", "lives_in", name))
    if target and target[0].is_name:
        relation = "lives_in" if is_known_place(name) or is_known_place(_first(reading, target)) else "works_at"
        claims.append(
            Claim("began", relation, _first(reading, target), f"{reading.lead} for {_first(reading, target)}")
        )
    return claims


def _giving_up(name: str) -> list[Claim]:
    return [Claim("dropped", relation, name) for relation in ("works_at", "plays", "does", "drinks", "eats", "studies")]


def _parting(reading: Reading) -> list[Claim] | None:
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
    return reading.each("ended", "has", items) if items[0].opener != "the" else reading.each("dropped", "has", items)


def _breaking_up(reading: Reading) -> list[Claim] | None:
    found = reading.predicate
    if not found.done or found.negated or not (reading.next_is("up", "divorced") or found.verb == "divorce"):
        return None
    claims = [Claim("dropped", f"has_{role}") for role in _PARTNERS] + [
        Claim("dropped", "has", role) for role in _PARTNERS
    ]
    divorced = found.verb == "divorce" or reading.next_is("divorced")
    return [*claims, Claim("began", "marital_status", "divorced") if divorced else Claim("happened")]


def _dying(reading: Reading) -> list[Claim] | None:
    role = reading.subject.role
    if not reading.predicate.done or (reading.predicate.verb == "pass" and not reading.next_is("away")):
        return None
    if reading.subject.kind == "named":
        return [Claim("dropped", f"has_{pet}", reading.subject.name, subject=reading.speaker) for pet in ("dog", "cat")]
    if not role or reading.subject.kind != "person":
        return None
    name = None if "'s " in reading.subject.name else reading.subject.name
    gone = [Claim("dropped", "has", role, subject=reading.speaker)]
    return [*gone, Claim("dropped", f"has_{role}", name, subject=reading.speaker), Claim("happened")]


def _activities(reading: Reading) -> list[Phrase]:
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


def _liking(reading: Reading) -> list[Claim] | None:
    found = reading.predicate
    if found.verb in ("stand", "bear"):
        if not (found.able and found.negated):
            return None
        return reading.each("holds", "dislikes", _activities(reading))
    items = _activities(reading)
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


def _having(reading: Reading) -> list[Claim] | None:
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
    if claims := _taking_work(reading):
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
            allergens = reading.after("to") if len(item.tokens) == 1 else [replace(item, tokens=item.tokens[-2:-1])]
            claims += reading.each(mode, "allergic_to", allergens)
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


def _getting(reading: Reading) -> list[Claim] | None:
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
        return _breaking_up(reading)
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
    return _taking_work(reading) or _adopting(reading)


def _adopting(reading: Reading) -> list[Claim] | None:
    item = phrase_at(reading.rest)
    if item is None or not reading.predicate.done or reading.predicate.negated:
        return None
    named = _named(reading, item, Claim("began", "has"))
    if named.relation == "has":
        return None
    return [*reading.each("happened", past_tense(reading.predicate.verb), [item]), named]


def _going(reading: Reading) -> list[Claim] | None:
    found = reading.predicate
    if reading.next_is("off") and found.perfect:
        return liking(reading, phrases_at(reading.rest, 1), liked=False)
    if reading.next_is("by") and not found.done:
        return reading.each(reading.state, "name", [item for item in reading.after("by")[:1] if item.is_name]) or None
    if reading.next_is(*DIETS):
        return _getting(reading)
    school = phrase_at(reading.rest, int(reading.next_is("to")))
    if school and not found.progressive and not found.done and any(token.word in _SCHOOLS for token in school.tokens):
        return reading.each(reading.state, "studies_at", [school])
    return None


def _studying(reading: Reading) -> list[Claim] | None:
    mode = reading.state
    subjects = phrases_at(reading.rest, int(reading.next_is("in")))
    schools = [item for item in reading.after("at")[:1] if item.is_name or item.head in _SCHOOLS]
    return reading.each(mode, "studies", subjects) + reading.each(mode, "studies_at", schools) or None


def _becoming(reading: Reading) -> list[Claim] | None:
    item = phrase_at(reading.rest)
    if item is None:
        return None
    if reading.predicate.verb == "turn" and is_number(item.head) and len(item.tokens) == 1:
        return reading.each(reading.change, "age", [item])
    relation = "diet" if item.head in DIETS else "works_as" if item.head in OCCUPATIONS else None
    return reading.each(reading.change, relation, [item]) if relation else None


def _hailing(reading: Reading) -> list[Claim] | None:
    if reading.predicate.verb == "grow" and reading.next_is("up"):
        return reading.each("holds", "grew_up_in", reading.after("in", "on", "near")[:1]) or None
    if reading.next_is("from") and reading.state == "holds":
        return reading.each("holds", "comes_from", reading.after("from")[:1]) or None
    return None


def _calling(reading: Reading) -> list[Claim] | None:
    if reading.next_is("off") or reading.predicate.verb == "cancel":
        if reading.predicate.negated or reading.predicate.intent or not reading.said:
            return None
        return [Claim("cancelled", None, reading.span(0, len(reading.rest)))]
    if "home" in reading.said[1:5]:
        item = phrase_at(reading.rest[: reading.said.index("home", 1)])
        return reading.each(reading.state, "lives_in", [item]) if item and is_place(item) else None
    return None


def _staying(reading: Reading) -> list[Claim] | None:
    """ "I'm staying in Stockholm after all" calls off a move."""
    is_reversal = any(words in reading.text.lower() for words in ("after all", "change of plan", "changed my mind"))
    is_staying = reading.next_is("put") or (is_reversal and reading.next_is("in", "here"))
    return [Claim("cancelled", "lives_in"), Claim("holds")] if is_staying and not reading.predicate.negated else None


def _doing(reading: Reading) -> list[Claim] | None:
    """Any other verb is its own relation: "plays" the oboe, "went_to" a concert."""
    found = reading.predicate
    verb = found.verb
    if found.able and not found.negated:
        items = phrases_at(reading.rest)
        return reading.each("holds", _present(verb), items) if items else [Claim("holds", "can", verb)]
    if verb in TALK_VERBS and not (verb == "see" and (found.done or found.intent or reading.ahead)):
        return None
    link = 0
    while link < min(2, len(reading.said)) and reading.said[link] in PREPOSITIONS:
        link += 1
    items = [item for item in phrases_at(reading.rest, link) if item.opener or item.head not in PASSING_STATES]
    if reading.said[link - 1 : link] == ["to"] and items and items[0].tokens[0].word in VERBS and not items[0].opener:
        items = _activities(reading) if verb != "go" and link == 1 else items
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
        and not reading.next_is("about", "that", "up")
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


_LIKING: Final = words("like love enjoy adore prefer fancy")
_RULES: Final[dict[str, Rule]] = {
    verb: rule
    for verbs, rule in (
        ("be", being),
        ("live reside settle", _living),
        ("move relocate emigrate immigrate", _moving),
        ("work", _working),
        ("join start land accept take switch change begin find", _taking_work),
        ("leave quit resign retire lose", _leaving),
        ("sell give donate", _parting),
        ("break split divorce", _breaking_up),
        ("die pass", _dying),
        ("like love enjoy adore prefer fancy hate dislike despise detest loathe stand bear", _liking),
        ("have own", _having),
        ("get", _getting),
        ("adopt rescue", _adopting),
        ("go attend", _going),
        ("study major", _studying),
        ("become turn", _becoming),
        ("come grow hail", _hailing),
        ("call cancel", _calling),
        ("stay", _staying),
        ("dig", lambda reading: liking(reading, [item for item in phrases_at(reading.rest) if item.is_name])),
        ("make plan complete", _making_move),
    )
    for verb in verbs.split()
}
