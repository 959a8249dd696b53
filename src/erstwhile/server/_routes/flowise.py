"""Flowise's prediction routes, and the others that its SDKs and its widget call."""

import uuid
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from erstwhile._chat.exchange import ChatReply, Exchange, Question
from erstwhile._errors import InvalidInput
from erstwhile._flows.flow import Flow, RateLimit
from erstwhile._inputs import checks
from erstwhile._ops.idempotency import derived_id
from erstwhile._plain import dumps
from erstwhile._user import User
from erstwhile._zones import zone_named
from erstwhile.server._callers import Caller
from erstwhile.server._failures import Refusal, unauthorized
from erstwhile.server._gate import ALLOWED_ORIGIN
from erstwhile.server._prediction import Prediction, read_prediction
from erstwhile.server._routes.flowise_messages import ROLES
from erstwhile.server._routing import ALSO_STREAMS, documented_body, router
from erstwhile.server._service import Service, visit_of
from erstwhile.server._stops import reply_of
from erstwhile.server._streams import EventStream
from erstwhile.server._turns import reply_to
from erstwhile.server._wire import MAX_BODY_BYTES, MAX_VISITOR_BYTES, IdempotencyKey, answer

routes = router("Flowise", prefix="/api/v1", error=None, ours=False)

MIN_SECRET_CHARS = 32
_LEAST_VARIETY = 6
_HISTORY_MESSAGES = 200
_CHAT_ID = {"type": "object", "properties": {"chatId": {"type": "string"}}, "required": ["chatId"]}


class Predicted(BaseModel):
    text: str
    question: str
    chatId: str
    chatMessageId: str
    isStreamValid: bool
    sessionId: str
    memoryType: str
    notes: list[str] | None = None


@routes.post(
    "/prediction/{id}",
    response_model=Predicted,
    responses=ALSO_STREAMS,
    openapi_extra=documented_body(Prediction.schema_without_references()),
)
async def predict(request: Request, id: str, idempotency_key: IdempotencyKey = None) -> Response:
    """Answer a question through a flow. The session is a user of the flow's namespace."""
    visit = visit_of(request)
    service, caller, flow = visit.service, visit.caller, await _flow_for_page(request, id)
    _admit(flow, caller)
    if limit := flow.access.rate_limit or (None if caller else RateLimit()):
        await run_in_threadpool(service.admit, flow.id, _address(request), limit)
    body = await read_prediction(request, MAX_BODY_BYTES if caller else MAX_VISITOR_BYTES)
    visitor = caller is None and not flow.access.open_sessions
    if caller is None:
        _check_keyless(flow, body)
    # Without a key, a guessed Idempotency-Key must not lead to another's chat.
    fresh = derived_id(id, idempotency_key) if idempotency_key and caller else str(uuid.uuid4())
    chat, session = _identity(flow, body, caller, fresh, visitor=visitor)
    if caller:
        caller.deed.user = session
    flow, ignored = flow.overridden({name: value for name, value in body.overrides.items() if name != "sessionId"})
    label = flow.memory.node.label
    question = Question(
        flow=flow,
        user=session,
        visitor=visitor,
        conversation=session,
        content=body.content(),
        earlier=body.earlier(),
        metadata={"chat_id": chat, "memory_type": label} | ({"lead_email": body.leadEmail} if body.leadEmail else {}),
        idempotency_key=idempotency_key,
        zone=zone_named(body.timezone) if body.timezone else None,
    )
    exchange = await service.slowly(lambda: Exchange(service.flows, question))
    details: dict[str, Any] = {
        "question": body.question or "",
        "chatId": chat,
        "sessionId": session,
        "memoryType": label,
    }
    if ignored:
        details["notes"] = [f"The flow does not let these be overridden, so they were ignored: {', '.join(ignored)}."]
    if not body.streams:
        answered = await service.slowly(exchange.answer)
        return answer({"text": answered.text, "chatMessageId": answered.message.id, "isStreamValid": False} | details)
    stop = service.stops.watch(reply_of(id, caller, chat))
    return EventStream(
        _frames(service, exchange, details), _failed, stop=stop, on_stop=_frame("abort", "[DONE]") + _END
    )


@routes.post("/prediction", include_in_schema=False)
@routes.post("/prediction/", include_in_schema=False)
async def predict_without_a_flow() -> Response:
    raise Refusal(412, "The flow's id is missing. Post to /api/v1/prediction/default, or to another flow.")


@routes.put("/chatmessage/abort/{id}/{chat_id:path}")
async def abort(request: Request, id: str, chat_id: str) -> Response:
    """Stop a reply that this server is streaming. Nothing of its turn is stored."""
    visit = visit_of(request)
    _admit(await _flow_for_page(request, id), visit.caller)
    await run_in_threadpool(visit.service.stop, reply_of(id, visit.caller, chat_id))
    return answer({"status": 200, "message": "Chat message aborted"})


@routes.get("/chatflows-streaming/{id}")
async def can_stream(request: Request, id: str) -> Response:
    """Every flow can. It needs no key."""
    await _flow_for_page(request, id)
    return answer({"isStreaming": True})


@routes.get("/public-chatbotConfig/{id}")
async def widget_settings(request: Request, id: str) -> Response:
    """The flow's `widget`. It needs no key."""
    return answer((await _flow_for_page(request, id)).widget)


