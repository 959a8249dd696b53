"""The tokens around a possible date, and the small things read from them: numbers, years and clock times."""

import re
from dataclasses import dataclass
from datetime import datetime, time, tzinfo
from typing import Literal, NamedTuple, TypeAlias

from erstwhile._text.dates.periods import MONTHS_IN, Period, Tense, shift
from erstwhile._text.dates.tense import intends, tense_at
from erstwhile._text.dates.vocabulary import NUMBERS, ORDINALS, TENS, UNITS, VAGUE_COUNTS

Kind: TypeAlias = Literal["absolute", "recurring", "relative"]
"""What a date needs to be resolved: nothing ("3 May 2020"), a year or week ("3 May"), or today ("yesterday")."""

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
TOKEN = re.compile(
    r"\d{4}-\d\d-\d\dt\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d)?"
    rf"|(?:\d++|{_MONTH})(?:[/.-](?:\d++|{_MONTH})){{2,}}+[a-z0-9]*"
    r"|\d++(?:[/.:]\d++|,\d{3}(?!\d))++[a-z]*"
    r"|'?[a-z0-9]+|\S|\n"
)
_ORDINAL = re.compile(r"(\d{1,2})(?:st|nd|rd|th)")
_CLOCK = re.compile(r"(\d{1,2})(?:[:.](\d\d)(?::\d\d)?)?([ap]m?)?")
_GLUED_AMOUNT = re.compile(r"(\d{1,3})([a-z]+)")
_UNIT_LETTERS = {"h": "hour", "d": "day", "w": "week", "mo": "month", "mos": "month", "y": "year"}
_COARSEST_FIRST = ("decade", "year", "month", "week", "day", "hour", "minute")
_FINER = {unit: _COARSEST_FIRST[place + 1 : place + 4] for place, unit in enumerate(_COARSEST_FIRST)}
FIRST_YEAR, LAST_YEAR = 1000, 2199
PADDING = 16


class Found(NamedTuple):
    period: Period
    next: int
    kind: Kind


class Mention(NamedTuple):
    """A date, and where it stands in the text. One that `lasts` tells since when something has been so."""

    start: int
    end: int
    period: Period | None
    kind: Kind
    lasts: bool = False


