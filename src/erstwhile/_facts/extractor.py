"""Reads statements from a message as it is written, with no model."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from erstwhile._facts.rules.categories import Categories
from erstwhile._facts.rules.gate import own_words, role_change, spoken, without_asides
from erstwhile._facts.rules.reader import Reader
from erstwhile._facts.statement import MAX_STATEMENTS, Statement, storable
from erstwhile._facts.types import Category
from erstwhile._types import Message


class Extractor:
    def __init__(self, categories: Sequence[Category] = ()) -> None:
        self.categories = tuple(categories)
        self._classify = Categories(self.categories) if self.categories else None

    def statements(self, message: Message) -> list[dict[str, Any]]:
        """What the message tells, ready for JSON. An entry with `role_play` marks where a role-play starts or ends."""
        if message.role != "user":
            return []
        found = storable(self.read(message))
        playing = role_change(spoken(message))
        if playing is not None:
            found.append({"role_play": playing, "said_at": (message.at or message.stored_at).isoformat()})
        return found

    def read(self, message: Message) -> list[Statement]:
        text = without_asides(own_words(message))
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
