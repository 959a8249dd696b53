"""Reads statements from a message as it is written, with no model."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from erstwhile._facts.rules.answers import answered
from erstwhile._facts.rules.categories import Categories
from erstwhile._facts.rules.gate import own_words, role_change, spoken, without_asides
from erstwhile._facts.rules.reader import Reader
from erstwhile._facts.statement import MAX_STATEMENTS, Statement
from erstwhile._facts.stored import storable
from erstwhile._facts.types import Category
from erstwhile._journal.records import Record
from erstwhile._types import Message


class Extractor:
    def __init__(self, categories: Sequence[Category] = ()) -> None:
        self.categories = tuple(categories)
        self._classify = Categories(self.categories) if self.categories else None

    def records(self, message: Message, previous: Callable[[], Message | None]) -> tuple[Record, ...]:
        """What to store with the message. `previous` is called only for one that may be an answer."""
        if message.role != "user":
            return ()
        data: dict[str, Any] = {}
        if found := self.read(message) or answered(message, previous, self._read):
            data["statements"] = storable(found)
        if (started := role_change(spoken(message))) is not None:
            data["role_play"] = {"started": started, "at": (message.at or message.stored_at).isoformat()}
        return (Record("fact", "rules/" + message.id, data, message.conversation),) if data else ()

    def read(self, message: Message) -> list[Statement]:
        return self._read(message, without_asides(own_words(message)))

    def _read(self, message: Message, text: str) -> list[Statement]:
        if not text.strip():
            return []
        return list(islice(_distinct(Reader(message, text, self._classify)), MAX_STATEMENTS))


def _distinct(reader: Reader) -> Iterator[Statement]:
    seen = set()
    for said in reader.statements():
        key = said.subject, said.mode, said.relation, said.value or said.text, said.when
        if key not in seen:
            seen.add(key)
            yield said
