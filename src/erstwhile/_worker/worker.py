"""One pass over the work that a namespace's users have waiting."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from erstwhile._errors import Damaged, ModelError, ModelUnavailable, Stale, UsageCapReached
from erstwhile._extract.reader import Reader
from erstwhile._journal.backlog import Backlog
from erstwhile._journal.catalog import Ticket
from erstwhile._journal.head import Head
from erstwhile._journal.jobs import FAILURE, Job, Postponed, Task, Upkeep
from erstwhile._journal.journal import Journal
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record
from erstwhile._ports import LLM, Embedder
from erstwhile._tracing import span, spanned
from erstwhile._types import Conversation, Failure, Message, WorkReport
from erstwhile._worker import failures, keeping, reading
from erstwhile._worker.embedding import embed_page

log = logging.getLogger("erstwhile")

_EMBEDDING_PAGE = 512
_LEASE_POLL_SECONDS = 0.2
_REST_SECONDS = 300.0
# How long a ticket that no head names is left for its writer. With no head to stop a late commit, clocks get a day.
_ORPHAN_SECONDS = 600.0
_HEADLESS_ORPHAN_SECONDS = 86_400.0


@dataclass
class CatchUp:
    """`wait` says whether to wait for another worker that has a user in hand, or to leave that user to it.

    A pass that does not wait also leaves out the `resting` users: those that lately failed for a reason of their own,
    which trying again at once would not mend. The mapping is kept from pass to pass.
    """

    journal: Journal
    embedder: Embedder | None
    reader: Reader
    tasks: Sequence[Task]
    llm_for: Callable[[Partition], LLM | None] | None
    resting: dict[str, float]
    llm_name: str | None = None
    wait: bool = True
    retry_parked: bool = False
    stopped: Callable[[], bool] = lambda: False
    progress: Callable[[int], object] = lambda _: None

    _embedded: int = 0
    _jobs: int = 0
    _failures: list[Failure] = field(default_factory=list)
    # Models that failed as a whole are not called again in this pass.
    _down: set[str] = field(default_factory=set)
    _with_parked: set[str] = field(default_factory=set)

    def run(self) -> WorkReport:
        self.journal.cache.expire()
        for name, until in list(self.resting.items()):
            if until <= time.monotonic():
                self.resting.pop(name, None)
        self._adopt_models()
        catalog = self.journal.catalog
        for ticket in catalog.tickets(self.journal.clock().timestamp(), before_a_pause=self.wait):
            if self.stopped():
                break
            if not self.wait and not ticket.is_alarm and ticket.partition in self.resting:
                continue
            try:
                if self._follow(ticket):
                    catalog.discard(ticket)
            except Damaged as error:
                self._rest(ticket.partition, Failure(user="", task="read", error=str(error)))
        return WorkReport(embedded=self._embedded, jobs=self._jobs, failures=tuple(self._failures))

    def _follow(self, ticket: Ticket) -> bool:
        """True once the ticket is of no more use."""
        partition = self.journal.named(ticket.partition)
        head = partition.head() if partition else None
        if partition is None or head is None:
            return ticket.is_alarm or ticket.age > _HEADLESS_ORPHAN_SECONDS
        if not ticket.is_alarm and head.ticket != ticket.key:
            return ticket.age > _ORPHAN_SECONDS and Backlog(partition).disown(ticket)
        if ticket.is_alarm:
            # As a ticket of its own, the work outlasts a failure, and is not lost with the alarm.
            Backlog(partition).reopen(conversations=False)
            head = partition.head()
        own = head.ticket if head else None
        after = self._catch_up(partition)
        if partition.name in self._with_parked or self.journal.catalog.has_parked(partition.name):
            failures.count_parked(partition)
        finished = after is None or after.ticket != own
        if finished and own and ticket.is_alarm:
            self.journal.catalog.discard(Ticket(own))
        return finished or ticket.is_alarm

    def _adopt_models(self) -> None:
        """Tickets say only that messages are new. With a new model, everyone's old messages are work as well."""
        documents = self.journal.documents("workers")
        seen = documents.get(self.journal.namespace)
        now = {"embedder": self._model(), "llm": self.llm_name, "reader": self.reader.fingerprint}
        # Until a first pass has run, every user with messages still has their ticket.
        new = {name for name, model in now.items() if model and seen and seen.get(name) != model}
        if new or self.retry_parked:
            conversations = self.retry_parked or new != {"embedder"}
            self.journal.for_each(lambda partition: Backlog(partition).reopen(conversations=conversations))
        if now != seen:
            documents.put(self.journal.namespace, now)

    def _model(self) -> str | None:
        if self.embedder is None or "embedder" in self._down:
            return None
        try:
            return self.embedder.fingerprint
        except ModelError as error:
            self._model_down("embedder", "", error)
            return None

    @spanned("catch_up")
    def _catch_up(self, partition: Partition) -> Head | None:
        while True:
            backlog = Backlog(partition)
            head = backlog.start()
            if head is None:
                return None
            done: list[Conversation] = []
            complete = False
            try:
                if self._hold(backlog):
                    embedded = self._embed(partition, backlog, head)
                    # Summaries are made from what was read, and without what must stay out of them.
                    read = self._read(partition, backlog, head)
                    complete = read and self._derive(partition, backlog, head, done) and embedded
                    if read:
                        model, reader = self._model(), self.reader.fingerprint
                        complete &= keeping.catch_up(partition, head, model, reader, self.stopped)
            except Stale:
                done.clear()
                continue
            finally:
                after = backlog.finish(head, done, complete=complete)
            if not complete or after is None or after.epoch == head.epoch:
                return after

    def _hold(self, backlog: Backlog) -> bool:
        """Only calls that cost money are worth a lease."""
        if self.llm_for is None and (self.embedder is None or self.embedder.local):
            return not self.stopped()
        if self.stopped():
            return False
        held = backlog.hold_lease()
        if self.wait and not held:
            time.sleep(_LEASE_POLL_SECONDS)
            raise Stale("Another worker has this user in hand, so what is left must be read again.")
        return held

    def _embed(self, partition: Partition, backlog: Backlog, head: Head) -> bool:
        model = self._model()
        if self.embedder is None or model is None:
            return self.embedder is None
        for messages, covers in backlog.without_vectors(head, model, page=_EMBEDDING_PAGE):
            if not self._hold(backlog):
                return False
            refused: list[tuple[Message, ModelError]] = []
            try:
                shown = messages if self.embedder.local else list(map(self.reader.secrets.masked_message, messages))
                packed = embed_page(self.embedder, shown, refused) if messages else []
            except ModelError as error:
                self._model_down("embedder", partition.user, error)
                return False
            vectors = {message.sequence: row for message, row in zip(messages, packed, strict=True)}
            partition.put_vectors(model, vectors, read_at=head, covers=covers)
            self._embedded += len(vectors) - len(refused)
            self.progress(len(vectors))
            for message, cause in refused:
                said = f"The model refuses the message {message.id!r}, which is found by its words alone. {cause}"
                self._failures.append(
                    Failure(user=partition.user, task="embedder", error=said, conversation=message.conversation)
                )
                log.warning("The embedding model refuses a message, which is found by its words alone. %s", cause)
        return True

    def _read(self, partition: Partition, backlog: Backlog, head: Head) -> bool:
        if "extractor" in self._down or backlog.is_held_by_another(head):
            return False
        try:
            pages = reading.catch_up(partition, backlog, head, self.reader, self.progress)
            return all(self._hold(backlog) for _ in pages)
        except ModelUnavailable as error:
            self._model_down("extractor", partition.user, error)
        except ModelError as error:
            self._rest(partition.name, Failure(user=partition.user, task="extractor", error=str(error)))
        return False

    def _derive(self, partition: Partition, backlog: Backlog, head: Head, done: list[Conversation]) -> bool:
        if "llm" in self._down:
            return False
        llm = self.llm_for(partition) if self.llm_for else None
        complete = True
        for conversation in (*backlog.changed_conversations(head), None):
            clean, postponed = True, False
            for task, job in ((one, step) for one in self.tasks for step in one.jobs(partition, conversation, llm)):
                if isinstance(job, Postponed):
                    self.journal.catalog.set_alarm(partition.name, job.until.timestamp(), for_a_pause=job.for_a_pause)
                    postponed = True
                    continue
                if not self._hold(backlog):
                    return False
                if isinstance(job, Upkeep):
                    self._keep_up(partition, head, job)
                    continue
                try:
                    clean &= self._run(partition, head, task.name, job)
                except UsageCapReached as error:
                    self._rest(partition.name, Failure(user=partition.user, task=task.name, error=str(error)))
                    return False
                except ModelUnavailable as error:
                    self._model_down("llm", partition.user, error)
                    return False
            if clean and conversation and not postponed:
                done.append(conversation)
            complete &= clean
        return complete

    def _run(self, partition: Partition, head: Head, task: str, job: Job) -> bool:
        """False if the job must be tried again."""
        failed = failures.earlier(partition, task, job) if self.llm_for else None
        if failures.is_parked(failed) and not self.retry_parked:
            self._with_parked.add(partition.name)
            return True
        try:
            with span(f"job.{task}"):
                records = job.run()
        except (UsageCapReached, ModelUnavailable):
            raise
        except ModelError as error:
            failed = failures.one_more(failed, task, job, error)
            partition.write(failed, epoch=head.epoch)
            self._fail(failures.describe(partition.user, failed))
            if failures.is_parked(failed):
                self._with_parked.add(partition.name)
            return failures.is_parked(failed)
        partition.change(lambda: Changes(put=records, delete=[failed] if failed else []), epoch=head.epoch)
        self._jobs += 1
        _follow_what_is_withheld(partition, records)
        return True

    def _keep_up(self, partition: Partition, head: Head, upkeep: Upkeep) -> None:
        made = Changes()

        def plan() -> Changes:
            nonlocal made
            return (made := upkeep.plan())

        partition.change(plan, epoch=head.epoch)
        for notice in (record for record in made.put if record.name.startswith(FAILURE)):
            self._with_parked.add(partition.name)
            self._fail(failures.describe(partition.user, notice))
        _follow_what_is_withheld(partition, made.delete)

    def _model_down(self, model: str, user: str, error: ModelError) -> None:
        self._down.add(model)
        self._fail(Failure(user=user, task=model, error=str(error)))

    def _rest(self, partition: str, failure: Failure) -> None:
        self.resting[partition] = time.monotonic() + _REST_SECONDS
        self._fail(failure)

    def _fail(self, failure: Failure) -> None:
        self._failures.append(failure)
        outlook = "It is parked" if failure.parked else "It will be tried again"
        log.warning("Background work (%s) failed: %s %s.", failure.task, failure.error, outlook)


def _follow_what_is_withheld(partition: Partition, changed: Sequence[Record]) -> None:
    if any(record.kind == "hide" for record in changed):
        Backlog(partition).reopen(conversations=True)
        raise Stale("What is withheld has changed, so the summaries that bear on it must be made again.")
