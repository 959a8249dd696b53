"""From an exception to a status and a body, in the shape that the path's clients expect."""

import logging
import traceback
from collections.abc import Mapping
from typing import Any

from erstwhile import _errors as errors
from erstwhile._ops.save_flow import PeopleLeft

log = logging.getLogger("erstwhile.server")

_STATUSES: dict[type[Exception], int] = {
    errors.TooLarge: 413,
    errors.InvalidInput: 400,
    errors.InUse: 409,
    errors.NotAllowed: 403,
    errors.NotFound: 404,
    errors.AlreadyExists: 409,
    errors.VersionMismatch: 409,
    errors.Stale: 409,
    errors.UsageCapReached: 429,
    errors.MissingExtra: 501,
    errors.ModelError: 502,
    errors.StoreError: 503,
}
_CODES = {
    400: "invalid_input",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    412: "invalid_input",
    413: "too_large",
    429: "rate_limited",
    500: "internal_error",
    501: "missing_extra",
    502: "model_failed",
    503: "store_unavailable",
}
_ANTHROPIC_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}
_MESSAGE_CHARS = 2000


class Refusal(errors.ErstwhileError):
    """A request that is answered with this status."""

    def __init__(
        self,
        status: int,
        message: str,
        headers: Mapping[str, str] | None = None,
        *,
        more: Mapping[str, Any] | None = None,
    ) -> None:
        """`more` holds further fields of the error, such as the code that an LLM gave it."""
        super().__init__(message)
        self._more = more or {}
        self.status = status
        self.message = message[:_MESSAGE_CHARS]
        self.headers = dict(headers or {})

    def detail(self) -> dict[str, Any]:
        code = _CODES.get(self.status, _CODES[502 if self.status > 500 else 400])
        return {"code": code, **self._more, "message": self.message}

    def discreet(self) -> "Refusal":
        """Without the words that say where the store or the model is."""
        if self.status not in (502, 503):
            return self
        what = "The model" if self.status == 502 else "The store"
        return Refusal(self.status, f"{what} is not available. Try again; the server's log says why.", self.headers)

    def body(self, path: str) -> dict[str, Any]:
        if path.startswith("/api/v1/chatmessage/") and self.status == 401:
            return {"error": "Unauthorized Access"}
        if path.startswith("/api/"):
            return {"statusCode": self.status, "success": False, "message": self.message, "stack": {}}
        if path.startswith("/anthropic/"):
            return self.for_anthropic()
        return {"error": self.detail()}

    def for_anthropic(self) -> dict[str, Any]:
        kind = _ANTHROPIC_TYPES.get(self.status, "api_error" if self.status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, **self.detail()}}


def unauthorized(message: str) -> Refusal:
    return Refusal(401, message, {"WWW-Authenticate": "Bearer"})


def refusal_for(error: BaseException) -> Refusal:
    """Also logs whatever is the owner's to mend."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, PeopleLeft):
        return Refusal(409, str(error), more={"code": "people_left"})
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), None)
    if status is None:
        log_unexpected(error)
        return Refusal(500, "The server met an error of its own. Its log says where.")
    if status >= 500:
        log.warning("A request failed: %s", error)
    return Refusal(status, str(error), {"Retry-After": "1"} if status == 503 else None)


def log_unexpected(error: BaseException) -> None:
    # The error's own words are left out, as they may quote a message.
    log.error("Unexpected %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
