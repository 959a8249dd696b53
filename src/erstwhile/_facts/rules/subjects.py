"""Whom a clause is about, and the people and pets that it mentions."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Final

from erstwhile._facts.rules.allergies import mentioned_allergies
from erstwhile._facts.rules.grammar import (
    ADVERBS,
    FINITE,
    FUNCTION_WORDS,
    OWN,
    SELF,
    TIME_WORDS,
    VERBS,
    verb_form,
    words,
)
from erstwhile._facts.rules.phrases import role_of, singular
from erstwhile._facts.rules.reading import Claim, Subject
from erstwhile._facts.rules.tokens import Token
from erstwhile._facts.rules.vocabulary import BELONGINGS, GIVEN_NAMES, PEOPLE, PETS, RELATIVES, TASK_WORDS, TITLES

_NOT_NAMES: Final = FUNCTION_WORDS | TIME_WORDS | TASK_WORDS | words("people everyone life work things god home")
_PAST_TIES: Final = words("ex former old late future imaginary previous")
_COMPOUNDS: Final = words("""
    food walker sitter groomer bed park tree litter bowl hair fur toy treat tank cage carrier leash collar coop hive
    insurance allergy breed flap door group circle schedule appointment visit monitor shower stroller seat pen house
""")
_AFTER_IS: Final = words("a an the not in from my been got called named based located")
_WITHOUT_SUBJECT: Final = words("love hate adore enjoy loathe")
_UNDER_WAY: Final = words("""
    moving relocating living working heading flying starting joining planning studying going watching reading playing
    listening learning training
""")
_HAVING_DONE: Final = words("""
    moved relocated went got bought adopted started joined saw visited finished quit left attended landed settled
    graduated booked tried caught signed ordered watched sold cancelled canceled decided broke gave stopped turned
    accepted resigned retired switched ran lost pulled grew
