"""The worker inside the server. Each namespace is worked with the model and the store of the flow that owns it."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial

from erstwhile._errors import ErstwhileError
from erstwhile._flows.flow import Flow
from erstwhile._flows.registry import Flows
from erstwhile._flows.stores import FlowStore
from erstwhile._namespaces import visitors_of, within
from erstwhile._ops import background
from erstwhile._runtime import Runtime
from erstwhile._types import WorkReport
from erstwhile.server._failures import log, log_unexpected
from erstwhile.server._service import Service

INTERVAL_SECONDS = 2.0
_LONGEST_PAUSE_SECONDS = 120.0
_PRUNE_SECONDS = 3600.0
_STOP_SECONDS = 5.0


@contextmanager
def working(service: Service) -> Iterator[None]:
    worker = _Worker(service)
    jobs = {"erstwhile-worker": worker.run, "erstwhile-census": worker.keep_counting}
    threads = [threading.Thread(target=job, name=name, daemon=True) for name, job in jobs.items()]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        worker.stop.set()
        # A job that is cut short is done again, since the backlog is in the store.
        for thread in threads:
            thread.join(_STOP_SECONDS)


def process_pending(flows: Flows, namespace: str, *, retry_parked: bool) -> WorkReport:
    """Catch up in a namespace and those below it, in whichever store each is."""
    stored = flows.all()
    reports = (
        background.process_one(flows.with_owners_llm(runtime, stored), retry_parked=retry_parked)
        for store in flows.databases()
        if store is None or within(visitors_of(store.namespace), namespace)
        for runtime in flows.namespaces_in(store)
        if within(runtime.namespace, namespace)
    )
    return sum(reports, WorkReport())


class _Worker:
    def __init__(self, service: Service) -> None:
        self._service, self._flows = service, service.flows
        self.stop = threading.Event()
        # What keeps failing waits longer and longer, and holds nothing else up.
        self._pauses: dict[Hashable, tuple[float, float]] = {}
        self._pruned: dict[Hashable, float] = {}

    def run(self) -> None:
        self._attempt("embedder", self._load_embedder)
        while not self.stop.wait(INTERVAL_SECONDS):
            self._attempt("round", self._round)

    def keep_counting(self) -> None:
        """Beside the other work, which can take hours after an upgrade or an import. Else a request would count."""
        while not self.stop.is_set():
            self._attempt("census", self._count_all)
            self.stop.wait(background.COUNT_SECONDS)

    def _count_all(self) -> bool:
        for store in self._flows.databases():
            self._attempt(("census", store and store.id), partial(self._count_store, store))
        return True

    def _count_store(self, store: FlowStore | None) -> bool:
        for runtime in self._flows.namespaces_in(store):
            self._attempt(("census", store and store.id, runtime.namespace), partial(self._count, runtime))
        return True

    def _load_embedder(self) -> bool:
        """So that the first request does not wait for it."""
        embedder = self._flows.home.embedder
        if embedder and embedder.local:
            embedder.embed(["Ready."])
        return True

    def _round(self) -> bool:
        flows = self._flows.all()
        for store in self._flows.databases():
            self._attempt(("store", store and store.id), partial(self._store, store, flows))
        return True

    def _store(self, store: FlowStore | None, flows: list[Flow]) -> bool:
        for runtime in self._flows.namespaces_in(store):
            name = (store and store.id, runtime.namespace)
            self._attempt(name, partial(self._catch_up, name, runtime, flows))
        return True

    def _catch_up(self, name: Hashable, runtime: Runtime, flows: list[Flow]) -> bool:
        # Retention goes first, so that a model whose credential is missing does not keep what has expired.
        if time.monotonic() - self._pruned.get(name, -_PRUNE_SECONDS) >= _PRUNE_SECONDS:
            self._attempt(("retention", name), partial(self._prune, name, runtime))
        runtime = self._flows.with_owners_llm(runtime, flows)
        report = background.process_one(runtime, wait=False, stopped=self.stop.is_set)
        counts = {"embedded": report.embedded, "done": report.jobs, "failed": len(report.failures)}
        for outcome, count in counts.items():
            self._service.metrics.work.labels(outcome).inc(count)
        return not report.failures

    def _prune(self, name: Hashable, runtime: Runtime) -> bool:
        background.apply_retention(self.stop, [runtime])
        self._pruned[name] = time.monotonic()
        return True

    def _count(self, runtime: Runtime) -> bool:
        background.count(self.stop, runtime)
        return True

    def _attempt(self, name: Hashable, work: Callable[[], bool]) -> None:
        pause, until = self._pauses.get(name, (INTERVAL_SECONDS, 0.0))
        if self.stop.is_set() or time.monotonic() < until:
            return
        try:
            succeeded = work()
        except ErstwhileError as error:
            log.warning("Background work failed, and will be tried again: %s", error)
            succeeded = False
        except Exception as error:  # noqa: BLE001
            log_unexpected(error)
            succeeded = False
        if succeeded:
            self._pauses.pop(name, None)
        else:
            self._pauses[name] = (min(pause * 2, _LONGEST_PAUSE_SECONDS), time.monotonic() + pause)
