"""A self-hosted Zep server, through the routes that Flowise's "Zep Memory - Open Source" node uses."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import httpx2

from erstwhile._errors import InvalidInput, StoreError
from erstwhile._types import ChatMessage, Finding, Message
from erstwhile.stores._remote import refused
from erstwhile.stores._urls import Address
from erstwhile.zep._interface import ROLES, as_message, checked_key, checked_last, checked_session, failure, turns

_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


class ZepServer:
    """A ZepMemory whose context is the server's summary. The prefixes name the two sides, as they do in Flowise."""

    def __init__(
        self,
        base_url: str,
        *,
        api_key: str | None = None,
        human_prefix: str = "human",
        ai_prefix: str = "ai",
        timeout: float | None = None,
    ) -> None:
        self._address = Address.of("Zep", base_url, None, timeout)
        headers = {"Authorization": f"Bearer {checked_key(api_key)}"} if api_key else {}
        try:
            url = httpx2.URL(self._address.url)
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise InvalidInput("Zep's base URL starts with http:// or https://, as in http://127.0.0.1:8000.")
        if not human_prefix or not ai_prefix or human_prefix == ai_prefix:
            raise InvalidInput("Zep's human and AI prefixes must be two different names.")
        self._prefixes = {"user": human_prefix, "assistant": ai_prefix}
        self._http = httpx2.Client(base_url=url, headers=headers, timeout=self._address.timeout)

    def add(self, session: str, messages: Sequence[ChatMessage]) -> None:
        path = _path(session)
        rows = [{"role": self._prefixes.get(role, role), "content": text} for role, text in turns(messages)]
        if rows:
            self._request("POST", path, json={"messages": rows})

    def history(self, session: str, *, last: int = 10) -> list[Message]:
        if not checked_last(last):  # To Zep, 0 means its default window.
            return []
        roles = {"ai": "assistant"} | {role: role for role in ROLES}
        roles |= {prefix: role for role, prefix in self._prefixes.items()}
        rows = self._memory(session, last).get("messages") or []
        return [
            as_message(session, row, role=roles.get(row.get("role"), "user"), content=row.get("content") or "")
            for row in rows[-last:]
        ]

    def context(self, session: str) -> str:
        return (self._memory(session, 1).get("summary") or {}).get("content") or ""

    def clear(self, session: str) -> None:
        self._request("DELETE", _path(session), may_be_missing=True)

    def check(self) -> list[Finding]:
        try:
            response = self._request("GET", "healthz")
            self._memory("erstwhile-connection-check", 1)
        except StoreError as error:
            return [Finding("failure", "connection", str(error))]
        version = response.headers.get("X-Zep-Version", "unknown")
        return [Finding("ok", "connection", f"{self._address}, version {version}")]

    def close(self) -> None:
        self._http.close()

    def _memory(self, session: str, last: int) -> dict[str, Any]:
        response = self._request("GET", _path(session), params={"lastn": last}, may_be_missing=True)
        try:
            memory = response.json() if response.is_success else {}
        except ValueError:
            memory = None
        if not isinstance(memory, dict):
            raise refused(self._address, "the reply is not Zep's", "Check the base URL.")
        return memory

    def _request(self, method: str, path: str, *, may_be_missing: bool = False, **options: Any) -> httpx2.Response:
        try:
            response = self._http.request(method, path, **options)
        except httpx2.HTTPError as error:
            sent = method == "POST" and not isinstance(error, _NOT_SENT)
            raise failure(self._address, None, sent=sent, cause=error) from self._address.cause(error)
        if not (response.is_success or (may_be_missing and response.status_code == 404)):
            raise failure(self._address, response.status_code, sent=method == "POST")
        return response


def _path(session: str) -> str:
    name = quote(checked_session(session), safe="")
    return f"api/v1/sessions/{name if name.strip('.') else name.replace('.', '%2E')}/memory"
