"""OpenAI's and Anthropic's APIs with memory, for any client that can change its base URL."""

import asyncio
import re
from collections.abc import AsyncGenerator, Awaitable
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypeVar
from urllib.parse import quote

from fastapi import Depends, Header, Request, Response
from starlette.requests import ClientDisconnect

from erstwhile._chat.chat_uis import is_compacted, is_shared, is_task, is_temporary
from erstwhile._chat.placing import with_memory
from erstwhile._chat.proxied import NotStored, Proxied, ProxyRequest, reply_named
from erstwhile._context.carrying import Placed
from erstwhile._context.tokens import MESSAGE_TOKENS, content_tokens
from erstwhile._errors import InvalidInput
from erstwhile._flows.flow import FLOW_ID, Flow
from erstwhile._inputs import checks
from erstwhile._models.llm_openai import OpenAIChat
from erstwhile._plain import dumps
from erstwhile._runtime import Runtime
from erstwhile._types import Completion
from erstwhile.server._failures import Refusal
from erstwhile.server._protocols.anthropic import Anthropic, AnthropicRequest
from erstwhile.server._protocols.base import Protocol
from erstwhile.server._protocols.chat import Chat, ChatCompletionRequest
from erstwhile.server._protocols.responses import ResponseRequest, Responses
from erstwhile.server._relay import Relay, counted
from erstwhile.server._routing import ALSO_STREAMS, router
from erstwhile.server._scope import Scope, header_text
from erstwhile.server._service import Service, caller_of, visit_of
from erstwhile.server._streams import EventStream, disconnection
from erstwhile.server._turns import noted_if_stopped, streamed
from erstwhile.server._wire import IdempotencyKey, answer

T = TypeVar("T")

routes = router("Proxy", ours=False)
anthropic_routes = router("Proxy", "/anthropic/v1", ours=False)

_UNFILLED = re.compile(r"\{\{\w+\}\}")


@dataclass(frozen=True, kw_only=True)
class _Options:
    user: str | None
    conversation: str | None
    flow: str | None
    whole_history: bool
    not_stored: NotStored | None
    key: str | None
    space: str | None
    spaces: list[str] | None


async def _options(
    x_erstwhile_user: Annotated[str | None, Header(description="Whose memory; percent-encoded.")] = None,
    x_erstwhile_conversation: Annotated[str | None, Header(description="Default: found from the history.")] = None,
    x_erstwhile_flow: Annotated[str | None, Header(pattern=FLOW_ID)] = None,
    x_erstwhile_store: Annotated[bool, Header(description="With false, memory is used and nothing is stored.")] = True,
    x_erstwhile_history: Annotated[
        Literal["whole"] | None, Header(description="The client never leaves earlier turns out.")
    ] = None,
    x_erstwhile_space: Annotated[str | None, Header(description="Share the user's message with this space.")] = None,
    x_erstwhile_spaces: Annotated[
        str | None, Header(description="Read only these of the user's spaces, with commas between. Empty is none.")
    ] = None,
    x_openwebui_user_id: Annotated[str | None, Header(description="Stands in for X-Erstwhile-User.")] = None,
    x_openwebui_chat_id: Annotated[str | None, Header(description="Stands in for X-Erstwhile-Conversation.")] = None,
    x_openwebui_task: Annotated[str | None, Header(description="With any value, the request is no turn.")] = None,
    idempotency_key: IdempotencyKey = None,
) -> _Options:
    user, chat = header_text(x_erstwhile_user or x_openwebui_user_id), _filled(header_text(x_openwebui_chat_id))
    if user and not _filled(user):
        raise InvalidInput("The header that names the user holds a placeholder. Check the client's set-up.")
    if (space := header_text(x_erstwhile_space)) and not _filled(space):
        raise InvalidInput("The header that names the space holds a placeholder. Check the client's set-up.")
    named = (header_text(name.strip()) for name in (x_erstwhile_spaces or "").split(","))
    not_stored: NotStored | None = None if x_erstwhile_store else "asked"
    if _filled(x_openwebui_task) or is_shared(chat or ""):
        not_stored = "task"
    elif is_temporary(chat or ""):
        not_stored = "temporary"
    return _Options(
        user=user,
        conversation=_filled(header_text(x_erstwhile_conversation)) or chat,
        flow=x_erstwhile_flow,
        whole_history=bool(x_erstwhile_history or chat),
        not_stored=not_stored,
        key=idempotency_key,
        space=space,
        spaces=None if x_erstwhile_spaces is None else list(filter(None, named)),
    )


def _filled(value: str | None) -> str | None:
    """A chat UI sends a placeholder that it has no value for as it is, and so the same for everyone."""
    return None if not value or _UNFILLED.fullmatch(value) else value


