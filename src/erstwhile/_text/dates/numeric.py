"""Dates written in digits: 2024-03-05, 5/3/24, 22-Jan-2019, 2019, the 1990s."""

import re
from datetime import datetime, timedelta

from erstwhile._text.dates.periods import Period, midnight, months, occurrence, whole_day
from erstwhile._text.dates.reader import FIRST_YEAR, LAST_YEAR, Found, Reader
from erstwhile._text.dates.vocabulary import FUNCTION_WORDS, MONTHS, PARTS, RANGE_WORDS, UNITS, WEEKDAYS, words

_SEPARATOR = re.compile(r"[/.-]")
_DECADE = re.compile(r"(1\d|20|')?(\d0)s")
_BEFORE_SHORT_DATE = words("on by until till til since from due before after between dated date this") | WEEKDAYS.keys()
_PHRASES_BEFORE_DATE = ("week of", "as of", "set for", "scheduled for", "booked for", "planned for")
_BEFORE_OTHER_NUMBER = words("version v release build ver no number id code ip section ratio score # $ = . / _ :")
_BEFORE_YEAR = words("in since during until till year circa fiscal fy semester throughout") | PARTS.keys()
_BEFORE_OF_YEAR = words("half class as") | PARTS.keys() | UNITS.keys()
_MAYBE_BEFORE_YEAR = words("from by before after between around of through for to")
_YEARLY_THINGS = words("season election tax taxes budget olympics edition model")
_NOT_AFTER_YEAR = words("% $ + * = x bc bce ad") | UNITS.keys()
_COUNTED = words("people men women children feet ft km kg mb gb px rpm ms usd eur sq square calorie word step of")


def numeric_date(reader: Reader, i: int) -> Found | None:
    token, previous = reader.tokens[i], reader.tokens[i - 1]
    if previous in _BEFORE_OTHER_NUMBER and (previous.isalpha() or reader.touches_previous(i)):
        return None
    if len(token) >= 16 and token[10] == "t":
        moment = reader.on_wall_clock(datetime.fromisoformat(token.upper())).replace(microsecond=0)
        return Found(Period(moment, moment + timedelta(minutes=1), "time"), i + 1, "absolute")
    parts = _SEPARATOR.split(token)
    if not all(part.isdigit() or part in MONTHS for part in parts):
        return None
    if len(parts) == 3 and len(set(_SEPARATOR.findall(token))) == 1:
        day = _full_date(reader, parts, token, introduced=previous in _BEFORE_SHORT_DATE or reader.intends(i))
        return Found(whole_day(day), i + 1, "absolute") if day else None
    if len(parts) == 2 and "/" in token:
        return _short_date(reader, i, parts)
    return None


def _full_date(reader: Reader, parts: list[str], token: str, *, introduced: bool) -> datetime | None:
    first, second, third = (MONTHS.get(part) or int(part[:5]) for part in parts)
    if len(parts[0]) == 4 and parts[0].isdigit():
        # 2024.1.2 is how many programs number their versions.
        padded = "." not in token or len(token) == 10 or introduced
        return midnight(first, second, third) if padded and FIRST_YEAR <= first <= LAST_YEAR else None
    named = parts[0] in MONTHS or parts[1] in MONTHS
    if len(parts[2]) == 2 and (named or "/" in token or introduced):
        if "." in token and len(token) < 8:
            return None
        third = reader.full_year(third)
    if not FIRST_YEAR <= third <= LAST_YEAR:
        return None
    day_first = parts[1] in MONTHS or first > 12 or ("." in token and second <= 12 and not named)
    return midnight(third, second, first) if day_first else midnight(third, first, second)


