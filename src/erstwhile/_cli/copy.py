"""`erstwhile copy`."""

import click

from erstwhile._cli.common import counted, json_option, print_json, progress_bar, say
from erstwhile.stores import copy_store, redact


@click.command()
@click.argument("stores", nargs=-1, metavar="FROM TO")
@click.option("--store", metavar="PATH|URL", help="Another way to give FROM.")
@json_option
def copy(stores: tuple[str, ...], store: str | None, as_json: bool) -> None:
    """Copy everything from one store to another, and verify it.

    FROM and TO are paths or URLs. Stop whatever writes to them first. If the copy is cut short, run it again and it
    resumes. It never mixes its data with other data in TO, and never changes FROM.
    """
    names = stores if store is None else (store, *stores)
    if len(names) != 2:  # Click's own complaint would quote the arguments, passwords and all.
        raise click.UsageError("Name two stores, as in: erstwhile copy memory.db postgresql://localhost/app")
    source, target = names
    with progress_bar("Listing") as update:
        copied = copy_store(
            source, target, progress=lambda stage, done, total: update(description=stage, completed=done, total=total)
        )
    if as_json:
        print_json(copied)
    elif not copied.rows:
        say(f"Nothing to copy: {redact(source)} is empty.")
    else:
        earlier = f" {copied.rows - copied.written:,} were there already." if copied.written < copied.rows else ""
        size = f"{copied.bytes / 1e6:,.1f} MB" if copied.bytes >= 1e5 else f"{copied.bytes / 1e3:.1f} kB"
        say(f"Copied {counted({'rows': copied.rows})} ({size}) to {redact(target)}, and verified them.{earlier}")
