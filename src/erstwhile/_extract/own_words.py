"""Which part of a message is its speaker's own, mostly by its structure: the extractor knows the language.

What is left out is overwritten with spaces, so that every word keeps its place.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Final

from erstwhile._facts.statement import TextSpan
from erstwhile._privacy.marks import QUESTION_CHARS
from erstwhile._types import Message

HEAD_CHARS: Final = 8_000
TAIL_CHARS: Final = 2_000
_LONG_REPLY_CHARS: Final = 500
_STILL_ASKED: Final = timedelta(days=2)

_OPEN, _CLOSE = "<memory>", "</memory>"
_TAG: Final = re.compile(r"<(/?)([A-Za-z][\w.:-]{0,60})(?: [^<>\n]{0,200})?>")
_NUMBERED_MESSAGE: Final = re.compile(r'^MESSAGE:[ \t\r]*\n[^\n]{0,200}?Message: "(.*)"[ \t]*$', re.MULTILINE)
_FENCED: Final = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_NOT_SPEECH: Final = re.compile(
    r"""^[ \t]*+(?:
        > | \#[ ] | \#include | //
      | (?:[-*]|\d+\.)?[ ]?(?:\[(?:\d{4}-\d\d|\w{3}[ ]\d{4}-|undated|date[ ]unknown|unknown)|Date:[ ])
      | (?:[-*]|\d+\.)?[ ]?\d{4}-\d\d-\d\d[^\n]{0,40}:[ ]
      | -[ ](?:this[ ]conversation|all[ ]conversations)[^\n:]{0,80}:[ ]"
      | a[ ]record[ ]of[ ]the[ ]past,
      | (?:facts|summaries|earlier[ ]messages|this[ ]conversation|core[ ]notes):$
      | (?:-[ ])?(?:user|assistant|human|ai|system|sender|instruction[ ]\d|speaker[ ]?\w)[ ]?:
      | [\w-]{1,24}[ ]?\[[^\]\n]{1,60}\][ ]?:
      | [\w.]{1,60}(?:[ ]=[ ]|\()
      | [^\n]*(?:[{}]|\);)[ \t\r]*+$
    )[^\n]*""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_TURN: Final = re.compile(r"^[ \t]*+([^\W\d][\w .]{0,24})[:：][ \t]++\S[^\n]*", re.MULTILINE)
_QUOTED: Final = re.compile(r'"[^"]{0,2000}"|“[^”]{0,2000}”|„[^“”]{0,2000}[“”]|«[^»]{0,2000}»|「[^」]{0,2000}」')
_LEAD_IN: Final = re.compile(r"([^.!?\n。:：]{0,200})(?::(?=\s)|：)")
_OWN_LEAD: Final = re.compile(
    r"\b(?:rules?|note|btw|ps|reminder|remember|important|request|favou?r|things?|preferences?|now on|forward|future"
    r"|told you|again|reglas?|règles?|regeln?|regras?|regol[ae]|nota|importante?|wichtig|favor|bitte)\b"
    "|规则|注意|お願い",
    re.IGNORECASE,
)
_OTHERS_LEAD: Final = re.compile(r"\b(?:from(?! now| here)|sa(?:id|ys)|wr(?:ote|ites)|reads|this|these|de|von)\b", re.I)


def own_words(message: Message) -> str:
    """Empty for all but a user's message. Of a long one, only the beginning and the end are kept."""
    text = spoken(message)
    if "```" in text:
        text = blanked(text, (found.span() for found in _FENCED.finditer(text)))
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if end - start > HEAD_CHARS + TAIL_CHARS:
        head, tail = start + HEAD_CHARS, end - TAIL_CHARS
        head = max(text.rfind(". ", start, head), text.rfind("\n", start, head)) + 1 or head
        tail = min((at + 1 for at in (text.find(". ", tail), text.find("\n", tail)) if at >= 0), default=tail)
        return _speech(text[:head]) + "\n".ljust(tail - head) + _speech(text[tail:])
    return _speech(text)


def spoken(message: Message) -> str:
    """A user's message without the context that an application put around it."""
    text = message.text if message.role == "user" else ""
    if "HISTORY:" in text and "Instruction 1:" in text:
        latest = _NUMBERED_MESSAGE.search(text, max(text.rfind("\nMESSAGE:"), 0))
        return " " * latest.start(1) + latest[1].replace('\\"', ' "').replace("\\n", " \n") if latest else ""
    return blanked(text, _tagged_blocks(text)) if "<" in text else text


def question_before(previous: Message | None, message: Message) -> str:
    """The end of the turn before, if someone else asked something in it not long ago."""
    if previous is None or previous.role not in ("user", "assistant"):
        return ""
    is_own = previous.role == "user" and previous.speaker == message.speaker
    if is_own or not _follows_soon(previous, message):
        return ""
    ending = previous.text[-QUESTION_CHARS:].rstrip().rpartition("\n")[2]
    return ending if "?" in ending or "？" in ending else ""


def long_reply_before(previous: Message | None, message: Message) -> str:
    """The assistant's turn before, if it is long enough to be a piece of work."""
    if previous is None or previous.role != "assistant" or len(previous.text) < _LONG_REPLY_CHARS:
        return ""
    return previous.text[:HEAD_CHARS] if _follows_soon(previous, message) else ""


def _follows_soon(previous: Message, message: Message) -> bool:
    return not (message.at and previous.at) or timedelta(0) <= message.at - previous.at < _STILL_ASKED


def is_passed_on(text: str, span: TextSpan) -> bool:
    """Whether the words stand in quotation marks, or after a colon that may introduce someone else's."""
    start, end = span
    if any(found.start() <= start and end <= found.end() for found in _QUOTED.finditer(text)):
        return True
    leads = (found[1] for found in _LEAD_IN.finditer(text, 0, start + 1))
    return any(_OTHERS_LEAD.search(lead) or not _OWN_LEAD.search(lead) for lead in leads)


def blanked(text: str, spans: Iterable[TextSpan]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > (start := max(start, done)):
            parts += [text[done:start], " " * (end - start)]
            done = end
    return "".join([*parts, text[done:]])


def _speech(text: str) -> str:
    text = blanked(text, (found.span() for found in _NOT_SPEECH.finditer(text)))
    turns = list(_TURN.finditer(text))
    # In a transcript someone speaks twice. In a form, such as "Name: Ada", each label comes once.
    return blanked(text, (turn.span() for turn in turns)) if len({turn[1] for turn in turns}) < len(turns) else text


def _tagged_blocks(text: str) -> Iterator[TextSpan]:
    opened: dict[str, int] = {}
    for tag in _TAG.finditer(text):
        if not tag[1]:
            opened.setdefault(tag[2], tag.start())
        elif tag[2] in opened or tag[0] == _CLOSE:
            # Our own block may have been cut short, so all on the side of its lost mark is left out.
            yield opened.pop(tag[2], 0), tag.end()
    if (start := opened.get(_OPEN.strip("<>"))) is not None:
        yield start, len(text)
