"""Checks of arguments. Each returns the value in the form that the core uses, or raises InvalidInput."""

import math
import sys
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._zones import Period, fixed, zone_named

MAX_NAME_CHARS = 512
MAX_NESTING = 64
_HUGE = 2**62
_YEARS = range(1000, 9000)
_MAX_INTEGER_BITS = 4096


def wrong(what: str, value: object, wanted: str) -> InvalidInput:
    return InvalidInput(f"{what} must be {wanted}, not {'None' if value is None else type(value).__name__}.")


def text(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong(what, value, "a string")
    return value


def name(what: str, value: object) -> str:
    found = text(what, value)
    if not found.strip():
        raise InvalidInput(f"{what} is empty. Give a name of 1 to {MAX_NAME_CHARS} characters.")
    if len(found) > MAX_NAME_CHARS:
        raise InvalidInput(f"{what} has {len(found):,} characters, and the limit is {MAX_NAME_CHARS}. Shorten it.")
    return str.__str__(found)


def optional_name(what: str, value: object) -> str | None:
    return None if value is None else name(what, value)


def optional_names(what: str, value: object) -> tuple[str, ...] | None:
    if value is None:
        return None
    if not isinstance(value, list | tuple | set | frozenset):
        raise wrong(what, value, 'a list of names, such as ["acme"]')
    return tuple(sorted({name(f"Each name in {what}", item) for item in value}))


def count(what: str, value: object, *, least: int = 0, most: int | None = None) -> int:
    if isinstance(value, bool | type) or not hasattr(value, "__index__"):
        raise wrong(what, value, "a whole number")
    number: int = value.__index__()
    if number < least:
        raise InvalidInput(f"{what} must be at least {least}, not {max(number, -_HUGE)}.")
    if most is not None and number > most:
        raise InvalidInput(f"{what} can be at most {most:,}. Lower it.")
    return min(number, _HUGE)


def optional_count(what: str, value: object, *, least: int = 0) -> int | None:
    return None if value is None else count(what, value, least=least)


def optional_number(what: str, value: object) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= sys.float_info.max:
        raise wrong(what, value, "a finite number")
    return float(value)


def flag(what: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise wrong(what, value, "True or False")
    return value


def optional_duration(what: str, value: object) -> timedelta | None:
    if value is None:
        return None
    if not isinstance(value, timedelta):
        raise wrong(what, value, "a timedelta")
    if not timedelta(0) <= value <= timedelta(days=365_000):
        raise InvalidInput(f"{what} must be from zero to 1,000 years, not {value}.")
    return value


def time(what: str, value: object) -> datetime:
    """A time with a fixed offset, which is how it is stored. A naive time is UTC."""
    return fixed(time_as_given(what, value))


def time_as_given(what: str, value: object) -> datetime:
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            raise InvalidInput(f"{what} is not an ISO 8601 time. Write it like 2024-02-19T12:00:00Z.") from None
    if not isinstance(value, datetime):
        raise wrong(what, value, "a datetime")
    if value.year not in _YEARS:
        raise InvalidInput(
            f"{what} is in the year {value.year}, outside {_YEARS.start} to {_YEARS.stop - 1}. Check it."
        )
    return datetime.combine(value.date(), value.time(), value.tzinfo)


def period(since: object, until: object) -> Period:
    bounds = {"since": since, "until": until}
    return Period(*(None if value is None else time_as_given(what, value) for what, value in bounds.items()))


def zone_setting(value: object) -> str | None:
    """The zone's name, or None for "auto"."""
    if (given := name("timezone", value)) == "auto":
        return None
    zone_named(given)
    return given


def optional_time(what: str, value: object) -> datetime | None:
    return None if value is None else time(what, value)


def json_object(what: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise wrong(what, value, "a mapping")
    copied: dict[str, Any] = _json(what, value, MAX_NESTING)
    return copied


def string_mapping(what: str, value: object) -> dict[str, str]:
    return {key: text(f"{what}[{key!r}]", item) for key, item in json_object(what, value).items()}


def _json(what: str, value: object, room: int) -> Any:
    """A copy, which comes back from the store exactly as it is."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int | float):
        if value.bit_length() > _MAX_INTEGER_BITS if isinstance(value, int) else not math.isfinite(value):
            raise InvalidInput(f"{what} holds NaN, infinity or a huge number, which JSON can't. Store it as a string.")
        return value
    if room == 0:
        raise InvalidInput(f"{what} is nested more than {MAX_NESTING} deep, or contains itself. Flatten it.")
    if isinstance(value, list | tuple):
        return [_json(what, item, room - 1) for item in value]
    if isinstance(value, Mapping):
        return {text(f"Each key in {what}", key): _json(what, item, room - 1) for key, item in value.items()}
    raise InvalidInput(f"{what} holds a {type(value).__name__}, which is not JSON. Convert it to a string or a number.")
