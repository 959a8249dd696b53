"""The row that sums up one conversation, so that listing reads no messages."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from erstwhile._journal import encoding
from erstwhile._types import Conversation, Message


@dataclass(kw_only=True)
class Outline:
    id: str
    messages: int = 0
    first_at: str | None = None
    last_at: str | None = None
    last: int = 0
    expires: float | None = None
    tags: dict[str, dict[str, int]] = field(default_factory=dict)

    def include(self, message: Message) -> None:
        at = encoding.time_to_text(message.at)
        self.first_at = self.first_at if self.messages else at
        self.last_at, self.last = at, message.sequence
        self._count(message, 1)

    def exclude(self, message: Message) -> None:
        self._count(message, -1)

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
        return Conversation(
            id=self.id,
            messages=self.messages,
            first_at=encoding.time_from_text(self.first_at),
            last_at=encoding.time_from_text(self.last_at),
            last_sequence=self.last,
            expires_at=None if self.expires is None else datetime.fromtimestamp(self.expires, UTC),
            tags=self.tags,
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
            return cls(**visible) if visible else None
        except (KeyError, TypeError) as error:
            raise encoding.damaged("conversation") from error
