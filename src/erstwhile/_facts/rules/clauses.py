"""Cuts a sentence into clauses, with or without punctuation, and keeps those that assert something."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Final

from erstwhile._facts.rules.grammar import (
    ADVERBS,
    COORDINATORS,
    DETERMINERS,
    FINITE,
    FUNCTION_WORDS,
    INTERJECTIONS,
    OWN,
    PREPOSITIONS,
    QUESTION_WORDS,
    SELF,
    SUBJECTS,
    SUBORDINATORS,
    TIME_WORDS,
    VERBS,
    words,
)
from erstwhile._facts.rules.tokens import Token
from erstwhile._facts.rules.vocabulary import PEOPLE

PAUSES: Final = frozenset(",:()—–-*")
_JOINS: Final = PAUSES | COORDINATORS | SUBORDINATORS | words("so then since as that")
_OPENERS: Final = INTERJECTIONS | words("update news sure")
_CONDITIONS: Final = words("if unless whether")
_UNREAL: Final = words("""
    wish wished imagine imagined suppose supposing assume assuming pretend pretending dreamt dreamed hope hoping doubt
    said says say saying claims claimed thinks believes told tells asked asks wrote writes wonder wondering lied rumour
    rumor hypothetically assumes assumed reckons suspects insists pretends pretended
""")
_OPINIONS: Final = words("think believe true like mean sure")
_ASKED: Final = words("you u ya i we it there he she they that this your anyone")
_REASONS: Final = PAUSES | words("because since as cause but")
_NOUN_LIKE: Final = words("""
    fish dance work cook book camp paint plant design exercise travel water drink order shop tour train coach garden
    bike kayak surf ski skate sleep research practice experience help change date name act sign score sound support
    love care fear hope dream rest use end head land mind figure focus chat return offer schedule upgrade repair
