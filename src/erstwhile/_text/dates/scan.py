"""Finds the few places in a text that could hold a date, and runs the grammar only there.

This runs on every message inside a write, so the search uses only operations that work on whole byte strings.
"""

import re
import string
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo

from erstwhile._text.dates.grammar import OPENERS, expression
from erstwhile._text.dates.periods import midnight
from erstwhile._text.dates.reader import PADDING, TOKEN, Found, Reader
from erstwhile._text.dates.vocabulary import (
    DIRECTIONS,
    MONTHS,
    NAMED_DAYS,
    PARTS,
    PREPOSITIONS,
    SEASONS,
    UNITS,
    WEEKDAYS,
)
from erstwhile._types import DateSpan

MAX_SPANS = 32
_MAX_CHARS = 200_000
_MAX_PLACES_PER_WORD = 64
_BEHIND, _AHEAD = 48, 72
_TOKENS_BEHIND = 8
_ANY_DAY = midnight(2024, 6, 12)


def _encoded(*groups: str) -> frozenset[bytes]:
    return frozenset(word.encode() for group in groups for word in group.split())


# Letters stay, every digit becomes 0, and the rest becomes a space, so that split() gives words and shapes of numbers.
_SHAPES = bytes(c if chr(c) in string.ascii_lowercase else 48 if chr(c) in string.digits else 32 for c in range(256))
_LEADS = _encoded(*DIRECTIONS, *PARTS)
_NUMBERS = _encoded("0 00 0000 0st 0nd 0rd 0th 00st 00nd 00rd 00th")
_BEFORE_NAME = _LEADS | _NUMBERS | _encoded(*PREPOSITIONS, "of for over to and")
_HOLIDAY_DAYS = _encoded(
    "s king mlk jr groundhog presidents patricks earth workers mothers fathers memorial canada independence bastille",
    "labor columbus veterans remembrance boxing year years other",
)
_SURE = _encoded(
    *NAMED_DAYS, *MONTHS, *WEEKDAYS, "ago 0000 0000s 00s q0 christmas xmas easter halloween thanksgiving juneteenth",
    "valentine valentines hogmanay pentecost mardi cinco eve",
) - _encoded("may sun sat")  # fmt: skip
# A common word is worth a look only with one of these among so many words before it, or one of those just after it.
_DOUBTFUL: dict[bytes, tuple[frozenset[bytes], int, frozenset[bytes]]] = {
    **dict.fromkeys(_encoded(*UNITS), (_LEADS | _encoded("in within"), 4, _encoded("back from after before"))),
    **dict.fromkeys(_encoded("week month year quarter"), (_LEADS | _encoded("in within new of"), 3, _encoded("back from after before"))),
    **dict.fromkeys(_encoded("minute minutes min mins hour hours hr hrs"), (_encoded("in within last past next"), 3, _encoded("from"))),
    b"day": (_HOLIDAY_DAYS | _encoded("a one first last may"), 1, _encoded("after before of")),
    b"weekend": (_LEADS | _encoded("the"), 1, _encoded("of in")),
    **dict.fromkeys(_encoded("morning afternoon evening night"), (_encoded("this last other"), 1, _encoded("before"))),
    **dict.fromkeys(_encoded(*SEASONS), (_BEFORE_NAME, 2, _encoded("0000"))),
    **dict.fromkeys(_encoded("may sun sat"), (_BEFORE_NAME - _encoded("and to 0"), 1, _NUMBERS | _encoded("first"))),
    **dict.fromkeys(_NUMBERS - _encoded("0 00 0000"), (_encoded("the"), 1, _encoded("of"))),
}  # fmt: skip
_CLUES = _SURE | _DOUBTFUL.keys()
_JOINED_DIGITS = re.compile(rb"0(?:/0|-00?-0|\.00?\.00| may\b)")
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]{1,200}`", re.DOTALL)
_NOT_PROSE = re.compile(r"://|www\.|[=_@\\{}<>]|\w\(|[a-z]\.[a-z]{2}|^/")
_OTHER_TIMES = re.compile(
    r"\b(?:ago|recently|lately|nowadays|soon|noon|midnight|o'clock|\d\d?(?::\d\d| ?[ap]\.?m)"
    r"|(?:for|every|after) (?:\w+ ){0,3}?(?:hours?|days?|weeks?|months?|years?|decades?|ages)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|weekends?|(?:days?|weeks?|months?|years?) (?:later|earlier|now))\b"
)
_OTHER_TIME_CLUES = _encoded(
    *UNITS, *WEEKDAYS, *(f"{day}s" for day in WEEKDAYS), "ago recently lately nowadays soon noon midnight clock",
    "ages am pm 0am 0pm 00am 00pm 00",
)  # fmt: skip


def find_dates(text: str, said_at: datetime | None) -> tuple[DateSpan, ...]:
    """The first 32 dates that the text mentions, in order, in the zone of `said_at` (UTC if it has none).

    When `said_at` is None, only dates that name their year are given.
    """
    zone = (said_at.tzinfo if said_at else None) or UTC
    spans = []
    for found, written in _read(text, said_at.replace(tzinfo=None) if said_at else None):
        if said_at is None and found.kind != "absolute":
            continue
        try:
            start, end = _in_zone(found.period.start, zone), _in_zone(found.period.end, zone)
        except (ValueError, OverflowError):
            continue
        if start < end:
            spans.append(DateSpan(start, end, found.period.precision, written))
        if len(spans) == MAX_SPANS:
            break
    return tuple(spans)


def has_time_expression(text: str) -> bool:
    """Whether the text says when or for how long: a date, a clock time, a duration, or a word such as "recently"."""
    if next(_read(text, None), None) is not None:
        return True
    folded = _fold(text)
    if _OTHER_TIME_CLUES.isdisjoint(folded.encode().translate(_SHAPES).split()):
        return False
    return _OTHER_TIMES.search(folded) is not None


def _in_zone(moment: datetime, zone: tzinfo) -> datetime:
    local = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    local.astimezone(UTC)  # At the calendar's very ends this overflows, as it would later for whoever stored it.
    return local


def _fold(text: str) -> str:
    """The text in small ASCII letters and without its code, each character where it was."""
    text = text[:_MAX_CHARS]
    if not text.isascii():
        for fancy, plain in ("’'", "–-", "—-", "\xa0 ", "€$", "£$"):
            text = text.replace(fancy, plain)
        text = text.encode("ascii", "replace").decode()
    if "`" in text:
        text = _CODE.sub(lambda code: "\n".ljust(len(code.group())), text)
    return text.lower()


