"""Dates built on a name: months, weekdays, seasons, quarters and holidays."""

from collections.abc import Callable
from dataclasses import replace

from erstwhile._text.dates.holidays import HOLIDAYS
from erstwhile._text.dates.numeric import ends_phrase, numeric_date
from erstwhile._text.dates.periods import DAY, Period, enclosing, midnight, months, occurrence, weekday_from, whole_day
from erstwhile._text.dates.reader import Found, Kind, Reader
from erstwhile._text.dates.vocabulary import (
    DIRECTIONS,
    DOUBTFUL_MONTHS,
    DOUBTFUL_WEEKDAYS,
    MONTHS,
    PARTS,
    PREPOSITIONS,
    RANGE_WORDS,
    SEASONS,
    TIMES_OF_DAY,
    UNITS,
    WEEKDAYS,
    words,
)

_QUARTERS = words("q1 q2 q3 q4")
_HABITUAL = words("every each a an any per")
_AFTER_MODAL_MAY = words("be have not well also need want seem take help include vary cause or i we you never still")
_BEFORE_MONTH = PREPOSITIONS | PARTS.keys()
_BEFORE_SEASON = words("in during since over until till by for throughout before after") | PARTS.keys()
_BEFORE_HOLIDAY = PREPOSITIONS | words("for at over is was of to and")


def _stated_year(reader: Reader, i: int) -> tuple[int, int, Kind] | None:
    """Reads the ", 2020", "of 2020" or "next year" after a name."""
    j = reader.skip(i, ",")
    j += reader.tokens[j] in ("of", "in") or (reader.tokens[j] in ("-", "/") and reader.touches_previous(j))
    # The year comes after the time in "Wed Oct 26 15:50:06 2016", and after a word in "fall semester 2021".
    j += reader.tokens[j] in ("semester", "term") or reader.tokens[j].count(":") == 2
    if (year := reader.year(j)) and reader.tokens[j + 1] not in UNITS:
        return year, j + 1, "absolute"
    j = reader.skip(j, "the")
    if reader.tokens[j] in DIRECTIONS and reader.tokens[j + 1] == "year":
        return reader.today.year + DIRECTIONS[reader.tokens[j]], j + 2, "relative"
    return None


def _yearly(reader: Reader, i: int, stop: int, build: Callable[[int], Period], direction: int | None) -> Found:
    if stated := _stated_year(reader, stop):
        return Found(build(stated[0]), stated[1], stated[2])
    if direction:
        return Found(occurrence(build, reader.today, "last" if direction < 0 else "next"), stop, "relative")
    tense = reader.tense(i, stop)
    if direction == 0 and tense == "unknown":
        current = occurrence(build, reader.today, "future")
        return Found(current if current.start <= reader.today else build(reader.today.year), stop, "relative")
    return Found(occurrence(build, reader.today, tense), stop, "recurring" if direction is None else "relative")


def _days(month: int, first: int, last: int) -> Callable[[int], Period]:
    return lambda year: Period(midnight(year, month, first), midnight(year, month, last) + DAY, "day")


def _last_of_days(reader: Reader, i: int, first: int) -> tuple[int, int]:
    """Reads the "-5" of "3-5", or the "and 5" of "between 3 and 5"."""
    if reader.tokens[i] in RANGE_WORDS or reader.tokens[i] == "and":
        other = reader.day_number(reader.skip(i + 1, "the"))
        apart = other and reader.tokens[i] == "and" and other[0] > first + 1 and "between" not in reader.tokens[:i]
        if other and other[0] > first and not apart and reader.tokens[other[1]] not in ("am", "pm", *UNITS):
            return other
    return first, i


def _after_month(reader: Reader, i: int) -> int:
    abbreviated = len(reader.tokens[i]) <= 4 and reader.tokens[i] not in ("may", "june", "july")
    return i + 2 if abbreviated and reader.tokens[i + 1] == "." and reader.tokens[i + 2][:1].isdigit() else i + 1