""")
_MAY_OPEN: Final = SUBJECTS | SUBORDINATORS | FINITE | OWN | {"what", "how", "his", "her", ""}
_PLAIN: Final = FUNCTION_WORDS | TIME_WORDS


@dataclass(slots=True)
class Clause:
    tokens: list[Token]
    link: str
    """The word or mark that joins it to the clause before, if any."""
    shares_subject: bool = False
    """Its subject is that of the clause before: "I live in Oslo and work at Klarna"."""
    conditional: bool = False
    before: Token | None = None
    """The word just before it, when nothing joins them: "the bank I work at"."""
    earlier: list[Token] = field(default_factory=list)
    """The words since the start of the clause before."""
    end: int = 0
    """Where in the text it ends, with any relative clause that follows."""


def assertions(tokens: list[Token], mark: str) -> list[Clause]:
    """The clauses that the speaker holds to be true: no question, condition, wish or reported speech."""
    clauses = _split(tokens)
    _take_in_relatives(clauses, is_punctuated=bool(mark.strip()) and tokens[0].capital)
    conditional = any(clause.link in _CONDITIONS for clause in clauses)
    kept: list[Clause] = []
    asked = False
    for clause in clauses:
        said = [token.word for token in clause.tokens]
        if clause.link in _CONDITIONS and said[0] != "you":
            break
        if _is_question(said, clause):
            asked = True
        elif not asked or (clause.link in _REASONS and (said[0] in SELF or said[0] in OWN)):
            clause.conditional = conditional
            kept.append(clause)
        if _opens_unreal(said):
            break
    if mark == "?" and not asked and kept and kept[-1] is clauses[-1] and not _ends_with_tag(tokens):
        kept.pop()
    return kept


def _take_in_relatives(clauses: list[Clause], *, is_punctuated: bool) -> None:
    """Without "that I bought in Rome", "I love the coat" says little."""
    later: Clause | None = None
    for clause in reversed(clauses):
        is_relative = later and (later.link in ("that", "who", "where") or (later.before and is_punctuated))
        clause.end = later.end if later and is_relative else clause.tokens[-1].end
        later = clause


def _ends_with_tag(tokens: list[Token]) -> bool:
    """Whether only the last words ask: "I love jazz, and you?"."""
    return tokens[-1].word in ("you", "u", "yourself", "yours", "right", "remember") or any(
        token.word in ("any", "anything") and before.word in PAUSES for before, token in pairwise(tokens)
    )


def _opens_unreal(said: list[str]) -> bool:
    if not _UNREAL.isdisjoint(said[-3:]):
        # "I told you" stands by what follows. What was told to others may be anything.
        is_restated = said[-1] in ("said", "say", "told") or said[-2:] in (["told", "you"], ["told", "u"])
        return not (said[0] in SELF and is_restated and "not" not in said and "never" not in said)
    if said[-1] == "thought" and len(said) > 1:
        return True
    return said[-1] in _OPINIONS and ("not" in said or said[0] in ("you", "they", "people"))


def _is_question(said: list[str], clause: Clause) -> bool:
    first = said[0]
    if first in FINITE:
        if clause.link in ("which", "who") and len(clause.earlier) > 2 and said[1:2] not in (["you"], ["it"], []):
            return False
        if clause.shares_subject or len(said) == 1:
            return len(said) == 1
        return said[1] in _ASKED or said[1] in OWN or first in ("is", "are", "does", "should", "would", "could")
    return first in QUESTION_WORDS or (clause.link in QUESTION_WORDS and clause.before is None and first in FINITE)


def _split(tokens: list[Token]) -> list[Clause]:
    said = [token.word for token in tokens] + ["", "", ""]
    clauses: list[Clause] = []
    start, opened, shares = 0, 0, False
    for place in range(1, len(tokens) + 1):
        if said[place] not in _MAY_OPEN and said[place - 1] not in _JOINS:
            continue
        opens = _opens(said, tokens, place) if place < len(tokens) else "subject"
        if not opens:
            continue
        first, last = start, place
        while first < last and (said[first] in _JOINS or said[first] in _OPENERS) and not _asks(said, first):
            if said[first : first + 2] == ["no", "longer"]:
                break
            first += 1
        while last > first and said[last - 1] in _JOINS and (place < len(tokens) or not said[last - 1].isalpha()):
            last -= 1
        if first < last:
            link = _link(said, first)
            before = tokens[first - 1] if clauses and not link else None
            earlier = tokens[opened:first]
            clauses.append(Clause(tokens[first:last], link, shares and bool(clauses), before=before, earlier=earlier))
            opened = first
        start, shares = place, opens == "verb"
    return clauses


def _link(said: list[str], first: int) -> str:
    joins = []
    while first and said[first - 1] in _JOINS:
        first -= 1
        joins.append(said[first])
    return next((word for word in joins if word in _CONDITIONS), joins[0] if joins else "")


def _asks(said: list[str], place: int) -> bool:
    return said[place] in QUESTION_WORDS and (said[place + 1] in FINITE or said[place + 1] == "about") and not place


def _opens(said: list[str], tokens: list[Token], place: int) -> str:
    """Whether a clause starts here with its "subject", with its "verb", or not at all."""
    word, previous = said[place], said[place - 1]
    if word in SUBJECTS:
        return "subject" if _pronoun_opens(said, place) else ""
    if (word == "while" and previous in ("a", "little")) or (word == "where" and previous in ("is", "'s")):
        return ""
    if word in SUBORDINATORS or word in ("what", "how"):
        return "subject" if word not in ("what", "how", "though") or previous in _JOINS or _inverts(said, place) else ""
    if word in FINITE and said[place + 1] in ("you", "u"):
        return "" if previous in SUBJECTS or previous in QUESTION_WORDS or said[place - 2] == "how" else "subject"
    if word in OWN or word in ("his", "her"):
        return "subject" if previous not in PREPOSITIONS and _phrase_opens(said, place) else ""
    return _opens_after_join(said, tokens, place) if previous in _JOINS else ""


def _opens_after_join(said: list[str], tokens: list[Token], place: int) -> str:
    word, previous = said[place], said[place - 1]
    if previous == "," and _is_apposition(said, tokens, place):
        return ""
    if word in FINITE and said[place + 1] in _ASKED and said[place + 1] not in ("it", "that", "this"):
        return "subject"
    if previous in ("and", ",", "but", "then", "so") and not tokens[place].capital and _verb_opens(said, place):
        return "verb"
    is_subject = word in ("the", "that", "this") or (tokens[place].capital and word not in _PLAIN)
    return "subject" if is_subject and _finite_within(said, place + 1, 3) else ""


def _is_apposition(said: list[str], tokens: list[Token], place: int) -> bool:
    """At either comma of "my sister, Maja, works", or the second of "Maja, my sister, works"."""
    if said[place - 2] in PEOPLE:
        return (tokens[place].capital and said[place + 1] == ",") or (said[place - 4] == "," and said[place - 3] in OWN)
    return place > 4 and said[place - 3] == "," and said[place - 4] in PEOPLE and tokens[place - 2].capital


def _inverts(said: list[str], place: int) -> bool:
    return said[place + 1] in FINITE or said[place + 1] == "about"


def _pronoun_opens(said: list[str], place: int) -> bool:
    word, previous = said[place], said[place - 1]
    if previous == "where" and place > 1 and said[place - 2] in ("is", "'s"):
        return False
    if previous in FINITE and (place == 1 or said[place - 2] in _JOINS or said[place - 2] in QUESTION_WORDS):
        return False
    if word == "i" and previous == "and" and place > 1:
        shared = said[place - 2] in PEOPLE and OWN & {said[max(place - 3, 0)], said[max(place - 4, 0)]}
        alone = place == 2 and said[0] not in _PLAIN
        return not (alone or (shared and (place <= 4 or said[place - 4] in _JOINS)))
    if word in ("you", "it", "there"):
        follows = said[place + 1]
        return previous not in FINITE and (follows in FINITE or (previous in _JOINS and follows in VERBS))
    return True


def _phrase_opens(said: list[str], place: int) -> bool:
    previous = said[place - 1]
    if said[max(place - 2, 0) : place] == ["me", "and"]:
        return False
    if previous in FINITE or (previous == "," and place == 2 and said[0] not in _PLAIN):
        return False
    if previous in _JOINS or previous in INTERJECTIONS or previous in ADVERBS:
        return _finite_within(said, place + 2, 5)
    if previous in VERBS and VERBS[previous][0] not in ("think", "guess", "know", "say", "hope", "wish", "mean"):
        return False
    return _finite_within(said, place + 2, 3)


def _finite_within(said: list[str], start: int, reach: int) -> bool:
    for word in said[start : start + reach]:
        if word in FINITE or word == "'s" or (word in VERBS and VERBS[word][1] in ("s", "past")):
            return True
        if word in SUBJECTS or word in PREPOSITIONS or word in SUBORDINATORS or word in COORDINATORS:
            return False
    return False


def _verb_opens(said: list[str], place: int) -> bool:
    while said[place] in ADVERBS or said[place] in ("no", "longer", "never"):
        place += 1
    word, follows = said[place], said[place + 1]
    if word in FINITE:
        return bool(follows)
    if word not in VERBS or VERBS[word][1] == "ing" or not follows or follows in _JOINS - {"as"}:
        return False
    if word == "last" or said[place + 2] in ("is", "are") or (follows == "by" and VERBS[word][1] == "past"):
        return False
    if word in _NOUN_LIKE or VERBS[word][1] == "s":
        likes = VERBS[word][0] in ("love", "like", "hate", "enjoy", "play")
        return likes or follows in DETERMINERS or follows in ("at", "as", "for", "in", "to")
    return True
