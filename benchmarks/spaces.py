"""What spaces add to a context and a search, in CPU time, on SQLite with the default models.

python -m benchmarks --data DIR spaces
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks import corpus
from benchmarks.cached_models import CachedEmbedder, CachedExtractor
from erstwhile import Memory

SIZE = 10_000
SPACES = ("one", "two", "three")
_AUTHORS = ("ana", "ben", "member")
_TEXTS = 500
_QUERIES = 100
_NUMBER = " #"


class _SameVector(CachedEmbedder):
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return super().embed([text.rpartition(_NUMBER)[0] or text for text in texts])


def run(data: Path, work: Path) -> dict[str, Any]:
    """The people take turns at each query, so that a busy machine slows them alike."""
    results = {}
    with Memory(_store(data, work), llm=None) as memory:
        people = {name: memory.user(name) for name in ("member", "alone", "alone with all")}
        for method in ("context", "search"):
            times: dict[str, list[float]] = {name: [] for name in people}
            for query in corpus.queries(data, _QUERIES + 1):
                for name, person in people.items():
                    times[name].append(_cpu_ms(partial(getattr(person, method), query, now=corpus.NOW)))
            member, alone, with_all = (median(taken[1:]) for taken in times.values())
            results[method] = {
                "with_three_spaces_ms": round(member, 1),
                "alone_with_10000_ms": round(alone, 1),
                "alone_with_40000_ms": round(with_all, 1),
                "ratio_to_10000": round(member / alone, 2),
                "ratio_to_40000": round(member / with_all, 2),
            }
    return results


def _cpu_ms(call: Callable[[], object]) -> float:
    began = time.process_time()
    call()
    return 1000 * (time.process_time() - began)


def _store(data: Path, work: Path) -> Path:
    path = work / "stores" / "spaces.db"
    if not path.with_suffix(".filled").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        embedder, extractor = _SameVector(work / "vectors"), CachedExtractor(work / "readings")
        with Memory(path, embedder=embedder, extractor=extractor, llm=None) as memory:
            for part, space in enumerate((None, *SPACES)):
                for author in _AUTHORS if space else ():
                    memory.user(author).join(str(space))
                for turn, batch in enumerate(_batches(data, part)):
                    memory.user(_AUTHORS[turn % 3] if space else "member").add_many(batch, space=space)
                    for name in ("alone with all",) if space else ("alone with all", "alone"):
                        memory.user(name).add_many(batch)
        embedder.save()
        path.with_suffix(".filled").touch()
    return path


def _batches(data: Path, part: int) -> Iterator[list[dict[str, Any]]]:
    """To spare the models, each part repeats 500 texts under new numbers. Only the first round gives facts."""
    short = (message for message in corpus.chat(data) if 0 < len(message["content"]) <= 400)
    texts = list(islice(short, part * _TEXTS, (part + 1) * _TEXTS))
    for turn in range(SIZE // _TEXTS):
        yield [
            {
                "id": f"{message['id']}-{turn}",
                "content": message["content"] + (f"{_NUMBER}{turn}" if turn else ""),
                "conversation": f"{message['conversation']}-{turn}",
                "at": message["at"],
                "metadata": {"facts": turn == 0},
            }
            for message in texts
        ]
