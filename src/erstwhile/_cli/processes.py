"""The further processes of `serve --workers`. One that ends is started again."""

import logging
import multiprocessing
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

log = logging.getLogger("erstwhile")

Meeting = Callable[[int, Connection, Connection], object]

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 60.0


class Processes:
    """`run` is called in each with its number and two pipes, and `meet` here with their other ends.

    `run` must be picklable, and send None on its first pipe once it is ready.
    """

    def __init__(self, run: Meeting, meet: Meeting) -> None:
        self._run, self._meet = run, meet
        self._stopping, self._lock = threading.Event(), threading.Lock()
        self._running: dict[int, BaseProcess] = {}

    @contextmanager
    def running(self, numbers: range, *, grace: float) -> Iterator[None]:
        keepers = [threading.Thread(target=self._keep, args=(number,), daemon=True) for number in numbers]
        for keeper in keepers:
            keeper.start()
        try:
            yield
        finally:
            self.stop()
            for keeper in keepers:
                keeper.join(grace)
            for process in self._running.values():
                process.kill()

    def stop(self) -> None:
        """Ask them to end, without waiting."""
        with self._lock:
            if not self._stopping.is_set():
                self._stopping.set()
                for process in self._running.values():
                    process.terminate()

    def _keep(self, number: int) -> None:
        spawn, pause = multiprocessing.get_context("spawn"), _FIRST_PAUSE_SECONDS
        while True:
            (asking, its_asked), (asked, its_asking) = spawn.Pipe(), spawn.Pipe()
            process = spawn.Process(target=self._run, args=(number, its_asking, its_asked))
            with asking, asked:
                with its_asking, its_asked, self._lock:
                    if self._stopping.is_set():
                        return
                    process.start()
                    self._running[number] = process
                with suppress(EOFError, OSError):
                    asked.recv()
                    pause = _FIRST_PAUSE_SECONDS
                    self._meet(number, asking, asked)
            process.join()
            if not self._stopping.is_set():
                log.warning("Process %d ended with the code %s, and will be started again.", number, process.exitcode)
            if self._stopping.wait(pause):
                return
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
