"""Reading the arguments of Mem0's methods."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._inputs import checks
from erstwhile._memory import Memory
from erstwhile._text.words import words
from erstwhile._types import text_of
from erstwhile.integrations._attachments import Part, with_attachments
from erstwhile.integrations._mem0_filters import SCOPES
from erstwhile.integrations._mem0_items import OWN
from erstwhile.integrations._shared import Fields, log

_NAMESPACE = "mem0"
_OURS = ("store", "namespace")
_INSTEAD = {
    "vector_store": 'memories go to $ERSTWHILE_STORE, else to a local file; set "store" to a path or URL',
    "history_db_path": 'history is kept with the memories; set "store" to a path or URL',
    "embedder": "the default is a local model; set $ERSTWHILE_EMBEDDER for another",
    "llm": "none is needed; set $ERSTWHILE_LLM_URL to use one",
    "graph_store": "the graph is built in; see memory.erstwhile.user(id).graph()",
    "prompt": "memories keep the speaker's words",
    "custom_instructions": "memories keep the speaker's words",
    "memory_type": "the messages are stored as they are, not summarised",
    "rerank": "search ranks by words, meaning and dates in one step",
    "reranker": "search ranks by words, meaning and dates in one step",
}
_PLEASANTRIES = frozenset(
    words("hi hello hey there thanks thank you ok okay sure got it great good morning evening night bye noted welcome")
)


class ValidationError(InvalidInput):
    """What Mem0 raises under this name, with its `error_code`."""

    def __init__(self, message: str, error_code: str = "VALIDATION_003") -> None:
        super().__init__(message)
        self.message, self.error_code = message, error_code


def not_honoured(option: str) -> None:
    log.warning("Mem0's option %r has no effect in Erstwhile: %s.", option, _INSTEAD.get(option, "remove it"))


def open_memory(config: object) -> Memory:
    if hasattr(config, "model_dump"):
        config = config.model_dump(exclude_unset=True)
    if not isinstance(config, Mapping):
        raise checks.wrong("config", config, "a dict or an erstwhile.Memory")
    for option, value in config.items():
        if option not in (*_OURS, "version") and value is not None:
            not_honoured(option)
    return Memory(config.get("store"), namespace=config.get("namespace", _NAMESPACE))


def read_messages(messages: object, *, infer: bool) -> list[Fields]:
    """Those that become memories."""
    if isinstance(messages, str):
        messages = {"role": "user", "content": messages}
    given = [messages] if isinstance(messages, dict) else messages
    if not isinstance(given, list) or not all(isinstance(message, dict) for message in given):
        raise ValidationError("messages must be str, dict, or list[dict]")
    kept = []
    for message in given:
        role, (text, attachments) = message.get("role") or "user", _content(message.get("content"))
        if role in ("system", "developer") or (infer and role == "tool"):
            continue
        if not text.strip():
            if attachments:
                log.warning("An image or file was left out: a memory needs words. Describe it in the same message.")
        elif attachments or not (infer and _is_pleasantry(text)):
            fields = {"role": role, "content": text, "speaker": message.get("name") or None}
            kept.append(with_attachments(fields, attachments))
    return kept


def read_metadata(metadata: object) -> dict[str, Any]:
    given = checks.json_object("metadata", {} if metadata is None else metadata)
    if reserved := [key for key in (*SCOPES, OWN) if key in given]:
        log.warning("%s in metadata was left out. Ids are arguments of add, and never change.", ", ".join(reserved))
    if "expiration_date" in given:
        given["expiration_date"] = read_day(given["expiration_date"])
    return {key: value for key, value in given.items() if key not in reserved}


def read_time(what: str, value: object) -> datetime | None:
    """Seconds since 1970, an ISO 8601 text, a date or a datetime."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        try:
            value = datetime.fromtimestamp(value, UTC)
        except (ValueError, OverflowError, OSError):
            raise InvalidInput(f"{what} is out of range. Give seconds since 1970, not milliseconds.") from None
    elif isinstance(value, date) and not isinstance(value, datetime):
        value = value.isoformat()
    return checks.optional_time(what, value)


def read_day(value: object) -> str | None:
    if value is None or isinstance(value, date):
        return None if value is None else value.isoformat()[:10]
    try:
        return date.fromisoformat(str(value)).isoformat()
    except ValueError:
        raise InvalidInput("expiration_date must be a valid date in YYYY-MM-DD format.") from None


def _content(content: object) -> tuple[str, list[Part]]:
    if content is None or isinstance(content, str):
        return content or "", []
    parts = [content] if isinstance(content, dict) else content
    if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
        raise ValidationError("A message's content must be a string or a list of parts.")
    return text_of(parts), [part for part in parts if not isinstance(part.get("text"), str)]


def _is_pleasantry(text: str) -> bool:
    return len(text) < 80 and _PLEASANTRIES.issuperset(words(text))
