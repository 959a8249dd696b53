"""Recognising a chat's lines after a speaker was renamed, which gives each of that speaker's lines a new id."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from erstwhile._formats.identity import Stored, digest
from erstwhile._journal import marks
from erstwhile._types import text_of


def in_either_order(at: datetime) -> list[datetime]:
    """A line may have been erased after an import that took its day for its month."""
    with suppress(ValueError):
        return [at, at.replace(day=at.month, month=at.day)]
    return [at]


class Twins:
    """Pairs one file's lines with stored ones that have the same time and text."""

    def __init__(self, stored: Stored) -> None:
        self._stored = stored
        self._seen: dict[str, Counter[str]] = {}
        self._held: dict[str, Counter[str]] = {}

    def expect(self, conversation: str) -> None:
        """For a chat that was recognised by its content. In a named one, a file may hold only the other's lines."""
        if conversation not in self._seen and self._stored.ids_in(conversation, 1):
            self._seen[conversation] = Counter()

    def outcomes(self, lines: Sequence[Mapping[str, Any]], known: Mapping[str, object]) -> dict[str, str]:
        """By id, "existing" or "erased" for each line that an earlier import brought under another id."""
        found: dict[str, str] = {}
        either_way = {line["id"]: self._marks_in_either_order(line) for line in lines if line["id"] not in known}
        erased = self._stored.erased([mark for some in either_way.values() for mark in some])
        for line in lines:
            id = line["id"]
            if id in known and known[id] is None:
                continue
            if self._has_twin(line, is_new=id not in known):
                found[id] = "existing"
            elif any(mark in erased for mark in either_way.get(id, ())):
                found[id] = "erased"
        return found

    def _mark(self, line: Mapping[str, Any]) -> str:
        return marks.of_line(line["at"], self._stored.as_stored(text_of(line["content"])))

    def _marks_in_either_order(self, line: Mapping[str, Any]) -> set[str]:
        return {self._mark({**line, "at": at}) for at in in_either_order(line["at"])}

    def _has_twin(self, line: Mapping[str, Any], *, is_new: bool) -> bool:
        name = line["conversation"]
        if (seen := self._seen.get(name)) is None:
            return False
        # Two people may say "ok" in one minute, so each stored line stands for one in the file.
        key = digest(self._mark(line))
        seen[key] += 1
        if is_new and name not in self._held:
            stored = self._stored.messages_in(name)
            self._held[name] = Counter(digest(marks.of_line(one.at, one.text)) for one in stored if one.at)
        return is_new and seen[key] <= self._held[name][key]
