"""Speed and memory measurements that each need a fresh process.

python -m benchmarks.probe NAME STORE < input.json
"""

import json
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from typing import Any

NOW = datetime(2024, 1, 1, tzinfo=UTC)
SCRATCH = "benchmark"


def timed(calls: Iterable[Callable[[], object]]) -> dict[str, float]:
    from erstwhile._evaluation.report import percentiles

    return percentiles([_milliseconds(call) for call in calls])


def _milliseconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - started)


def peak_megabytes() -> int:
    if sys.platform == "linux":  # There, getrusage would count the peak of the process that started this one.
        with open("/proc/self/status") as status:  # noqa: PTH123
            return round(next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e6)
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)


def starting(store: str, query: str) -> float:
    """Seconds to the first result: importing Erstwhile, loading the model and building the index."""
    started = time.perf_counter()
    from erstwhile import Memory

    with Memory(store, llm=None) as memory:
        memory.user("u0").search(query, now=NOW)
        return round(time.perf_counter() - started, 2)


def searching(store: str, queries: list[str]) -> dict[str, Any]:
    from erstwhile import Memory

    with Memory(store, llm=None) as memory:
        user = memory.user("u0")
        if notes := user.search(queries[0], now=NOW).notes:
            raise SystemExit(f"The search was held back: {notes}")
        result: dict[str, Any] = {}
        result["search_ms"] = timed(partial(user.search, query, now=NOW) for query in queries)
        result["filtered_search_ms"] = timed(
            partial(user.search, query, now=NOW, role="user", metadata={"shard": 7}) for query in queries
        )
        result["peak_mb"] = peak_megabytes()
        result["index_mb"] = round(memory._runtime.journal.cache.nbytes / 1e6)
        result["first_context_s"] = round(_milliseconds(partial(user.context, queries[0], now=NOW)) / 1000, 2)
        result["context_ms"] = timed(partial(user.context, query, now=NOW) for query in queries[:50])
        return result | {"file_mb": round(os.path.getsize(store) / 1e6)}  # noqa: PTH202


def floor(size: str, queries: list[str]) -> dict[str, float]:
    """One query embedding, and one float32 matrix-vector product over a vector a message."""
    import numpy as np

    from erstwhile._models.embedders import make_embedder

    embedder = make_embedder("default")
    matrix = np.random.default_rng(0).random((int(size), embedder.embed(["warm up"]).shape[1]), np.float32)
    return timed(partial(lambda query: matrix @ embedder.embed([query])[0], query) for query in queries)


def finding(store: str, asked: list[tuple[str, str | None]], *, whole_vectors: bool = False) -> dict[str, Any]:
    """Each question's first ten hits. Then the CPU time of searches, by turns with a float32 product of that size."""
    from statistics import median

    import numpy as np

    from erstwhile import Memory
    from erstwhile._search import index

    if whole_vectors:
        index._SKETCHED_FROM = sys.maxsize
    with Memory(store, llm=None) as memory:
        user, embedder = memory.user("u"), memory._runtime.embedder
        embedder.embed(["warm up"])
        searches = [partial(user.search, text, k=10, now=now and datetime.fromisoformat(now)) for text, now in asked]
        result: dict[str, Any] = {"first_search_ms": round(_cpu_milliseconds(searches[0]))}
        result["found"] = [[hit.message.id for hit in search()] for search in searches]
        result["peak_mb"] = peak_megabytes()
        matrix = np.ones((user._partition.head().last, 384), np.float32)
        pairs = [
            (_cpu_milliseconds(search), _cpu_milliseconds(lambda text=text: matrix @ embedder.embed([text])[0]))
            for search, (text, _) in list(zip(searches, asked, strict=True))[:: max(len(asked) // 40, 1)]
        ]
        search_ms, scan_ms = (round(median(times), 1) for times in zip(*pairs, strict=True))
        return result | {"search_ms": search_ms, "scan_ms": scan_ms}


def _cpu_milliseconds(call: Callable[[], object]) -> float:
    started = time.process_time()
    call()
    return 1000 * (time.process_time() - started)


def writing(store: str, queries: list[str], texts: list[str]) -> dict[str, Any]:
    """Adds and searches by turns. What it added is erased again, so that the store can be reused."""
    from erstwhile import Memory

    with Memory(store, llm=None) as memory:
        user = memory.user("u0")
        user.add(texts[0], conversation=SCRATCH)
        user.search(queries[0], now=NOW)
        adds, searches = [], []
        for text, query in zip(texts, queries, strict=False):
            adds.append(_milliseconds(partial(user.add, text, conversation=SCRATCH)))
            searches.append(_milliseconds(partial(user.search, query, now=NOW)))
        history = timed(partial(user.history, SCRATCH, last=10) for _ in queries)
        user.forget_conversation(SCRATCH)
    from erstwhile._evaluation.report import percentiles

    return {"add_ms": percentiles(adds), "search_after_add_ms": percentiles(searches), "last_10_ms": history}


def importing(store: str, messages: list[dict[str, Any]], embedder: str) -> dict[str, int]:
    """Messages a second once the model is loaded: until all are stored with their facts, and until summarised too."""
    from erstwhile import Memory

    dated = [{**message, "at": datetime.fromisoformat(message["at"])} for message in messages]
    with Memory(store, embedder=embedder, llm=None) as memory:
        memory.user("warm up").add("I live in Oslo.")
        started = time.perf_counter()
        memory.user("u0").add_many(dated)
        stored = time.perf_counter()
        memory.process_pending()
        ends = {"stored": stored, "summarised": time.perf_counter()}
        return {stage: round(len(dated) / (end - started)) for stage, end in ends.items()}


def many_users(store: str, queries: list[str], users: int, cache_bytes: int) -> dict[str, Any]:
    """One search for each user, which builds their index."""
    from erstwhile import Memory

    with Memory(store, llm=None, cache_bytes=cache_bytes) as memory:
        memory.user("u0").search(queries[0], now=NOW)
        before = peak_megabytes()
        times = timed(partial(memory.user(f"u{n}").search, queries[n % len(queries)], now=NOW) for n in range(users))
        return {"cache_limit_mb": round(cache_bytes / 1e6), "growth_mb": peak_megabytes() - before, "search_ms": times}


if __name__ == "__main__":
    probes = {probe.__name__: probe for probe in (starting, searching, floor, finding, writing, importing, many_users)}
    print(json.dumps(probes[sys.argv[1]](sys.argv[2], **json.load(sys.stdin))))
