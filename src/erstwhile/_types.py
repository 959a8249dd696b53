"""The values that cross the public interface."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum
from typing import Any, Final, Generic, Literal, TypeAlias, TypeVar, overload

from erstwhile._parts import ToolUse, tool_uses, words_of

T = TypeVar("T")

Content: TypeAlias = str | list[dict[str, Any]] | None
"""Plain text, parts as OpenAI, Anthropic or the AI SDK write them, or nothing beside tool calls."""

ChatMessage: TypeAlias = dict[str, Any]
"""A message as OpenAI's chat API takes it."""

Precision: TypeAlias = Literal["time", "day", "week", "month", "season", "year"]

TAG_NAMES = ("topic", "sentiment", "type")


class Unknown(Enum):
    UNKNOWN = "UNKNOWN"

    def __repr__(self) -> str:
        return "UNKNOWN"


UNKNOWN: Final = Unknown.UNKNOWN
"""Pass as `at` when nobody knows when a message was said."""


def text_of(content: Content) -> str:
    """The words in a message's content, without thinking, attachments or what went to and from tools."""
    if content is None or isinstance(content, str):
        return content or ""
    return "\n".join(text for text in map(words_of, content) if text is not None)


@dataclass(frozen=True, slots=True)
class DateSpan:
    """A time that a text mentions, in the speaker's zone. `end` is the first moment after it."""

    start: datetime
    end: datetime
    precision: Precision
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """One stored turn. `at` is when it was said; `sequence` is its place among all of the user's messages.

    One in a `space` has the id of the member who wrote it as its `author`, unless the application did.
    """

    id: str
    conversation: str
    role: str
    content: Content
    at: datetime | None
    stored_at: datetime
    sequence: int = 0
    speaker: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    dates: tuple[DateSpan, ...] = ()
    space: str | None = None
    author: str | None = None

    @property
    def text(self) -> str:
        """Its words, or if it only carries the results of tools, theirs."""
        return text_of(self.content) or "\n".join(use.result or "" for use in _results(self))

    def to_openai(self) -> ChatMessage:
        message: ChatMessage = {"role": self.role, "content": self.content}
        if self.tool_calls:
            message["tool_calls"] = self.tool_calls
        if self.tool_call_id is not None:
            message["tool_call_id"] = self.tool_call_id
        return message


def role_of(message: Message) -> str:
    """Whose words its text is. Anthropic's API has the user send a tool's results."""
    return "tool" if _results(message) and not text_of(message.content) else message.role


def searchable(message: Message) -> Message:
    """With the calls and results that are among its parts where the index looks for words."""
    if not (uses := tool_uses(message.content)):
        return message
    text = "\n".join([text_of(message.content), *(use.result or "" for use in uses)])
    return replace(message, content=text, tool_calls=message.tool_calls or [use.as_call() for use in uses if use.name])


def _results(message: Message) -> list[ToolUse]:
    return [] if message.role == "assistant" else [use for use in tool_uses(message.content) if use.name is None]


@dataclass(frozen=True, slots=True)
class Hit:
    """A message that a search found. `signals` holds each signal's share of the ranking."""

    message: Message
    score: float
    signals: Mapping[str, float] = field(default_factory=dict, compare=False, repr=False)

    def explain(self) -> str:
        """The signals behind the score, the strongest first."""
        ordered = sorted(self.signals.items(), key=lambda signal: -abs(signal[1]))
        return ", ".join(f"{name} {share:+.2f}" for name, share in ordered if abs(share) >= 0.005)


class Hits(list[Hit]):
    """Search results, best first. `notes` says what held the search back, such as a missing model."""

    def __init__(self, hits: Sequence[Hit] = (), notes: Sequence[str] = ()) -> None:
        super().__init__(hits)
        self.notes = tuple(notes)


