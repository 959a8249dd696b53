"""Timestamps as exports and spreadsheets spell them, and whether a file puts the day or the month first."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from erstwhile._errors import InvalidInput
from erstwhile._formats.model import BadRecord, Options, Tally

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = r"(?P<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"
_WEEKDAY = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? ")
_NUMERIC_DATE = re.compile(r"(\d{1,4}) ?[-/.年년] ?(\d{1,2}) ?[-/.月월] ?(\d{4}|\d{1,2})(?!\d)[.日일]?")
_NAMED_DATES = (
    re.compile(rf"{_DAY}[ -]?(?:of )?{_MONTH}[ ,-]{{0,2}}(?P<year>\d{{4}}|\d\d)(?![\d:])"),
    re.compile(rf"{_MONTH}[ -]{_DAY}[ ,-]{{1,2}}(?P<year>\d{{4}})"),
)
_BEFORE_NOON = "a\\.? ?m\\.?|vorm\\.?|fm|ap\\.|öö|π\\.?μ\\.?|ص|上午|早上|凌晨|清晨|午前|오전|sa|pg"
_AFTER_NOON = "p\\.? ?m\\.?|nachm\\.?|em|ip\\.|ös|μ\\.?μ\\.?|م|下午|中午|晚上|傍晚|午後|오후|ch|ptg"
# Some German phones name the part of the day.
_DAY_PARTS = {"morgens": False, "nachts": False, "mittags": True, "abends": True}
_HALF = f"{_BEFORE_NOON}|{_AFTER_NOON}|{'|'.join(_DAY_PARTS)}"
_CLOCK = re.compile(
    rf"[ ,،t_-]{{0,3}}(?:(?:at|klo|kl\.?|um|à|às|a las) )?(?P<before>{_HALF})? ?"
    r"(?P<hour>\d{1,2})(?:(?:[:.]| ?h ?)(?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<part>\d{1,9}))?)?)?"
    rf" ?(?P<after>{_HALF}|uhr)? ?(?P<zone>z|utc|gmt)? ?(?P<offset>[+-]\d{{1,2}}(?::?\d\d)?)?(?: \([^()]*\))?"
)
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:e\+?\d+)?")
_MARKS = dict.fromkeys([0x200E, 0x200F, 0x061C, 0xFEFF, *range(0x202A, 0x202F), *range(0x2066, 0x206A)])
_NO_TIME = frozenset({"", "-", "n/a", "na", "nan", "nat", "none", "null", "unknown"})
_MAX_CHARS = 100


def without_marks(text: str) -> str:
    """The text without the invisible characters that set its direction."""
    return text if text.isascii() else text.translate(_MARKS)


def zone_named(zone: str | tzinfo | None) -> tzinfo | None:
    if zone is None or isinstance(zone, tzinfo):
        return zone
    try:
        if re.fullmatch(r"[+-]\d{1,2}(:?\d\d)?", zone):
            return _offset(zone)
        return UTC if zone.upper() in ("UTC", "Z") else ZoneInfo(zone)
    except (LookupError, OSError, TypeError, ValueError) as error:
        raise InvalidInput(f"{zone!r} is not a time zone. Give one such as Europe/Berlin or +02:00.") from error


def parse(value: object, *, day_first: bool = True) -> datetime | None:
    """The time that a value spells, naive if it has no zone; None if it is blank. Raises ValueError."""
    if isinstance(value, dict) and len(value) == 1:  # MongoDB's extended JSON
        return parse(value.get("$date", value.get("$numberLong", "?")), day_first=day_first)
    try:
        if value is None or isinstance(value, datetime):
            return value
        if isinstance(value, int | float) and not isinstance(value, bool):
            return _from_number(value)
        if isinstance(value, str) and len(value) <= _MAX_CHARS:
            return _from_text(value, day_first)
    except (OverflowError, OSError) as error:
        raise ValueError("out of range") from error
    raise ValueError("not a time")


def parse_or_none(value: object) -> datetime | None:
    """For formats that programs write, where a time is exact or else missing."""
    try:
        return parse(value)
    except ValueError:
        return None


def instant(at: datetime | None) -> float:
    """A number to sort by. An unknown time sorts first."""
    return float("-inf") if at is None else (at if at.tzinfo else at.replace(tzinfo=UTC)).timestamp()


def stamp(at: datetime) -> str:
    """A time for use in an id. It is the same whether the day or the month was read first."""
    if at.tzinfo is not None and 1 < at.year < 9999:
        at = at.astimezone(UTC)
    return f"{at.year}-{min(at.day, at.month)}-{max(at.day, at.month)} {at.time().isoformat('milliseconds')}"


class Times:
    """Reads one file's times. At the first date such as 03/04/2025, `survey` gives them all to settle the order."""

    def __init__(self, name: str, options: Options, tally: Tally, survey: Callable[[], Iterable[object]]) -> None:
        self._name = name
        self._day_first = options.day_first
        self._forced = options.day_first is not None
        self._tally = tally
        self._survey = survey

    def read(self, value: object) -> datetime | None:
        if self._day_first is None and _has_open_order(value):
            self._day_first = self._settle()
        day_first = self._day_first is not False
        try:
            return parse(value, day_first=day_first)
        except ValueError:
            shown = repr(value)[:60]
            if self._forced and _reading(value, day_first=not day_first):
                option = "--day-first" if day_first else "--month-first"
                raise InvalidInput(f"{self._name} has the date {shown}, which {option} does not fit.") from None
            hint = f"{self._name} has the time {shown}, which can't be read. Write it as 2025-04-03T21:05:00."
            raise BadRecord("unreadable time", hint) from None

    def _settle(self) -> bool:
        day, month = _Reading(), _Reading()
        example = ""
        dotted = False
        neither = 0
        for value in filter(_has_open_order, self._survey()):
            by_day, by_month = _reading(value, day_first=True), _reading(value, day_first=False)
            day.take(by_day)
            month.take(by_month)
            neither += by_day is None and by_month is None
            if by_day != by_month and not example:
                example = _normal(str(value))
                dotted = "/" not in example
        if not example:
            return True
        if day.impossible != month.impossible:
            day_first = day.impossible < month.impossible
            if min(day.impossible, month.impossible) > neither:
                self._assume(day_first, "has dates of both orders")
            return day_first
        if day.disorder != month.disorder:
            day_first = day.disorder < month.disorder
        else:
            # Month-first dates are written with slashes. Otherwise, a chat's days tend to lie close together.
            day_first = dotted or day.travelled <= month.travelled
        self._assume(day_first, f"has dates such as {example!r} that can be read both ways")
        return day_first

    def _assume(self, day_first: bool, why: str) -> None:
        taken, other = ("day", "month") if day_first else ("month", "day")
        sentence = (
            f"{self._name} {why}. The {taken} was taken to come first. If the {other} does, pass --{other}-first."
        )
        self._tally.assume("day_first", sentence)


