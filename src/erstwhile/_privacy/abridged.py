"""What it takes to screen some stretches of a very large message, and not all of it.

Our detectors and markers go by nearby words, so all is found except close to a gap. That much is then thrown away.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Final

from erstwhile._facts.statement import TextSpan
from erstwhile._journal.guides import GAP, STRETCH_CHARS, Abridged
from erstwhile._privacy.secrets import Secrets, reworded, texts_of
from erstwhile._text.secrets import find_secrets
from erstwhile._types import Message

if TYPE_CHECKING:  # It brings the facts, which an import's child process does without.
    from erstwhile._privacy.withheld import Withheld

FOLLOWED_CHARS: Final = 20_000
"""The secrets in so much of a text's start are also looked for where they are repeated."""

_EDGE_CHARS = STRETCH_CHARS - 200
_LONG_SECRET_CHARS = 200
_SHOWN_GAP = "\n…\n"


def needed_whole(text: str, *, may_hold_secret: bool) -> list[TextSpan]:
    """A part of a long secret, such as a private key, would not be recognised."""
    secrets = find_secrets(text) if may_hold_secret else []
    return [(0, FOLLOWED_CHARS), *((start, end) for start, end in secrets if end - start > _LONG_SECRET_CHARS)]


def can_screen(message: Abridged, withheld: "Withheld", secrets: Secrets) -> bool:
    """The application's detectors may look at any distance, and a message's own marks name places in its whole text."""
    if secrets.detectors and secrets.policy != "keep":
        return False
    is_marked = any(place.last == message.sequence and name != message.id for name, place in withheld.marked)
    return not (is_marked or any(forgotten.message == message.id for forgotten in withheld.forgotten))


def can_find(repeated: Iterable[str]) -> bool:
    """Whether a part of one of these secrets would be thrown away, where a gap has cut it."""
    return all(len(value) < _EDGE_CHARS // 2 for value in repeated)


def without_edges(given: Message, screened: Message) -> Message | None:
    """None if screening has taken out a gap, so that its edges can't be found."""
    return reworded(screened, _trimmed) if _gaps(screened) == _gaps(given) else None


def _gaps(message: Message) -> int:
    return sum(text.count(GAP) for text in texts_of(message))


def _trimmed(text: str) -> str:
    runs = text.split(GAP)
    for number in range(len(runs) - 1):
        before, after = runs[number][:-_EDGE_CHARS], runs[number + 1][_EDGE_CHARS:]
        # No half words.
        runs[number] = before[:-40] + before[-40:].rsplit(" ", 1)[0]
        runs[number + 1] = after[:40].split(" ", 1)[-1] + after[40:]
    return _SHOWN_GAP.join(runs)
