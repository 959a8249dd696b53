"""Who wrote each line of a space's block, so that a member's lines can be erased and the others' kept."""

from collections.abc import Collection, Mapping
from typing import Any


def attributed(stored: Mapping[str, Any], text: str, editor: str | None) -> dict[str, list[int]]:
    """For each member, the numbers of their lines. A new line may hold words of any line that it replaces."""
    before: dict[str, set[str]] = {}
    for number, line in enumerate(stored["text"].split("\n")):
        before.setdefault(line, set()).update(_authors(stored, number))
    lines = text.split("\n")
    changed = {author for line in before.keys() - set(lines) for author in before[line]} | {*filter(None, [editor])}
    found: dict[str, list[int]] = {}
    for number, line in enumerate(lines):
        for author in sorted(before.get(line, changed)):
            found.setdefault(author, []).append(number)
    return found


def without(stored: Mapping[str, Any], authors: Collection[str]) -> dict[str, Any]:
    """The block's data without these members' lines."""
    lines = stored["text"].split("\n")
    kept = [number for number in range(len(lines)) if _authors(stored, number).isdisjoint(authors)]
    by: dict[str, list[int]] = {}
    for place, number in enumerate(kept):
        for author in sorted(_authors(stored, number)):
            by.setdefault(author, []).append(place)
    return {**stored, "text": "\n".join(lines[number] for number in kept), "version": stored["version"] + 1, "by": by}


def lines_of(stored: Mapping[str, Any], author: str) -> list[str]:
    return [line for number, line in enumerate(stored["text"].split("\n")) if author in _authors(stored, number)]


def _authors(stored: Mapping[str, Any], number: int) -> set[str]:
    return {author for author, numbers in stored.get("by", {}).items() if number in numbers}
