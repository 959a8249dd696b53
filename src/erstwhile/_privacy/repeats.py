"""Once told, a secret is often repeated without its name, where no detector would find it."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from erstwhile._journal.partition import Partition
from erstwhile._privacy.abridged import FOLLOWED_CHARS
from erstwhile._privacy.secrets import MASK, Secrets, texts_of
from erstwhile._privacy.withheld import Withheld
from erstwhile._types import Message

_SHORTEST = 4
_HOLDERS_FOLLOWED = 20
_UNMISTAKABLE = re.compile(r"(?=.*[0-9])(?=.*[^\W\d]).{7,}|[0-9 -]{12,}|\S+(?: \S+){7,}", re.DOTALL)


def is_unmistakable(value: str) -> bool:
    """Whether it is the secret wherever it stands. Elsewhere, "sunshine" or "1984" means something else."""
    return _UNMISTAKABLE.fullmatch(value) is not None


def _may_have_one(text: str) -> bool:
    """An unmistakable secret has a digit, or eight words."""
    return text.count(" ") >= 7 or any(digit in text for digit in "0123456789")


class Repeats:
    """A user's secrets, read from the messages that are marked as holding one."""

    def __init__(self, partition: Partition, secrets: Secrets, withheld: Withheld) -> None:
        self._partition, self._secrets, self._withheld = partition, secrets, withheld
        self._told = withheld.secrets_in
        self.holders = withheld.with_secrets if secrets.policy != "keep" else {}
        self._in_order: dict[str | None, list[list[tuple[int, str]]]] = {}

    def known_to(self, message: Message) -> list[str]:
        """Those that it may repeat."""
        if not self.holders:
            return []
        near = self._latest(message.conversation, message.sequence)
        anywhere = self._latest(None, message.sequence) if any(map(_may_have_one, texts_of(message))) else []
        return [*self.held_by(near), *filter(is_unmistakable, self.held_by(anywhere))]

    def _latest(self, conversation: str | None, until: int) -> list[str]:
        """Repeats are counted apart, or those of one secret would crowd out the others."""
        if conversation not in self._in_order:
            scopes = self.holders.values() if conversation is None else [self.holders.get(conversation, {})]
            ids, again = sorted(pair for scope in scopes for pair in scope.items()), self._withheld.repeated_at
            self._in_order[conversation] = [[one for one in ids if (one[1] in again) == kind] for kind in (False, True)]
        latest = []
        for some in self._in_order[conversation]:
            end = bisect_right(some, until, key=lambda one: one[0])
            latest += [id for _, id in some[max(0, end - _HOLDERS_FOLLOWED) : end]]
        return latest

    def held_by(self, ids: Iterable[str]) -> list[str]:
        ids = list(ids)
        if missing := [id for id in ids if id not in self._told]:
            # Only the marks of repeats point beyond a message's opening.
            found = self._partition.messages_by_id(
                missing, abridged=self._withheld.repeated_at.keys().isdisjoint(missing)
            )
            self._told |= {id: self._held_by(found[id]) if id in found else [] for id in missing}
        return sorted({value for id in ids for value in self._told[id]})

    def _held_by(self, message: Message) -> list[str]:
        texts = texts_of(message)

        def found() -> list[str]:
            return [text[start:end] for text in texts for start, end in self._secrets.find(text[:FOLLOWED_CHARS])]

        kept = self._partition.remembered(message, "secrets", self._secrets, found, of_opening=True)
        values = found() if kept is None else list(kept)
        values += [message.text] if message.id in self._withheld.bare_secrets else []
        places = self._withheld.repeated_at.get(message.id, ())
        values += [texts[number][start:end] for number, start, end in places if number < len(texts)]
        return [value for told in values if len(value := told.strip(" .!")) >= _SHORTEST and value != MASK]
