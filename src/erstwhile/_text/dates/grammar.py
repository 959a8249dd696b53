"""The rules that are built from other dates: ranges, parts of periods, and distances from a date.

A rule takes a reader and a position, and gives what it found there or None. An impossible date raises ValueError or
OverflowError, which the scan takes as no date.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from erstwhile._text.dates.holidays import HOLIDAYS
from erstwhile._text.dates.named import by_name, year_first
from erstwhile._text.dates.numeric import bare_year, decade, ends_phrase, numeric_date
from erstwhile._text.dates.periods import (
    CLOCK_UNITS,
    DAY,
    PRECISION,
    Period,
    enclosing,
    months,
    nth,
    part_of,
    shift,
    weekday_from,
    whole_day,
)
from erstwhile._text.dates.reader import Found, Kind, Reader
from erstwhile._text.dates.relative import directed, names_away, offset, stretch, this_weekend
from erstwhile._text.dates.vocabulary import (
    DIRECTIONS,
    MONTHS,
    NAMED_DAYS,
    NUMBERS,
    ORDINALS,
    PARTS,
    RANGE_WORDS,
    SEASONS,
    TENS,
    TIMES_OF_DAY,
    VAGUE_COUNTS,
    WEEKDAYS,
    words,
)

_HEDGES = words("about around roughly approximately just exactly almost nearly another like")
_FROM_A_DATE = {"from": 1, "after": 1, "since": 1, "before": -1}
_FINEST_FIRST = ("time", "day", "week", "month", "season", "year")
OPENERS = frozenset(
    {*DIRECTIONS, *HOLIDAYS, *MONTHS, *NAMED_DAYS, *NUMBERS, *ORDINALS, *PARTS, *SEASONS, *TENS, *VAGUE_COUNTS}
    | words("the a an half in within since from between less rest")
    | {*WEEKDAYS, *words("day night week weekend month year q1 q2 q3 q4 h1 h2 noon ytd eod")}
)
"""The words that a date can begin with. It can also begin with a digit."""


def expression(reader: Reader, i: int) -> Found | None:
    """The date or range that begins at the token."""
    token = reader.tokens[i]
    if token == "since":
        found = _point(replace(reader, forced_tense="past"), i + 1)
        if found is None or found.period.start > reader.now:
            return None
        return found._replace(period=found.period._replace(end=reader.today + DAY)) if reader.knows_today else found
    j = i + (token in ("from", "between"))
    left = _timed(reader, j)
    if left is None:
        return None
    joiner = reader.tokens[left.next]
    if joiner in RANGE_WORDS or (joiner == "and" and token == "between"):
        introduced = j > i
        if (introduced or joiner != "to" or left.kind != "relative") and (whole := _range(reader, j, left)):
            return whole
    if j > i:
        # "Between 3 and 5 May" is one date already. Otherwise the word is no part of it.
        return left if left.period.precision == "day" and left.period.end - left.period.start > 2 * DAY else None
    return left


def _range(reader: Reader, i: int, left: Found) -> Found | None:
    j = left.next + 1
    right = _point_or_now(reader, j)
    if right is None:
        return None
    if left.kind == "recurring" and right.kind != "recurring":
        left = _point(replace(reader, today=right.period.start, forced_tense="past"), i) or left
    elif right.kind == "recurring":
        right = _point(replace(reader, today=left.period.start, forced_tense="future"), j) or right
    if left.period.start >= right.period.end:
        return None
    kind: Kind = "absolute" if "absolute" in (left.kind, right.kind) else "relative"
    if "relative" in (left.kind, right.kind):
        kind = "relative"
    precision = min(left.period.precision, right.period.precision, key=_FINEST_FIRST.index)
    return Found(Period(left.period.start, right.period.end, precision), right.next, kind)


def _point_or_now(reader: Reader, i: int) -> Found | None:
    if reader.tokens[i] in ("now", "present"):
        return Found(whole_day(reader.today), i + 1, "relative")
    return _timed(reader, i) or _plain_year(reader, i)


def _plain_year(reader: Reader, i: int) -> Found | None:
    """A year in a place where nothing else could be meant."""
    year = reader.year(i)
    return Found(months(year, 1, 12, "year"), i + 1, "absolute") if year and ends_phrase(reader, i + 1) else None


def _timed(reader: Reader, i: int) -> Found | None:
    """A date, with the time of day that stands before or after it."""
    clock = reader.clock(i)
    found = _point(reader, reader.skip(clock[1], ",", "on") if clock else i)
    if found is None or found.period.end - found.period.start != DAY:
        return None if clock else found
    stop = found.next + (reader.tokens[found.next] in TIMES_OF_DAY)
    if clock is None and (clock := reader.clock(reader.skip(stop, ",", "at", "around"))):
        said = reader.tokens[i:stop]
        evening = not {"tonight", "afternoon", "evening", "night"}.isdisjoint(said)
        bare = ":" in reader.tokens[clock[1] - 1] and reader.tokens[clock[1] - 1][-1].isdigit()
        if evening and bare and clock[0].hour < 12:
            clock = clock[0].replace(hour=clock[0].hour + 12), clock[1]
        stop = clock[1]
    if clock is None:
        return found._replace(next=stop)
    start = datetime.combine(found.period.start.date(), clock[0])
    return Found(Period(start, start + timedelta(minutes=1), "time"), stop, found.kind)


def _point(reader: Reader, i: int) -> Found | None:
    token = reader.tokens[i]
    if token in NAMED_DAYS:
        return Found(whole_day(reader.today + NAMED_DAYS[token] * DAY), i + 1, "relative")
    if token == "the":
        return _after_the(reader, i + 1)
    if token in DIRECTIONS:
        return _slice_of(reader, i) or directed(reader, i)
    if token in PARTS:
        return _part(reader, i)
    if token in ("in", "within"):
        return _ahead(reader, i)
    if found := _idiom(reader, i):
        return found
    if token[:1].isdigit() or token[:1] == "'" or "/" in token or "-" in token[1:]:
        found = numeric_date(reader, i) or decade(reader, i) or year_first(reader, i) or bare_year(reader, i)
        if found or not token[0].isdigit():
            return found
    return _measured(reader, i) or _slice_of(reader, i) or by_name(reader, i)


def _idiom(reader: Reader, i: int) -> Found | None:
    """Reads "year to date", "rest of the week", "week 27 of last year" and "less than a week ago"."""
    tokens, today = reader.tokens, reader.today
    token = tokens[i]
    if token == "eod":
        return Found(whole_day(today), i + 1, "relative")
    if token in ("week", "weekend", "month") and tokens[i + 1] == "of" and (inner := _point(reader, i + 2)):
        short = inner.period.end - inner.period.start <= (31 if token == "month" else 7) * DAY
        return inner._replace(period=enclosing(inner.period.start, token)) if short else None
    if token == "ytd" or (token in ("week", "month", "year") and tokens[i + 1 : i + 3] == ["to", "date"]):
        period = enclosing(today, "year" if token == "ytd" else token)
        return Found(period._replace(end=today + DAY), i + (1 if token == "ytd" else 3), "relative")
    if token == "rest" and tokens[i + 1] == "of" and (whole := _container(reader, i + 2)):
        running = whole.period.start <= today < whole.period.end
        return whole._replace(period=whole.period._replace(start=today)) if running else None
    if token == "week" and len(tokens[i + 1]) <= 2 and tokens[i + 1].isdigit():
        whole = _container(reader, reader.skip(i + 2, ",", "of"))
        if whole and whole.period.precision == "year" and 1 <= int(tokens[i + 1]) <= 53:
            return whole._replace(period=nth(whole.period, int(tokens[i + 1]), 1, "week"))
    if token == "less" and tokens[i + 1] == "than" and (amount := reader.amount(i + 2)):
        return _less_than(reader, i + 2, *amount)
    return None


def _less_than(reader: Reader, i: int, count: float, unit: str, stop: int) -> Found | None:
    far = _measured(reader, i)
    if far is None or unit in CLOCK_UNITS:
        return far
    backwards = reader.tokens[stop] in ("ago", "back", "before")
    near = shift(far.period.start, count if backwards else -count, unit)
    start, end = sorted((near, far.period.start))
    return far._replace(period=Period(start, end + DAY, PRECISION[unit]))


def _after_the(reader: Reader, i: int) -> Found | None:
    token, following, previous = reader.tokens[i], reader.tokens[i + 1], reader.tokens[i - 2]
    if token == "other" and following in ("day", "night"):
        return Found(Period(reader.today - 7 * DAY, reader.today, "week"), i + 2, "relative")
    if token == "weekend" and previous in ("over", "at", "on", "for", "during") and following != "of":
        return this_weekend(reader, i, i + 1) if previous == "over" or reader.tells_of_one_time(i) else None
    if (previous, token, following) == ("in", "new", "year") and reader.tense(i, i + 2) != "past":
        return Found(months(reader.today.year + (reader.today.month > 1), 1, 1, "month"), i + 2, "relative")
    if token == "year" and (year := _plain_year(reader, i + 1)):
        return year
    if token in ("the", "in", "a") or token in NAMED_DAYS or token in MONTHS or token in WEEKDAYS or reader.year(i):
        return None
    return _point(reader, i)


def _ahead(reader: Reader, i: int) -> Found | None:
    """Reads "in two months" and "within a week", unless they say how long something took."""
    tokens = reader.tokens
    amount = reader.amount(i + 1 + (tokens[i + 1] in _HEDGES))
    if amount is None:
        return None
    count, unit, stop = amount
    if tokens[stop] in _FROM_A_DATE and (measured := _measured(reader, i + 1 + (tokens[i + 1] in _HEDGES))):
        return measured
    if tokens[stop] in ("of", "ago", "-", "is", "was") or tokens[i - 1] in ("time", "times", "once", "twice"):
        return None
    if reader.tense(i, stop) == "past":
        return None
    loose = unit in CLOCK_UNITS or tokens[stop - 2 : stop] in (["a", "day"], ["one", "day"]) or tokens[i] == "within"
    if loose and not reader.tells_of_one_time(i):
        return None
    if tokens[stop] in ("'", "'s") and tokens[stop + 1] == "time":
        stop += 2
    if tokens[i] == "within":
        found = stretch(reader, count, unit, stop)
        return found if unit in CLOCK_UNITS else found._replace(period=found.period._replace(start=reader.today))
    return Found(offset(reader, count, unit), stop, "relative")


def _measured(reader: Reader, i: int) -> Found | None:
    """Reads "two weeks ago", "3 days after Christmas", "the day before yesterday" and "the week after next"."""
    tokens = reader.tokens
    amount = reader.amount(i)
    if amount is None and (counted := reader.count(i)) and tokens[counted[1]].endswith("s"):
        return names_away(reader, *counted)
    if amount is None and tokens[i] in ("day", "night", "week", "weekend", "month", "year"):
        amount = (1, "day" if tokens[i] == "night" else tokens[i], i + 1) if tokens[i + 1] != "ago" else None
    if amount is None:
        return None
    count, unit, j = amount
    if tokens[j] == "ago" or (tokens[j] == "back" and tokens[j + 1] != "to" and unit not in CLOCK_UNITS):
        return Found(offset(reader, -count, unit), j + 1, "relative")
    direction = _FROM_A_DATE.get(tokens[j])
    return _from_date(reader, j + 1, direction * count, unit, counted=j > i + 1) if direction else None


def _from_date(reader: Reader, i: int, count: float, unit: str, *, counted: bool) -> Found | None:
    tokens = reader.tokens
    if tokens[i] == "now":
        return Found(offset(reader, count, unit), i + 1, "relative")
    if (tokens[i - 1], tokens[i]) in (("after", "next"), ("before", "last")) and ends_phrase(reader, i + 1):
        return Found(enclosing(shift(reader.today, 2 * count, unit), unit), i + 1, "relative")
    # "Two years since 2019" is how long it has been, and "3 days from Monday to Wednesday" how long it lasts.
    origin = _point(reader, i) if tokens[i - 1] != "since" and unit not in CLOCK_UNITS else None
    if origin is None or origin.period.precision != "day" or tokens[origin.next] in RANGE_WORDS:
        return None
    moment = shift(origin.period.start, count, unit)
    if unit in ("week", "month", "year") and abs(count) == 1 and not counted:
        # "The week before 3 May" is all of those seven days, and "a week before" only the first.
        start, end = (moment, origin.period.start) if count < 0 else (origin.period.end, moment + DAY)
        return origin._replace(period=Period(start, end, PRECISION[unit]))
    if unit == "weekend":
        moment = weekday_from(origin.period.start + (DAY if count > 0 else -2 * DAY), 5, 1 if count > 0 else -1)
    return origin._replace(period=enclosing(moment, "weekend" if unit == "weekend" else "day"))


def _container(reader: Reader, i: int) -> Found | None:
    """The period in "the end of ...", where "the month" means this one."""
    if found := _point(reader, i) or _plain_year(reader, i):
        return found
    j = reader.skip(i, "the")
    if reader.tokens[j] in ("week", "month", "quarter", "year") and ends_phrase(reader, j + 1):
        return Found(enclosing(reader.today, reader.tokens[j]), j + 1, "relative")
    return None


def _part(reader: Reader, i: int) -> Found | None:
    """Reads "early March", "mid-2020", "the end of next week" and "later this year"."""
    word, j = reader.tokens[i], i + 1
    if word in ("start", "end", "beginning") and reader.tokens[j] != "of":
        return None
    j += reader.tokens[j] in ("of", "in", "-")
    whole = _container(reader, j) if reader.tokens[j - 1] in ("of", "in") else _point(reader, j)
    if whole is None and reader.tokens[j - 1] == "-":
        whole = _plain_year(reader, j)
    if whole is None or (whole.period.precision in ("day", "time") and word not in ("earlier", "later")):
        return None
    period, today = whole.period, reader.today
    if word in ("earlier", "later") and period.start <= today < period.end:
        if word == "earlier":
            return whole._replace(period=period._replace(end=today + DAY))
        long = period.end - period.start > 360 * DAY
        half = shift(period.start, 6, "month") if long else part_of(period, "late").start
        return whole._replace(period=period._replace(start=max(today, half)))
    return whole._replace(period=part_of(period, PARTS[word]))


def _slice_of(reader: Reader, i: int) -> Found | None:
    """Reads "first week of July", "last ten days of 2020" and "second Tuesday of next month"."""
    place = (-1, i + 1) if reader.tokens[i] == "last" else reader.ordinal(i)
    if place is None:
        return None
    n, j = place
    name = reader.tokens[j]
    amount = (1.0, name, j + 1) if name in WEEKDAYS or name == "half" else reader.amount(j)
    if amount is None and (measured := reader.unit(j)):
        amount = (1.0, *measured)
    if amount is None or amount[1] in CLOCK_UNITS:
        return None
    count, unit, j = amount
    joined = reader.tokens[j] == "of" or (reader.tokens[j] == "in" and reader.tokens[i - 1] == "the")
    whole = _container(reader, j + 1) if joined else _plain_year(reader, j) if unit == "quarter" else None
    if whole is None:
        return None
    period = nth(whole.period, n, count, unit)
    inside = period.start < whole.period.end and period.end > whole.period.start
    return whole._replace(period=period) if inside else None
