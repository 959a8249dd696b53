"""Jobs that failed, kept where people can see them."""

from erstwhile._journal.jobs import ATTEMPTS, FAILURE, Job
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Record
from erstwhile._types import Failure

_ERROR_CHARS = 300


def earlier(partition: Partition, task: str, job: Job) -> Record | None:
    return partition.record("note", f"{FAILURE}{task}/{job.name}", job.conversation)


def one_more(record: Record | None, task: str, job: Job, error: Exception) -> Record:
    # It depends on the job's messages, since an error may quote them.
    data = {
        "task": task,
        "error": str(error)[:_ERROR_CHARS],
        "attempts": (record.data["attempts"] if record else 0) + 1,
    }
    return Record("note", f"{FAILURE}{task}/{job.name}", data, job.conversation, job.depends)


def is_parked(record: Record | None) -> bool:
    return record is not None and record.data["attempts"] >= ATTEMPTS


def describe(user: str, record: Record) -> Failure:
    task, error = record.data["task"], record.data["error"]
    return Failure(user=user, task=task, error=error, conversation=record.conversation, parked=is_parked(record))


def count_parked(partition: Partition) -> None:
    """Into the catalog, so that a server can tell their number without reading any user."""
    catalog, jobs = partition.access.catalog, sum(failure.parked for failure in stored(partition))
    catalog.set_parked(partition.name, jobs)
    if jobs and partition.head() is None:  # Erased meanwhile.
        catalog.set_parked(partition.name, 0)


def stored(partition: Partition) -> list[Failure]:
    notes = partition.all_records("note")
    return [describe(partition.user, note) for note in notes if note.name.startswith(FAILURE)]
