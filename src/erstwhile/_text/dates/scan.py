"""Runs the grammar at the places that could hold a date, and turns what it finds into spans."""

import re
import string
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, time, tzinfo
from itertools import islice

from erstwhile._text.dates.clues import places
from erstwhile._text.dates.foreign.reading import mentions
from erstwhile._text.dates.foreign.sentences import sentences
from erstwhile._text.dates.grammar import OPENERS, expression
from erstwhile._text.dates.periods import Period, midnight
from erstwhile._text.dates.reader import PADDING, TOKEN, Found, Mention, Reader
from erstwhile._text.dates.tense import is_habit
from erstwhile._text.dates.weekdays import with_their_dates
from erstwhile._types import DateSpan
from erstwhile._zones import fixed

MAX_SPANS = 32
_MAX_CHARS = 200_000
_MAX_PLACES = 1000
_BEHIND, _AHEAD = 56, 64
_TOKENS_BEHIND = 10
_ANY_DAY = midnight(2024, 6, 12)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]{1,200}`", re.DOTALL)
_NOT_PROSE = re.compile(r"://|www\.|[=_@\\{}<>]|\w\(|[a-z]\.[a-z]{2}|^/")


def find_dates(text: str, said_at: datetime | None) -> tuple[DateSpan, ...]:
    """The first 32 dates that the text mentions, in order, in the zone of `said_at` (UTC if it has none).

    When `said_at` is None, only dates that name their year are given.
    """
    return tuple(span for span, _ in islice(spans_in(text, said_at), MAX_SPANS))


def spans_in(text: str, said_at: datetime | None) -> Iterator[tuple[DateSpan, Mention]]:
    for found in _in_any_language(text[:_MAX_CHARS], said_at):
        period = found.period if said_at or found.kind == "absolute" else None
        if period and (span := _span(period, text[found.start : found.end], _zone_of(said_at))):
            yield span, found


def stored_dates(text: str, said_at: datetime | None) -> tuple[DateSpan, ...]:
    """The same with fixed offsets, as they come back from a store."""
    spans = find_dates(text, said_at)
    return tuple(DateSpan(fixed(span.start), fixed(span.end), span.precision, span.text) for span in spans)


def _zone_of(said_at: datetime | None) -> tzinfo:
    return (said_at.tzinfo if said_at else None) or UTC


def _span(period: Period, written: str, zone: tzinfo) -> DateSpan | None:
    start = period.start.replace(tzinfo=zone)
    end = period.end.replace(tzinfo=zone, fold=period.start.fold or period.end.fold)
    try:
        # At the calendar's very ends this overflows, as it would later for whoever stored the span.
        ordered = start.astimezone(UTC) < end.astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    return DateSpan(start, end, period.precision, written) if ordered and start < end else None


def _fold(text: str) -> str:
    """The text in small ASCII letters, each character where it was."""
    if not text.isascii():
        for fancy, plain in ("’'", "–-", "—-", "\xa0 ", "€$", "£$"):
            text = text.replace(fancy, plain)
        text = text.encode("ascii", "replace").decode()
    return text.lower()


def _in_any_language(text: str, said_at: datetime | None) -> Iterable[Mention]:
    if "`" in text:
        text = _CODE.sub(lambda code: "\n".ljust(len(code.group())), text)
    foreign = list(sentences(text))
    if not foreign:
        return with_their_dates(text, _in_english(text, said_at))
    clock = _reader_around("", "", 0, said_at)
    found = [mention for sentence in foreign for mention in mentions(sentence, clock)]
    # English rules know nothing of another language's tenses and habits: "jeden November".
    english = [
        mention
        for mention in with_their_dates(text, _in_english(text, said_at))
        if mention.kind != "recurring" or not any(0 <= mention.start - one.start < len(one.text) for one in foreign)
    ]
    kept: list[Mention] = []
    taken = bytearray(len(text))
    for mention in (*sorted(found, key=lambda one: one.start - one.end), *english):
        if not any(taken[mention.start : mention.end]):
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)


def _in_english(text: str, said_at: datetime | None) -> Iterator[Mention]:
    folded, done = _fold(text), 0
    for place in islice(places(folded), _MAX_PLACES):
        if place < done or not _is_prose(text, folded, place):
            continue
        reader = _reader_around(text, folded, place, said_at)
        if read := _read_at(reader, place, done):
            found, start = read
            done = reader.matches[found.next - 1].end()
            if not (found.kind == "recurring" and is_habit(folded, start, done)):
                yield Mention(start, done, found.period, found.kind)


def _reader_around(text: str, folded: str, place: int, said_at: datetime | None) -> Reader:
    begin, end = max(0, place - _BEHIND), place + _AHEAD
    # The tokens at a window's edges may be halves of words.
    matches = list(TOKEN.finditer(folded, begin, end))[begin > 0 : -1 if end < len(folded) else None]
    tokens = [match[0] for match in matches] + [""] * PADDING
    now = datetime.combine(said_at.date(), said_at.time()) if said_at else _ANY_DAY
    today = datetime.combine(now, time())
    return Reader(text, folded, tokens, matches, now, today, _zone_of(said_at), knows_today=said_at is not None)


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
