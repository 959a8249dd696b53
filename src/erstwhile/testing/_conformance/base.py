"""The fixtures that every conformance test starts from."""

import multiprocessing
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Final, TypeAlias

import pytest

from erstwhile._memory import Memory
from erstwhile._ports import Store
from erstwhile._types import Hit, Message
from erstwhile.testing._models import SentenceExtractor

Connect: TypeAlias = Callable[[], Store]

WRITERS: Final = 4


class Suite:
    shared_between_processes = True
    """False for a store that lives in one process. Threads then stand in for the other processes."""

    @pytest.fixture
    def connect(self) -> Connect:
        raise NotImplementedError("Define the fixture `connect`, a picklable function that opens one empty store.")

    @pytest.fixture
    def store(self, connect: Connect) -> Iterator[Store]:
        with closing(connect()) as store:
            yield store

    @pytest.fixture
    def memory(self, store: Store) -> Memory:
        return open_memory(store)

    @pytest.fixture(scope="class")
    @classmethod
    def elsewhere(cls) -> Iterator[Executor]:
        """Runs functions in other processes."""
        spawn = multiprocessing.get_context("spawn")
        with (
            ProcessPoolExecutor(WRITERS, spawn) if cls.shared_between_processes else ThreadPoolExecutor(WRITERS) as pool
        ):
            yield pool


def meet(folder: Path) -> None:
    """Wait for the other writers, so that they race."""
    folder.mkdir(exist_ok=True)
    (folder / uuid.uuid4().hex).touch()
    deadline = time.monotonic() + 120
    while len(list(folder.iterdir())) < WRITERS:
        assert time.monotonic() < deadline, "the other writers never started"
        time.sleep(0.005)


def rows_of(store: Store, partition: str) -> dict[str, bytes]:
    return dict(store.scan(partition, "", "~", limit=1_000_000))


def everything(store: Store) -> bytes:
    """Every name and value in the store, in lower case, for showing that some text is nowhere."""
    rows = ((name, key, value) for name in store.partitions() for key, value in rows_of(store, name).items())
    return b"\n".join(f"{name} {key} ".encode() + value for name, key, value in rows).lower()


def open_memory(store: Store, **options: Any) -> Memory:
    """A Memory with a cache of its own, as in another process, and no model unless one is given."""
    without_models: dict[str, Any] = {"embedder": None, "llm": None, "extractor": SentenceExtractor()}
    return Memory(store, **(without_models | options))


def texts(messages: Iterable[Message | Hit]) -> list[str]:
    return [(found.message if isinstance(found, Hit) else found).text for found in messages]


class Clock:
    def __init__(self) -> None:
        self.now = datetime(2025, 3, 1, tzinfo=UTC)

    def __call__(self) -> datetime:
        return self.now

    def advance(self, seconds: float) -> None:
        self.now += timedelta(seconds=seconds)