def _places(folded: str) -> list[int]:
    """Where a word or number stands that some date could not do without."""
    raw = folded.encode()
    shapes = b" %b " % raw.translate(_SHAPES)
    places = []
    for clue in _CLUES.intersection(shapes.split()):
        needle, needs, at = b" %b " % clue, _DOUBTFUL.get(clue), -1
        for _ in range(_MAX_PLACES_PER_WORD if needs is None else 16 * _MAX_PLACES_PER_WORD):
            if (at := shapes.find(needle, at + 1)) < 0:
                break
            if (
                needs is None
                or not needs[0].isdisjoint(shapes[max(0, at - 32) : at].split()[-needs[1] :])
                or not needs[2].isdisjoint(shapes[at + len(needle) : at + len(needle) + 8].split()[:1])
            ):
                places.append(at)
    if b"0" in shapes:
        joined = _JOINED_DIGITS.finditer(raw.translate(_DIGITS_AS_ZERO))
        places += [digits.start() for digits, _ in zip(joined, range(_MAX_PLACES_PER_WORD), strict=False)]
    return sorted(places)


def _read(text: str, now: datetime | None) -> Iterator[tuple[Found, str]]:
    folded = _fold(text)
    done = 0
    for place in _places(folded):
        if place < done or not _is_prose(text, folded, place):
            continue
        begin = max(0, place - _BEHIND)
        matches = list(TOKEN.finditer(folded, begin, place + _AHEAD))
        # The tokens at a window's edges may be halves of words.
        matches = matches[begin > 0 : -1 if place + _AHEAD < len(folded) else None]
        tokens = [match.group() for match in matches] + [""] * PADDING
        moment = now or _ANY_DAY
        reader = Reader(
            text,
            folded,
            tokens,
            matches,
            moment,
            moment.replace(hour=0, minute=0, second=0, microsecond=0),
            now is not None,
        )
        if read := _read_at(reader, place, done):
            found, start = read
            done = matches[found.next - 1].end()
            yield found, text[start:done]


def _read_at(reader: Reader, place: int, done: int) -> tuple[Found, int] | None:
    """The date that covers the place and begins earliest, and where it begins."""
    clue = next((i for i, match in enumerate(reader.matches) if match.end() > place), -1)
    for i in range(max(0, clue - _TOKENS_BEHIND), clue + 1):
        token = reader.tokens[i]
        if (token in OPENERS or token[-1].isdigit() or token[0] in "'0123456789") and reader.matches[i].start() >= done:
            try:
                found = expression(reader, i)
            except (ValueError, OverflowError):
                # Part of an impossible date, such as the month of "31 June", is not what was meant either.
                return None
            if found and clue < found.next <= len(reader.matches):
                return found, reader.matches[i].start()
    return None


def _is_prose(text: str, folded: str, place: int) -> bool:
    """False inside an address, a file name, an identifier or a word of another alphabet."""
    before, after = folded[max(0, place - 80) : place], folded[place : place + 40]
    chunk = before[max(before.rfind(" "), before.rfind("\n")) + 1 :] + after.split(maxsplit=1)[0]
    if chunk.isalnum():
        return True
    if "?" in chunk:
        end = place + len(after) - len(after.lstrip(string.ascii_lowercase))
        if any(c.isalpha() and "\x7f" < c < "\u0250" for c in text[max(0, place - 1) : end + 1]):
            return False
    return _NOT_PROSE.search(chunk.strip("_<>")) is None
