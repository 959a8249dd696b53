"""Timestamps as exports and spreadsheets spell them, and whether a file puts the day or the month first."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from erstwhile._errors import InvalidInput
from erstwhile._formats.model import BadRecord
from erstwhile._formats.sources import Source

# Hours east of UTC. Names that several regions use, such as CST and IST, are left out.
_ZONES: Mapping[str, float] = {
    **{"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10, "SAST": 2},
    **{"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"AKST": -9, "AKDT": -8, "BRT": -3, "ART": -3, "WAT": 1, "CAT": 2, "EAT": 3, "TRT": 3, "PKT": 5, "NPT": 5.75},
    **{"ICT": 7, "WIB": 7, "WITA": 8, "MYT": 8, "PHT": 8, "ACST": 9.5, "ACDT": 10.5},
}
_MONTH = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
_WEEKDAY = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? ")
_NUMERIC_DATE = re.compile(r"(\d{1,4}) ?[-/.年년] ?(\d{1,2}) ?[-/.月월] ?(\d{4}|\d{1,2})(?!\d)[.日일]?")
# What dateutil refuses or misreads: 21.05, 21 h 05, 9 p.m., GMT+2 (to it, two hours behind) and a zone's long name.
_RESPELLINGS = (
    (
        re.compile(r"(?<![\d:.])(\d\d?)(?:\.| ?h ?)(\d\d)(?:[:.](\d\d))?(?!\d)"),
        lambda clock: ":".join(clock.groups("00")),
    ),
    (re.compile(r"(?<= )(\d\d?)(?= ?[ap]\.? ?m\b)"), r"\1:00"),
    (re.compile(r"(?:utc|gmt) ?(?=[+-]\d)|uhr|a las|\bb\.?e\b\.?|พ\.ศ\.|เวลา|น\.$"), ""),
    (re.compile(r"([+-]\d[\d:]*) \([^()]*\)$"), r"\1"),
)
_BEFORE_NOON = r"a\.? ?m\.?|vorm\.?|morgens|fm|ap\.|öö|π\.?μ\.?|ص|上午|早上|凌晨|清晨|午前|오전|sa|pg"
_AFTER_NOON = r"p\.? ?m\.?|nachm\.?|mittags|abends|em|ip\.|ös|μ\.?μ\.?|م|下午|晚上|傍晚|午後|오후|ch|ptg"
_DAY_PART = re.compile(
    rf"(?<=[^a-z])(?:(?P<am>{_BEFORE_NOON})|(?P<pm>{_AFTER_NOON})|(?P<night>nachts)|(?P<noon>中午))(?![a-z])"
)
# The hour at which each part's twelve hours begin.
_FIRST_HOUR = {"am": 0, "pm": 12, "night": 19, "noon": 11}
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:e\+?\d+)?")
_MARKS = dict.fromkeys([0x200E, 0x200F, 0x061C, 0xFEFF, *range(0x202A, 0x202F), *range(0x2066, 0x206A)])
_NO_TIME = frozenset({"", "-", "n/a", "na", "nan", "nat", "none", "null", "unknown"})
_MAX_CHARS = 100
# Thai phones count years from the Buddha: 2568, or 68, is 2025. No chat is from 2052 on, or from before 1980.
_BUDDHIST_YEARS = range(2501, 2600)
_SHORT_BUDDHIST_YEARS = range(52, 80)
_NAMED_ZONE = re.compile(r"[ \[(]+([A-Z][a-z]+(?:/[A-Z][A-Za-z_-]+){1,2})[\])]?$")
_HOUR = timedelta(hours=1)


class _Words(parser.parserinfo):
    JUMP = [*parser.parserinfo.JUMP, "،", "_", "(", ")", "klo", "kl", "um", "à", "às"]  # noqa: RUF012

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        if year in _BUDDHIST_YEARS or year in _SHORT_BUDDHIST_YEARS:
            return 2500 + year % 100 - 543
        return year + (2000 if year < 80 else 1900 if year < 100 else 0)


_WORDS = _Words()


def without_marks(text: str) -> str:
    """The text without the invisible characters that set its direction."""
    return text if text.isascii() else text.translate(_MARKS)


def zone_named(zone: str | tzinfo | None) -> tzinfo | None:
    if zone is None or isinstance(zone, tzinfo):
        return zone
    try:
        if re.fullmatch(r"[+-]\d{1,2}(:?\d\d)?", zone):
            return _spelled(f"2000-01-01 00:00 {zone}", {}).tzinfo
        return UTC if zone.upper() in ("UTC", "Z") else ZoneInfo(zone)
    except (LookupError, OSError, TypeError, ValueError) as error:
        raise InvalidInput(f"{zone!r} is not a time zone. Give one such as Europe/Berlin or +02:00.") from error


def parse(value: object, *, day_first: bool = True, zones: Mapping[str, float] = _ZONES) -> datetime | None:
    """The time that a value spells, naive if it has no zone; None if it is blank. Raises ValueError."""
    if isinstance(value, dict) and len(value) == 1:  # MongoDB's extended JSON
        return parse(value.get("$date", value.get("$numberLong", "?")))
    try:
        if value is None or isinstance(value, datetime):
            return value
        if isinstance(value, int | float) and not isinstance(value, bool):
            return _from_number(value)
        if isinstance(value, str) and len(value) <= _MAX_CHARS:
            return _from_text(value, day_first, zones)
    except (ArithmeticError, OSError) as error:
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

    def __init__(self, source: Source, survey: Callable[[], Iterable[object]]) -> None:
        self._name, self._options, self._tally = source.file.name, source.options, source.tally
        self._day_first = source.options.day_first
        self._survey = survey
        # The caller's zone says what its own names, such as CST, mean.
        seasons = (datetime(2025, month, 1, tzinfo=source.options.timezone or UTC) for month in (1, 7))
        self._zones = {**_ZONES, **{at.tzname() or "": (at.utcoffset() or timedelta()) / _HOUR for at in seasons}}

    def read(self, value: object) -> datetime | None:
        if self._day_first is None and _open_date(value):
            self._day_first = self._settle()
        day_first = self._day_first is not False
        if (short := _open_date(value)) and int(short[3]) in _SHORT_BUDDHIST_YEARS:
            self._tally.note(f"{self._name} has years of the Buddhist era, in which 68 is 2025. They were converted.")
        try:
            return parse(value, day_first=day_first, zones=self._zones)
        except ValueError:
            shown = repr(value)[:60]
            numbers = None if self._options.day_first is None else _open_date(value)
            if numbers and not _day(numbers, day_first) and _day(numbers, not day_first):
                option = "--day-first" if day_first else "--month-first"
                raise InvalidInput(f"{self._name} has the date {shown}, which {option} does not fit.") from None
            remedy = "Write it as 2025-04-03T21:05:00 or, if it names a zone, say which with --timezone."
            hint = f"{self._name} has the time {shown}, which can't be read. {remedy}"
            raise BadRecord("unreadable time", hint) from None

    def _settle(self) -> bool:
        day, month = _Reading(), _Reading()
        example = ""
        neither = 0
        for numbers in filter(None, map(_open_date, self._survey())):
            by_day, by_month = _day(numbers, day_first=True), _day(numbers, day_first=False)
            day.take(by_day)
            month.take(by_month)
            neither += by_day is None and by_month is None
            if by_day != by_month and not example:
                example = numbers.string
        if not example:
            return True
        # Month-first dates are written with slashes. Otherwise, a chat's days tend to lie close together.
        far = "/" in example and day.travelled > month.travelled
        day_first = (day.impossible, day.disorder, far) <= (month.impossible, month.disorder, False)
        if day.impossible == month.impossible:
            self._assume(day_first, f"has dates such as {example!r} that can be read both ways")
        elif min(day.impossible, month.impossible) > neither:
            self._assume(day_first, "has dates of both orders")
        return day_first

    def _assume(self, day_first: bool, why: str) -> None:
        taken, other = ("day", "month") if day_first else ("month", "day")
        remedy = f"If the {other} does, use --{other}-first."
        self._tally.assume("day_first", f"{self._name} {why}. The {taken} was taken to come first. {remedy}")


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

    def take(self, at: date | None) -> None:
        if at is None:
            self.impossible += 1
            return
        step = 0 if self._last is None else at.toordinal() - self._last
        self._forward += step > 0
        self._back += step < 0
        self.travelled += abs(step)
        self._last = at.toordinal()


def _open_date(value: object) -> re.Match[str] | None:
    """The numbers of a date that does not start with its year."""
    if not isinstance(value, str) or len(value) > _MAX_CHARS or value[:4].isdigit():
        return None
    numbers = _NUMERIC_DATE.match(_normal(value))
    return numbers if numbers and len(numbers[1]) <= 2 else None


def _day(numbers: re.Match[str], day_first: bool) -> date | None:
    """None if the order does not fit, where dateutil would quietly take the other."""
    places = (1, 2, 3) if len(numbers[1]) > 2 else (3, 2, 1) if day_first else (3, 1, 2)
    year, month, day = map(int, numbers.group(*places))
    with suppress(ValueError):
        return date(_WORDS.convertyear(year), month, day)
    return None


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


def _from_text(text: str, day_first: bool, zones: Mapping[str, float]) -> datetime | None:
    if text[4:5] == "-" or text[8:9] == "T" or (len(text) == 8 and text.isdigit()):
        with suppress(ValueError):
            at = datetime.fromisoformat(text)
            return at.replace(year=at.year - 543) if at.year in _BUDDHIST_YEARS else at
    if named := _NAMED_ZONE.search(text):
        local, zone = _from_text(text[: named.start()], day_first, zones), zone_named(named[1])
        return local and (local if local.tzinfo else local.replace(tzinfo=zone))
    text = _normal(text)
    if text in _NO_TIME:
        return None
    if _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    if (numbers := _NUMERIC_DATE.match(text)) and (day := _day(numbers, day_first)):
        return _spelled(f"{day} {text[numbers.end() :]}", zones)
    if not _MONTH.search(text):
        raise ValueError("not a date")
    at = _spelled(text, zones)
    # dateutil makes up a missing day, which shows when it is given another to make up.
    if at.day == 1 and _spelled(text, zones, missing_day=2).day == 2:
        raise ValueError("no day")
    return at


def _spelled(text: str, zones: Mapping[str, float], *, missing_day: int = 1) -> datetime:
    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if name in (None, "UTC", "GMT"):
            return None if offset is None else timezone(timedelta(seconds=offset))
        if name not in zones or offset is not None:
            raise ValueError("unknown zone")
        return timezone(zones[name] * _HOUR)

    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    if part := _DAY_PART.search(text) if ":" in text else None:
        text = f"{text[: part.start()]} {text[part.end() :]}"
    at = parser.parse(text.upper(), _WORDS, default=datetime(1, 1, missing_day), tzinfos=zone)  # noqa: DTZ001
    if at.year < 1900:
        raise ValueError("no year, or one of another calendar")
    if part and at.hour <= 12:
        first = _FIRST_HOUR[str(part.lastgroup)]
        return at.replace(hour=(first + (at.hour - first) % 12) % 24)
    return at
