"""The people in a space's export: each gets a pointer to the space, and none who was erased comes back with it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from erstwhile._facts.stored import authors_of
from erstwhile._inputs import checks
from erstwhile._journal import keys, membership
from erstwhile._journal.documents import ERASED_USERS
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import FACT_KINDS, Record
from erstwhile._ops import block_lines
from erstwhile._runtime import UserRuntime

Row = Mapping[str, Any]


def lives_in(space: UserRuntime) -> dict[str, list[str]]:
    """For a space's export. One who is erased and comes back has a new salt, which tells their two lives apart."""
    users = (space.user(record.name).partition for record in space.partition.records("member", None))
    return {"lives": sorted(filter(None, map(_life, users)))}


def _life(user: Partition) -> str | None:
    head = user.head()
    return keys.digest("life", head.salt) if head else None


class RestoredMembers:
    def __init__(self, space: UserRuntime, lets_back: Callable[[str], bool], *, live: bool) -> None:
        """A `live` dump is of a space as it stands now, so one who was erased and is in it has come back since."""
        self._space, self._lets_back, self._live = space, lets_back, live
        self._lives: set[object] = set()
        self._admitted: dict[str, bool] = {}
        self._erased_sources: set[str] = set()

    def admits(self, author: object) -> bool:
        """Asked before anything of theirs is stored, so that erasing them finds it."""
        if (id := checks.optional_name("An author", author)) is None:
            return True
        if id not in self._admitted:
            user = self._space.user(id).partition
            self._admitted[id] = self._live or self._may_return(user)
            if self._admitted[id]:
                membership.point(user, self._space.id, current=False)
        return self._admitted[id]

    def _may_return(self, user: Partition) -> bool:
        erased = self._space.journal.documents(ERASED_USERS)
        if erased.get(user.name) is None or (_life(user) or "") in self._lives:
            return True
        if is_let_back := self._lets_back(user.user):
            erased.delete(user.name)
        return is_let_back

    def sifted(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Messages all pass, since what was derived from one is only left out if it is counted as erased."""
        for row in rows:
            if row.get("kind") == "user":
                self._lives = set(row.get("lives", ()))
            if row.get("kind") != "record":
                yield row
            elif kept := self._record(row):
                yield kept

    def finish(self) -> None:
        for member in membership.members(self._space.partition):
            membership.point(self._space.user(member.user).partition, self._space.id, current=True)

    def _record(self, row: Row) -> Row | None:
        kind, name, data = row["type"], row["name"], row["data"]
        if kind == "member":
            return row if self.admits(name) else None
        if kind == "block" and (erased := [author for author in data.get("by", ()) if not self.admits(author)]):
            data = block_lines.without(data, erased)
            return {**row, "data": data} if data["text"].strip() else None
        if kind in FACT_KINDS:
            if not all(list(map(self.admits, authors_of(Record(kind, name, data))))):
                self._erased_sources.add(name.partition("/")[2])
            return None if name.partition("/")[2] in self._erased_sources else row
        return row
