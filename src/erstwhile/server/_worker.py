"""The worker inside the server. Each namespace is worked with the model and the store of the flow that owns it."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial

from erstwhile._errors import ErstwhileError
from erstwhile._facade import background
from erstwhile._facade.memory import Memory
from erstwhile.server._failures import log_unexpected
from erstwhile.server._flow import Flow
from erstwhile.server._service import Service

log = logging.getLogger("erstwhile.server")

INTERVAL_SECONDS = 2.0
_LONGEST_PAUSE_SECONDS = 120.0
_PRUNE_SECONDS = 3600.0
_STOP_SECONDS = 5.0


@contextmanager
def working(service: Service) -> Iterator[None]:
    worker = _Worker(service)
    thread = threading.Thread(target=worker.run, name="erstwhile-worker", daemon=True)
    thread.start()
    try:
        yield
    finally:
        worker.stop.set()
        # A job that is cut short is done again, since the backlog is in the store.
        thread.join(_STOP_SECONDS)


class _Worker:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.stop = threading.Event()
        # What keeps failing waits longer and longer, and holds nothing else up.
        self._pauses: dict[Hashable, tuple[float, float]] = {}
        self._pruned: dict[Hashable, float] = {}

    def run(self) -> None:
        self._attempt("embedder", self._load_embedder)
        while not self.stop.wait(INTERVAL_SECONDS):
            self._attempt("round", self._round)

    def _load_embedder(self) -> bool:
        """So that the first request does not wait for it."""
        embedder = self._service.memory._runtime.embedder
        if embedder and embedder.local:
            embedder.embed(["Ready."])
        return True

    def _round(self) -> bool:
        ours, flows = self._service.memory, self._service.flows.all()
        on_our_store = [flow for flow in flows if not flow.memory.has_own_store]
        for namespace in ours.namespaces():
            owner = next(
                (flow for flow in on_our_store if namespace in (flow.namespace, flow.visitors_namespace)), None
            )
            self._attempt(("namespace", namespace), partial(self._namespace, namespace, owner))
        for flow in flows:
            if flow.memory.has_own_store and self._service.flows.was_connected(flow):
                self._attempt(("flow", flow.id), partial(self._own_store, flow))
        return True

    def _namespace(self, namespace: str, owner: Flow | None) -> bool:
        if owner is None:
            return self._catch_up(self._service.memory.scoped(namespace), namespace)
        memory = self._service.flows.memory(owner, visitors=namespace != owner.namespace, with_llm=True)
        return self._catch_up(memory, namespace)

    def _own_store(self, flow: Flow) -> bool:
        memories = [self._service.flows.memory(flow, visitors=visitors, with_llm=True) for visitors in (False, True)]
        written = memories[0].namespaces()
        done = [self._catch_up(found, (flow.id, found.namespace)) for found in memories if found.namespace in written]
        return all(done)

    def _catch_up(self, memory: Memory, name: Hashable) -> bool:
        report = background.process_one(memory._runtime, wait=False, stopped=self.stop.is_set)
        counts = {"embedded": report.embedded, "done": report.jobs, "failed": len(report.failures)}
        for outcome, count in counts.items():
            self._service.metrics.work.labels(outcome).inc(count)
        if time.monotonic() - self._pruned.get(name, -_PRUNE_SECONDS) >= _PRUNE_SECONDS:
            background.apply_retention(self.stop, [memory._runtime])
            self._pruned[name] = time.monotonic()
        return not report.failures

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
