"""Listing a user's imports, and undoing them."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from erstwhile._facts.markers import markers_in
from erstwhile._formats.report import Import
from erstwhile._journal import imports, keys
from erstwhile._journal.append import Draft
from erstwhile._journal.marks import Imported
from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Changes, Record, Span
from erstwhile._ops import erase, rights, shared_replies
from erstwhile._privacy.outlasting import erasing
from erstwhile._runtime import Runtime, UserRuntime
from erstwhile._types import Erased

_KEPT = "undone/"


def listing(user: UserRuntime) -> list[Import]:
    """The newest first. All of it is read from the messages that are left, so it tells nothing of erased ones."""
    by_import: dict[str, list[keys.Address]] = {}
    for address, imported in imports.imported(user.partition).items():
        by_import.setdefault(imported.id, []).append(address)
    firsts = [min(addresses, key=lambda address: address.sequence) for addresses in by_import.values()]
    found = {
        first.sequence: Import(
            id=id,
            at=first.stored_at,
            messages=len(addresses),
            conversations=len({address.conversation_key for address in addresses}),
            conversation=first.conversation,
            title=str(first.metadata["title"]) if "title" in first.metadata else None,
        )
        for (id, addresses), first in zip(by_import.items(), user.partition.messages_at(firsts), strict=True)
        if first
    }
    return [found[sequence] for sequence in sorted(found, reverse=True)]


def undo(user: UserRuntime, id: str) -> Erased:
    rights.require_application(user, "undo an import")
    erased = _replies_that_repeat(user, id) + withdraw(user, lambda imported: imported.id == id)
    # A redo leaves these, since it can't bring their messages again.
    if erase_outlived := imports.outlived(user.partition, id):
        erased += erase.counted(user, erase_outlived, lambda: False)
    if erased:
        imports.drop_if_empty(user.partition)
    user.partition.scrub()  # Also when nothing was found, so that repeating an undo that failed here completes it.
    return erased


def _replies_that_repeat(user: UserRuntime, id: str) -> Erased:
    """They go first, since only the messages say which they are."""
    brought = imports.imported(user.partition) if user.partition.space else {}
    messages = user.partition.messages_at([address for address, imported in brought.items() if imported.id == id])
    return shared_replies.erase(user, [shared_replies.Origin(user.id, message=one.id) for one in messages if one])


def undo_for_all(runtime: Runtime, id: str) -> Erased:
    users = [partition.user for partition in runtime.journal.partitions()]
    return sum((undo(runtime.user(user), id) for user in users), Erased())


def withdraw(user: UserRuntime, chosen: imports.Choice) -> Erased:
    partition = user.partition
    going = [address for address, imported in imports.imported(partition).items() if chosen(imported)]
    if not going or (head := partition.head()) is None:
        return Erased()
    names = {keys.conversation_key(head.salt, one.id): one.id for one in partition.conversations()}
    spans = [Span(names[key], place, place) for key, place in going if key in names]

    def keep_forgotten() -> None:
        partition.change(lambda: Changes(put=_markers_to_keep(partition, chosen)))

    withdrawing = partial(imports.withdraw, partition, chosen, keep_forgotten)
    return erase.counted(user, lambda: erasing(partition, user.secrets, spans, withdrawing), lambda: True)


def _markers_to_keep(partition: Partition, chosen: imports.Choice) -> list[Record]:
    """A forgotten fact's markers go with its message. These copies hold only digests, and wait for its return."""
    edits = {
        edit.name.removeprefix("edit/"): edit for edit in partition.all_records("edit") if edit.data.get("forgotten")
    }
    kept, messages = [], partition.messages_by_id(list(edits))
    for id, imported in partition.imported(list(edits)).items():
        forgotten = [marker.to_json() for marker in markers_in(edits[id].data) if marker.hidden_at]
        if forgotten and id in messages and chosen(imported):
            salt = edits[id].data["salt"]
            words = _words(messages[id].text, salt)
            data = {"of": "", "salt": salt, "forgotten": forgotten, "place": imported.place, "words": words}
            kept.append(Record("hide", _name(id, salt), data))
    return kept


def _name(message: str, salt: str) -> str:
    return _KEPT + keys.digest(message, salt)


def _words(text: str, salt: str) -> str:
    return keys.digest(" ".join(text.split()), salt)


class Forgotten:
    """Puts the markers that an undo kept back on the messages that an import brings again."""

    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self._kept = [record for record in partition.records("hide", None) if record.name.startswith(_KEPT)]
        self._returned: dict[str, Record] = {}

    def marked(self, draft: Draft, imported: Imported) -> Draft:
        """The message is known by its id, by its place in a file that is read anew, or by its words in a mended one."""
        message, own = draft.message, []
        for kept in self._kept:
            earlier, salt = Imported("", kept.data["place"]), kept.data["salt"]
            is_same = kept.name == _name(message.id, salt) or kept.data["words"] == _words(message.text, salt)
            if is_same or (earlier.place and earlier.place == imported.place):
                own.append(kept)
            if kept in own or (earlier.place and earlier.file == imported.file):
                self._returned[kept.name] = kept
        if not own:
            return replace(draft, imported=imported)
        markers = [marker for kept in own for marker in kept.data["forgotten"]]
        data = {"salt": own[0].data["salt"], "forgotten": markers, "statements": [], "links": []}
        edit = Record("edit", f"edit/{message.id}", data, message.conversation)
        return replace(draft, imported=imported, records=(*draft.records, edit))

    def hide_until(self, now: datetime) -> None:
        """A marker hides its words in the messages stored before it, and those have just been stored anew."""
        renewed = [
            replace(kept, data={**kept.data, "forgotten": [_hidden_at(one, now) for one in kept.data["forgotten"]]})
            for kept in self._returned.values()
        ]
        if renewed:
            self._partition.change(lambda: Changes(put=renewed if self._partition.head() else ()))


def _hidden_at(marker: dict[str, object], now: datetime) -> dict[str, object]:
    return {**marker, "hidden_at": now.isoformat()}
