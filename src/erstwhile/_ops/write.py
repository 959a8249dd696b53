"""The path of a write: check, annotate, commit, and only then embed and read for facts."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from erstwhile._errors import InvalidInput, ModelError, Stale, StoreError
from erstwhile._extract.learner import Learner
from erstwhile._inputs import checks
from erstwhile._inputs.messages import read_message
from erstwhile._inputs.shapes import as_fields
from erstwhile._journal.append import Draft, Outcome
from erstwhile._journal.head import Head
from erstwhile._privacy.marks import gives_facts, is_bare_secret, marks_for
from erstwhile._privacy.secrets import MASK
from erstwhile._runtime import UserRuntime
from erstwhile._search.entry import make_entry
from erstwhile._text.dates import find_dates
from erstwhile._types import Message

log = logging.getLogger("erstwhile")

_EMBEDDING_PAGE = 512
_ATTEMPTS = 5


class Writer:
    def __init__(self, user: UserRuntime) -> None:
        self._runtime, self._partition = user, user.partition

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
        return messages

    def drafts(self, messages: Iterable[Message]) -> list[Draft]:
        drafts: list[Draft] = []
        last: dict[str, Message] = {}
        for message in messages:
            drafts.append(self.draft(message, previous=last.get(message.conversation)))
            last[message.conversation] = message
        return drafts

    def draft(self, message: Message, *, previous: Message | None = None) -> Draft:
        """`previous` is the message before it, if that is not stored yet. A short answer is read with its question."""

        @cache
        def before() -> Message | None:
            return previous or self._partition.message_before(message)

        secrets = self._runtime.secrets
        if secrets.policy == "mask":
            is_bare = is_bare_secret(message, before, secrets)
            message = replace(message, content=MASK) if is_bare else secrets.masked_message(message)
        text = message.text
        message = replace(message, tags=self._runtime.tagger.tag(text), dates=find_dates(text, message.at))
        return Draft(message, make_entry(message), marks_for(message, before, secrets))

    def commit(
        self, drafts: Sequence[Draft], *, defer: bool = False, strict: bool = True, epoch: str | None = None
    ) -> list[Outcome]:
        """With `epoch`, raises Stale if anything of the user was erased since that was taken."""
        if not drafts:
            return []
        ttl = self._runtime.ttl.total_seconds() if self._runtime.ttl else None
        outcomes, head = self._partition.append(drafts, ttl=ttl, strict=strict, epoch=epoch)
        if not defer:
            self.embed(outcomes, head)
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
                self._partition.put_vectors(embedder.fingerprint, vectors, read_at=head, covers=covers)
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
                    return Learner(self._partition, self._runtime.reader, epoch).learn(added)
                except Stale:
                    epoch = self._partition.epoch()
                    left = self._partition.messages_by_id([message.id for message in added])
                    added = [message for message in added if left.get(message.id) == message]
        except (ModelError, StoreError) as error:
            self._runtime.warn_once(f"Messages are stored, but give no facts until process_pending() succeeds: {error}")
