"""Reading and making a user's summaries."""

from collections.abc import Iterable
from dataclasses import replace

from erstwhile._errors import Stale
from erstwhile._journal.jobs import Job
from erstwhile._ops.read import search as search_messages
from erstwhile._runtime import UserRuntime
from erstwhile._search.filters import Filters
from erstwhile._summaries.choice import render
from erstwhile._summaries.stored import Stored, conversation_summaries, matching, read_summary
from erstwhile._summaries.task import SummaryTask
from erstwhile._types import StoredSummary

_RELATED_SCORE = 0.4
_ATTEMPTS = 3


def read(user: UserRuntime, conversation: str | None) -> StoredSummary:
    if conversation is not None:
        outline = user.partition.conversation(conversation)
        return _shown(
            user, conversation, read_summary(user.partition, conversation), outline.last_sequence if outline else 0
        )
    task = SummaryTask(user.summarizer())
    lags = bool(_behind(user)) or next(task.person_jobs(user.partition, user.llm), None) is not None
    return replace(_shown(user, None, read_summary(user.partition, None), 0), lags=lags)


def summarize(user: UserRuntime, conversation: str | None) -> StoredSummary:
    if conversation is not None:
        bring_up_to_date(user, [conversation])
    else:
        bring_up_to_date(user, _behind(user)[::-1], person=True)
    return read(user, conversation)


def search(user: UserRuntime, query: str, k: int) -> list[StoredSummary]:
    by_meaning: dict[str, float] = {}
    for hit in search_messages(user, query, 50, None, Filters(min_score=_RELATED_SCORE)):
        by_meaning.setdefault(hit.message.conversation, hit.score)
    found = matching(conversation_summaries(user.partition), query, by_meaning)[:k]
    return [read(user, stored.record.conversation) for stored in found]


def bring_up_to_date(
    user: UserRuntime,
    conversations: Iterable[str],
    *,
    person: bool = False,
    before: int | None = None,
    max_chars: int = 0,
) -> None:
    summarizer, partition = user.summarizer(), user.partition
    task = SummaryTask(replace(summarizer, max_chars=max_chars or summarizer.max_chars))
    llm = user.careful_llm()

    def run(jobs: Iterable[Job]) -> None:
        epoch = partition.epoch()
        for job in jobs:
            partition.write(*job.run(), epoch=epoch)

    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            for conversation in conversations:
                run(task.conversation_jobs(partition, conversation, llm, before=before))
            if person:
                run(task.person_jobs(partition, llm))
            return
        except Stale:
            if not attempts_left:
                raise


def _shown(user: UserRuntime, conversation: str | None, stored: Stored | None, last_sequence: int) -> StoredSummary:
    limit = stored.record.data.get("max_chars", user.summary_chars) if stored else 0
    text = user.secrets.masked(render(stored.points, limit, user.now())) if stored else ""
    return StoredSummary(conversation=conversation, text=text, lags=(stored.through if stored else 0) < last_sequence)


def _behind(user: UserRuntime) -> list[str]:
    """The conversations whose summaries lack their latest messages, the last written first."""
    covered = {stored.record.conversation: stored.through for stored in conversation_summaries(user.partition)}
    return [found.id for found in user.partition.conversations() if covered.get(found.id, 0) < found.last_sequence]