def month_first(reader: Reader, i: int, direction: int | None = None) -> Found | None:
    """Reads "March", "March 2020", "March 3rd" and "March 3-5, 2020"."""
    tokens = reader.tokens
    name, month, j = tokens[i], MONTHS[tokens[i]], _after_month(reader, i)
    introduced = direction is not None or tokens[i - 1] in _BEFORE_MONTH or tokens[i - 2] in PARTS
    dashed = tokens[j] in ("-", "/") and reader.touches_previous(j)
    day = reader.day_number(j + 1 if dashed else reader.skip(j, "the"))
    if day and tokens[day[1]] not in ("am", "pm", "%", *UNITS.keys() - {"night"}):
        last, stop = _last_of_days(reader, day[1], day[0])
        if tokens[reader.skip(stop, "of")] in MONTHS:
            last, stop = day
        in_digits = tokens[day[1] - 1][0].isdigit()
        verb = name in ("may", "march") and not (reader.capitalised(i) or introduced)
        if ends_phrase(reader, stop) or (in_digits and not verb) or _stated_year(reader, stop):
            return _yearly(reader, i, stop, _days(month, day[0], last), direction)
    if not _stated_year(reader, j) and not _month_stands_alone(reader, i, introduced):
        return None
    return _yearly(reader, i, j if reader.year(j) else i + 1, lambda year: months(year, month, 1, "month"), direction)


def _month_stands_alone(reader: Reader, i: int, introduced: bool) -> bool:
    name, previous, following = reader.tokens[i], reader.tokens[i - 1], reader.tokens[i + 1]
    titled = reader.capitalised(i + 1) and not ends_phrase(reader, i + 1)
    if previous in _HABITUAL or (previous == "the" and titled):
        return False
    if name not in DOUBTFUL_MONTHS:
        return True
    if name == "may" and not reader.capitalised(i):
        return introduced and following not in _AFTER_MODAL_MAY - {"i", "we"} and ends_phrase(reader, i + 1)
    if following == "'s" or titled:
        return False
    if name == "may" and following in _AFTER_MODAL_MAY and previous not in ("in", "since", "until", "last", "next"):
        return previous == "this" and following in ("i", "we", "you")
    listed = previous in ("and", "or") and reader.tokens[i - 3] in _BEFORE_MONTH
    paired = (reader.tokens[i - 2] in MONTHS and (previous in RANGE_WORDS or listed)) or (
        following in RANGE_WORDS and reader.tokens[i + 2] in MONTHS
    )
    if name in ("jan", "april", "may", "june") and previous in ("from", "by", "on", "around"):
        return paired or (name != "jan" and previous != "from")
    if previous in ("out", "away", "back") and name in ("feb", "aug", "sep", "sept", "oct", "nov", "dec"):
        return True
    return introduced or paired or (previous in ("of", "for") and reader.capitalised(i) and name != "jan")


def day_first(reader: Reader, i: int, direction: int | None = None) -> Found | None:
    """Reads "3 March", "the 3rd of March", "3-5 March 2020", "the 15th of next month" and "on the 15th"."""
    day = reader.day_number(i)
    if day is None or (reader.tokens[i - 1] in ("$", "#", ".", ":") and reader.touches_previous(i)):
        return None
    tokens, first = reader.tokens, day[0]
    last, stop = _last_of_days(reader, day[1], first)
    j = reader.skip(stop, "day")
    j += tokens[j] in ("of", "in") or (tokens[j] in ("-", "/") and reader.touches_previous(j))
    ordinal = not tokens[i].isdigit()
    if tokens[j] in MONTHS:
        after = _after_month(reader, j)
        verb = tokens[j] in ("may", "march") and not reader.capitalised(j) and tokens[j - 1] != "of"
        if verb and (tokens[after] in _AFTER_MODAL_MAY or not (ends_phrase(reader, after) or reader.year(after))):
            return None
        if len(tokens[i]) == len(tokens[after]) == 2 and tokens[i][0] == "0" and tokens[after].isdigit():
            return Found(
                _days(MONTHS[tokens[j]], first, last)(reader.full_year(int(tokens[after]))), after + 1, "absolute"
            )
        if not ordinal and (tokens[j - 1] == "in" or (reader.day_number(after) and not reader.clock(after))):
            return None
        build = _days(MONTHS[tokens[j]], first, last)
        return _yearly(reader, i, after if reader.year(after) else j + 1, build, direction)
    j = reader.skip(j, "the")
    if tokens[j] in DIRECTIONS and tokens[j + 1] == "month" and (ordinal or last > first):
        year, month = divmod(reader.today.year * 12 + reader.today.month - 1 + DIRECTIONS[tokens[j]], 12)
        return Found(_days(month + 1, first, last)(year), j + 2, "relative")
    return _day_alone(reader, i, stop, first, last) if ordinal and tokens[i][0].isdigit() else None


