"""Prometheus metrics. Labels hold route patterns, never ids or text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        labels = ("method", "route")
        self.requests = Counter("erstwhile_requests", "Requests answered.", (*labels, "status"), registry=registry)
        self.seconds = Histogram(
            "erstwhile_request_seconds", "Time to the end of the response.", labels, buckets=_SECONDS, registry=registry
        )
        self.open = Gauge("erstwhile_open_requests", "Requests and streams in progress.", registry=registry)
        self.work = Counter(
            "erstwhile_background_work", "Vectors made, jobs done and failures.", ("outcome",), registry=registry
        )
