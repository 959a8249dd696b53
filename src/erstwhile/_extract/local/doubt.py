"""Whether a claim is too doubtful to be a fact. The bar is low for a remark, and rises with a message's length.

A short message is mostly written to tell something, however sideways. A long request is full of half-thoughts and of
the task in hand.
"""

import re
from dataclasses import dataclass
from typing import Final

from erstwhile._facts.relations import HEALTH

# How sure of a statement the network must be.
_SURE_OF_OWN: Final = 0.03
"""For one in the first person, or in a message that surely changes something."""
_SURE_OF_BARE: Final = 0.15
_SURE_IF_SCANT: Final = 0.62
"""For one with no value, and for a message of a word or two."""
_SURE_OF_INSTRUCTION: Final = 0.6
"""A one-off request that is taken for a standing one would steer every later reply."""
_SURE_IF_LONG: Final = 0.93
_SURE_IF_PLAIN: Final = 0.7
_PLAIN_RELATION: Final = 0.97
"""For one in the first person whose relation is this clear, the bar rises less."""

# How sure it must be of a statement, its relation and its value together, unless it is English and told of "I".
_IN_ALL: Final = 0.04
_IN_ALL_OF_HEALTH_ABROAD: Final = 0.25
"""A false allergy would stand in every context."""
_HEALTH_OR_DIET: Final = (*HEALTH, "diet", "does_not_eat")

# Even in a remark, a statement that the network is unsure of must not be weak in another way too.
_UNSURE: Final = 0.5
_VAGUE_VALUE: Final = 0.08
_VAGUE_RELATION: Final = 0.3
_VERY_SLIGHT: Final = 0.8
_SURE_IF_UNPROMPTED: Final = 0.9
_RELATION_IF_UNPROMPTED: Final = 0.5
_SURE_IF_ASKED_ABOUT: Final = 0.85
"""Whoever asks how to stretch "my hamstrings" tells nothing of them."""

_WORDY: Final = 0.2
"""From so far up, what is slight, unclear, only mentioned or leans on other words is doubted too."""
_SLIGHT_IF_WORDY: Final = 0.4
_RELATION_IF_WORDY: Final = 0.5
_VALUE_IF_WORDY: Final = 0.7
_VITAL: Final = 0.85
"""The importance from which a mere mention is enough, as of an illness."""

# How sure it must be of what may only be about the task in hand.
_SURE_IN_A_TASK: Final = 0.6
_SURE_IN_A_TASK_IF_WEAK: Final = 0.9
_SURE_IN_A_TASK_ABROAD: Final = 0.3

_MENTION: Final = re.compile(r"(?:(?:at|in|of|on|to|with|for|from|the|an?|my|our|their|new) +)+(?:\S+ +)?", re.I)
_LEANS: Final = re.compile(r"\b(?:it|them|him|one)\b", re.IGNORECASE)
"""As in "I set it to 72 degrees"."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Signs:
    """What speaks for a claim and against it. Each of the first four is a probability."""

    of_statement: float
    of_relation: float
    of_value: float
    of_slight: float
    relation: str
    importance: float
    lead: str | None
    """Its words before its first value, if it has one."""
    length: float
    """Of its message: from 0 for a remark to 1 for a long request."""
    is_english: bool
    is_news: bool
    is_scant: bool
    is_answer: bool
    is_bare: bool
    """Nothing in its words makes it the speaker's."""
    is_asked: bool
    """It stands in a question."""
    is_lasting: bool
    """Its message has a word such as "always", which a request for one reply mostly lacks."""
    names_someone: bool
    is_guess: bool
    """What it is about was only said in an earlier turn."""


def is_doubtful(signs: Signs) -> bool:
    is_weak = signs.length > _WORDY and _is_weak_in_a_request(signs)
    return (
        is_weak
        or signs.is_guess
        or signs.of_statement < _least(signs)
        or signs.of_statement * signs.of_relation * signs.of_value < _least_in_all(signs)
        or _is_weak_anywhere(signs)
    )


def is_doubtful_in_a_task(signs: Signs) -> bool:
    # A recipe or a prescription is just what makes someone say "I'm vegan" or "allergic to penicillin".
    if signs.relation in _HEALTH_OR_DIET and signs.of_relation >= _PLAIN_RELATION and not _only_mentions(signs):
        return False
    if not signs.is_english:
        return signs.of_statement < _SURE_IN_A_TASK_ABROAD
    if signs.relation == "instruction" and not signs.is_lasting:
        return True
    is_weak = (
        (signs.is_bare and not signs.is_answer and not signs.is_news)
        or signs.relation == "instruction"
        or signs.of_relation < _RELATION_IF_WORDY
        or _only_mentions(signs)
    )
    return signs.of_statement < (_SURE_IN_A_TASK_IF_WEAK if is_weak else _SURE_IN_A_TASK)


def _least(signs: Signs) -> float:
    least = _SURE_OF_BARE if (signs.is_bare or not signs.is_english) and not signs.is_news else _SURE_OF_OWN
    if signs.lead is None or signs.is_scant:
        least = _SURE_IF_SCANT
    most = _SURE_IF_PLAIN if not signs.is_bare and signs.of_relation >= _PLAIN_RELATION else _SURE_IF_LONG
    least += (most - least) * (1 if signs.is_bare and signs.is_asked else signs.length)
    return max(least, _SURE_OF_INSTRUCTION) if signs.relation == "instruction" else least


def _least_in_all(signs: Signs) -> float:
    if signs.lead is None or (signs.is_english and not signs.is_bare):
        return 0
    return _IN_ALL_OF_HEALTH_ABROAD if signs.relation in _HEALTH_OR_DIET and not signs.is_english else _IN_ALL


def _is_weak_anywhere(signs: Signs) -> bool:
    if signs.is_news or not signs.is_english:
        return False
    # Search words and one-off commands look much like a terse fact.
    is_unprompted = signs.is_bare and not signs.is_answer and signs.of_statement < _SURE_IF_UNPROMPTED
    if is_unprompted and signs.is_scant:
        return True
    if is_unprompted and (signs.relation in ("name", "instruction") or signs.of_relation < _RELATION_IF_UNPROMPTED):
        return True
    if signs.is_asked and signs.is_bare and not signs.names_someone:
        return True
    if signs.is_asked and _only_mentions(signs) and signs.of_statement < _SURE_IF_ASKED_ABOUT:
        return True
    is_vague = signs.of_value < _VAGUE_VALUE or signs.of_relation < _VAGUE_RELATION
    return signs.of_statement < _UNSURE and (is_vague or signs.of_slight > _VERY_SLIGHT)


def _only_mentions(signs: Signs) -> bool:
    """Nothing but "my" or the like comes before its value, as with a sock drawer that a request is about."""
    return not signs.names_someone and _MENTION.fullmatch(signs.lead or "") is not None


def _is_weak_in_a_request(signs: Signs) -> bool:
    if signs.lead is None or signs.of_relation < _RELATION_IF_WORDY or signs.of_slight > _SLIGHT_IF_WORDY:
        return True
    if signs.is_bare and not signs.names_someone:
        return True
    if signs.importance >= _VITAL or not signs.is_english:
        return False
    return _only_mentions(signs) or _LEANS.search(signs.lead) is not None or signs.of_value < _VALUE_IF_WORDY
