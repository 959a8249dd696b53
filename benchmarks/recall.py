"""Recall on the public sets, beside BM25, plain vectors and Mem0."""

from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks import baselines
from benchmarks.cached_models import CachedEmbedder
from benchmarks.sets import SETS, read_set
from erstwhile import Memory
from erstwhile._context.tokens import estimate_tokens
from erstwhile._evaluation.labelled import History
from erstwhile._evaluation.report import ask, summarise
from erstwhile.stores import InMemoryStore


def erstwhile(histories: list[History], embedder: CachedEmbedder | None) -> dict[str, Any]:
    outcomes = []
    for history in histories:
        with Memory(InMemoryStore(), embedder=embedder, llm=None) as memory:
            user = memory.user("u")
            user.add_many(history.messages)
            memory.process_pending()
            outcomes += ask(user, history, k=baselines.K, budget=2000, count_tokens=estimate_tokens)
    report = summarise(outcomes)
    return {name: report[name] for name in report if not name.endswith("_ms")}  # The queries' vectors were cached.


def recall_of(histories: list[History], found: list[list[list[str]]]) -> dict[str, float]:
    shares = [
        fmean(wanted in ids for wanted in question.evidence)
        for history, its in zip(histories, found, strict=True)
        for question, ids in zip(history.questions, its, strict=True)
    ]
    return {"recall": round(100 * fmean(shares), 1), "questions": len(shares)}


def run(data: Path, work: Path) -> dict[str, Any]:
    embedder, results = CachedEmbedder(work / "vectors"), {}
    for name in SETS:
        histories = read_set(data, name)
        results[name] = {
            "erstwhile": erstwhile(histories, embedder),
            "erstwhile, words only": erstwhile(histories, None),
            "bm25": recall_of(histories, [baselines.bm25(history) for history in histories]),
            "vectors": recall_of(histories, [baselines.vectors(history, embedder) for history in histories]),
        }
        embedder.save()
    return results


def run_mem0(data: Path, work: Path, python: Path, every: int) -> dict[str, Any]:
    """Mem0 takes long to load LongMemEval, so it gets every Nth history, and Erstwhile is scored on the same."""
    embedder, results = CachedEmbedder(work / "vectors"), {}
    for name in SETS:
        histories = read_set(data, name)[:: every if name == "longmemeval" else 1]
        tasks = [
            {"folder": work / "mem0" / name / h.id, "messages": h.messages, "queries": [q.text for q in h.questions]}
            for h in histories
        ]
        results[name] = {
            "mem0": recall_of(histories, [result["found"] for result in baselines.mem0(python, tasks)]),
            "erstwhile": {"recall": erstwhile(histories, embedder)["recall"]},
        }
    embedder.save()
    return results
