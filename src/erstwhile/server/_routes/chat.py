"""Chatting through a flow."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import Field

from erstwhile._chat.exchange import ChatReply, Exchange, Question
from erstwhile._zones import zone_named
from erstwhile.server._routes.recall import PromptOptions
from erstwhile.server._routing import ALSO_STREAMS, router
from erstwhile.server._scope import ForUser, in_space
from erstwhile.server._service import Service
from erstwhile.server._streams import EventStream, event
from erstwhile.server._turns import reply_to
from erstwhile.server._wire import IdempotencyKey, answer

routes = router("Chat")

SharedWith = Annotated[str | None, Query(description="Share the message with this space. The reply stays private.")]


class Chat(PromptOptions):
    """An option that is left out is the flow's."""

    text: str | list[dict[str, Any]] = Field(description="Text, or OpenAI-style parts.")
    speaker: str | None = None
    timezone: str | None = Field(None, description="Where the speaker is now, such as Europe/Berlin or +02:00.")
    metadata: dict[str, Any] = Field({})
    stream: bool = Field(False, description="Send the events `context`, `token` many times, and `done` or `error`.")


@routes.post("/chat", response_model=ChatReply, responses=ALSO_STREAMS)
async def chat(
    scope: ForUser, body: Chat, space: SharedWith = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """Answer with a flow's memory and model, and store both turns. A call that fails or is abandoned stores nothing."""

    def begin() -> Exchange:
        question = Question(
            flow=scope.chat_flow(),
            user=scope.required_user(),
            visitor=scope.visitors,
            conversation=body.conversation,
            content=body.text,
            options=body.given(),
            speaker=body.speaker,
            metadata=body.metadata | {"chat_type": "INTERNAL"},
            idempotency_key=idempotency_key,
            zone=None if body.timezone is None else zone_named(body.timezone),
            space=in_space(scope, space).space,
        )
        return Exchange(scope.service.flows, question)

    exchange = await scope.service.slowly(begin)
    if body.stream:
        return EventStream(_frames(scope.service, exchange))
    return answer(await scope.service.slowly(exchange.answer))


async def _frames(service: Service, exchange: Exchange) -> AsyncGenerator[str, None]:
    # Sent with the first piece, so that a model that is down gives a real status.
    opening = event("context", {"context": exchange.context, "prompt": exchange.prompt})
    async with aclosing(reply_to(service, exchange)) as pieces:
        async for piece in pieces:
            yield opening + (event("token", {"text": piece}) if isinstance(piece, str) else event("done", piece))
            opening = ""
