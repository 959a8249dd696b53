"""Zep Cloud's v4 routes and a self-hosted server's v1 routes, built from their contracts: `with Zep() as zep`.

It derives nothing: its summary and its context just quote what the user said.
"""

import json
import re
import threading
import uuid
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.services.processes import HOST

API_KEY = "z_stand-in-key"
MISSING = 404, {"error": {"code": "not_found", "message": "not found"}}


class Zep:
    """`url` is for ZepServer and `cloud_url` for ZepCloud. Statuses in `failures` answer the next writes."""

    def __init__(self, api_key=API_KEY):
        self.api_key = api_key
        self.sessions, self.users, self.threads, self.messages = {}, {}, {}, {}
        self.failures, self.headers_seen, self._replies = [], set(), {}
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer((HOST, 0), _Handler)
        self._http.zep = self
        self.url = f"http://{HOST}:{self._http.server_port}"
        self.cloud_url = f"{self.url}/api/v4"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._http.shutdown()
        self._http.server_close()

    def answer(self, method, target, headers, body):
        url = urlsplit(target)
        query, cloud = dict(parse_qsl(url.query)), url.path.startswith("/api/v4/")
        self.headers_seen.update(name.lower() for name in headers)
        if url.path == "/healthz":
            return 200, "."
        if self.api_key and headers["Authorization"] != f"{'Api-Key' if cloud else 'Bearer'} {self.api_key}":
            return 401, {"error": {"code": "unauthorized", "message": "unauthorized"}}
        with self._lock:
            key = headers["Idempotency-Key"] or object()
            if key not in self._replies:
                self._replies[key] = self._route(method, url.path, query, body)
            if self.failures and "messages" in body:  # After the write, as when only its reply is lost.
                return self.failures.pop(0), {"error": {"code": "internal", "message": "failed"}}
            return self._replies[key]

    def _route(self, method, path, query, body):
        if found := re.fullmatch(r"/api/v1/sessions/([^/]+)/memory", path):
            return self._session(method, unquote(found[1]), query, body)
        if found := re.fullmatch(r"/api/v4/users(?:/([^/]+))?", path):
            return self._user(method, found[1], body)
        if path == "/api/v4/threads":
            return self._threads(method, query, body)
        if (found := re.fullmatch(r"/api/v4/threads/([^/]+)/(messages|context)", path)) and found[1] in self.threads:
            return self._thread(method, self.messages[found[1]], found[2], query, body)
        return MISSING

    def _session(self, method, session, query, body):
        if method == "POST":
            self.sessions.setdefault(session, []).extend(_new(message) for message in body["messages"])
            return 200, "OK"
        if session not in self.sessions:
            return MISSING
        if method == "DELETE":
            del self.sessions[session]
            return 200, "OK"
        messages = self.sessions[session]
        summary = {"content": _quoted(messages, "human")} if len(messages) > 2 else None
        return 200, {"messages": messages[-(int(query.get("lastn", 0)) or 12) :], "summary": summary}

    def _user(self, method, name, body):
        if method == "DELETE" and self.users.pop(name, None):
            for thread in [key for key, thread in self.threads.items() if thread["user_uuid"] == name]:
                del self.threads[thread], self.messages[thread]
            return 202, {"task": {"status": "pending"}}
        known = [user for user in self.users.values() if user["user_id"] == body.get("user_id")]
        if name is not None:
            return (200, known[0]) if name == "lookup" and known else MISSING
        if known:
            return 409, {"error": {"code": "conflict", "message": "user_id is taken"}}
        user = _new(body)
        self.users[user["uuid"]] = user
        return 201, user

    def _threads(self, method, query, body):
        if method == "GET":
            return _page([t for t in self.threads.values() if query.get("user_uuid") in (None, t["user_uuid"])], query)
        if body["user_uuid"] not in self.users:
            return MISSING
        thread = _new(body)
        self.threads[thread["uuid"]], self.messages[thread["uuid"]] = thread, []
        return 201, thread

    def _thread(self, method, messages, part, query, body):
        if part == "context":
            return 200, {"context": _quoted(messages, "user")}
        if method == "GET":
            return _page(messages, query)
        if len(body["messages"]) > 30 or not all(0 < len(row["content"]) <= 4096 for row in body["messages"]):
            return 400, {"error": {"code": "invalid_request", "message": "too many messages, or one too long"}}
        added = [_new(message) for message in body["messages"]]
        messages.extend(added)
        return 202, {"messages": added, "task": {"status": "pending"}}


def _new(fields):
    return fields | {"uuid": str(uuid.uuid4()), "created_at": datetime.now(UTC).isoformat().replace("+00:00", "Z")}


def _quoted(messages, role):
    return "The user said: " + " ".join(message["content"] for message in messages if message["role"] == role)


def _page(items, query):
    ordered = items if query.get("order") == "asc" else items[::-1]
    first = int(query.get("cursor", 0))
    stop = first + min(int(query.get("page_size", 20)), 20)
    return 200, {"items": ordered[first:stop], "total_size": len(items)} | (
        {"next_cursor": str(stop)} if stop < len(items) else {}
    )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or b"{}")
        status, reply = self.server.zep.answer(self.command, self.path, self.headers, body)
        data = reply.encode() if isinstance(reply, str) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("X-Zep-Version", "0.27.2")
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass
