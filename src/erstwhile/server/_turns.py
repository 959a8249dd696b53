"""Streaming a turn's reply, and counting one that never became a turn."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import TypeVar, cast

from erstwhile._chat.exchange import ChatReply, Exchange
from erstwhile._chat.proxied import Proxied
from erstwhile._chat.turn import Turn
from erstwhile._models.llm import OpenAIChat
from erstwhile._ports import LLM
from erstwhile._types import ChatMessage, Completion
from erstwhile._worker.usage import Call
from erstwhile.server._service import Service

T = TypeVar("T")


async def reply_to(service: Service, exchange: Exchange) -> AsyncGenerator[str | ChatReply, None]:
    """The reply in pieces, and then whole."""
    async with aclosing(streamed(service, exchange.turn, exchange.finish)) as pieces:
        async for piece in pieces:
            if isinstance(piece, ChatReply) and not (exchange.turn and exchange.turn.llm):
                for line in piece.text.splitlines(keepends=True):
                    yield line
            yield piece


async def streamed(
    service: Service, turn: Turn | None, finish: Callable[[Completion | None], T]
) -> AsyncGenerator[str | T, None]:
    """What the LLM writes, if there is one, and then what `finish` makes of it."""
    completion = None
    written: list[str] = []
    if turn and turn.llm:
        async with (
            counted_if_cut(service, turn.call, written),
            aclosing(_pieces(service, turn.llm, turn.prompt)) as pieces,
        ):
            async for piece in pieces:
                if isinstance(piece, Completion):
                    completion = piece
                elif piece:
                    written.append(piece)
                    yield piece
    yield await asyncio.shield(service.slowly(lambda: finish(completion)))


async def _pieces(service: Service, llm: LLM, prompt: Sequence[ChatMessage]) -> AsyncGenerator[str | Completion, None]:
    """An OpenAI-compatible model holds no thread while it is silent."""
    if isinstance(llm, OpenAIChat):
        async with aclosing(cast("AsyncGenerator[str | Completion, None]", llm.astream(prompt))) as source:
            async for piece in source:
                yield piece
        return
    pieces = await service.slowly(lambda: llm.stream(prompt))
    while (next_piece := await service.slowly(lambda: next(pieces, None))) is not None:
        yield next_piece


@asynccontextmanager
async def counted_if_cut(service: Service, call: Call, written: list[str]) -> AsyncIterator[None]:
    """Around the reading of a stream, which adds to `written`. A model that fails before it writes costs nothing."""
    try:
        yield
    except Exception:
        if written:
            await asyncio.shield(service.slowly(lambda: call.count(Completion("".join(written)))))
        raise
    except BaseException:  # The client has left.
        await asyncio.shield(service.slowly(lambda: call.count_unfinished(written)))
        raise


@asynccontextmanager
async def noted_if_stopped(service: Service, proxied: Proxied, written: Sequence[str]) -> AsyncIterator[None]:
    """Around a stream of the proxy, whose client may keep the part of the reply that it got and go on from there."""
    with proxied.streaming():
        try:
            yield
        except BaseException as error:
            if written or not isinstance(error, Exception):
                await asyncio.shield(service.slowly(proxied.note_stopped))
            raise
