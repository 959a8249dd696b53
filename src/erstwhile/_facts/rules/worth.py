"""Tells what is worth remembering from talk about the conversation, the listener or the world at large."""

from typing import Final

from erstwhile._facts.relations import role_in
from erstwhile._facts.rules.clauses import Clause
from erstwhile._facts.rules.grammar import FINITE, FUNCTION_WORDS, PERIODS, PREPOSITIONS, TIME_WORDS, words
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.vocabulary import PASSING_STATES, TALK_VERBS, TASK_WORDS, VAGUE

_EMPTY: Final = FUNCTION_WORDS | VAGUE | TASK_WORDS | PERIODS | TIME_WORDS | PASSING_STATES
_OF_STRANGERS: Final = words("""
    works_at works_as also_works_at also_works_as lives_in located_in likes dislikes plays also_plays studies studies_at
    speaks allergic_to comes_from diet age name marital_status
""")
_STRANGER_MESSAGE_CHARS: Final = 600
_POINTING: Final = words("that these those them it")


def is_about_task(reading: Reading, clause: Clause) -> bool:
    said, found = reading.said, reading.predicate
    if not TASK_WORDS.isdisjoint(said[:5]) or any(token.word in TASK_WORDS for token in reading.subject.tokens):
        return True
    if said and said[0] in FINITE and found.verb not in ("be", "have", "do"):
        return True
    return found.intent == "will" and reading.when is None and not _POINTING.isdisjoint(said)


def is_worth_keeping(reading: Reading) -> bool:
    """Whether a clause with no clear structure still tells something."""
    found = reading.predicate
    if found.verb in TALK_VERBS or not TASK_WORDS.isdisjoint(reading.said):
        return False
    if reading.said and reading.said[-1] in PREPOSITIONS and len(reading.said) < 3:
        return False
    return any(word not in _EMPTY and word[0].isalnum() for word in reading.said)


def may_concern_stranger(claim: Claim, reading: Reading) -> bool:
    """Of someone known only by name, a short message may tell the plain facts of life. More is likely a document."""
    if claim.subject is not None:
        return True
    if len(reading.text) > _STRANGER_MESSAGE_CHARS or claim.mode == "happened":
        return False
    return claim.relation in _OF_STRANGERS or role_in(claim.relation) is not None
