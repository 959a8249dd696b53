"""Reading requests within limits, and writing JSON."""

from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Annotated, Generic, TypeVar

from fastapi import Header, Query
from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response

from erstwhile._errors import InvalidInput
from erstwhile._plain import dumps
from erstwhile.server._failures import Refusal

T = TypeVar("T")

MAX_BODY_BYTES = 16 * 2**20
MAX_VISITOR_BYTES = 2**20
MAX_UPLOAD_BYTES = 2 * 2**30

Limit = Annotated[int, Query(ge=1, le=1000)]
After = Annotated[str | None, Query(description="The `next` of the page before.")]
IdempotencyKey = Annotated[
    str | None, Header(min_length=1, max_length=255, description="Send the same again to retry without a second write.")
]


class Page(BaseModel, Generic[T]):
    """Pass `next` as `after` for the following page. It is null on the last."""

    items: list[T]
    next: str | None = None


class ErrorDetail(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: ErrorDetail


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
