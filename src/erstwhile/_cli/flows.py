"""Managing the server's flows."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import IO, TYPE_CHECKING

import click

from erstwhile._cli.common import Command, counted, json_option, print_json, print_table, say, store_option
from erstwhile._memory import Memory
from erstwhile._runtime import runtime_of

if TYPE_CHECKING:
    from erstwhile._flows.registry import Flows

# Flows are imported inside each command, so that `erstwhile --help` does not wait for pydantic.


def _options(command: Command) -> Command:
    namespace = click.option(
        "--namespace", default="default", envvar="ERSTWHILE_NAMESPACE", help="The server's namespace."
    )
    return store_option(namespace(json_option(command)))


@contextmanager
def _opened(store: str | None, namespace: str) -> Iterator["Flows"]:
    from erstwhile._flows.registry import Flows

    with Memory(store, namespace=namespace, embedder=None, llm=None) as memory:
        stored = Flows(runtime_of(memory))
        with closing(stored.stores):
            yield stored


_inherit = click.option("--inherit", is_flag=True, help="Take over the people whom a deleted flow with this id left.")


@click.group()
def flows() -> None:
    """List, save, import and delete the server's flows."""


@flows.command("list")
@_options
def list_flows(store: str | None, namespace: str, as_json: bool) -> None:
    """List the flows."""
    with _opened(store, namespace) as stored:
        found = stored.all()
    if as_json:
        print_json([flow.model_dump(exclude={"warnings"}) for flow in found])
        return
    rows = [(f.id, f.memory.node.label, f.model.name, f.namespace, "yes" if f.access.public else "") for f in found]
    print_table(("Id", "Memory", "Model", "Namespace", "Public"), rows, empty="")


@flows.command("show")
@click.argument("id")
@_options
def show_flow(id: str, store: str | None, namespace: str, as_json: bool) -> None:
    """Print a flow as the JSON that `save` takes."""
    with _opened(store, namespace) as stored:
        flow = stored.get(id)
    say(json.dumps(flow.model_dump(exclude={"warnings"}), indent=None if as_json else 2))


@flows.command("save")
@click.argument("id")
@click.argument("file", type=click.File("rb"))
@_inherit
@_options
def save_flow(id: str, file: IO[bytes], inherit: bool, store: str | None, namespace: str, as_json: bool) -> None:
    """Create or replace a flow from a JSON file, or from standard input with `-`."""
    from erstwhile._flows.flow import Flow
    from erstwhile._inputs.validation import parse_json, validated
    from erstwhile._ops.save_flow import save_flow as save

    given = validated(Flow, parse_json(file.read(), "The file"))
    with _opened(store, namespace) as stored:
        flow = save(stored, id, given, inherit=inherit)
    if as_json:
        print_json(flow.model_dump())
        return
    say(f"Saved the flow {id}, with {flow.memory.node.label}, in the namespace {flow.namespace}.")
    for warning in flow.warnings:
        say(f"Warning: {warning}", err=True)


@flows.command("import")
@click.argument("id")
@click.argument("file", type=click.File("rb"))
@click.option("--replace", is_flag=True, help="Replace a flow with that id, but keep who may use it.")
@click.option("--dry-run", is_flag=True, help="Only say what would be imported.")
@_inherit
@_options
def import_flow(
    id: str,
    file: IO[bytes],
    replace: bool,
    dry_run: bool,
    inherit: bool,
    store: str | None,
    namespace: str,
    as_json: bool,
) -> None:
    """Make a flow of a chatflow that Flowise exported, and name each node that can't be run.

    Give the ID that it has in Flowise, which exports leave out.
    """
    from erstwhile._inputs.validation import parse_json
    from erstwhile._ops.save_flow import import_chatflow

    exported = parse_json(file.read(), "The file")
    with _opened(store, namespace) as stored:
        imported = import_chatflow(stored, id, exported, replace=replace, dry_run=dry_run, inherit=inherit)
    if as_json:
        print_json(imported.model_dump())
        return
    flow = imported.flow
    verb = "Would import" if dry_run else "Imported"
    say(f"{verb} the flow {id}, with {flow.memory.node.label}, in the namespace {flow.namespace}.")
    for node in imported.unsupported:
        say(f"Not run: {node.label} ({node.id}). {node.reason}")
    for note in (*imported.notes, *flow.warnings):
        say(f"Note: {note}")


@flows.command("delete")
@click.argument("id")
@click.option("--erase", is_flag=True, help="Erase its users too, in each store that it has used.")
@_options
def delete_flow(id: str, erase: bool, store: str | None, namespace: str, as_json: bool) -> None:
    """Delete a flow. Its users' memory stays, unless you erase it."""
    from erstwhile._flows.flow import DEFAULT_FLOW
    from erstwhile._ops.delete_flow import delete_flow as delete

    with _opened(store, namespace) as stored:
        erased = delete(stored, id, erase=erase)
    if as_json:
        print_json(erased)
        return
    say("The default flow is as it was at the start." if id == DEFAULT_FLOW else f"Deleted the flow {id}.")
    if erase:
        say(f"Erased {counted(asdict(erased)) or 'nothing'}.")


@flows.command("stores")
@_options
def list_stores(store: str | None, namespace: str, as_json: bool) -> None:
    """List the databases and Zep servers that flows have used. Erasing a user reaches each of them."""
    with _opened(store, namespace) as stored:
        used, current = stored.stores.used(), stored.all()
    found = [{"id": one.id, **asdict(one), "flows": [f.id for f in current if f.store == one]} for one in used]
    if as_json:
        print_json(found)
        return
    rows = [
        (one["id"], one["type"], json.dumps(one["options"]), one["namespace"], ", ".join(one["flows"])) for one in found
    ]
    print_table(("Id", "Memory", "Options", "Namespace", "Used by"), rows, empty="No flow has used a store of its own.")


@flows.command("release")
@click.argument("id")
@_options
def release_store(id: str, store: str | None, namespace: str, as_json: bool) -> None:
    """Stop reaching one of those stores, when it is gone for good. What it holds is not erased."""
    with _opened(store, namespace) as stored:
        stored.stores.release(id)
    print_json({"id": id}) if as_json else say(f"Released the store {id}. Erasure no longer reaches it.")
