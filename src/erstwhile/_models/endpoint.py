"""A server that speaks OpenAI's API, as the chat client, the embedder and the proxy all call it.

The `openai` package is not used: importing it adds 1.6 seconds to the first call, and it would save no code.
"""

import json
import threading
import weakref
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, closing, contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from erstwhile._errors import InvalidInput
from erstwhile._forks import reset_after_fork
from erstwhile._tracing import span

if TYPE_CHECKING:
    from httpx2 import Client, Response


class Endpoint:
    """A refusal comes back as a response, already read. A connection that fails or breaks raises ModelUnavailable.

    `url` is the base, or the whole URL of `route`. `root` is the base's path where the URL has none. A `hurried`
    endpoint is one that a search waits for: it tries a connection once, and takes no long pause.
    """

    def __init__(
        self, what: str, url: str, route: str, key: str | None, timeout: float, *, root: str = "", hurried: bool = False
    ) -> None:
        try:
            self._url = urlsplit(url.strip())
            hostname, port = self._url.hostname if self._url.scheme in ("http", "https") else None, self._url.port
        except (ValueError, TypeError, AttributeError):
            hostname = port = None
        if not hostname:
            raise InvalidInput(f"{what}'s URL must look like http://localhost:11434/v1 or https://api.openai.com/v1.")
        if key and not (isinstance(key, str) and key.isascii() and key.strip().isprintable()):
            raise InvalidInput(f"{what}'s API key must be printable ASCII. Check how it was copied.")
        self.host = f"{hostname}:{port}" if port else hostname
        self.who = f"{what} at {self.host}"
        self.key = (key or "").strip()
        self.timeout, self.hurried = timeout, hurried
        self._base_path = (self._url.path.rstrip("/") or root).removesuffix(route)
        self._start()
        reset_after_fork(self, Endpoint._start)

    def _start(self) -> None:
        self._client: Client | None = None
        self._lock = threading.Lock()

    def url(self, route: str) -> str:
        return self._url._replace(path=self._base_path + route, fragment="").geturl()

    @contextmanager
    def post(self, route: str, body: Mapping[str, Any], *, retries: int) -> Iterator["Response"]:
        import httpx2

        from erstwhile._models import endpoint_http as http

        with span("model_call", leaf=True), http.failures_named(self, begun=False):
            with self._lock:
                if self._client is None:
                    self._client = httpx2.Client(**http.options(self))
                    weakref.finalize(self, self._client.close)
                client = self._client
            response = http.send(client, self.url(route), _encode(body), retries, hurried=self.hurried)
            with http.failures_named(self, begun=True), closing(response):
                yield response

    @asynccontextmanager
    async def apost(
        self, route: str, body: Mapping[str, Any], *, retries: int, headers: Mapping[str, str] | None = None
    ) -> AsyncIterator["Response"]:
        import httpx2

        from erstwhile._models import endpoint_http as http

        with span("model_call", leaf=True), http.failures_named(self, begun=False):
            # A pool of connections belongs to one event loop, so each call has its own.
            async with httpx2.AsyncClient(**http.options(self)) as client:
                client.headers.update(headers or {})
                response = await http.asend(client, self.url(route), _encode(body), retries, hurried=self.hurried)
                with http.failures_named(self, begun=True):
                    async with aclosing(response):
                        yield response

    def close(self) -> None:
        with self._lock:
            client, self._client = self._client, None
        if client is not None:
            client.close()


def _encode(body: Mapping[str, Any]) -> bytes:
    try:
        # A lone surrogate becomes "?". Escaped, it would make strict servers refuse the whole request.
        return json.dumps(body, ensure_ascii=False, allow_nan=False).encode(errors="replace")
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"The request to the model can't be written as JSON: {error}") from error
