"""Commands that bring history in and take it out."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from erstwhile._cli.common import (
    INTERRUPTED,
    catch_up,
    chosen_space,
    counted,
    json_option,
    print_json,
    print_table,
    progress_bar,
    say,
    space_option,
    user_option,
    when,
    whose,
    with_memory,
)
from erstwhile._formats import detect, importer, installation, output
from erstwhile._formats.report import ImportProgress, ImportReport
from erstwhile._memory import Memory

# Past this, vectors take many minutes, and are left to the worker unless asked for.
_EMBED_AT_ONCE = 20_000
# Questions need a dry run first, which is only quick for a small file.
_ASK_UP_TO_BYTES = 20_000_000


def _columns(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as FIELD=HEADER, such as content=Nachricht.")
    return {field.strip(): header for field, _, header in (pair.partition("=") for pair in pairs)} or None


@click.command("import")
@click.argument("source")
@user_option
@space_option
@click.option("--dry-run", is_flag=True, help="Only report what would be added.")
@click.option("--redo", is_flag=True, help="First take out what earlier imports of this same file brought.")
@click.option("--replaces", metavar="ID", help="First take out the import with this id.")
@click.option("--restore-erased", is_flag=True, help="Also bring back users who were erased from this store.")
@click.option("--me", metavar="NAME", help="In a chat between people, the speaker who is this user.")
@click.option("--day-first/--month-first", default=None, help="How to read a date such as 03/04/2025.")
@click.option("--timezone", metavar="ZONE", help="Of times without one, such as Europe/Brussels. Default: UTC.")
@click.option("--column", "columns", metavar="FIELD=HEADER", multiple=True, callback=_columns, help="Map a column.")
@click.option("--encoding", metavar="NAME", help="Such as cp1250. Default: by content.")
@click.option("--format", metavar="NAME", help=f"Default: by content. One of {', '.join(detect.FORMATS)}.")
@click.option("--user-per-session", is_flag=True, help="Flowise: make each session a user of the namespace.")
@click.option("--flow", metavar="ID", help="Flowise: only this flow.")
@click.option("--collection", metavar="NAME", help="Flowise: only this MongoDB collection.")
@click.option(
    "--embed/--no-embed", default=None, help=f"Also read facts and embed. Default: up to {_EMBED_AT_ONCE:,} messages."
)
@json_option
@with_memory
def import_(memory: Memory, source: str, embed: bool | None, as_json: bool, **options: Any) -> None:
    """Add the chats in a file, folder or zip, or in a Flowise database.

    Reads the exports of assistants and messengers, CSV, plain JSON and Erstwhile's own export; --format lists them.
    With - as SOURCE, reads standard input. Running it again adds only what is new. To change the options of an
    earlier import, add --redo.
    """
    try:
        start = _importer(memory, source, options, may_ask=not as_json)
        with progress_bar("Importing", 1) as update:
            report = start(lambda progress: update(completed=_fraction(progress)))
    except KeyboardInterrupt:
        say("Interrupted. What was imported is kept; run the same command again to resume.", err=True)
        raise SystemExit(INTERRUPTED) from None
    if as_json:
        print_json(report)
    else:
        _describe(report)
    if not report.dry_run:
        _embed(memory, report, embed)


def _importer(
    memory: Memory, source: str, options: dict[str, Any], *, may_ask: bool
) -> Callable[[Callable[[ImportProgress], None]], ImportReport]:
    """The library call that these options ask for."""
    user, dry_run, per_session = options.pop("user"), options.pop("dry_run"), options.pop("user_per_session")
    run = {"dry_run": dry_run, "restore_erased": options.pop("restore_erased")}
    flowise = {name: options.pop(name) for name in ("flow", "collection")}
    origin = sys.stdin.buffer if source == "-" else source
    if per_session or any(flowise.values()) or installation.is_url(source):
        if chosen_space() is not None:
            raise click.UsageError("A Flowise installation is imported for users. Leave out --space.")
        if per_session and _is_on_command_line("user"):
            raise click.UsageError("Give --user or --user-per-session, not both.")
        if options.pop("redo") or any(value is not None for value in options.values()):
            raise click.UsageError(
                "Of the options for files, a Flowise installation takes only --dry-run and --restore-erased."
            )
        owner = None if per_session else user
        return lambda progress: memory.import_flowise(origin, user=owner, progress=progress, **run, **flowise)
    replacing = options["redo"] or options["replaces"]
    if not (_names_someone() or replacing) and source != "-" and importer.is_own_export(source):
        return lambda progress: memory.restore(source, progress=progress, **run)
    if may_ask and not dry_run and _can_ask_about(source):
        _ask(whose(memory, user).import_file(source, dry_run=True, **options), options)
    return lambda progress: whose(memory, user).import_file(origin, progress=progress, **run, **options)


def _names_someone() -> bool:
    return _is_on_command_line("user") or chosen_space() is not None


def _is_on_command_line(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) is ParameterSource.COMMANDLINE


def _can_ask_about(source: str) -> bool:
    on_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    return on_terminal and Path(source).is_file() and Path(source).stat().st_size <= _ASK_UP_TO_BYTES


def _ask(planned: ImportReport, options: dict[str, Any]) -> None:
    if planned.messages and "day_first" in planned.assumed:
        say(planned.assumed["day_first"].rpartition(" If the ")[0])
        options["day_first"] = click.prompt("Which comes first", type=click.Choice(["day", "month"])) == "day"
    if planned.messages and "me" in planned.assumed:
        for number, speaker in enumerate(planned.speakers, 1):
            say(f"{number:>3}. {speaker}")
        choice = click.prompt(
            "Which is the user (0 for none)", type=click.IntRange(0, len(planned.speakers)), default=0
        )
        options["me"] = planned.speakers[choice - 1] if choice else None


def _fraction(progress: ImportProgress) -> float:
    """With no size to go by, the bar still moves, ever more slowly."""
    return progress.read / (progress.read + 10_000) if progress.fraction is None else progress.fraction


def _describe(report: ImportReport) -> None:
    verb = "Would add" if report.dry_run else "Added"
    places = counted({"new conversations": report.conversations, "existing conversations": report.extended})
    users = f" of {report.users:,} users" if report.users > 1 else ""
    added = f"{counted({'messages': report.messages})} to {places}{users}" if report.messages else "no messages"
    if report.replaced:
        taken = "Would take" if report.dry_run else "Took"
        say(f"{taken} out {counted({'messages': report.replaced})} of an earlier import.")
    say(f"{verb} {added} (read as {', '.join(report.formats)}).")
    left_out = {
        "already stored": report.existing,
        "erased since an earlier import": report.erased,
        "changed in the source since an earlier import": report.changed,
        **report.skipped,
    }
    if any(left_out.values()):
        say("Left out:")
    for reason, count in left_out.items():
        if count:
            say(f"{count:>9,}  {reason}")
    for sentence in report.assumed.values():
        say(f"Assumed: {sentence}")
    for note in report.notes:
        say(f"Note: {note}")
    if named := report.erased_users:
        say(f"Erased users: {', '.join(named[:20])}{', …' * (len(named) > 20)}")
    if report.id:
        say(f"The import's id is {report.id}. `erstwhile imports undo` takes it.")


def _embed(memory: Memory, report: ImportReport, wanted: bool | None) -> None:
    later = "The messages can be found by words. For facts and search by meaning, run `erstwhile worker --once`."
    count = report.messages + report.existing
    if wanted is False or (wanted is None and count > _EMBED_AT_ONCE):
        say(later, err=True)
        return
    try:
        catch_up(memory, messages=report.messages or None)
    except KeyboardInterrupt:
        say(f"Interrupted. {later}", err=True)
        raise SystemExit(INTERRUPTED) from None


@click.group()
def imports() -> None:
    """List a user's imports, and undo one."""


