"""Reading labelled conversations: histories, each with questions that name the messages holding the answer."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from erstwhile._errors import InvalidInput
from erstwhile._types import UNKNOWN, text_of

_LAYOUT = 'Each history is {"messages": [{"id", "content"}], "questions": [{"text", "evidence": [message ids]}]}.'
CHANGES = ("replace", "end", "correct")
_KINDS = (*CHANGES, "add", "keep")
_MESSAGE_FIELDS = ("id", "content", "conversation", "role", "speaker", "metadata", "tool_calls", "tool_call_id")


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    text: str
    evidence: tuple[str, ...]
    kind: str
    asked_at: datetime | None
    answer: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Thread:
    """The message `first` tells a fact with the words `old`, and `later` bears on it, perhaps with `new` words."""

    kind: str
    first: str
    old: str
    later: str
    new: str
    request: str = ""
    """One that the two bear on."""


@dataclass(frozen=True, slots=True, kw_only=True)
class History:
    """One user's messages, in the form that `add_many` takes, and the questions about them."""

    id: str
    messages: list[dict[str, Any]]
    questions: list[Question]
    threads: tuple[Thread, ...] = ()

    def texts(self) -> dict[str, str]:
        return {message["id"]: text_of(message.get("content")) for message in self.messages}


def read_histories(path: Path) -> list[History]:
    """The histories in a JSON or JSON Lines file, which may be gzipped."""
    histories = [_history(row, f"{path.name}, history {n}", n) for n, row in enumerate(_rows(path), start=1)]
    if not any(history.questions or history.threads for history in histories):
        raise InvalidInput(f"{path.name} holds no questions or threads. {_LAYOUT}")
    return histories


def _rows(path: Path) -> Iterator[Any]:
    try:
        data = path.read_bytes()
        text = (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode("utf-8-sig")
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise InvalidInput(f"{path} can't be read as UTF-8 text: {error}") from error
    decoder, position = json.JSONDecoder(), 0
    while True:
        while position < len(text) and text[position].isspace():
            position += 1
        if position == len(text):
            return
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{path.name} is not JSON or JSON Lines: {error}") from error
        yield from value if isinstance(value, list) else [value]


def _history(row: Any, place: str, number: int) -> History:
    if isinstance(row, dict) and row.keys() & {"questions", "threads"}:
        row = {"questions": [], "threads": []} | row
    if not isinstance(row, dict) or not all(
        isinstance(row.get(part), list) for part in ("messages", "questions", "threads")
    ):
        raise InvalidInput(f"{place} needs lists of messages and questions. {_LAYOUT}")
    messages = [_message(given, f"{place}, message {n}") for n, given in enumerate(row["messages"], start=1)]
    ids = {message["id"] for message in messages}
    questions = [_question(given, f"{place}, question {n}", ids) for n, given in enumerate(row["questions"], start=1)]
    threads = tuple(_thread(given, f"{place}, thread {n}", ids) for n, given in enumerate(row["threads"], start=1))
    return History(id=str(row.get("id", number)), messages=messages, questions=questions, threads=threads)


def _thread(given: Any, place: str, ids: set[str]) -> Thread:
    if not isinstance(given, dict) or given.get("kind") not in _KINDS or not given.get("old"):
        raise InvalidInput(f"{place} needs the words `old`, and a kind: one of {', '.join(_KINDS)}.")
    thread = Thread(**{name: "" if given.get(name) is None else str(given[name]) for name in Thread.__slots__})
    if not ids >= {thread.first, thread.later}:
        raise InvalidInput(f"{place} needs `first` and `later`: the ids of two messages of that history.")
    return thread


def _message(given: Any, place: str) -> dict[str, Any]:
    if not isinstance(given, dict) or not _is_id(given.get("id")):
        raise InvalidInput(f"{place} needs an id. {_LAYOUT}")
    message = {field: given[field] for field in _MESSAGE_FIELDS if given.get(field) is not None}
    return message | {"id": str(given["id"]), "at": _time(given.get("at"), place) or UNKNOWN}


def _question(given: Any, place: str, ids: set[str]) -> Question:
    if not isinstance(given, dict) or not isinstance(given.get("text"), str):
        raise InvalidInput(f"{place} needs a text. {_LAYOUT}")
    evidence = given.get("evidence")
    if not isinstance(evidence, list) or not evidence or not all(map(_is_id, evidence)):
        raise InvalidInput(f"{place} needs evidence: the ids of the messages that hold the answer.")
    for wanted in evidence:
        if str(wanted) not in ids:
            raise InvalidInput(f"{place} names the evidence {wanted!r}, which is no message of that history.")
    return Question(
        text=given["text"],
        evidence=tuple(map(str, evidence)),
        kind=str(given.get("kind") or "all"),
        asked_at=_time(given.get("asked_at"), place),
        answer=str(given.get("answer") or ""),
    )


def _is_id(value: Any) -> bool:
    return isinstance(value, str | int) and not isinstance(value, bool)


def _time(value: Any, place: str) -> datetime | None:
    if value is None:
        return None
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"{place} has the time {value!r}. Write it like 2024-03-01T12:00:00Z.") from error
    return time if time.tzinfo else time.replace(tzinfo=UTC)
