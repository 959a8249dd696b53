"""Managing the server's API keys."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from erstwhile._cli.common import json_option, print_json, print_table, say, store_option, when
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
@store_option
@json_option
def create_key(name: str | None, namespace: str | None, user: str | None, store: str | None, as_json: bool) -> None:
    """Print a new key: an admin's, unless it is narrowed. From the first key on, the server asks for one."""
    with _stored_keys(store) as stored:
        key, secret = stored.create(name=name, namespace=namespace, user=user)
    if as_json:
        print_json(vars(key) | {"key": secret})
        return
    say(secret)
    say(f"Made the {key.scope} key {key.id}. Only its hash is stored, so keep it now.", err=True)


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
        (key.id, key.name, key.scope, key.namespace, key.user, when(key.created_at), key.revoked_at and "yes")
        for key in found
    ]
    columns = ("Id", "Name", "Scope", "Namespace", "User", "Made", "Revoked")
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
