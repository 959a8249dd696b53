"""What a context is made of."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from erstwhile._errors import InvalidInput

# A longer summary might not fit its row.
MAX_SUMMARY_CHARS = 10_000
RELEVANT_SCORE = 0.35
"""Below this, a message is seldom about what was asked."""


def _whole_number(policy: object, name: str, least: int, most: int | None = None) -> None:
    """Numbers may come as text, as they do from forms and from Flowise."""
    given = getattr(policy, name)
    try:
        number = int(given) if isinstance(given, str) else given
    except ValueError:
        number = None
    if isinstance(number, bool) or not isinstance(number, int) or number < least:
        raise InvalidInput(f"{type(policy).__name__}'s {name} must be a whole number of at least {least}.")
    if most is not None and number > most:
        raise InvalidInput(f"{type(policy).__name__}'s {name} can be at most {most:,}. Lower it.")
    object.__setattr__(policy, name, number)


@dataclass(frozen=True)
class Buffer:
    """The whole conversation, or its `last` messages."""

    last: int | None = None

    def __post_init__(self) -> None:
        if self.last is not None:
            _whole_number(self, "last", 0)


@dataclass(frozen=True)
class Window:
    """The last `k` exchanges. An exchange is a user's message and all that answers it."""

    k: int = 4

    def __post_init__(self) -> None:
        _whole_number(self, "k", 0)


@dataclass(frozen=True)
class Summary:
    """A running summary of the conversation, in place of its messages."""

    max_chars: int = 500

    def __post_init__(self) -> None:
        _whole_number(self, "max_chars", 50, MAX_SUMMARY_CHARS)


@dataclass(frozen=True)
class SummaryBuffer:
    """The newest messages within `max_tokens`, after a summary of the rest in at most `max_chars`."""

    max_tokens: int = 2000
    max_chars: int = 500

    def __post_init__(self) -> None:
        _whole_number(self, "max_tokens", 0)
        _whole_number(self, "max_chars", 50, MAX_SUMMARY_CHARS)


@dataclass(frozen=True, kw_only=True)
class LongTerm:
    """Blocks, facts, recalled messages, summaries and recent turns, in one budget.

    Only messages that score at least `min_score` are recalled. `favor_topic` prefers those on the query's topic.
    """

    min_score: float | None = None
    favor_topic: bool = False

    def __post_init__(self) -> None:
        score = self.min_score
        if score is not None and not (isinstance(score, int | float) and 0 <= score <= 1):
            raise InvalidInput("LongTerm's min_score must be a number from 0 to 1.")


Policy: TypeAlias = Buffer | Window | Summary | SummaryBuffer | LongTerm
PolicyName: TypeAlias = Literal["buffer", "window", "summary", "summary_buffer", "long_term"]
POLICIES: dict[PolicyName, type[Policy]] = dict(zip(get_args(PolicyName), get_args(Policy), strict=True))
