"""Server-sent events."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from erstwhile._plain import dumps
from erstwhile.server._callers import told_to
from erstwhile.server._failures import Refusal, refusal_for
from erstwhile.server._service import visit_of

HEARTBEAT_SECONDS = 30.0
_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


def event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {dumps(data)}\n\n"


class EventStream(Response):
    """Headers wait for the first frame, so that a failure before it is a real status. Later ones go to `on_error`.

    A client that leaves ends the source at once. So does setting `stop`, which sends `on_stop` last.
    FastAPI's and Starlette's streaming responses send status 200 before they ask for a frame, and can't be stopped.
    """

    def __init__(
        self,
        frames: AsyncGenerator[str, None],
        on_error: Callable[[Refusal], str] = lambda refusal: event("error", refusal.detail()),
        *,
        headers: Mapping[str, str] | None = None,
        stop: asyncio.Event | None = None,
        on_stop: str = "",
    ) -> None:
        super().__init__()
        self.raw_headers = [
            *_HEADERS,
            *((name.lower().encode(), text.encode()) for name, text in (headers or {}).items()),
        ]
        self._frames, self._on_error, self._on_stop = frames, on_error, on_stop
        self._stop = stop or asyncio.Event()
        self._started = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        source = asyncio.create_task(self._relay(send))
        tasks = [source, asyncio.create_task(disconnection(receive)), asyncio.create_task(self._stop.wait())]
        try:
            while not (await asyncio.wait(tasks, timeout=HEARTBEAT_SECONDS, return_when=asyncio.FIRST_COMPLETED))[0]:
                await self._write(send, ":heartbeat\n\n")
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        last = self._on_stop if source.cancelled() else ""
        if not source.cancelled() and (error := source.exception()):
            if not self._started:
                raise error
            last = self._on_error(told_to(visit_of(Request(scope)).caller, refusal_for(error)))
        await self._write(send, last, more=False)

    async def _relay(self, send: Send) -> None:
        async with aclosing(self._frames):
            async for frame in self._frames:
                await self._write(send, frame)

    async def _write(self, send: Send, frame: str, *, more: bool = True) -> None:
        if not self._started:
            self._started = True
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": frame.encode(errors="replace"), "more_body": more})


async def disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
