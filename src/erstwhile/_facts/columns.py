"""Many objects of one dataclass as JSON, a field at a time, with each distinct value once.

They are made again without their `__init__`, which would take five times as long.
"""

import json
import struct
from array import array
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import repeat
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

_PLAIN = {str, int, float, bool, type(None)}
_LENGTH = struct.Struct("<Q")


class Codec(NamedTuple):
    """For a field that JSON would not give back as it is. Unless it is `shared`, each object gets its own value."""

    encode: Callable[[Any], Hashable]
    decode: Callable[[Any], Any]
    shared: bool = True


def optional(encode: Callable[[Any], Hashable], decode: Callable[[Any], Any]) -> Codec:
    return Codec(lambda value: None if value is None else encode(value), lambda it: None if it is None else decode(it))


class Writer:
    """What its methods return stands for what they were given, in the JSON that `finish` takes."""

    def __init__(self) -> None:
        self._binary = bytearray()

    def binary(self, raw: bytes) -> tuple[int, int]:
        self._binary += raw
        return len(self._binary) - len(raw), len(self._binary)

    def numbers(self, numbers: Iterable[int]) -> tuple[int, int]:
        return self.binary(array("i", numbers).tobytes())

    def column(self, values: Iterable[Any], codec: Codec | None = None) -> list[Any]:
        encoded = list(values if codec is None else map(codec.encode, values))
        places = {value: place for place, value in enumerate(dict.fromkeys(encoded))}
        if codec is None and not _PLAIN.issuperset(map(type, places)):
            raise TypeError("A field that is not plain JSON needs a codec.")
        # Most fields have few values, and many have one.
        is_small = len(places) <= 256
        numbers = map(places.__getitem__, encoded)
        return [list(places), self.binary(bytes(numbers)) if is_small else self.numbers(numbers)]

    def table(self, kind: Any, objects: Sequence[Any], codecs: Mapping[str, Codec]) -> dict[str, Any]:
        names = (field.name for field in fields(kind))
        columns = {name: self.column(map(attrgetter(name), objects), codecs.get(name)) for name in names}
        return {"count": len(objects), "columns": columns}

    def finish(self, document: object) -> bytes:
        text = json.dumps(document, separators=(",", ":"), ensure_ascii=False).encode("utf-8", "surrogatepass")
        return b"".join([_LENGTH.pack(len(text)), text, self._binary])


class Reader:
    def __init__(self, raw: bytes) -> None:
        end = _LENGTH.size + _LENGTH.unpack_from(raw)[0]
        self.document: Any = json.loads(raw[_LENGTH.size : end].decode("utf-8", "surrogatepass"))
        self._binary = raw[end:]

    def binary(self, place: Sequence[int]) -> bytes:
        return self._binary[place[0] : place[1]]

    def numbers(self, place: Sequence[int]) -> Sequence[int]:
        return array("i", self.binary(place))

    def column(self, column: Sequence[Any], codec: Codec | None = None) -> Iterable[Any]:
        distinct, place = column
        numbers = self.binary(place) if len(distinct) <= 256 else self.numbers(place)
        if codec and not codec.shared:
            return map(codec.decode, map(distinct.__getitem__, numbers))
        return map((list(map(codec.decode, distinct)) if codec else distinct).__getitem__, numbers)

    def table(self, kind: type[T], table: Mapping[str, Any], codecs: Mapping[str, Codec]) -> list[T]:
        """`kind` must have slots."""
        objects = list(map(object.__new__, repeat(kind, table["count"])))
        for name, column in table["columns"].items():
            deque(map(getattr(kind, name).__set__, objects, self.column(column, codecs.get(name))), maxlen=0)
        return objects
