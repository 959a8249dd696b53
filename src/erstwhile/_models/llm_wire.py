"""What a chat server's refusals mean, and how to ask again without the options that it refuses."""

import json
import re
from collections.abc import Mapping, Sequence, Set
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from erstwhile._errors import ModelError, ModelUnavailable
from erstwhile._types import ChatMessage

if TYPE_CHECKING:
    from httpx2 import Response

SAMPLING = ("temperature", "top_p")

_TOO_LONG = re.compile(r"context.(?:length|size|window)|too many tokens|prompt is too long|too large to process")
# A value out of range is not among these: that is the owner's to mend.
_UNSUPPORTED = r"(?:unsupported|(?:not|n't) support|deprecated)"
_IDENTIFIER = re.compile(r"[a-z][a-z_.]{2,40}")
_REMEDIES = {
    401: "Check the API key.",
    403: "Check that the API key may use this model.",
    404: "Check the model's name, and that the URL ends in /v1.",
    429: "It is over its rate limit or quota; try again later.",
}


def option_at_fault(response: "Response", sent: Mapping[str, Any]) -> str | None:
    status, complaint = response.status_code, _complaint(response)
    if status not in (400, 422, 500, 501) or is_too_long(response):
        return None
    if "max_tokens" in sent and "max_completion_tokens" in complaint:
        return "max_tokens"
    for name in SAMPLING:
        if name in sent and re.search(rf"{_UNSUPPORTED}.{{0,30}}{name}|{name}.{{0,30}}{_UNSUPPORTED}", complaint):
            return name
    if "stream_options" in sent and ("stream_options" in complaint or "include_usage" in complaint):
        return "stream_options"
    if "response_format" in sent and (status < 500 or re.search("response_format|schema|grammar", complaint)):
        return str(sent["response_format"]["type"])
    return None


def without(refused: Set[str], request: Mapping[str, Any]) -> dict[str, Any]:
    """The request, with the next best thing in place of each option that `option_at_fault` has named."""
    body = dict(request)
    if "max_tokens" in refused and "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
    for name in refused & {"stream_options", *SAMPLING}:
        body.pop(name, None)
    if "json_schema" in refused and "response_format" in body:
        body["messages"] = asking_for(body.pop("response_format")["json_schema"]["schema"], body["messages"])
        if "json_object" not in refused:
            body["response_format"] = {"type": "json_object"}
    return body


def asking_for(schema: Mapping[str, Any], messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """The messages with the schema in the system prompt. Many chat templates allow only one, at the start."""
    request = f"Reply with JSON only, of this schema: {json.dumps(dict(schema), separators=(',', ':'))}"
    if messages and messages[0].get("role") == "system" and isinstance(messages[0].get("content"), str):
        return [{**messages[0], "content": f"{messages[0]['content']}\n{request}"}, *messages[1:]]
    return [{"role": "system", "content": request}, *messages]


def is_lasting(response: "Response") -> bool:
    """Whether the same request would be refused again, whatever the status suggests."""
    return "insufficient_quota" in _complaint(response) or is_too_long(response)


def is_too_long(response: "Response") -> bool:
    """Whether the input is more than the model takes. llama.cpp says so with a 500."""
    return bool(_TOO_LONG.search(_complaint(response)))


def pause_asked(response: "Response") -> float:
    """The seconds that the server asks for, given as a number or a date."""
    from email.utils import parsedate_to_datetime

    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d{1,12}(?:\.\d+)?", response.headers.get(name, "")):
            return float(response.headers[name]) * scale
    try:
        moment = parsedate_to_datetime(response.headers.get("retry-after", ""))
    except (ValueError, OverflowError):
        return 0
    return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


def refusal(who: str, response: "Response", sent: Mapping[str, Any]) -> ModelError:
    """The server's own words stay out of the error: they can echo the key or the prompt, and errors are logged."""
    status, complaint = response.status_code, _complaint(response)
    said = f"{who} answered {status}{_codes(complaint)}."
    if pause := pause_asked(response):
        said += f" It asks for a pause of {pause:.0f} seconds."
    if is_too_long(response):
        return ModelError(f"{said} The prompt is too long for the model: lower the budget, or raise its context size.")
    if "model" not in sent and status in (400, 404, 422) and "model" in complaint:
        return ModelUnavailable(f"{said} Name a model, as with ERSTWHILE_LLM_MODEL.")
    if status in _REMEDIES:
        return ModelUnavailable(f"{said} {_REMEDIES[status]}")
    if status >= 500 or status in (402, 408, 409):
        return ModelUnavailable(f"{said} Try again later, or look at the server's log.")
    if status < 400 or status == 405:
        return ModelUnavailable(f"{said} Check the URL; redirects are not followed.")
    return ModelError(f"{said} It refused the request: check the model's name and options.")


def _complaint(response: "Response") -> str:
    return response.content[:8192].decode(errors="replace").lower()


def _codes(complaint: str) -> str:
    try:
        error = json.loads(complaint)["error"]
        codes = [error.get("code"), error.get("param")] if isinstance(error.get("code"), str) else [error.get("type")]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""
    plain = [code for code in codes if isinstance(code, str) and _IDENTIFIER.fullmatch(code)]
    return f" ({', '.join(plain)})" if plain else ""
