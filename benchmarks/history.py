"""What grows with one person's history: each operation's CPU time at several sizes, in one run.

    python -m benchmarks.history DATA [--sizes 300 30000] [--only add erase]

The stores are built once and kept. Their text is what people said in LoCoMo and in 40 histories of LongMemEval,
repeated as needed, with the default models' vectors and statements. A rule stands in for the judge while they are
built. The calls that are timed use the real models, on a copy of the store.
"""

import argparse
import gc
import random
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache, partial
from itertools import count, groupby, islice, zip_longest
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

from benchmarks.cached_models import CachedEmbedder, CachedExtractor
from benchmarks.corpus import NOW
from benchmarks.sets import WORK, read_set
from erstwhile import Memory, User
from erstwhile._evaluation.labelled import History
from erstwhile._extract.protocol import Known
from erstwhile._facts.statement import Effect
from erstwhile._journal.backlog import Backlog
from erstwhile._runtime import runtime_of

_BATCH = 500
_ROUNDS = 15
_COLD_STARTS = 5
_LARGE_CHARS = 10_000_000
_LATE_NEWS = ("I bought a road bike.", "I work at Siemens now.", "We moved to Denver.", "I love figs.", "I have a cat.")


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


Samples: TypeAlias = Iterator[tuple[str, float]]


def first(bench: Bench, size: int) -> Samples:
    with bench.copy(size) as path:
        for query, text in zip(bench.queries[:_COLD_STARTS], bench.texts, strict=False):
            with bench.opened(path) as (_, user):
                times = spent(partial(user.context, query)), spent(partial(user.add, text, conversation="today"))
            del _, user
            gc.collect()
            yield from zip(("A process's first context", "Its first add, after that"), times, strict=True)


def add(bench: Bench, size: int) -> Samples:
    with bench.copy(size) as path, bench.opened(path) as (memory, user):
        adds = (partial(user.add, text, conversation="today") for text in bench.texts)
        spent(next(adds), memory.process_pending, partial(user.context, bench.queries[0]))
        for query in bench.queries:
            yield "A search", spent(partial(user.search, query))
            yield "A context", spent(partial(user.context, query))
            yield "Add, then a context", spent(next(adds), partial(user.context, query, conversation="today"))
            memory.process_pending()
            yield "Add, then `process_pending`", spent(next(adds), memory.process_pending)


def erase(bench: Bench, size: int) -> Samples:
    with bench.copy(size) as path, bench.opened(path) as (memory, user):
        telling = {id for fact in user.facts(history=True) for id in fact.sources}
        ids = [f"m{number}" for number in random.Random(0).sample(range(size), 200)]
        with_facts, others = ([id for id in ids if (id in telling) == tells] for tells in (True, False))
        spent(partial(user.forget_message, others.pop()), partial(user.context, bench.queries[0]))
        for query in bench.queries[:_COLD_STARTS]:
            context = partial(user.context, query)
            yield "Erase a message, then a context", spent(partial(user.forget_message, others.pop()), context)
            yield "The same for one that told a fact", spent(partial(user.forget_message, with_facts.pop()), context)
            yield "The worker's pass after that", spent(memory.process_pending)


def cold_after_erasure(bench: Bench, size: int) -> Samples:
    """The worker has not run since the erasure."""
    with bench.copy(size) as path, bench.opened(path) as (_, user):
        telling = sorted({id for fact in user.facts(history=True) for id in fact.sources})
    for id, query in zip(random.Random(0).sample(telling, _COLD_STARTS), bench.queries, strict=False):
        with bench.copy(size) as path:
            with bench.opened(path) as (_, user):
                erasing = spent(partial(user.forget_message, id))
            del _, user
            gc.collect()
            with bench.opened(path) as (_, user):
                context = spent(partial(user.context, query))
        del _, user
        gc.collect()
        yield "A process's first erasure, of a message that told a fact", erasing
        yield "Another process's first context after that", context


def backdated(bench: Bench, size: int) -> Samples:
    with bench.copy(size) as path:
        (last,) = islice(bench.chat(), size - 1, size)
        for query, text in zip(bench.queries, _LATE_NEWS, strict=False):
            with bench.opened(path) as (_, user):
                user.context(query)
                adding = spent(partial(user.add, text, conversation="late", at=last["at"] - timedelta(days=1)))
            del _, user
            gc.collect()
            yield "A first add that is dated a day before the last", adding


def conversations(bench: Bench, size: int) -> Samples:
    with bench.copy(size) as path, bench.opened(path) as (_, user):
        for conversation in user.conversations(limit=size)[:: max(size // 300, 1)]:
            yield "Erase a conversation", spent(partial(user.forget_conversation, conversation.id))


def many(bench: Bench, size: int) -> Samples:
    with bench.copy(size) as path, bench.opened(path) as (_, user):
        found = [conversation.id for conversation in user.conversations(limit=size)]
        erasures = [partial(user.forget_conversation, id) for id in random.Random(0).sample(found, len(found) // 4)]
        yield "Conversations", len(found)
        half = spent(*erasures[::2])
        yield "Erase an eighth of them, one by one", half
        yield "Erase a quarter of them", half + spent(*erasures[1::2])


def large(bench: Bench, size: int) -> Samples:
    with bench.copy(size) as path, bench.opened(path) as (_, user):
        context = partial(user.context, "Vantablack gasket")
        context()
        prose = " ".join(message["content"] for message in islice(bench.chat(), 12_000))
        half = (prose * (_LARGE_CHARS // len(prose) + 1))[: _LARGE_CHARS // 2]
        user.add(
            f"The report. {half}\nThe Vantablack gasket failed at noon.\n{half}", role="tool", conversation="report"
        )
        yield "The first context that recalls a 10 MB message", spent(context)
        assert "gasket failed at noon" in context().text
        yield from (("A later one", spent(context)) for _ in range(5))


def main() -> None:
    measures = {
        measure.__name__: measure
        for measure in (first, add, erase, cold_after_erasure, backdated, conversations, many, large)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=WORK)
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 30_000])
    parser.add_argument("--only", nargs="*", choices=measures, default=[name for name in measures if name != "many"])
    options = parser.parse_args()
    bench = Bench(options.data, options.work)
    for size in sorted(options.sizes):
        # A kept store's snapshot may be of older code.
        with Memory(bench.store(size), embedder=_embedder(), llm=None) as memory:
            Backlog(runtime_of(memory.user("u")).partition).reopen(conversations=False)
            memory.process_pending()
    del memory
    print("| CPU ms |", " | ".join(f"{size:,}" for size in options.sizes), "|")
    for name in options.only:
        rows: defaultdict[str, list[list[float]]] = defaultdict(lambda: [[] for _ in options.sizes])
        # The sizes take turns, so that all meet the same load on the machine.
        for samples in zip_longest(*(measures[name](bench, size) for size in options.sizes)):
            for column, sample in enumerate(samples):
                if sample:
                    rows[sample[0]][column].append(sample[1])
        for row, columns in rows.items():
            print(f"| {row} |", " | ".join(f"{median(times):,.0f}" for times in columns), "|", flush=True)


if __name__ == "__main__":
    main()
