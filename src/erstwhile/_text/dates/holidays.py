"""Holidays whose dates follow a rule. Where countries differ, the date is that of the United States."""

from collections.abc import Callable
from datetime import datetime

from erstwhile._text.dates.periods import DAY, midnight, weekday_from

_MONDAY, _THURSDAY, _SUNDAY = 0, 3, 6
Rule = Callable[[int], datetime]


def _easter(year: int) -> datetime:
    """The Gregorian computus, in Gauss's form as extended by Lichtenberg."""
    century, cycle = year // 100, year % 19
    moon = 15 + (3 * century + 3) // 4 - (8 * century + 13) // 25
    seed = (19 * cycle + moon) % 30
    full_moon = midnight(year, 3, 21) + (seed - (seed + cycle // 11) // 29) * DAY
    return weekday_from(full_moon + DAY, _SUNDAY, 1)


def _fixed(month: int, day: int) -> Rule:
    return lambda year: midnight(year, month, day)


def _first(weekday: int, month: int, from_day: int, then_days: int = 0) -> Rule:
    return lambda year: weekday_from(midnight(year, month, from_day), weekday, 1) + then_days * DAY


def _from_easter(days: int) -> Rule:
    return lambda year: _easter(year) + days * DAY


_RULES: dict[str, Rule] = {
    "new year 's day|new years day|new year day|new year 's|new years": _fixed(1, 1),
    "new year 's eve|new years eve|new year eve|hogmanay": _fixed(12, 31),
    "martin luther king day|martin luther king jr . day|mlk day": _first(_MONDAY, 1, 15),
    "groundhog day": _fixed(2, 2),
    "valentine 's day|valentines day|valentine 's|valentines": _fixed(2, 14),
    "presidents day|presidents ' day|president 's day": _first(_MONDAY, 2, 15),
    "women 's day": _fixed(3, 8),
    "st patrick 's day|st . patrick 's day|saint patrick 's day|st patricks day": _fixed(3, 17),
    "april fools|april fools day|april fools ' day|april fool 's day": _fixed(4, 1),
    "mardi gras|shrove tuesday": _from_easter(-47),
    "ash wednesday": _from_easter(-46),
    "palm sunday": _from_easter(-7),
    "good friday": _from_easter(-2),
    "easter|easter sunday|easter day": _easter,
    "easter monday": _from_easter(1),
    "pentecost": _from_easter(49),
    "earth day": _fixed(4, 22),
    "may day|international workers ' day|international workers day": _fixed(5, 1),
    "cinco de mayo": _fixed(5, 5),
    "mother 's day|mothers day": _first(_SUNDAY, 5, 8),
    "memorial day": _first(_MONDAY, 5, 25),
    "father 's day|fathers day": _first(_SUNDAY, 6, 15),
    "juneteenth": _fixed(6, 19),
    "canada day": _fixed(7, 1),
    "independence day": _fixed(7, 4),
    "bastille day": _fixed(7, 14),
    "labor day": _first(_MONDAY, 9, 1),
    "columbus day": _first(_MONDAY, 10, 8),
    "halloween": _fixed(10, 31),
    "veterans day|veterans ' day|remembrance day": _fixed(11, 11),
    "thanksgiving|thanksgiving day": _first(_THURSDAY, 11, 22),
    "black friday": _first(_THURSDAY, 11, 22, 1),
    "cyber monday": _first(_THURSDAY, 11, 22, 4),
    "christmas eve|xmas eve": _fixed(12, 24),
    "christmas|christmas day|xmas": _fixed(12, 25),
    "boxing day": _fixed(12, 26),
}


def _by_first_word() -> dict[str, list[tuple[list[str], Rule]]]:
    named = [(name.split(), rule) for names, rule in _RULES.items() for name in names.split("|")]
    index: dict[str, list[tuple[list[str], Rule]]] = {}
    for tokens, rule in sorted(named, key=lambda entry: -len(entry[0])):
        index.setdefault(tokens[0], []).append((tokens, rule))
    return index


HOLIDAYS = _by_first_word()
"""The tokens of each name and its rule, under its first word, the longest name first."""
