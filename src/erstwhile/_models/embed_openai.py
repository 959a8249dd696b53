"""Embeddings from an OpenAI-compatible endpoint."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from erstwhile._errors import InvalidInput, ModelError, ModelUnavailable
from erstwhile._models.embed_output import encodable, unit_rows
from erstwhile._models.endpoint import Endpoint
from erstwhile._models.llm_wire import is_too_long

if TYPE_CHECKING:
    import httpx2
    import numpy as np
    from numpy.typing import NDArray

_ROUTE = "/embeddings"
_BATCH = 64
_PAUSE_SECONDS = 5.0
_REFUSED_INPUT_STATUSES = (400, 413, 422)


class OpenAIEmbedder:
    """A model behind `POST {base_url}/embeddings`, such as OpenAI's, Ollama's or llama.cpp's.

    Writes don't wait for it: their vectors come from `process_pending`, the worker or the server.
    """

    local = False

    def __init__(
        self,
        base_url: str,
        model: str,
        api_key: str | None = None,
        *,
        dimensions: int | None = None,
        timeout: float = 30.0,
    ) -> None:
        self._endpoint = Endpoint("The embedding endpoint", base_url, _ROUTE, api_key, timeout, hurried=True)
        if not isinstance(model, str) or not model:
            raise InvalidInput("An embedding endpoint needs a model name.")
        self._options: dict[str, Any] = {"model": model} | ({"dimensions": dimensions} if dimensions else {})
        self._paused_until = 0.0
        self._failure = ""
        # The address is left out, so that moving the server keeps the vectors.
        self.fingerprint = f"endpoint-{model}" + (f"-{dimensions}" if dimensions else "")

    def __repr__(self) -> str:
        return f"OpenAIEmbedder({self._endpoint.host!r}, {self._options['model']!r})"

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        if time.monotonic() < self._paused_until:
            raise ModelUnavailable(self._failure)
        rows: list[Any] = []
        for start in range(0, len(texts), _BATCH):
            rows += self._embed_batch([encodable(text).strip() or "." for text in texts[start : start + _BATCH]])
        return unit_rows(rows, len(texts), self._endpoint.who)

    def _embed_batch(self, texts: list[str]) -> list[Any]:
        response = self._post(texts)
        # The body stays out of the error: servers echo the input, and errors are logged.
        if not response.is_success:
            status = response.status_code
            if is_too_long(response):
                raise ModelError(
                    f"{self._endpoint.who} answered {status}: a text is too long for it. "
                    "Raise its context size, and with llama.cpp also --batch-size and --ubatch-size."
                )
            remedy = "Try again later." if status == 429 or status >= 500 else "Check the URL, model and key."
            failure = ModelError if status in _REFUSED_INPUT_STATUSES else ModelUnavailable
            raise failure(f"{self._endpoint.who} answered {status}. {remedy}")
        try:
            items = sorted(response.json()["data"], key=lambda item: item.get("index", 0))
            return [item["embedding"] for item in items]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"The reply from {self._endpoint.host} holds no embeddings. Check the URL.") from error

    def _post(self, texts: list[str]) -> "httpx2.Response":
        import httpx2

        try:
            with self._endpoint.post(_ROUTE, {**self._options, "input": texts}, retries=2) as response:
                response.read()
                return response
        except ModelUnavailable as error:
            if isinstance(error.__cause__, httpx2.TimeoutException):  # Or else every search would wait as long again.
                self._failure, self._paused_until = str(error), time.monotonic() + _PAUSE_SECONDS
            raise
