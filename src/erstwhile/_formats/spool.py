"""Puts turns in another order without holding them in memory."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import fields
from datetime import datetime
from itertools import groupby

from erstwhile._formats.model import Turn
from erstwhile._formats.times import instant


class Spool:
    """Turns by conversation, in a nameless temporary database. It notes which way their times run."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE turn (chat INTEGER, at REAL, body TEXT)")
        self._chats: dict[tuple[str, ...], int] = {}
        self._latest: dict[int, float] = {}
        self.forward = 0
        self.back = 0

    def close(self) -> None:
        self._database.close()

    def add(self, chat: tuple[str, ...], turn: Turn) -> None:
        number = self._chats.setdefault(chat, len(self._chats))
        # A turn without a time stays beside the one before it.
        at = self._latest.get(number, instant(None)) if turn.at is None else instant(turn.at)
        if turn.at is not None:
            self.forward += at > self._latest.get(number, at)
            self.back += at < self._latest.get(number, at)
            self._latest[number] = at
        body = {field.name: getattr(turn, field.name) for field in fields(turn)}
        body["at"] = turn.at and turn.at.isoformat()
        self._database.execute("INSERT INTO turn VALUES (?, ?, ?)", (number, at, json.dumps(body)))

    def chats(self, *, by_time: bool, reverse: bool) -> Iterator[tuple[tuple[str, ...], Iterator[Turn]]]:
        """Each conversation's turns: as added or in reverse, which with `by_time` only breaks ties."""
        way = "DESC" if reverse else "ASC"
        order = f"chat {way}, {'at, ' if by_time else ''}rowid {way}"
        self._database.execute(f"CREATE INDEX ordered ON turn (chat {way}{', at' if by_time else ''})")
        names = list(self._chats)
        rows = self._database.execute(f"SELECT chat, body FROM turn ORDER BY {order}")
        for number, group in groupby(rows, key=lambda row: row[0]):
            yield names[number], (_turn(body) for _, body in group)


def _turn(body: str) -> Turn:
    values = json.loads(body)
    return Turn(**{**values, "at": values["at"] and datetime.fromisoformat(values["at"])})
