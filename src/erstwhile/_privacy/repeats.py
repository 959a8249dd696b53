"""Once told, a secret is often repeated without its name, where no detector would find it."""

from collections.abc import Iterable

from erstwhile._journal.partition import Partition
from erstwhile._privacy.secrets import MASK, Secrets, texts_of
from erstwhile._privacy.withheld import Withheld
from erstwhile._types import Message

_SHORTEST = 4
_HOLDERS_FOLLOWED = 20
_FOLLOWED_CHARS = 20_000


class Repeats:
    """The secrets of a conversation, read from the messages that are marked as holding one."""

    def __init__(self, partition: Partition, secrets: Secrets, withheld: Withheld) -> None:
        self._partition, self._secrets, self._withheld = partition, secrets, withheld
        self._told: dict[str, list[str]] = {}

    def holders(self, conversation: str) -> dict[int, str]:
        return self._withheld.with_secrets.get(conversation, {}) if self._secrets.policy != "keep" else {}

    def known_to(self, message: Message) -> list[str]:
        """Those that it may repeat."""
        holders, repeating = self.holders(message.conversation), self._withheld.repeated_at
        ids = [holders[sequence] for sequence in sorted(holders) if sequence <= message.sequence]
        # Counted apart, or the many repeats of one secret would crowd out the others.
        first, again = [id for id in ids if id not in repeating], [id for id in ids if id in repeating]
        if ids[-1:] == [message.id] and message.id not in self._told:
            self._told[message.id] = self._held_by(message)
        return self.held_by([*first[-_HOLDERS_FOLLOWED:], *again[-_HOLDERS_FOLLOWED:]])

    def held_by(self, ids: Iterable[str]) -> list[str]:
        ids = list(ids)
        if missing := [id for id in ids if id not in self._told]:
            found = self._partition.messages_by_id(missing)
            self._told |= {id: self._held_by(found[id]) if id in found else [] for id in missing}
        return sorted({value for id in ids for value in self._told[id]})

    def _held_by(self, message: Message) -> list[str]:
        texts = texts_of(message)
        values = [text[start:end] for text in texts for start, end in self._secrets.find(text[:_FOLLOWED_CHARS])]
        values += [message.text] if message.id in self._withheld.bare_secrets else []
        places = self._withheld.repeated_at.get(message.id, ())
        values += [texts[number][start:end] for number, start, end in places if number < len(texts)]
        return [value for told in values if len(value := told.strip(" .!")) >= _SHORTEST and value != MASK]
