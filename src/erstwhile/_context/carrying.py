"""Memory for a prompt that holds a whole chat, placed so that it begins as the last one did.

What a question was sent stays beside it, and a later question gets only what the prompt lacks. No words are kept for
that. A note in the user's partition points to the pieces, and each prompt makes them again through the screen.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from typing import NamedTuple

from erstwhile._context.builder import DEFAULT_BUDGET, Builder
from erstwhile._context.condensing import condensed, letters
from erstwhile._context.fact_lines import FactLines
from erstwhile._context.material import Excerpt, Line, Material, key_of
from erstwhile._context.pointers import Piece, Pointer, Pointers, material_of, pieces_of
from erstwhile._context.policies import LongTerm, Policy
from erstwhile._errors import StoreError
from erstwhile._journal import keys
from erstwhile._journal.head import Head
from erstwhile._journal.records import CARRIED, Changes, Record
from erstwhile._plain import dumps
from erstwhile._types import Context

log = logging.getLogger("erstwhile")

# For all of a user's chats of one day. Those that were added to last stay.
_MOST_NOTED_CHARS = 100_000


@dataclass(frozen=True)
class Placed:
    """`carried` has a text for each of the prompt's last questions. `passing` is for the newest, just this once."""

    carried: Sequence[str] = ()
    passing: str = ""

    def __bool__(self) -> bool:
        return bool(self.passing or any(self.carried))


@dataclass(frozen=True)
class Carrying:
    """`questions` are the texts of the prompt's user messages. `most` bounds the tokens that stay beside them.

    With none, they share the budget with what is new. Without `lasts`, no later prompt will begin as this one does.
    """

    questions: Sequence[str]
    most: int | None = None
    lasts: bool = True


def build(builder: Builder, policy: Policy, budget: int | None, carrying: Carrying) -> tuple[Context, Placed]:
    """The prompt gets all that a context made afresh holds. That one is returned, with the sources and size of all."""
    packer = builder.pack(policy, budget)
    context, fresh = packer.finish(user_follows=builder.user_follows), packer.material
    whole = DEFAULT_BUDGET if budget is None else budget
    most = whole if carrying.most is None else carrying.most
    # Memory that supplies all the earlier turns is for a client that sends none.
    is_lone = len(carrying.questions) <= bool(fresh.recent)
    if is_lone or not (most and isinstance(policy, LongTerm) and (head := builder.home.partition.head())):
        return context, Placed(passing=context.text)
    note, allowed = _Note(builder, head, carrying.questions), whole + (carrying.most or 0)
    # Where the budget can't hold the old beside the new, the old goes, and carrying begins afresh.
    for afresh in (False, True):
        plan = _planned(builder, fresh, [[] for _ in note.pointers] if afresh else note.pointers, most)
        if plan.tokens <= allowed:
            if carrying.lasts and (plan.new or afresh):
                note.add(plan.new, afresh=afresh)
            sources = tuple(dict.fromkeys((*context.sources, *material_of(plan.shown).sources())))
            grown = allowed if plan.tokens > whole else context.budget
            return replace(context, sources=sources, tokens=plan.tokens, budget=grown), plan.placed
    return context, Placed(passing=context.text)


class _Plan(NamedTuple):
    """`new` points to what the newest question is given for good."""

    placed: Placed
    tokens: int
    shown: list[Piece]
    new: list[Pointer]


