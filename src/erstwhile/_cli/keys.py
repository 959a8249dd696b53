"""Managing the server's API keys."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from typing import Any

import click

from erstwhile._cli.common import json_option, print_json, print_table, say, store_option, time_or_duration, when
from erstwhile._memory import Memory
from erstwhile._ops.api_keys import ApiKeys
from erstwhile._runtime import runtime_of


@contextmanager
def _stored_keys(store: str | None) -> Iterator[ApiKeys]:
    with Memory(store, embedder=None, llm=None) as memory:
        yield ApiKeys(runtime_of(memory))


@click.group()
def keys() -> None:
    """Create, list and revoke the server's API keys."""


@keys.command("create")
@click.option("--name", help="What it is for.")
@click.option("--namespace", help="Reach only this namespace and those below it.")
@click.option("--user", "-u", help="Reach only this user, in --namespace or the default one.")
@click.option("--read-only", is_flag=True, help="Read, search and export, but change nothing.")
@click.option("--expires", type=time_or_duration, metavar="DURATION|TIME", help="Such as 30d, or 2030-01-31 (UTC).")
@store_option
@json_option
def create_key(store: str | None, as_json: bool, **options: Any) -> None:
    """Print a new key: an admin's, unless it is narrowed. From the first key on, the server asks for one."""
    with _stored_keys(store) as stored:
        key, secret = stored.create(**options)
    if as_json:
        print_json(vars(key) | {"key": secret})
        return
    say(secret)
    kind = f"read-only {key.scope}" if key.read_only else key.scope
    ending = f", which expires at {key.expires_at.isoformat(timespec='seconds')}" if key.expires_at else ""
    say(f"Made the {kind} key {key.id}{ending}. Only its hash is stored, so keep it now.", err=True)


@keys.command("list")
@store_option
@json_option
def list_keys(store: str | None, as_json: bool) -> None:
    """List the keys, without their secrets."""
    with _stored_keys(store) as stored:
        found = stored.all()
    if as_json:
        print_json(found)
        return
    rows = [
        (
            *(key.id, key.name, key.scope, key.namespace, key.user, "read" if key.read_only else "read, write"),
            *(when(key.created_at), key.expires_at and when(key.expires_at.astimezone(UTC)), stored.state(key)),
        )
        for key in found
    ]
    columns = ("Id", "Name", "Scope", "Namespace", "User", "May", "Made", "Expires", "State")
    print_table(columns, rows, empty="There are no keys, so the server is open on loopback and runs nowhere else.")


@keys.command("revoke")
@click.argument("id")
@store_option
@json_option
def revoke_key(id: str, store: str | None, as_json: bool) -> None:
    """Revoke a key, at once and on every server of the store."""
    with _stored_keys(store) as stored:
        key = stored.revoke(id)
    print_json(key) if as_json else say(f"Revoked the key {key.id}.")