class _Reading:
    """How well one order of day and month fits a file."""

    def __init__(self) -> None:
        self.impossible = 0
        self.travelled = 0
        self._forward = self._back = 0
        self._last: int | None = None

    @property
    def disorder(self) -> int:
        """Steps against the file's direction, which may be newest first."""
        return min(self._forward, self._back)

    def take(self, at: datetime | None) -> None:
        if at is None:
            self.impossible += 1
            return
        step = 0 if self._last is None else at.toordinal() - self._last
        self._forward += step > 0
        self._back += step < 0
        self.travelled += abs(step)
        self._last = at.toordinal()


def _reading(value: object, *, day_first: bool) -> datetime | None:
    try:
        return parse(value, day_first=day_first)
    except ValueError:
        return None


def _has_open_order(value: object) -> bool:
    if not isinstance(value, str) or len(value) > _MAX_CHARS or value[:4].isdigit():
        return False
    date = _NUMERIC_DATE.match(_normal(value))
    return date is not None and len(date[1]) <= 2


def _normal(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", without_marks(text)).replace("\u2212", "-")
    text = " ".join(text.lower().split())
    weekday = _WEEKDAY.match(text)
    return text[weekday.end() :] if weekday else text


def _from_number(number: float) -> datetime | None:
    if number == 0 or number != number:
        return None
    if 20_000 <= number < 80_000:  # a spreadsheet's count of days
        return datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))  # noqa: DTZ001
    if number < 100_000_000:
        raise ValueError("too early for a Unix time")
    for per_second in (1, 1e3, 1e6, 1e9):
        if number / per_second < 1e10:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError("too late for a Unix time")


def _from_text(text: str, day_first: bool) -> datetime | None:
    if text[4:5] == "-" or text[8:9] == "T" or (len(text) == 8 and text.isdigit()):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    text = _normal(text)
    if text in _NO_TIME:
        return None
    if _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    (year, month, day), rest = _date(text, day_first)
    # Thai phones count years from the Buddha.
    year += 2000 if year < 70 else 1900 if year < 100 else -543 if 2500 < year < 2700 else 0
    if year < 1900:
        raise ValueError("a year of another calendar")
    date = datetime(year, month, day)  # noqa: DTZ001
    return _with_clock(date, rest) if rest.strip() else date


def _date(text: str, day_first: bool) -> tuple[tuple[int, int, int], str]:
    if numeric := _NUMERIC_DATE.match(text):
        first, second, third = map(int, numeric.groups())
        rest = text[numeric.end() :]
        if len(numeric[1]) > 2:
            return (first, second, third), rest
        return ((third, second, first) if day_first else (third, first, second)), rest
    for pattern in _NAMED_DATES:
        if named := pattern.match(text):
            return (int(named["year"]), _MONTHS.index(named["month"]) + 1, int(named["day"])), text[named.end() :]
    raise ValueError("not a date")


def _with_clock(date: datetime, text: str) -> datetime:
    clock = _CLOCK.fullmatch(text)
    half = clock and (clock["before"] or clock["after"])
    if clock is None or not (clock["minute"] or half):
        raise ValueError("not a time of day")
    hour = int(clock["hour"])
    if half and half != "uhr" and hour <= 12:
        late = _DAY_PARTS.get(half, re.fullmatch(_AFTER_NOON, half) is not None)
        if half in ("nachts", "中午"):  # these span midnight and noon
            late = 6 < hour < 12 if half == "nachts" else hour != 11
        hour = hour % 12 + 12 * late
    return date.replace(
        hour=hour,
        minute=int(clock["minute"] or 0),
        second=int(clock["second"] or 0),
        microsecond=int((clock["part"] or "").ljust(6, "0")[:6]),
        tzinfo=_offset(clock["offset"]) if clock["offset"] else UTC if clock["zone"] else None,
    )


def _offset(text: str) -> tzinfo:
    digits = text[1:].replace(":", "")
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    return timezone(timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if text[0] == "-" else 1))