Options = Annotated[_Options, Depends(_options)]


@routes.post("/chat/completions", responses=ALSO_STREAMS)
async def chat_completions(request: Request, body: ChatCompletionRequest, options: Options) -> Response:
    """Add memory to the prompt, pass the request to the LLM, and store the new turns and the reply."""
    return await _through(request, Chat(body), options)


@routes.post("/responses", responses=ALSO_STREAMS)
async def responses(request: Request, body: ResponseRequest, options: Options) -> Response:
    """The same for OpenAI's Responses API, which the LLM must serve at `/responses`."""
    return await _through(request, Responses(body), options)


@anthropic_routes.post("/messages", responses=ALSO_STREAMS)
async def anthropic_messages(request: Request, body: AnthropicRequest, options: Options) -> Response:
    """The same for Anthropic's Messages API, which the LLM must serve at `/messages`."""
    return await _through(request, Anthropic(body), options)


@anthropic_routes.post("/messages/count_tokens")
async def anthropic_count_tokens(request: Request, body: AnthropicRequest, options: Options) -> Response:
    """Have the LLM count a request's tokens, with the memory of any user that it names. Nothing is stored."""
    return await _count(request, Anthropic(body), options)


@routes.post("/responses/input_tokens")
async def response_input_tokens(request: Request, body: ResponseRequest, options: Options) -> Response:
    """The same for OpenAI's Responses API."""
    return await _count(request, Responses(body), options)


@routes.get("/models")
def list_models(request: Request) -> Response:
    """The flows, in OpenAI's shape, for clients that offer a choice of model."""
    return answer({"object": "list", "data": list(map(_as_model, _flows_reached(request)))})


@routes.get("/models/{id:path}")
def get_model(request: Request, id: str) -> Response:
    """One of the flows that `/v1/models` lists."""
    return answer(_as_model(_flow_reached(request, id)))


@anthropic_routes.get("/models")
def anthropic_list_models(request: Request) -> Response:
    """The flows, in Anthropic's shape and all on one page."""
    models = list(map(_as_anthropic_model, _flows_reached(request)))
    first, last = (models[0]["id"], models[-1]["id"]) if models else (None, None)
    return answer({"data": models, "has_more": False, "first_id": first, "last_id": last})


@anthropic_routes.get("/models/{id:path}")
def anthropic_get_model(request: Request, id: str) -> Response:
    return answer(_as_anthropic_model(_flow_reached(request, id)))


def _flow_reached(request: Request, id: str) -> Flow:
    if flow := next((flow for flow in _flows_reached(request) if flow.id == id), None):
        return flow
    raise Refusal(404, "There is no flow with that id. /v1/models lists them.", more={"code": "model_not_found"})


def _flows_reached(request: Request) -> list[Flow]:
    return [flow for flow in visit_of(request).service.flows.all() if caller_of(request).reaches(flow.namespace)]


def _as_model(flow: Flow) -> dict[str, object]:
    return {"id": flow.id, "object": "model", "created": 0, "owned_by": "erstwhile"}


def _as_anthropic_model(flow: Flow) -> dict[str, object]:
    return {"id": flow.id, "type": "model", "display_name": flow.id, "created_at": "1970-01-01T00:00:00Z"}


async def _through(request: Request, protocol: Protocol, options: _Options) -> Response:
    service = visit_of(request).service
    proxied = await service.slowly(lambda: _begin(request, protocol, options))
    headers = {"X-Erstwhile-Conversation": quote(proxied.conversation, errors="surrogatepass")}
    headers |= {"X-Erstwhile-Not-Stored": proxied.not_stored} if proxied.not_stored else {}
    llm = proxied.turn.llm
    relay = (
        Relay(service, proxied, protocol, llm.proxy_endpoint, request.headers) if isinstance(llm, OpenAIChat) else None
    )
    if protocol.body.get("stream"):
        frames = relay.frames() if relay else _own_frames(service, proxied, protocol)
        return EventStream(frames, protocol.error_frame, headers=headers)
    if relay:
        return Response(await _unless_left(request, relay.whole()), headers=headers, media_type="application/json")
    completion = await service.slowly(lambda: _finished(proxied, protocol, proxied.turn.complete()))
    return answer(protocol.document(completion), headers=headers)


