"""Reads the verbs after a subject: what is done, and whether it is so now, was so, is denied or is only meant."""

from dataclasses import dataclass, field
from typing import Final, Literal

from erstwhile._facts.rules.grammar import (
    BE,
    FUNCTION_WORDS,
    UNCHANGING,
    VERBS,
    is_adverb,
    verb_form,
    words,
)
from erstwhile._facts.rules.tokens import Token

_FIRM: Final = words("plan intend decide prepare arrange")
_TENTATIVE: Final = words("want hope aim wish mean need")
_ONLY_INFINITIVE: Final = _FIRM | _TENTATIVE | {"try"}
_WEIGHED: Final = words("think consider dream")
_READY: Final = words("about due set off scheduled supposed excited ready eager")
_ONLY_PERFECT: Final = words("got been moved relocated joined left started")
_ONLY_PASSIVE: Final = words("based located headquartered married engaged called named obsessed")
_HEDGES: Final = (("kind", "of"), ("sort", "of"), ("a", "bit"), ("by", "far"), ("of", "course"))
_BEFORE_VERBS: Final = words("last sure today yesterday later kind")
_FEELING: Final = words("like love enjoy hate dislike appreciate")
_STOPPING: Final = words("stop quit")


@dataclass(slots=True)
class Predicate:
    verb: str = ""
    written: str = ""
    rest: list[Token] = field(default_factory=list)
    past: bool = False
    perfect: bool = False
    progressive: bool = False
    negated: bool = False
    able: bool = False
    formerly: bool = False
    ceased: bool = False
    began: bool = False
    trying: bool = False
    in_passing: bool = False
    """An intention of the kind that is voiced and forgotten: "I'll try that", "I'm excited to see it"."""
    wished: bool = False
    unreal: bool = False
    """It only nearly happened."""
    intent: Literal["", "firm", "tentative"] = ""

    @property
    def done(self) -> bool:
        """Whether it tells of something completed."""
        return (self.past or self.perfect) and not self.progressive


def read_predicate(tokens: list[Token]) -> Predicate | None:
    """None when the tokens assert nothing: no verb, or one under "would", "could" or "should"."""
    said = [token.word for token in tokens] + [""] * 6
    found = Predicate()
    place = 0
    while True:
        place = _skip_adverbs(said, place, found)
        if not said[place].isalpha() and "-" not in said[place][1:] and said[place] != "'s":
            return None
        step = _auxiliary(said, place, found) or _catenative(said, place, found)
        if step < 0:
            return None
        if not step:
            break
        place += step
    word = said[place]
    if found.unreal:
        return None
    if word in BE or word == "'s":
        found.verb, found.past = "be", found.past or word in ("was", "were")
    elif word in FUNCTION_WORDS and word not in VERBS:
        return None
    else:
        found.verb, form = verb_form(word)
        found.past = found.past or (form == "past" and not found.perfect) or word == "quit"
        found.progressive = found.progressive or form == "ing"
    found.written = word
    found.rest = tokens[_skip_adverbs(said, place + 1, found) if found.verb == "be" else place + 1 :]
    if found.negated and _says_no_more(said[place:]):
        found.ceased = True
    return found


def _says_no_more(said: list[str]) -> bool:
    return "anymore" in said or ("any" in said and said[said.index("any") + 1] in ("more", "longer"))


def _skip_adverbs(said: list[str], place: int, found: Predicate) -> int:
    while True:
        word = said[place]
        if word in ("not", "never"):
            found.negated = True
        elif word == "no" and said[place + 1] == "longer":
            found.negated = found.ceased = True
            place += 1
        elif (word, said[place + 1]) in _HEDGES and said[place + 2] != "of":
            place += 1
        elif word in ("previously", "formerly"):
            found.formerly = True
        elif word in ("almost", "nearly"):
            found.unreal = True
        elif word in ("maybe", "perhaps", "probably"):
            found.intent = "tentative"
        elif not is_adverb(word) and not (word in _BEFORE_VERBS and said[place + 1] in VERBS):
            return place
        place += 1


def _next_word(said: list[str], place: int) -> str:
    return said[_skip_adverbs(said, place + 1, Predicate())]


def _auxiliary(said: list[str], place: int, found: Predicate) -> int:
    """How many words an auxiliary takes up here: 0 if there is none, and -1 if it makes the clause unreal."""
    word = said[place]
    if word in ("might", "may"):
        return -1
    if word in ("will", "shall"):
        found.intent = found.intent or "firm"
        found.in_passing = True
        return 1
    if word in ("would", "could", "should", "must"):
        after = _skip_adverbs(said, place + 1, found)
        if word == "would" and said[after] in ("like", "love") and said[after + 1] == "to":
            found.wished = True
            found.intent = "tentative"
            return after + 2 - place
        return -1
    if word == "can":
        found.able = True
        return 1
    if word in ("do", "does", "did"):
        follows = _next_word(said, place)
        if "not" in said[place + 1 : place + 3] or (follows in VERBS and VERBS[follows][1] == "base"):
            found.past = word == "did"
            return 1
        return 0
    return _aspect(said, place, found)


