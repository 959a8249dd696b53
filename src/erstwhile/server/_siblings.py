"""Calls between the processes of one server, which share its rate limits, its stop button and its metrics."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection
from typing import Any

from erstwhile._errors import Unavailable

_PATIENCE_SECONDS = 10.0
_IN_ALL = "in all"


class Siblings:
    """Alone until it is joined to others. The first process has pipes to each of the others, and passes calls on."""

    def __init__(self, calls: Mapping[str, Callable[..., object]]) -> None:
        self._calls = {**calls, _IN_ALL: self.in_all}
        self.number: int | None = None
        self._first: _Line | None = None
        self._others: dict[int, _Line] = {}

    def in_first(self, name: str, *arguments: object) -> Any:
        return self._first.ask(name, arguments) if self._first else self._calls[name](*arguments)

    def in_all(self, name: str, *arguments: object) -> list[Any]:
        """A process that has ended, or does not answer, is left out."""
        if self._first:
            return list(self._first.ask(_IN_ALL, (name, *arguments)))
        answers = [self._calls[name](*arguments)]
        for line in list(self._others.values()):
            with suppress(Unavailable):
                answers.append(line.ask(name, arguments))
        return answers

    def follow(self, number: int, asking: Connection, asked: Connection, on_end: Callable[[], object]) -> None:
        """Become one of the others. `on_end` is called when the first has gone."""
        self.number, self._first = number, _Line(asking)

        def answer() -> None:
            self._answer(asked)
            on_end()

        threading.Thread(target=answer, name="erstwhile-siblings", daemon=True).start()

    def lead(self, number: int, asking: Connection, asked: Connection) -> None:
        """Answer another process until it ends."""
        self._others[number] = _Line(asking)
        self._answer(asked)
        del self._others[number]

    def _answer(self, pipe: Connection) -> None:
        with suppress(EOFError, OSError):
            while True:
                turn, name, arguments = pipe.recv()
                pipe.send((turn, self._calls[name](*arguments)))


class _Line:
    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._lock, self._turns = pipe, threading.Lock(), count()

    def ask(self, name: str, arguments: tuple[object, ...]) -> Any:
        with self._lock, suppress(EOFError, OSError):
            turn, deadline = next(self._turns), time.monotonic() + _PATIENCE_SECONDS
            self._pipe.send((turn, name, arguments))
            while self._pipe.poll(max(0.0, deadline - time.monotonic())):
                answered, answer = self._pipe.recv()
                if answered == turn:  # An earlier one came too late for its caller.
                    return answer
        raise Unavailable("Another process of this server does not answer. Try again.")
