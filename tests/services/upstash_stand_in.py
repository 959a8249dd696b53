"""Upstash's REST protocol in front of a real Redis. Usage: upstash_stand_in.py PORT REDIS_URL TOKEN

It is stricter than Upstash: it refuses telemetry, and a client that does not echo the sync token.
"""

import base64
import itertools
import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import redis

MAX_BYTES = 10_000_000
tokens = itertools.count(1)


def encoded(value, as_base64):
    if isinstance(value, list):
        return [encoded(item, as_base64) for item in value]
    if not isinstance(value, bytes):
        return value
    return base64.b64encode(value).decode() if as_base64 and value != b"OK" else value.decode(errors="replace")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    gave_token = False

    def do_POST(self):
        status, reply = self.answer(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(reply).encode()
        if len(body) > MAX_BYTES:
            status, body = 400, b'{"error": "ERR max request size exceeded"}'
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Upstash-Sync-Token", str(next(tokens)))
        self.end_headers()
        self.wfile.write(body)
        self.gave_token = True

    def answer(self, body):
        if self.headers["Authorization"] != f"Bearer {self.server.token}":
            return 401, {"error": "Unauthorized"}
        if any("telemetry" in name.lower() for name in self.headers):
            return 400, {"error": "ERR telemetry was sent"}
        if self.gave_token and self.headers["Upstash-Sync-Token"] is None:
            return 400, {"error": "ERR the sync token was not echoed"}
        if len(body) > MAX_BYTES:
            return 400, {"error": "ERR max request size exceeded"}
        command = json.loads(body)
        if command[0] == "EVAL":  # A flag that only Upstash has.
            command[1] = command[1].replace("#!lua flags=allow-key-locking\n", "", 1)
        try:
            result = self.server.redis.execute_command(*command)
        except redis.ResponseError as error:
            return 400, {"error": str(error)}
        except redis.ConnectionError:
            return 503, {"error": "the database is down"}
        return 200, {"result": encoded(result, self.headers["Upstash-Encoding"] == "base64")}

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    server = Server(("127.0.0.1", int(sys.argv[1])), Handler)
    server.redis, server.token = redis.Redis.from_url(sys.argv[2], protocol=2), sys.argv[3]
    server.redis.response_callbacks.clear()
    server.serve_forever()
