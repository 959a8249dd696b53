"""What is withheld because of one message must stay so when that message is erased.

Its marks go with it. So the messages that stay are first given marks of their own, which hold nothing that their own
text does not.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Protocol

from erstwhile._errors import Damaged, Stale
from erstwhile._facts.markers import Marker, digest
from erstwhile._journal.keys import LAST_SEQUENCE
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Record, Span
from erstwhile._privacy.marks import QUOTED, is_private, mark_on
from erstwhile._privacy.repeats import is_unmistakable
from erstwhile._privacy.screen import Screen
from erstwhile._privacy.secrets import Secrets, repeats_in, texts_of
from erstwhile._privacy.withheld import TURN_MESSAGES, Forgotten
from erstwhile._text.words import terms
from erstwhile._types import Erased, Message


def whole(conversation: str) -> Span:
    return Span(conversation, 0, LAST_SEQUENCE)


def keep_withheld(partition: Partition, secrets: Secrets, doomed: Sequence[Span]) -> str | None:
    """Call it before these are erased. They must not overlap. Of a member's spans, only their own messages will go.

    Returns the epoch under which that is enough.
    """
    with suppress(Damaged):  # That must not keep a message from being erased.
        while doomed:
            epoch = partition.epoch()
            marks = list(_Outlasting(partition, Screen(partition, secrets), doomed).marks())
            with suppress(Stale):
                if marks:
                    partition.write(*marks, epoch=epoch)
                return epoch
    return None


class _Erasure(Protocol):
    def __call__(self, *, epoch: str | None) -> Erased: ...


def erasing(partition: Partition, secrets: Secrets, doomed: Sequence[Span], erase: _Erasure) -> Erased:
    """Another erasure may come between the two steps, and leave its marks on just what `erase` is to take."""
    while True:
        epoch = keep_withheld(partition, secrets, doomed)
        with suppress(Stale):
            return erase(epoch=epoch)


def erase_spans(partition: Partition, secrets: Secrets, spans: Sequence[Span], salt: str) -> Erased:
    return erasing(partition, secrets, spans, partial(partition.erase_spans, spans, salt=salt, keep_facts=False))


class _Outlasting:
    def __init__(self, partition: Partition, screen: Screen, doomed: Sequence[Span]) -> None:
        self._partition, self._screen, self._withheld = partition, screen, screen.withheld
        self._doomed: dict[str, list[Span]] = {}
        for span in sorted(doomed):
            self._doomed.setdefault(span.conversation, []).append(span)

    def marks(self) -> Iterator[Record]:
        for conversation, spans in self._doomed.items():
            if spans != [whole(conversation)] or self._partition.member is not None:
                yield from self._in_conversation(conversation, spans)
        yield from self._secrets()
        yield from self._markers()

    def _is_doomed(self, conversation: str, sequence: int) -> bool:
        spans = self._doomed.get(conversation, [])
        place = bisect_right(spans, sequence, key=lambda span: span.first)
        return place > 0 and sequence <= spans[place - 1].last

    def _stays(self, message: Message) -> bool:
        is_anothers = self._partition.member not in (None, message.author)
        return is_anothers or not self._is_doomed(message.conversation, message.sequence)

    def _in_conversation(self, conversation: str, spans: Sequence[Span]) -> Iterator[Record]:
        screen, is_doomed = self._screen, partial(self._is_doomed, conversation)
        told = self._withheld.told_in.get(conversation, set())
        if not (told or conversation in self._withheld.with_private):
            return
        is_source, past = any(map(is_doomed, told)), 0
        for message in filter(self._stays, self._partition.messages(conversation, after=max(0, spans[0].first - 1))):
            # Any other message only bears on the turns just after it.
            past += message.sequence > spans[-1].last
            if past > TURN_MESSAGES and not is_source:
                return
            if screen.tells_forgotten(message) and message.id not in self._withheld.telling:
                yield mark_on(message, "telling", tells_forgotten=True)
            if screen.is_private(message) and not (is_private(message) or message.id in self._withheld.private):
                yield mark_on(message, "private", private=True)

    def _secrets(self) -> Iterator[Record]:
        repeats = self._screen.repeats
        going = {
            conversation: doomed
            for conversation, holders in repeats.holders.items()
            if (doomed := {at: id for at, id in holders.items() if self._is_doomed(conversation, at)})
        }
        values = {conversation: repeats.held_by(holders.values()) for conversation, holders in going.items()}
        anywhere = [value for some in values.values() for value in some if is_unmistakable(value)]
        first = min((min(holders) for holders in going.values()), default=0)
        for scope in [None] if anywhere else list(going):
            for message in filter(self._stays, self._partition.messages(scope, after=first, page=256)):
                yield from self._repeating(message, [*values.get(message.conversation, ()), *anywhere])

    def _repeating(self, message: Message, values: Sequence[str]) -> Iterator[Record]:
        found = {
            text[start:end].lower(): (number, start, end)
            for number, text in enumerate(texts_of(message))
            for start, end in repeats_in(text, values)
        }
        if found:
            places = {*found.values(), *self._withheld.repeated_at.get(message.id, ())}
            yield mark_on(message, "repeat", repeated_at=sorted(map(list, places)))

    def _markers(self) -> Iterator[Record]:
        """Each passes to the first message that has its words, and goes for good with the last."""
        forgotten = self._withheld.forgotten
        left = [one for one in forgotten if one.place and self._is_doomed(one.place.conversation, one.place.last)]
        digest_of = cache(digest)
        for message in filter(self._stays, self._partition.messages(None, page=256) if left else ()):
            if not (hiding := [one for one in left if one.reaches(message)]):
                continue
            words = {term for text in texts_of(message) for term in terms(text)}
            digests = {salt: {digest_of(salt, word) for word in words} for salt in {one.marker.salt for one in hiding}}
            for one in (one for one in hiding if one.marker.words <= digests[one.marker.salt]):
                yield _passed_on(one, message)
                if not message.metadata.get(QUOTED):  # Such a reply may go with what it quotes.
                    left.remove(one)
            if not left:
                return


def _passed_on(forgotten: Forgotten, heir: Message) -> Record:
    marker: Marker = replace(forgotten.marker, span=None)
    only = {"only": forgotten.only} if forgotten.only else {}
    name = f"words.{digest(marker.salt, str([marker.to_json(), only]))}"
    return mark_on(heir, name, salt=marker.salt, forgotten=[marker.to_json()], passed_on=True, **only)
