"""Shares pure Python work with child processes.

`multiprocessing` would either fork, which is unsafe beside threads, or run the application's main module again. These
children are fresh interpreters that load only what the work needs. Nothing waits for one to start, and whatever one
fails to do is done here.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, Generic, TypeVar, cast

log = logging.getLogger("erstwhile")

T = TypeVar("T")
R = TypeVar("R")

# More would only wait for the parent, which reads and stores.
_MOST = 3
# A child must find its next part waiting, though the threads that serve it get the interpreter only now and then.
_PARTS_IN_FLIGHT = 3
_PARTS_PER_BATCH = 8
_PIPE_BYTES = 65_536
# A server's imports would else each start their own, on the same cores.
_spare_cores_taken = threading.Lock()
# A bare package stands in for ours, whose `__init__` would load the whole library.
_PROGRAM = """
import gc, pickle, signal, sys, types
signal.signal(signal.SIGINT, signal.SIG_IGN)
asked, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
package = sys.modules["erstwhile"] = types.ModuleType("erstwhile")
sys.path[:], package.__path__, work = pickle.load(asked)
work, answer = pickle.loads(work), None
gc.freeze()
while True:
    pickle.dump(answer, answers)
    answers.flush()
    answer = work(pickle.load(asked))
"""


def spare_cores() -> int:
    """Zero if this program can't start a Python, as when it is frozen or embedded."""
    if getattr(sys, "frozen", False) or not Path(sys.executable or "").name.lower().startswith("python"):
        return 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores - 1, _MOST)


class _Part(Generic[T, R]):
    def __init__(self, items: Sequence[T]) -> None:
        self.items = items
        self.results: list[R] | None = None


class _Child(Generic[T, R]):
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-S", "-c", _PROGRAM],
            bufsize=_PIPE_BYTES,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # A traceback could quote a message.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._asks, self._answers = cast("IO[bytes]", self.process.stdin), cast("IO[bytes]", self.process.stdout)
        self.is_ready = False
        self.parts: deque[_Part[T, R]] = deque()

    def send(self, question: object) -> None:
        self._asks.write(pickle.dumps(question))
        self._asks.flush()

    def receive(self) -> Any:
        return pickle.load(self._answers)

    def close(self) -> None:
        with suppress(OSError):  # What is left unsent can't be flushed.
            self._asks.close()
        self._answers.close()
        self.process.wait()


class Children(Generic[T, R]):
    """Gives what `work` gives for a batch: a result for each item. Until `start`, it does all the work itself."""

    def __init__(self, work: Callable[[Sequence[T]], list[R]]) -> None:
        self._work = work
        self._children: list[_Child[T, R]] = []
        self._threads: list[threading.Thread] = []
        self._waiting: deque[_Part[T, R]] = deque()
        self._changed = threading.Condition()
        self._is_over = self._has_cores = False

    def start(self, count: int) -> None:
        """`work` must be one that pickle can send. It does nothing while these or any others are running."""
        if self._is_over or not _spare_cores_taken.acquire(blocking=False):
            return
        self._has_cores = True
        greeting = sys.path, [str(Path(__file__).parent.parent)], pickle.dumps(self._work)
        try:
            for _ in range(count):
                child: _Child[T, R] = _Child()
                self._children.append(child)
                for serve in (partial(self._send, child, greeting), partial(self._receive, child)):
                    thread = threading.Thread(target=self._guarded, args=(serve,), daemon=True)
                    thread.start()
                    self._threads.append(thread)
        except (OSError, RuntimeError) as error:
            self._stop(error)

    def begin(self, batch: Sequence[T]) -> Callable[[], list[R]]:
        """Returns the function that waits for the results, and works on them meanwhile."""
        size = -(-len(batch) // _PARTS_PER_BATCH) or 1
        parts: list[_Part[T, R]] = [_Part(batch[start : start + size]) for start in range(0, len(batch), size)]
        with self._changed:
            self._waiting += parts
            self._changed.notify_all()
        return lambda: [result for part in parts for result in self._results(part)]

    def close(self) -> None:
        self._stop()
        if self._has_cores:
            self._has_cores = False
            _spare_cores_taken.release()
        for thread in self._threads:
            thread.join()
        while self._children:
            self._children.pop().close()

    def _results(self, part: _Part[T, R]) -> list[R]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: part.results is not None or self._waiting)
                if part.results is not None:
                    return part.results
                taken = self._waiting.popleft()
            taken.results = self._work(taken.items)

    def _guarded(self, serve: Callable[[], None]) -> None:
        try:
            serve()
        except Exception as error:  # noqa: BLE001  A fault of the work itself comes again in the caller's thread.
            self._stop(error)

    def _send(self, child: _Child[T, R], greeting: object) -> None:
        def can_go_on() -> bool:
            return self._is_over or bool(self._waiting and child.is_ready and len(child.parts) < _PARTS_IN_FLIGHT)

        child.send(greeting)
        while True:
            with self._changed:
                self._changed.wait_for(can_go_on)
                if self._is_over:
                    return
                child.parts.append(part := self._waiting.popleft())
            child.send(part.items)

    def _receive(self, child: _Child[T, R]) -> None:
        """Its first answer only says that it is ready. This ends with an error when the child does."""
        while True:
            results = child.receive()
            with self._changed:
                if child.parts:
                    child.parts.popleft().results = results
                child.is_ready = True
                self._changed.notify_all()

    def _stop(self, error: Exception | None = None) -> None:
        with self._changed:
            if error and not self._is_over:
                log.warning("The import goes on with one core: a child process failed (%s).", type(error).__name__)
            self._is_over = True
            for child in self._children:
                child.process.kill()
                self._waiting.extendleft(reversed(child.parts))
                child.parts.clear()
            self._changed.notify_all()
