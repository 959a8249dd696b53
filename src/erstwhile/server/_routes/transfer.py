"""Import and export. An upload is the request's body, and is never read as a path or a URL."""

import asyncio
import tempfile
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import ExitStack
from typing import IO, Annotated, Any, Literal

from fastapi import Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from erstwhile._errors import InvalidInput, Unavailable
from erstwhile._formats.remedies import in_words, report_in_words
from erstwhile._formats.report import ExportReport, Import, ImportProgress, ImportReport
from erstwhile._inputs.validation import parse_json
from erstwhile._types import Erased
from erstwhile.server._routing import ALSO_STREAMS, documented_body, router
from erstwhile.server._scope import AsAdmin, ForUser, ForUserOrSpace
from erstwhile.server._service import Service
from erstwhile.server._streams import EventStream, event
from erstwhile.server._wire import MAX_UPLOAD_BYTES, answer, chunks

routes = router("Import and export")

Progress = Callable[[ImportProgress], object]
Stream = Annotated[bool, Query(description="Send `progress` events, then `done` with the report.")]
RestoreErased = Annotated[bool, Query(description="Also bring back users who were erased.")]

_UPLOADS: dict[str, Any] = {
    "response_model": ImportReport,
    "responses": ALSO_STREAMS,
    "openapi_extra": documented_body({"type": "string", "format": "binary"}, "application/octet-stream"),
}
_DOWNLOADS = {
    "jsonl": ("application/x-ndjson", "jsonl"),
    "openai": ("application/json", "json"),
    "markdown": ("text/markdown", "md"),
    "csv": ("text/csv", "csv"),
}
_DOWNLOAD: dict[str, Any] = {"responses": {200: {"content": {kind: {} for kind, _ in _DOWNLOADS.values()}}}}
_PROGRESS_SECONDS = 0.1


@routes.post("/import", **_UPLOADS)
async def import_file(
    request: Request,
    scope: ForUserOrSpace,
    name: Annotated[str | None, Query(description="The file's name.")] = None,
    format: str | None = None,
    me: Annotated[str | None, Query(description="The speaker who is this user.")] = None,
    day_first: bool | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
    columns: Annotated[str | None, Query(description="For a table: a JSON object from field to header.")] = None,
    dry_run: bool = False,
    stream: Stream = False,
    restore_erased: RestoreErased = False,
    redo: Annotated[bool, Query(description="First take out what earlier imports of this file brought.")] = False,
    replaces: Annotated[str | None, Query(description="First take out the import with this id.")] = None,
) -> Response:
    """Add the chats in a file or zip, whose format is told by its content. A second run adds nothing."""
    user = await run_in_threadpool(scope.user)
    options: dict[str, Any] = {"name": name, "format": format, "me": me, "day_first": day_first, "dry_run": dry_run}
    options |= {"timezone": timezone, "encoding": encoding, "columns": parse_json(columns) if columns else None}
    options |= {"restore_erased": restore_erased, "redo": redo, "replaces": replaces}
    return await _import(
        request, scope.service, lambda file, progress: user.import_file(file, progress=progress, **options), stream
    )


@routes.get("/imports", response_model=list[Import])
def imports(scope: ForUserOrSpace) -> Response:
    """The user's imports of which something is still stored, the newest first."""
    return answer(scope.user().imports())


@routes.delete("/import", response_model=Erased)
def undo_import(
    scope: ForUserOrSpace,
    id: Annotated[str, Query(description="From the import's report, or from the list of imports.")],
    all_users: Annotated[bool, Query(description="For an import that made each Flowise session a user.")] = False,
) -> Response:
    """Remove what an import added, and all that was derived from it. An unknown id removes nothing."""
    if all_users and (scope.space or (scope.user_id is not None and scope.caller.user is None)):
        raise InvalidInput("Name one user or ask for all users, not both.")
    return answer((scope.all_users() if all_users else scope.user()).undo_import(id))


