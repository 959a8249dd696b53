"""OpenAI's chat API with memory, for any client that can change its base URL."""

import asyncio
import re
import time
import uuid
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import Header, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from erstwhile._chat.proxied import Proxied
from erstwhile._errors import InvalidInput
from erstwhile._flows.flow import FLOW_ID
from erstwhile._inputs import checks
from erstwhile._models.llm_chunks import Reply, events
from erstwhile._models.llm_openai import OpenAIChat
from erstwhile._plain import dumps
from erstwhile.server import _relay
from erstwhile.server._failures import Refusal
from erstwhile.server._routing import ALSO_STREAMS, router
from erstwhile.server._scope import Scope, header_text
from erstwhile.server._service import Service, caller_of, visit_of
from erstwhile.server._streams import EventStream
from erstwhile.server._turns import counted_if_cut, streamed
from erstwhile.server._wire import IdempotencyKey, answer

routes = router("OpenAI proxy", ours=False)

_DONE = "data: [DONE]\n\n"


class _PassedOn(BaseModel):
    model_config = ConfigDict(extra="allow")


class ChatTurn(_PassedOn):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] | None = None


class ChatCompletionRequest(_PassedOn):
    """Every other field goes to the LLM as it is."""

    messages: list[ChatTurn] = Field(min_length=1)
    model: str | None = Field(None, description="A flow's id chooses that flow and its model. Any other is passed on.")
    user: str | None = Field(None, description="Whose memory. It is not passed on.")
    safety_identifier: str | None = Field(None, description="Stands in for `user`.")
    stream: bool | None = None


@routes.post("/chat/completions", responses=ALSO_STREAMS)
async def chat_completions(
    request: Request,
    body: ChatCompletionRequest,
    x_erstwhile_user: Annotated[str | None, Header(description="Whose memory; percent-encoded.")] = None,
    x_erstwhile_conversation: Annotated[str | None, Header(description="Default: found from the history.")] = None,
    x_erstwhile_flow: Annotated[str | None, Header(pattern=FLOW_ID)] = None,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Add memory to the prompt, pass the request to the LLM, and store the new turns and the reply."""
    service, caller = visit_of(request).service, caller_of(request)
    user = caller.chosen_user(header_text(x_erstwhile_user) or body.user or body.safety_identifier or None)
    if user is None:
        raise InvalidInput("Say whose memory this is: set `user`, or the header X-Erstwhile-User.")
    passed = body.model_dump(exclude_unset=True, exclude={"user", "safety_identifier"})

    def begin() -> Proxied:
        named = _flow_named(service, body.model)
        if named or not body.model:
            passed.pop("model", None)
        flow = Scope(service=service, caller=caller, flow_id=x_erstwhile_flow or named).chat_flow()
        return Proxied(
            service.flows.runtime(flow, with_llm=True).user(user),
            flow,
            passed["messages"],
            zep=service.flows.zep_session(flow, user, visitor=False),
            conversation=checks.optional_name("The conversation", header_text(x_erstwhile_conversation)),
            key=idempotency_key,
            retry=request.headers.get("x-stainless-retry-count", "0") != "0",
            definitions=[passed[name] for name in ("tools", "functions", "response_format") if passed.get(name)],
        )

    proxied = await service.slowly(begin)
    headers = {"X-Erstwhile-Conversation": quote(proxied.conversation, errors="surrogatepass")}
    if proxied.erased:
        headers["X-Erstwhile-Not-Stored"] = "erased"
    if isinstance(llm := proxied.turn.llm, OpenAIChat):
        passed["messages"] = proxied.turn.prompt
        if body.stream:
            return EventStream(_relayed(service, proxied, llm, passed), _error_frame, headers=headers)
        return Response(await _forwarded(service, proxied, llm, passed), headers=headers, media_type="application/json")
    envelope = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": body.model or "erstwhile"}
    if body.stream:
        return EventStream(_own_frames(service, proxied, envelope), _error_frame, headers=headers)
    return answer(envelope | await service.slowly(lambda: _own_reply(proxied)), headers=headers)


@routes.get("/models")
def list_models(request: Request) -> Response:
    """The flows, in OpenAI's shape, for clients that offer a choice of model."""
    flows = [flow for flow in visit_of(request).service.flows.all() if caller_of(request).reaches(flow.namespace)]
    models = [{"id": flow.id, "object": "model", "created": 0, "owned_by": "erstwhile"} for flow in flows]
    return answer({"object": "list", "data": models})


def _flow_named(service: Service, model: str | None) -> str | None:
    is_flow = model and re.fullmatch(FLOW_ID[1:-1], model) and service.flows.exists(model)
    return model if is_flow else None


async def _forwarded(service: Service, proxied: Proxied, llm: OpenAIChat, passed: Mapping[str, Any]) -> bytes:
    reply = Reply(llm.endpoint.who, proxied.turn.prompt)
    async with _relay.forward(llm.endpoint, passed) as response:
        with reply.reading(streamed=False):
            async for data in response.aiter_bytes():
                reply.feed(data)
    await service.slowly(lambda: _store(proxied, reply))
    return bytes(reply.document)


async def _relayed(
    service: Service, proxied: Proxied, llm: OpenAIChat, passed: Mapping[str, Any]
) -> AsyncGenerator[str, None]:
    reply, held = Reply(llm.endpoint.who, proxied.turn.prompt), ""
    async with (
        counted_if_cut(service, proxied.turn.call, reply.written),
        _relay.forward(llm.endpoint, passed) as response,
    ):
        with reply.reading(streamed=True):
            async for event in events(response):
                reply.feed(event)
                if reply.ended:
                    break
                held += _relay.frame(event)
                # The last chunks wait until the turn is stored, as some clients leave as soon as they see them.
                if held and not reply.finish_reason:
                    yield held
                    held = ""
    await asyncio.shield(service.slowly(lambda: _store(proxied, reply)))
    yield held + _DONE


def _store(proxied: Proxied, reply: Reply) -> None:
    proxied.finish(reply.completion(), list(reply.calls.values()), reply.written)


def _own_reply(proxied: Proxied) -> dict[str, Any]:
    """For a server with no LLM, or with one that is a Python function."""
    completion = proxied.turn.complete()
    proxied.finish(completion)
    message = {"role": "assistant", "content": completion.text if completion else proxied.turn.quoted.text}
    sent, received = (completion.prompt_tokens or 0, completion.completion_tokens or 0) if completion else (0, 0)
    return {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received},
    }


async def _own_frames(service: Service, proxied: Proxied, envelope: Mapping[str, Any]) -> AsyncGenerator[str, None]:
    role = {"role": "assistant"}

    def chunk(delta: dict[str, str], finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": role | delta, "finish_reason": finish_reason}
        role.clear()
        return f"data: {dumps({**envelope, 'object': 'chat.completion.chunk', 'choices': [choice]})}\n\n"

    async with aclosing(streamed(service, proxied.turn, proxied.finish)) as pieces:
        async for piece in pieces:
            if piece:
                yield chunk({"content": piece})
    yield ("" if proxied.turn.llm else chunk({"content": proxied.turn.quoted.text})) + chunk({}, "stop") + _DONE


def _error_frame(refusal: Refusal) -> str:
    return f"data: {dumps({'error': refusal.detail()})}\n\n"