def _short_date(reader: Reader, i: int, parts: list[str]) -> Found | None:
    first, second = (int(part[:5]) for part in parts)
    if 1900 <= second <= LAST_YEAR and len(parts[0]) <= 2:
        return Found(months(second, first, 1, "month"), i + 1, "absolute")
    if 1900 <= first <= LAST_YEAR and len(parts[1]) <= 2 and 1 <= second <= 12:
        return Found(months(first, second, 1, "month"), i + 1, "absolute")
    following = reader.tokens[i + 1]
    # Without a word such as "on" it is more often a fraction or a score, and "on 1/2 cup" still is.
    introduced = reader.tokens[i - 1] in _BEFORE_SHORT_DATE or (
        reader.tokens[i - 1] in RANGE_WORDS | {"and", ",", "("}
        and (reader.tokens[i - 2] in WEEKDAYS or reader.tokens[i - 3] in ("from", "between", "on"))
    )
    introduced |= " ".join(reader.tokens[max(0, i - 2) : i]) in _PHRASES_BEFORE_DATE or (
        first <= 12 < second and reader.intends(i)
    )
    if not introduced or following in ("of", "a", "an") or not ends_phrase(reader, i + 1) or (first, second) == (24, 7):
        return None
    month, day = (second, first) if first > 12 else (first, second)
    period = occurrence(lambda year: whole_day(midnight(year, month, day)), reader.today, reader.tense(i, i + 1))
    return Found(period, i + 1, "recurring")


def ends_phrase(reader: Reader, i: int) -> bool:
    """Whether the token cannot be what a number before it counts."""
    token = reader.tokens[i]
    return token in FUNCTION_WORDS or not (token[:1].isalnum() or token == "%")


def bare_year(reader: Reader, i: int) -> Found | None:
    year, tokens = reader.year(i), reader.tokens
    if year is None or tokens[i + 1] in _NOT_AFTER_YEAR or tokens[i + 1] in _COUNTED:
        return None
    if tokens[i + 1] == "-" and reader.touches_previous(i + 1) and not reader.year(i + 2):
        month = tokens[i + 2]
        if year >= 1900 and len(month) == 2 and month.isdigit() and 1 <= int(month) <= 12 and tokens[i + 3] != "-":
            return Found(months(year, int(month), 1, "month"), i + 3, "absolute")
        if year >= 1900 and len(month) == 2 and month.isdigit() and year % 100 < int(month) <= year % 100 + 20:
            years = int(month) - year % 100 + 1
            return Found(months(year, 1, 12 * years, "year"), i + 3, "absolute") if tokens[i + 3] != "-" else None
        return None
    return Found(months(year, 1, 12, "year"), i + 1, "absolute") if _reads_as_year(reader, i, year) else None


def _reads_as_year(reader: Reader, i: int, year: int) -> bool:
    previous, following = reader.tokens[i - 1], reader.tokens[i + 1]
    modern, round_number = 1900 <= year <= 2060, year % 100 == 0
    if previous in _BEFORE_YEAR or (previous == "of" and reader.tokens[i - 2] in _BEFORE_OF_YEAR):
        plural = following.endswith("s") and following.isalpha() and not reader.capitalised(i + 1)
        return ends_phrase(reader, i + 1) or (modern and not round_number and not plural)
    if not modern:
        return False
    if following in RANGE_WORDS or following == "and":
        other = reader.year(i + 2) or 0
        paired = year < other <= 2060 and ends_phrase(reader, i + 3) and not (round_number and other % 50 == 0)
        if paired and previous not in ("$", "-", "#"):
            return True
    if round_number:
        return False
    if previous in ("and", "or") and reader.year(i - 2) and reader.tokens[i - 3] in _BEFORE_YEAR:
        return True
    if previous in _MAYBE_BEFORE_YEAR or previous in ("is", "was"):
        return ends_phrase(reader, i + 1) and (previous not in ("is", "was") or reader.tokens[i - 2] in ("it", "year"))
    event = previous == "the" and reader.capitalised(i + 1)
    return event or (previous in ("the", "my", "our") and following in _YEARLY_THINGS)


def decade(reader: Reader, i: int) -> Found | None:
    """Reads "the 1990s" and "the '90s", but not "in my 30s"."""
    written = _DECADE.fullmatch(reader.tokens[i])
    if written is None:
        return None
    century, tens = written[1], int(written[2])
    if century and century != "'":
        year = int(century) * 100 + tens
    else:
        j = i - 1 - (reader.tokens[i - 1] == "-")
        j -= reader.tokens[j] in PARTS
        if not (century or (reader.tokens[j] == "the" and tens >= 50)):
            return None
        year = (1900 if tens >= 20 else 2000) + tens
    years = 100 if year % 100 == 0 and year < 2000 else 10
    return Found(months(year, 1, 12 * years, "year"), i + 1, "absolute")
