"""Whatever is kept about a user besides messages, and the messages that each piece depends on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from erstwhile._journal import encoding, keys
from erstwhile._types import Message

# Derived facts; manual changes to them; summaries; the segments that they are rolled up from; core blocks;
# bookkeeping; echoes, each of which names a message that quotes others and must be erased with them; receipts for
# messages that have been read for facts; marks on what must stay out of prompts; and in a space its members, or in a
# user the spaces that they have ever joined.
Kind: TypeAlias = Literal["fact", "edit", "sum", "seg", "block", "note", "echo", "read", "hide", "member"]
KINDS: tuple[Kind, ...] = get_args(Kind)
# These can outlive their message. Each is named `<its maker>/<the message's id>`, unless it has no message.
FACT_KINDS: tuple[Kind, ...] = ("fact", "edit")
USAGE = "usage"
"""The name of the note that counts a user's LLM calls."""
CARRIED = "carried"
"""The name of the note of what memory a chat's questions were sent. It has their digests, so any erasure drops it."""


class Span(NamedTuple):
    """The messages of one conversation whose sequence is from `first` to `last`, both included."""

    conversation: str
    first: int
    last: int

    @classmethod
    def of(cls, messages: Sequence[Message]) -> "Span":
        """From the first to the last of these messages, which are in order and of one conversation."""
        return cls(messages[0].conversation, messages[0].sequence, messages[-1].sequence)


@dataclass(frozen=True, slots=True)
class Record:
    """Named by (kind, conversation, name). It is erased with its conversation, and with any message in `depends`.

    `depends` must cover all that went into it, not only what it cites. A record of a conversation depends on that
    conversation alone; one with no conversation may depend on any. `data` is JSON, and names messages by id only.
    """

    kind: Kind
    name: str
    data: Mapping[str, Any]
    conversation: str | None = None
    depends: tuple[Span, ...] = ()
    # Retention removed a message that it depends on, and the owner chose to keep facts.
    expired: bool = False

    def key(self, salt: str) -> str:
        return keys.record(salt, self.kind, self.name, self.conversation)

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("name", "conversation", "depends", "expired", "data")}

    def encode(self) -> bytes:
        if self.conversation is not None and any(span.conversation != self.conversation for span in self.depends):
            raise ValueError("A record of one conversation can't depend on another: erasure would not find it.")
        return encoding.encode_one_row(self.kind, self.fields())

    @classmethod
    def decode(cls, kind: Kind, raw: bytes) -> "Record":
        fields = encoding.decode(kind, raw)
        try:
            fields["depends"] = tuple(Span(*span) for span in fields["depends"])
            return cls(kind, **fields)
        except (KeyError, TypeError) as error:
            raise encoding.damaged(kind) from error

    def published(self, last_sequence: int) -> bool:
        return all(span.last <= last_sequence for span in self.depends)


@dataclass(frozen=True)
class Changes:
    """Records to store and to delete. Up to 90 small ones change at once; more are written in order."""

    put: Sequence[Record] = ()
    delete: Sequence[Record] = ()
