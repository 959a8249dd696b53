"""The keys of an index's conversations, in an array. As strings in a dict, each would take ten times the room."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from erstwhile._journal.keys import CONVERSATION_KEY_CHARS
from erstwhile._search.arrays import Array, Column, stretches

_KEY = f"S{CONVERSATION_KEY_CHARS}"


class Conversations:
    """They are numbered from 1, in the order in which they came."""

    def __init__(self) -> None:
        self._keys = Column(_KEY, start=1)

    def __len__(self) -> int:
        return len(self._keys.values) - 1

    @property
    def nbytes(self) -> int:
        return self._keys.nbytes

    def keys_of(self, numbers: Array) -> list[str]:
        keys: list[str] = self._keys.values[numbers].astype(str).tolist()
        return keys

    def number_of(self, key: str) -> int | None:
        return self._known(np.array([key], _KEY)).get(key.encode())

    def numbered(self, keys: Sequence[str] | Array) -> Array:
        """Each key's number. Those that are new get the next ones."""
        wanted = np.array(keys, _KEY)
        numbers, listed = self._known(wanted), wanted.tolist()
        new = [key for key in dict.fromkeys(listed) if key not in numbers]
        numbers.update(zip(new, count(len(self) + 1)))
        self._keys.extend(np.array(new, _KEY))
        return np.array([*map(numbers.__getitem__, listed)], np.int32)

    def keep(self, used: Array) -> None:
        self._keys.remove(*stretches(~used))

    def _known(self, wanted: Array) -> dict[bytes, int]:
        """At least those that are wanted. Keys are digests, so few others begin alike."""
        keys = self._keys.values
        alike = np.isin(_beginnings(keys), _beginnings(wanted)).nonzero()[0]
        return dict(zip(keys[alike].tolist(), alike.tolist(), strict=True))


def _beginnings(keys: Array) -> Array:
    return keys.view(np.uint64)[:: CONVERSATION_KEY_CHARS // 8]
