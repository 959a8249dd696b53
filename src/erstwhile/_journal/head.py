"""The row that every commit to a user's partition must replace."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from erstwhile._errors import Stale
from erstwhile._journal import encoding

_OPTIONAL = ("wrote", "uncounted", "zone", "roster", "former_salts", "packed", "snapshot")


def new_token() -> str:
    return secrets.token_hex(6)


@dataclass(frozen=True, kw_only=True)
class Head:
    user: str
    salt: str = field(default_factory=lambda: secrets.token_hex(16))
    # The salts of other copies of the user, whose tombstones a restore or a move has brought here.
    former_salts: list[str] = field(default_factory=list)
    # The last few commits, newest first, so that a writer whose acknowledgement was lost can find its own.
    tokens: list[str] = field(default_factory=list)
    # The sequence of the last published message. Rows past it are staged, and invisible.
    last: int = 0
    # Changes with each erasure, which voids all work that was begun before it.
    epoch: str = field(default_factory=new_token)
    feed: int = 0
    feed_token: str = ""
    # For each embedding model, the sequence up to which every message has its vectors.
    embedded: dict[str, int] = field(default_factory=dict)
    # For the extractor that was last used, the sequence up to which the worker has seen to every message.
    read: dict[str, int] = field(default_factory=dict)
    # For the entries and for each model's vectors, by their prefix, the sequence up to which they are in packs.
    packed: dict[str, int] = field(default_factory=dict)
    snapshot: dict[str, Any] | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    # The zone of the latest message that told one: its name, and that message's time and sequence.
    zone: dict[str, Any] | None = None
    # Only a space has one. It changes whenever a member joins or leaves.
    roster: str | None = None
    # No conversation expires before this Unix time.
    expires: float | None = None
    ticket: str | None = None
    # What the census lacks: its `mark` in the catalog, the changed `conversations` (None: many), and if all is `anew`.
    uncounted: dict[str, Any] | None = None
    lease: dict[str, Any] | None = None
    stage: dict[str, Any] | None = None
    erasure: dict[str, Any] | None = None
    # Checksums of the rows that its commit wrote, on a store that may show them later than the head.
    wrote: dict[str, int | None] = field(default_factory=dict)
    # The stored bytes, which the next commit expects. None until the partition exists.
    raw: bytes | None = field(default=None, repr=False, compare=False)

    @property
    def cursor(self) -> tuple[int, str]:
        """The place in the feed up to which all is visible."""
        return (self.stage["feed"], self.stage["feed_token"]) if self.stage else (self.feed, self.feed_token)

    @property
    def salts(self) -> list[str]:
        """Those under which an id may have a row. The first that has one decides."""
        return [self.salt, *self.former_salts]

    def encode(self) -> bytes:
        left_out = ("raw", *(name for name in _OPTIONAL if not getattr(self, name)))
        return encoding.encode("head", {name: value for name, value in vars(self).items() if name not in left_out})

    @classmethod
    def decode(cls, raw: bytes) -> "Head":
        try:
            return cls(**encoding.decode("head", raw), raw=raw)
        except TypeError as error:
            raise encoding.damaged("head") from error


def require_epoch(head: Head | None, epoch: str | None) -> None:
    """Raises Stale if anything of the user was erased since `epoch` was taken. None requires nothing."""
    if epoch is not None and epoch != (head.epoch if head and head.raw else ""):
        raise Stale("Messages were erased while this was being worked out, so it was not stored. Try again.")
