"""Prometheus metrics. Labels hold route patterns, never ids or text."""

import threading
import time
from collections.abc import Iterable, Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from erstwhile._flows.registry import Flows
from erstwhile._ops.waiting import Waiting, count_waiting
from erstwhile._types import Usage

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_SCRAPE_WAITS_SECONDS = 2.0
# A count is kept for so many times as long as it took, so that scrapes cost the store little however often they come.
_KEPT_TIMES = 50
_LONGEST_KEPT_SECONDS = 300.0


class Metrics:
    def __init__(self, flows: Flows) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._backlog = _Backlog(flows)
        labels = ("method", "route")
        self.requests = Counter("erstwhile_requests", "Requests answered.", (*labels, "status"), registry=registry)
        self.seconds = Histogram(
            "erstwhile_request_seconds", "Time to the end of the response.", labels, buckets=_SECONDS, registry=registry
        )
        self.open = Gauge("erstwhile_open_requests", "Requests and streams in progress.", registry=registry)
        self.work = Counter(
            "erstwhile_background_work", "Vectors made, jobs done and failures.", ("outcome",), registry=registry
        )
        flows.home.usage_watchers.append(_Tokens(registry).count)

    def own(self, process: int | None) -> list[Metric]:
        """Those of this process, with its number if the server has several."""
        families = list(self._registry.collect())
        for family in families if process is not None else ():
            family.samples = [one._replace(labels=one.labels | {"process": str(process)}) for one in family.samples]
        return families

    def text(self, of_processes: Iterable[list[Metric]]) -> bytes:
        """With the store's own numbers, once."""
        merged: dict[str, Metric] = {}
        for family in (family for families in of_processes for family in families):
            if merged.setdefault(family.name, family) is not family:
                merged[family.name].samples += family.samples
        return generate_latest(_Collected([*merged.values(), *self._backlog.collect()]))


class _Collected(CollectorRegistry):
    def __init__(self, families: list[Metric]) -> None:
        super().__init__()
        self._families = families

    def collect(self) -> Iterable[Metric]:
        return self._families


class _Tokens:
    """A counter can't fall, so what was estimated too high is taken off the next calls."""

    def __init__(self, registry: CollectorRegistry) -> None:
        self._calls = Counter("erstwhile_llm_calls", "LLM calls made for users.", registry=registry)
        self._tokens = Counter("erstwhile_llm_tokens", "The tokens of those calls.", ("kind",), registry=registry)
        self._excess, self._lock = {"prompt": 0, "completion": 0}, threading.Lock()
        self.count(Usage())

    def count(self, added: Usage) -> None:
        self._calls.inc(added.calls)
        with self._lock:
            for kind, tokens in (("prompt", added.prompt_tokens), ("completion", added.completion_tokens)):
                due = tokens - self._excess[kind]
                self._tokens.labels(kind).inc(max(due, 0))
                self._excess[kind] = max(-due, 0)


class _Backlog(Collector):
    """Counts on a thread, so that a slow store delays its own numbers and never fails the scrape."""

    def __init__(self, flows: Flows) -> None:
        self._flows, self._lock = flows, threading.Lock()
        self._counting: threading.Thread | None = None
        self._found: Waiting | None = None
        self._kept_until = 0.0

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._lock:
            if self._counting is None or (not self._counting.is_alive() and time.monotonic() >= self._kept_until):
                self._counting = threading.Thread(target=self._count, name="erstwhile-backlog", daemon=True)
                self._counting.start()
        self._counting.join(_SCRAPE_WAITS_SECONDS)
        if found := self._found:
            for name, meaning, value in (
                ("backlog_users", "Users with background work waiting.", found.users),
                ("backlog_oldest_seconds", "How long the first of them has waited.", found.oldest_seconds),
                ("parked_jobs", "Jobs that kept failing, and wait to be retried by hand.", found.parked_jobs),
                ("unread_stores", "Stores whose backlog and parked jobs could not be counted.", found.unread_stores),
            ):
                yield GaugeMetricFamily(f"erstwhile_{name}", meaning, value)

    def _count(self) -> None:
        began = time.monotonic()
        self._found = count_waiting(self._flows)
        self._kept_until = time.monotonic() + min((time.monotonic() - began) * _KEPT_TIMES, _LONGEST_KEPT_SECONDS)