@imports.command("list")
@user_option
@space_option
@json_option
@with_memory
def list_imports(memory: Memory, user: str, as_json: bool) -> None:
    """List the imports of which something is still stored, the newest first."""
    found = whose(memory, user).imports()
    if as_json:
        print_json(found)
        return
    rows = [(one.id, when(one.at), one.messages, one.conversations, one.title or one.conversation) for one in found]
    columns = ("Id", "Imported", "Messages", "Conversations", "Begins with")
    print_table(columns, rows, empty=f"Nothing of {user}'s came from an import.")


@imports.command("undo")
@click.argument("id")
@user_option
@space_option
@click.option("--all-users", is_flag=True, help="For an import that made each Flowise session a user.")
@json_option
@with_memory
def undo_import(memory: Memory, id: str, user: str, all_users: bool, as_json: bool) -> None:
    """Remove what an import added, and all that was derived from it. The file can be imported again."""
    if all_users and _names_someone():
        raise click.UsageError("Give --user or --all-users, not both.")
    erased = (memory if all_users else whose(memory, user)).undo_import(id)
    if as_json:
        print_json(erased)
    elif erased:
        say(f"Removed {counted(asdict(erased))}.")
    else:
        lacking = "No user has anything" if all_users else f"The user {user} has nothing"
        raise click.ClickException(
            f"{lacking} from the import {id}. Check the id and --user with `erstwhile imports list`."
        )


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """So that the unfinished file, which holds personal data, is removed."""
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@click.command()
@click.argument("file", default="-")
@user_option
@space_option
@click.option("--all", "everything", is_flag=True, help="Every user of every namespace.")
@click.option("--conversation", "-c", help="Only this conversation.")
@click.option("--format", type=click.Choice(output.FORMATS), help="Default: by the name of FILE.")
@json_option
@with_memory
def export(memory: Memory, file: str, user: str, everything: bool, as_json: bool, **options: str | None) -> None:
    """Write a user or a whole store as JSON Lines, which `import` restores.

    One conversation can be written as OpenAI messages (.json), Markdown (.md) or CSV. With no FILE, writes to
    standard output.
    """
    destination = sys.stdout.buffer if file == "-" else file
    narrowed = options["conversation"] or options["format"] not in (None, "jsonl") or _names_someone()
    if everything and narrowed:
        raise click.UsageError(
            "--all writes the whole store as jsonl. Leave out --user, --space, --conversation and --format."
        )
    with _unwinding_on_sigterm():
        report = memory.export(destination) if everything else whose(memory, user).export(destination, **options)
    if file == "-":
        sys.stdout.buffer.flush()
        return
    if as_json:
        print_json(report)
    else:
        say(f"Wrote {counted({'users': report.users, 'messages': report.messages}) or 'no messages'} to {file}.")
