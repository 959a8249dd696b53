"""One user whose history holds the labelled chats of the three sets, and as many more messages as are wanted.

The others repeat what people said in LongMemEval's conversations that answer no question. Each repeat has its
original's vectors with noise added, so that no model has to run and no two vectors are alike. There are no facts.
"""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, groupby, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.cached_models import CachedEmbedder
from benchmarks.sets import SETS, read_set
from erstwhile import Memory
from erstwhile._evaluation.labelled import Question
from erstwhile._journal import keeping
from erstwhile._journal.append import Draft
from erstwhile._ops.write import Writer
from erstwhile._runtime import runtime_of
from erstwhile._search.vectors import HEADER, embed_messages

USER = "u"
_BATCH = 2000
_NOISE = 0.5
"""Beside a vector of length 1, which leaves a repeat a cosine of 0.9 with its original."""


def questions(data: Path) -> list[Question]:
    return [
        replace(question, evidence=tuple(f"{name}/{history.id}/{id}" for id in question.evidence))
        for name in SETS
        for history in read_set(data, name)
        for question in history.questions
    ]


def recall(asked: list[Question], found: list[list[str]]) -> list[float]:
    """For each question, the percentage of its evidence that is among its hits."""
    return [100 * fmean(id in ids for id in one.evidence) for one, ids in zip(asked, found, strict=True)]


def _conversations(data: Path) -> tuple[list[list[dict[str, Any]]], list[list[dict[str, Any]]]]:
    """Those that are there once, and those that are repeated."""
    once, repeated = [], []
    for name in SETS:
        for history in read_set(data, name):
            evidence, own = {id for question in history.questions for id in question.evidence}, f"{name}/{history.id}"
            for conversation, group in groupby(history.messages, key=lambda message: message["conversation"]):
                turns = list(group)
                named = [
                    {**turn, "id": f"{own}/{turn['id']}", "conversation": f"{own}/{conversation}"} for turn in turns
                ]
                if name != "longmemeval" or any(turn["id"] in evidence for turn in turns):
                    once.append(named)
                else:
                    repeated.append([turn for turn in named if turn["role"] == "user"])
    return once, repeated


def _noisy(row: bytes, noise: np.ndarray) -> bytes:
    _, vectors, dimensions = HEADER.unpack_from(row)
    packed = np.frombuffer(row, np.int8, offset=HEADER.size).reshape(vectors, 4 + dimensions)
    moved = packed[:, 4:] * packed[:, :4].copy().view("<f4") + noise[: vectors * dimensions].reshape(
        vectors, dimensions
    )
    peaks = np.abs(moved).max(axis=1, keepdims=True, initial=1e-9) / 127
    scales = (peaks / np.linalg.norm(moved, axis=1, keepdims=True)).astype("<f4")
    return row[: HEADER.size] + np.hstack([scales.view(np.int8), np.rint(moved / peaks).astype(np.int8)]).tobytes()


def store(data: Path, work: Path, size: int) -> Path:
    path = work / "haystacks" / f"{size}.db"
    if path.with_suffix(".filled").exists():
        return path
    for unfinished in path.parent.glob(f"{path.name}*"):
        unfinished.unlink()
    embedder, chance = CachedEmbedder(work / "vectors"), random.Random(0)
    noise = np.random.default_rng(0).standard_normal(2**24, np.float32) * np.float32(_NOISE / 384**0.5)
    with Memory(path, embedder=None, llm=None) as memory:
        user = runtime_of(memory.user(USER))
        writer, partition = Writer(user), user.partition

        def prepared(turns: list[dict[str, Any]]) -> list[tuple[Draft, bytes]]:
            drafts = [replace(draft, records=()) for draft in writer.drafts(writer.read(turns))]
            return list(zip(drafts, embed_messages(embedder, [draft.message for draft in drafts]), strict=True))

        once, repeated = ([prepared(turns) for turns in some if turns] for some in _conversations(data))
        embedder.save()
        left = size - sum(map(len, once))

        def repeats() -> Iterator[list[tuple[Draft, bytes]]]:
            for number in count():
                yield [
                    (
                        replace(draft, message=replace(draft.message, id=f"{number}/{n}", conversation=f"{number}")),
                        _noisy(row, noise[chance.randrange(2**23) :]) if number >= len(repeated) else row,
                    )
                    for n, (draft, row) in enumerate(repeated[number % len(repeated)])
                ]

        def mixed() -> Iterator[tuple[Draft, bytes]]:
            others = (pair for conversation in repeats() for pair in conversation)
            for place, conversation in enumerate(once):
                yield from islice(others, left * (place + 1) // len(once) - left * place // len(once))
                yield from conversation

        pairs = mixed()
        while batch := list(islice(pairs, _BATCH)):
            outcomes, head = partition.append([draft for draft, _ in batch], ttl=None, strict=True)
            vectors = {outcome.message.sequence: row for outcome, (_, row) in zip(outcomes, batch, strict=True)}
            partition.put_vectors(
                embedder.fingerprint, vectors, read_at=head, covers=range(min(vectors), head.last + 1)
            )
        keeping.pack(partition, embedder.fingerprint, lambda: False)
    path.with_suffix(".filled").touch()
    return path
