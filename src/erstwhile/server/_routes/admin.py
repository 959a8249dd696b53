"""Keys, the audit record, health and metrics."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.metadata import version
from typing import Annotated

from fastapi import Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field

from erstwhile._errors import InvalidInput
from erstwhile._flows.flow import DEFAULT_FLOW
from erstwhile._inputs.validation import Body
from erstwhile._ops.api_keys import Key, KeyScope
from erstwhile._ops.audit import AuditEntry, Effect
from erstwhile._ops.idempotency import derived_id
from erstwhile._runtime import runtime_of
from erstwhile.server._failures import Refusal
from erstwhile.server._routes.flows import Checked, checked
from erstwhile.server._routing import router
from erstwhile.server._scope import AsAdmin
from erstwhile.server._service import caller_of, visit_of
from erstwhile.server._wire import After, IdempotencyKey, Limit, Page, answer, page, page_of

routes = router("Server")
# Monitors add query parameters of their own.
probes = router("Server", prefix="", ours=False)

VERSION = version("erstwhile")


class Me(BaseModel):
    """`key` is the id of the key, as the audit record gives it."""

    authenticated: bool
    keys_required: bool
    key: str | None
    key_name: str | None
    scope: KeyScope | None
    namespace: str | None
    user: str | None
    read_only: bool
    expires_at: datetime | None
    version: str
    llm: bool
    embedder: bool


class NewKey(Body):
    scope: KeyScope
    name: str | None = None
    namespace: str | None = None
    user: str | None = None
    read_only: bool = False
    expires_at: datetime | None = None
    expires_in: float | None = Field(None, gt=0, le=3e10, description="Seconds, in place of `expires_at`.")


@dataclass(frozen=True, kw_only=True)
class KeyWithSecret(Key):
    key: str


class Status(BaseModel):
    status: str


@routes.get("/me", response_model=Me)
async def who_am_i(request: Request) -> Response:
    """What the key reaches. It needs no key, and says whether one is needed."""
    visit = visit_of(request)
    caller, memory = visit.caller, visit.service.memory
    return answer(
        {
            "authenticated": caller is not None,
            "keys_required": visit.keys_required,
            "key": caller.key if caller and visit.keys_required else None,
            "key_name": caller and caller.key_name,
            "scope": caller and caller.scope,
            "namespace": caller and (caller.namespace or memory.namespace),
            "user": caller and caller.user,
            "read_only": caller is not None and caller.read_only,
            "expires_at": caller and caller.expires_at,
            "version": VERSION,
            "llm": runtime_of(memory).llm is not None,
            "embedder": runtime_of(memory).embedder is not None,
        }
    )


@routes.get("/keys", response_model=Page[Key])
def list_keys(service: AsAdmin, limit: Limit = 100, after: After = None) -> Response:
    return page_of(service.keys.all(), limit, after)


@routes.post("/keys", response_model=KeyWithSecret, status_code=201)
def create_key(request: Request, service: AsAdmin, body: NewKey, idempotency_key: IdempotencyKey = None) -> Response:
    """The secret is in this response alone. From the first key on, every request needs one."""
    if (body.scope == "user") != (body.user is not None) or (body.scope == "admin" and body.namespace is not None):
        raise InvalidInput("A user's key names a user, a namespace's key only a namespace, and an admin's neither.")
    namespace = service.memory.namespace if body.namespace is None and body.scope == "namespace" else body.namespace
    if body.expires_at and body.expires_in:
        raise InvalidInput("Give `expires_at` or `expires_in`, not both.")
    expires = service.keys.expiry(timedelta(seconds=body.expires_in) if body.expires_in else body.expires_at)
    caller, id = caller_of(request), idempotency_key and derived_id(idempotency_key)[-12:]
    if caller.expires_at and (expires is None or expires > caller.expires_at):
        raise Refusal(403, f"A key can't make one that outlives it. Set `expires_at` to {caller.expires_at} or sooner.")
    key, secret = service.keys.create(
        name=body.name, namespace=namespace, user=body.user, read_only=body.read_only, expires=expires, id=id
    )
    caller.deed.setting, caller.deed.namespace, caller.deed.user = key.id, key.namespace, key.user
    return answer(KeyWithSecret(**vars(key), key=secret), 201)


@routes.delete("/keys/{id}", response_model=Key)
def revoke_key(service: AsAdmin, id: str) -> Response:
    """It stops working at once, on every server of the store."""
    return answer(service.keys.revoke(id))


@routes.get("/audit", response_model=Page[AuditEntry])
def audit(
    service: AsAdmin,
    key: Annotated[str | None, Query(description="The id of the key that made the request.")] = None,
    user: Annotated[str | None, Query(description="In any namespace. It also finds a user who was erased.")] = None,
    space: Annotated[str | None, Query(description="As for `user`.")] = None,
    effect: Effect | None = None,
    target: Annotated[str | None, Query(description="A conversation, message, fact, block, flow or key.")] = None,
    since: datetime | None = None,
    limit: Limit = 100,
    after: After = None,
) -> Response:
    """Which key erased, exported, changed or added what, the newest first."""
    found = service.auditor.entries(
        key=key, user=user, space=space, effect=effect, target=target, since=since, limit=limit, after=after
    )
    return page(found, found.next)


@routes.get("/doctor", response_model=Checked)
async def doctor(service: AsAdmin) -> Response:
    """Check the store and the models, and say how to mend what is wrong."""
    return checked(await service.slowly(service.memory.doctor))


@probes.head("/healthz", include_in_schema=False)
@probes.get("/healthz", response_model=Status)
async def health() -> Response:
    """The process is up. It needs no key."""
    return answer({"status": "ok"})


@probes.head("/readyz", include_in_schema=False)
@probes.get("/readyz", response_model=Status)
def readiness(request: Request) -> Response:
    """The store answers. It needs no key."""
    visit_of(request).service.flows.is_stored(DEFAULT_FLOW)
    return answer({"status": "ok"})


@probes.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(service: AsAdmin) -> Response:
    """In Prometheus's format."""
    return Response(service.scrape(), media_type=CONTENT_TYPE_LATEST)
