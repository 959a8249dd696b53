"""Mem0's memories as messages. Each memory is one message, so erasing the message leaves no copy of it."""

import hashlib
import json
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Any

from erstwhile._memory import Memory
from erstwhile._ops import read, revisions
from erstwhile._runtime import runtime_of
from erstwhile._types import UNKNOWN, Content, Message, text_of
from erstwhile._user import User
from erstwhile.integrations._attachments import with_attachments
from erstwhile.integrations._mem0_filters import SCOPES
from erstwhile.integrations._shared import Fields, stable_id

OWN = "erstwhile_mem0"
"""The metadata key of what Mem0 has and a message lacks."""

_PROMOTED = ("agent_id", "run_id", "expiration_date")
_HALF = 16
_VERSIONS_AT_ONCE = 16
_REPEAT_WINDOW = 100


@dataclass(frozen=True)
class Stored:
    user: User
    message: Message

    @property
    def own(self) -> Mapping[str, Any]:
        found = self.message.metadata.get(OWN)
        return found if isinstance(found, dict) else {}

    @property
    def key(self) -> str:
        """Stays the same when an update replaces the message."""
        return str(self.own.get("key") or stable_id(self.message.id)[:_HALF])

    @property
    def id(self) -> str:
        """A UUID whose first half leads to the user, because Mem0's `get` takes an id alone."""
        return str(uuid.UUID(runtime_of(self.user).digest[:_HALF] + self.key))

    @property
    def created_at(self) -> str:
        return (self.message.at or self.message.stored_at).isoformat()

    def item(self) -> dict[str, Any]:
        message = self.message
        extra = {key: value for key, value in message.metadata.items() if key not in (OWN, *SCOPES, *_PROMOTED)}
        optional = {
            "user_id": None if self.own.get("no_user") else self.user.id,
            **{key: message.metadata.get(key) for key in _PROMOTED},
            "actor_id": message.speaker,
            "attributed_to" if self.own.get("inferred") else "role": message.role,
        }
        return {
            "id": self.id,
            "memory": message.text,
            "hash": hashlib.md5(message.text.encode("utf-8", "surrogatepass"), usedforsecurity=False).hexdigest(),
            "metadata": extra or None,
            "created_at": self.created_at,
            "updated_at": self.own.get("updated_at", self.created_at),
            **{key: value for key, value in optional.items() if value is not None},
        }

    def versions(self) -> list[dict[str, Any]]:
        """Each wording that it has had, oldest first."""
        latest = {"memory": self.message.text, "at": self.own.get("updated_at", self.created_at)}
        return [*self.own.get("earlier", ()), latest]

    def updated(self, text: str | None, metadata: Mapping[str, Any], now: str) -> Fields:
        """The message that takes this one's place."""
        message, version = self.message, self.own.get("version", 0) + 1 if self.own else 0
        own = {"key": self.key, "version": version, "earlier": self.versions(), "updated_at": now}
        if message.id != message_id(self.key, version - 1):
            own["origin"] = message.id  # No version's id leads to it, and it stays until the update is complete.
        parts = message.content if isinstance(message.content, list) else []
        attachments = [part for part in parts if "text" not in part]
        return with_attachments({"content": message.text if text is None else text}, attachments) | {
            "id": message_id(self.key, version),
            "conversation": message.conversation,
            "role": message.role,
            "speaker": message.speaker,
            "at": message.at or UNKNOWN,
            "metadata": {**message.metadata, **metadata, OWN: {**self.own, **own}},
        }


def new_key() -> str:
    return uuid.uuid4().hex[_HALF:]


def message_id(key: str, version: int) -> str:
    return f"mem0-{key}-{version}"


def is_memory(message: Message) -> bool:
    return message.role not in ("system", "developer") and bool(message.text)


def all_of(user: User) -> Iterator[Stored]:
    """Oldest first."""
    return (Stored(user, message) for message in read.messages(runtime_of(user)) if is_memory(message))


def _gist(role: str, speaker: str | None, content: Content) -> tuple[object, ...]:
    parts = content if isinstance(content, list) else []
    return role, speaker, text_of(content), json.dumps([part for part in parts if "text" not in part], sort_keys=True)


def not_yet_known(user: User, new: list[Fields], metadata: Mapping[str, Any], at: datetime | None) -> list[Fields]:
    """Without repeats of recent memories: callers resend whole conversations. Another time or metadata is no repeat."""
    known: dict[tuple[object, ...], str] = {}
    for message in read.latest(runtime_of(user), None, 2 * len(new) + _REPEAT_WINDOW if new else 0):
        if at in (None, message.at) and metadata == {k: v for k, v in message.metadata.items() if k != OWN}:
            known.setdefault(_gist(message.role, message.speaker, message.content), message.id)
    said = [_gist(fields["role"], fields["speaker"], fields["content"]) for fields in new]
    facts = user.facts(history=True) if known.keys() & said else []
    outdated = {source for fact in facts if fact.status == "ended" for source in fact.sources}
    # "I live in Oslo" is news again after a move, unless it only comes before the move in a resent conversation.
    resent = max(
        (index for index, key in enumerate(said) if key[0] == "user" and key in known and known[key] not in outdated),
        default=-1,
    )
    kept = {
        key: fields
        for index, (key, fields) in enumerate(zip(said, new, strict=True))
        if key not in known or (known[key] in outdated and index > resent)
    }
    return list(kept.values())


def locate(memory: Memory, id: object) -> tuple[User, str] | None:
    """The user and the key that a memory's id names."""
    try:
        digits = uuid.UUID(str(id)).hex
    except ValueError:
        return None
    user = next(runtime_of(memory).users(digits[:_HALF] + "0" * _HALF), None)
    return (User(user), digits[_HALF:]) if user and user.digest.startswith(digits[:_HALF]) else None


def find(user: User, key: str) -> list[Stored]:
    """The messages of a memory, newest last. There are several only until an update is complete."""
    return revisions.steadily(runtime_of(user), lambda: _versions(user, key))


def _versions(user: User, key: str) -> list[Stored]:
    found: list[Message | None] = []
    for start in count(0, _VERSIONS_AT_ONCE):
        ids = [message_id(key, version) for version in range(start, start + _VERSIONS_AT_ONCE)]
        known = read.by_id(runtime_of(user), ids)
        found += [known[id] for id in ids if id in known]
        if ids[-1] not in known:
            break
    if found:
        held = [Stored(user, message) for message in found if message]
        origin = held[-1].own.get("origin") if held else None
        first = user.message(origin) if origin else None
        return [Stored(user, first), *held] if first else held
    # Imported, or added through the rest of Erstwhile.
    return [stored for stored in all_of(user) if stored.key == key]


def note_deletion(stored: Stored, at: str) -> None:
    """For `history`: when things happened, and nothing of what was said."""
    times = [version["at"] for version in stored.versions()]
    revisions.keep_times(runtime_of(stored.user), f"mem0/{stored.key}", [*times[-1000:], at])


def deletion_times(user: User, key: str) -> list[str]:
    return revisions.kept_times(runtime_of(user), f"mem0/{key}")
