"""The options and the retry policy of an Endpoint. Only a call imports this module, as httpx2 is slow to load."""

import asyncio
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import httpx2

from erstwhile._errors import ModelUnavailable
from erstwhile._models.llm_wire import is_lasting, pause_asked

if TYPE_CHECKING:
    from erstwhile._models.endpoint import Endpoint

_FIRST_PAUSE_SECONDS = 0.5
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Loaded once: it takes long enough to stall an event loop.
_certificates = cache(httpx2.create_ssl_context)


def options(endpoint: "Endpoint") -> dict[str, Any]:
    authorization = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    return {
        "headers": {"Content-Type": "application/json", **authorization},
        "timeout": httpx2.Timeout(endpoint.timeout, connect=min(endpoint.timeout, 5 if endpoint.hurried else 10)),
        "follow_redirects": False,
        "verify": _certificates(),
        # A proxy from the environment can't reach a model on this machine.
        "trust_env": httpx2.URL(endpoint.url("")).host not in _LOOPBACK,
    }


def send(client: httpx2.Client, url: str, body: bytes, retries: int, *, hurried: bool) -> httpx2.Response:
    tries = 0
    while True:
        try:
            response = client.send(client.build_request("POST", url, content=body), stream=True)
            if response.is_success:
                return response
            response.read()
            if tries == retries or (pause := _pause_after(response, tries, hurried=hurried)) is None:
                return response
        except httpx2.RequestError as error:
            if tries == retries or (pause := _pause_after(error, tries, hurried=hurried)) is None:
                raise
        time.sleep(pause)
        tries += 1


async def asend(client: httpx2.AsyncClient, url: str, body: bytes, retries: int, *, hurried: bool) -> httpx2.Response:
    tries = 0
    while True:
        try:
            response = await client.send(client.build_request("POST", url, content=body), stream=True)
            if response.is_success:
                return response
            await response.aread()
            if tries == retries or (pause := _pause_after(response, tries, hurried=hurried)) is None:
                return response
        except httpx2.RequestError as error:
            if tries == retries or (pause := _pause_after(error, tries, hurried=hurried)) is None:
                raise
        await asyncio.sleep(pause)
        tries += 1


def _pause_after(outcome: httpx2.Response | httpx2.RequestError, tries: int, *, hurried: bool) -> float | None:
    """The seconds to wait before trying again, or None if the outcome is final."""
    backoff = _FIRST_PAUSE_SECONDS * 2.0 ** min(tries, 5) * random.uniform(0.75, 1.0)
    if isinstance(outcome, httpx2.RequestError):
        # A silent model may still be working, and would be paid twice.
        return None if hurried or isinstance(outcome, httpx2.ReadTimeout) else backoff
    if (outcome.status_code < 500 and outcome.status_code not in (408, 409, 429)) or is_lasting(outcome):
        return None
    asked = pause_asked(outcome)
    return None if asked > (1 if hurried else 60) else asked or backoff


@contextmanager
def failures_named(endpoint: "Endpoint", *, begun: bool) -> Iterator[None]:
    try:
        yield
    except (httpx2.RequestError, httpx2.InvalidURL) as error:
        if isinstance(error, httpx2.ReadTimeout):
            what = f"sent nothing for {endpoint.timeout:g} seconds. Raise timeout."
        elif begun:
            what = "stopped in the middle of its reply. Try again."
        else:
            what = f"can't be reached ({type(error).__name__}). Check the URL, and that the server is running."
        raise ModelUnavailable(f"{endpoint.who} {what}") from error
