"""The records that say what is withheld. They hold no words, only flags, places and digests."""

from collections.abc import Callable, Sequence
from typing import Any, Final

from erstwhile._facts.entries import Entry
from erstwhile._facts.markers import marker_for
from erstwhile._journal.records import Record, Span
from erstwhile._privacy.secrets import Secrets
from erstwhile._types import Message, role_of

QUESTION_CHARS: Final = 160
QUOTED = "quoted_from_memory"
"""The metadata key of a reply that only quotes memory, and so adds nothing to a summary."""


def is_private(message: Message) -> bool:
    """Such a message is for its own conversation alone."""
    return message.metadata.get("remember") is False


def gives_facts(message: Message) -> bool:
    """`facts: False` is for words that are not the sender's own, such as a forwarded message."""
    return role_of(message) == "user" and not is_private(message) and message.metadata.get("facts") is not False


def is_bare_secret(message: Message, previous: Callable[[], Message | None], secrets: Secrets) -> bool:
    """`previous` is only called for a message that is short enough."""
    text = message.text
    before = previous() if role_of(message) == "user" and secrets.may_be_answer(text) else None
    return before is not None and secrets.is_answer(text, before.text[-QUESTION_CHARS:])


def marks_for(message: Message, previous: Callable[[], Message | None], secrets: Secrets) -> tuple[Record, ...]:
    """They depend on the message once it is stored."""
    flags = {
        "private": is_private(message),
        "secret": is_bare_secret(message, previous, secrets),
        "holds_secret": secrets.masked_message(message) is not message,
    }
    depends = (Span.of([message]),) if message.sequence else ()
    data = {name: True for name, on in flags.items() if on}
    return (Record("hide", f"mark/{message.id}", data, message.conversation, depends),) if data else ()


def replaced_mark(message: Message, *, was_read: bool = True) -> Record:
    """For a message that an edit has replaced. Without `was_read`, it was written while facts were off."""
    data = {"replaced": True, "was_read": was_read}
    return Record("hide", f"replaced/{message.id}", data, message.conversation, (Span.of([message]),))


def reply_mark(reply: Message) -> Record:
    """For a reply that tells of a forgotten fact or a secret whose own message is about to be erased."""
    return Record("hide", f"reply/{reply.id}", {"tells_forgotten": True}, reply.conversation, (Span.of([reply]),))


def hiding(forgotten: Sequence[Entry], others: Sequence[Entry], request: Message, salt: str) -> dict[str, Any]:
    """The data of the mark for statements of one message that a later one asks to have forgotten."""
    staying = [entry.said for entry in others if entry not in forgotten]
    markers = [marker_for(entry.said, staying, salt, request.stored_at).to_json() for entry in forgotten]
    only = {"only": request.author} if request.author else {}
    return {"of": forgotten[0].message, "salt": salt, "forgotten": markers, **only}
