"""Dates counted from today: "last week", "the past three days", "two Fridays ago"."""

from dataclasses import replace
from datetime import UTC, datetime

from erstwhile._text.dates.named import by_name
from erstwhile._text.dates.periods import (
    CLOCK_UNITS,
    DAY,
    PRECISION,
    Period,
    enclosing,
    months,
    occurrence,
    shift,
    weekday_from,
    whole_day,
)
from erstwhile._text.dates.reader import Found, Reader
from erstwhile._text.dates.vocabulary import (
    DIRECTIONS,
    SEASONS,
    TIMES_OF_DAY,
    WEEKDAYS,
    words,
)

_OWNERS = words("my your his her our their its")
_BEFORE_VERB = words("will 'll to can may might should could would that which they usually typically only")


def directed(reader: Reader, i: int) -> Found | None:
    """What follows "last", "this" or "next"."""
    tokens, word, j = reader.tokens, reader.tokens[i], i + 1
    if word == "this" and tokens[j] in ("past", "last", "coming", "upcoming", "next"):
        word, j = tokens[j], j + 1
    direction = DIRECTIONS[word]
    # Neither "my last year at school" nor "it will last two weeks".
    if word == "last" and (tokens[i - 1] in _OWNERS or (tokens[i - 1] in _BEFORE_VERB and reader.count(j))):
        return None
    if word == "this" and tokens[j] == "time" and tokens[j + 1] in ("last", "next") and (named := reader.unit(j + 2)):
        then = shift(reader.today, DIRECTIONS[tokens[j + 1]], named[0])
        return Found(enclosing(then, "week" if named[0] == "year" else "day"), named[1], "relative")
    if tokens[j] in TIMES_OF_DAY:
        told = (word == "this" or (word == "last" and tokens[j] in ("night", "evening"))) and tokens[i - 1] != "the"
        return Found(whole_day(reader.today + direction * DAY), j + 1, "relative") if told else None
    if direction and tokens[j] not in ("a", "an") and (amount := reader.amount(j)):
        return None if tokens[amount[2]] == "of" else stretch(reader, direction * amount[0], amount[1], amount[2])
    if measured := reader.unit(j):
        return _directed_unit(reader, i, word, *measured)
    if word in ("coming", "upcoming"):
        return by_name(replace(reader, forced_tense="future"), j, 0)
    return by_name(reader, j, direction)


def _directed_unit(reader: Reader, i: int, word: str, unit: str, stop: int) -> Found | None:
    direction, definite = DIRECTIONS[word], reader.tokens[i - 1] == "the"
    plural = reader.tokens[stop - 1].endswith("s")
    # "The last year of school" and "the following week" count from something other than today.
    if unit in ("minute", "day") or (definite and (reader.tokens[stop] == "of" or word == "following")):
        return None
    if plural or unit == "hour":
        return stretch(reader, direction * (3 if plural else 1), unit, stop) if definite and direction else None
    if unit == "weekend":
        if direction == 0:
            return this_weekend(reader, i, stop)
        direction = 0 if word in ("coming", "upcoming") and reader.today.weekday() < 5 else direction
    elif unit != "quarter" and (word == "past" or (definite and word == "last") or unit == "fortnight"):
        return stretch(reader, direction or 1, unit, stop)
    period = enclosing(shift(reader.today, direction, unit), unit)
    if unit == "week" and reader.tokens[j := reader.skip(stop, "on")] in WEEKDAYS.keys() - {"sat", "sun", "wed"}:
        return Found(whole_day(period.start + WEEKDAYS[reader.tokens[j]] * DAY), j + 1, "relative")
    return Found(period, stop, "relative")


def this_weekend(reader: Reader, i: int, stop: int) -> Found:
    gone = reader.today.weekday() < 5 and reader.tense(i, stop) == "past"
    return Found(enclosing(reader.today - 7 * DAY if gone else reader.today, "weekend"), stop, "relative")


def stretch(reader: Reader, count: float, unit: str, stop: int) -> Found:
    """So many units up to today, or on from it."""
    today = reader.today
    if unit in CLOCK_UNITS:
        start, end = sorted((reader.now, _from_now(reader, count, unit)))
    elif unit == "quarter":
        current = enclosing(today, unit)
        edge = current.end if count > 0 else current.start
        start, end = sorted((edge, shift(edge, count, unit)))
    elif count < 0:
        start, end = shift(today, count, unit), today + DAY
    else:
        start, end = today + DAY, shift(today, count, unit) + DAY
    return Found(Period(start, end, PRECISION[unit]), stop, "relative")


def offset(reader: Reader, count: float, unit: str) -> Period:
    """From the very day that the count gives to the end of its calendar unit, which shows how rough it is."""
    moment = _from_now(reader, count, unit)
    around = enclosing(moment, unit)
    if unit in CLOCK_UNITS or unit == "weekend":
        return around
    return around._replace(start=whole_day(moment).start)


def _from_now(reader: Reader, count: float, unit: str) -> datetime:
    if unit not in CLOCK_UNITS:
        return shift(reader.now, count, unit)
    # Hours pass at the same rate on the night that the clocks change.
    return reader.on_wall_clock(shift(reader.now.replace(tzinfo=reader.zone).astimezone(UTC), count, unit))


def names_away(reader: Reader, count: float, i: int) -> Found | None:
    """Reads the rest of "two Fridays ago", "three Mondays from now" and "two summers ago"."""
    name = reader.tokens[i][:-1]
    direction = -1 if reader.tokens[i + 1] == "ago" else 1 if reader.tokens[i + 1 : i + 3] == ["from", "now"] else 0
    stop, further = i + (2 if direction < 0 else 3), direction * (int(count) - 1)
    if direction and name in WEEKDAYS:
        day = weekday_from(reader.today + direction * DAY, WEEKDAYS[name], direction)
        return Found(whole_day(day + 7 * further * DAY), stop, "relative")
    if direction and name in SEASONS:
        which = "last" if direction < 0 else "next"
        nearest = occurrence(lambda year: months(year, SEASONS[name], 3, "season"), reader.today, which)
        return Found(months(nearest.start.year + further, SEASONS[name], 3, "season"), stop, "relative")
    return None
