"""The three imports: anything into one user, our own export into a store, and Flowise with a user for each session."""

import codecs
import io
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import tzinfo
from pathlib import Path
from typing import IO, TypeAlias

from erstwhile._errors import InvalidInput, NotFound
from erstwhile._formats import backup, installation, sources
from erstwhile._formats.backup import Owner
from erstwhile._formats.detect import Export, exports_in
from erstwhile._formats.model import UNREADABLE_FILE, Chat, Options
from erstwhile._formats.pipeline import Intake, Run, Target, is_me
from erstwhile._formats.provenance import file_digest, import_id
from erstwhile._formats.readers.fields import check_columns
from erstwhile._formats.replacing import Returning
from erstwhile._formats.report import ImportReport
from erstwhile._formats.times import zone_named
from erstwhile._journal.marks import Imported
from erstwhile.stores._urls import redact

__all__ = ["Options", "Owner", "Run", "from_flowise", "into_store", "into_user", "is_own_export", "options_from"]

Origin: TypeAlias = str | os.PathLike[str] | IO[bytes]


@dataclass(frozen=True, slots=True)
class Earlier:
    """The imports that a new one replaces: those of the `same_file`, and the one with this `id`."""

    same_file: bool = False
    id: str | None = None


def options_from(
    *,
    format: str | None,
    me: str | None,
    day_first: bool | None,
    timezone: str | tzinfo | None,
    columns: Mapping[str, str] | None,
    encoding: str | None,
) -> Options:
    if not all(isinstance(value, str | None) for value in (format, me, encoding)):
        raise InvalidInput("`format`, `me` and `encoding` are text, or None.")
    if not isinstance(day_first, bool | None):
        raise InvalidInput("`day_first` is True, False or None.")
    if not isinstance(columns, Mapping | None):
        raise InvalidInput('The columns must map each field to a header, as in {"content": "Nachricht"}.')
    check_columns(columns or {})
    try:
        b"x".decode(encoding or "utf-8", "ignore")
        encoding = encoding and codecs.lookup(encoding).name
    except (LookupError, ValueError) as error:
        raise InvalidInput(f"{encoding!r} is not an encoding. Give one such as utf-8, cp1251 or gbk.") from error
    zone = zone_named(timezone)
    return Options(format=format, me=me, day_first=day_first, timezone=zone, columns=columns or {}, encoding=encoding)


def into_user(
    origin: Origin, name: str | None, run: Run, owner: Owner, target: Target, earlier: Earlier
) -> ImportReport:
    with _opened(origin, name, run) as (shown, exports):
        _check_me(exports, run.options.me)
        files = [file_digest(() if export.format == backup.FORMAT else export.sources) for export in exports]
        run.id = import_id(files, run.options, owner.namespace, owner.user)
        if earlier != Earlier():
            _make_way(exports, files, shown, run, target, earlier)
        intake = Intake(run, target)
        for export, file in zip(_in_turn(exports, run), files, strict=True):
            try:
                if export.format == backup.FORMAT:
                    _restore_one(export.sources[0], run, owner, intake)
                else:
                    intake.take(export.chats(), file)
            except InvalidInput as error:
                if len(exports) > 1:
                    run.tally.unreadable(error)
                elif run.counts["messages"] and not run.dry_run:
                    added = f"The {run.counts['messages']:,} messages before it are stored, and won't be added twice."
                    raise InvalidInput(f"{error} {added}") from error
                else:
                    raise
        return run.report(shown)