""")


def is_role(word: str) -> bool:
    return word in PEOPLE or word in PETS or (word := singular(word)) in PEOPLE or word in PETS


def name_length(tokens: list[Token], place: int, *, lower_case: bool = False) -> int:
    """How many tokens from here make a name."""
    end = place
    while end < min(len(tokens), place + 4):
        token = tokens[end]
        if not token.word[0].isalpha() or token.word in _NOT_NAMES:
            break
        titled = token.word in TITLES or (end > place and tokens[end - 1].word in TITLES)
        if not (token.capital or titled or (end == place and (lower_case or token.word in GIVEN_NAMES))):
            break
        end += 1
    return end - place


def name_before(text: str, tokens: list[Token]) -> str | None:
    """The name that "which" stands for in "at Fennel Labs, which"."""
    name = list(takewhile(lambda token: token.capital, reversed(tokens[1:-2]))) if tokens[-2:-1] else []
    return text[name[-1].start : name[0].end] if name and tokens[-2].word == "," else None


def read_subject(text: str, tokens: list[Token], speaker: str, last: Subject | None) -> tuple[Subject, int] | None:
    """The subject that opens a clause, and where its predicate starts. `last` is whom "she" would mean."""
    first = tokens[0].word
    if first in SELF:
        return Subject(speaker, "self", "I" if first == "i" else "We"), 1
    said = [token.word for token in tokens] + ["", ""]
    if "i" in said[2:7] and said[said.index("i") - 1] == "and":
        end = said.index("i") + 1
        return Subject(speaker, "self", text[tokens[0].start : tokens[end - 2].end] + " I"), end
    if said[:2] == ["me", "and"]:
        end = next(
            (place for place in range(3, min(len(tokens), 7)) if said[place] in FINITE or said[place] in VERBS), 0
        )
        return (Subject(speaker, "self", "We"), end) if end else None
    if first in ("he", "she"):
        return (last, 1) if last else None
    if first in ("the", *OWN) and said[1:4] == ["plan", "is", "to"]:
        return Subject(speaker, "self", "I"), 1
    if first in OWN:
        return _owned(text, tokens, said, speaker)
    if first in ("his", "her", "its") and said[1] == "name" and last and last.role:
        return Subject(last.name, "thing", f"{last.written}'s name", last.role, tokens[1:2]), 2
    return _by_name(text, tokens, said)


def _by_name(text: str, tokens: list[Token], said: list[str]) -> tuple[Subject, int] | None:
    first = said[0]
    length = name_length(
        tokens, 0, lower_case=first not in VERBS and said[1] in ("works", "lives", "now", "moved", "is", "fell")
    )
    if not length or (first in VERBS and first not in GIVEN_NAMES and not _is_verb(said, length)):
        return None
    name = text[tokens[0].start : tokens[length - 1].end]
    if said[length] == "," and said[length + 1] in OWN and "," in said[length + 1 :]:
        return Subject(name, "person", name), said.index(",", length + 1) + 1
    if said[length] == "'s" and said[length + 1] in ("is", "has"):
        length += 1
        name = text[tokens[0].start : tokens[length - 1].end]
    elif said[length] == "'s" and not _is_verb(said, length):
        owned = length + 1 + (said[length + 1] in ("head", "main", "new", "current"))
        if said[owned] in ("employer", "home"):
            return Subject(name, "thing", text[tokens[0].start : tokens[owned].end], tokens=[tokens[owned]]), owned + 1
        length = owned + 1 if said[owned] in ("office", "offices", "headquarters", "hq") else length
    return (Subject(name, "named", name), length) if _is_verb(said, length) else None


def has_dropped_subject(tokens: list[Token]) -> bool:
    """Whether a sentence opens as chat often does, with "I" left out: "Just moved to Ghent"."""
    said = [token.word for token in tokens if token.word not in ADVERBS] + ["", "", ""]
    first, second = said[:2]
    if first == "not" or (first, second) == ("no", "longer"):
        return said[1 + (first == "no")] in (*_UNDER_WAY, "live", "work")
    if (first, second) == ("do", "not"):
        return said[2] in ("like", "live", "enjoy") and said[3] not in ("", "it", "that")
    if (first, second) == ("had", "to"):
        return said[2] in ("cancel", "quit", "sell", "move", "call")
    if first == "can":
        return second == "not" and (said[2] in ("stand", "bear") or said[2:4] == ["get", "enough"])
    if not FINITE.isdisjoint(said[1:]) and first != "have":
        return False
    if first in _WITHOUT_SUBJECT:
        is_named = second == "the" and any(token.capital for token in tokens[2:3])
        return is_named or (second not in FUNCTION_WORDS and (first != "enjoy" or verb_form(second)[1] == "ing"))
    if first in ("live", "work"):
        return second in ("in", "at", "as", "for")
    if (
        first in ("am", "been")
        or (first == "used" and second == "to")
        or (first == "have" and second in ("moved", "relocated", "been"))
    ):
        return True
    return (first in _HAVING_DONE or first in _UNDER_WAY) and second not in ("", "it", "on", "with", "by")


def _is_verb(said: list[str], place: int) -> bool:
    while said[place] in ADVERBS or said[place] in ("no", "longer", "never"):
        place += 1
    word = said[place]
    if word == "'s":
        return said[place + 1] in _AFTER_IS or (said[place + 1] in VERBS and VERBS[said[place + 1]][1] == "ing")
    return word in FINITE or (word in VERBS and (VERBS[word][1] in ("s", "past") or word == "quit"))


def _owned(text: str, tokens: list[Token], said: list[str], speaker: str) -> tuple[Subject, int] | None:
    end = next((place for place in range(2, min(len(tokens), 9)) if _ends_subject(said, place)), 0)
    if not end:
        return None
    written = text[tokens[0].start : tokens[end - 1].end].rstrip(", ")
    owned = [token for token in tokens[1:end] if token.word != ","]
    roles = [place for place, token in enumerate(owned) if is_role(token.word)]
    if not roles or "of" in said[:end]:
        return Subject(speaker, "thing", written, tokens=owned), end
    role = _role_at(owned, roles[-1])
    tail = owned[roles[-1] + 1 :]
    chain = [_role_at(owned, place) for place in roles[:-1] if owned[place + 1].word == "'s"]
    lapsed = ["former"] if _PAST_TIES.intersection(said[:end]) - {"old"} and role != "ex" else []
    person = "'s ".join([speaker, *chain, " ".join([*lapsed, role.replace("_", " ")])])
    if not tail:
        return Subject(person, "person", written, role), end
    if tail[0].word == "'s":
        return Subject(person, "thing", written, role, tail[1:]), end
    if name_length(tail, 0, lower_case=len(tail) == 1 and _may_name(role, tail[0].word)) == len(tail):
        return Subject(text[tail[0].start : tail[-1].end], "person", written, role), end
    return Subject(speaker, "thing", written, tokens=owned), end


def _may_name(role: str, word: str) -> bool:
    """Whether a word in lower case after "my dog" or "my sister" is a name, and not as in "my dog walker"."""
    return role != "family" and singular(word) not in _COMPOUNDS and word not in VERBS and not word.endswith("ing")


def _ends_subject(said: list[str], place: int) -> bool:
    if said[place - 1] in ("favorite", "'s", "of") or (said[place - 2] == "favorite" and said[place] == "shows"):
        return False
    if said[place] in VERBS and said[place + 1] in ("is", "are") and VERBS[said[place]][1] != "past":
        return False
    plural = said[place - 1].endswith("s") or said[place - 1] == "children"
    return _is_verb(said, place) or (plural and is_role(said[place - 1]) and said[place] in VERBS)


def _role_at(tokens: list[Token], place: int) -> str:
    role = role_of(tokens[place].word)
    return "best_friend" if role == "friend" and place and tokens[place - 1].word == "best" else role


def mentions(text: str, tokens: list[Token], speaker: str) -> Iterator[tuple[Claim | None, Subject | None]]:
    """What "my sister Maja" or "my two dogs" takes for granted, and whom it brings up."""
    for start, token in enumerate(tokens):
        if token.word not in OWN:
            continue
        if "allerg" in text:
            yield from ((claim, None) for claim in mentioned_allergies(text, tokens, start))
        place = _owned_word(tokens, start)
        if place is None:
            continue
        word = tokens[place].word
        role = _role_at(tokens, place)
        written = text[token.start : tokens[place].end]
        name = _name_beside(text, tokens, start, place) if is_role(word) and singular(word) == word else None
        if name:
            claim = Claim("holds", f"has_{role}", name, f"{written[0].upper()}{written[1:]} is {name}", speaker)
            yield claim, Subject(name, "person", name, role)
            continue
        first = start + 1 + (tokens[start + 1].word in ("current", "own", "other"))
        value = text[tokens[first].start : tokens[place].end]
        news = singular(word) in RELATIVES or singular(word) in PETS or singular(word) in BELONGINGS
        article = "" if singular(word) != word else "an " if value[0] in "aeiou" else "a "
        category = "relationships" if is_role(word) else "profile"
        claim = Claim("holds", "has", value, f"I have {article}{value}", speaker, category)
        person = Subject(f"{speaker}'s {role.replace('_', ' ')}", "person", written, role) if is_role(word) else None
        yield claim if news else None, person


def _owned_word(tokens: list[Token], start: int) -> int | None:
    """The place of the person, pet or belonging that "my" leads to, if it is the head of its phrase."""
    for place in range(start + 1, min(start + 5, len(tokens))):
        word = tokens[place].word
        if word in _PAST_TIES or not word[0].isalnum() or word == "favorite":
            return None
        if word in FUNCTION_WORDS and word != "own":
            return None
        if not (is_role(word) or singular(word) in BELONGINGS):
            continue
        follows = tokens[place + 1] if place + 1 < len(tokens) else None
        if follows is None or not follows.word[0].isalnum() or follows.word in _NOT_NAMES:
            return place
        if not is_role(follows.word):
            named = follows.capital or follows.word in GIVEN_NAMES or singular(word) in PEOPLE - {"baby", "family"}
            after = tokens[place + 2].word if place + 2 < len(tokens) else ""
            named = named or (_may_name(word, follows.word) and VERBS.get(after, ("", "base"))[1] == "s")
            return place if named or VERBS.get(follows.word, ("", "base"))[1] in ("s", "past") else None
    return None


def _name_beside(text: str, tokens: list[Token], start: int, place: int) -> str | None:
    said = [token.word for token in tokens] + ["", "", "", "", ""]
    if said[place] == "family" or (tokens[place].capital and said[place] in PETS):
        return None
    first = place + 1 + (said[place + 1] in (",", "named", "called", "("))
    bare = said[first] not in VERBS and (
        said[place + 1] == "named" or (first == place + 1 and _may_name(said[place], said[first]))
    )
    length = name_length(tokens, first, lower_case=bare and (said[place + 1] == "named" or _is_verb(said, first + 1)))
    if length and (said[place + 1] != "," or said[first + length] in (",", "")):
        return text[tokens[first].start : tokens[first + length - 1].end]
    if start == 2 and said[1] == "," and said[place + 1] == "," and name_length(tokens, 0) == 1:
        return text[tokens[0].start : tokens[0].end]
    return None
