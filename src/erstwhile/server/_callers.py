"""Who is calling, and what their key reaches."""

import hmac
from dataclasses import dataclass, field
from datetime import datetime

from erstwhile._errors import InvalidInput
from erstwhile._inputs import checks
from erstwhile._memory import Memory
from erstwhile._namespaces import within
from erstwhile._ops.api_keys import ApiKeys, KeyScope, hashed, scope_of
from erstwhile._ops.audit import Deed
from erstwhile._runtime import runtime_of
from erstwhile.server._failures import Refusal

_MIN_ADMIN_KEY_CHARS = 20
# What the audit record says in place of a stored key's id.
NO_KEY, ADMIN_KEY = "no-key", "admin-key"


@dataclass(frozen=True, kw_only=True)
class Caller:
    """What one request may reach. A namespace includes those below it, such as its flows'.

    Every route asks it about the namespace and the user, so that is where the audit record learns them.
    """

    namespace: str | None = None
    user: str | None = None
    key: str = field(default=NO_KEY, compare=False)
    key_name: str | None = field(default=None, compare=False)
    read_only: bool = field(default=False, compare=False)
    expires_at: datetime | None = field(default=None, compare=False)
    deed: Deed = field(default_factory=Deed, compare=False)

    @property
    def scope(self) -> KeyScope:
        return scope_of(self.namespace, self.user)

    def reaches(self, namespace: str) -> bool:
        return self.namespace is None or within(namespace, self.namespace)

    def check_namespace(self, namespace: str) -> None:
        if not self.reaches(namespace):
            raise Refusal(403, "This key is for another namespace. Use a key with a wider scope.")
        self.deed.namespace = namespace

    def chosen_user(self, named: str | None) -> str | None:
        if self.user is not None and named not in (None, self.user):
            raise Refusal(403, "This key is for another user. Leave the user out, or use a key with a wider scope.")
        self.deed.user = self.user if named is None else named
        return self.deed.user


def told_to(caller: Caller | None, refusal: Refusal) -> Refusal:
    """A visitor, or a user with a key on their own device, has no business knowing where a store or a model is."""
    return refusal if caller and caller.user is None else refusal.discreet()


class Keys(ApiKeys):
    """The stored keys, and the admin key that the server was started with."""

    def __init__(self, memory: Memory, admin_key: str | None = None) -> None:
        if admin_key is not None and len(checks.text("admin_key", admin_key)) < _MIN_ADMIN_KEY_CHARS:
            raise InvalidInput(
                f"The admin key needs {_MIN_ADMIN_KEY_CHARS} characters or more. Make one with: openssl rand -hex 24"
            )
        super().__init__(runtime_of(memory))
        self._admin = admin_key and hashed(admin_key)
        self._seen_any = admin_key is not None

    def exist(self) -> bool:
        """Revoked and expired keys count, so that the end of the last one does not open the server."""
        self._seen_any = self._seen_any or bool(self.all())
        return self._seen_any

    def caller(self, secret: str) -> Caller | None:
        if self._admin and hmac.compare_digest(hashed(secret), self._admin):
            return Caller(key=ADMIN_KEY)
        if (key := self.find(secret)) is None:
            return None
        if key.namespace and key.user and not key.read_only:
            self.open_account(key.namespace, key.user)
        return Caller(
            namespace=key.namespace,
            user=key.user,
            key=key.id,
            key_name=key.name,
            read_only=key.read_only,
            expires_at=key.expires_at,
        )
