"""Reads requests, each with the topics of the facts that it needs. README.md in this folder describes the files."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from training.corpus import Malformed

_HELD_OUT_ONE_IN = 16


class Request(NamedTuple):
    text: str
    topics: tuple[str, ...]
    is_english: bool

    @property
    def held_out(self) -> bool:
        return zlib.crc32(self.text.encode()) % _HELD_OUT_ONE_IN == 0


def requests() -> Iterator[Request]:
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            text, _, listed = line.rpartition("|")
            topics = tuple(filter(None, map(str.strip, listed.split(","))))
            if text.strip() and topics:
                yield Request(text.strip(), topics, path.name.startswith("en-"))
            elif line.strip():
                raise Malformed(f"{path}:{number}: write a request, a bar, and its topics.")
