"""Flowise's stop button: the replies that this process is streaming."""

import asyncio
from weakref import WeakValueDictionary

from erstwhile.server._callers import Caller

Reply = tuple[object, ...]


def reply_of(flow: str, caller: Caller | None, chat: str) -> Reply:
    return flow, caller and (caller.namespace, caller.user), chat


class Stops:
    def __init__(self) -> None:
        self._events: WeakValueDictionary[Reply, asyncio.Event] = WeakValueDictionary()
        self._loop: asyncio.AbstractEventLoop | None = None

    def watch(self, reply: Reply) -> asyncio.Event:
        self._loop = asyncio.get_running_loop()
        event = self._events[reply] = asyncio.Event()
        return event

    def stop(self, reply: Reply) -> None:
        """From any thread."""
        if self._loop and (event := self._events.get(reply)):
            self._loop.call_soon_threadsafe(event.set)
