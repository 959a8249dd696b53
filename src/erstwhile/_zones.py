"""A user's time zone, and periods that are counted on the speaker's own clock."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Final
from zoneinfo import ZoneInfo

from erstwhile._errors import InvalidInput

_OFFSET = re.compile(r"([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?")
_WIDEST_OFFSET: Final = timedelta(hours=14)


def zone_named(name: str) -> tzinfo:
    if offset := _OFFSET.fullmatch(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    try:
        return UTC if name.upper() in ("UTC", "Z") else ZoneInfo(name)
    except (LookupError, OSError, ValueError) as error:
        raise InvalidInput(f"{name!r} is not a time zone. Give one such as Europe/Berlin or +02:00.") from error


def zone_name(time: datetime) -> str:
    if isinstance(time.tzinfo, ZoneInfo) and time.tzinfo.key:
        return time.tzinfo.key
    offset = time.strftime("%z")
    return f"{offset[:3]}:{offset[3:5]}"


def fixed(time: datetime) -> datetime:
    """With its offset in place of its zone, which is how a time is stored. A naive time is UTC."""
    if time.tzinfo is UTC and type(time) is datetime:
        return time
    offset = time.utcoffset()
    return datetime.combine(time.date(), time.time(), timezone(offset) if offset else UTC)


@dataclass(frozen=True, slots=True)
class UserZone:
    """`chosen` is the user's setting, and `told` the zone of their latest message that came with one."""

    chosen: tzinfo | None = None
    told: tzinfo | None = None

    def local(self, time: datetime) -> datetime:
        """On the user's clock, if that is known. A naive time is taken to be on it already."""
        zone = self.chosen or self.told or time.tzinfo or UTC
        return time.replace(tzinfo=zone) if time.utcoffset() is None else time.astimezone(zone)

    def said(self, time: datetime) -> datetime:
        """On the speaker's clock. A time that is naive or in UTC is moved only to a zone that was chosen."""
        if not time.utcoffset() and self.chosen:
            return self.local(time)
        return time if time.tzinfo else time.replace(tzinfo=UTC)

    def with_rules(self, time: datetime) -> datetime:
        """In the user's zone where that reads the same, so that days beyond a change of the clocks begin rightly."""
        local = self.local(time)
        return local if local.utcoffset() == time.utcoffset() and not isinstance(time.tzinfo, ZoneInfo) else time


@dataclass(frozen=True, slots=True)
class Period:
    """`until` is the first moment after it. A naive bound is compared with the speaker's clock."""

    since: datetime | None = None
    until: datetime | None = None

    @property
    def is_local(self) -> bool:
        return any(bound and bound.tzinfo is None for bound in (self.since, self.until))

    def anywhere(self) -> "Period":
        """The moments at which it is this period somewhere on earth."""
        return Period(_widened(self.since, -_WIDEST_OFFSET), _widened(self.until, _WIDEST_OFFSET))

    def holds(self, time: datetime | None, zone: UserZone) -> bool:
        return self == Period() or self.meets(time, time, zone)

    def meets(self, first: datetime | None, last: datetime | None, zone: UserZone) -> bool:
        """What has no time is only in the period that has no bounds."""
        if first is None or last is None:
            return self == Period()
        # What was said in between may be on either clock.
        clocks = [fixed(zone.said(time)).tzinfo for time in (first, last)]
        since, until = self.since, self.until
        has_begun = since is None or not all(_is_before(last.astimezone(clock), since) for clock in clocks)
        return has_begun and (until is None or any(_is_before(first.astimezone(clock), until) for clock in clocks))


def _widened(bound: datetime | None, by: timedelta) -> datetime | None:
    return bound.replace(tzinfo=UTC) + by if bound and bound.tzinfo is None else bound


def _is_before(time: datetime, bound: datetime) -> bool:
    return (time if bound.tzinfo else time.replace(tzinfo=None)) < bound
