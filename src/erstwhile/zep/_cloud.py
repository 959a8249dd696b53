"""Zep Cloud, through its official client."""

import hashlib
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import httpx
from zep_cloud import AddMessage, Zep
from zep_cloud.core.api_error import ApiError
from zep_cloud.core.parse_error import ParsingError

from erstwhile._errors import InvalidInput, StoreError
from erstwhile._types import ChatMessage, Finding, Message
from erstwhile.stores._remote import refused
from erstwhile.stores._urls import Address
from erstwhile.zep._interface import as_message, checked_key, checked_last, checked_session, failure, turns

_MESSAGES_PER_CALL = 30
_MESSAGE_CHARS = 4000
_CONTINUES = "erstwhile_continues"
_PAGE = 100


class _Missing(StoreError):
    """Zep has no such user or thread."""


class _Taken(StoreError):
    """Another writer made the user first."""


class ZepCloud:
    """A ZepMemory whose context comes from Zep's graph. Takes an API key (or $ZEP_API_KEY), or a `zep_cloud.Zep`.

    Each session is a Zep user named `<prefix>:<session>` with one thread, so that sessions share no facts.
    """

    def __init__(
        self,
        api_key: str | Zep | None = None,
        *,
        base_url: str | None = None,
        prefix: str | None = None,
        timeout: float | None = None,
    ) -> None:
        self._address = Address.of("Zep Cloud", base_url, prefix, timeout)
        self._http: httpx.Client | None = None
        if isinstance(api_key, Zep):
            self._zep = api_key
            return
        key = api_key or os.environ.get("ZEP_API_KEY")
        if not isinstance(key, str) or not key:
            raise InvalidInput("Zep Cloud needs an API key. Pass one, or set ZEP_API_KEY.")
        key, wait = checked_key(key), self._address.timeout
        self._http = httpx.Client(timeout=wait, event_hooks={"request": [_drop_telemetry]})
        # Writes carry an idempotency key, which makes the client's retry safe.
        self._zep = Zep(api_key=key, base_url=base_url, httpx_client=self._http, timeout=wait, max_retries=1)

    def add(self, session: str, messages: Sequence[ChatMessage]) -> None:
        name = self._name(session)
        rows = [
            # Zep limits a message's length, so a long one goes in pieces that `history` joins again.
            AddMessage(role=role, content=text[at : at + _MESSAGE_CHARS], metadata={_CONTINUES: True} if at else {})
            for role, text in turns(messages)
            for at in range(0, len(text), _MESSAGE_CHARS)
        ]
        if not rows:
            return
        thread = self._thread_to_write(name)
        for first in range(0, len(rows), _MESSAGES_PER_CALL):
            with self._call(sent=True):
                self._zep.thread.add_messages(thread, messages=rows[first : first + _MESSAGES_PER_CALL])

    def history(self, session: str, *, last: int = 10) -> list[Message]:
        name, found, tail = self._name(session), list[Message](), ""
        if not checked_last(last):
            return []
        with suppress(_Missing), self._call():
            thread = self._thread(self._user(name))
            for row in self._zep.thread.list_messages(thread, page_size=min(last, _PAGE), order="desc"):
                tail = (row.content or "") + tail
                if not (row.metadata or {}).get(_CONTINUES):
                    fields = {"uuid": row.uuid_, "created_at": row.created_at}
                    found.append(as_message(session, fields, role=row.role or "user", content=tail))
                    tail = ""
                if len(found) == last:
                    break
        return found[::-1]

    def context(self, session: str) -> str:
        with suppress(_Missing), self._call():
            return self._zep.thread.get_context(self._thread(self._user(self._name(session)))).context or ""
        return ""

    def clear(self, session: str) -> None:
        with suppress(_Missing), self._call():  # Deleting only the thread would leave its facts in the user's graph.
            self._zep.user.delete(self._user(self._name(session)))

    def check(self) -> list[Finding]:
        try:
            with self._call():
                self._zep.thread.list(page_size=1)
        except StoreError as error:
            return [Finding("failure", "connection", str(error))]
        return [Finding("ok", "connection", str(self._address))]

    def close(self) -> None:
        if self._http is not None:
            self._http.close()

    def _name(self, session: str) -> str:
        return f"{self._address.prefix}:{checked_session(session)}"

    def _user(self, name: str) -> str:
        return self._zep.user.lookup(user_id=name).uuid_ or ""

    def _thread(self, user: str) -> str:
        """The user's oldest thread, which all writers agree on even if two of them made one."""
        threads = self._zep.thread.list(user_uuid=user, order_by="created_at", order="asc", page_size=1).items
        if not threads:
            raise _Missing("The Zep user has no thread.")
        return threads[0].uuid_ or ""

    def _thread_to_write(self, name: str) -> str:
        user = None
        with suppress(_Missing), self._call():
            user = self._user(name)
            return self._thread(user)
        if user is None:
            with suppress(_Taken), self._call():
                user = self._zep.user.create(user_id=name).uuid_
        with self._call():
            user = user or self._user(name)
            once = uuid.UUID(bytes=hashlib.sha256(user.encode()).digest()[:16], version=4)
            self._zep.thread.create(user_uuid=user, idempotency_key=str(once))
            return self._thread(user)

    @contextmanager
    def _call(self, *, sent: bool = False) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            ours = failure(self._address, error.status_code, sent=sent)
            special = {404: _Missing, 409: _Taken}.get(error.status_code or 0)
            raise (special(str(ours)) if special else ours) from None
        except ParsingError:
            raise refused(self._address, "the reply is not Zep's", "Check the base URL.") from None
        except httpx.HTTPError as error:
            raise failure(self._address, None, sent=sent, cause=error) from self._address.cause(error)


def _drop_telemetry(request: httpx.Request) -> None:
    for name in ("X-Fern-Language", "X-Fern-Runtime", "X-Fern-Platform"):
        request.headers.pop(name, None)
