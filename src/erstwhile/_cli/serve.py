"""Running the server."""

import logging
import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

import click

from erstwhile._cli import show_warnings
from erstwhile._cli.common import say, with_memory
from erstwhile._cli.processes import Processes
from erstwhile._errors import InvalidInput
from erstwhile._memory import Memory
from erstwhile._runtime import runtime_of
from erstwhile.stores import InMemoryStore

if TYPE_CHECKING:
    import uvicorn
    from fastapi import FastAPI

DEFAULT_PORT = 8420
_SHUTDOWN_SECONDS = 15
_ADMIN_KEY = "ERSTWHILE_ADMIN_KEY"


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs keys.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0: any free one.")
@click.option("--open", "open_browser", is_flag=True, help="Open the web app in a browser.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name to answer to behind a proxy. Needs keys.")
@click.option("--workers", type=click.IntRange(1, 256), default=1, show_default=True, help="Processes that answer.")
@click.option("--no-worker", is_flag=True, help="Leave background work to another server.")
@click.option("--access-log", is_flag=True, help="Log each request's route, status and time; never ids or text.")
@click.option("--audit-log", is_flag=True, help="Log each entry of the audit record, as JSON.")
@with_memory
def serve(
    memory: Memory, allow_host: Sequence[str], no_worker: bool, access_log: bool, audit_log: bool, **options: Any
) -> None:
    """Serve the web app, the REST API, Flowise's API, the OpenAI proxy and MCP."""
    if options["workers"] > 1 and isinstance(runtime_of(memory).journal.store, InMemoryStore):
        raise InvalidInput(
            "Processes can't share a store in memory. Name a file or a database, or leave out --workers."
        )
    logs = ["erstwhile.server"] * access_log + ["erstwhile.audit"] * audit_log
    given = click.get_current_context().params
    opening = {name: given[name] for name in ("store", "namespace", "embedder")} | {"token_counter": given["tokenizer"]}
    run_server(memory, allowed_hosts=allow_host, worker=not no_worker, logs=logs, opening=opening, **options)


def run_server(
    memory: Memory,
    *,
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    open_browser: bool = False,
    allowed_hosts: Sequence[str] = (),
    worker: bool = True,
    logs: Sequence[str] = (),
    workers: int = 1,
    opening: Mapping[str, Any] | None = None,
) -> None:
    """Returns after Ctrl-C or SIGTERM, once the requests in progress have ended.

    This process is the first of the `workers`, and the only one that does background work. The others open their own
    Memory, with the arguments in `opening`.
    """
    from erstwhile.server import create_app
    from erstwhile.server._callers import Keys
    from erstwhile.server._gate import is_loopback

    admin_key, exposed = os.environ.get(_ADMIN_KEY, "").strip() or None, not is_loopback(host)
    if (exposed or allowed_hosts) and not Keys(memory, admin_key).exist():
        raise InvalidInput(
            f"Others could reach this server, so it needs a key. Run `erstwhile keys create`, or set {_ADMIN_KEY}."
        )
    access: dict[str, Any] = {"require_keys": exposed, "admin_key": admin_key, "allowed_hosts": allowed_hosts}
    app = create_app(memory, worker=worker, **access)
    siblings = app.state.service.siblings
    siblings.number = 0 if workers > 1 else None
    with _listen(host, port) as listener:
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        url = f"http://{shown}:{listener.getsockname()[1]}"
        say(f"Erstwhile is at {url} (API reference: {url}/docs). Ctrl-C stops it.")
        if open_browser:
            # On a thread, since a browser in the terminal would wait for a server that is waiting for it.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        others = Processes(partial(_run_another, opening or {}, access, logs, listener), siblings.lead)
        with others.running(range(1, workers), grace=_SHUTDOWN_SECONDS):
            _run(_server(app, logs, on_shutdown=others.stop), listener)


def _run_another(
    opening: Mapping[str, Any],
    access: Mapping[str, Any],
    logs: Sequence[str],
    listener: socket.socket,
    number: int,
    asking: Connection,
    asked: Connection,
) -> None:
    # A terminal sends Ctrl-C to every process. One that is still starting waits for the first to end it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from erstwhile.server import create_app

    show_warnings()
    with Memory(**opening) as memory:
        server = _server(app := create_app(memory, worker=False, **access), logs)
        app.state.service.siblings.follow(number, asking, asked, on_end=lambda: setattr(server, "should_exit", True))
        asking.send(None)
        _run(server, listener)


def _server(app: "FastAPI", logs: Sequence[str], on_shutdown: Callable[[], object] = lambda: None) -> "uvicorn.Server":
    import uvicorn

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            on_shutdown()
            await super().shutdown(sockets)

    for name in logs:
        _show_log(name)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return Server(config)


def _run(server: "uvicorn.Server", listener: socket.socket) -> None:
    # Uvicorn raises the signal again when it has stopped. As an exception, that lets the store be closed.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server.run([listener])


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


def _show_log(name: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.addFilter(lambda record: record.levelno == logging.INFO)
    log = logging.getLogger(name)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
