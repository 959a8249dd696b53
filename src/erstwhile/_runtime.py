"""What one Memory and all of its users share."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Protocol, TypeVar

from erstwhile._extract.llm_task import WhatToKeep
from erstwhile._extract.reader import Reader
from erstwhile._inputs import checks
from erstwhile._journal.accounts import Accounts
from erstwhile._journal.journal import Journal
from erstwhile._journal.partition import Partition
from erstwhile._namespaces import within
from erstwhile._ports import LLM, Embedder, TokenCounter
from erstwhile._privacy.screen import Screen
from erstwhile._privacy.secrets import Secrets
from erstwhile._summaries.summarizer import Summarizer
from erstwhile._text.tags import Tagger
from erstwhile._types import Usage
from erstwhile._worker.usage import Meter, MeteredLLM
from erstwhile._worker.whole_replies import WholeReplies
from erstwhile._zones import fixed


@dataclass(frozen=True, kw_only=True)
class Runtime:
    journal: Journal
    # These stay in the first store when the journal is moved to a flow's own.
    accounts: Accounts
    embedder: Embedder | None
    llm: LLM | None
    count_tokens: TokenCounter
    tagger: Tagger
    reader: Reader
    # What the LLM reads for facts. None where nothing would use them.
    keep: WhatToKeep | None
    ttl: timedelta | None
    summarize_every: int | None
    summary_chars: int
    llm_token_cap: int | None
    resting_users: dict[str, float] = field(default_factory=dict)
    # Each is told what an LLM call adds. That is below zero where a streamed reply was estimated too high.
    usage_watchers: list[Callable[[Usage], None]] = field(default_factory=list)
    _room_needed: dict[str, int] = field(default_factory=dict)
    _last_warning: list[str] = field(default_factory=list)

    @property
    def namespace(self) -> str:
        return self.journal.namespace

    @property
    def secrets(self) -> Secrets:
        return self.reader.secrets

    def warn_once(self, warning: str) -> None:
        """Log it, unless it is what was logged last: a missing model would otherwise fill the log with each add."""
        if self._last_warning != [warning]:
            self._last_warning[:] = [warning]
            logging.getLogger("erstwhile").warning("%s", warning)

    def now(self, given: object = None) -> datetime:
        """The caller's `now`, or else the clock's."""
        return checks.time("now", self.journal.clock() if given is None else given)

    def summarizer(self) -> Summarizer:
        return Summarizer(self.secrets, self.summary_chars, self.now)

    def within(self, namespace: str) -> "Runtime":
        return replace(self, journal=self.journal.sibling(checks.name("namespace", namespace)))

    def and_below(self) -> list["Runtime"]:
        """For each namespace that has been written to, of this one and those below it."""
        return [self.within(name) for name in self.journal.namespaces() if within(name, self.namespace)]

    def user(self, id: str) -> "UserRuntime":
        return self.on(self.journal.partition(checks.name("The user id", id)))

    def users(self, after: str | None = None) -> Iterator["UserRuntime"]:
        """In the order of their digests, from the one `after`."""
        return map(self.on, self.journal.partitions(after))

    def space(self, name: str, member: str | None = None) -> "UserRuntime":
        """As the application uses it, or as one of its members does."""
        member = checks.optional_name("The member's id", member)
        return self.on(self.journal.space(checks.name("The space's name", name), member))

    def on(self, partition: Partition) -> "UserRuntime":
        shared: dict[str, Any] = {**vars(self), "partition": partition}
        return UserRuntime(**shared)


@dataclass(frozen=True, kw_only=True)
class UserRuntime(Runtime):
    """The same, for one user or one space. Outside the library's core, it is only handed to operations."""

    partition: Partition

    @property
    def id(self) -> str:
        return self.partition.user

    @property
    def digest(self) -> str:
        """Names the user in the store, and tells nothing of their id."""
        return self.partition.name

    def local_now(self, given: object = None) -> datetime:
        """As `now`, in the user's zone. A time that is given keeps an offset of its own, other than UTC's."""
        zone = self.partition.zone()
        now = self.now() if given is None else checks.time_as_given("now", given)
        return zone.with_rules(now) if given is not None and now.utcoffset() else zone.local(now)

    def local_time(self, what: str, given: object) -> datetime:
        """A moment that the caller asks about. Without an offset, it is on the user's clock."""
        time = checks.time_as_given(what, given)
        return fixed(time if time.tzinfo else self.partition.zone().local(time))

    def screen(self) -> Screen:
        return Screen(self.partition, self.secrets)

    def meter(self) -> Meter:
        """A member's calls in a space count as their own."""
        payer = self.partition.home or self.partition
        return Meter(payer, self.count_tokens, self.llm_token_cap, self.accounts, self.namespace, self.usage_watchers)

    def careful_llm(self) -> LLM | None:
        """For summaries and extraction, whose results are kept, so no reply may be cut off."""
        if self.llm is None:
            return None
        return WholeReplies(MeteredLLM(self.llm, self.meter()), repr(self.llm), self._room_needed)


R = TypeVar("R", bound=Runtime)


class Handle(Protocol[R]):
    """A Memory or a User."""

    _runtime: R


def runtime_of(handle: Handle[R]) -> R:
    """How the server, the commands and the adapters call an operation that is no part of the public API."""
    return handle._runtime  # noqa: SLF001