@routes.post("/import/flowise", **_UPLOADS)
async def import_flowise(
    request: Request,
    scope: ForUser,
    source_flow: Annotated[str | None, Query(description="Read only this flow of the file.")] = None,
    dry_run: bool = False,
    stream: Stream = False,
    restore_erased: RestoreErased = False,
) -> Response:
    """Add the chats of a Flowise export or SQLite file. Each session becomes a user, unless `user` takes them all."""
    memory = await run_in_threadpool(scope.memory)

    def run(file: IO[bytes], progress: Progress) -> ImportReport:
        return memory.import_flowise(
            file,
            user=scope.user_id,
            flow=source_flow,
            dry_run=dry_run,
            progress=progress,
            restore_erased=restore_erased,
        )

    return await _import(request, scope.service, run, stream)


@routes.get("/export", **_DOWNLOAD)
def export(
    scope: ForUserOrSpace,
    conversation: str | None = None,
    format: Literal["jsonl", "openai", "markdown", "csv"] | None = None,
) -> Response:
    """Download one conversation, or with none, all of a user as `jsonl`."""
    return _download(lambda file: scope.user().export(file, conversation=conversation, format=format))


@routes.get("/export/all", **_DOWNLOAD)
def export_all(service: AsAdmin) -> Response:
    """Download every user of every namespace of the server's store, and the flows."""
    return _download(service.memory.export)


@routes.post("/restore", **_UPLOADS)
async def restore(
    request: Request,
    service: AsAdmin,
    dry_run: bool = False,
    stream: Stream = False,
    restore_erased: RestoreErased = False,
) -> Response:
    """Add a whole export's users and flows. What the store has already is kept."""

    def run(file: IO[bytes], progress: Progress) -> ImportReport:
        return service.memory.restore(file, dry_run=dry_run, progress=progress, restore_erased=restore_erased)

    return await _import(request, service, run, stream)


async def _import(
    request: Request, service: Service, run: Callable[[IO[bytes], Progress], ImportReport], stream: bool
) -> Response:
    upload = await _spooled(request)
    updates: asyncio.Queue[ImportProgress | None] = asyncio.Queue()
    loop, told = asyncio.get_running_loop(), 0.0

    def tell(progress: ImportProgress) -> None:
        nonlocal told
        if stream and time.monotonic() - told >= _PROGRESS_SECONDS and not loop.is_closed():
            told = time.monotonic()
            loop.call_soon_threadsafe(updates.put_nowait, progress)

    def work() -> ImportReport:
        with upload:
            try:
                return report_in_words(run(upload, tell))
            except InvalidInput as error:
                raise type(error)(in_words(str(error))) from error

    async def frames() -> AsyncGenerator[str, None]:
        # The import goes on if the client leaves.
        job = asyncio.create_task(service.slowly(work))
        job.add_done_callback(lambda _: updates.put_nowait(None))
        while progress := await updates.get():
            yield event("progress", progress)
        yield event("done", job.result())

    return EventStream(frames()) if stream else answer(await service.slowly(work))


async def _spooled(request: Request) -> IO[bytes]:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InvalidInput("Send the file itself as the body, not a form that holds it.")
    with ExitStack() as on_failure:
        try:
            file = on_failure.enter_context(tempfile.TemporaryFile())
            async for chunk in chunks(request, MAX_UPLOAD_BYTES):
                await run_in_threadpool(file.write, chunk)
            file.seek(0)
        except OSError as error:
            raise Unavailable(f"The upload can't be kept in the server's temporary folder: {error.strerror}.") from None
        on_failure.pop_all()
        return file


def _download(write: Callable[[IO[bytes]], ExportReport]) -> Response:
    """Written whole first, so that a failure is a status and never a file that is cut short."""
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        media_type, suffix = _DOWNLOADS[write(file).format]
        on_failure.pop_all()
    headers = {"Content-Disposition": f'attachment; filename="erstwhile.{suffix}"', "Content-Length": str(file.tell())}

    def pieces() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    return StreamingResponse(pieces(), headers=headers, media_type=media_type)
