"""What an import or an export tells its caller."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportReport:
    """What an import added or, in a dry run, would add.

    `conversations` counts the new ones, and `extended` those that were there and grew. `existing`, `erased` and
    `changed` count messages that an earlier import brought: they are stored, were erased since, or now differ in
    the source. `skipped` counts records by reason. `assumed` maps an option to what was assumed without it.
    `erased_users` names those in the source who were erased here: they are left out, unless `restore_erased` is set.
    `id` is what `undo_import` takes, and is None if there is nothing to undo. `replaced` counts the messages of an
    earlier import that were taken out first.
    """

    conversations: int = 0
    messages: int = 0
    extended: int = 0
    existing: int = 0
    erased: int = 0
    changed: int = 0
    users: int = 0
    formats: tuple[str, ...] = ()
    speakers: tuple[str, ...] = ()
    skipped: Mapping[str, int] = field(default_factory=dict)
    assumed: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    dry_run: bool = False
    erased_users: tuple[str, ...] = ()
    id: str | None = None
    replaced: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Import:
    """What is still stored of one import. `conversation` is the first that it wrote to, and `title` is that one's."""

    id: str
    at: datetime
    messages: int
    conversations: int
    conversation: str
    title: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportProgress:
    """How far an import is. `fraction` runs from 0 to 1, and is None when the source's size is unknown."""

    read: int
    added: int
    fraction: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ExportReport:
    """What an export wrote."""

    format: str
    users: int
    messages: int
