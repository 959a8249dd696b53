"""What Erstwhile needs from the outside: a store, and optionally an embedding model and an LLM."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Final, Protocol, TypeAlias, runtime_checkable

from erstwhile._types import ChatMessage, Completion, Finding

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Clock: TypeAlias = Callable[[], datetime]
TokenCounter: TypeAlias = Callable[[str], int]

HEAD: Final = "head"

# The strictest store sets the limits for all. DynamoDB takes 100 actions, and one may be the check of `head`.
MAX_WRITES: Final = 99
MAX_COMMIT_BYTES: Final = 1_000_000
MAX_VALUE_BYTES: Final = 256_000
MAX_KEY_CHARS: Final = 200


@runtime_checkable
class Store(Protocol):
    """Partitions, each an ordered map from keys to bytes. Safe to share between threads.

    Partition names and keys hold only `a-z 0-9 / . _ -` and sort by byte. Values are any bytes, never empty.
    A read sees every commit acknowledged before it began, by any process. If whoever has read one row of a commit
    is sure to find the others too, set `shows_commits_whole = True` on the class: it saves a check. If a commit
    may have thousands of writes and many megabytes, set `takes_large_commits = True`: it speeds up imports.
    """

    def get(self, partition: str, keys: Sequence[str]) -> dict[str, bytes]:
        """The values of those keys that exist. There may be any number of keys, or none."""

    def scan(
        self, partition: str, start: str, stop: str, *, limit: int, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        """Rows with `start <= key < stop`, in order or its reverse. Fewer than `limit` means that there are no more.

        A bound may also hold `~`, which sorts after every key.
        """

    def commit(self, partition: str, writes: Mapping[str, bytes | None], *, expect: bytes | None) -> None:
        """Apply all writes (None deletes) or none, and only if the row `head` equals `expect` (None: is absent).

        The writes need not include `head`. Raises Conflict, Unavailable or OutcomeUnknown.
        """

    def partitions(self) -> Iterator[str]:
        """Every partition that has a row, once each and in any order. For copying and repair only."""

    def scrub(self) -> None:
        """Remove what the store still holds of deleted rows, such as a log. Called after each erasure."""

    def check(self) -> list[Finding]:
        """Test the connection, and look for settings that would lose data."""

    def close(self) -> None:
        """Release what the store opened. A client that the caller passed in stays open."""


@runtime_checkable
class Embedder(Protocol):
    """Turns texts into vectors. Failures are raised as ModelError."""

    @property
    def fingerprint(self) -> str:
        """Names the vector space. Vectors with different fingerprints are never compared."""

    @property
    def local(self) -> bool:
        """Whether a write waits for its vectors. A remote model's come from `process_pending`."""

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One row of unit length for each text."""


@runtime_checkable
class LLM(Protocol):
    """A chat model. Failures are raised as ModelError."""

    def complete(
        self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None, schema: Mapping[str, Any] | None = None
    ) -> Completion:
        """The whole reply. `schema` asks for JSON of that shape, which the model may fail to give."""

    def stream(self, messages: Sequence[ChatMessage], *, max_tokens: int | None = None) -> Iterator[str | Completion]:
        """The reply in pieces of text as they come, then once whole as a Completion."""