def _make_way(
    exports: Sequence[Export], files: Sequence[str], shown: str, run: Run, target: Target, earlier: Earlier
) -> None:
    """Take out the earlier imports, but only once the whole source has been read with the new options."""

    def chosen(imported: Imported) -> bool:
        return imported.id == earlier.id or (earlier.same_file and imported.file in files)

    if any(export.format == backup.FORMAT for export in exports):
        raise InvalidInput(f"{shown} is Erstwhile's own export. It is restored as it is, and replaces no import.")
    if earlier.id is not None and not target.hide(lambda imported: imported.id == earlier.id):
        raise NotFound(f"This user has no import {earlier.id!r}. If it was undone, import the file without naming it.")
    run.counts["replaced"] = target.hide(chosen)
    if not run.counts["replaced"]:
        run.tally.note("Nothing is stored from an earlier import of this very file, so nothing was replaced.")
        return
    rehearsal, returning = Run(run.options, dry_run=True), Returning(target, target.hidden)
    try:
        _rehearse(exports, files, shown, rehearsal, Intake(rehearsal, target, returning if earlier.id else None))
    except InvalidInput as error:
        raise InvalidInput(f"{error} The earlier import was left as it is.") from error
    target.bar(returning.marks, dry_run=run.dry_run)
    if not run.dry_run:
        target.withdraw(chosen)


def _rehearse(exports: Sequence[Export], files: Sequence[str], shown: str, run: Run, intake: Intake) -> None:
    for export, file in zip(exports, files, strict=True):
        counted_apart = [replace(source, tally=run.tally) for source in export.sources]
        intake.take(replace(export, sources=counted_apart).chats(), file)
    if UNREADABLE_FILE in run.tally.skipped:
        raise InvalidInput(" ".join(run.tally.notes[:3]))
    run.report(shown)


def is_own_export(path: str) -> bool:
    if not Path(path).expanduser().is_file():
        return False
    try:
        with _opened(path, None, Run(Options(), dry_run=True)) as (_, exports):
            return all(export.format == backup.FORMAT for export in exports)
    except InvalidInput:
        return False  # The import proper has the options that may be needed, and reports what is wrong.


def into_store(
    origin: Origin, run: Run, target_of: Callable[[Owner], Target], put: Callable[[str, str, backup.Row], None]
) -> ImportReport:
    with _opened(origin, None, run) as (shown, exports):
        if other := next((export.format for export in exports if export.format != backup.FORMAT), None):
            raise InvalidInput(
                f"{shown} is of the format {other}, which names no user. Import it for one, with --user."
            )
        for export in exports:
            backup.owners_in(export.sources[0])
        for export in _in_turn(exports, run):
            for owner, rows in backup.parts_of(export.sources[0]):
                Intake(run, target_of(owner)).restore(rows)
            for document in backup.documents_in(export.sources[0]):
                run.counts["restored"] += 1
                if not run.dry_run:
                    put(*document)
        return run.report(shown)


def from_flowise(
    origin: Origin,
    run: Run,
    target_of: Callable[[str], Target],
    *,
    user: str | None,
    flow: str | None,
    collection: str | None,
) -> ImportReport:
    with _flowise_chats(origin, run, flow, collection) as (shown, chats):
        # An installation goes on changing, so each look at it is an import of its own.
        run.id = secrets.token_hex(6)
        if user is not None:
            Intake(run, target_of(user)).take(chats)
            return run.report(shown)
        intakes: dict[str, Intake | None] = {}
        flows: dict[str, str] = {}
        for chat in chats:
            session = chat.session or chat.name
            try:
                if session not in intakes:
                    target = target_of(session)
                    intakes[session] = Intake(run, target) if run.admits(target) else None
            except InvalidInput as error:
                run.tally.skip("session whose id can't name a user", example=str(error))
                continue
            if flows.setdefault(session, chat.name) != chat.name:
                run.tally.note("Some session ids occur in several flows, and were joined. To part them, use --flow.")
            if intake := intakes[session]:
                intake.take([replace(chat, name=session)])
        return run.report(shown)


