"""The one place that decides what of a user's memory a model may be shown.

Contexts, summaries, quoted answers, tools' results and background calls all pass through it. `history`, `search` and
exports don't: they give the application what it stored.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from typing import Final

from erstwhile._facts.markers import Marker, cut_out, places_of
from erstwhile._facts.statement import TextSpan
from erstwhile._facts.types import Fact
from erstwhile._journal.guides import Abridged
from erstwhile._journal.partition import Partition
from erstwhile._privacy import abridged, allusions
from erstwhile._privacy.marks import is_private
from erstwhile._privacy.repeats import Repeats
from erstwhile._privacy.secrets import MASK, Secrets, repeats_in, reworded
from erstwhile._privacy.withheld import TURN_MESSAGES, withheld_of
from erstwhile._text.sentences import split_sentences
from erstwhile._types import Block, Hit, Message, role_of

_FORGOTTEN: Final = "[forgotten]"
_TELLING_CHARS: Final = 3
"""A shorter word, such as "2", gives nothing away outside the statement that was forgotten."""


class Screen:
    """Make one for each prompt: it holds what was withheld when it was made."""

    def __init__(self, partition: Partition, secrets: Secrets) -> None:
        self._partition, self._secrets = partition, secrets
        self.withheld = withheld_of(partition)
        self.repeats = Repeats(partition, secrets, self.withheld)
        self._allusions: dict[int, set[str]] = {}
        self._earlier: dict[int, list[Message]] = {}

    def message(self, message: Message, *, home: str | None) -> Message | None:
        """As a prompt for the conversation `home` may show it, if at all."""
        if not isinstance(message, Abridged):
            return self._shown(message, home)
        is_local = abridged.can_screen(message, self.withheld, self._secrets)
        if is_local and abridged.can_find(self.repeats.known_to(message)):
            if (shown := self._shown(message, home)) is None:
                return None
            if trimmed := abridged.without_edges(message, shown):
                return trimmed
        whole = self._partition.unabridged(message)
        return whole and self._shown(whole, home)

    def _shown(self, message: Message, home: str | None) -> Message | None:
        if message.id in self.withheld.replaced:
            return None
        if self.tells_forgotten(message):
            return _blank(message) if message.conversation == home else None
        if message.conversation == home:
            return self._once(self._edited, message)
        shown = None if self.is_private(message) else self._once(self.without_secrets, message)
        return None if shown and shown.content == _FORGOTTEN else shown

    def _once(self, screen: Callable[[Message], Message], message: Message) -> Message:
        """Searching megabytes for secrets takes seconds."""
        given = message, self.withheld.version, self._secrets
        kept = self._partition.remembered(message, screen.__name__, given, lambda: deepcopy(screen(message)))
        return screen(message) if kept is None else deepcopy(kept)

    def messages(self, messages: Iterable[Message], *, home: str | None) -> Iterator[Message]:
        return filter(None, (self.message(message, home=home) for message in messages))

    def hits(self, hits: Iterable[Hit], *, home: str | None) -> list[Hit]:
        return [replace(hit, message=shown) for hit in hits if (shown := self.message(hit.message, home=home))]

    def without_secrets(self, message: Message) -> Message:
        """For what is derived from a message, which holds no secret even in its own conversation."""
        if message.id in self.withheld.bare_secrets and self._secrets.policy != "keep":
            return replace(message, content=MASK)
        masked = self._secrets.masked_message(self._edited(message))
        values = self.repeats.known_to(message)
        return reworded(masked, lambda text: cut_out(text, repeats_in(text, values), MASK)) if values else masked

    def is_private(self, message: Message) -> bool:
        """The replies to a private message are private too, since they are bound to repeat it."""
        if is_private(message) or message.id in self.withheld.private:
            return True
        is_reply = role_of(message) != "user" and message.conversation in self.withheld.with_private
        return is_reply and any(map(is_private, self._turn_before(message)))

    def tells_forgotten(self, message: Message) -> bool:
        """A reply can say a forgotten fact in any words, and so can the turns that go on from it. They go whole."""
        if message.id in self.withheld.telling:
            return True
        told = self.withheld.told_in.get(message.conversation)
        if not told or message.sequence < min(told):
            return False
        just_before = (sequence for sequence in told if 0 < message.sequence - sequence <= TURN_MESSAGES)
        if message.sequence not in told and any(message.id in self._alluding(message, one) for one in just_before):
            return True
        if role_of(message) not in ("assistant", "tool"):
            return False
        asked = next((one for one in self._turn_before(message) if role_of(one) == "user"), None)
        if asked is None or message.author not in (None, asked.author):
            return False
        return asked.sequence in told or bool(_telling(self._markers_for(asked), asked.text))

    def _alluding(self, near: Message, told: int) -> set[str]:
        """The ids of the messages that went on from this one of the same conversation, until its fact was forgotten."""
        if told not in self._allusions:
            own = [one for one in self.withheld.forgotten if one.place and one.place.last == told]
            found = self._partition.messages(near.conversation, after=told - 1, before=told + TURN_MESSAGES + 1)
            turns = [message for message in found if any(one.reaches(message) for one in own)] if own else []
            markers = [one.marker for one in own]
            alluding = turns and allusions.following(turns[0], turns[1:], lambda text: bool(_telling(markers, text)))
            self._allusions[told] = {message.id for message in alluding}
        return self._allusions[told]

    def _turn_before(self, reply: Message) -> list[Message]:
        """The messages before it, the newest first, back to the user's."""
        if reply.sequence not in self._earlier:
            found = []
            earlier = self._partition.messages(reply.conversation, before=reply.sequence, reverse=True, page=4)
            for before in islice(earlier, TURN_MESSAGES):
                found.append(before)
                if role_of(before) == "user":
                    break
            self._earlier[reply.sequence] = found
        return self._earlier[reply.sequence]

    def block(self, block: Block) -> Block:
        """Its name is read with it, since a block called "password" need not say so again."""
        return replace(block, text=self._secrets.masked_under(block.name, block.text))

    def text(self, text: str) -> str:
        return self._secrets.masked(text)

    def fact(self, fact: Fact) -> Fact:
        """What it tells stays, unless that is a secret. The words around that may be of a fact that was forgotten."""
        markers = [forgotten.marker for forgotten in self.withheld.of_author(fact.author)]
        in_passing = [marker for marker in markers if _names_in_passing(fact, marker)]
        markers = [marker for marker in markers if marker in in_passing or not places_of([marker], fact.text)]

        def around(words: str) -> str:
            return self.text(_without(markers, words))

        start = fact.quote.find(fact.text)
        text = self.text(fact.text) if start < 0 else self._secrets.masked_within(fact.quote, fact.text, start)
        value = MASK if fact.value and text != fact.text and fact.value not in text else fact.value
        text = _without(in_passing, text)
        return replace(
            fact, text=text, value=value, quote=around(fact.quote), ended_by=fact.ended_by and around(fact.ended_by)
        )

    def later_words(self, words: str, author: str | None) -> str:
        markers = [forgotten.marker for forgotten in self.withheld.of_author(author)]
        return self.text(_without(markers, words))

    def _edited(self, message: Message) -> Message:
        """Without the words of forgotten facts, which a reply or another message may have repeated."""
        forgotten = self.withheld.of_author(message.author)
        if own := [one.marker.span for one in forgotten if one.message == message.id and one.marker.span]:
            message = replace(message, content=cut_out(message.text, own, _FORGOTTEN))
        if markers := self._markers_for(message):
            without = _without_sentences if role_of(message) == "assistant" else _without
            message = reworded(message, lambda text: without(markers, text))
        if corrections := self.withheld.corrections.get(message.id):
            marked = f"{message.text} [corrected later to: {'; '.join(dict.fromkeys(corrections))}]"
            message = replace(message, content=marked)
        return message

    def _markers_for(self, message: Message) -> list[Marker]:
        return [forgotten.marker for forgotten in self.withheld.forgotten if forgotten.reaches(message)]


