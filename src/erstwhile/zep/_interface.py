"""What both kinds of Zep offer, and the checks and wording that they share."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Protocol

from erstwhile._errors import InvalidInput, OutcomeUnknown, StoreError
from erstwhile._types import ChatMessage, Finding, Message, text_of
from erstwhile.stores._remote import refused, unavailable
from erstwhile.stores._urls import Address

ROLES = ("user", "assistant", "system", "tool", "function")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_SESSION_CHARS = 400


class ZepMemory(Protocol):
    """Sessions that Zep keeps. Safe to share between threads. Failures are StoreError or Unavailable."""

    def add(self, session: str, messages: Sequence[ChatMessage]) -> None:
        """Append messages, each with a `role` and a `content`. Zep keeps only their text."""

    def history(self, session: str, *, last: int = 10) -> list[Message]:
        """The latest messages, oldest first. An unknown session has none."""

    def context(self, session: str) -> str:
        """What Zep has worked out about the session, for a prompt. Empty until it has something."""

    def clear(self, session: str) -> None:
        """Ask Zep to delete the session, and what it derived from it."""

    def check(self) -> list[Finding]:
        """Test the connection."""

    def close(self) -> None:
        """Release the connections. A client that the caller passed in stays open."""


def checked_session(session: object) -> str:
    if not isinstance(session, str) or not 0 < len(session) <= _MAX_SESSION_CHARS or not session.isprintable():
        raise InvalidInput(f"A Zep session's id is 1 to {_MAX_SESSION_CHARS} printable characters.")
    return session


def checked_last(last: object) -> int:
    if not isinstance(last, int) or isinstance(last, bool) or last < 0:
        raise InvalidInput("`last` is a whole number of messages, 0 or more.")
    return last


def checked_key(key: str) -> str:
    if not (key.isascii() and key.strip().isprintable()):
        raise InvalidInput("The Zep API key holds characters that no key has. Copy it again.")
    return key.strip()


def turns(messages: Sequence[ChatMessage]) -> list[tuple[str, str]]:
    """Each message's role and text. Zep's database takes neither NUL nor a lone surrogate, so those become U+FFFD."""
    if not isinstance(messages, list | tuple):
        raise InvalidInput('Zep takes a list of messages, such as [{"role": "user", "content": "Hello"}].')
    found = []
    for message in messages:
        content: Any = message.get("content") if isinstance(message, Mapping) else 0
        parts = isinstance(content, list) and all(isinstance(part, Mapping) for part in content)
        if not (parts or isinstance(content, str | None)) or message.get("role", "user") not in ROLES:
            raise InvalidInput(f"A message for Zep has a `content`, and a `role` out of: {', '.join(ROLES)}.")
        text = _SURROGATE.sub("\ufffd", text_of(content)).replace("\0", "\ufffd")
        found.append((message.get("role", "user"), text))
    return [(role, text) for role, text in found if text]


def as_message(session: str, row: Mapping[str, Any], *, role: str, content: str) -> Message:
    try:
        at = datetime.fromisoformat(row.get("created_at") or "")
        at = at if at.tzinfo else at.replace(tzinfo=UTC)
    except ValueError:
        at = None
    return Message(
        id=str(row.get("uuid") or ""),
        conversation=session,
        role=role,
        content=content,
        at=at,
        stored_at=at or datetime.now(UTC),
    )


def failure(address: Address, status: int | None, *, sent: bool, cause: object = None) -> StoreError:
    """The error for an HTTP status, or for no reply. Zep's own words are left out, as they may quote a message."""
    said = cause or f"HTTP {status}"
    if status in (401, 403):
        return refused(address, said, "Check the API key.")
    if status is None or status >= 500 or status == 408:
        unknown = f"{address} did not acknowledge the messages ({address.clean(said)}). It may or may not have them."
        return OutcomeUnknown(unknown) if sent else unavailable(address, said)
    if status == 429:
        return unavailable(address, said)
    return refused(address, said, "Check the base URL." if status in (404, 405) or status < 400 else "")