def _day_alone(reader: Reader, i: int, stop: int, first: int, last: int) -> Found | None:
    tokens = reader.tokens
    j = i - 1 - (tokens[i - 1] == "the")
    led = j < i - 1 and tokens[j] in ("on", "by", "until", "till", "since", "from", "before", "after", "for")
    j -= tokens[j] in (",", "(")
    if not led and tokens[j - (tokens[j] in TIMES_OF_DAY)] not in WEEKDAYS:
        return None
    if not ends_phrase(reader, stop) or tokens[stop] in ("of", "-", "and", "or"):
        return None
    step = -1 if reader.tense(i, stop) == "past" else 1
    for distance in range(14):
        year, month = divmod(reader.today.year * 12 + reader.today.month - 1 + step * distance, 12)
        try:
            period = _days(month + 1, first, last)(year)
        except ValueError:
            continue
        if period.start <= reader.today if step < 0 else period.end > reader.today:
            return Found(period, stop, "relative")
    return None


def weekday(reader: Reader, i: int, direction: int | None = None) -> Found | None:
    """Reads "Friday", "Friday of next week" and "Friday, 3 May", in which the date decides."""
    tokens, today = reader.tokens, reader.today
    number = WEEKDAYS[tokens[i]]
    j = i + 1 + (tokens[i + 1] in TIMES_OF_DAY)
    dated = _date_on_weekday(reader, reader.skip(j, "-", ",", "(", "the"), number)
    # "Monday - March 29" is a range, unless that day is a Monday.
    if dated and (tokens[j] != "-" or dated.period.start.weekday() == number):
        return dated._replace(next=reader.skip(dated.next, ")")) if tokens[j] == "(" else dated
    if tokens[i] in DOUBTFUL_WEEKDAYS:
        introduced = direction is not None or tokens[i - 1] in ("on", "by", "until", "till", "since")
        if not (introduced and (ends_phrase(reader, i + 1) or tokens[i + 1] in TIMES_OF_DAY)):
            return None
        if tokens[i] in ("sun", "sat") and not reader.capitalised(i) and not direction:
            return None
    if tokens[i - 1] in _HABITUAL or tokens[i - 2] == "every" or tokens[i - 3] == "every":
        return None
    j = reader.skip(i + 1 + (tokens[i + 1] in TIMES_OF_DAY), "of", "in", "the")
    if tokens[j] in DIRECTIONS and tokens[j + 1] == "week":
        monday = enclosing(today, "week").start + 7 * DIRECTIONS[tokens[j]] * DAY
        return Found(whole_day(monday + number * DAY), j + 2, "relative")
    if direction == 1:
        day = enclosing(today, "week").end + number * DAY
    elif direction == -1:
        day = weekday_from(today - DAY, number, -1)
    else:
        # "This Friday" said on a Thursday is tomorrow, whatever the sentence seems to say.
        recent = direction is None or (today.weekday() - number) % 7 <= max(today.weekday(), 4)
        day = weekday_from(today, number, -1 if recent and reader.tense(i, i + 1) == "past" else 1)
    return Found(whole_day(day), i + 1, "recurring" if direction is None else "relative")


def _date_on_weekday(reader: Reader, i: int, number: int) -> Found | None:
    """The date after a weekday. Of the last one and the next, that which falls on the weekday, or else the nearer."""
    found = _date_after_weekday(reader, i)
    if found is None or found.period.start.weekday() == number:
        return found
    both = [_date_after_weekday(replace(reader, forced_tense=tense), i) or found for tense in ("past", "future")]
    return min(both, key=lambda one: (one.period.start.weekday() != number, abs(one.period.start - reader.today)))