@contextmanager
def _flowise_chats(
    origin: Origin, run: Run, flow: str | None, collection: str | None
) -> Iterator[tuple[str, Iterable[Chat]]]:
    if installation.is_url(origin):
        run.formats["flowise"] = None
        yield redact(origin), installation.chats_at(str(origin), run.tally, flow=flow, collection=collection)
        return
    with _opened(origin, None, run) as (shown, exports):
        if not all(export.format.startswith("flowise") for export in exports):
            raise InvalidInput(f"{shown} is not from Flowise, so it has no sessions. Import it as one person's file.")
        chats = (chat for export in _in_turn(exports, run) for chat in export.chats())
        yield shown, installation.of_flow(chats, flow, run.tally)


@contextmanager
def _opened(origin: Origin, name: str | None, run: Run) -> Iterator[tuple[str, list[Export]]]:
    with ExitStack() as stack:
        if isinstance(origin, str | os.PathLike):
            if installation.is_url(origin):
                raise InvalidInput(f"{redact(origin)} is not a file. To read Flowise's database, use import_flowise.")
            path = Path(origin).expanduser()
            if not os.fspath(origin) or len(str(path)) > 4096 or "\0" in str(path):
                raise InvalidInput("The path to import is empty, too long or holds a NUL.")
            shown = name or str(path)
            files = _files_at(path, name, stack)
        elif hasattr(origin, "read") and not isinstance(origin, io.TextIOBase):
            shown = name or "The input"
            files = [sources.from_stream(origin, shown, stack)]
        else:
            raise InvalidInput(f"Import takes a path, or a file opened in binary mode, not {type(origin).__name__}.")
        yield shown, exports_in(files, shown, run.options, run.tally, stack)


def _files_at(path: Path, name: str | None, stack: ExitStack) -> list[sources.File]:
    file = sources.from_disk(path, name)
    if path.is_dir():
        return sources.in_folder(path)
    return [file] if path.is_file() else [sources.from_stream(stack.enter_context(file.opener()), file.name, stack)]


def _in_turn(exports: Sequence[Export], run: Run) -> Iterator[Export]:
    """Each export, with the run's progress following the bytes read."""
    total, done = max(1, sum(source.file.size for export in exports for source in export.sources)), 0
    files: list[sources.File] = []
    run.source_bytes = total
    run.fraction = lambda: min(1.0, (done + sum(file.position for file in files)) / total)
    for export in exports:
        done += sum(file.size for file in files)
        files = [source.file for source in export.sources]
        for file in files:
            file.position = 0
        run.formats[export.format] = None
        yield export


def _check_me(exports: Sequence[Export], me: str | None) -> None:
    """Refuse a misspelt name before anything is stored under the wrong person."""
    if me is None:
        return
    speakers: dict[str, None] = {}
    for export in exports:
        quiet = replace(export, sources=[source.quietly() for source in export.sources])
        for chat in () if export.format == backup.FORMAT else quiet.chats():
            for speaker in filter(None, (turn.speaker for turn in chat.turns)):
                if is_me(speaker, me):
                    return
                speakers[speaker] = None
    names = f"The speakers are {', '.join(list(speakers)[:20])}." if speakers else "It names no speakers."
    raise InvalidInput(f"Nobody in the export is called {me!r}. {names}")


def _restore_one(source: sources.Source, run: Run, owner: Owner, intake: Intake) -> None:
    owners = list(dict.fromkeys(backup.owners_in(source)))
    if len(owners) == 1 and owners[0].is_space != owner.is_space:
        whose = "a space's, and a user's own memory" if owners[0].is_space else "a user's own, and a space"
        raise InvalidInput(f"{source.file.name} is {whose} can't take it. Restore the file without naming either.")
    if len(owners) > 1:
        if owner not in owners:
            raise InvalidInput(
                f"{source.file.name} holds {len(owners)} users, and {owner.user!r} is not among them. "
                "To bring them all, restore the file without --user."
            )
        run.tally.skip("other user in the export", len(owners) - 1)
    for found, rows in backup.parts_of(source):
        if len(owners) == 1 or found == owner:
            intake.restore(rows)
