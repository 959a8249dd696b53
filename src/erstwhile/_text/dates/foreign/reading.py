"""Works out the period that a pattern's words stand for."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from erstwhile._text.dates.foreign.language import Language, Meaning
from erstwhile._text.dates.foreign.sentences import Sentence
from erstwhile._text.dates.periods import (
    CLOCK_UNITS,
    DAY,
    Period,
    Tense,
    enclosing,
    midnight,
    months,
    occurrence,
    part_of,
    shift,
    weekday_from,
    whole_day,
)
from erstwhile._text.dates.reader import Kind, Mention, Reader
from erstwhile._text.dates.relative import offset, stretch

_LEAD_CHARS = 32
_TWO_MONTHS = 63
_WHOLE_SENTENCE = 5
_OWN_CLAUSE = re.compile(r", (?:(?:y|e|et|und|pero|mas|mais|aber) )?(?:me|yo|eu|je|ich) ")
_PARTS = ("start", "mid", "end")


def mentions(sentence: Sentence, clock: Reader) -> Iterator[Mention]:
    """All that the patterns find, some of which overlap. Of `clock`, only the time is used."""
    for language in sentence.languages:
        for meaning, pattern in language.rules:
            for match in pattern.finditer(sentence.plain):
                phrase = _Phrase(language, sentence, match, match.groupdict(), clock)
                try:
                    found = phrase.read(meaning)
                except (ValueError, OverflowError):
                    # It keeps its place, so that "31 de junio" is not read as June.
                    found = Mention(sentence.start + match.start(), sentence.start + match.end(), None, "absolute")
                if found:
                    yield found


@dataclass(frozen=True, slots=True)
class _Phrase:
    language: Language
    sentence: Sentence
    match: re.Match[str]
    parts: dict[str, str | None]
    clock: Reader

    def read(self, meaning: Meaning) -> Mention | None:
        around, plain, (start, end) = self.language.around, self.sentence.plain, self.match.span()
        before, today = (plain, max(0, start - _LEAD_CHARS), start), self.clock.today
        since, after = around.since.search(*before), around.since_after.match(plain, end)
        if meaning == "bare" and not (since or around.lead.search(*before)):
            return None
        tense = self._tense()
        # The past is easier to spot than the present, so a whole sentence that shows neither tells of what is ahead.
        if tense == "unknown" and self.language.common and len(plain.split()) >= _WHOLE_SENTENCE:
            tense = "future"
        # In Chinese and Japanese the same word says "since March" and "from March on".
        is_since = bool((since and self.language.common) or ((since or after) and tense != "future"))
        is_since &= not around.until.match(plain, end)
        found = self._period(meaning, "past" if is_since else tense)
        if found is None or (found[1] == "recurring" and not is_since and around.habit.search(plain)):
            return None
        period, kind = found
        if is_since := is_since and period.start <= self.clock.now:
            start, end = since.start() if since else start, after.end() if after else end
        if (is_since and self.clock.knows_today) or meaning == "for":
            period = period._replace(end=today + DAY)
        lasts = is_since or meaning in ("for", "ago_or_for")
        return Mention(self.sentence.start + start, self.sentence.start + end, period, kind, lasts)

    def _tense(self) -> Tense:
        """That of the nearest verb. A clause that opens with its own "I" takes none from those before it."""
        start, end = self.match.span()
        clause = max((found.start() for found in _OWN_CLAUSE.finditer(self.sentence.plain, 0, start)), default=0)
        verbs = list(self.language.around.tense.finditer(self.sentence.text.lower(), clause))
        verbs = [verb for verb in verbs if not (start <= verb.start() < end)]
        nearest = min(verbs, key=lambda verb: max(start - verb.end(), verb.start() - end), default=None)
        return "unknown" if nearest is None else "past" if nearest["past"] else "future"

    def _period(self, meaning: Meaning, tense: Tense) -> tuple[Period, Kind] | None:
        if meaning == "day":
            return whole_day(self.clock.today + self.language.days[self.match["day"]] * DAY), "relative"
        if meaning in ("calendar", "bare"):
            found = self._calendar(tense)
            if found and (part := self.parts.get("part")):
                return part_of(found[0], _PARTS[self.language.parts[part]]), found[1]
            return found
        sign, unit, clock = 1 if meaning == "ahead" else -1, self.language.units[self.match["unit"]], self.clock
        # "In two days" may as well tell how long something takes.
        is_doubtful = self.parts.get("if_planned") or (self.parts.get("unless_past") and unit in CLOCK_UNITS)
        if (is_doubtful and self._tense() != "future") or (self.parts.get("unless_past") and tense == "past"):
            return None
        count = sign * (self._number("count") + (0.5 if self.parts.get("half") is not None else 0))
        if unit in CLOCK_UNITS and meaning == "for":
            return None
        if meaning == "recent":
            return stretch(clock, count, unit, 0).period, "relative"
        if finer := self.parts.get("unit2"):
            clock = replace(clock, now=shift(clock.now, count, unit))
            count, unit = sign * self._number("count2"), self.language.units[finer]
        return offset(clock, count, unit), "relative"

    def _number(self, slot: str) -> float:
        written = self.match[slot]
        with suppress(ValueError):
            return float(written.replace(",", "."))
        values = [self.language.numbers[word] for word in self.language.number.findall(written)]
        # "两三天" is two or three days.
        return sum(values) if max(values) >= 10 else values[0]

    def _calendar(self, tense: Tense) -> tuple[Period, Kind] | None:
        parts, language, today = self.parts, self.language, self.clock.today
        way, unit = language.ways.get(parts.get("way") or ""), language.units.get(parts.get("unit") or "")
        year = int(self.match["year"]) if parts.get("year") else None
        year = self.clock.full_year(int(self.match["short_year"])) if parts.get("short_year") else year
        if yearly := self._yearly():
            if year:
                return yearly(year), "absolute"
            if unit == "year":
                return yearly(today.year + (way or 0)), "relative"
            which = tense if not way else "last" if way < 0 else "next"
            if way == 0 and tense == "unknown":
                which = "future"
            return occurrence(yearly, today, which), "recurring" if way is None else "relative"
        if year:
            return months(year, 1, 12, "year"), "absolute"
        if name := parts.get("weekday"):
            return self._weekday(language.weekdays[name], way, unit, tense), "recurring" if way is None else "relative"
        if unit is None and parts.get("first"):
            return self._day_of_a_month(tense), "recurring"
        if unit is None or unit == "day" or unit in CLOCK_UNITS:
            return None
        if unit == "weekend" and today.weekday() < 5 and (way or tense == "past"):
            return enclosing(
                shift(today, min(way or -1, 0), unit), unit
            ), "relative" if way is not None else "recurring"
        period = enclosing(shift(today, way or 0, unit), unit)
        if parts.get("first"):
            period = whole_day(period.start.replace(day=int(self._number("first"))))
        return period, "recurring" if way is None else "relative"

    def _yearly(self) -> Callable[[int], Period] | None:
        parts = self.parts
        if season := parts.get("season"):
            return lambda year: months(year, self.language.seasons[season], 3, "season")
        month = self.language.months.get(parts.get("month") or "") or int(parts.get("month_number") or 0)
        if not (month or parts.get("month_number")):
            return None
        if not parts.get("first"):
            return lambda year: months(year, month, 1, "month")
        first, last = int(self._number("first")), int(self._number("last" if parts.get("last") else "first"))
        return lambda year: Period(midnight(year, month, first), midnight(year, month, last) + DAY, "day")

    def _day_of_a_month(self, tense: Tense) -> Period:
        """The nearest such day or days, in the direction of the tense."""
        number, today, step = int(self._number("first")), self.clock.today, -1 if tense == "past" else 1
        for distance in range(_TWO_MONTHS):
            if (day := today + step * distance * DAY).day == number:
                last = int(self._number("last")) if self.parts.get("last") else number
                # "From the 28th to the 3rd" ends in the next month.
                days = (day + more * DAY for more in range(_TWO_MONTHS))
                return Period(day, next((one for one in days if one.day == last), day) + DAY, "day")
        raise ValueError("no such date")

    def _weekday(self, number: int, way: int | None, unit: str | None, tense: Tense) -> Period:
        today = self.clock.today
        if unit:
            return whole_day(enclosing(today, "week").start + (7 * (way or 0) + number) * DAY)
        if not way:
            return whole_day(weekday_from(today, number, -1 if tense == "past" else 1))
        step = 1 if way > 0 else -1
        return whole_day(weekday_from(today + step * DAY, number, step) + 7 * (way - step) * DAY)