@dataclass(slots=True)
class Reader:
    """`tokens` ends in padding, so a rule may look ahead, or back from the first token, without a check."""

    text: str
    folded: str
    tokens: list[str]
    matches: list[re.Match[str]]
    now: datetime
    today: datetime
    zone: tzinfo
    knows_today: bool
    forced_tense: Tense | None = None

    def tense(self, i: int, stop: int) -> Tense:
        return self.forced_tense or tense_at(
            self.text, self.folded, self.matches[i].start(), self.matches[stop - 1].end()
        )

    def tells_of_one_time(self, i: int) -> bool:
        """Whether the sentence tells of something done or intended, rather than of what is always so."""
        return self.tense(i, i + 1) == "past" or self.intends(i)

    def intends(self, i: int) -> bool:
        return intends(self.folded, self.matches[i].start())

    def on_wall_clock(self, moment: datetime) -> datetime:
        return moment.astimezone(self.zone).replace(tzinfo=None) if moment.tzinfo else moment

    def capitalised(self, i: int) -> bool:
        return 0 <= i < len(self.matches) and self.text[self.matches[i].start()].isupper()

    def touches_previous(self, i: int) -> bool:
        return 0 < i < len(self.matches) and self.matches[i - 1].end() == self.matches[i].start()

    def skip(self, i: int, *optional: str) -> int:
        """The position after those of the optional tokens that are there, in this order."""
        for token in optional:
            if self.tokens[i] == token:
                i += 1
        return i

    def count(self, i: int) -> tuple[float, int] | None:
        """Reads "3", "1.5", "twenty-one", "a", "a couple of" or "half a"."""
        token = self.tokens[i]
        if token in ("a", "an"):
            return self.count(i + 1) if self.tokens[i + 1] in VAGUE_COUNTS else (1, i + 1)
        if token in VAGUE_COUNTS:
            return VAGUE_COUNTS[token], self.skip(i + 1, "of")
        if token == "half" and self.tokens[i + 1] in ("a", "an"):
            return 0.5, i + 2
        if token in TENS:
            j = self.skip(i + 1, "-")
            ones = NUMBERS.get(self.tokens[j], 10)
            return (TENS[token] + ones, j + 1) if ones < 10 else (TENS[token], i + 1)
        if token in NUMBERS:
            return NUMBERS[token], i + 1
        return (float(token), i + 1) if len(token) <= 4 and token.replace(".", "", 1).isdigit() else None

    def unit(self, i: int) -> tuple[str, int] | None:
        token = self.tokens[i]
        if token in ("business", "working", "work") and self.tokens[i + 1] in ("day", "days"):
            return "workday", i + 2
        if token in ("calendar", "fiscal", "full", "whole", "more", "work", "working"):
            i += 1
        return (UNITS[self.tokens[i]], i + 1) if self.tokens[i] in UNITS else None

    def amount(self, i: int) -> tuple[float, str, int] | None:
        """Also reads "two years and three months", as a count of the finest unit."""
        if (first := self._plain_amount(i)) is None:
            return None
        parts = [first]
        while finer := self._plain_amount(self.skip(parts[-1][2], ",", "and")):
            # "In two weeks, three days a week" is no sum.
            if finer[1] not in _FINER.get(parts[-1][1], ()) or self.tokens[finer[2]] in ("a", "per", "each", "every"):
                break
            parts.append(finer)
        _, unit, stop = parts[-1]
        if len(parts) == 1:
            return first
        if unit in MONTHS_IN:
            return sum(count * MONTHS_IN[name] for count, name, _ in parts) / MONTHS_IN[unit], unit, stop
        # How many days a month has depends on which way they are counted.
        sign = -1 if self.tokens[stop] in ("ago", "back", "before") or self.tokens[i - 1] in ("last", "past") else 1
        moment = self.today
        for count, name, _ in parts:
            moment = shift(moment, sign * count, name)
        return abs(moment - self.today) / (shift(self.today, 1, unit) - self.today), unit, stop

    def _plain_amount(self, i: int) -> tuple[float, str, int] | None:
        """Reads "two weeks", "a year and a half", or "2 or 3 days", which counts as the first of the two."""
        if glued := _GLUED_AMOUNT.fullmatch(self.tokens[i]):
            unit = UNITS.get(glued[2]) or _UNIT_LETTERS.get(glued[2])
            return (int(glued[1]), unit, i + 1) if unit else None
        counted = self.count(i)
        if counted is None:
            return None
        count, j = counted
        if self.tokens[j] in ("or", "to", "-") and (other := self.count(j + 1)):
            j = other[1]
        if self.tokens[j : j + 3] == ["and", "a", "half"]:
            count, j = count + 0.5, j + 3
        measured = self.unit(j)
        if measured is None:
            return None
        unit, j = measured
        if self.tokens[j : j + 3] == ["and", "a", "half"]:
            count, j = count + 0.5, j + 3
        elif self.tokens[j : j + 3] == ["and", "a", "bit"]:
            j += 3
        return count, unit, j + 2 if self.tokens[j : j + 2] in (["or", "so"], ["or", "two"]) else j

    def ordinal(self, i: int) -> tuple[int, int] | None:
        token = self.tokens[i]
        if token in ORDINALS:
            return ORDINALS[token], i + 1
        if token in TENS:
            j = self.skip(i + 1, "-")
            ones = ORDINALS.get(self.tokens[j], 10)
            return (TENS[token] + ones, j + 1) if ones < 10 else None
        written = _ORDINAL.fullmatch(token)
        return (int(written.group(1)), i + 1) if written else None

    def day_number(self, i: int) -> tuple[int, int] | None:
        token = self.tokens[i]
        read = (int(token), i + 1) if len(token) <= 2 and token.isdigit() else self.ordinal(i)
        return read if read and 1 <= read[0] <= 31 else None

    def year(self, i: int) -> int | None:
        token = self.tokens[i]
        if len(token) == 4 and token.isdigit():
            return int(token) if FIRST_YEAR <= int(token) <= LAST_YEAR else None
        if len(token) == 3 and token[0] == "'" and token[1:].isdigit():
            return self.full_year(int(token[1:]))
        return None

    def full_year(self, two_digits: int) -> int:
        """The year with these last digits, from 79 years back to 20 ahead."""
        latest = self.today.year + 20
        return latest - (latest - two_digits) % 100

    def clock(self, i: int) -> tuple[time, int] | None:
        """Reads "noon", "3pm", "3:30 p.m." or "15:30". A bare number is no time."""
        if self.tokens[i] in ("noon", "midday"):
            return time(12), i + 1
        written = _CLOCK.fullmatch(self.tokens[i])
        if written is None:
            return None
        hour, minute, half, j = int(written[1]), int(written[2] or 0), written[3], i + 1
        if not half and self.tokens[j] in ("am", "pm"):
            half, j = self.tokens[j], j + 1
        elif self.tokens[j : j + 3] in (["a", ".", "m"], ["p", ".", "m"]):
            half, j = self.tokens[j], j + 3 + (self.tokens[j + 3 : j + 5] == [".", "on"])
        if minute > 59 or hour > (12 if half else 23) or not (half or ":" in self.tokens[i]):
            return None
        return time(hour % 12 + (12 if half[0] == "p" else 0) if half else hour, minute), j