@dataclass(frozen=True, slots=True)
class Page(Sequence[T], Generic[T]):
    """Part of a listing. Pass `next` as `after` for the following part; it is None on the last."""

    items: list[T]
    next: str | None = None

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...
    def __getitem__(self, index: int | slice) -> T | Sequence[T]:
        return self.items[index]

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversation:
    """A conversation's outline. `tags` counts its messages by tag name and value.

    `first_at` and `last_at` are the earliest and the latest of their times, and `undated` counts those without one.
    """

    id: str
    messages: int
    first_at: datetime | None
    last_at: datetime | None
    last_sequence: int
    expires_at: datetime | None = None
    tags: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    undated: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Erased:
    """What an erasure removed. It is false when that was nothing."""

    messages: int = 0
    conversations: int = 0
    facts: int = 0
    summaries: int = 0
    blocks: int = 0

    def __add__(self, other: "Erased") -> "Erased":
        return Erased(**{name: getattr(self, name) + getattr(other, name) for name in self.__slots__})

    def __bool__(self) -> bool:
        return any(getattr(self, name) for name in self.__slots__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Retention:
    """How much transcript `prune` keeps. With `keep_facts`, facts outlive the messages that gave them."""

    max_age: timedelta | None = None
    max_messages: int | None = None
    keep_facts: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Block:
    """A named text that is in every context. `version` rises with each change."""

    name: str
    text: str
    max_chars: int
    version: int


@dataclass(frozen=True, slots=True)
class Source:
    """Something that a context quotes. `id` is a message id, a fact id, a block name or a conversation id."""

    kind: Literal["block", "fact", "summary", "recalled", "recent"]
    id: str
    conversation: str | None = None
    space: str | None = None


@dataclass(frozen=True, slots=True)
class Member:
    """A user in a space. One who `instructs` can give standing instructions, blocks and pins to all its members."""

    user: str
    instructs: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    """What the next reply needs, as one text and as chat messages. Neither form is over the budget."""

    text: str
    messages: list[ChatMessage]
    tokens: int
    budget: int | None
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()


class Reply(str):
    """The text of a chat reply, which also carries the two stored messages and the context that the model saw.

    With no LLM, `quoted` holds the messages that it quotes, the one that gave the answer first.
    """

    question: Message
    message: Message
    context: Context
    quoted: tuple[Message, ...] = ()

    @property
    def text(self) -> str:
        return str.__str__(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredSummary:
    """The summary of a conversation, or with none, of the person. `lags` when later messages are not in it yet."""

    conversation: str | None
    text: str
    lags: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """Whether facts are kept, whether a context draws on the user's other conversations, and their time zone.

    With no `timezone`, it is that of their latest message.
    """

    facts: bool = True
    recall: bool = True
    timezone: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """The LLM calls made for one user. Tokens are estimated where the model reported none."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    """Background work that failed. Once `parked`, it waits for `process_pending(retry_parked=True)`."""

    user: str
    task: str
    error: str
    conversation: str | None = None
    parked: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkReport:
    """What `process_pending` did. All has caught up when there are no `failures`."""

    embedded: int = 0
    jobs: int = 0
    failures: tuple[Failure, ...] = ()

    def __add__(self, other: "WorkReport") -> "WorkReport":
        return WorkReport(**{name: getattr(self, name) + getattr(other, name) for name in self.__slots__})


@dataclass(frozen=True, slots=True, kw_only=True)
class PruneReport:
    """What `prune` removed, or in a dry run would remove."""

    users: int = 0
    messages: int = 0
    conversations: int = 0
    merged_facts: int = 0


@dataclass(frozen=True, slots=True)
class Finding:
    """One line of `doctor`'s report. A warning or a failure says how to mend it."""

    level: Literal["ok", "warning", "failure"]
    subject: str
    detail: str


@dataclass(frozen=True, slots=True)
class Completion:
    """An LLM's reply. Token counts are None when the model reports none."""

    text: str
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    truncated: bool = False
