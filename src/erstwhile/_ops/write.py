"""The path of a write: check, annotate, commit, and only then embed and read for facts."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import partial
from typing import NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from erstwhile._errors import InvalidInput, ModelError, Stale, StoreError
from erstwhile._extract.learner import Learner
from erstwhile._inputs import checks
from erstwhile._inputs.messages import read_message
from erstwhile._inputs.shapes import as_fields
from erstwhile._journal.append import Draft, Outcome
from erstwhile._journal.head import Head
from erstwhile._ops.findings import Examiner, Findings, Said
from erstwhile._privacy.marks import gives_facts, is_bare_secret, marks_for
from erstwhile._privacy.secrets import MASK
from erstwhile._runtime import UserRuntime
from erstwhile._search.entry import make_entry
from erstwhile._tracing import span
from erstwhile._types import Message
from erstwhile._zones import UserZone, fixed, zone_name

log = logging.getLogger("erstwhile")

Examining: TypeAlias = Callable[[Sequence[Said]], Callable[[], list[Findings]]]
"""Begins the work on a batch, and returns the function that ends it."""

_EMBEDDING_PAGE = 512
_ATTEMPTS = 5
_NO_ZONE = UserZone()
_STATED_UTC = timezone(timedelta(0), "UTC")
"""Equal to UTC, and told from it by identity: the caller gave this one, where the other is only a default."""


def spoken_in(zone: tzinfo | None, message: Message) -> Message:
    """A message of this moment, on the clock of a speaker whose zone the caller knows."""
    if zone is None:
        return message
    return replace(message, at=message.stored_at.astimezone(_STATED_UTC if zone is UTC else zone))


class _Place(NamedTuple):
    """A message's time on the speaker's clock, and the name of the zone that it tells."""

    at: datetime | None
    told: str | None = None


def _placed(message: Message, zone: UserZone) -> _Place:
    at, stored_at = message.at, message.stored_at
    if at is None:
        return _Place(None)
    if at == stored_at and at.tzinfo == stored_at.tzinfo and at.tzinfo is not _STATED_UTC:
        return _Place(zone.local(at))
    return _Place(zone.with_rules(zone.said(at)), None if at.tzinfo is UTC else zone_name(at))


class Writer:
    def __init__(self, user: UserRuntime, *, importing: bool = False) -> None:
        """Files hold UTC wherever their people live, so when `importing`, it tells nothing of the user's zone."""
        self._runtime, self._partition, self._importing = user, user.partition, importing
        self._derived = user.partition.unguarded()

    def write(
        self, inputs: Iterable[Mapping[str, object]], *, defer: bool = False, strict: bool = True
    ) -> list[Outcome]:
        """One outcome for each input, in one atomic batch.

        `defer` leaves vectors and facts to the worker. Without `strict`, an id that has other content is an outcome
        and not an error.
        """
        return self.commit(self.drafts(self.read(inputs)), defer=defer, strict=strict)

    def read(self, inputs: Iterable[Mapping[str, object]]) -> list[Message]:
        if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
            raise checks.wrong("messages", inputs, 'a list such as [{"content": "Hello"}]')
        now, given = self._runtime.now(), list(map(as_fields, inputs))
        messages: list[Message] = []
        try:
            for fields in given:
                messages.append(read_message(fields, now))
        except InvalidInput as error:
            if len(given) == 1:
                raise
            raise InvalidInput(f"Message {len(messages) + 1} of {len(given)}: {error} Nothing was stored.") from None
        times = [
            checks.time_as_given("at", at) if (at := fields.get("at")) and message.at else None
            for fields, message in zip(given, messages, strict=True)
        ]
        # What a naive time means rests on the setting, so that is read afresh.
        zone = self._partition.zone() if any(at and at.tzinfo is None for at in times) else UserZone()
        return [self._with_zone(message, at, zone) for message, at in zip(messages, times, strict=True)]

    def read_placed(self, fields: Mapping[str, object]) -> Message:
        """As `read`, for one message whose time, if it has one, comes with a zone."""
        message, at = read_message(fields, self._runtime.now()), fields.get("at")
        return self._with_zone(message, at, _NO_ZONE) if isinstance(at, datetime) else message

    def _with_zone(self, message: Message, at: datetime | None, zone: UserZone) -> Message:
        """Its time keeps what the caller said of the zone, until it is drafted."""
        if at is None:
            return message
        is_stated_utc = at.tzinfo and not (at.utcoffset() or self._importing or isinstance(at.tzinfo, ZoneInfo))
        at = at.replace(tzinfo=_STATED_UTC) if is_stated_utc else zone.said(at)
        return message if message.at and message.at.tzinfo is at.tzinfo else replace(message, at=at)

    def drafts(self, messages: Sequence[Message]) -> list[Draft]:
        examiner = Examiner(self._runtime.tagger, self._runtime.secrets)
        return self.begin_drafts(messages, lambda batch: partial(examiner, batch))()

    def begin_drafts(
        self, messages: Sequence[Message], examining: Examining, *, after: Sequence[Message] = ()
    ) -> Callable[[], list[Draft]]:
        """Returns the function that gives the drafts. Those of `after` come first, and may not be stored yet."""
        zone = self._partition.zone(fresh=False)
        last = {message.conversation: message for message in after}
        befores = []
        for message in messages:
            befores.append(self._finder_of_previous(message, last.get(message.conversation)))
            last[message.conversation] = message
        kept = list(map(self._as_kept, messages, befores))
        places = [_placed(message, zone) for message in kept]
        begun = self._begin(kept, befores, places, examining)

        def finish() -> list[Draft]:
            drafts = begun()
            # Another process may have changed the zone, which is worth a round trip only when dates rest on it.
            if any(draft.message.dates for draft in drafts) and (current := self._partition.zone()) != zone:
                moved = [_placed(message, current) for message in kept]
                if any(
                    old.at and new.at and old.at.tzinfo != new.at.tzinfo for old, new in zip(places, moved, strict=True)
                ):
                    return self._begin(kept, befores, moved, examining)()
            return drafts

        return finish

    def _finder_of_previous(self, message: Message, unstored: Message | None) -> Callable[[], Message | None]:
        """A short answer is read with its question."""
        found: list[Message | None] = [unstored] if unstored else []

        def before() -> Message | None:
            if not found:
                found.append(self._partition.message_before(message))
            return found[0]

        return before

    def _as_kept(self, message: Message, before: Callable[[], Message | None]) -> Message:
        secrets, message = self._runtime.secrets, self._signed(message)
        is_masked = secrets.policy == "mask" and is_bare_secret(message, before, secrets)
        return replace(message, content=MASK) if is_masked else message

    def _begin(
        self,
        messages: Sequence[Message],
        befores: Sequence[Callable[[], Message | None]],
        places: Sequence[_Place],
        examining: Examining,
    ) -> Callable[[], list[Draft]]:
        said = [Said(one.role, one.content, one.tool_calls, at) for one, (at, _) in zip(messages, places, strict=True)]
        examined = examining(said)
        return lambda: list(map(self._draft, messages, befores, places, examined()))

    def _draft(
        self,
        message: Message,
        before: Callable[[], Message | None],
        place: _Place,
        found: Findings,
    ) -> Draft:
        at, told = place
        if found.masked:
            message = replace(message, content=found.masked.content, tool_calls=found.masked.tool_calls)
        message = replace(message, at=at and fixed(at), tags=found.tags, dates=found.dates)
        marks = marks_for(message, before, self._runtime.secrets, found.holds_secret)
        return Draft(message, make_entry(message, found.wording), marks, zone=told, guide=found.guide)

    def _signed(self, message: Message) -> Message:
        space, member = self._partition.space, self._partition.member
        if space is None:
            return message
        speaker = message.speaker or (member if message.role == "user" else None)
        return replace(message, space=space, author=member, speaker=speaker)

    def commit(
        self,
        drafts: Sequence[Draft],
        *,
        defer: bool = False,
        strict: bool = True,
        epoch: str | None = None,
        bulk: bool = False,
    ) -> list[Outcome]:
        """With `epoch`, raises Stale if anything of the user was erased since. For `bulk`, see `Partition.append`."""
        if not drafts:
            return []
        ttl = self._runtime.ttl.total_seconds() if self._runtime.ttl else None
        with span("store", {"erstwhile.messages": len(drafts)}):
            outcomes, head = self._partition.append(drafts, ttl=ttl, strict=strict, epoch=epoch, bulk=bulk)
        if not defer:
            with span("embed"):
                self.embed(outcomes, head)
            with span("learn"):
                self.learn(outcomes, head)
        return outcomes

    def as_stored(self, outcomes: Sequence[Outcome]) -> list[Message]:
        if erased := sum(outcome.status == "erased" for outcome in outcomes):
            log.warning(
                "%d message(s) were not stored, because their ids were erased. Use new ids to add them.", erased
            )
        earlier = iter(self._partition.messages_at([o.address for o in outcomes if o.status == "present"]))
        kept = (next(earlier) if o.status == "present" else o.message for o in outcomes if o.status != "erased")
        return list(filter(None, kept))

    def embed(self, outcomes: Sequence[Outcome], head: Head) -> None:
        embedder = self._runtime.embedder
        added = [outcome.message for outcome in outcomes if outcome.status == "added"]
        if embedder is None or not embedder.local or not added:
            return
        from erstwhile._search.vectors import embed_messages  # Brings numpy, which most commands don't need.

        try:
            for start in range(0, len(added), _EMBEDDING_PAGE):
                some = added[start : start + _EMBEDDING_PAGE]
                vectors = dict(zip((message.sequence for message in some), embed_messages(embedder, some), strict=True))
                covers = range(some[0].sequence, some[-1].sequence + 1)
                self._derived.put_vectors(embedder.fingerprint, vectors, read_at=head, covers=covers)
        except (ModelError, StoreError) as error:
            self._runtime.warn_once(
                f"Messages are stored and can be found by words, but not by meaning until process_pending() "
                f"succeeds: {error}"
            )

    def learn(self, outcomes: Sequence[Outcome], head: Head) -> None:
        """The messages are stored, so whatever fails here is left to the worker."""
        added = [outcome.message for outcome in outcomes if outcome.status == "added"]
        if not head.settings.get("facts", True) or not any(map(gives_facts, added)):
            return None
        epoch = head.epoch
        try:
            for _ in range(_ATTEMPTS):
                try:
                    return Learner(self._derived, self._runtime.reader, epoch).learn(added)
                except Stale:
                    epoch = self._derived.epoch()
                    left = self._derived.messages_by_id([message.id for message in added])
                    added = [message for message in added if left.get(message.id) == message]
        except (ModelError, StoreError) as error:
            self._runtime.warn_once(f"Messages are stored, but give no facts until process_pending() succeeds: {error}")
