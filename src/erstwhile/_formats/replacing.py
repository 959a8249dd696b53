"""Keeping erased messages out when a mended file replaces an import. Mending can change every id and place."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from erstwhile._formats.identity import Stored, digest
from erstwhile._formats.renaming import in_either_order
from erstwhile._journal import marks
from erstwhile._types import Message, text_of


class Returning:
    """Finds the new file's messages that have the words of an erased one. `marks` are the tombstones that they need."""

    def __init__(self, stored: Stored, replaced: Callable[[], Iterator[Message]]) -> None:
        self._stored, self._replaced = stored, replaced
        self.marks: list[str] = []

    def look_at(self, messages: Sequence[Mapping[str, Any]], places: Sequence[marks.Imported]) -> None:
        readings = [self._readings(message) for message in messages]
        erased = self._stored.erased([mark for some in readings for mark in some])
        for message, imported, some in zip(messages, places, readings, strict=True):
            if not any(mark in erased for mark in some):
                continue
            # One "ok" was erased, and the others were not. Each that the old import holds lets one in.
            if held := next(filter(self._held.get, map(digest, some)), None):
                self._held[held] -= 1
            else:
                self.marks += [message["id"], marks.of_place(imported.place)]

    def _readings(self, message: Mapping[str, Any]) -> list[str]:
        """The old import may have read the time in another order or zone, or not at all."""
        text, at = self._stored.as_stored(text_of(message["content"])), message["at"]
        times = in_either_order(at) if isinstance(at, datetime) else []
        return [mark for time in (*times, None) for mark in marks.of_words(text, time)]

    @cached_property
    def _held(self) -> Counter[str]:
        return Counter(digest(mark) for one in self._replaced() for mark in marks.of_words(one.text, one.at))
