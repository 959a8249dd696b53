"""What kind of turn a message is, as far as its wording shows. The cues are for English; other text has few."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import compress, count

# Cues are sought in the start of a message: the rest of a long one is seldom the speaker's own words.
_CHARS_READ = 1500
_WORDS_READ = 300


class Cue(IntEnum):
    """Bits of a stored entry, so the values never change."""

    NOT_A_PERSON = 1 << 0
    FIRST_PERSON = 1 << 1
    TIME = 1 << 3
    NUMBER = 1 << 5
    NAME = 1 << 6
    QUESTION = 1 << 7
    ENDS_IN_QUESTION = 1 << 8
    PREFERENCE = 1 << 9
    INSTRUCTION = 1 << 10
    CONSTRAINT = 1 << 11
    DIET = 1 << 12
    NEWS = 1 << 13
    CHANGE = 1 << 14


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_BY_WORD = {
    Cue.FIRST_PERSON: word_set("i i'm im i've ive i'd i'll me my mine myself we we're we've our ours us"),
    Cue.TIME: word_set(
        """yesterday today tomorrow tonight ago last next recently lately since week weeks weekend month months year
        years morning night monday tuesday wednesday thursday friday saturday sunday january february march april june
        july august september october november december summer winter"""
    ),
    Cue.NUMBER: word_set("two three four five six seven eight nine ten twelve twice dozen hundred first second third"),
    Cue.PREFERENCE: word_set("prefer prefers preferred preference favorite favourite fave dislike hate always never"),
    Cue.CONSTRAINT: word_set(
        """wheelchair asthma pregnant disability disabled colorblind colourblind dyslexic dyslexia arthritis epilepsy
        migraines phobia claustrophobic seasick allergic allergy allergies"""
    ),
    Cue.DIET: word_set(
        """allergic allergy allergies intolerant intolerance vegan vegetarian pescatarian celiac coeliac gluten lactose
        kosher halal diabetic diabetes keto sober teetotal anaphylaxis anaphylactic epipen"""
    ),
    Cue.NEWS: word_set("btw recently finally"),
    Cue.CHANGE: word_set("now moved switched changed anymore rescheduled postponed updated quit"),
}
_BY_PAIR = {
    **{("i", verb): Cue.PREFERENCE for verb in ("love", "like", "enjoy", "adore", "avoid", "only", "usually")},
    **{("really", verb): Cue.PREFERENCE for verb in ("love", "like", "enjoy", "into")},
    **{(denial, verb): Cue.PREFERENCE for denial in ("don't", "not") for verb in ("like", "enjoy")},
    **{
        (denial, verb): Cue.DIET for denial in ("don't", "can't", "cannot", "not", "never") for verb in ("eat", "drink")
    },
    **{(word, "of"): Cue.CONSTRAINT for word in ("afraid", "scared", "terrified", "fear")},
    **{(denial, verb): Cue.CONSTRAINT for denial in ("don't", "can't") for verb in ("drive", "swim", "walk", "afford")},
    ("i", "can't"): Cue.PREFERENCE,
    ("i'd", "rather"): Cue.PREFERENCE,
    ("fan", "of"): Cue.PREFERENCE,
    ("tight", "budget"): Cue.CONSTRAINT,
    ("guess", "what"): Cue.NEWS,
    ("i", "just"): Cue.NEWS,
    ("speaking", "of"): Cue.NEWS,
    ("no", "longer"): Cue.CHANGE,
}
_INSTRUCTION = re.compile(
    r"(?:^|[.!,:\n] ?)(?:please |and )?(?:always|never|whenever|don't ever|do not ever|remember (?:to|that)|call me"
    r"|keep (?:your|all|the) (?:answers|replies|responses)|(?:reply|respond|answer) (?:only )?in|stop using)\b"
    r"|from now on|going forward|want you to (?:always|never)"
)
_INSTRUCTION_WORDS = word_set("always never whenever ever remember call keep reply respond answer stop now forward")
# A pattern that starts with the capital is tried at few places.
_NAME = re.compile(r'[A-Z](?=[a-z])(?:(?<=[a-z] .)|(?<=[a-z] ["“].))')
_DIGIT = re.compile(r"[0-9]")
_OF_WORD = {
    word: sum(cue for cue, listed in _BY_WORD.items() if word in listed)
    for words in _BY_WORD.values()
    for word in words
}
_LISTED = frozenset(_OF_WORD) | _INSTRUCTION_WORDS
_PAIR_ENDS = frozenset(second for _, second in _BY_PAIR)
_QUESTION_MARKS = ("?", "？", "؟")


def cues_of(role: str, text: str, words: Sequence[str]) -> int:
    marks = _punctuation(text)
    if role != "user":
        return marks | Cue.NOT_A_PERSON
    text, words = text[:_CHARS_READ], words[:_WORDS_READ]
    cues, present = marks, _LISTED.intersection(words)
    for word in present:
        cues |= _OF_WORD.get(word, 0)
    for place in compress(count(), map(_PAIR_ENDS.__contains__, words[1:])):
        cues |= _BY_PAIR.get((words[place], words[place + 1]), 0)
    lower = text.lower()
    if not _INSTRUCTION_WORDS.isdisjoint(present) and _INSTRUCTION.search(lower):
        cues |= Cue.INSTRUCTION
    if "by the way" in lower:
        cues |= Cue.NEWS
    return cues | (Cue.NAME if _NAME.search(text) else 0) | (Cue.NUMBER if _DIGIT.search(text) else 0)


def _punctuation(text: str) -> int:
    ending = text[-200:].rstrip()
    if ending.endswith(_QUESTION_MARKS):
        return Cue.QUESTION | Cue.ENDS_IN_QUESTION
    return Cue.QUESTION if any(map(ending.__contains__, _QUESTION_MARKS)) else 0
