"""Commands that look after a store: blocks, erasure, pruning, background work and checks."""

import signal
import threading
from dataclasses import asdict
from datetime import timedelta
from typing import Any

import click

from erstwhile._cli.common import (
    DURATION,
    called,
    catch_up,
    chosen_space,
    counted,
    json_option,
    print_json,
    print_table,
    say,
    space_option,
    user_option,
    when,
    whose,
    with_memory,
)
from erstwhile._memory import Memory
from erstwhile._ops import background
from erstwhile._plain import plain
from erstwhile._runtime import runtime_of
from erstwhile._types import Retention
from erstwhile._zones import zone_name


@click.command()
@click.argument("name", required=False)
@user_option
@space_option
@click.option("--set", "text", metavar="TEXT", help="Create or replace the block NAME.")
@click.option("--max-chars", type=int, help="With --set: the block's limit. Default: 2000.")
@click.option("--if-version", "version", type=int, help="With --set: only if the block is still at this version.")
@json_option
@with_memory
def blocks(memory: Memory, name: str | None, user: str, text: str | None, as_json: bool, **limits: int | None) -> None:
    """Show or set core blocks, the texts that are in every context."""
    if text is not None and name is None:
        raise click.UsageError('Name the block to set, as in: erstwhile blocks persona --set "You are patient."')
    if text is not None and name is not None:
        whose(memory, user).set_block(name, text, **limits)
    found = [block for block in whose(memory, user).blocks() if name in (None, block.name)]
    if as_json:
        print_json(found)
        return
    rows = [(block.name, block.version, f"{len(block.text)}/{block.max_chars}", block.text) for block in found]
    print_table(("Block", "Version", "Size", "Text"), rows, empty=f"No such block for {called(user)}.")


@click.command()
@user_option
@space_option
@click.option("--timezone", metavar="ZONE", help="Such as Europe/Berlin, or auto for that of the latest message.")
@click.option("--facts/--no-facts", default=None, help="Whether facts are drawn and shown.")
@click.option("--recall/--no-recall", default=None, help="Whether a context draws on other conversations.")
@json_option
@with_memory
def settings(memory: Memory, user: str, as_json: bool, **changes: Any) -> None:
    """Show or change a user's settings."""
    found = whose(memory, user).configure(**changes)
    if as_json:
        print_json(found)
        return
    now = runtime_of(whose(memory, user)).local_now()
    say(f"Facts: {'on' if found.facts else 'off'}\nRecall: {'on' if found.recall else 'off'}")
    say(f"Time zone: {found.timezone or f'auto, now {zone_name(now)}'}. It is {when(now)} there.")


@click.command()
@click.option("--user", "-u", help="Whose data.")
@space_option
@click.option("--message", metavar="ID")
@click.option("--conversation", "-c", metavar="ID")
@click.option("--fact", metavar="ID")
@click.option("--block", metavar="NAME")
@click.option("--all", "everything", is_flag=True, help="The user or the space, with all that is kept of them.")
@json_option
@with_memory
def forget(memory: Memory, user: str | None, everything: bool, as_json: bool, **named: str | None) -> None:
    """Erase something for good, with all that was derived from it."""
    chosen = {kind: id for kind, id in named.items() if id is not None}
    if len(chosen) + everything != 1:
        raise click.UsageError("Say what to erase with one of --message, --conversation, --fact, --block and --all.")
    space = chosen_space()
    if (user is None and space is None) or (everything and user is not None and space is not None):
        raise click.UsageError("Say whose data it is with --user or --space. --all takes only one of the two.")
    if everything:
        erased = memory.forget_user(user or "") if space is None else memory.forget_space(space)
    else:
        kind, id = chosen.popitem()
        erased = getattr(whose(memory, user), f"forget_{kind}")(id)
    if as_json:
        print_json(erased)
    else:
        say(f"Erased {counted(asdict(erased))}." if erased else "Nothing was erased: there is no such thing.")


