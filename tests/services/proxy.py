"""A TCP relay in front of a test server. It counts round trips, and can lose replies."""

import socket
import threading
from contextlib import suppress

from tests.services.processes import HOST


class Proxy:
    """`lose(marker)` cuts the connection in place of the reply to a request that holds those bytes."""

    def __init__(self, port):
        self._upstream = port
        self._listener = socket.create_server((HOST, 0))
        self.port = self._listener.getsockname()[1]
        self.round_trips = 0
        self.silent = False
        self._marker, self._times = b"", 0
        self._sockets = [self._listener]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *error):
        _close(*self._sockets)

    def url(self, url):
        return url.replace(f"{HOST}:{self._upstream}", f"{HOST}:{self.port}")

    def lose(self, marker, *, times=1):
        self._marker, self._times = marker, times

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection((HOST, self._upstream))
                self._sockets += [client, server]
                state = {"waiting": False, "doomed": False}
                for source, sink, inspect in ((client, server, self._request), (server, client, self._reply)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._relay, args=(source, sink, inspect, state), daemon=True).start()

    def _relay(self, source, sink, inspect, state):
        with suppress(OSError):
            while (data := source.recv(1 << 20)) and inspect(data, state):
                if not self.silent:
                    sink.sendall(data)
        _close(source, sink)

    def _request(self, data, state):
        self.round_trips += not state["waiting"]
        state["waiting"] = True
        if self._times and self._marker in data:
            self._times -= 1
            state["doomed"] = True
        return True

    def _reply(self, data, state):
        state["waiting"] = False
        return not state["doomed"]


def _close(*sockets):
    for end in sockets:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
        end.close()
