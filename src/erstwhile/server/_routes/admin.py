"""Keys, health and metrics."""

from dataclasses import dataclass
from importlib.metadata import version

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from erstwhile._errors import InvalidInput
from erstwhile.server._flow import DEFAULT_FLOW
from erstwhile.server._idempotency import derived_id
from erstwhile.server._keys import Key, KeyScope
from erstwhile.server._routes.flows import Checked, checked
from erstwhile.server._service import After, AsAdmin, IdempotencyKey, Limit, visit_of
from erstwhile.server._wire import Body, Listing, answer, page_of, router

routes = router("Server", prefix="")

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


@routes.get("/v1/me", response_model=Me)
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
            "llm": memory._runtime.llm is not None,
            "embedder": memory._runtime.embedder is not None,
        }
    )


@routes.get("/v1/keys", response_model=Listing[Key])
def list_keys(service: AsAdmin, limit: Limit = 100, after: After = None) -> Response:
    return page_of(service.keys.all(), limit, after)


@routes.post("/v1/keys", response_model=KeyWithSecret, status_code=201)
def create_key(service: AsAdmin, body: NewKey, idempotency_key: IdempotencyKey = None) -> Response:
    """The secret is in this response alone. From the first key on, every request needs one."""
    if (body.scope == "user") != (body.user is not None) or (body.scope == "admin" and body.namespace is not None):
        raise InvalidInput("A user's key names a user, a namespace's key only a namespace, and an admin's neither.")
    namespace = service.memory.namespace if body.namespace is None and body.scope != "admin" else body.namespace
    id = idempotency_key and derived_id(idempotency_key)[-12:]
    key, secret = service.keys.create(name=body.name, namespace=namespace, user=body.user, id=id)
    return answer(KeyWithSecret(**vars(key), key=secret), 201)


@routes.delete("/v1/keys/{id}", response_model=Key)
def revoke_key(service: AsAdmin, id: str) -> Response:
    """It stops working at once, on every server of the store."""
    return answer(service.keys.revoke(id))


@routes.get("/v1/doctor", response_model=Checked)
async def doctor(service: AsAdmin) -> Response:
    """Check the store and the models, and say how to mend what is wrong."""
    return checked(await service.slowly(service.memory.doctor))


@routes.get("/healthz", response_model=Status)
async def health() -> Response:
    """The process is up. It needs no key."""
    return answer({"status": "ok"})


@routes.get("/readyz", response_model=Status)
def readiness(request: Request) -> Response:
    """The store answers. It needs no key."""
    visit_of(request).service.flows.is_stored(DEFAULT_FLOW)
    return answer({"status": "ok"})


@routes.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(service: AsAdmin) -> Response:
    """In Prometheus's format."""
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)
