"""What a message's content alone tells. This is most of the work of a write, and a large import shares it out."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from erstwhile._facts.statement import LONG_AGO
from erstwhile._journal.guides import Guide
from erstwhile._privacy.secrets import Secrets
from erstwhile._search.entry import Lexicon, Wording, wording_of
from erstwhile._search.guiding import guide_to
from erstwhile._text.dates import stored_dates
from erstwhile._text.tags import Tagger
from erstwhile._types import Content, DateSpan, Message


class Said(NamedTuple):
    """`at` is on the speaker's clock."""

    role: str
    content: Content
    tool_calls: list[dict[str, Any]] | None
    at: datetime | None


class Findings(NamedTuple):
    masked: Said | None
    """What to store in its place, if the owner has secrets masked and it had any."""
    holds_secret: bool
    tags: dict[str, str]
    dates: tuple[DateSpan, ...]
    wording: Wording
    guide: Guide | None


class Examiner:
    """It remembers words, so it must not outlive the call that it is made for."""

    def __init__(self, tagger: Tagger, secrets: Secrets) -> None:
        self._tagger, self._secrets = tagger, secrets
        self._lexicon = Lexicon()

    @property
    def is_portable(self) -> bool:
        """Whether it can work in another process, which has neither the application's code nor its models."""
        return not (self._secrets.detectors or self._tagger.uses_model)

    def __call__(self, batch: Sequence[Said]) -> list[Findings]:
        return list(map(self._examine, batch))

    def _examine(self, said: Said) -> Findings:
        role, content, calls, at = said
        message = Message(
            id="", conversation="", role=role, content=content, tool_calls=calls, at=at, stored_at=LONG_AGO
        )
        screened, masked = self._secrets.masked_message(message), None
        if screened is not message and self._secrets.policy == "mask":
            message, masked = screened, Said(role, screened.content, screened.tool_calls, at)
            screened = self._secrets.masked_message(message)
        text, wording = message.text, wording_of(message, self._lexicon)
        holds_secret = screened is not message
        guide = guide_to(message, may_hold_secret=holds_secret or self._secrets.policy == "keep")
        return Findings(masked, holds_secret, self._tagger.tag(text), stored_dates(text, at), wording, guide)