async def _count(request: Request, protocol: Protocol, options: _Options) -> Response:
    service = visit_of(request).service

    def prepare() -> tuple[Runtime, Placed]:
        flow, id = _chosen_flow(request, protocol, options), _chosen_user(request, protocol, options)
        unstored = replace(options, not_stored=options.not_stored or "asked", space=None)
        # Neither API's client has a field for the user here, so a request may well name none.
        memory = Placed() if id is None else _proxied(request, protocol, unstored, flow, id).memory
        return service.flows.runtime(flow, with_llm=True), memory

    runtime, memory = await service.slowly(prepare)
    if isinstance(runtime.llm, OpenAIChat):
        counting = counted(protocol, memory, runtime.llm.proxy_endpoint, request.headers)
        return Response(await _unless_left(request, counting), media_type="application/json")
    defined = [{"content": dumps(each)} for each in _definitions(protocol)]
    prompt = [*with_memory(protocol.messages(), memory), *defined]
    return answer(protocol.count(sum(content_tokens(one, runtime.count_tokens) + MESSAGE_TOKENS for one in prompt)))


def _chosen_user(request: Request, protocol: Protocol, options: _Options) -> str | None:
    return caller_of(request).chosen_user(options.user or protocol.user or None)


def _chosen_flow(request: Request, protocol: Protocol, options: _Options) -> Flow:
    """A `model` that names one is taken out of the request."""
    service, body = visit_of(request).service, protocol.body
    named = _flow_named(service, body.get("model"))
    if named or not body.get("model"):
        body.pop("model", None)
    return Scope(service=service, caller=caller_of(request), flow_id=options.flow or named).chat_flow()


def _definitions(protocol: Protocol) -> list[object]:
    return [protocol.body[name] for name in protocol.definitions if protocol.body.get(name)]


def _begin(request: Request, protocol: Protocol, options: _Options) -> Proxied:
    if (id := _chosen_user(request, protocol, options)) is None:
        raise InvalidInput(f"Say whose memory this is: set `{protocol.user_field}`, or the header X-Erstwhile-User.")
    caller_of(request).deed.space = checks.optional_name("The space", options.space)
    return _proxied(request, protocol, options, _chosen_flow(request, protocol, options), id)


def _proxied(request: Request, protocol: Protocol, options: _Options, flow: Flow, id: str) -> Proxied:
    service = visit_of(request).service
    user, messages = service.flows.runtime(flow, with_llm=True).user(id), protocol.messages()
    previous = reply_named(user, protocol.previous_id) if protocol.previous_id else None
    is_relayed = isinstance(user.llm, OpenAIChat)
    if protocol.previous_id and not (previous or is_relayed):
        more = {"code": "previous_response_not_found", "param": "previous_response_id"}
        raise Refusal(400, "No stored reply of this user has that id. Send the history as `input` instead.", more=more)
    is_held = bool(protocol.previous_id or protocol.conversation)
    asked = ProxyRequest(
        messages=messages,
        definitions=_definitions(protocol),
        conversation=checks.optional_name("The conversation", options.conversation or protocol.conversation),
        previous=previous,
        provider_holds_history=is_relayed and is_held,
        whole_history=options.whole_history and not (is_held or is_compacted(messages)),
        is_cached=protocol.is_cached,
        retry=request.headers.get("x-stainless-retry-count", "0") != "0",
        key=options.key,
        not_stored="task" if is_task(messages) else options.not_stored,
        space=options.space,
        spaces=options.spaces,
    )
    return Proxied(user, flow, asked, service.flows.zep_session(flow, id, visitor=False))


def _flow_named(service: Service, model: str | None) -> str | None:
    is_flow = model and re.fullmatch(FLOW_ID[1:-1], model) and service.flows.exists(model)
    return model if is_flow else None


async def _unless_left(request: Request, work: Awaitable[T]) -> T:
    """A client that has given up will ask again, so its first call must not run on."""
    working, leaving = asyncio.ensure_future(work), asyncio.create_task(disconnection(request.receive))
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        leaving.cancel()
        await asyncio.wait([working, leaving])
    if working.cancelled():
        raise ClientDisconnect
    return working.result()


def _finished(proxied: Proxied, protocol: Protocol, completion: Completion | None) -> Completion:
    """For a server with no LLM, or with one that is a Python function."""
    proxied.finish(completion, response_id=protocol.own_id)
    return completion or Completion(proxied.turn.quoted.text)


async def _own_frames(service: Service, proxied: Proxied, protocol: Protocol) -> AsyncGenerator[str, None]:
    # It waits for the first piece, so that a model that fails at once gives a real status.
    opening, written = protocol.opening(), list[str]()
    pieces = streamed(service, proxied.turn, lambda completion: _finished(proxied, protocol, completion))
    async with noted_if_stopped(service, proxied, written), aclosing(pieces):
        async for piece in pieces:
            if isinstance(piece, Completion):
                yield opening + ("" if written else protocol.piece(piece.text)) + protocol.closing(piece)
            else:
                written.append(piece)
                yield opening + protocol.piece(piece)
            opening = ""
