"""Counting a flow's requests for each client address, on this server."""

import ipaddress
import math
import threading
import time
from collections import OrderedDict, deque

from erstwhile._flows.flow import RateLimit

_MOST_CLIENTS = 100_000


class RateLimits:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: OrderedDict[tuple[str, str], deque[float]] = OrderedDict()

    def wait(self, flow: str, address: str, limit: RateLimit) -> int:
        """The seconds until this client may ask again. With 0, its request is counted."""
        with self._lock:
            return self._wait((flow, _network(address)), time.monotonic(), limit)

    def _wait(self, client: tuple[str, str], now: float, limit: RateLimit) -> int:
        times = self._recent.setdefault(client, deque())
        self._recent.move_to_end(client)
        if len(self._recent) > _MOST_CLIENTS:
            self._recent.popitem(last=False)
        while times and times[0] <= now - limit.seconds:
            times.popleft()
        if len(times) >= limit.requests:
            return max(1, math.ceil(times[0] + limit.seconds - now))
        times.append(now)
        return 0


def _network(address: str) -> str:
    """One IPv6 client has a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)
