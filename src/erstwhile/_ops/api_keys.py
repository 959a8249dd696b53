"""A server's API keys. The store holds only their hashes."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, TypeAlias

from erstwhile._errors import AlreadyExists, InvalidInput, NotFound
from erstwhile._inputs import checks
from erstwhile._namespaces import within
from erstwhile._plain import plain
from erstwhile._runtime import Runtime
from erstwhile._worker.usage import read_usage

KeyScope: TypeAlias = Literal["admin", "namespace", "user"]


@dataclass(frozen=True, kw_only=True)
class Key:
    """One of a server's keys, without its secret."""

    id: str
    name: str | None
    scope: KeyScope
    namespace: str | None
    user: str | None
    created_at: datetime
    revoked_at: datetime | None = None
    expires_at: datetime | None = None
    read_only: bool = False


def scope_of(namespace: str | None, user: str | None) -> KeyScope:
    return "admin" if namespace is None else "namespace" if user is None else "user"


def hashed(secret: str) -> str:
    # A secret is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


class ApiKeys:
    """Each check reads the store, so a revocation holds at once on every server."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._documents = runtime.journal.documents("keys")
        self._now, self._namespace = runtime.now, runtime.journal.namespace

    def create(
        self,
        *,
        name: str | None = None,
        namespace: str | None = None,
        user: str | None = None,
        read_only: bool = False,
        expires: datetime | timedelta | None = None,
        id: str | None = None,
    ) -> tuple[Key, str]:
        """The key and its secret, which can't be had again. With neither a namespace nor a user it is an admin's."""
        namespace, user = checks.optional_name("namespace", namespace), checks.optional_name("user", user)
        if user is not None and namespace is None:
            namespace = self._namespace
        if id is not None and any(key.id == id for key in self.all()):
            raise AlreadyExists(f"This request already made the key {id}. If its secret was lost, revoke it.")
        key = Key(
            id=id or secrets.token_hex(6),
            name=checks.optional_name("name", name),
            scope=scope_of(namespace, user),
            namespace=namespace,
            user=user,
            created_at=self._now(),
            expires_at=self.expiry(expires),
            read_only=checks.flag("read_only", read_only),
        )
        secret = f"erst_{secrets.token_urlsafe(32)}"
        self._documents.put(hashed(secret), plain(key))
        return key, secret

    def expiry(self, expires: datetime | timedelta | None) -> datetime | None:
        now = self._now()
        span = checks.optional_duration("The key's lifetime", expires) if isinstance(expires, timedelta) else None
        end = checks.optional_time("The key's expiry", expires) if span is None else now + span
        if end is not None and end <= now:
            raise InvalidInput("The key would be expired from the start. Give a time in the future.")
        return end

    def find(self, secret: str) -> Key | None:
        """None for a key that is unknown, expired or revoked."""
        stored = self._documents.get(hashed(secret))
        key = None if stored is None else _decoded(stored)
        return key if key and self.state(key) == "valid" else None

    def state(self, key: Key) -> Literal["valid", "expired", "revoked"]:
        return (
            "revoked" if key.revoked_at else "expired" if key.expires_at and key.expires_at <= self._now() else "valid"
        )

    def all(self) -> list[Key]:
        return sorted(map(_decoded, self._documents.all().values()), key=lambda key: key.created_at)

    def revoke(self, id: str) -> Key:
        for name, stored in self._documents.all().items():
            if stored["id"] == id:
                return self._revoke(name, stored)
        raise NotFound(f"There is no key with the id {id[:40]!r}. List them with: erstwhile keys list")

    def forget_user(self, user: str) -> None:
        """Revoke a user's keys to this namespace and those below it, and take their id out of them."""
        for name, stored in self._documents.all().items():
            if stored["user"] == user and within(stored["namespace"], self._namespace):
                self._revoke(name, stored | {"user": None, "name": None})
                self._runtime.journal.store.scrub()
        self._runtime.accounts.close(self._namespace, user)

    def open_account(self, namespace: str, user: str) -> None:
        """A user's key can name any namespace below its own, so from now on they all share one token cap."""
        accounts = self._runtime.accounts
        if self._runtime.llm_token_cap is not None and not accounts.is_open(namespace, user):
            reached = (each.journal for each in self._runtime.within(namespace).and_below())
            accounts.open(namespace, user, sum(read_usage(each.partition(user)).tokens for each in reached))

    def _revoke(self, name: str, stored: dict[str, Any]) -> Key:
        stored["revoked_at"] = stored["revoked_at"] or self._now().isoformat()
        self._documents.put(name, stored)
        return _decoded(stored)


def _decoded(stored: dict[str, Any]) -> Key:
    names = ("created_at", "revoked_at", "expires_at")
    times: dict[str, Any] = {name: datetime.fromisoformat(stored[name]) for name in names if stored.get(name)}
    return Key(**(stored | times))
