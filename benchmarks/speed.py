"""Speed and memory on SQLite with the default embedder. Each figure comes from a fresh process."""

import json
import os
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from statistics import fmean, median, stdev
from typing import Any

from benchmarks import baselines, corpus, haystack
from erstwhile._evaluation.report import percentiles

QUERIES = 300
COLD_STARTS = 3
MEM0_QUERIES = 100
IMPORTED = 1000
USERS = 10_000


def probe(name: str, store: object, **arguments: Any) -> Any:
    command = [sys.executable, "-m", "benchmarks.probe", name, str(store)]
    given = json.dumps(arguments, default=str)
    # An installed package has its bytecode, so a cold start must not include compiling it.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    root = Path(__file__).parent.parent
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True, cwd=root, env=env)
    return json.loads(done.stdout)


def at_size(data: Path, work: Path, size: int, *, long_replies: bool = False) -> dict[str, Any]:
    store, queries = corpus.store(data, work, size, long_replies=long_replies), corpus.queries(data, QUERIES)
    texts = [message["content"] for message in islice(corpus.chat(data), 100)]
    return {
        "first_search_s": median(probe("starting", store, query=query) for query in queries[:COLD_STARTS]),
        **probe("searching", store, queries=queries),
        "floor_ms": probe("floor", size, queries=queries),
        **probe("writing", store, queries=queries, texts=texts),
    }


def one_user(data: Path, work: Path) -> dict[str, Any]:
    results = {f"{size}": at_size(data, work, size) for size in (1000, 10_000, 100_000)}
    return results | {"100000 with long replies": at_size(data, work, 100_000, long_replies=True)}


def million(data: Path, work: Path) -> dict[str, Any]:
    """As it ships, and with the whole vectors that a shorter history has."""
    store, questions = haystack.store(data, work, 1_000_000), haystack.questions(data)
    asked = [(question.text, question.asked_at) for question in questions]
    results = {"sketch": probe("finding", store, asked=asked)}
    results["whole vectors"] = probe("finding", store, asked=asked, whole_vectors=True)
    recalls = [haystack.recall(questions, result.pop("found")) for result in results.values()]
    for result, recall in zip(results.values(), recalls, strict=True):
        result["recall"] = round(fmean(recall), 2)
    differences = [ours - theirs for ours, theirs in zip(*recalls, strict=True)]
    return results | {"standard error of the difference": round(stdev(differences) / len(differences) ** 0.5, 2)}


def many_users(data: Path, work: Path) -> dict[str, Any]:
    store = corpus.store(data, work, 100, users=USERS)
    return probe("many_users", store, queries=corpus.queries(data, QUERIES), users=USERS, cache_bytes=256 * 2**20)


def against_mem0(data: Path, python: Path | None) -> dict[str, Any]:
    """Import and search, with Mem0 right after Erstwhile when its environment is given."""
    messages, queries = list(islice(corpus.chat(data), IMPORTED)), corpus.queries(data, QUERIES)[:MEM0_QUERIES]
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "a.db")
        ours = {
            "import_per_s": probe("importing", store, messages=messages, embedder="default"),
            "search_ms": probe("searching", store, queries=queries)["search_ms"],
        }
        if python is None:
            return {"erstwhile": ours}
        (found,) = baselines.mem0(python, [{"folder": folder + "/mem0", "messages": messages, "queries": queries}])
    theirs = {"import_per_s": round(found["adds_per_second"]), "search_ms": percentiles(found["search_ms"])}
    return {"erstwhile": ours, "mem0": theirs}
