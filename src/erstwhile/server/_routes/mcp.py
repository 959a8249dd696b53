"""The MCP tools over HTTP, behind the same keys as the rest."""

from functools import partial
from importlib import import_module

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from erstwhile._errors import InvalidInput
from erstwhile._seat import Seat
from erstwhile._user import User
from erstwhile.server import _scope
from erstwhile.server._scope import header_text
from erstwhile.server._service import caller_of, visit_of


class McpRoute:
    """The user comes from the key, or from a header in the client's configuration; never from a tool's argument."""

    path_format = "/mcp"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["route"] = self  # As FastAPI's routes do, for the log, the metrics and the span.
        # The SDK is an extra, and takes a second to import.
        tools = await run_in_threadpool(import_module, "erstwhile._mcp")
        request = Request(scope)
        user, caller = await run_in_threadpool(_user, request), caller_of(request)
        run = partial(visit_of(request).service.auditor.run_tool, caller)
        await tools.serve_http(user, scope, receive, send, run=run, read_only=caller.read_only)


def _user(request: Request) -> User:
    caller, headers = caller_of(request), request.headers
    user = caller.chosen_user(header_text(headers.get("x-erstwhile-user")))
    if user is None:
        raise InvalidInput("Say whose memory this is: use a user's key, or send the header X-Erstwhile-User.")
    service = visit_of(request).service
    person = _scope.Scope(service=service, caller=caller, user_id=user, flow_id=headers.get("x-erstwhile-flow")).user()
    space = header_text(headers.get("x-erstwhile-space"))
    return person if space is None else Seat(person, reads=[space], writes=space)
