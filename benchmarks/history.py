"""What grows with one person's history: each operation's CPU time at several sizes, in one run.

    python -m benchmarks.history DATA [--sizes 300 30000] [--only add erase]

The stores are built once and kept. Their text is what people said in LoCoMo and in 40 histories of LongMemEval,
repeated as needed, with the default models' vectors and statements. A rule stands in for the judge while they are
built. The calls that are timed use the real models, on a copy of the store.
"""

import argparse
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from itertools import count, groupby, islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.cached_models import CachedEmbedder, CachedExtractor
from benchmarks.corpus import NOW
from benchmarks.sets import WORK, read_set
from erstwhile import Memory, User
from erstwhile._evaluation.labelled import History
from erstwhile._extract.protocol import Known
from erstwhile._facts.statement import Effect

_BATCH = 500
_ROUNDS = 15
_COLD_STARTS = 3
_LARGE_CHARS = 10_000_000


class _QuickJudge(CachedExtractor):
    def judge(self, text: str, question: str, earlier: Sequence[Known]) -> list[Effect | None]:
        return ["repeats" if known.text in text else "replaces" if known.contested else None for known in earlier]


class Bench:
    def __init__(self, data: Path, work: Path) -> None:
        self._work = work
        histories: list[History] = [*read_set(data, "locomo"), *read_set(data, "longmemeval")[:40]]
        self._conversations = [
            [message for message in turns if message["role"] == "user"]
            for history in histories
            for _, turns in groupby(history.messages, key=lambda message: message["conversation"])
        ]
        random.Random(0).shuffle(self._conversations)
        asked = [question.text for history in histories for question in history.questions[:1]]
        self.queries = random.Random(0).sample(asked, _ROUNDS)
        self.texts = [message["content"] for message in random.Random(0).sample(list(islice(self.chat(), 9000)), 99)]

    def chat(self) -> Iterator[dict[str, Any]]:
        numbers = count()
        for n in count():
            at = NOW - timedelta(hours=2 * (20_000 - n))
            for message in self._conversations[n % len(self._conversations)]:
                yield {**message, "id": f"m{next(numbers)}", "conversation": f"c{n}", "at": at}

    def store(self, size: int) -> Path:
        """It is grown from the largest smaller one."""
        folder = self._work / "histories"
        path, unfinished = folder / f"{size}.db", folder / "unfinished"
        if not path.exists():
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            if done := max((int(found.stem) for found in folder.glob("*.db") if int(found.stem) < size), default=0):
                shutil.copy(folder / f"{done}.db", unfinished / path.name)
            embedder, extractor = CachedEmbedder(self._work / "vectors"), _QuickJudge(self._work / "readings")
            with Memory(unfinished / path.name, embedder=embedder, extractor=extractor, llm=None) as memory:
                source = islice(self.chat(), done, size)
                while batch := list(islice(source, _BATCH)):
                    memory.user("u").add_many(batch)
                memory.process_pending()
            embedder.save()
            extractor.save()
            (unfinished / path.name).rename(path)
        return path

    @contextmanager
    def copy(self, size: int) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(shutil.copy(self.store(size), folder))

    @contextmanager
    def opened(self, path: Path) -> Iterator[tuple[Memory, User]]:
        """With the models loaded, and nothing of the user."""
        with Memory(path, embedder=_embedder(), llm=None) as memory:
            memory.scoped("warming").user("u").add("I live in Oslo.")
            memory.scoped("warming").user("u").context("Where do I live?")
            yield memory, memory.user("u")


@cache
def _embedder() -> Any:
    from erstwhile._models.embedders import make_embedder

    return make_embedder("default")


def spent(*calls: Callable[[], object]) -> float:
    began = time.process_time()
    for call in calls:
        call()
    return 1000 * (time.process_time() - began)


def typical(call: Callable[[int], object], rounds: int = _ROUNDS) -> float:
    return median(spent(lambda n=n: call(n)) for n in range(rounds))


def first(bench: Bench, size: int) -> dict[str, float]:
    times = []
    with bench.copy(size) as path:
        for query in bench.queries[:_COLD_STARTS]:
            with bench.opened(path) as (_, user):
                times.append(spent(lambda user=user, query=query: user.context(query)))
    return {"A process's first context": median(times)}


def add(bench: Bench, size: int) -> dict[str, float]:
    with bench.copy(size) as path, bench.opened(path) as (memory, user):
        texts = iter(bench.texts)

        def then_work(_: int) -> None:
            user.add(next(texts), conversation="today")
            memory.process_pending()

        def then_context(n: int) -> None:
            user.add(next(texts), conversation="today")
            user.context(bench.queries[n], conversation="today")

        then_work(0)
        then_context(0)
        return {
            "A warm context": typical(lambda n: user.context(bench.queries[n])),
            "Add, then `process_pending`": typical(then_work),
            "Add, then a context": typical(then_context),
        }


def erase(bench: Bench, size: int, rounds: int = 7) -> dict[str, float]:
    with bench.copy(size) as path, bench.opened(path) as (_, user), bench.opened(path) as (_, elsewhere):
        here, there = [], []
        for one in (user, elsewhere):
            one.context(bench.queries[0])
        for number, query in zip(random.Random(0).sample(range(size), rounds), bench.queries, strict=False):
            here.append(spent(lambda n=number: user.forget_message(f"m{n}"), lambda q=query: user.context(q)))
            there.append(spent(lambda q=query: elsewhere.context(q)))
    return {"Erase one message, then a context": median(here), "The next context of another process": median(there)}


def conversations(bench: Bench, size: int) -> dict[str, float]:
    with bench.copy(size) as path, bench.opened(path) as (_, user):
        names = [conversation.id for conversation in user.conversations(limit=size)][::4]
        total = spent(*(lambda name=name: user.forget_conversation(name) for name in names))
    return {"Erase every fourth conversation": total, "How many those are": len(names), "For each": total / len(names)}


def large(bench: Bench, size: int) -> dict[str, float]:
    query = "Vantablack gasket"
    with bench.copy(size) as path, bench.opened(path) as (_, user):
        usual = typical(lambda n: user.context(bench.queries[n]))
        prose = " ".join(message["content"] for message in islice(bench.chat(), 12_000))
        half = (prose * (_LARGE_CHARS // len(prose) + 1))[: _LARGE_CHARS // 2]
        user.add(
            f"The report. {half}\nThe Vantablack gasket failed at noon.\n{half}", role="tool", conversation="report"
        )
        cold = spent(lambda: user.context(query))
        assert "gasket failed at noon" in user.context(query).text
        return {
            "A usual context": usual,
            "The first that recalls a 10 MB message": cold,
            "A later one": typical(lambda _: user.context(query), 5),
        }


def main() -> None:
    measures = {measure.__name__: measure for measure in (first, add, erase, conversations, large)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=WORK)
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 30_000])
    parser.add_argument("--only", nargs="*", choices=measures, default=list(measures))
    options = parser.parse_args()
    bench = Bench(options.data, options.work)
    for size in sorted(options.sizes):
        bench.store(size)
    print("| CPU ms |", " | ".join(f"{size:,}" for size in options.sizes), "|")
    for name in options.only:
        columns = [measures[name](bench, size) for size in options.sizes]
        for row in columns[0]:
            print(f"| {row} |", " | ".join(f"{column[row]:,.0f}" for column in columns), "|", flush=True)


if __name__ == "__main__":
    main()