@routes.post("/public-history/{id}", openapi_extra=documented_body(_CHAT_ID))
async def visitors_history(request: Request, id: str) -> Response:
    """Not in Flowise: a visitor's own latest messages, so that a chat survives a reload. POST keeps ids out of logs."""
    visit = visit_of(request)
    flows, flow = visit.service.flows, await _flow_for_page(request, id)
    _admit(flow, visit.caller)
    if visit.caller is None:
        await run_in_threadpool(visit.service.admit, f"{flow.id}/history", _address(request), RateLimit(requests=120))
    chat = checks.name("chatId", (await read_prediction(request, MAX_VISITOR_BYTES)).chatId)
    # Open sessions can be named to chat in, but as in Flowise, not to be read.
    if visit.caller is None:
        _check_secret(chat)
    visitor = visit.caller is None and not flow.access.open_sessions
    session = (visit.caller and visit.caller.user) or chat

    def read() -> list[dict[str, Any]]:
        messages = User(flows.runtime(flow, visitors=visitor).user(session)).history(session, last=_HISTORY_MESSAGES)
        ours = (
            found for found in messages if (found.metadata.get("flow"), found.metadata.get("chat_id")) == (id, chat)
        )
        return [{"id": found.id, "role": ROLES.get(found.role), "content": found.text} for found in ours]

    return answer(await run_in_threadpool(read))


@routes.get("/ping", include_in_schema=False)
async def ping() -> Response:
    return Response("pong", media_type="text/plain")


@routes.options("/prediction/{id}", include_in_schema=False)
@routes.options("/public-history/{id}", include_in_schema=False)
@routes.options("/chatflows-streaming/{id}", include_in_schema=False)
@routes.options("/public-chatbotConfig/{id}", include_in_schema=False)
@routes.options("/chatmessage/abort/{id}/{chat_id:path}", include_in_schema=False)
async def preflight(request: Request, id: str) -> Response:
    await _flow_for_page(request, id)
    headers = {
        "Access-Control-Allow-Methods": "GET, POST, PUT",
        "Access-Control-Allow-Headers": "Authorization, *",
        "Access-Control-Max-Age": "600",
    }
    return Response(status_code=204, headers=headers)


async def _flow_for_page(request: Request, id: str) -> Flow:
    """The flow, unless the request comes from a site that it does not allow."""
    visit = visit_of(request)
    flow = await run_in_threadpool(visit.service.flows.get, id)
    if origin := visit.foreign_origin:
        if not {"*", origin.lower()} & set(flow.access.allowed_origins):
            raise Refusal(403, "This site may not use this flow. Add it to the flow's allowed origins.")
        request.scope[ALLOWED_ORIGIN] = origin
    return flow


def _admit(flow: Flow, caller: Caller | None) -> None:
    if caller is not None:
        caller.check_namespace(flow.namespace)
    elif not flow.access.public:
        raise unauthorized("This flow is not public. Send a key as `Authorization: Bearer KEY`, or make it public.")


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _check_secret(chat: str) -> None:
    if len(chat) < MIN_SECRET_CHARS or len(set(chat)) < _LEAST_VARIETY:
        raise InvalidInput(
            f"A visitor's chatId is their secret, so it must be {MIN_SECRET_CHARS} random characters or more. "
            "Use a UUID, or leave it out to be given one."
        )


def _check_keyless(flow: Flow, body: Prediction) -> None:
    if named := body.overrides.keys() - ({"sessionId"} if flow.access.open_sessions else set()):
        remedy = "Use a key, or turn on the flow's open_sessions." if named == {"sessionId"} else "Use a key."
        raise Refusal(403, f"A visitor without a key can't override {min(named)[:60]}. {remedy}")
    if any(upload.type == "url" or upload.is_remote for upload in body.uploads or ()):
        raise Refusal(403, "A visitor without a key can't have a URL fetched. Send the file itself.")


def _identity(flow: Flow, body: Prediction, caller: Caller | None, fresh: str, *, visitor: bool) -> tuple[str, str]:
    """The chat's id and the session's, by Flowise's rules."""
    named = checks.optional_name("overrideConfig.sessionId", body.overrides.get("sessionId"))
    given = checks.optional_name("chatId", body.chatId or None)
    chat = given or named or fresh
    if visitor:
        _check_secret(chat)
        return chat, chat
    if caller and (own := caller.chosen_user(named)) is not None:
        return chat, own
    configured = None if body.streams else flow.memory.options["sessionId"]
    return chat, named or given or configured or chat


async def _frames(service: Service, exchange: Exchange, details: Mapping[str, Any]) -> AsyncGenerator[str, None]:
    started = False
    async with aclosing(reply_to(service, exchange)) as pieces:
        async for piece in pieces:
            if isinstance(piece, ChatReply):
                yield _frame("metadata", {**details, "chatMessageId": piece.message.id}) + _END
            else:
                yield ("" if started else _frame("start", piece)) + _frame("token", piece)
                started = True


def _failed(refusal: Refusal) -> str:
    return _frame("error", refusal.message) + _END


def _frame(event: str, data: object) -> str:
    # The Python SDK deletes every "data:" in a line, even inside the text. The escape survives it.
    payload = dumps({"event": event, "data": data}).replace("data:", "data\\u003a")
    return f"message:\ndata:{payload}\n\n"


_END = _frame("end", "[DONE]")
