"""Running the server, and managing its keys and flows."""

import json
import logging
import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

import click

from erstwhile._cli.common import json_option, print_json, print_table, say, store_option, when, with_memory
from erstwhile._errors import InvalidInput
from erstwhile._facade.memory import Memory

DEFAULT_PORT = 8420
_SHUTDOWN_SECONDS = 15
_ADMIN_KEY = "ERSTWHILE_ADMIN_KEY"

_namespace_option = click.option(
    "--namespace", default="default", envvar="ERSTWHILE_NAMESPACE", help="The server's namespace."
)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs keys.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0: any free one.")
@click.option("--open", "open_browser", is_flag=True, help="Open the web app in a browser.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name to answer to behind a proxy. Needs keys.")
@click.option("--no-worker", is_flag=True, help="Leave background work to another server.")
@click.option("--access-log", is_flag=True, help="Log each request's route, status and time; never ids or text.")
@with_memory
def serve(
    memory: Memory,
    host: str,
    port: int,
    open_browser: bool,
    allow_host: Sequence[str],
    no_worker: bool,
    access_log: bool,
) -> None:
    """Serve the web app, the REST API, Flowise's API, the OpenAI proxy and MCP."""
    if access_log:
        _log_requests()
    run_server(memory, host=host, port=port, open_browser=open_browser, allowed_hosts=allow_host, worker=not no_worker)


def run_server(
    memory: Memory,
    *,
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    open_browser: bool = False,
    allowed_hosts: Sequence[str] = (),
    worker: bool = True,
) -> None:
    """Returns after Ctrl-C or SIGTERM, once the requests in progress have ended."""
    import uvicorn

    from erstwhile.server import create_app
    from erstwhile.server._gate import is_loopback
    from erstwhile.server._keys import Keys

    admin_key, exposed = os.environ.get(_ADMIN_KEY, "").strip() or None, not is_loopback(host)
    if (exposed or allowed_hosts) and not Keys(memory, admin_key).exist():
        raise InvalidInput(
            f"Others could reach this server, so it needs a key. Run `erstwhile keys create`, or set {_ADMIN_KEY}."
        )
    app = create_app(memory, require_keys=exposed, admin_key=admin_key, allowed_hosts=allowed_hosts, worker=worker)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    with _listen(host, port) as listener:
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        url = f"http://{shown}:{listener.getsockname()[1]}"
        say(f"Erstwhile is at {url} (API reference: {url}/docs). Ctrl-C stops it.")
        if open_browser:
            # On a thread, since a browser in the terminal would wait for a server that is waiting for it.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        # Uvicorn raises the signal again when it has stopped. As an exception, that lets the store be closed.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InvalidInput(f"Can't listen on {host}:{port} ({reason}). Choose another --port or --host.") from None
    # Connections inherit it. Without it, each response would wait for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _log_requests() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.addFilter(lambda record: record.levelno == logging.INFO)
    log = logging.getLogger("erstwhile.server")
    log.addHandler(handler)
    log.setLevel(logging.INFO)


def _opened(store: str | None, namespace: str = "default") -> Memory:
    return Memory(store, namespace=namespace, embedder=None, llm=None)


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
    from erstwhile.server._keys import Keys

    with _opened(store) as memory:
        namespace = memory.namespace if user is not None and namespace is None else namespace
        key, secret = Keys(memory).create(name=name, namespace=namespace, user=user)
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
    from erstwhile.server._keys import Keys

    with _opened(store) as memory:
        found = Keys(memory).all()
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
    from erstwhile.server._keys import Keys

    with _opened(store) as memory:
        key = Keys(memory).revoke(id)
    print_json(key) if as_json else say(f"Revoked the key {key.id}.")


@click.group()
def flows() -> None:
    """List, save, import and delete the server's flows."""


@flows.command("list")
@store_option
@_namespace_option
@json_option
def list_flows(store: str | None, namespace: str, as_json: bool) -> None:
    """List the flows."""
    from erstwhile.server._flows import Flows

    with _opened(store, namespace) as memory:
        found = Flows(memory).all()
    if as_json:
        print_json([flow.model_dump(exclude={"warnings"}) for flow in found])
        return
    rows = [(f.id, f.memory.node.label, f.model.name, f.namespace, "yes" if f.access.public else "") for f in found]
    print_table(("Id", "Memory", "Model", "Namespace", "Public"), rows, empty="")


@flows.command("show")
@click.argument("id")
@store_option
@_namespace_option
@json_option
def show_flow(id: str, store: str | None, namespace: str, as_json: bool) -> None:
    """Print a flow as the JSON that `save` takes."""
    from erstwhile.server._flows import Flows

    with _opened(store, namespace) as memory:
        flow = Flows(memory).get(id)
    say(json.dumps(flow.model_dump(exclude={"warnings"}), indent=None if as_json else 2))


@flows.command("save")
@click.argument("id")
@click.argument("file", type=click.File("rb"))
@store_option
@_namespace_option
@json_option
def save_flow(id: str, file: IO[bytes], store: str | None, namespace: str, as_json: bool) -> None:
    """Create or replace a flow from a JSON file, or from standard input with `-`."""
    from erstwhile.server._flow import Flow
    from erstwhile.server._flows import Flows, with_warnings
    from erstwhile.server._wire import parse_json, validated

    given = validated(Flow, parse_json(file.read(), "The file"))
    with _opened(store, namespace) as memory:
        flow = with_warnings(Flows(memory).put(id, given))
    print_json(flow.model_dump()) if as_json else say(f"Saved the flow {id}, with {flow.memory.node.label}.")
    for warning in flow.warnings:
        say(f"Warning: {warning}", err=True)


@flows.command("import")
@click.argument("file", type=click.File("rb"))
@click.option(
    "--id", required=True, help="The flow's id. Give the one that it has in Flowise, which exports leave out."
)
@click.option("--replace", is_flag=True, help="Replace a flow with that id, but keep who may use it.")
@click.option("--dry-run", is_flag=True, help="Only say what would be imported.")
@store_option
@_namespace_option
@json_option
def import_flow(
    file: IO[bytes], id: str, replace: bool, dry_run: bool, store: str | None, namespace: str, as_json: bool
) -> None:
    """Make a flow of a chatflow that Flowise exported, and name each node that can't be run."""
    from erstwhile.server._chatflow import import_chatflow
    from erstwhile.server._flows import Flows
    from erstwhile.server._wire import parse_json

    exported = parse_json(file.read(), "The file")
    with _opened(store, namespace) as memory:
        imported = import_chatflow(Flows(memory), id, exported, replace=replace, dry_run=dry_run)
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
@store_option
@_namespace_option
def delete_flow(id: str, store: str | None, namespace: str) -> None:
    """Delete a flow. Its users' memory stays."""
    from erstwhile.server._flow import DEFAULT_FLOW
    from erstwhile.server._flows import Flows

    with _opened(store, namespace) as memory:
        stored = Flows(memory)
        if not stored.is_stored(id):
            stored.get(id)  # Raises NotFound for any but the default.
        stored.delete(id)
    say("The default flow is as it was at the start." if id == DEFAULT_FLOW else f"Deleted the flow {id}.")
