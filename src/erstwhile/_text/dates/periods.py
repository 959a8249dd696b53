"""Calendar arithmetic on wall-clock times. The speaker's zone is attached last, so days stay whole across DST."""

from calendar import monthrange
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Literal, NamedTuple, TypeAlias

from erstwhile._text.dates.vocabulary import WEEKDAYS
from erstwhile._types import Precision

Tense: TypeAlias = Literal["past", "future", "unknown"]

DAY = timedelta(days=1)
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
CLOCK_UNITS = {"minute": timedelta(minutes=1), "hour": timedelta(hours=1)}
_DAYS_IN = {"day": 1, "week": 7, "weekend": 7, "fortnight": 14}
_MONTHS_WHEN_SPLIT = {"month": 30, "quarter": 91, "year": 365, "decade": 3652}
PRECISION: dict[str, Precision] = {
    "minute": "time", "hour": "time", "day": "day", "workday": "day", "weekend": "day", "week": "week",
    "fortnight": "week", "month": "month", "quarter": "season", "year": "year", "decade": "year",
}  # fmt: skip
# With nothing to show the tense, a date this near is taken as coming, and any other as past.
_SOON = timedelta(days=92)


class Period(NamedTuple):
    start: datetime
    end: datetime
    precision: Precision


def midnight(year: int, month: int, day: int) -> datetime:
    return datetime.combine(date(year, month, day), time())


def whole_day(moment: datetime) -> Period:
    start = datetime.combine(moment.date(), time())
    return Period(start, start + DAY, "day")


def months(year: int, first: int, count: int, precision: Precision) -> Period:
    start = midnight(year, first, 1)
    return Period(start, shift(start, count, "month"), precision)


def shift(moment: datetime, count: float, unit: str) -> datetime:
    if unit in CLOCK_UNITS:
        return moment + count * CLOCK_UNITS[unit]
    if unit in _DAYS_IN:
        return moment + round(count * _DAYS_IN[unit]) * DAY
    if unit == "workday":
        return _shift_workdays(moment, round(count))
    whole = count * MONTHS_IN[unit]
    if whole != int(whole):
        return moment + round(count * _MONTHS_WHEN_SPLIT[unit]) * DAY
    year, month = divmod(moment.year * 12 + moment.month - 1 + int(whole), 12)
    return moment.replace(year=year, month=month + 1, day=min(moment.day, monthrange(year, month + 1)[1]))


def _shift_workdays(moment: datetime, count: int) -> datetime:
    step = DAY if count > 0 else -DAY
    weeks, days = divmod(max(abs(count) - 1, 0), 5)
    moment += step * 7 * weeks
    for _ in range(days + 1 if count else 0):
        moment += step
        while moment.weekday() >= 5:
            moment += step
    return moment


def enclosing(moment: datetime, unit: str) -> Period:
    """The calendar unit that holds the moment. Weeks begin on Monday, and a weekend belongs to the week it ends."""
    if unit in CLOCK_UNITS:
        start = moment.replace(second=0, microsecond=0)
        return Period(start, start + CLOCK_UNITS[unit], "time")
    if unit == "decade":
        return months(moment.year - moment.year % 10, 1, 120, "year")
    if size := MONTHS_IN.get(unit):
        return months(moment.year, moment.month - (moment.month - 1) % size, size, PRECISION[unit])
    if unit in ("day", "workday"):
        return whole_day(moment)
    monday = whole_day(moment).start - moment.weekday() * DAY
    return Period(monday + 5 * DAY if unit == "weekend" else monday, monday + 7 * DAY, PRECISION[unit])


def weekday_from(day: datetime, weekday: int, direction: int) -> datetime:
    """The nearest such weekday in that direction, the day itself included."""
    return day + direction * ((direction * (weekday - day.weekday())) % 7) * DAY


def occurrence(build: Callable[[int], Period], today: datetime, which: str) -> Period:
    """Chooses the year of something yearly. `which` is a tense, "last" or "next"; a tense may choose the current one.

    Raises ValueError when there is none, as for 31 June.
    """
    direction = -1 if which in ("past", "last") else 1
    if which == "unknown":
        coming = occurrence(build, today, "future")
        return coming if coming.start - today <= _SOON else occurrence(build, today, "past")
    # A winter begins in the year before, and 29 February can be eight years off.
    for distance in range(-1, 9):
        try:
            period = build(today.year + direction * distance)
        except ValueError:
            continue
        fits = {
            "past": period.start <= today, "last": period.end <= today,
            "future": period.end > today, "next": period.start > today,
        }  # fmt: skip
        if fits[which]:
            return period
    raise ValueError("no such date")


def part_of(period: Period, part: str) -> Period:
    """The early, middle or late stretch of a period, or its very start or end."""
    days = (period.end - period.start).days
    if days < 7:
        return period
    if days == 7:
        first, last = {"start": (0, 2), "early": (0, 3), "mid": (1, 4), "late": (3, 7), "end": (3, 7)}[part]
        return Period(period.start + first * DAY, period.start + last * DAY, "week")
    if days <= 31:
        first, last = {"start": (0, 10), "early": (0, 15), "mid": (9, 20), "late": (15, 31), "end": (20, 31)}[part]
        start = period.start + min(first, days - 1) * DAY
        return Period(start, min(period.start + last * DAY, period.end), period.precision)
    count = round(days / 30.44)
    third = max(count // 3, 1)
    first, last = {"mid": (third, max(count - third, third + 1))}.get(
        part, (0, third) if part in ("start", "early") else (count - third, count)
    )
    return Period(shift(period.start, first, "month"), shift(period.start, last, "month"), period.precision)


def nth(whole: Period, n: int, count: float, unit: str) -> Period:
    """The nth such unit in the period, or the last when n is -1."""
    if unit == "half":
        days = (whole.end - whole.start).days
        middle = shift(whole.start, round(days / 61), "month") if days > 31 else whole.start + days // 2 * DAY
        return whole._replace(end=middle) if n == 1 else whole._replace(start=middle)
    if count == 1 and (unit in WEEKDAYS or unit in ("week", "weekend")):
        # As in ISO 8601, a week belongs to the month that holds its Thursday.
        number = WEEKDAYS.get(unit, 3 if unit == "week" else 5)
        first, last = weekday_from(whole.start, number, 1), weekday_from(whole.end - DAY, number, -1)
        return enclosing(last if n < 0 else first + 7 * (n - 1) * DAY, "day" if unit in WEEKDAYS else unit)
    if unit == "week" and n < 0:
        final = nth(whole, n, 1, unit)
        return final._replace(start=shift(final.end, -count, unit))
    start = shift(whole.end, -count, unit) if n < 0 else shift(whole.start, (n - 1) * count, unit)
    return Period(start, shift(start, count, unit), PRECISION[unit])
