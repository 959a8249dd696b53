"""Clauses inside other clauses. "I think I'm lost" asserts; "make sure I get it" and "as I explore" do not."""

from typing import Final

from erstwhile._facts.rules.clauses import Clause
from erstwhile._facts.rules.grammar import (
    ADVERBS,
    DETERMINERS,
    FINITE,
    FUNCTION_WORDS,
    INTERJECTIONS,
    PERIODS,
    PREPOSITIONS,
    TIME_WORDS,
    words,
)
from erstwhile._facts.rules.predicate import Predicate
from erstwhile._facts.rules.tokens import Token
from erstwhile._facts.rules.vocabulary import OCCASIONS

_TRANSPARENT: Final = (ADVERBS | INTERJECTIONS | PERIODS | TIME_WORDS) - words("sure once time times while") | words("""
    think guess know mean believe remember realized realised noticed glad happy lucky excited thrilled proud afraid
    admit forget mention mentioned say said news add note
""")
_OF_TIME_OR_PURPOSE: Final = words("when whenever while as where until before after once")
_FRONTING: Final = PREPOSITIONS | TIME_WORDS | {"this", "come", "early", "late"}
_ASKING: Final = words("how what why whether whom")
_STATIVE: Final = words("be have live work love like hate enjoy prefer")


def is_asserted(clause: Clause, predicate: Predicate, *, run_on: bool) -> bool:
    """`run_on` says that the writer leaves out punctuation, so that a clause may start anywhere."""
    joined = clause.before.word if clause.before else clause.link
    if joined in _ASKING or (joined == "who" and clause.tokens[0].word in ("i", "we")):
        return False
    if joined in _OF_TIME_OR_PURPOSE:
        return predicate.done or (joined == "as" and predicate.verb in _STATIVE)
    if joined == "which" and clause.tokens[0].word == "is":
        return True
    if joined in ("that", "which"):
        earlier = [token.word for token in clause.earlier if token.word != joined]
        return joined == "that" and (
            not earlier or earlier[-1] in _TRANSPARENT or "told" in earlier or earlier[-1] == "is"
        )
    if clause.before is None or joined in _TRANSPARENT or joined[0].isdecimal() or not joined[0].isalpha():
        return True
    if joined in ("sure", "ensure"):
        return False
    is_fronted = clause.earlier[0].word in _FRONTING and len(clause.earlier) < 5
    return bool(predicate.rest) and (run_on or is_fronted or (clause.before.capital and predicate.verb in _STATIVE))


def antecedent(clause: Clause, predicate: Predicate) -> list[Token]:
    """The noun phrase that is the missing object of a relative clause: "the concert I went to"."""
    if clause.before is None and clause.link not in ("that", "which"):
        return []
    if (
        predicate.intent
        or predicate.negated
        or predicate.progressive
        or not (predicate.done or predicate.verb in _STATIVE)
    ):
        return []
    said = [token.word for token in predicate.rest] + ["", ""]
    gap = int(said[0] in ("to", "at", "for", "in", "on", "with"))
    follows = said[gap]
    if follows and not (follows in PREPOSITIONS or follows in FINITE or follows in TIME_WORDS or follows in ADVERBS):
        return []
    noun = [token for token in clause.earlier if token.word not in ("that", "which")][-5:]
    start = next((place for place in reversed(range(len(noun))) if noun[place].word in DETERMINERS), None)
    if start is None and 0 < len(noun) < 4 and noun[-1].word in OCCASIONS:
        return noun
    if start is None or predicate.verb == "be" or noun[-1].word in _TRANSPARENT:
        return []
    body = noun[start + 1 :]
    return (
        noun[start:]
        if body and all(token.word not in FUNCTION_WORDS and token.word[0].isalnum() for token in body)
        else []
    )


def with_object(predicate: Predicate, noun: list[Token]) -> None:
    rest = predicate.rest
    end = next((place for place, token in enumerate(rest) if token.word in FINITE), len(rest))
    stranded = len(rest) == 1 or (len(rest) > 1 and (rest[1].word in FUNCTION_WORDS or rest[1].word in TIME_WORDS))
    is_last = len(rest) == 1 or (len(rest) > 1 and (rest[1].word in FINITE or not rest[1].word[0].isalnum()))
    stranded = stranded or is_last
    gap = int(stranded and (rest[0].word in ("to", "at") or (is_last and rest[0].word in ("for", "in", "on", "with"))))
    predicate.rest = [*rest[:gap], *noun, *rest[gap:end]]
