"""Finding conversations by their titles, and by the messages that they hold."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from erstwhile._ops import recency
from erstwhile._runtime import UserRuntime
from erstwhile._types import Conversation, Message
from erstwhile._zones import Period, UserZone

_PREVIEW_CHARS = 140
_READ_FOR_SPEAKERS = 5000
_READ_OF_EACH = 200


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """One message must meet all that is given."""

    period: Period = field(default_factory=Period)
    tags: Mapping[str, str] = field(default_factory=dict)
    role: str | None = None
    speaker: str | None = None

    def __bool__(self) -> bool:
        return self != Wanted()

    def zone(self, user: UserRuntime) -> UserZone:
        return user.partition.zone(fresh=False) if self.period.is_local else UserZone()

    def holds(self, message: Message, zone: UserZone) -> bool:
        return (
            self.role in (None, message.role)
            and self.speaker in (None, message.speaker)
            and self.tags.items() <= message.tags.items()
            and self.period.holds(message.at, zone)
        )

    def first_in(self, user: UserRuntime, outline: Conversation) -> Message | None:
        """The outline rules out most conversations without a message being read."""
        if not all(value in outline.tags.get(name, {}) for name, value in self.tags.items()):
            return None
        if not recency.is_in(self.period, user, outline):
            return None
        zone = self.zone(user)
        return next((one for one in user.partition.messages(outline.id) if self.holds(one, zone)), None)


@dataclass(frozen=True)
class Opening:
    """`title` is the one that an import gave it. `preview` is the first words that the user said in it."""

    title: str | None
    preview: str


def opening(user: UserRuntime, conversation: str) -> Opening:
    first = list(islice(user.partition.messages(conversation, page=3), 3))
    titles = (title for message in first if isinstance(title := message.metadata.get("title"), str))
    said = next((message for message in first if message.role == "user"), first[0] if first else None)
    return Opening(next(titles, None), preview(said) if said else "")


def preview(message: Message) -> str:
    return " ".join(message.text[: 2 * _PREVIEW_CHARS].split())[:_PREVIEW_CHARS]


def speakers(conversations: Iterable[tuple[UserRuntime, str]]) -> list[str]:
    """Those of the newest messages of these conversations, the most frequent first."""

    def newest() -> Iterator[Message]:
        for user, name in conversations:
            yield from islice(user.partition.messages(name, reverse=True), _READ_OF_EACH)

    counts = Counter(message.speaker for message in islice(newest(), _READ_FOR_SPEAKERS) if message.speaker)
    return [name for name, _ in counts.most_common()]
