"""Moves the ends of a statement or a value to where a phrase ends. The network marks tokens, and often stops short."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Final

from erstwhile._facts.statement import TextSpan
from erstwhile._text.words import UNSPACED_LETTERS

_WORDS_IN_A_REMARK: Final = 3
_WORDS_IN_A_REQUEST: Final = 10
"""A statement that is this few words short of its clause's end goes on to it."""
_LOOK_BACK_CHARS: Final = 80

_WORD: Final = r" (?:[^\s,.;:!?()]|(?<=\w)[,.:](?=\d)|(?<=[A-Z])\.(?=[A-Z]))++"
_STOP: Final = r"[,.;!?，。！？、]|$"
_NEXT_CLAUSE: Final = r" [-–—] | (?:and|but|so) (?:I|we|was|am|want|need|would|now)\b"
_REST_OF_REMARK: Final = re.compile(f"((?:{_WORD}){{1,{_WORDS_IN_A_REMARK}}}|[{UNSPACED_LETTERS}]{{1,6}})(?:{_STOP})")
_REST_OF_REQUEST: Final = re.compile(
    f"((?:{_WORD}){{0,{_WORDS_IN_A_REQUEST}}}?|[{UNSPACED_LETTERS}]{{1,6}})(?:{_STOP}|{_NEXT_CLAUSE})"
)
_AT_CLAUSE_END: Final = re.compile(f"{_STOP}|{_NEXT_CLAUSE}")
_AT_SENTENCE_END: Final = re.compile(r"(?<! and)(?<! but)(?<! or)(?:[!?]|\.(?!\.)|$)")
_HALF_CLAUSE: Final = re.compile(r",? (?:and|that|where|when|which|after|above|before)(?: [^\s,]+){0,3}$")
_LINKS: Final = "a|an|and|at|but|by|during|for|from|in|including|of|(?<!now )on|or|the|to|when|where|which|with"
_LOOSE_END: Final = re.compile(f"(?:,? (?:{_LINKS}|I|I'm|we))+$")
_QUOTES: Final = {'"': '"', "“": "”"}
_TITLE: Final = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|Prof|St)\.? ?$")
_LOOSE_START: Final = re.compile(r"(?:(?:and|or|of) )+(?=\S)")
_CAPITALS: Final = r"[A-Z][^\W_]+"
_ENDS_IN_A_NAME: Final = re.compile(rf"\b{_CAPITALS}$")
_REST_OF_NAME: Final = re.compile("(?: (?!I\\b|Im\\b|\\w+day\\b)[A-Z][a-z]+\\b(?!['’]))+")

_CLAUSE_LEADS: Final = (
    "and|but|so|or|as|since|because|if|when|where|while|after|before|until|though|although|now|then|how|why|what|like"
    "|ago|today|yesterday|time|day|night|morning|evening|week|weekend|month|year|way|thing|reason|moment|is|was|means?"
)
_THING_BEFORE: Final = re.compile(
    rf"(?<![\w'’])(?:an?|the|that|this|those|these|some) "
    rf"(?:(?!(?:{_CLAUSE_LEADS}|I|you|the|an?|that)\b)[\w$][^\s,.;:!?]* ){{1,4}}"
    r"(?:(?:that|which) )?$"
)
_RELATIVE_CLAUSE: Final = re.compile(r"(?:I|we)(?:['’]\w+)? ")

_SEPARATOR: Final = re.compile(r"[,&+/、，和跟与或とやも]|\b(?:and|n|n?or|[yeoi]|et|ou|ni|und|oder|en|и)\b")
_ONLY_SEPARATES: Final = re.compile(
    r"(?:[\s,&+/\"'“”‘’]|\b(?:and|n|n?or|plus|also|an?|the|my|our|some|to|\w+ of|of|in|on|at|for|with)\b)*+",
    re.IGNORECASE,
)
_DAY: Final = re.compile(r"\d\d?(?:st|nd|rd|th)")
_HAS_CONJUNCTION: Final = re.compile(r"[&+/]|\b(?:and|n|n?or|plus)\b", re.IGNORECASE)


def clause_end(text: str, end: int, limit: int, *, is_remark: bool) -> int:
    """Where the clause stops that goes on after `end`, if that is soon, and no later than `limit`."""
    rest = (_REST_OF_REMARK if is_remark else _REST_OF_REQUEST).match(text, end)
    return rest.end(1) if rest and rest.end(1) <= limit else end


def without_half_clause(text: str, start: int, end: int) -> int:
    """Leaves out a last clause of which there are only the first words, as in "a course where the speaker"."""
    half = _HALF_CLAUSE.search(text, start, end)
    if half and not _AT_CLAUSE_END.match(text, end):
        end = half.start()
    return _without_loose_end(text, start, end)


def clause_start(text: str, start: int, limit: int) -> int:
    """Without "a coat" before it, "I bought in Oslo" says nothing."""
    if not _RELATIVE_CLAUSE.match(text, start):
        return start
    thing = _THING_BEFORE.search(text, max(start - _LOOK_BACK_CHARS, limit), start)
    return thing.start() if thing else start


def _without_loose_end(text: str, start: int, end: int) -> int:
    """A sentence can end in "vitamin a", "type I" or "the town I live in", and then nothing is missing."""
    loose = None if _AT_SENTENCE_END.match(text, end) else _LOOSE_END.search(text, start, end)
    return loose.start() if loose else end


def whole_value(text: str, value: TextSpan, limit: int) -> TextSpan:
    """With all of a name such as "Napa Valley", and no linking word at either end."""
    start, end = value
    if _ENDS_IN_A_NAME.search(text, start, end) and (rest := _REST_OF_NAME.match(text, end)) and rest.end() <= limit:
        end = rest.end()
    if text[start] == "." and (title := _TITLE.search(text, max(start - 5, 0), start)):
        start = title.start()
    if text[start] in _QUOTES and (close := text.find(_QUOTES[text[start]], start + 1, limit + 1)) >= end:
        end = close + 1
    if loose := _LOOSE_START.match(text, start, end):
        start = loose.end()
    trimmed = _without_loose_end(text, start, end)
    return start, trimmed if text[start:trimmed].strip() else end


def is_between_items(gap: str) -> bool:
    return len(gap.split()) <= 4 and _SEPARATOR.search(gap) is not None


def is_plain_list(text: str, values: Sequence[TextSpan]) -> bool:
    """Whether any item can stand in the place of all, in English. Those of "Ely, England" are one place."""
    gaps = [text[first[1] : second[0]] for first, second in pairwise(values)]
    is_place = not any(map(_HAS_CONJUNCTION.search, gaps)) and len(values) == 2 and text[values[1][0]].isupper()
    has_days = any(_DAY.fullmatch(text, *value) for value in values)
    return all(map(_ONLY_SEPARATES.fullmatch, gaps)) and not is_place and not has_days
