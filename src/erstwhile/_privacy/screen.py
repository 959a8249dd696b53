"""The one place that decides what of a user's memory a model may be shown.

Contexts, summaries, quoted answers, tools' results and background calls all pass through it. `history`, `search` and
exports don't: they give the application what it stored.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from typing import Final

from erstwhile._facts.markers import Marker, cut_out, places_of
from erstwhile._facts.statement import LONG_AGO, TextSpan
from erstwhile._facts.types import Fact
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Record, Span
from erstwhile._privacy.marks import is_private, reply_mark
from erstwhile._privacy.secrets import MASK, Secrets, reworded
from erstwhile._privacy.withheld import TURN_MESSAGES, withheld_of
from erstwhile._text.sentences import split_sentences
from erstwhile._types import Block, Hit, Message, role_of

_FORGOTTEN: Final = "[forgotten]"
_TELLING_CHARS: Final = 3
"""A shorter word, such as "2", gives nothing away outside the statement that was forgotten."""
_SECRETS_FOLLOWED: Final = 20
_FOLLOWED_CHARS: Final = 20_000


class Screen:
    """Make one for each prompt: it holds what was withheld when it was made."""

    def __init__(self, partition: Partition, secrets: Secrets) -> None:
        self._partition, self._secrets = partition, secrets
        self.withheld = withheld_of(partition)
        self._told: dict[str, list[str]] = {}
        self._earlier: dict[int, list[Message]] = {}

    def message(self, message: Message, *, home: str | None) -> Message | None:
        """As a prompt for the conversation `home` may show it, if at all."""
        if message.id in self.withheld.replaced:
            return None
        if self.answers_forgotten(message):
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
        return _masking(self._secrets_before(message), masked)

    def _secrets_before(self, message: Message) -> list[str]:
        """Those of its conversation, the longest first. Once told, a secret is often repeated without its name."""
        holders = self.withheld.with_secrets.get(message.conversation, {}) if self._secrets.policy != "keep" else {}
        ids = [holders[sequence] for sequence in sorted(holders) if sequence < message.sequence][-_SECRETS_FOLLOWED:]
        if missing := [id for id in ids if id not in self._told]:
            found = self._partition.messages_by_id(missing)
            self._told |= {id: self._secrets_in(found[id]) if id in found else [] for id in missing}
        return sorted({value for id in ids for value in self._told[id]}, key=len, reverse=True)

    def _secrets_in(self, message: Message) -> list[str]:
        text = message.text[:_FOLLOWED_CHARS]
        spans = [(0, len(text))] if message.id in self.withheld.bare_secrets else self._secrets.find(text)
        values = (text[start:end].strip(" .!") for start, end in spans)
        return [value for value in values if len(value) > _TELLING_CHARS and value != MASK]

    def is_private(self, message: Message) -> bool:
        """The replies to a private message are private too, since they are bound to repeat it."""
        if is_private(message) or role_of(message) == "user" or message.conversation not in self.withheld.with_private:
            return is_private(message)
        return any(map(is_private, self._turn_before(message)))

    def answers_forgotten(self, message: Message) -> bool:
        """A reply can say a forgotten fact in any words, so all of it is withheld."""
        if message.id in self.withheld.telling_replies:
            return True
        told = self.withheld.told_in.get(message.conversation)
        if not told or role_of(message) not in ("assistant", "tool") or message.sequence < min(told):
            return False
        asked = next((one for one in self._turn_before(message) if role_of(one) == "user"), None)
        if asked is None or message.author not in (None, asked.author):
            return False
        return asked.sequence in told or bool(_telling(self._markers_for(asked), asked.text))

    def marks_to_outlast(self, doomed: Sequence[Span]) -> list[Record]:
        """A secret or a forgotten fact's marker goes with its message. The replies that tell it must not show then."""
        return [
            reply_mark(reply)
            for span in doomed
            for reply in (*self._telling_forgotten(span), *self._repeating_secrets(span))
        ]

    def _telling_forgotten(self, span: Span) -> Iterator[Message]:
        told = self.withheld.told_in.get(span.conversation, ())
        for reply in self._replies_after(span) if any(span.first <= one <= span.last for one in told) else ():
            if self.answers_forgotten(reply) or _telling(self._markers_for(reply), reply.text):
                yield reply

    def _repeating_secrets(self, span: Span) -> Iterator[Message]:
        """Those in which no detector would find them."""
        holders = self.withheld.with_secrets.get(span.conversation, {}) if self._secrets.policy != "keep" else {}
        ids = [id for sequence, id in holders.items() if span.first <= sequence <= span.last]
        found = self._partition.messages_by_id(ids).values() if ids else ()
        values = [value for holder in found for value in self._secrets_in(holder)]
        for reply in self._replies_after(span) if values else ():
            if _masking(values, masked := self._secrets.masked_message(reply)) != masked:
                yield reply

    def _replies_after(self, span: Span) -> Iterator[Message]:
        later = self._partition.messages(span.conversation, after=span.last)
        return (message for message in later if role_of(message) in ("assistant", "tool"))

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
        """Its own words stay, unless they are a secret. Those around it may be of a fact that was forgotten."""
        markers = [forgotten.marker for forgotten in self.withheld.of_author(fact.author)]
        markers = [marker for marker in markers if not places_of([marker], fact.text)]

        def around(words: str) -> str:
            return self.text(_without(markers, words))

        start = fact.quote.find(fact.text)
        text = self.text(fact.text) if start < 0 else self._secrets.masked_within(fact.quote, fact.text, start)
        value = MASK if fact.value and text != fact.text and fact.value not in text else fact.value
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
        return [
            marker
            for marker, _, place, _ in self.withheld.of_author(message.author)
            if message.stored_at <= (marker.hidden_at or LONG_AGO)
            or (marker.hidden_at == LONG_AGO and place and place.conversation == message.conversation)
        ]


def _masking(values: Sequence[str], message: Message) -> Message:
    if not values:
        return message
    again = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, values))})(?![A-Za-z0-9])", re.IGNORECASE)
    return reworded(message, lambda text: again.sub(MASK, text))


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
