"""A weekday beside an explicit date only describes that date: "5 April (Friday)", "Friday at 3pm, March 29"."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from erstwhile._text.dates.periods import DAY, Period
from erstwhile._text.dates.reader import Mention
from erstwhile._text.dates.vocabulary import DIRECTIONS, MONTHS, TIMES_OF_DAY, WEEKDAYS

_WEEKDAY_ALONE = re.compile(
    rf"(?:(?:{'|'.join(DIRECTIONS)}) )*(?:{'|'.join(WEEKDAYS)})(?: (?:{'|'.join(TIMES_OF_DAY)}))?"
    r"(?P<clock>,? (?:at |around )?(?:noon|midday|\d[\d:. ]*(?:[ap]\.?m?)?))?",
    re.IGNORECASE,
)
_EXPLICIT = re.compile(rf"\d|\b(?:{'|'.join(MONTHS)})\b", re.IGNORECASE)
_COUNTED = re.compile(r"\b(?:ago|in|since|from)\b", re.IGNORECASE)
_BETWEEN = re.compile(r"[ ,:(–—-]*(?:(?:on|of|which (?:is|was)|that(?:'s| is)) )?|(?<=\b\w{3})\. ", re.IGNORECASE)


def with_their_dates(text: str, found: Iterable[Mention]) -> Iterator[Mention]:
    held: Mention | None = None
    for mention in found:
        if held and _BETWEEN.fullmatch(text, held.end, mention.start):
            period = _period_of(text, held, mention) or _period_of(text, mention, held)
            if period:
                kind = (mention if _WEEKDAY_ALONE.fullmatch(text, held.start, held.end) else held).kind
                closed = "(" in text[held.end : mention.start] and text.startswith(")", mention.end)
                held = Mention(held.start, mention.end + closed, period, kind)
                continue
        if held:
            yield held
        held = mention
    if held:
        yield held


def _period_of(text: str, weekday: Mention, date: Mention) -> Period | None:
    written, day, its = _WEEKDAY_ALONE.fullmatch(text, weekday.start, weekday.end), date.period, weekday.period
    if not (written and day and its) or day.precision not in ("day", "time") or day.end - day.start > DAY:
        return None
    said = text[date.start : date.end]
    if _WEEKDAY_ALONE.fullmatch(said) or _COUNTED.search(said) or not _EXPLICIT.search(said):
        return None
    if weekday.start > date.start and "." in text[date.end : weekday.start]:
        return None
    if not written["clock"]:
        return day
    start = datetime.combine(day.start.date(), its.start.time())
    return Period(start, start + (its.end - its.start), "time")
