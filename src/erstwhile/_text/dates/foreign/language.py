"""What must be known of a language to read its dates: tables of words, and patterns that are made of them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from erstwhile._text.dates.vocabulary import numbered

_UNITS = ("minute", "hour", "day", "week", "fortnight", "weekend", "month", "quarter", "year")
_NEVER = "(?!)"

Meaning = Literal["day", "calendar", "bare", "ago", "ahead", "ago_or_for", "for", "recent"]
"""What a pattern stands for. A `bare` date is a `calendar` one that needs a word such as "in" or "since" before it.

`for` is a length of time up to now, and `recent` is "the last three days".
"""


def counting(words: str, first: int = 1, step: int = 1) -> dict[str, int]:
    """Spaces part the values, a slash parts the forms of one, "_" stands for a space, and "-" for no word."""
    return {word.replace("_", " "): value for word, value in numbered(words, first, step).items() if word != "-"}


def units(words: str) -> dict[str, str]:
    """In the order minute, hour, day, week, fortnight, weekend, month, quarter, year."""
    return {word: _UNITS[place] for word, place in counting(words, 0).items()}


def any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or _NEVER


class Rule(NamedTuple):
    meaning: Meaning
    pattern: re.Pattern[str]


class Surroundings(NamedTuple):
    lead: re.Pattern[str]
    since: re.Pattern[str]
    since_after: re.Pattern[str]
    until: re.Pattern[str]
    habit: re.Pattern[str]
    tense: re.Pattern[str]


@dataclass(frozen=True, kw_only=True, eq=False)
class Language:
    """All is in small letters, and in Latin scripts without accents, except for `past` and `future`.

    In a pattern, <name> stands for a word of that table, or for an <amount>, a <year> or a day of the month: <first>,
    or the <last> of several.
    """

    common: str = ""
    """Frequent words that show a sentence to be in this language. Empty for a script that has no spaces."""
    days: Mapping[str, int]
    ways: Mapping[str, int]
    """The words for last, this and next."""
    units: Mapping[str, str]
    numbers: Mapping[str, float]
    months: Mapping[str, int]
    weekdays: Mapping[str, int]
    seasons: Mapping[str, int]
    parts: Mapping[str, int]
    """The words for the start, middle and end of a period."""
    joiner: str
    """What stands between the tens and the ones of a number."""
    amount: str
    """Of a <count> of a <unit>, perhaps with a `half` or with a <count2> of a finer <unit2>."""
    patterns: Mapping[Meaning, tuple[str, ...]]
    lead: str = _NEVER
    since: str = _NEVER
    since_after: str = _NEVER
    until: str
    """After "since" and a date, it makes them the start of a range."""
    habit: str
    past: str
    future: str

    @cached_property
    def number(self) -> re.Pattern[str]:
        return re.compile(any_of(self.numbers))

    @cached_property
    def rules(self) -> list[Rule]:
        word = f"(?:{self.number.pattern})"
        spelled = f"{word}(?:(?:{self.joiner}){word})?"
        count, day = rf"(?<![\d.,])\d{{1,3}}(?:[.,]5)?|{spelled}", rf"(?<![\d.,:])\d\d?(?!\d)|{spelled}"
        tables = {"day": self.days, "way": self.ways, "unit": self.units, "unit2": self.units}
        tables |= {"month": self.months, "weekday": self.weekdays, "season": self.seasons, "part": self.parts}
        slots = {name: any_of(table) for name, table in tables.items()}
        slots |= {"count": count, "count2": count, "first": day, "last": day, "year": r"(?<!\d)(?:19|20)\d\d(?!\d)"}
        slots["month_number"] = r"\d\d?"
        # No part of a longer word, an address or a file's name.
        whole = r"(?<![\w/.@=\\-])(?:{})(?![\w/@=]|\.\w)" if self.common else "{}"

        def compiled(pattern: str) -> re.Pattern[str]:
            pattern = pattern.replace("<amount>", self.amount)
            return re.compile(whole.format(re.sub(r"(?<!\?P)<(\w+)>", lambda s: f"(?P<{s[1]}>{slots[s[1]]})", pattern)))

        return [Rule(meaning, compiled(one)) for meaning, patterns in self.patterns.items() for one in patterns]

    @cached_property
    def around(self) -> Surroundings:
        edge = r"\b" if self.common else ""
        return Surroundings(
            lead=re.compile(f"{edge}(?:{self.lead})$"),
            since=re.compile(f"{edge}(?:{self.since})$"),
            since_after=re.compile(self.since_after),
            until=re.compile(self.until),
            habit=re.compile(f"{edge}(?:{self.habit}){edge}"),
            tense=re.compile(f"{edge}(?:(?P<future>{self.future})|(?P<past>{self.past})){edge}"),
        )
