"""Finds the few places in a text that could hold a date.

This runs on every message inside a write, so it works on whole byte strings and never loops over the words.
"""

import re
import string
from itertools import islice
from typing import NamedTuple

from erstwhile._text.dates import vocabulary as english

_MAX_PLACES_PER_CLUE = 64
_MAX_LOOKS_PER_CLUE = 1024

# Letters stay, every digit becomes 0, and the rest becomes a space, so that split() gives words and shapes of numbers.
SHAPES = bytes(c if chr(c) in string.ascii_lowercase else 48 if chr(c) in string.digits else 32 for c in range(256))
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")
_JOINED_DIGITS = re.compile(rb"0(?:/0|-00?-0|\.00?\.00| may\b)")


def encoded(*groups: str) -> frozenset[bytes]:
    return frozenset(word.encode() for group in groups for word in group.split())


class _Company(NamedTuple):
    """A common word is worth a look only with one of `before` within `reach` words, or with one of `after` next."""

    before: frozenset[bytes]
    reach: int
    after: frozenset[bytes]


_LEADS = encoded(*english.DIRECTIONS, *english.PARTS)
_ORDINALS = encoded("0st 0nd 0rd 0th 00st 00nd 00rd 00th")
_NUMBERS = _ORDINALS | encoded("0 00 0000")
_BEFORE_NAME = _LEADS | _NUMBERS | encoded(*english.PREPOSITIONS, "of for over to")
_MEASURING = encoded("back from after before")
_BEFORE_DAY = encoded(
    "s king mlk jr groundhog presidents patricks earth workers mothers fathers memorial canada independence bastille",
    "labor columbus veterans remembrance boxing year years may other first last",
)
_COMPANY = {
    word: company
    for words, company in [
        (encoded(*english.UNITS), _Company(_LEADS | encoded("in within"), 5, _MEASURING)),
        (
            encoded("week month quarter year"),
            _Company(_LEADS | encoded("in within new rest"), 4, _MEASURING | encoded("of")),
        ),
        (
            encoded("minute minutes min mins hour hours hr hrs"),
            _Company(encoded("in within last past next"), 3, encoded("from")),
        ),
        (encoded("day"), _Company(_BEFORE_DAY | encoded("in"), 2, _MEASURING)),
        (encoded("weekend"), _Company(_LEADS | encoded("the"), 1, encoded("of in"))),
        (encoded("morning afternoon evening night"), _Company(encoded("this last other"), 1, encoded("before"))),
        (encoded(*english.SEASONS), _Company(_BEFORE_NAME, 2, encoded("0000"))),
        (
            encoded("may sun sat"),
            _Company(_BEFORE_NAME - encoded("0"), 1, _NUMBERS | encoded("to the twenty", *english.ORDINALS)),
        ),
        (_ORDINALS, _Company(encoded("the"), 1, encoded("of"))),
        (encoded("h0"), _Company(frozenset(), 1, encoded("0000"))),
        (encoded("date"), _Company(encoded("to"), 1, frozenset())),
        (encoded(*(f"{day}s" for day in english.WEEKDAYS)), _Company(frozenset(), 1, encoded("from"))),
    ]
    for word in words
}
_CLUES = frozenset(_COMPANY) | encoded(
    *english.NAMED_DAYS,
    *english.MONTHS,
    *english.WEEKDAYS,
    "ago 0000 0000s 00s q0 ytd eod christmas xmas easter halloween thanksgiving juneteenth valentine valentines",
    "hogmanay pentecost mardi cinco eve",
)


def places(folded: str) -> list[int]:
    """Where a word or number stands that some date could not do without."""
    raw = folded.encode()
    shapes = b" %b " % raw.translate(SHAPES)
    found = []
    for clue in _CLUES.intersection(shapes.split()):
        needle, company, at = b" %b " % clue, _COMPANY.get(clue), -1
        for _ in range(_MAX_PLACES_PER_CLUE if company is None else _MAX_LOOKS_PER_CLUE):
            if (at := shapes.find(needle, at + 1)) < 0:
                break
            if (
                company is None
                or not company.before.isdisjoint(shapes[max(0, at - 32) : at].split()[-company.reach :])
                or not company.after.isdisjoint(shapes[at + len(needle) : at + len(needle) + 8].split()[:1])
            ):
                found.append(at)
    if b"0" in shapes:
        joined = _JOINED_DIGITS.finditer(raw.translate(_DIGITS_AS_ZERO))
        found += [digits.start() for digits in islice(joined, _MAX_PLACES_PER_CLUE)]
    return sorted(found)