def _names_in_passing(fact: Fact, marker: Marker) -> bool:
    """As "I moved from Graz to Linz" names Graz. What is said after the forgetting is known anew."""
    if not fact.value or fact.origin == "manual" or places_of([marker], f"{fact.subject} {fact.value}"):
        return False
    return marker.hidden_at is not None and (fact.said_at is None or fact.said_at <= marker.hidden_at)


def _blank(message: Message) -> Message:
    """It keeps its place in the conversation, and its calls stay paired with their results."""
    blank = reworded(message, lambda _: _FORGOTTEN)
    calls = blank.tool_calls and [
        {**call, "function": {**call["function"], "arguments": "{}"}} if call.get("function") else call
        for call in blank.tool_calls
    ]
    return replace(blank, tool_calls=calls)


def _telling(markers: Iterable[Marker], text: str) -> list[TextSpan]:
    places = places_of(markers, text)
    return [(start, end) for start, end in places if end - start >= _TELLING_CHARS or not text[start:end].isascii()]


def _without(markers: Iterable[Marker], text: str) -> str:
    return cut_out(text, _telling(markers, text), _FORGOTTEN)


def _without_sentences(markers: Iterable[Marker], text: str) -> str:
    """The rest of a reply's sentence would give the words away. A call's arguments must stay JSON."""
    cuts, end = _telling(markers, text), 0
    places = sorted(cuts, reverse=True) if not text.startswith("{") else []
    for sentence in split_sentences(text) if places else ():
        start = text.index(sentence, end)
        end = start + len(sentence)
        while places and places[-1][0] < end:
            cuts.append((start, max(end, places.pop()[1])))
    return cut_out(text, cuts, _FORGOTTEN)