def _date_after_weekday(reader: Reader, i: int) -> Found | None:
    if reader.tokens[i] in MONTHS:
        found = month_first(reader, i)
        return found if found and found.period.precision == "day" else None
    return day_first(reader, i) or (numeric_date(reader, i) if reader.tokens[i][:1].isdigit() else None)


def season(reader: Reader, i: int, direction: int | None = None) -> Found | None:
    tokens = reader.tokens
    if direction is None and not _stated_year(reader, i + 1):
        previous = tokens[i - 2] if tokens[i - 1] == "the" else tokens[i - 1]
        if previous not in _BEFORE_SEASON or tokens[i + 1] == "of" or not ends_phrase(reader, i + 1):
            return None
        # "It is hot in summer" is about every summer.
        if previous in ("in", "during", "for") and not reader.tells_of_one_time(i):
            return None
    return _yearly(reader, i, i + 1, lambda year: months(year, SEASONS[tokens[i]], 3, "season"), direction)


def quarter(reader: Reader, i: int, direction: int | None = None) -> Found | None:
    """Reads "Q3 2020", "H1 2020" and "in Q3"."""
    if not _stated_year(reader, i + 1) and reader.tokens[i - 1] not in ("in", "during", "by", "since", "until"):
        return None
    size = 3 if reader.tokens[i] in _QUARTERS else 6
    first = size * (int(reader.tokens[i][1]) - 1) + 1
    return _yearly(reader, i, i + 1, lambda year: months(year, first, size, "season"), direction)


def year_first(reader: Reader, i: int) -> Found | None:
    """Reads "2020 Q3", "2020 March" and "2020 Mar 5"."""
    year, name = reader.year(i), reader.tokens[i + 1]
    if year is None or year < 1900:
        return None
    if name in _QUARTERS:
        return Found(months(year, 3 * int(name[1]) - 2, 3, "season"), i + 2, "absolute")
    if name not in MONTHS or (name in ("may", "march") and not reader.capitalised(i + 1)):
        return None
    if day := reader.day_number(i + 2):
        return Found(whole_day(midnight(year, MONTHS[name], day[0])), day[1], "absolute")
    return Found(months(year, MONTHS[name], 1, "month"), i + 2, "absolute") if ends_phrase(reader, i + 2) else None


def holiday(reader: Reader, i: int, direction: int | None = None) -> Found | None:
    tokens = reader.tokens
    named = next((entry for entry in HOLIDAYS[tokens[i]] if tokens[i : i + len(entry[0])] == entry[0]), None)
    if named is None or tokens[i - 1] in _HABITUAL or tokens[i - 1] in ("chinese", "lunar"):
        return None
    stop, rule = i + len(named[0]), named[1]
    # "Christmas lights" and "Easter Island" name things.
    plain = ends_phrase(reader, stop) or tokens[stop] in TIMES_OF_DAY or tokens[stop] == "weekend"
    explicit = tokens[stop - 1] in ("day", "eve") or tokens[i - 1] in _BEFORE_HOLIDAY
    if direction is None and not (plain and explicit) and not _stated_year(reader, stop):
        return None
    return _yearly(reader, i, stop, lambda year: whole_day(rule(year)), direction)


def by_name(reader: Reader, i: int, direction: int | None = None) -> Found | None:
    """Any of the above. `direction` is that of a "last", "this" or "next" before it."""
    token = reader.tokens[i]
    if token in HOLIDAYS and (found := holiday(reader, i, direction)):
        return found
    if token in MONTHS:
        return month_first(reader, i, direction)
    if token in WEEKDAYS:
        return weekday(reader, i, direction)
    if token in SEASONS:
        return season(reader, i, direction)
    if token in _QUARTERS or (token in ("h1", "h2") and reader.year(i + 1)):
        return quarter(reader, i, direction)
    return day_first(reader, i, direction)
