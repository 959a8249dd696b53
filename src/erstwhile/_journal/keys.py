"""The name of every partition and row. Callers' ids can be personal, so names hold only digests of them."""

from hashlib import blake2b
from typing import NamedTuple

END = "~"
LAST_SEQUENCE = 10**10 - 1
USER_WIDE = "-"
CONVERSATION_KEY_CHARS = 16

CONVERSATIONS = "conv/"
ENTRIES = "idx/"
IDS = "id/"
PACKS = "pack/"
TODO = "todo/"
UNDO = "undo/"


class Address(NamedTuple):
    """Where a message is: its conversation's key, and its place among the user's messages."""

    conversation_key: str
    sequence: int


def digest(text: str, salt: str = "", *, chars: int = 24) -> str:
    return blake2b(text.encode("utf-8", "surrogatepass"), key=salt.encode(), digest_size=chars // 2).hexdigest()


def partition(namespace: str, user: str) -> str:
    return digest(user, digest(namespace), chars=32)


def space_partition(namespace: str, space: str) -> str:
    """Under another key than a user's, so that no user id can name it."""
    return digest(space, f"{digest(namespace)}/space", chars=32)


def conversation_key(salt: str, conversation: str) -> str:
    return digest(conversation, salt, chars=CONVERSATION_KEY_CHARS)


def sequence_of(key: str) -> int:
    return int(key[-10:])


def message(conversation_key: str, sequence: int) -> str:
    return f"msg/{conversation_key}/{sequence:010d}"


def message_id(salt: str, id: str) -> str:
    return IDS + digest(id, salt)


def numbered(prefix: str, sequence: int) -> str:
    return f"{prefix}{sequence:010d}"


def entry(sequence: int) -> str:
    return f"{ENTRIES}{sequence:010d}"


def vectors(model: str) -> str:
    return f"vec/{digest(model, chars=8)}/"


def vector(model: str, sequence: int) -> str:
    return f"{vectors(model)}{sequence:010d}"


def pack(prefix: str, last: int) -> str:
    return f"{PACKS}{prefix}{last:010d}"


def snapshot(number: int) -> str:
    return f"snap/{number:010d}"


def parts(conversation_key: str, sequence: int) -> str:
    """The prefix of the pieces of a message, and of its index entry, that are too large for one row."""
    return f"part/{conversation_key}/{sequence:010d}/"


def records(kind: str, conversation_key: str | None = None) -> str:
    return f"{kind}/{conversation_key}/" if conversation_key else f"{kind}/"


def record(salt: str, kind: str, name: str, conversation: str | None) -> str:
    scope = USER_WIDE if conversation is None else conversation_key(salt, conversation)
    return records(kind, scope) + digest(name, salt)


def scope_of(record_key: str) -> str:
    """Its conversation's key, or USER_WIDE."""
    return record_key.split("/")[1]


def feed(number: int) -> str:
    return f"feed/{number:010d}"


def undo(number: int) -> str:
    return f"{UNDO}{number:010d}"
