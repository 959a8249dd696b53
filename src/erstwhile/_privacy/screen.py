"""The one place that decides what of a user's memory a model may be shown.

Contexts, summaries, quoted answers, tools' results and background calls all pass through it. `history`, `search` and
exports don't: they give the application what it stored.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Final

from erstwhile._facts.markers import Marker, cut_out, places_of
from erstwhile._facts.statement import LONG_AGO
from erstwhile._facts.types import Fact
from erstwhile._journal.partition import Partition
from erstwhile._privacy.marks import is_private
from erstwhile._privacy.secrets import MASK, Secrets, reworded
from erstwhile._privacy.withheld import withheld_of
from erstwhile._types import Hit, Message, role_of

_FORGOTTEN: Final = "[forgotten]"
_TELLING_CHARS: Final = 3
"""A shorter word, such as "2", gives nothing away outside the statement that was forgotten."""
_TURN_MESSAGES: Final = 20


class Screen:
    """Make one for each prompt: it holds what was withheld when it was made."""

    def __init__(self, partition: Partition, secrets: Secrets) -> None:
        self._partition, self._secrets = partition, secrets
        self.withheld = withheld_of(partition)

    def message(self, message: Message, *, home: str | None) -> Message | None:
        """As a prompt for the conversation `home` may show it, if at all."""
        if message.id in self.withheld.replaced:
            return None
        if message.conversation == home:
            return self._edited(message)
        return None if self.is_private(message) else self.without_secrets(message)

    def messages(self, messages: Iterable[Message], *, home: str | None) -> Iterator[Message]:
        return filter(None, (self.message(message, home=home) for message in messages))

    def hits(self, hits: Iterable[Hit], *, home: str | None) -> list[Hit]:
        return [replace(hit, message=shown) for hit in hits if (shown := self.message(hit.message, home=home))]

    def without_secrets(self, message: Message) -> Message:
        """For what is derived from a message, which holds no secret even in its own conversation."""
        if message.id in self.withheld.bare_secrets and self._secrets.policy != "keep":
            return replace(message, content=MASK)
        return self._secrets.masked_message(self._edited(message))

    def is_private(self, message: Message) -> bool:
        """The replies to a private message are private too, since they are bound to repeat it."""
        if is_private(message) or role_of(message) == "user" or message.conversation not in self.withheld.with_private:
            return is_private(message)
        earlier = self._partition.messages(message.conversation, before=message.sequence, reverse=True, page=4)
        for _, before in zip(range(_TURN_MESSAGES), earlier, strict=False):
            if role_of(before) == "user" or is_private(before):
                return is_private(before)
        return False

    def text(self, text: str) -> str:
        return self._secrets.masked(text)

    def fact(self, fact: Fact) -> Fact:
        """Its own words stay, unless they are a secret. Those around it may be of a fact that was forgotten."""
        markers = [forgotten.marker for forgotten in self.withheld.of_author(fact.author)]
        markers = [marker for marker in markers if not places_of([marker], fact.text)]

        def around(words: str) -> str:
            return self.text(_without(markers, words))

        text = self.text(fact.text)
        value = MASK if fact.value and text != fact.text and fact.value not in text else fact.value
        return replace(
            fact, text=text, value=value, quote=around(fact.quote), ended_by=fact.ended_by and around(fact.ended_by)
        )

    def later_words(self, words: str, author: str | None) -> str:
        markers = [forgotten.marker for forgotten in self.withheld.of_author(author)]
        return self.text(_without(markers, words))

    def _edited(self, message: Message) -> Message:
        """Without the words of forgotten facts, which a reply or another message may have repeated."""
        own, markers = [], []
        for marker, source, place, _ in self.withheld.of_author(message.author):
            if source == message.id and marker.span:
                own.append(marker.span)
            is_undated = marker.hidden_at == LONG_AGO and place and place.conversation == message.conversation
            if is_undated or message.stored_at <= (marker.hidden_at or LONG_AGO):
                markers.append(marker)
        if own:
            message = replace(message, content=cut_out(message.text, own, _FORGOTTEN))
        if markers:
            message = reworded(message, lambda text: _without(markers, text))
        if corrections := self.withheld.corrections.get(message.id):
            marked = f"{message.text} [corrected later to: {'; '.join(dict.fromkeys(corrections))}]"
            message = replace(message, content=marked)
        return message


def _without(markers: Iterable[Marker], text: str) -> str:
    places = places_of(markers, text)
    telling = [(start, end) for start, end in places if end - start >= _TELLING_CHARS or not text[start:end].isascii()]
    return cut_out(text, telling, _FORGOTTEN)
