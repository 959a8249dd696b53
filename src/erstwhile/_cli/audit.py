"""`erstwhile audit`."""

from datetime import UTC, datetime, timedelta
from typing import Any

import click

from erstwhile._cli.common import counted, json_option, print_json, print_table, say, time_or_duration, with_memory
from erstwhile._memory import Memory
from erstwhile._ops.audit import EFFECTS, AuditEntry


@click.command()
@click.option("--key", metavar="ID", help="Only what this key did.")
@click.option("--user", "-u", help="Only this user, in any namespace. It also finds one who was erased.")
@click.option("--space", metavar="NAME", help="Only this space, as for --user.")
@click.option("--effect", type=click.Choice(EFFECTS))
@click.option("--target", metavar="ID", help="Only this conversation, message, fact, block, flow or key.")
@click.option("--since", type=time_or_duration, metavar="DURATION|TIME", help="Such as 7d, or 2024-02-19 (UTC).")
@click.option("--limit", type=int, default=100, show_default=True)
@click.option("--after", metavar="NEXT", help="Go on from an earlier page.")
@json_option
@with_memory
def audit(memory: Memory, since: datetime | timedelta | None, as_json: bool, **options: Any) -> None:
    """Show which key erased, exported, changed or added what through the server, the newest first."""
    found = memory.audit(since=_moment(since), **options)
    if as_json:
        print_json(found)
        return
    names = {key.id: f"{key.id} ({key.name})" for key in memory.list_keys() if key.name}
    rows = [
        (f"{e.at:%Y-%m-%d %H:%M:%S}", names.get(e.key, e.key), e.effect, e.action, e.namespace, *_details(e))
        for e in found
    ]
    columns = ("Time", "Key", "Effect", "Action", "Namespace", "User", "Space", "Target", "Result")
    print_table(columns, rows, empty="The audit record has no such entry.")
    if found.next:
        say(f"For older entries, add: --after {found.next}", err=True)


def _moment(since: datetime | timedelta | None) -> datetime | None:
    now = datetime.now(UTC)
    return now - min(since, timedelta(seconds=now.timestamp())) if isinstance(since, timedelta) else since


def _details(entry: AuditEntry) -> tuple[str | None, ...]:
    user = entry.user or (entry.user_digest and f"(digest {entry.user_digest[:12]})")
    space = entry.space or (entry.space_digest and f"(digest {entry.space_digest[:12]})")
    return user, space, entry.target, "failed" if entry.failed else counted(entry.counts)
