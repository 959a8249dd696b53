"""Embedding a page of messages, of which the model may refuse a few."""

from collections.abc import Sequence
from dataclasses import replace

from erstwhile._errors import ModelError, ModelUnavailable
from erstwhile._ports import Embedder
from erstwhile._types import Message


def embed_page(
    embedder: Embedder, messages: Sequence[Message], refused: list[tuple[Message, ModelError]]
) -> list[bytes]:
    """One row for each message. One that a working model refuses is added to `refused`, and its row has no vector."""
    from erstwhile._search.vectors import embed_messages  # Brings numpy, which most commands don't need.

    try:
        return embed_messages(embedder, messages)
    except ModelUnavailable:
        raise
    except ModelError:
        if half := len(messages) // 2:
            return embed_page(embedder, messages[:half], refused) + embed_page(embedder, messages[half:], refused)
    (message,) = messages
    embed_messages(embedder, [replace(message, content="Hello")])  # Raises if the fault is the model's.
    try:
        return embed_messages(embedder, messages)
    except ModelUnavailable:
        raise
    except ModelError as error:
        refused.append((message, error))
        return embed_messages(embedder, [replace(message, content="")])
