"""How long something has been so: "I've lived here for three years" began three years ago."""

import re
from datetime import datetime

from erstwhile._text.dates.scan import find_dates, spans_in
from erstwhile._types import DateSpan

_MAX_CHARS = 2_000
_UNIT = r"(?:day|week|wk|month|year|yr|decade)s?"
_LENGTH_END = re.compile(
    rf"\b{_UNIT}\b(?: and a (?:half|bit)| or so|(?:,|,? and)? (?:[\w-]+ ){{1,2}}{_UNIT}\b)*(?P<now> now\b)?",
    re.IGNORECASE,
)
_FOR = re.compile(
    r"\b(?:for|going on) (?:(?:the (?:past|last)|just|about|over|nearly|almost|around|more than|at least|like) ){0,2}$",
    re.IGNORECASE,
)
_THE_LAST = re.compile(r"\bthe (?:past|last) ", re.IGNORECASE)
# Without a perfect, "for three years" may as well lie ahead.
_UP_TO_NOW = re.compile(r"['’]ve\b|\b(?:ive|been|(?:have|has) \w+(?:ed|ad|n|ht|pt))\b", re.IGNORECASE)


def find_duration(sentence: str, said_at: datetime | None) -> DateSpan | None:
    """From when it began until it was said."""
    if said_at is None:
        return None
    sentence = sentence[:_MAX_CHARS]
    lasting = (span for span, mention in spans_in(sentence, said_at) if mention.lasts)
    began = _in_english(sentence, said_at) or next(lasting, None)
    return DateSpan(began.start, said_at, began.precision, began.text) if began and began.start < said_at else None


def _in_english(sentence: str, said_at: datetime) -> DateSpan | None:
    for found in _LENGTH_END.finditer(sentence):
        end = found.start("now") if found["now"] else found.end()
        # The grammar of dates knows every way to write a length, once "ago" follows it.
        asked = f"{_THE_LAST.split(sentence[max(0, found.start() - 40) : end])[-1]} ago"
        began = next((span for span in find_dates(asked, said_at)[-1:] if span.text.endswith(" ago")), None)
        if began is None:
            continue
        start = end - len(began.text.removesuffix(" ago"))
        lead = _FOR.search(sentence, 0, start)
        if found["now"] or (lead and _UP_TO_NOW.search(sentence, 0, lead.start())):
            return DateSpan(
                began.start, said_at, began.precision, sentence[lead.start() if lead else start : found.end()]
            )
    return None
