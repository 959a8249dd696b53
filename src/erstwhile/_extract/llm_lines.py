"""Which messages the LLM is shown, and how much of each."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Final

from erstwhile._extract.own_words import blanked, own_words
from erstwhile._facts.statement import TextSpan
from erstwhile._privacy.marks import QUOTED, gives_facts
from erstwhile._privacy.screen import Screen
from erstwhile._privacy.secrets import MASK, repeats_in
from erstwhile._text.idle import is_idle
from erstwhile._types import Message

_MOST_CHARS: Final = {"user": 3_000, "assistant": 1_000, "tool": 400}
_CONTEXT_CHARS: Final = 240
_FAILURE: Final = re.compile(r"error|fail|exception|denied|refused|invalid|not found|timed? ?out|\b[45]\d\d\b", re.I)


@dataclass(frozen=True, slots=True)
class Line:
    """A message to be read. `before` is the turn that it answers, which is shown but not read."""

    message: Message
    shown: str
    own: str
    """The speaker's own words, each in its place in the message."""
    before: Message | None = None

    def place_of(self, quoted: str, within: TextSpan | None = None) -> TextSpan | None:
        """Where words that the LLM copied stand, whatever it did to their case, spaces and apostrophes."""
        parts = quoted.strip(' .,!?;"“”。').split()
        pattern = re.compile(re.sub("['’]", "['’]", r"\s++".join(map(re.escape, parts))), re.IGNORECASE)
        if not parts or MASK in quoted or not pattern.search(self.shown):
            return None
        # Whole words first, or "R" would be found in "prefer".
        patterns = re.compile(rf"(?<!\w){pattern.pattern}(?!\w)", re.IGNORECASE), pattern
        found = (one.search(self.own, *area) for area in (within, (0, len(self.own))) if area for one in patterns)
        return next((match.span() for match in found if match), None)


def line_of(message: Message, previous: Message | None, screen: Screen, roles: Collection[str]) -> Line | None:
    """None if it must not be read, or is plainly idle."""
    if message.role not in roles or not _may_be_read(message) or not (seen := screen.message(message, home=None)):
        return None
    text_of = own_words if message.role == "user" else lambda some: some.text
    shown = shortened(text_of(seen), _MOST_CHARS[message.role])
    answers = previous is not None and (previous.role, previous.speaker) != (message.role, message.speaker)
    before = screen.message(previous, home=None) if previous and answers and previous.role != "tool" else None
    is_asked = before is not None and any(mark in before.text[-_CONTEXT_CHARS:] for mark in "?？")
    if not shown or (is_idle(shown) and not is_asked):
        return None
    own = text_of(message)
    own = blanked(own, repeats_in(own, screen.repeats.known_to(message)))
    return Line(message, shown, own, before if before and before.role in ("user", "assistant") else None)


def ending_of(message: Message) -> str:
    """Of a turn that is only context, the end, where its question is, or else the tool that it called."""
    calls = [str((call.get("function") or {}).get("name")) for call in message.tool_calls or ()]
    text = " ".join([*message.text[-2 * _CONTEXT_CHARS :].split(), *(f"[calls {name}]" for name in calls)])
    return text if len(text) <= _CONTEXT_CHARS else "…" + text[-_CONTEXT_CHARS:]


def shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most * 3 // 4]} … {text[-most // 4 :]}"


def _may_be_read(message: Message) -> bool:
    if message.role == "user":
        return gives_facts(message)
    # A reply that only quotes memory tells nothing new.
    is_own = message.metadata.get("facts") is not False and not message.metadata.get(QUOTED)
    return is_own and (message.role != "tool" or _FAILURE.search(message.text[: _MOST_CHARS["tool"]]) is not None)
