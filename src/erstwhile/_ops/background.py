"""Running the worker: once until all has caught up, or on and on."""

import logging
import threading
import time
from collections.abc import Iterable
from typing import Any

from erstwhile._errors import ErstwhileError
from erstwhile._extract.llm_task import ExtractionTask
from erstwhile._journal import keys
from erstwhile._journal.catalog import PAUSE
from erstwhile._journal.census import counting
from erstwhile._journal.jobs import Task
from erstwhile._models.llm import name_of
from erstwhile._ops import pruning
from erstwhile._runtime import Runtime
from erstwhile._summaries.task import SummaryTask
from erstwhile._types import WorkReport
from erstwhile._worker.worker import CatchUp

log = logging.getLogger("erstwhile")

_LONGEST_PAUSE_SECONDS = 300.0
_PRUNE_SECONDS = 3600.0
COUNT_SECONDS = 30.0


def process(runtime: Runtime, **options: Any) -> WorkReport:
    """One pass over the runtime's namespace and those below it. The options are those of CatchUp."""
    return sum((process_one(scoped, **options) for scoped in runtime.and_below()), WorkReport())


def process_one(runtime: Runtime, *, wait: bool = True, **options: Any) -> WorkReport:
    """One pass over the runtime's namespace alone. One that does not `wait` lets a live conversation pause first."""
    llm_for = None if runtime.llm is None else lambda partition: runtime.on(partition).careful_llm()
    tasks: list[Task] = [SummaryTask(runtime.summarizer(), every=runtime.summarize_every)]
    llm_name = None if runtime.llm is None else keys.digest(name_of(runtime.llm))
    if llm_name and runtime.keep is not None:
        now, retry = None if wait else runtime.now, options.get("retry_parked", False)
        tasks.insert(0, ExtractionTask(runtime.reader, runtime.keep, llm_name, now, retry))
    models = runtime.journal, runtime.embedder, runtime.reader
    report = CatchUp(*models, tasks, llm_for, runtime.resting_users, llm_name, wait=wait, **options).run()
    if wait:
        counting.catch_up(runtime.journal, strict=False)
    return report


def count(stop: threading.Event, runtime: Runtime) -> None:
    """So that whoever next asks about all users has few to count first. It waits, so that a chat is counted once."""
    counting.catch_up(runtime.journal, strict=False, patience=PAUSE.total_seconds(), stopped=stop.is_set)


def work_until(stop: threading.Event, runtime: Runtime, *, interval: float = 2.0) -> None:
    """Catch up every `interval` seconds and prune every hour. Failures are logged, and lengthen the pause."""
    pause, pruned = interval, time.monotonic() - _PRUNE_SECONDS
    counted = time.monotonic() - COUNT_SECONDS
    while not stop.is_set():
        try:
            # First, since a pass after an upgrade is long, and a request would have to count everyone meanwhile.
            if time.monotonic() - counted >= COUNT_SECONDS:
                counted = time.monotonic()
                for scoped in runtime.and_below():
                    count(stop, scoped)
            failed = bool(process(runtime, wait=False, stopped=stop.is_set).failures)
            if time.monotonic() - pruned >= _PRUNE_SECONDS:
                apply_retention(stop, runtime.and_below())
                pruned = time.monotonic()
        except ErstwhileError as error:
            log.warning("Background work failed, and will be tried again: %s", error)
            failed = True
        pause = min(pause * 2, max(interval, _LONGEST_PAUSE_SECONDS)) if failed else interval
        stop.wait(pause)


def apply_retention(stop: threading.Event, runtimes: Iterable[Runtime]) -> None:
    """A namespace whose Zep is down holds up no other."""

    def expire_in(runtime: Runtime) -> None:
        rule, now = pruning.namespace_rule(runtime.journal), runtime.now()
        pruning.drop_old_tombstones(runtime)
        runtime.journal.for_each(
            lambda each: pruning.expire(runtime.on(each), rule, now, dry_run=False), stopped=stop.is_set
        )

    failures: list[ErstwhileError] = []
    for runtime in runtimes:
        try:
            expire_in(runtime)
        except ErstwhileError as error:
            failures.append(error)
    if failures:
        raise failures[0]
