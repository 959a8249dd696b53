"""The path of a write: check, annotate, commit, and only then embed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from erstwhile._errors import InvalidInput, ModelError, StoreError
from erstwhile._facade import checks
from erstwhile._facade.inputs import read_message
from erstwhile._facade.runtime import Runtime
from erstwhile._facts.rules.gate import may_be_remembered
from erstwhile._journal.append import Draft, Outcome
from erstwhile._journal.head import Head
from erstwhile._journal.partition import Partition
from erstwhile._search.entry import make_entry
from erstwhile._text.dates import find_dates
from erstwhile._types import Message

_EMBEDDING_PAGE = 512


class Writer:
    def __init__(self, runtime: Runtime, partition: Partition) -> None:
        self._runtime, self._partition = runtime, partition

    def write(
        self, inputs: Iterable[Mapping[str, object]], *, defer: bool = False, strict: bool = True, facts: bool = True
    ) -> list[Outcome]:
        """One outcome for each input, in one atomic batch.

        `defer` leaves vectors to the worker. Without `strict`, an id that has other content is an outcome and not
        an error. Without `facts`, none are drawn from the messages.
        """
        return self.commit(self.drafts(self.read(inputs), facts=facts), defer=defer, strict=strict)

    def read(self, inputs: Iterable[Mapping[str, object]]) -> list[Message]:
        if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
            raise checks.wrong("messages", inputs, 'a list such as [{"content": "Hello"}]')
        now, given = self._runtime.now(), list(inputs)
        messages: list[Message] = []
        try:
            for fields in given:
                messages.append(read_message(fields, now))
        except InvalidInput as error:
            if len(given) == 1:
                raise
            raise InvalidInput(f"Message {len(messages) + 1} of {len(given)}: {error} Nothing was stored.") from None
        return messages

    def drafts(self, messages: Iterable[Message], *, facts: bool = True) -> list[Draft]:
        drafts: list[Draft] = []
        last: dict[str, Message] = {}
        for message in messages:
            drafts.append(self.draft(message, facts=facts, previous=last.get(message.conversation)))
            last[message.conversation] = message
        return drafts

    def draft(self, message: Message, *, facts: bool = True, previous: Message | None = None) -> Draft:
        """`previous` is the message before it, if that is not stored yet. A short answer is read with its question."""

        def before() -> Message | None:
            return previous or next(self._partition.messages(message.conversation, reverse=True, page=1), None)

        text = message.text
        message = replace(message, tags=self._runtime.tagger.tag(text), dates=find_dates(text, message.at))
        wanted = facts and may_be_remembered(message)
        return Draft(message, make_entry(message), self._runtime.extractor.records(message, before) if wanted else ())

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
        return outcomes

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
