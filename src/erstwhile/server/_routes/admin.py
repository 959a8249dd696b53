"""Keys, health and metrics."""

from dataclasses import dataclass
from importlib.metadata import version

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from erstwhile._errors import InvalidInput
from erstwhile._flows.flow import DEFAULT_FLOW
from erstwhile._inputs.validation import Body
from erstwhile._ops.api_keys import Key, KeyScope
from erstwhile._ops.idempotency import derived_id
from erstwhile._runtime import runtime_of
from erstwhile.server._routes.flows import Checked, checked
from erstwhile.server._routing import router
from erstwhile.server._scope import AsAdmin
from erstwhile.server._service import visit_of
from erstwhile.server._wire import After, IdempotencyKey, Limit, Page, answer, page_of

routes = router("Server")
# Monitors add query parameters of their own.
probes = router("Server", prefix="", ours=False)

VERSION = version("erstwhile")


class Me(BaseModel):
    authenticated: bool
    keys_required: bool
    scope: KeyScope | None
    namespace: str | None
    user: str | None
    version: str
    llm: bool
    embedder: bool


class NewKey(Body):
    scope: KeyScope
    name: str | None = None
    namespace: str | None = None
    user: str | None = None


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
            "scope": caller and caller.scope,
            "namespace": caller and (caller.namespace or memory.namespace),
            "user": caller and caller.user,
            "version": VERSION,
            "llm": runtime_of(memory).llm is not None,
            "embedder": runtime_of(memory).embedder is not None,
        }
    )


@routes.get("/keys", response_model=Page[Key])
def list_keys(service: AsAdmin, limit: Limit = 100, after: After = None) -> Response:
    return page_of(service.keys.all(), limit, after)


@routes.post("/keys", response_model=KeyWithSecret, status_code=201)
def create_key(service: AsAdmin, body: NewKey, idempotency_key: IdempotencyKey = None) -> Response:
    """The secret is in this response alone. From the first key on, every request needs one."""
    if (body.scope == "user") != (body.user is not None) or (body.scope == "admin" and body.namespace is not None):
        raise InvalidInput("A user's key names a user, a namespace's key only a namespace, and an admin's neither.")
    namespace = service.memory.namespace if body.namespace is None and body.scope == "namespace" else body.namespace
    id = idempotency_key and derived_id(idempotency_key)[-12:]
    key, secret = service.keys.create(name=body.name, namespace=namespace, user=body.user, id=id)
    return answer(KeyWithSecret(**vars(key), key=secret), 201)


@routes.delete("/keys/{id}", response_model=Key)
def revoke_key(service: AsAdmin, id: str) -> Response:
    """It stops working at once, on every server of the store."""
    return answer(service.keys.revoke(id))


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
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)