def _aspect(said: list[str], place: int, found: Predicate) -> int:
    word = said[place]
    if word not in BE and word not in ("have", "has", "had", "'s"):
        return 0
    follows = _next_word(said, place)
    form = verb_form(follows)[1]
    if word in BE or word == "'s":
        if form == "ing":
            found.progressive, found.past = True, word in ("was", "were")
            return 1
        after = said.index(follows, place + 1) if follows else place
        if follows in _READY and said[after + 1] == "to" and (said[after + 2] in VERBS or said[after + 2] == "be"):
            found.intent, found.in_passing = "firm", follows in ("excited", "ready", "eager")
            return after + 2 - place
        if follows in _ONLY_PASSIVE or (word in BE and not (word == "is" and follows in _ONLY_PERFECT)):
            return 0
    if follows == "got" and word != "had":
        after = said.index("got", place)
        said[after] = "have"
        return 1
    if follows == "been" or follows in UNCHANGING or (form == "past" and (follows in VERBS or word != "has")):
        found.perfect = True
        return 1
    return 0


def _catenative(said: list[str], place: int, found: Predicate) -> int:
    """How many words a verb that only leads to another takes up: "plan to", "used to", "gave up"."""
    verb, form = VERBS.get(said[place], ("", "base"))
    one, two = said[place + 1], said[place + 2]
    if step := _idiom(said, place, found):
        return step
    is_infinitive = two == "be" or is_adverb(two) or (two in VERBS and VERBS[two][1] == "base")
    if one == "to" and (is_infinitive or (verb in _ONLY_INFINITIVE and two.isalpha() and two not in FUNCTION_WORDS)):
        return _before_infinitive(verb, form, found, said[:place])
    if said[place] in ("used", "use") and one == "to" and not found.progressive:
        found.formerly = True
        return 2
    step = 1 if verb_form(one)[1] == "ing" else 2 if verb_form(two)[1] == "ing" else 0
    if not step:
        return 0
    if (verb in _WEIGHED and (one in ("of", "about") or (step, verb) == (1, "consider"))) or (
        verb == "plan" and one == "on"
    ):
        found.intent, found.past, found.perfect = "firm" if verb == "plan" else "tentative", False, False
    elif (verb in _STOPPING and step == 1) or (verb == "give" and one == "up"):
        found.negated = found.ceased = True
    elif (verb in ("start", "begin") and step == 1) or (verb == "take" and one == "up"):
        found.began = True
        found.intent = found.intent or ("firm" if form == "ing" else "")
    else:
        return 0
    return step


def _idiom(said: list[str], place: int, found: Predicate) -> int:
    """The same for set phrases: "decided against", "the plan is to", "grown to love", "know how to"."""
    verb, form = VERBS.get(said[place], ("", "base"))
    one, two = said[place + 1], said[place + 2]
    if verb == "decide" and ((one == "against" and verb_form(two)[1] == "ing") or (one, two) == ("not", "to")):
        found.intent, found.negated, found.perfect = "firm", True, False
        return 2 if one == "against" else 3
    if said[place] == "plan" and one == "is" and two == "to":
        found.intent = "firm"
        return 3
    if verb in ("grow", "come", "learn") and one == "to" and two in _FEELING and form != "ing":
        found.past = found.perfect = False
        return 2
    if verb == "change" and one in ("my", "our") and two in ("mind", "minds") and said[place + 3] in ("about", "on"):
        if verb_form(said[place + 4])[1] != "ing":
            return 0
        found.intent, found.negated, found.perfect = "firm", True, False
        return 4
    if verb == "know" and (one, two) == ("how", "to"):
        found.able = True
        return 3
    return 0


def _before_infinitive(verb: str, form: str, found: Predicate, before: list[str]) -> int:
    dropped = (form == "past" and not found.perfect and verb != "decide") or found.past
    if verb == "use" and not found.progressive:
        found.formerly = True
    elif verb in _FIRM or (verb == "go" and form == "ing"):
        found.intent, found.negated = "firm", found.negated or (found.past and verb == "go")
    elif verb in _TENTATIVE or (verb == "look" and form == "ing"):
        if dropped and not found.progressive and "always" not in before:
            return -1
        found.intent = "tentative"
    elif verb == "try" and form == "ing":
        found.trying = True
    elif verb in ("start", "begin"):
        found.began = True
    elif verb in ("manage", "get", "have") and (form == "past" or found.past):
        found.past = True
        return 2
    elif verb not in ("tend", "continue", "happen"):
        return 0
    found.past = found.perfect = found.progressive = False
    return 2
