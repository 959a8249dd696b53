"""Reading requests within limits, and writing JSON."""

import json
import math
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qsl

from fastapi import APIRouter
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from erstwhile._errors import InvalidInput
from erstwhile._facade.plain import plain
from erstwhile.server._failures import Refusal, invalid

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

MAX_BODY_BYTES = 16 * 2**20
MAX_VISITOR_BYTES = 2**20
MAX_UPLOAD_BYTES = 2 * 2**30
MAX_NESTING = 64
MAX_CONTAINERS = 200_000


class Body(BaseModel):
    """A field with a mistyped name is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Listing(BaseModel, Generic[T]):
    """Pass `next` as `after` for the following page. It is null on the last."""

    items: list[T]
    next: str | None = None


class ErrorDetail(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: ErrorDetail


def dumps(value: object) -> str:
    """ASCII, so that a lone surrogate survives."""
    return json.dumps(plain(value), separators=(",", ":"))


def answer(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(dumps(value), status, headers, media_type="application/json")


def listing(items: Iterable[object], next: str | None = None, status: int = 200) -> Response:
    return answer({"items": list(items), "next": next}, status)


def page_of(items: list[T], limit: int, after: str | None) -> Response:
    """A page of a list that is at hand whole."""
    start = position(after) or 0
    return listing(items[start : start + limit], str(start + limit) if start + limit < len(items) else None)


def position(after: str | None) -> int | None:
    if after is not None and not (after.isascii() and after.isdecimal() and len(after) < 13):
        raise InvalidInput("`after` is not the `next` of an earlier page. Pass that, or leave it out.")
    return None if after is None else int(after)


async def chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    too_large = Refusal(413, f"The body is larger than {limit:,} bytes. Send less at a time.")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared[:20]) > limit:
        raise too_large
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > limit:
            raise too_large
        yield chunk


async def read_body(request: Request, limit: int = MAX_BODY_BYTES) -> bytes:
    return b"".join([chunk async for chunk in chunks(request, limit)])


def parse_json(raw: bytes | str, what: str = "The body") -> Any:
    too_deep = InvalidInput(f"{what} is nested more than {MAX_NESTING} deep. Flatten it.")
    try:
        value = json.loads(raw, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        reason = f"{error.msg} at character {error.pos}" if isinstance(error, json.JSONDecodeError) else "bad value"
        raise InvalidInput(f"{what} is not valid JSON in UTF-8 ({reason}).") from None
    level, seen = [value], 0
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, list | dict)]
        if not containers:
            return value
        if (seen := seen + len(containers)) > MAX_CONTAINERS:
            raise Refusal(413, f"{what} holds more than {MAX_CONTAINERS:,} lists and objects. Send less at a time.")
        level = [item for found in containers for item in (found.values() if isinstance(found, dict) else found)]
    raise too_deep


def validated(model: type[Model], value: object) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise invalid(error.errors()) from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("not finite")
    return number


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
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, takes_json = super().get_route_handler(), self.body_field is not None
        known, template = set(_query_names(self.dependant)), self.path_format

        async def strictly(request: Request) -> Response:
            scope = request.scope
            scope["erstwhile.route"] = template
            if takes_json:
                others = [header for header in scope["headers"] if header[0] != b"content-type"]
                scope["headers"] = [*others, (b"content-type", b"application/json")]
            strict = _StrictRequest(scope, request.receive)
            # A filter that was mistyped, and so ignored, would erase too much.
            if request.method == "DELETE" and (unknown := strict.query_params.keys() - known):
                raise InvalidInput(f"{min(unknown)[:60]!r} is no parameter here. Use: {', '.join(sorted(known))}.")
            if takes_json:
                strict.raw = await read_body(strict)
                strict.parsed = parse_json(strict.raw) if strict.raw else None
            return await handle(strict)

        return strictly


def _query_names(dependant: Dependant) -> Iterator[str]:
    yield from (field.alias for field in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _query_names(inner)


def router(tag: str, prefix: str = "/v1", error: type[BaseModel] | None = Error) -> APIRouter:
    described = {"4XX": "The request can't be carried out as it is", "5XX": "A store (503) or model (502) is down"}
    responses: dict[int | str, dict[str, Any]] = {
        status: {"description": text} | ({"model": error} if error else {}) for status, text in described.items()
    }
    return APIRouter(prefix=prefix, tags=[tag], route_class=_Route, responses=responses)


def documented_body(schema: Mapping[str, Any], media_type: str = "application/json") -> dict[str, Any]:
    """OpenAPI for a route that reads its body itself."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


ALSO_STREAMS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}