def _planned(builder: Builder, fresh: Material, noted: Sequence[Sequence[Pointer]], room: int) -> _Plan:
    pointers = Pointers([FactLines(shelf, builder.now) for shelf in (builder.home, *builder.spaces)], fresh)
    followed = iter(pointers.follow([pointer for some in noted for pointer in some]))
    shown: list[Piece] = []

    def written(pieces: Sequence[Piece]) -> str:
        return builder.layout.render(condensed(material_of(pieces)))[0] if pieces else ""

    def carry(pieces: Sequence[Piece]) -> str:
        nonlocal room
        if not (text := written(pieces)) or (size := builder.count(text)) > room:
            return ""
        room -= size
        # As they are written too, since an aside that tells one of the facts gets its date.
        shown.extend((*pieces, *pieces_of(condensed(material_of(pieces)))))
        return text

    texts, lasting = [carry(list(filter(None, islice(followed, len(some))))) for some in noted], []
    if not noted[-1]:
        new = [(piece, pointers.to(piece)) for piece in _lacking(list(pieces_of(fresh)), shown)]
        again = pointers.follow([pointer for _, pointer in new])
        lasting = [pair for pair, same in zip(new, again, strict=True) if same == pair[0]]
        texts[-1] = carry([piece for piece, _ in lasting])
    placed = Placed(texts, written(_lacking(list(pieces_of(fresh)), shown)))
    tokens = sum(builder.count(text) for text in (*texts, placed.passing) if text)
    return _Plan(placed, tokens, shown, [pointer for _, pointer in lasting] if texts[-1] else [])


def _lacking(wanted: Sequence[Piece], shown: Sequence[Piece]) -> list[Piece]:
    by_source: defaultdict[object, list[Piece]] = defaultdict(list)
    for piece in shown:
        for source in _sources(piece[1]):
            by_source[source].append(piece)

    def is_shown(piece: Piece) -> bool:
        return any(_says_all(other, piece) for source in _sources(piece[1]) for other in by_source[source])

    return [piece for piece in wanted if piece[0] == "recent" or not is_shown(piece)]


def _sources(piece: Line | Excerpt) -> list[object]:
    return [piece.source, *piece.keys] if isinstance(piece, Line) else [key_of(piece.message)]


def _says_all(shown: Piece, wanted: Piece) -> bool:
    """Of two pieces with a source in common."""
    (_, there), (section, new) = shown, wanted
    has_notes = set(new.notes) <= set(there.notes)
    if isinstance(new, Line):
        if isinstance(there, Line):
            return shown[0] == section and there.text == new.text and has_notes
        adds_nothing = section == "facts" and not (new.explains or new.notes or there.aside)
        return adds_nothing and bool(new.words) and letters(new.words) in letters(there.text)
    if isinstance(there, Line):
        return letters(there.words) == letters(new.text) and has_notes
    if there.aside != new.aside:  # An aside has no dates, nor have its notes.
        has_notes = new.aside and len(there.notes) >= len(new.notes)
    return has_notes and all(part.strip() in there.text for part in new.text.split("…"))


class _Note:
    """`pointers` are those of each question, which is known by all the questions up to it.

    So an edit, a branch or a regeneration finds what its own start was sent. Memory names the day, so it lasts for one.
    """

    def __init__(self, builder: Builder, head: Head, questions: Sequence[str]) -> None:
        self._partition, self._epoch, self._day = builder.home.partition, head.epoch, builder.now.date().isoformat()
        names = accumulate(questions, lambda name, text: keys.digest(name + text, head.salt), initial="")
        self._names = list(names)[1:]
        noted = self._read()
        self.pointers = [noted.get(name, []) for name in self._names]

    def add(self, pointers: list[Pointer], *, afresh: bool) -> None:
        def plan() -> Changes:
            head, noted = self._partition.head(), self._read()
            if head is None or head.epoch != self._epoch:  # Or it would outlast what was erased meanwhile.
                return Changes()
            if afresh:
                noted = {name: its for name, its in noted.items() if name not in self._names}
            noted.setdefault(self._names[-1], pointers)
            entries = list(({name: noted[name] for name in self._names if name in noted} | noted).items())
            sizes = accumulate(len(dumps(entry)) for entry in entries)
            kept = [entry for entry, size in zip(entries, sizes, strict=True) if size <= _MOST_NOTED_CHARS]
            return Changes(put=[Record("note", CARRIED, {"day": self._day, "questions": kept})])

        try:
            self._partition.change(plan)
        except StoreError as error:
            log.warning("What memory a question was sent could not be noted, so a prompt cache will miss: %s", error)

    def _read(self) -> dict[str, list[Pointer]]:
        record = self._partition.record("note", CARRIED)
        return dict(record.data["questions"]) if record and record.data["day"] == self._day else {}
