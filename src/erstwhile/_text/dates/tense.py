"""Tells from the words around a date whether it lies behind or ahead."""

import re

from erstwhile._text.dates.periods import Tense
from erstwhile._text.dates.vocabulary import words

_REACH = 160
_WORD = re.compile(r"[a-z]+|'[a-z]+")
_SENTENCE_END = re.compile(r"[.!?;](?<!\b[dm]r\.)(?<!\bst\.)\s|\n")

_CLAUSE_END = re.compile(r"[,:]| but | so ")
_TITLE_WORD = re.compile(r"(?<=[a-z] )[A-Z][a-z]+ed\b")
_HABIT = words("usually typically normally generally often always annually")
_EVERY_TIME = (" mornings", " afternoons", " evenings", " nights", " every ", " each ")

_PAST = words(
    "was were wasn weren did didn had hadn been ago since went came got saw met took made bought ate drank ran won "
    "lost left found gave told said spoke wrote sent paid spent began broke brought built caught chose drove fell "
    "felt flew forgot grew heard held kept knew rode sang sat slept sold stood swam taught thought threw woke wore "
    "became done gone seen taken given written born drew led"
)
_FUTURE = words(
    "will 'll shall gonna wanna plan plans planning hope hoping want wants need needs let should must can could "
    "would due upcoming coming remind please intend expect expecting forward tomorrow next deadline"
)
_PRESENT = words("am 'm is are 're 's have has do does starts begins ends opens leaves arrives see meet")
# After a present "be" or "have" these describe what lies ahead: "it is scheduled for Friday".
_ARRANGED = words("scheduled booked planned expected supposed invited excited thrilled arranged reserved slated")
_NOT_PAST = words("need speed feed indeed proceed succeed exceed hundred breed seed united interested tired")
_BEFORE_ADJECTIVE = words("a an the my our your his her their be get getting being very so some of with for in on")
_BOOKING = _ARRANGED | words("rescheduled postponed moved set bought got")
_SETTING_OUT = words("starting moving leaving flying heading going seeing meeting signing picking joining")
_INTENTION = re.compile(
    r"\b(?:will|gonna|plan(?:s|ning)?|hop(?:e|ing)|let's|due|be (?:back|there|home)|(?:am|is|are) \w+ing)\b"
    r"|'ll\b|'(?:m|re|s) \w+ing\b|\b(?:see you|remind me|starts|leaves?|moving)\b"
)


def _sentence_before(folded: str, start: int) -> str:
    return _SENTENCE_END.split(folded[max(0, start - _REACH) : start])[-1]


def intends(folded: str, start: int) -> bool:
    """Whether the sentence so far says outright that something is going to happen."""
    return _INTENTION.search(_sentence_before(folded, start)) is not None


def is_habit(folded: str, start: int, end: int) -> bool:
    """Whether a weekday or month is meant as every one: "I usually swim on Friday", "on Friday mornings"."""
    if folded.startswith(_EVERY_TIME, end):
        return True
    clause = _CLAUSE_END.split(_sentence_before(folded, start))[-1]
    return not _HABIT.isdisjoint(clause.split())


def tense_at(text: str, folded: str, start: int, end: int) -> Tense:
    """The tense of the nearest verb before `folded[start:end]` in its sentence, or else of the first one after."""
    sentence = _sentence_before(folded, start)
    before = _WORD.findall(sentence)
    # A capital shows a name or title: "I'm making Roasted Vegetable Soup on Sunday".
    named = (
        {word.lower() for word in _TITLE_WORD.findall(text, start - len(sentence), start)} if "ed " in sentence else ()
    )
    if before[-1:] == ["for"] and not _BOOKING.isdisjoint(before):
        return "future"
    if _leaves_out_i_am(sentence, before):
        return "future"
    for n in reversed(range(len(before))):
        if before[n] not in named and (tense := _tense_of(before, n)) != "unknown":
            return tense
    after = _WORD.findall(_SENTENCE_END.split(folded[end : end + _REACH], maxsplit=1)[0])
    for n in range(len(after)):
        if (tense := _tense_of(after, n)) != "unknown":
            return tense
    return "unknown"


def _leaves_out_i_am(sentence: str, before: list[str]) -> bool:
    """Whoever writes "got the keys, moving in on Friday" has dropped the subject of both clauses."""
    *earlier, last = map(_WORD.findall, _CLAUSE_END.split(sentence))
    if not (any(earlier) and last and last[0] in _SETTING_OUT and _tense_of(before, 0) == "past"):
        return False
    return all(_tense_of(last, n) != "past" for n in range(len(last)))


def _tense_of(sentence: list[str], n: int) -> Tense:
    word, previous = sentence[n], sentence[n - 1] if n else ""
    if word in _FUTURE:
        return "future"
    if word in _PAST:
        return "future" if previous == "be" else "past"
    if word.endswith("ed") and len(word) > 3 and word not in _NOT_PAST and previous not in _BEFORE_ADJECTIVE:
        return "future" if word in _ARRANGED and not _PRESENT.isdisjoint(sentence[max(0, n - 2) : n]) else "past"
    if word in _PRESENT:
        # "Did you see" is past, and the "'s" of "Maja's party" is no verb.
        if word == "'s" and previous not in ("it", "he", "she", "that", "there", "what", "let"):
            return "unknown"
        return "past" if not {"did", "didn"}.isdisjoint(sentence[max(0, n - 3) : n]) else "future"
    return "unknown"
