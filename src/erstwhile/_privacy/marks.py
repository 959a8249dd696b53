"""The records that say what is withheld. They hold no words, only flags, places and digests."""

from collections.abc import Callable, Iterator
from typing import Any, Final

from erstwhile._facts.episodes import Episode
from erstwhile._facts.ledger import Ledger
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


def mark_on(message: Message, name: str, **data: Any) -> Record:
    return Record("hide", f"{name}/{message.id}", data, message.conversation, (Span.of([message]),))


def replaced_mark(message: Message, *, was_read: bool = True) -> Record:
    """For a message that an edit has replaced. Without `was_read`, it was written while facts were off."""
    return mark_on(message, "replaced", replaced=True, was_read=was_read)


def ending_marks(ledger: Ledger, fact: Episode, member: str | None) -> Iterator[Record]:
    """For the messages that only say that a fact is over, as "sold it" does. A member's reach only their own."""
    verdicts = (verdict for entry in fact.entries for verdict in ledger.verdicts_on.get(entry.id, ()))
    endings = (one for one in verdicts if one.link.effect in ("ends", "corrects") and one.origin != "manual")
    for source in sorted({one.source for one in endings if member in (None, one.link.author) and not one.expired}):
        if not ledger.entries(source):
            place = ledger.records(source)[0].depends[0]
            data = {"tells_forgotten": True, "told": True}
            yield Record("hide", f"ending/{source.partition('/')[2]}", data, place.conversation, (place,))
