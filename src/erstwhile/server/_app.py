"""Putting the server together."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Route

from erstwhile._errors import ErstwhileError
from erstwhile._flows.registry import Flows
from erstwhile._inputs import checks
from erstwhile._inputs.checks import MAX_NESTING
from erstwhile._inputs.validation import invalid
from erstwhile._memory import Memory
from erstwhile._runtime import runtime_of
from erstwhile.server._auditing import Auditor
from erstwhile.server._callers import Keys
from erstwhile.server._failures import Refusal
from erstwhile.server._gate import Gate
from erstwhile.server._metrics import Metrics
from erstwhile.server._routes import (
    admin,
    agents,
    chat,
    facts,
    flowise,
    flowise_messages,
    flows,
    messages,
    pages,
    proxy,
    recall,
    spaces,
    transfer,
    turns,
    users,
)
from erstwhile.server._routes.mcp import McpRoute
from erstwhile.server._service import Service
from erstwhile.server._wire import MAX_BODY_BYTES
from erstwhile.server._worker import working

_DESCRIPTION = f"""\
Memory for LLM applications. Once a key exists, send one as `Authorization: Bearer KEY`.

Ids of users, conversations, messages, facts and blocks may hold any character, so they are query parameters. \
An unknown query parameter or field is an error. Times are ISO 8601, and durations are seconds. \
A list gives `next`: pass it as `after` for the following page.

Errors are `{{"error": {{"code", "message"}}}}`, and have Flowise's shape under `/api/v1`. \
JSON may take {MAX_BODY_BYTES // 2**20} MiB, and be nested {MAX_NESTING} deep."""

_MODULES = (
    messages,
    recall,
    facts,
    chat,
    turns,
    users,
    spaces,
    agents,
    transfer,
    flows,
    proxy,
    flowise,
    flowise_messages,
    admin,
)
_ROUTERS = (*(module.routes for module in _MODULES), proxy.anthropic_routes, admin.probes, pages.routes)


def create_app(
    memory: Memory,
    *,
    require_keys: bool = False,
    admin_key: str | None = None,
    allowed_hosts: Sequence[str] = (),
    worker: bool = True,
) -> FastAPI:
    """The ASGI app that `erstwhile serve` runs. The caller keeps `memory`, and closes it.

    On loopback it needs no key until one exists, unless `require_keys` is set. `admin_key` works beside the stored
    keys. `allowed_hosts` are the names that it answers to behind a proxy; with any, it always needs keys.
    """
    if not isinstance(memory, Memory):
        raise checks.wrong("memory", memory, "a Memory")
    if isinstance(allowed_hosts, str):
        raise checks.wrong("allowed_hosts", allowed_hosts, "a list of names")
    keys, stored = Keys(memory, admin_key), Flows(runtime_of(memory))
    auditor = Auditor(stored.home, stored.stores)
    service = Service(memory=memory, keys=keys, flows=stored, auditor=auditor, metrics=Metrics(stored))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as running:
            running.callback(service.flows.stores.close)
            if worker:
                running.enter_context(working(service))
            yield

    app = FastAPI(
        title="Erstwhile",
        version=admin.VERSION,
        description=_DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPException: _refused, RequestValidationError: _refused},
        # FastAPI's own would record paths and queries, which hold ids. The gate makes each request's span.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    # `include_router` would build each route again, and make the first request wait for it.
    app.router.routes += [route for router in _ROUTERS for route in router.routes]
    app.router.routes.append(Route("/mcp", McpRoute()))
    app.state.service = service
    app.add_middleware(Gate, service=service, require_keys=require_keys, allowed_hosts=allowed_hosts)
    app.openapi = partial(_with_keys, app.openapi)  # type: ignore[method-assign]
    return app


async def _refused(request: Request, error: Exception) -> Response:
    """Raised again as ours, for the gate to answer."""
    if isinstance(error, RequestValidationError):
        raise invalid(error.errors())
    assert isinstance(error, HTTPException)
    # FastAPI wraps whatever is raised while it reads a body.
    if isinstance(error.__cause__, ErstwhileError | ClientDisconnect):
        raise error.__cause__
    ours = {404: "There is no such route. See /docs.", 405: "This route takes another method. See /docs."}
    detail = ours.get(error.status_code, f"{error.detail}.")
    raise Refusal(error.status_code, detail, error.headers)


def _with_keys(generate: Any) -> dict[str, Any]:
    """The gate checks keys, so FastAPI does not know of them."""
    document: dict[str, Any] = generate()
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}, {}]
    return document
