"""Reading requests within limits, and writing JSON."""

import json
import math
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Header, Query
from pydantic import BaseModel, ConfigDict, ValidationError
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

Limit = Annotated[int, Query(ge=1, le=1000)]
After = Annotated[str | None, Query(description="The `next` of the page before.")]
IdempotencyKey = Annotated[
    str | None, Header(min_length=1, max_length=255, description="Send the same again to retry without a second write.")
]


class Body(BaseModel):
    """A field with a mistyped name is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Page(BaseModel, Generic[T]):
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
    return json.dumps(value, separators=(",", ":"), default=_one_level)


def _one_level(value: Any) -> Any:
    """As `plain`, but it leaves the walk to the encoder, which is several times as fast."""
    if is_dataclass(kind := type(value)):
        return {name: getattr(value, name) for name in _field_names(kind)}
    return dict(value) if isinstance(value, Mapping) else plain(value)


@cache
def _field_names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def answer(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(dumps(value), status, headers, media_type="application/json")


def page(items: Iterable[object], next: str | None = None, status: int = 200) -> Response:
    return answer({"items": list(items), "next": next}, status)


def page_of(items: list[T], limit: int, after: str | None) -> Response:
    """A page of a list that is at hand whole."""
    start = position(after) or 0
    return page(items[start : start + limit], str(start + limit) if start + limit < len(items) else None)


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
