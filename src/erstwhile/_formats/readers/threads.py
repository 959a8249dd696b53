"""Chats that an app splits over several files, or writes newest first."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import TypeAlias

from erstwhile._errors import InvalidInput
from erstwhile._formats.model import Chat, Turn
from erstwhile._formats.sources import Source
from erstwhile._formats.spool import Spool

Line: TypeAlias = tuple[tuple[str, ...], Turn]
"""A turn, after its chat's id. A chat without one has an empty id, and then whatever tells it from the others."""


def by_time(
    app: str, sources: Sequence[Source], lines: Callable[[Source], Iterator[Line]], *, newest_first: bool = False
) -> Iterator[Chat]:
    """`newest_first` is the order of the lines, which decides between equal times."""
    with closing(Spool()) as spool:
        for source in sources:
            try:
                for chat, turn in lines(source):
                    spool.add(chat, turn)
            except InvalidInput as error:
                if len(sources) == 1:
                    raise
                source.tally.unreadable(error)
        for (id, *_), turns in spool.chats(by_time=True, reverse=newest_first):
            yield Chat(name=f"{app}-{id}" if id else app, identified=bool(id), turns=turns)
