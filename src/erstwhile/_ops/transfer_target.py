"""One user's memory, as an import writes to it."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from itertools import groupby, islice
from typing import Any

from erstwhile._inputs import checks
from erstwhile._inputs.messages import FIELDS, read_message
from erstwhile._journal import imports
from erstwhile._journal.append import Draft, Outcome
from erstwhile._journal.backup import MARKS_SKIPPED, SHARED_SKIPPED, Restore
from erstwhile._journal.documents import ERASED_USERS
from erstwhile._journal.keys import Address
from erstwhile._journal.marks import Imported
from erstwhile._ops.children import Children, spare_cores
from erstwhile._ops.findings import Examiner
from erstwhile._ops.imports import Forgotten, withdraw
from erstwhile._ops.restored_members import RestoredMembers
from erstwhile._ops.write import Writer
from erstwhile._runtime import UserRuntime
from erstwhile._search.entry import make_entry
from erstwhile._search.guiding import guide_to
from erstwhile._text.dates import find_dates
from erstwhile._types import UNKNOWN, Message

_SKIPPED_BY_RESTORE = ("records of erased messages", MARKS_SKIPPED, SHARED_SKIPPED)


class TransferTarget:
    def __init__(
        self, user: UserRuntime, *, read_at_once: int = 0, live: bool = False, all_cores: bool = False
    ) -> None:
        """Facts are left to the worker, unless the import has at most `read_at_once` messages.

        `live` is for restoring what another store holds now, and not an export. With `all_cores`, call `close`.
        """
        self._live = live
        self._runtime, self._read_at_once = user, read_at_once
        self._partition = user.partition
        self._writer = Writer(user, importing=True)
        self._examiner, self._may_start_children = Examiner(user.tagger, user.secrets), all_cores
        self._children = Children(self._examiner)
        self._hidden: dict[int, Address] = {}
        self._barred: set[str] = set()

    @property
    def user(self) -> str:
        return self._partition.user

    def was_erased(self, salt: object) -> bool:
        if self._runtime.journal.documents(ERASED_USERS).get(self._partition.name) is None:
            return False
        head = self._partition.head()
        return head is None or head.salt != salt

    def admit(self) -> None:
        self._runtime.journal.documents(ERASED_USERS).delete(self._partition.name)

    def find(self, ids: Sequence[str]) -> Mapping[str, Message | None]:
        found = self._partition.find_ids(ids)
        return {id: message for id, message in found.items() if not (message and message.sequence in self._hidden)}

    def ids_in(self, conversation: str, limit: int) -> list[str]:
        return [message.id for message in islice(self.messages_in(conversation, page=limit), limit)]

    def messages_in(self, conversation: str, page: int = 32) -> Iterator[Message]:
        return (one for one in self._partition.messages(conversation, page=page) if one.sequence not in self._hidden)

    def erased(self, marks: Sequence[str]) -> Container[str]:
        return {*self._partition.erased(marks), *self._barred.intersection(marks)} if marks else ()

    def conversations(self) -> list[str]:
        return [conversation.id for conversation in self._partition.conversations()]

    def as_stored(self, text: str) -> str:
        return self._runtime.secrets.as_stored(text)

    def begun(self, conversations: Iterable[str]) -> set[str]:
        return {name for name in self._partition.conversations_among(conversations) if self.ids_in(name, 1)}

    def check(self, message: Mapping[str, Any]) -> Message:
        return self._writer.read_placed(message)

    def use_all_cores(self) -> bool:
        count = spare_cores() if self._may_start_children and self._examiner.is_portable else 0
        if count:
            self._children.start(count)
        return bool(count)

    def close(self) -> None:
        self._children.close()

    def hide(self, chosen: imports.Choice) -> int:
        found = imports.imported(self._partition)
        self._hidden = {address.sequence: address for address, imported in found.items() if chosen(imported)}
        return len(self._hidden)

    def hidden(self) -> Iterator[Message]:
        addresses = iter(self._hidden.values())
        while some := list(islice(addresses, 32)):
            yield from filter(None, self._partition.messages_at(some))

    def bar(self, marks: Sequence[str], *, dry_run: bool) -> None:
        if dry_run:
            self._barred.update(marks)
        else:
            imports.bar(self._partition, marks)

    def withdraw(self, chosen: imports.Choice) -> None:
        withdraw(self._runtime, chosen)
        self._hidden = {}

    @cached_property
    def _forgotten(self) -> Forgotten:
        return Forgotten(self._partition)

    def begin(
        self, messages: Sequence[Message], marks: Sequence[Imported], after: Sequence[Message]
    ) -> Callable[[], list[str]]:
        drafts = self._writer.begin_drafts(messages, self._children.begin, after=after)
        return lambda: self._write(drafts(), marks)

    def _write(self, drafts: Sequence[Draft], marks: Sequence[Imported]) -> list[str]:
        marked = [self._forgotten.marked(draft, imported) for draft, imported in zip(drafts, marks, strict=True)]
        self._forgotten.hide_until(self._runtime.now())
        outcomes = self._writer.commit(marked, defer=True, strict=False, bulk=True)
        self._read_at_once -= len(outcomes)
        if self._read_at_once >= 0 and (head := self._partition.head()):
            self._writer.learn(outcomes, head)
        return [outcome.status for outcome in outcomes]

    def restore(
        self,
        rows: Iterable[Mapping[str, Any]],
        written: Callable[[Sequence[Mapping[str, Any]], Sequence[str]], None],
        lets_back: Callable[[str], bool] = lambda _: False,
    ) -> Mapping[str, int]:
        space = self._partition.space
        members = None if space is None else RestoredMembers(self._runtime, lets_back, live=self._live)

        def fate(row: Mapping[str, Any]) -> tuple[object, bool]:
            return row.get("expires_at"), members is None or members.admits(row.get("author"))

        def write(messages: Sequence[Mapping[str, Any]]) -> list[Outcome]:
            outcomes: list[Outcome] = []
            for (expires_at, is_admitted), run in groupby(messages, key=fate):
                drafts = [_as_it_was(row, space) for row in run]
                if is_admitted:
                    outcomes += self._writer_until(expires_at).commit(drafts, defer=True, strict=False)
                else:
                    outcomes += [Outcome("erased", draft.message, Address("", 0)) for draft in drafts]
            written(messages, [outcome.status for outcome in outcomes])
            return outcomes

        restore = Restore(self._partition, write)
        restore.run(members.sifted(rows) if members else rows)
        if members:
            members.finish()
        return {reason: restore.counts[reason] for reason in _SKIPPED_BY_RESTORE}

    def _writer_until(self, expires_at: object) -> Writer:
        """A conversation that was to expire still does. One whose time has passed goes at the next read."""
        if expires_at is None:
            return self._writer
        left = checks.time("expires_at", expires_at) - self._runtime.now()
        return Writer(replace(self._runtime, ttl=max(left, timedelta.resolution)))


def _as_it_was(row: Mapping[str, Any], space: str | None) -> Draft:
    fields = {name: row.get(name) for name in FIELDS} | {"at": row.get("at") or UNKNOWN}
    message = read_message(fields, checks.time("stored_at", row.get("stored_at")))
    tags = checks.string_mapping("tags", row.get("tags", {}))
    message = replace(message, tags=tags, dates=find_dates(message.text, message.at))
    message = message if space is None else replace(message, space=space, author=row.get("author"))
    zone = checks.zone_setting(row.get("zone", "auto"))
    return Draft(
        message, make_entry(message), zone=zone, imported=Imported.of(row.get("imported")), guide=guide_to(message)
    )
