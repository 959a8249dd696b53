"""The audit record: which key erased, exported, changed or added what.

A caller's ids can be personal, so it never stores one, and an erasure has nothing to take out of it. A user is stored
as a digest under the store's own secret, so that no list of entries lets anyone try out ids, and is looked up when
entries are listed. The id of a conversation, message, fact or block is stored as a digest under the user's salt, which
goes when the user does.
"""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from itertools import islice, takewhile
from typing import Any, Literal, TypeAlias, get_args

from erstwhile._errors import InvalidInput, MissingExtra, StoreError, Unavailable
from erstwhile._flows.stores import FlowStores
from erstwhile._inputs import checks
from erstwhile._journal import keys, trails
from erstwhile._journal.head import Head
from erstwhile._namespaces import visitors_of, within
from erstwhile._plain import dumps
from erstwhile._runtime import Runtime
from erstwhile._types import Page

log = logging.getLogger("erstwhile.audit")

# Each has a trail of its own, so that a flood of one kind pushes out no other.
Effect: TypeAlias = Literal["erased", "exported", "changed", "added"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)


@dataclass(frozen=True, kw_only=True)
class AuditEntry:
    """One request that erased, exported, changed or added something.

    `user` is None once they are erased, and `user_digest` too if the request concerned no single user. `target` is the
    id of a flow or a key, or the digest of any other id. A request that has `failed` may have done part of its work.
    """

    at: datetime
    key: str
    effect: Effect
    action: str
    namespace: str | None
    user: str | None
    user_digest: str | None
    target: str | None
    counts: Mapping[str, int]
    failed: bool
    space: str | None = None
    """As `user`, for the space that the request named."""
    space_digest: str | None = None


@dataclass(kw_only=True)
class Deed:
    """What a request has named and done so far. `setting` is the id of a flow or a key, which is not personal."""

    namespace: str | None = None
    visitors: bool = False
    user: str | None = None
    space: str | None = None
    target: str | None = None
    setting: str | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    dry_run: bool = False


def _sealed(partition: str, digest: Any, secret: str) -> str:
    """A partition's name, which follows from the id alone, in a form that only the secret opens. This opens it too."""
    pad = keys.digest(f"seal/{digest}", secret, chars=len(partition))
    return f"{int(partition, 16) ^ int(pad, 16):0{len(partition)}x}"


class Audit:
    def __init__(self, runtime: Runtime, stores: FlowStores) -> None:
        self._runtime, self._store, self._stores = runtime, runtime.journal.store, stores
        self._secret: str | None = None

    def record(self, key: str, effect: Effect, action: str, deed: Deed, *, failed: bool = False) -> None:
        """It is logged first, so that an entry which the store refuses is not lost."""
        namespace = deed.namespace and deed.namespace[: checks.MAX_NAME_CHARS]
        namespace = visitors_of(namespace) if namespace and deed.visitors else namespace
        user = keys.partition(namespace, deed.user) if namespace and deed.user else None
        space = keys.space_partition(namespace, deed.space) if namespace and deed.space else None
        head = self._head(namespace, space or user) if deed.target else None
        with suppress(StoreError):  # The one last read will do. With none, the entry fails below.
            self._secret = trails.secret(self._store, create=True)
        secret = self._secret
        fields = {
            "at": self._runtime.now().isoformat(),
            "key": key,
            "effect": effect,
            "action": action,
            "namespace": namespace,
            "user_digest": secret and user and keys.digest(user, secret),
            "target": keys.digest(deed.target, head.salt) if deed.target and head else deed.setting,
            "counts": dict(deed.counts),
            "failed": failed,
            **({"space_digest": keys.digest(space, secret)} if space and secret else {}),
        }
        log.info("%s", dumps(fields))
        try:
            if secret is None:
                raise Unavailable("The audit record's secret could not be read from the store. Try again.")
            names = (("user", user), ("space", space))
            sealed = {f"sealed_{of}": _sealed(name, fields[f"{of}_digest"], secret) for of, name in names if name}
            trails.append(self._store, effect, fields | sealed)
        except StoreError as error:
            log.warning("This is missing from the audit record: %s %s", dumps(fields), error)
            raise

    def entries(
        self,
        *,
        key: str | None = None,
        user: str | None = None,
        space: str | None = None,
        effect: Effect | None = None,
        target: str | None = None,
        since: datetime | None = None,
        limit: int = 100,
        after: str | None = None,
    ) -> Page[AuditEntry]:
        """The newest first."""
        key, user = checks.optional_name("key", key), checks.optional_name("user", user)
        target, since = checks.optional_name("target", target), checks.optional_time("since", since)
        space = checks.optional_name("space", space)
        limit, head_of = checks.count("limit", limit, least=1), cache(self._head)
        if effect not in (None, *EFFECTS):
            raise InvalidInput(f"effect must be one of {', '.join(EFFECTS)}.")

        secret = trails.secret(self._store, create=False) or ""

        def partition_of(found: Mapping[str, Any], of: str) -> str | None:
            sealed = found.get(f"sealed_{of}")
            return _sealed(sealed, found[f"{of}_digest"], secret) if sealed else None

        def is_target(namespace: str | None, digest: str | None, stored: str | None) -> bool:
            head = head_of(namespace, digest) if stored and stored != target else None
            return stored == target or (head is not None and stored == keys.digest(target or "", head.salt))

        def is_wanted(found: Mapping[str, Any]) -> bool:
            namespace, digest = found["namespace"], partition_of(found, "user")
            shared = partition_of(found, "space")
            return (
                key in (None, found["key"])
                and (user is None or (digest is not None and digest == keys.partition(namespace, user)))
                and (space is None or (shared is not None and shared == keys.space_partition(namespace, space)))
                and (target is None or is_target(namespace, shared or digest, found["target"]))
            )

        def decoded(found: dict[str, Any]) -> AuditEntry:
            head, shared = (head_of(found["namespace"], partition_of(found, of)) for of in ("user", "space"))
            found["at"] = datetime.fromisoformat(found["at"])
            found = {name: value for name, value in found.items() if not name.startswith("sealed_")}
            return AuditEntry(**found, user=head.user if head else None, space=shared.user if shared else None)

        stored = trails.newest_first(self._store, [effect] if effect else EFFECTS, checks.optional_name("after", after))
        recent = takewhile(lambda pair: since is None or datetime.fromisoformat(pair[1]["at"]) >= since, stored)
        page = list(islice((pair for pair in recent if is_wanted(pair[1])), limit + 1))
        return Page([decoded(found) for _, found in page[:limit]], page[limit - 1][0] if page[limit:] else None)

    def _head(self, namespace: str | None, digest: str | None) -> Head | None:
        """The user's, from our store or a flow's. One that is down must not keep the record from being read."""
        if namespace is None or digest is None:
            return None
        try:
            found = self._runtime.journal.sibling(namespace).named(digest)
            for store in () if found else self._stores.used():
                if found is None and not store.is_zep and within(namespace, store.namespace):
                    found = self._stores.runtime(store).journal.sibling(namespace).named(digest)
            return found.head() if found else None
        except (StoreError, MissingExtra) as error:
            log.warning("A user of the audit record could not be looked up: %s", error)
            return None
