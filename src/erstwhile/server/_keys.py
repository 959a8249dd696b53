"""API keys. The store holds only their hashes."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypeAlias

from erstwhile._errors import AlreadyExists, InvalidInput, NotFound
from erstwhile._facade import checks
from erstwhile._facade.memory import Memory
from erstwhile._facade.plain import plain
from erstwhile.server._failures import Refusal

KeyScope: TypeAlias = Literal["admin", "namespace", "user"]

MIN_ADMIN_KEY_CHARS = 20


@dataclass(frozen=True, kw_only=True)
class Caller:
    """What a request may reach. A namespace includes those below it, such as its flows'."""

    namespace: str | None = None
    user: str | None = None

    @property
    def scope(self) -> KeyScope:
        return "admin" if self.namespace is None else "namespace" if self.user is None else "user"

    def reaches(self, namespace: str) -> bool:
        return self.namespace is None or within(namespace, self.namespace)

    def check_namespace(self, namespace: str) -> None:
        if not self.reaches(namespace):
            raise Refusal(403, "This key is for another namespace. Use a key with a wider scope.")

    def chosen_user(self, named: str | None) -> str | None:
        if self.user is not None and named not in (None, self.user):
            raise Refusal(403, "This key is for another user. Leave the user out, or use a key with a wider scope.")
        return self.user if named is None else named


ADMIN = Caller()


def within(namespace: str, parent: str) -> bool:
    return f"{namespace}/".startswith(f"{parent}/")


@dataclass(frozen=True, kw_only=True)
class Key:
    id: str
    name: str | None
    scope: KeyScope
    namespace: str | None
    user: str | None
    created_at: datetime
    revoked_at: datetime | None = None


class Keys:
    """Each check reads the store, so a revocation holds at once on every server."""

    def __init__(self, memory: Memory, admin_key: str | None = None) -> None:
        if admin_key is not None and len(admin_key) < MIN_ADMIN_KEY_CHARS:
            raise InvalidInput(
                f"The admin key needs {MIN_ADMIN_KEY_CHARS} characters or more. Make one with: openssl rand -hex 24"
            )
        self._documents = memory._runtime.journal.documents("keys")
        self._now = memory._runtime.now
        self._admin = admin_key and _hashed(admin_key)
        self._seen_any = admin_key is not None

    def exist(self) -> bool:
        """Revoked keys count, so that revoking the last one does not open the server."""
        self._seen_any = self._seen_any or bool(self._documents.all())
        return self._seen_any

    def caller(self, secret: str) -> Caller | None:
        hashed = _hashed(secret)
        if self._admin and hmac.compare_digest(hashed, self._admin):
            return ADMIN
        stored = self._documents.get(hashed)
        if stored is None or stored["revoked_at"]:
            return None
        return Caller(namespace=stored["namespace"], user=stored["user"])

    def create(
        self, *, name: str | None = None, namespace: str | None = None, user: str | None = None, id: str | None = None
    ) -> tuple[Key, str]:
        """The key and its secret, which can't be had again. With no namespace it is an admin's."""
        caller = Caller(namespace=checks.optional_name("namespace", namespace), user=checks.optional_name("user", user))
        if user is not None and namespace is None:
            raise InvalidInput("A user's key needs a namespace too.")
        if id is not None and any(key.id == id for key in self.all()):
            raise AlreadyExists(f"This request already made the key {id}. If its secret was lost, revoke it.")
        key = Key(
            id=id or secrets.token_hex(6),
            name=checks.optional_name("name", name),
            scope=caller.scope,
            namespace=namespace,
            user=user,
            created_at=self._now(),
        )
        secret = f"erst_{secrets.token_urlsafe(32)}"
        self._documents.put(_hashed(secret), plain(key))
        return key, secret

    def all(self) -> list[Key]:
        return sorted(map(_decoded, self._documents.all().values()), key=lambda key: key.created_at)

    def revoke(self, id: str) -> Key:
        for hashed, stored in self._documents.all().items():
            if stored["id"] == id:
                return self._revoke(hashed, stored)
        raise NotFound(f"There is no key with the id {id[:40]!r}. List them with: erstwhile keys list")

    def forget_user(self, namespace: str, user: str) -> None:
        """Revoke a user's keys, and take their id out of them."""
        for hashed, stored in self._documents.all().items():
            if stored["user"] == user and within(stored["namespace"], namespace):
                self._revoke(hashed, stored | {"user": None, "name": None})

    def _revoke(self, hashed: str, stored: dict[str, Any]) -> Key:
        stored["revoked_at"] = stored["revoked_at"] or self._now().isoformat()
        self._documents.put(hashed, stored)
        return _decoded(stored)


def _hashed(secret: str) -> str:
    # A secret is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def _decoded(stored: dict[str, Any]) -> Key:
    names = ("created_at", "revoked_at")
    times: dict[str, Any] = {name: stored[name] and datetime.fromisoformat(stored[name]) for name in names}
    return Key(**(stored | times))
