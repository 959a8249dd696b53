"""Names for chats and ids for messages, the same at every import.

Stores keep these, so a change to how they are derived would make a second import add everything again.
"""

import json
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import chain, islice
from typing import Protocol

from erstwhile._formats import times
from erstwhile._formats.model import Chat, Turn
from erstwhile._journal import marks
from erstwhile._types import Message, text_of

_MAX_NAME_CHARS = 300
_MAX_SOURCE_ID_CHARS = 200
# This much of a nameless chat's opening is compared with what is stored.
_OPENING_TURNS = 500
_OPENING_CHARS = 20_000_000
_NAMES_TO_TRY = 12
_REPEATS_REMEMBERED = 100_000
_OVERLAP = 3
_as_json = json.JSONEncoder(sort_keys=True, default=str).encode


class Stored(Protocol):
    """What the user has already."""

    def find(self, ids: Sequence[str]) -> Mapping[str, Message | None]:
        """The messages with these ids. One that was erased is None."""

    def ids_in(self, conversation: str, limit: int) -> list[str]:
        """The ids of a conversation's first messages."""

    def messages_in(self, conversation: str) -> Iterator[Message]: ...

    def erased(self, marks: Sequence[str]) -> Container[str]:
        """Those of the marks that erased messages have left."""

    def conversations(self) -> list[str]: ...

    def as_stored(self, text: str) -> str:
        """With its secrets masked, if the owner has that done before storing."""


def digest(*parts: object) -> str:
    return blake2b(_as_json(parts).encode(), digest_size=8).hexdigest()


def fitted(name: str, limit: int = _MAX_NAME_CHARS) -> str:
    return name if len(name) <= limit else f"{name[: limit - 17]}-{digest(name)}"


class _Keys:
    """Tells one conversation's turns apart by content, where they have no ids."""

    def __init__(self, repeats: dict[tuple[int, str], int], scope: int) -> None:
        self._repeats, self._scope = repeats, scope
        self._previous = ""

    def next(self, turn: Turn) -> str:
        said = (turn.role, turn.speaker, turn.content, turn.tool_calls)
        if turn.at is None:
            # With no time to go by, "ok" is the same message only after the same messages.
            self._previous = digest(self._previous, *said)
            return self._previous
        key = digest(times.stamp(turn.at), *said)
        # People say "ok" twice in a minute. Such repeats lie close together, so old counts can go.
        count = self._repeats[self._scope, key] = self._repeats.get((self._scope, key), 0) + 1
        if len(self._repeats) > 2 * _REPEATS_REMEMBERED:
            for old in list(islice(self._repeats, _REPEATS_REMEMBERED)):
                del self._repeats[old]
        self._previous = key if count == 1 else f"{key}-{count}"
        return self._previous


class Namer:
    """Names the chats of one file."""

    def __init__(self, stored: Stored) -> None:
        self._stored = stored
        self._keys: dict[str, _Keys] = {}
        self._repeats: dict[tuple[int, str], int] = {}
        self._scopes = 0
        self._claimed: set[str] = set()
        self._copies: Counter[str] = Counter()

    def name(self, chat: Chat) -> tuple[str, Iterator[tuple[str, Turn]]]:
        """The conversation's name, and each turn with the part of its id that follows that name."""
        if chat.identified:
            name = fitted(chat.name, 512 if chat.own_ids else _MAX_NAME_CHARS)
            return name, self._keyed(name, chat.turns)
        keys = self._new_keys()
        keyed = ((keys.next(turn), turn) for turn in chat.turns)
        opening = _opening(keyed)
        if not opening:
            return chat.name, iter(())
        name = self._choose(fitted(chat.name, 100), opening)
        self._claimed.add(name)
        return name, chain(opening, keyed)

    def _keyed(self, name: str, turns: Iterable[Turn]) -> Iterator[tuple[str, Turn]]:
        for turn in turns:
            if turn.id is None and name not in self._keys:
                self._keys[name] = self._new_keys()
            yield (self._keys[name].next(turn) if turn.id is None else fitted(turn.id, _MAX_SOURCE_ID_CHARS)), turn

    def _new_keys(self) -> _Keys:
        self._scopes += 1
        return _Keys(self._repeats, self._scopes)

    def _choose(self, stem: str, opening: Sequence[tuple[str, Turn]]) -> str:
        """The name under which this chat, or a shorter export of it, is stored; or else a free one."""
        keys = [key for key, _ in opening]
        first = next((n for n, (_, turn) in enumerate(opening) if turn.role not in ("system", "developer")), 0)
        # Chats that open alike get their names from more and more of their opening.
        depths = sorted({*range(first + 1, min(first + _NAMES_TO_TRY, len(keys))), len(keys)})
        names = [f"{stem}-{digest(*keys[:depth])[:12]}" for depth in depths]
        free = [name for name in names if name not in self._claimed]
        known = self._stored.find([message_id(name, key) for name in free for key in {keys[0], keys[-1]}])
        for name in free:
            if message_id(name, keys[-1]) in known:
                return name
        begun = [name for name in free if message_id(name, keys[0]) in known]
        for name in reversed(begun):
            if self._continues(name, keys):
                return name
        # Only a file's first chat is looked for this way, as that costs a read for each stored one.
        if (
            opening[0][1].at is not None
            and not self._claimed
            and (earlier := self._overlapping(stem, keys) or self._renamed(stem, opening))
        ):
            return earlier
        if unused := [name for name in free if name not in begun]:
            return unused[0]
        self._copies[names[-1]] += 1
        return f"{names[-1]}-{self._copies[names[-1]] + 1}"

    def _continues(self, name: str, keys: Sequence[str]) -> bool:
        ours = {message_id(name, key) for key in keys}
        return all(id in ours for id in self._stored.ids_in(name, len(keys)) if id.startswith(f"{name}:"))

    def _overlapping(self, stem: str, keys: Sequence[str]) -> str | None:
        """A stored chat with the same messages at the same times. A phone exports only its newest messages."""
        sample = keys[:20]
        names = [name for name in self._stored.conversations() if name.startswith(f"{stem}-")]
        for name in names[:200]:
            if len(self._stored.find([message_id(name, key) for key in sample])) >= _OVERLAP:
                return name
        return None

    def _renamed(self, stem: str, opening: Sequence[tuple[str, Turn]]) -> str | None:
        """A stored chat that opens with these lines at these times, whatever its speakers were called then."""
        dated = ((turn.at, text_of(turn.content)) for _, turn in opening if turn.at and turn.speaker)
        lines = {marks.of_line(at, self._stored.as_stored(text)) for at, text in dated}
        names = [name for name in self._stored.conversations() if name.startswith(f"{stem}-")] if lines else []
        erased = self._stored.erased(list(lines)) if names else ()
        least = _OVERLAP - sum(line in erased for line in lines)
        for name in names[:200]:
            first = [one.at and marks.of_line(one.at, one.text) for one in islice(self._stored.messages_in(name), 20)]
            if len(first) >= least and lines.issuperset(first):
                return name
        return None


def _opening(keyed: Iterator[tuple[str, Turn]]) -> list[tuple[str, Turn]]:
    opening, chars = [], 0
    for key, turn in islice(keyed, _OPENING_TURNS):
        opening.append((key, turn))
        if (chars := chars + len(str(turn.content))) > _OPENING_CHARS:
            break
    return opening


def message_id(conversation: str, key: str) -> str:
    return f"{fitted(conversation)}:{key}"
