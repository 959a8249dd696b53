"""The `openai` package does the retries. It is slow to import, so only a call may import this module.

It adds headers from OPENAI_* variables and about this machine, and tries again after any timeout. So it is given HTTP
clients whose `send` takes only the URL and the body from its request, and tells it which failures are final.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import httpx2
import openai

from erstwhile._errors import ModelUnavailable
from erstwhile._models.llm_wire import is_lasting, pause_asked

if TYPE_CHECKING:
    from erstwhile._models.endpoint import Endpoint

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Loaded once: it takes long enough to stall an event loop.
_certificates = cache(httpx2.create_ssl_context)


class Client(httpx2.Client):
    def __init__(self, endpoint: "Endpoint") -> None:
        super().__init__(**_options(endpoint))
        self._hurried = endpoint.hurried

    def call(self, url: str, body: bytes, retries: int) -> httpx2.Response:
        sdk = openai.OpenAI(base_url=url, api_key="unused", max_retries=retries, http_client=self)
        try:
            return sdk.post(url, content=body, cast_to=httpx2.Response, stream=True)
        except openai.APIStatusError as refusal:
            return refusal.response

    def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        with _final_errors(self._hurried):
            response = super().send(self.build_request("POST", request.url, content=request.content), stream=True)
            if not response.is_success:
                response.read()
                _mark_if_final(response, self._hurried)
            return response


class AsyncClient(httpx2.AsyncClient):
    def __init__(self, endpoint: "Endpoint") -> None:
        super().__init__(**_options(endpoint))
        self._hurried = endpoint.hurried

    async def call(self, url: str, body: bytes, retries: int) -> httpx2.Response:
        sdk = openai.AsyncOpenAI(base_url=url, api_key="unused", max_retries=retries, http_client=self)
        try:
            return await sdk.post(url, content=body, cast_to=httpx2.Response, stream=True)
        except openai.APIStatusError as refusal:
            return refusal.response

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        with _final_errors(self._hurried):
            response = await super().send(self.build_request("POST", request.url, content=request.content), stream=True)
            if not response.is_success:
                await response.aread()
                _mark_if_final(response, self._hurried)
            return response


def _options(endpoint: "Endpoint") -> dict[str, Any]:
    authorization = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    return {
        "headers": {"Content-Type": "application/json", **authorization},
        "timeout": httpx2.Timeout(endpoint.timeout, connect=min(endpoint.timeout, 5 if endpoint.hurried else 10)),
        "follow_redirects": False,
        "verify": _certificates(),
        # A proxy from the environment can't reach a model on this machine.
        "trust_env": httpx2.URL(endpoint.url("")).host not in _LOOPBACK,
    }


@contextmanager
def _final_errors(hurried: bool) -> Iterator[None]:
    """The package never retries its own errors. A silent model may still be working, and would be paid twice."""
    final = httpx2.RequestError if hurried else httpx2.ReadTimeout
    try:
        yield
    except final as error:
        raise openai.OpenAIError from error


def _mark_if_final(refusal: httpx2.Response, hurried: bool) -> None:
    if is_lasting(refusal) or pause_asked(refusal) > (1 if hurried else 60):
        refusal.headers["x-should-retry"] = "false"


@contextmanager
def failures_named(endpoint: "Endpoint") -> Iterator[None]:
    """Around a call and the reading of its reply. The package wraps only what fails before the reply begins."""
    try:
        yield
    except (openai.OpenAIError, httpx2.RequestError, httpx2.InvalidURL) as error:
        cause = error.__cause__ if isinstance(error, openai.OpenAIError) else error
        if isinstance(cause, httpx2.ReadTimeout):
            what = f"sent nothing for {endpoint.timeout:g} seconds. Raise timeout."
        elif isinstance(error, httpx2.RequestError):
            what = "stopped in the middle of its reply. Try again."
        else:
            what = f"can't be reached ({type(cause).__name__}). Check the URL, and that the server is running."
        raise ModelUnavailable(f"{endpoint.who} {what}") from cause
