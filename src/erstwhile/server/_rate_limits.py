"""Counting a flow's requests for each client address, on this server."""

import ipaddress
import math
import time
from collections import OrderedDict, deque

from erstwhile._flows.flow import RateLimit
from erstwhile.server._failures import Refusal

_MOST_CLIENTS = 100_000


class RateLimits:
    """For the event loop's thread alone."""

    def __init__(self) -> None:
        self._recent: OrderedDict[tuple[str, str], deque[float]] = OrderedDict()

    def admit(self, flow: str, address: str, limit: RateLimit) -> None:
        client, now = (flow, _network(address)), time.monotonic()
        times = self._recent.setdefault(client, deque())
        self._recent.move_to_end(client)
        if len(self._recent) > _MOST_CLIENTS:
            self._recent.popitem(last=False)
        while times and times[0] <= now - limit.seconds:
            times.popleft()
        if len(times) >= limit.requests:
            wait = math.ceil(times[0] + limit.seconds - now)
            raise Refusal(429, f"Too many messages. Try again in {wait} seconds.", {"Retry-After": str(wait)})
        times.append(now)


def _network(address: str) -> str:
    """One IPv6 client has a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)
