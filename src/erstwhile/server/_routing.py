"""Routes that read a request strictly, and within limits."""

from collections.abc import Callable, Coroutine, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from fastapi import APIRouter
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from erstwhile._errors import InvalidInput
from erstwhile._inputs.validation import parse_json
from erstwhile.server._wire import Error, read_body

Schema = Mapping[str, Any]
Dependency = TypeVar("Dependency", bound=Callable[..., Any])

ALSO_STREAMS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}

_READ_BY_HAND: dict[object, Mapping[str, Schema]] = {}


def reads(**parameters: Schema) -> Callable[[Dependency], Dependency]:
    """Declares the query parameters that a dependency takes from the request itself.

    FastAPI spends about 0.1 ms on each one that is declared to it, sent or not, and most routes have these.
    """

    def declare(dependency: Dependency) -> Dependency:
        _READ_BY_HAND[dependency] = parameters
        return dependency

    return declare


def router(tag: str, prefix: str = "/v1", *, error: type[BaseModel] | None = Error, ours: bool = True) -> APIRouter:
    """Clients of an API that is not `ours` may send query parameters that mean nothing here, except with DELETE."""
    described = {"4XX": "The request can't be carried out as it is", "5XX": "A store (503) or model (502) is down"}
    responses: dict[int | str, dict[str, Any]] = {
        status: {"description": text} | ({"model": error} if error else {}) for status, text in described.items()
    }
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=_Route if ours else _TolerantRoute,
        responses=responses,
        generate_unique_id_function=lambda route: route.name,
    )


def documented_body(schema: Schema, media_type: str = "application/json") -> dict[str, Any]:
    """OpenAPI for a route that reads its body itself."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


class _StrictRequest(Request):
    """Two different ids never decode to the same text, and a body is JSON whatever its Content-Type says."""

    raw = b""
    parsed: Any = None

    @property
    def query_params(self) -> QueryParams:
        if not hasattr(self, "_query_params"):
            try:
                query = self.scope["query_string"].decode()
                self._query_params = QueryParams(parse_qsl(query, keep_blank_values=True, errors="surrogatepass"))
            except UnicodeDecodeError:
                raise InvalidInput("The query is not UTF-8. Percent-encode each value as UTF-8.") from None
        return self._query_params

    async def body(self) -> bytes:
        return self.raw

    async def json(self) -> Any:
        return self.parsed


class _Route(APIRoute):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if by_hand := _read_by_hand(self.dependant):
            parameters = [
                {"name": name, "in": "query", "required": False, "schema": schema} for name, schema in by_hand.items()
            ]
            self.openapi_extra = {**(self.openapi_extra or {}), "parameters": parameters}

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, takes_json, template = super().get_route_handler(), self.body_field is not None, self.path_format
        known = {field.alias for found in _within(self.dependant) for field in found.query_params}
        known |= _read_by_hand(self.dependant).keys()

        async def strictly(request: Request) -> Response:
            scope = request.scope
            scope["erstwhile.route"] = template
            if takes_json:
                others = [header for header in scope["headers"] if header[0] != b"content-type"]
                scope["headers"] = [*others, (b"content-type", b"application/json")]
            strict = _StrictRequest(scope, request.receive)
            self._check_query(strict, known)
            if takes_json:
                strict.raw = await read_body(strict)
                strict.parsed = parse_json(strict.raw) if strict.raw else None
            return await handle(strict)

        return strictly

    def _check_query(self, request: Request, known: set[str]) -> None:
        """A mistyped `user`, if it were ignored, would widen a retention rule or an erasure to everyone."""
        _refuse_unknown(request, known)
        if len(request.query_params.multi_items()) > len(request.query_params):
            raise InvalidInput("A query parameter is given twice. Give each once.")


class _TolerantRoute(_Route):
    def _check_query(self, request: Request, known: set[str]) -> None:
        if request.method == "DELETE":
            _refuse_unknown(request, known)


def _refuse_unknown(request: Request, known: set[str]) -> None:
    if unknown := request.query_params.keys() - known:
        remedy = f"Use: {', '.join(sorted(known))}." if known else "This route takes none."
        raise InvalidInput(f"{min(unknown)[:60]!r} is no query parameter here. {remedy}")


def _within(dependant: Dependant) -> Iterator[Dependant]:
    yield dependant
    for inner in dependant.dependencies:
        yield from _within(inner)


def _read_by_hand(dependant: Dependant) -> dict[str, Schema]:
    return {name: schema for found in _within(dependant) for name, schema in _READ_BY_HAND.get(found.call, {}).items()}
