"""Which messages a search may return."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """Every condition that is given must hold.

    `since` is included and `until` is not; a message of unknown time passes neither. `_ops.read.search` compares a
    naive one with the speaker's clock. Each key of `metadata` and `tags` must be in the message with an equal value.
    """

    conversation: str | None = None
    role: str | None = None
    speaker: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    metadata: Mapping[str, Any] | None = None
    tags: Mapping[str, str] | None = None
    min_score: float | None = None
