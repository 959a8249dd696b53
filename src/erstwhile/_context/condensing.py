"""Says each thing once. A fact, its message and a note on another often hold the same words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from erstwhile._context.material import Excerpt, Key, Line, Material, key_of
from erstwhile._context.quoting import one_line
from erstwhile._facts.wording import Note
from erstwhile._summaries.points import Point

_NOT_LETTERS = re.compile(r"[\W_]+")

Noted = TypeVar("Noted", Line, Excerpt)


def letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text.casefold())


def condensed(material: Material) -> Material:
    """The same knowledge in fewer lines. It is worked out anew each time, since pieces may be taken out again."""
    recalled = {key_of(excerpt.message): excerpt for excerpt in material.recalled}
    recent = {key_of(excerpt.message): excerpt for excerpt in material.recent}
    for line in material.instructions:
        _absorbing(line, recalled)
    facts = []
    for line in [_absorbing(line, recalled) for line in material.facts]:
        # A recent turn is also sent as it was said, so it can't carry a note.
        homes = [*_telling(line, recalled), *(() if line.notes else _telling(line, recent))]
        if line.explains or not homes:
            facts.append(line)
        elif key_of((home := homes[0]).message) in recalled:
            moved = {_gist(note): note._replace(about=about(line.words, home.text)) for note in line.notes}
            notes = moved | {_gist(note): note for note in home.notes if not (home.aside and _gist(note) in moved)}
            # The line had a date, so its message gets one.
            recalled[key_of(home.message)] = home._replace(notes=tuple(notes.values()), aside=False)
    pieces: list[Line | Excerpt] = [*material.instructions, *facts, *recalled.values()]
    for piece in pieces:
        _date_what_it_points_to(piece, recalled)
    said = _Said()
    for line in (*material.instructions, *facts):
        for message in line.keys:
            said.add(message, line.words)
    for excerpt in (*recalled.values(), *recent.values()):
        said.add(key_of(excerpt.message), excerpt.text)
    return replace(
        material,
        instructions=list(map(said.without_repeats, material.instructions)),
        facts=list(map(said.without_repeats, facts)),
        recalled=list(map(said.without_repeats, recalled.values())),
    )


def unsaid(points: Iterable[Point], material: Material) -> list[Point]:
    """A point that quotes a sentence adds nothing to that sentence, or to a fact that is most of it."""
    lines, excerpts = (*material.instructions, *material.facts), (*material.recalled, *material.recent)
    later = (step.words for notes in (p.notes for p in lines + excerpts) for note in notes for step in note.later)
    said = " ".join(map(letters, (*(line.words for line in lines), *(e.text for e in excerpts), *later)))
    told = [letters(line.words) for line in material.facts]
    return [
        point
        for point in points
        if (own := letters(point.text)) not in said and not any(t in own and 2 * len(t) > len(own) for t in told)
    ]


def about(words: str, text: str) -> str:
    """What a note on `text` must name to show which part of it is meant."""
    if 2 * len(words) >= len(text):
        return ""
    return words if len(words) <= 50 else f"{words[:45].rpartition(' ')[0] or words[:45]} …"


def _date_what_it_points_to(piece: Line | Excerpt, recalled: dict[Key, Excerpt]) -> None:
    """ "See" and a date can't point to words that are shown with only a rough age."""
    for later in (later for note in piece.notes for later in note.later if later.said_at):
        if (shown := recalled.get((piece.space, later.message))) and shown.aside:
            recalled[piece.space, later.message] = shown._replace(aside=False)


def _gist(note: Note) -> tuple[str, ...]:
    """The same for a note with dates and without."""
    return tuple(later.words for later in note.later) or (note.text.partition(",")[0],)


def _absorbing(line: Line, recalled: dict[Key, Excerpt]) -> Line:
    """Takes out the messages that say no more than the line, which then has their punctuation."""
    for excerpt in _telling(line, recalled):
        if letters(excerpt.text) == letters(line.words) and set(excerpt.notes) <= set(line.notes):
            del recalled[key_of(excerpt.message)]
            if line.text.endswith(line.words):
                line = line._replace(text=line.text.removesuffix(line.words) + one_line(excerpt.text))
    return line


def _telling(line: Line, excerpts: dict[Key, Excerpt]) -> list[Excerpt]:
    own = (excerpts[key] for key in line.keys if key in excerpts)
    return [excerpt for excerpt in own if line.words and letters(line.words) in letters(excerpt.text)]


class _Said:
    """The words of each message that the context holds already."""

    def __init__(self) -> None:
        self._texts: dict[Key, list[str]] = {}

    def add(self, message: Key, text: str) -> None:
        self._texts.setdefault(message, []).append(text)

    def without_repeats(self, piece: Noted) -> Noted:
        return piece._replace(notes=tuple(self._shortened(piece.notes, piece.space))) if piece.notes else piece

    def _shortened(self, notes: tuple[Note, ...], space: str | None) -> Iterator[Note]:
        for note in notes:
            steps = []
            for later in note.later:
                key = space, later.message
                is_shown = any(letters(later.words) in letters(text) for text in self._texts.get(key, ()))
                steps.append(later._replace(words="") if is_shown else later)
                self.add(key, later.words)
            yield note._replace(later=tuple(steps))
