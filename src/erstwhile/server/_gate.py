"""What every request passes: the checks of Host, Origin and key; then the audit record, errors, metrics and the log."""

import ipaddress
import re
import time
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from erstwhile._tracing import request_span
from erstwhile.server._callers import Caller, told_to
from erstwhile.server._effects import effect_of, only_reads
from erstwhile.server._failures import Refusal, log, refusal_for, unauthorized
from erstwhile.server._service import Service, Visit
from erstwhile.server._wire import answer

# Set by a route to the origin that may read its response.
ALLOWED_ORIGIN = "erstwhile.origin"
_STATUS = "erstwhile.status"

# What an embedded chat calls. These routes decide by the flow's own rules who gets in.
_FOR_VISITORS = re.compile(
    r"/api/v1/((prediction|chatflows-streaming|public-chatbotConfig|public-history)(/[^/]*)?"
    r"|chatmessage/abort/[^/]+/.*)",
    re.S,
)
_GUARDED = ("/v1/", "/api/", "/anthropic/", "/mcp", "/metrics")
_OPEN = ("/v1/me", "/api/v1/ping")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_FORWARDED = ("forwarded", "x-forwarded-for", "x-real-ip")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_ALWAYS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    def __init__(self, app: ASGIApp, *, service: Service, require_keys: bool, allowed_hosts: Sequence[str]) -> None:
        self._app, self._service, self._require_keys = app, service, require_keys
        self._hosts = {_host_name(host) for host in allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        method = scope["method"] if scope["method"] in _METHODS else "other"
        began, metrics = time.perf_counter(), self._service.metrics
        with metrics.open.track_inprogress(), request_span(method, Headers(scope=scope)) as describe:
            try:
                await self._answer(scope, receive, send)
            finally:
                # By the route's pattern: paths and queries hold ids, which can be personal.
                route, status = getattr(scope.get("route"), "path_format", "other"), scope.get(_STATUS, 0)
                seconds = time.perf_counter() - began
                describe(route, status)
                metrics.requests.labels(method, route, status).inc()
                metrics.seconds.labels(method, route).observe(seconds)
                log.info("%s %s %d %.1f ms", method, route, status, seconds * 1000)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        effect = effect_of(scope["method"], path)

        async def send_guarded(message: Message) -> None:
            nonlocal effect
            if message["type"] == "http.response.start":
                # Before the first byte, so that whoever has an answer finds its entry.
                unrecorded, effect = effect, None
                if unrecorded and (visit := scope.get("erstwhile.visit")) and visit.caller:
                    action = getattr(scope.get("route"), "name", "other")
                    await self._service.auditor.answered(visit.caller, unrecorded, action, message["status"])
                scope[_STATUS] = message["status"]
                message["headers"] = _with_our_headers(list(message.get("headers", ())), scope.get(ALLOWED_ORIGIN))
            await send(message)

        try:
            scope["erstwhile.visit"] = await self._admit(scope, path)
            await self._app(scope, receive, send_guarded)
        except ClientDisconnect:
            await answer(None, 499)(scope, receive, send_guarded)
        except Exception as error:  # noqa: BLE001
            visit = scope.get("erstwhile.visit")
            refusal = told_to(visit and visit.caller, refusal_for(error))
            if _STATUS not in scope:
                await answer(refusal.body(path), refusal.status, refusal.headers)(scope, receive, send_guarded)

    async def _admit(self, scope: Scope, path: str) -> Visit:
        headers = Headers(scope=scope)
        # The socket's own address counts too, since the app may have been started by another program.
        local = not self._require_keys and is_loopback((scope.get("server") or [""])[0])
        host = _host_name(headers.get("host", ""))
        if (local or self._hosts) and not (is_loopback(host) or host in self._hosts):
            raise Refusal(403, "The server does not answer to this Host. Name it with: erstwhile serve --allow-host")
        foreign, for_visitors = self._foreign_origin(headers), _FOR_VISITORS.fullmatch(path) is not None
        # An image or a script of another site's page sends no Origin, but could still make the server work.
        linked = path.startswith(_GUARDED) and headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if (foreign or linked) and not for_visitors and path != "/embed.js":
            raise Refusal(403, "Pages of other sites may not call this route. Call it from your own server.")
        if not path.startswith(_GUARDED):
            return Visit(service=self._service)
        may_be_open = local and not self._hosts and not any(name in headers for name in _FORWARDED)
        secret = _bearer(headers)
        keys_required, caller = await run_in_threadpool(self._identify, secret, may_be_open)
        if foreign and not keys_required:
            caller = None
        if keys_required and caller is None and path not in _OPEN:
            if secret is None and not for_visitors:
                raise unauthorized("This needs a key, sent as `Authorization: Bearer KEY`: erstwhile keys create")
            if secret is not None and (not for_visitors or scope["method"] in ("POST", "PUT")):
                raise unauthorized("The key is unknown, expired or revoked. Check it with: erstwhile keys list")
        if caller and caller.read_only and not only_reads(scope["method"], path):
            raise Refusal(403, "This key is read-only, and this route writes. Use a key that may write.")
        return Visit(service=self._service, caller=caller, keys_required=keys_required, foreign_origin=foreign)

    def _identify(self, secret: str | None, may_be_open: bool) -> tuple[bool, Caller | None]:
        keys = self._service.keys
        # Until a key exists any is ignored, since OpenAI's clients always send one.
        if may_be_open and not keys.exist():
            return False, Caller()
        return True, keys.caller(secret) if secret else None

    def _foreign_origin(self, headers: Headers) -> str | None:
        origin = headers.get("origin")
        if origin is None:
            return None
        address = origin.lower().partition("://")[2]
        ours = address and (address == headers.get("host", "").lower() or address in self._hosts)
        return None if ours else origin or "null"


def _with_our_headers(headers: list[tuple[bytes, bytes]], origin: str | None) -> list[tuple[bytes, bytes]]:
    if not any(name == b"cache-control" for name, _ in headers):
        headers.append((b"cache-control", b"no-store"))
    if origin:
        headers += [(b"access-control-allow-origin", origin.encode("latin-1")), (b"vary", b"Origin")]
    return headers + _ALWAYS


def _bearer(headers: Headers) -> str | None:
    """Anthropic's clients send their key as `X-Api-Key`."""
    given = headers.get("authorization", "").strip() or headers.get("x-api-key", "").strip()
    scheme, _, secret = given.partition(" ")
    return (secret.strip() if scheme.lower() == "bearer" else given) or None


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