@click.command()
@click.option("--user", "-u", help="Only this user. Default: everyone in the namespace.")
@click.option("--space", metavar="NAME", help="Only this space.")
@click.option("--max-age", type=DURATION, help="Erase messages that were said longer ago, such as 90d.")
@click.option("--max-messages", type=int, metavar="N", help="Keep only each user's last N messages.")
@click.option("--keep-facts", is_flag=True, help="Keep the facts of the messages that go.")
@click.option("--save", is_flag=True, help="Store this rule, for later runs and for the worker.")
@click.option("--dry-run", is_flag=True, help="Only report what would go.")
@json_option
@with_memory
def prune(
    memory: Memory,
    user: str | None,
    space: str | None,
    max_age: timedelta | None,
    max_messages: int | None,
    keep_facts: bool,
    save: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Expire old transcripts and merge duplicate facts. With no limit given, apply the stored rules."""
    if user is not None and space is not None:
        raise click.UsageError("Give --user or --space, not both.")
    limited = max_age is not None or max_messages is not None
    if keep_facts and not limited:
        raise click.UsageError("--keep-facts goes with --max-age or --max-messages.")
    if save and dry_run:
        raise click.UsageError("A dry run stores nothing. Leave out --save or --dry-run.")
    rule = Retention(max_age=max_age, max_messages=max_messages, keep_facts=keep_facts) if limited else None
    if save:
        owner = memory.space(space) if space is not None else memory if user is None else memory.user(user)
        owner.set_retention(rule)
        say("The rule is stored." if rule else "No limit was given, so the stored rule is removed.", err=True)
    report = memory.prune(rule, user=user, space=space, dry_run=dry_run)
    if as_json:
        print_json(plain(report) | {"dry_run": dry_run})
        return
    counts = {"messages": report.messages, "conversations": report.conversations, "duplicates": report.merged_facts}
    say(f"{'Would remove' if dry_run else 'Removed'} {counted(counts) or 'nothing'}.")


@click.command()
@click.option("--once", is_flag=True, help="Catch up, report and exit.")
@click.option("--retry-parked", is_flag=True, help="With --once: also try the jobs that kept failing.")
@click.option("--interval", type=DURATION, default="2s", show_default=True, help="How often to look for work.")
@json_option
@with_memory
def worker(memory: Memory, once: bool, retry_parked: bool, interval: timedelta, as_json: bool) -> None:
    """Embed, extract and summarise in the background, and apply the retention rules."""
    if not (once or retry_parked):
        stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        say("Working. Ctrl-C stops; nothing is lost.", err=True)
        background.work_until(stop, runtime_of(memory), interval=interval.total_seconds())
        return
    report = catch_up(memory, retry_parked=retry_parked)
    if as_json:
        print_json(report)
    else:
        done = counted({"messages": report.embedded, "jobs": report.jobs})
        say(f"Worked through {done}." if done else "Nothing was done." if report.failures else "Nothing was waiting.")
    if report.failures:
        raise SystemExit(1)


@click.command()
@click.option("--user", "-u", help="Only this user. Default: everyone in the namespace.")
@json_option
@with_memory
def usage(memory: Memory, user: str | None, as_json: bool) -> None:
    """Show each user's LLM calls and tokens, and the jobs that failed."""
    ids = [user] if user is not None else [each.id for each in runtime_of(memory).users()]
    found = [(id, memory.user(id).usage(), memory.user(id).failures()) for id in sorted(ids)]
    if as_json:
        print_json([{"user": id, **plain(used), "failures": failures} for id, used, failures in found])
        return
    rows = [(id, used.calls, used.prompt_tokens, used.completion_tokens) for id, used, _ in found if used.calls]
    print_table(("User", "Calls", "Prompt tokens", "Completion tokens"), rows, empty="No LLM calls have been made.")
    for failure in (failure for _, _, failures in found for failure in failures):
        say(f"{'Parked' if failure.parked else 'Failed'}: {failure.task} for {failure.user}: {failure.error}")


@click.command()
@json_option
@with_memory
def doctor(memory: Memory, as_json: bool) -> None:
    """Check the store and the models, and say how to mend what is wrong."""
    findings = memory.doctor()
    if as_json:
        print_json(findings)
    else:
        for finding in findings:
            say(f"{finding.level:<8} {finding.subject}: {finding.detail}")
    if any(finding.level == "failure" for finding in findings):
        raise SystemExit(1)
