"""An import's remedies name the command's flags. Here they are put into words, for callers who have no command line."""

import re
from dataclasses import replace

from erstwhile._formats.report import ImportReport

_WORDS = {
    "day-first": 'the order "day first"',
    "month-first": 'the order "month first"',
    "timezone": "the time zone option",
    "me": 'the option "me"',
    "column": "the columns option",
    "encoding": "the encoding option",
    "flow": "the option for one flow",
    "user": "the user option",
    "redo": "the redo option",
    "restore-erased": "the option that brings them back",
}
_FLAG = re.compile(rf"(?<= )--({'|'.join(_WORDS)})(?: (\w+)=(?:HEADER|KEY))?(?=[ .,;)]|$)")


def in_words(sentence: str) -> str:
    return _FLAG.sub(lambda flag: _WORDS[flag[1]] + (f' for "{flag[2]}"' if flag[2] else ""), sentence)


def report_in_words(report: ImportReport) -> ImportReport:
    assumed = {option: in_words(sentence) for option, sentence in report.assumed.items()}
    return replace(report, assumed=assumed, notes=tuple(map(in_words, report.notes)))
