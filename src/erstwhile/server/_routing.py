"""Routers that read a request strictly, and within limits."""

from collections.abc import Callable, Coroutine, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request, Response, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.datastructures import MutableHeaders, QueryParams

from erstwhile._errors import InvalidInput
from erstwhile._inputs.validation import parse_json
from erstwhile.server._auditing import note_request, note_response
from erstwhile.server._service import visit_of
from erstwhile.server._wire import Error, read_body

ALSO_STREAMS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}


def router(tag: str, prefix: str = "/v1", *, error: type[BaseModel] | None = Error, ours: bool = True) -> APIRouter:
    """Clients of an API that is not `ours` may send query parameters that mean nothing here."""
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=_ExactRoute,
        dependencies=[Depends(refuse_unknown_parameters), Depends(_refuse_repeated_parameters)] if ours else [],
        responses={
            "4XX": {"description": "The request can't be carried out as it is", "model": error},
            "5XX": {"description": "A store (503) or model (502) is down", "model": error},
        },
        generate_unique_id_function=lambda route: route.name,
    )


def documented_body(schema: Mapping[str, Any], media_type: str = "application/json") -> dict[str, Any]:
    """OpenAPI for a route that reads its body itself."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


async def refuse_unknown_parameters(request: Request) -> None:
    """A mistyped `user`, if it were ignored, would widen a retention rule or an erasure to everyone."""
    known = request.scope["route"].query_names
    if unknown := request.query_params.keys() - known:
        remedy = f"Use: {', '.join(sorted(known))}." if known else "This route takes none."
        raise InvalidInput(f"{min(unknown)[:60]!r} is no query parameter here. {remedy}")


async def _refuse_repeated_parameters(request: Request) -> None:
    if len(request.query_params.multi_items()) > len(request.query_params):
        raise InvalidInput("A query parameter is given twice. Give each once.")


class _ExactRequest(Request):
    _raw: bytes | None = None

    @cached_property
    def query_params(self) -> QueryParams:
        """Starlette's own puts U+FFFD for what it can't decode, so that different ids would name one user."""
        try:
            query = self.scope["query_string"].decode()
            return QueryParams(parse_qsl(query, keep_blank_values=True, errors="surrogatepass"))
        except UnicodeDecodeError:
            raise InvalidInput("The query is not UTF-8. Percent-encode each value as UTF-8.") from None

    async def body(self) -> bytes:
        if self._raw is None:
            self._raw = await read_body(self)
        return self._raw

    async def json(self) -> Any:
        return parse_json(await self.body())


class _ExactRoute(APIRoute):
    """FastAPI's documented way to give routes another kind of request."""

    @cached_property
    def query_names(self) -> set[str]:
        return {field.alias for field in get_flat_params(self.dependant) if isinstance(field.field_info, params.Query)}

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_exactly(request: Request) -> Response:
            if self.body_field:
                # `curl -d` calls its JSON a form.
                MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            request, caller = _ExactRequest(request.scope, request.receive), visit_of(request).caller
            if caller is None:
                return await handle(request)
            note_request(caller.deed, {name: request.query_params.get(name) for name in self.query_names})
            response = await handle(request)
            note_response(caller.deed, request, response, self.response_model)
            return response

        return handle_exactly
