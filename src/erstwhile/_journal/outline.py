"""The row that sums up one conversation, so that listing reads no messages."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import itemgetter

from erstwhile._journal import encoding
from erstwhile._types import Conversation, Message

_TIME = itemgetter(0)


@dataclass(kw_only=True)
class Outline:
    id: str
    messages: int = 0
    first_at: str | None = None
    last_at: str | None = None
    undated: int = 0
    # Whether the times are the earliest and the latest. Format 1 kept the first and the last that were stored.
    exact: bool = True
    last: int = 0
    expires: float | None = None
    tags: dict[str, dict[str, int]] = field(default_factory=dict)

    def include(self, message: Message) -> None:
        self.last = message.sequence
        self._span(message.at)
        self._count(message, 1)

    def exclude(self, message: Message) -> None:
        if message.at is None:
            self.undated = max(self.undated - 1, 0)
        elif message.at.isoformat() in (self.first_at, self.last_at):
            self.exact = False
        self._count(message, -1)

    def retime(self, messages: Iterable[Message]) -> None:
        """Make it exact again, from all of its messages."""
        self.first_at, self.last_at, self.undated, self.exact = None, None, 0, True
        for message in messages:
            self._span(message.at)

    def _span(self, at: datetime | None) -> None:
        if at is None:
            self.undated += 1
            return
        ends = [(datetime.fromisoformat(text), text) for text in (self.first_at, self.last_at) if text]
        new = (at, at.isoformat())
        self.first_at, self.last_at = min([*ends, new], key=_TIME)[1], max([new, *ends], key=_TIME)[1]

    def retag(self, old: Message, new: Message) -> None:
        self._count(old, -1)
        self._count(new, 1)

    def _count(self, message: Message, change: int) -> None:
        self.messages += change
        for name, value in message.tags.items():
            counts = self.tags.setdefault(name, {})
            counts[value] = counts.get(value, 0) + change
            if counts[value] <= 0:
                del counts[value]

    def public(self) -> Conversation:
        # Those of format 1 can be in either order, and one can be missing.
        times = sorted(filter(None, map(encoding.time_from_text, (self.first_at, self.last_at))))
        return Conversation(
            id=self.id,
            messages=self.messages,
            first_at=times[0] if times else None,
            last_at=times[-1] if times else None,
            last_sequence=self.last,
            expires_at=None if self.expires is None else datetime.fromtimestamp(self.expires, UTC),
            tags=self.tags,
            undated=self.undated,
        )

    def encode(self, *, before: "Outline | None" = None) -> bytes:
        """Readers whose head is older than this row, as it is while a batch is staged, use the state `before` it."""
        return encoding.encode("conversation", vars(self) | ({"before": vars(before)} if before else {}))

    @classmethod
    def decode(cls, raw: bytes | None, last_published: int) -> "Outline | None":
        if raw is None:
            return None
        fields = encoding.decode("conversation", raw)
        before = fields.pop("before", None)
        try:
            visible = fields if fields["last"] <= last_published else before
            return cls(**{"exact": False, **visible}) if visible else None
        except (KeyError, TypeError) as error:
            raise encoding.damaged("conversation") from error
