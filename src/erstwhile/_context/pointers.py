"""Naming a piece of a context without its words, and making it again from memory as it is now."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from erstwhile._context.fact_lines import FactLines
from erstwhile._context.material import Excerpt, Line, Material
from erstwhile._context.quoting import shown_text
from erstwhile._journal import keys
from erstwhile._journal.guides import Abridged

Pointer: TypeAlias = list[Any]
"""As JSON: a section, a partition, and what is meant there. Callers' ids can be personal, so it holds none."""
Piece: TypeAlias = tuple[str, Line | Excerpt]
"""With the name of its section in a Material."""

_GAP = "…"
_NAME_CHARS = 8


def pieces_of(material: Material) -> Iterator[Piece]:
    for section in ("blocks", "instructions", "facts", "summaries", "recalled", "recent"):
        yield from ((section, piece) for piece in getattr(material, section))


def material_of(pieces: Sequence[Piece]) -> Material:
    material = Material()
    for section, piece in pieces:
        getattr(material, section).append(piece)
    return material


class Pointers:
    """What is erased, forgotten or no longer the user's to read can't be made again, and what has changed says so.

    Blocks and instructions are in every context, so they last only while the `fresh` one has them.
    """

    def __init__(self, sources: Sequence[FactLines], fresh: Material) -> None:
        self._sources = {facts.shelf.space: facts for facts in sources}
        self._salts = {
            space: head.salt if (head := facts.shelf.partition.head()) else "" for space, facts in self._sources.items()
        }
        standing = (piece for piece in pieces_of(fresh) if piece[0] in ("blocks", "instructions"))
        self._standing = {tuple(self.to(piece)): piece[1] for piece in standing}

    def to(self, piece: Piece) -> Pointer:
        section, shown = piece
        place, salt = [section, self._name(shown.space)], self._salts[shown.space]
        if isinstance(shown, Line):
            return [*place, shown.source.id if section == "facts" else keys.digest(shown.source.id, salt)]
        message, whole = shown.message, shown_text(shown.message)
        part = [] if shown.text == whole else [len(whole), _slices(shown.text, whole)]
        part += [list(message.wanted)] if part and isinstance(message, Abridged) else []
        return [*place, keys.conversation_key(salt, message.conversation), message.sequence, shown.aside, *part]

    def follow(self, pointers: Sequence[Pointer]) -> list[Piece | None]:
        found: dict[int, Line | Excerpt | None] = {
            place: self._standing.get(tuple(pointer))
            for place, pointer in enumerate(pointers)
            if pointer[0] in ("blocks", "instructions")
        }
        for space, facts in self._sources.items():
            own = {place: pointer for place, pointer in enumerate(pointers) if pointer[1] == self._name(space)}
            lines = facts.lines_of([pointer[2] for pointer in own.values() if pointer[0] == "facts"])
            found |= {place: lines.get(pointer[2]) for place, pointer in own.items() if pointer[0] == "facts"}
            recalled = {place: pointer for place, pointer in own.items() if pointer[0] == "recalled"}
            found |= zip(recalled, _excerpts(facts, list(recalled.values())), strict=True)
        return [(pointer[0], shown) if (shown := found.get(place)) else None for place, pointer in enumerate(pointers)]

    def _name(self, space: str | None) -> str:
        return keys.digest("", self._salts[space], chars=_NAME_CHARS)


def _excerpts(facts: FactLines, pointers: Sequence[Pointer]) -> Iterator[Excerpt | None]:
    shelf = facts.shelf
    messages = shelf.partition.abridged_at([keys.Address(*pointer[2:4]) for pointer in pointers]) if pointers else []
    outdated = facts.outdated(sorted({message.id for message in messages if message}))
    for (_, _, _, _, aside, *part), found in zip(pointers, messages, strict=True):
        message = shelf.partition.with_stretches(found, part[2]) if isinstance(found, Abridged) and part[2:] else found
        if message and (shelf.recalls or message.conversation == shelf.conversation):
            shown = shelf.screen.message(message, home=shelf.conversation)
            if shown and (text := _cut(shown_text(shown), *part[:2])):
                yield facts.noted(Excerpt(shown, text, aside=aside), outdated.get(message.id, ()))
                continue
        yield None


def _slices(passages: str, whole: str) -> list[list[int]]:
    """Where each run of its words lies in the whole. The mark for a gap lies nowhere."""
    found: list[list[int]] = []
    for word in passages.split(" "):
        run = found[-1] if found else []
        if word == _GAP:
            found.append([])
        elif run and (start := whole.find(longer := f"{whole[run[0] : run[1]]} {word}", run[0])) >= 0:
            run[:] = start, start + len(longer)
        else:
            found.append([start := max(0, whole.find(word)), start + len(word)])
    return found


def _cut(whole: str, length: int | None = None, slices: Sequence[Sequence[int]] = ()) -> str:
    """Nothing, once words have been taken out of the message and the slices no longer fit."""
    if length is None:
        return whole
    return " ".join(whole[run[0] : run[1]] if run else _GAP for run in slices) if length == len(whole) else ""
