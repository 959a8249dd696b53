"""Splits a text into sentences, in linear time."""

import re

_CLOSERS = "\"'”’»)\\]*_」』）"
# The possessive quantifiers and the look-behind keep a long run of stops from being scanned once for each stop.
_BREAK = re.compile(
    rf"[.!?…؟।](?<![.!?…؟।].)[.!?…؟।]*+[{_CLOSERS}]*+(?=\s|$)|[。！？｡]++[{_CLOSERS}]*+|[\n\r\u2028\u2029]"
)
_NEXT_CHARACTER = re.compile(r"[ \t]{0,8}+[\"'“‘(]?(\S)")
_WORD_BEFORE = re.compile(r"[\w.]*$")
_LONGEST_ABBREVIATION = 8
_LONGEST_LIST_MARKER = 12
_LIST_MARKER = re.compile(r"[\s*#>(-]*(?:\d{1,3}(?:\.\d{1,2})*|[a-zA-Z]|[ivx]{2,4})")
_DOTTED = re.compile(r"(?:[a-z]{1,2}\.)+[a-z]")

_NEVER_LAST = frozenset(
    {"mr", "mrs", "ms", "mx", "dr", "prof", "rev", "fr", "capt", "lt", "sgt", "col", "gov", "mt", "vs", "cf"}
    | {"e.g", "i.e", "viz", "approx", "incl", "esp"}
)
_SOMETIMES_LAST = frozenset(
    {"etc", "inc", "ltd", "co", "corp", "jr", "sr", "dept", "univ", "ave", "rd", "blvd", "apt", "al", "est", "ft"}
    | {"jan", "feb", "mar", "apr", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec", "tue", "thu", "fri"}
    | {"oz", "lb", "lbs", "tsp", "tbsp", "min", "hr", "hrs", "yr", "yrs"}
)
_BEFORE_NUMBER = frozenset({"no", "nos", "fig", "vol", "p", "pp", "ch", "sec", "art", "ca"})
_TITLE_OR_STREET = re.compile(r"\b(?:[A-Z][a-z]+|\d+(?:st|nd|rd|th)) St$")


def split_sentences(text: str) -> list[str]:
    """The sentences in order, each a substring of the text without space around it. A line break always ends one."""
    sentences = []
    start = 0
    for stop in _BREAK.finditer(text):
        if text[stop.start()] in ".…!?" and not _ends_sentence(text, start, stop):
            continue
        if sentence := text[start : stop.end()].strip():
            sentences.append(sentence)
        start = stop.end()
    if rest := text[start:].strip():
        sentences.append(rest)
    return sentences


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    following = _NEXT_CHARACTER.match(text, stop.end())
    if following is None:
        return True
    mark, upcoming, at = stop.group(), following.group(1), stop.start()
    if mark in ("!", "?"):
        return True
    if mark != ".":
        # An ellipsis or a closing quote before a small letter is a pause: '"Why?" she asked.'
        return not upcoming.islower() or not mark.strip("!?")
    if at - start <= _LONGEST_LIST_MARKER and _LIST_MARKER.fullmatch(text, start, at):
        return False
    before = _WORD_BEFORE.search(text, max(start, at - _LONGEST_ABBREVIATION), at)
    written = before.group() if before else ""
    word = written.lower()
    if word == "st":
        return upcoming.isupper() and bool(_TITLE_OR_STREET.search(text, max(start, at - 24), at))
    if word in _NEVER_LAST or (len(word) == 1 and written.isupper() and written != "I" and upcoming != "I"):
        return False
    if word in _SOMETIMES_LAST or _DOTTED.fullmatch(word):
        return upcoming.isupper()
    return not (word in _BEFORE_NUMBER and upcoming.isdigit())
