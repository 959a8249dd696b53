"""Importing and exporting. This brings every reader, so it is only imported when it is needed."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from typing import IO, Any, TypeAlias

from erstwhile._errors import NotFound
from erstwhile._formats import backup, importer, output, render
from erstwhile._formats.report import ExportReport, ImportProgress, ImportReport
from erstwhile._inputs import checks
from erstwhile._journal import last_turns
from erstwhile._journal.backup import dump
from erstwhile._journal.documents import ERASED_USERS
from erstwhile._ops import contributions, rights
from erstwhile._ops.restored_members import lives_in
from erstwhile._ops.transfer_target import TransferTarget
from erstwhile._runtime import Runtime, UserRuntime

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]
Destination: TypeAlias = Source | IO[str]
Earlier: TypeAlias = importer.Earlier

# The store-wide documents that an export carries. Keys to a server are not memory, and stay where they are.
_COLLECTIONS = ("retention", "flows", "connected", ERASED_USERS)
_READ_AT_ONCE = 200
"""So many messages take some seconds to read for facts."""


def run_of(
    dry_run: bool, progress: Callable[[ImportProgress], object] | None, restore_erased: bool, **options: Any
) -> importer.Run:
    dry_run, restore_erased = checks.flag("dry_run", dry_run), checks.flag("restore_erased", restore_erased)
    chosen = importer.options_from(**options) if options else importer.Options()
    return importer.Run(chosen, dry_run=dry_run, progress=progress, restore_erased=restore_erased)


def import_file(
    user: UserRuntime, source: Source, name: str | None, run: importer.Run, earlier: Earlier
) -> ImportReport:
    rights.require_application(user, "import a file")
    target = TransferTarget(user, read_at_once=_READ_AT_ONCE)
    return importer.into_user(source, name, run, _owner(user), target, earlier)


def import_flowise(runtime: Runtime, source: Source, run: importer.Run, **which: str | None) -> ImportReport:
    return importer.from_flowise(source, run, lambda id: TransferTarget(runtime.user(id)), **which)


def restore(runtime: Runtime, source: Source, run: importer.Run) -> ImportReport:
    def target_of(owner: importer.Owner) -> TransferTarget:
        within = runtime.within(owner.namespace)
        return TransferTarget(within.space(owner.user) if owner.is_space else within.user(owner.user))

    def restore_document(collection: str, name: str, data: Mapping[str, Any]) -> None:
        if collection == last_turns.COLLECTION:
            last_turns.add(runtime.journal.store, name, checks.json_object("A setting", data), runtime.now())
        elif collection in _COLLECTIONS and runtime.journal.documents(collection).get(name) is None:
            runtime.journal.documents(collection).put(name, checks.json_object("A setting", data))

    return importer.into_store(source, run, target_of, restore_document)


def export_store(runtime: Runtime, file: Destination) -> ExportReport:
    journal, counts = runtime.journal, Counter[str]()
    chosen = output.format_for(file, None, None)
    users = (
        (_owner(user), _dump(user))
        for namespace in journal.namespaces()
        for user in _users_then_spaces(runtime.within(namespace))
    )
    documents = [(kind, *named) for kind in _COLLECTIONS for named in journal.documents(kind).all().items()]
    documents += [(last_turns.COLLECTION, *named) for named in last_turns.standing(journal.store, runtime.now())]
    if not (first := list(islice(users, 1))) and not documents:
        raise NotFound("The store is empty, so nothing was exported. Check its path or URL.")
    output.write(file, backup.lines(chain(first, users), documents, counts))
    return ExportReport(format=chosen, users=counts["users"], messages=counts["messages"])


def export_user(user: UserRuntime, file: Destination, conversation: str | None, format: str | None) -> ExportReport:
    chosen = output.format_for(file, conversation, format)
    if conversation is None:
        rights.require_application(user, "write the full export")
        if user.partition.head() is None:
            raise NotFound(
                f"Nothing is stored for {_named(user)} in the namespace "
                f"{user.namespace!r}, so nothing was exported. Check the id."
            )
        counts: Counter[str] = Counter()
        shared = contributions.exported(user) if user.partition.space is None else ()
        output.write(file, backup.lines([(_owner(user), chain(_dump(user), shared))], (), counts))
        return ExportReport(format=chosen, users=counts["users"], messages=counts["messages"])
    outline = user.partition.conversation(conversation)
    if outline is None:
        raise NotFound(f"There is no conversation {conversation!r} for {_named(user)}. Check its name.")
    messages = user.partition.messages(conversation, before=outline.last_sequence + 1)
    output.write(file, render.RENDERERS[chosen](conversation, messages))
    return ExportReport(format=chosen, users=1, messages=outline.messages)


def _dump(user: UserRuntime) -> Iterator[dict[str, Any]]:
    return dump(user.partition, **({} if user.partition.space is None else lives_in(user)))


def _owner(user: UserRuntime) -> backup.Owner:
    return backup.Owner(user.namespace, user.id, user.partition.space is not None)


def _named(user: UserRuntime) -> str:
    return f"the {'user' if user.partition.space is None else 'space'} {user.id!r}"


def _users_then_spaces(runtime: Runtime) -> Iterator[UserRuntime]:
    """Restoring a space creates those of its members who are missing, and that would cost them their salts."""
    spaces = []
    for partition in runtime.journal.everything():
        if partition.space is None:
            yield runtime.on(partition)
        else:
            spaces.append(partition)
    yield from map(runtime.on, spaces)
