"""Reading and deleting messages through Flowise's `chatmessage` routes."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response

from erstwhile._errors import InvalidInput
from erstwhile._flows.flow import Flow
from erstwhile._flows.registry import Flows
from erstwhile._inputs import checks
from erstwhile._inputs.validation import parse_json
from erstwhile._ops import erase, read
from erstwhile._ops.chats import chat_of, users_in
from erstwhile._runtime import UserRuntime
from erstwhile._types import Message
from erstwhile.server._failures import Refusal
from erstwhile.server._routing import refuse_unknown_parameters, router
from erstwhile.server._service import caller_of, visit_of
from erstwhile.server._wire import answer

routes = router("Flowise", prefix="/api/v1", error=None, ours=False)

ROLES = {"user": "userMessage", "assistant": "apiMessage"}
_UNUSED = (
    *("executionId", "execution", "sourceDocuments", "fileAnnotations", "agentReasoning", "reasonContent"),
    *("artifacts", "action", "followUpPrompts"),
)
# In a query, an unescaped "+" arrives as a space.
_LOST_PLUS = re.compile(r"(?<=\d)(T[\d:.]+) (?=\d\d:?\d\d$)")

Many = Annotated[list[str] | None, Query(description="One value, several, or a JSON array.")]
Ignored = Annotated[str, Query(description="It changes nothing here.")]


@dataclass(frozen=True, kw_only=True)
class Filter:
    """An id that is empty matches nothing."""

    session: str | None
    chat: str | None
    memory_type: str | None
    chat_types: list[str]
    start: datetime | None
    end: datetime | None
    needs_feedback: bool
    message: str | None = None

    def keeps(self, flow: Flow, message: Message) -> bool:
        metadata, created = message.metadata, _created(message)
        ours = metadata.get("flow") == flow.id or ("flow" not in metadata and metadata.get("source") == "flowise")
        # The library may share the namespace. What it stored is reached only by naming its user or conversation.
        if not (ours or ("flow" not in metadata and (self.session or self.chat))):
            return False
        return (
            not self.needs_feedback
            and self.chat in (None, chat_of(message))
            and self.message in (None, message.id)
            and self.memory_type in (None, metadata.get("memory_type", flow.memory.node.label))
            and (not self.chat_types or metadata.get("chat_type", "EXTERNAL") in self.chat_types)
            and (self.start is None or created >= self.start)
            and (self.end is None or created <= self.end)
        )


@dataclass(frozen=True)
class _Session:
    user: UserRuntime
    messages: list[Message]


async def _filter(
    request: Request,
    sessionId: str | None = None,
    chatId: str | None = None,
    memoryType: str | None = None,
    chatType: Many = None,
    startDate: Annotated[str | None, Query(description="Inclusive.")] = None,
    endDate: Annotated[str | None, Query(description="Inclusive. A bare date includes its whole day.")] = None,
    feedbackType: Many = None,
) -> Filter:
    return Filter(
        session=sessionId if sessionId == "" else caller_of(request).chosen_user(sessionId),
        chat=chatId,
        memory_type=memoryType or None,
        chat_types=_values(chatType),
        start=_time("startDate", startDate, timedelta(0)),
        end=_time("endDate", endDate, timedelta(days=1, microseconds=-1)),
        needs_feedback=bool(_values(feedbackType)),
    )


Filtered = Annotated[Filter, Depends(_filter)]


@routes.get("/chatmessage/{id}", response_model=list[dict[str, Any]])
def list_chat_messages(
    request: Request,
    id: str,
    wanted: Filtered,
    messageId: str | None = None,
    order: Annotated[str, Query(description="`DESC`; anything else is ascending.")] = "",
    sort: Annotated[str, Query(description="Another name for `order`.")] = "",
    feedback: str = "",
    page: Annotated[int | None, Query(description="With `feedback`: a page of sessions, from 1.")] = None,
    limit: int | None = None,
) -> Response:
    """A flow's messages, as a bare array. With neither `sessionId` nor `chatId`, every session is read."""
    flows, flow = _flow(request, id)
    sessions = list(_sessions(flows, flow, replace(wanted, message=messageId or None), request))
    with_feedback, descending = feedback.lower() not in ("", "false"), (order or sort).upper() == "DESC"
    if with_feedback and page and limit and page > 0 and limit > 0:
        sessions.sort(key=lambda session: _created(session.messages[-1]), reverse=descending)
        sessions = sessions[(page - 1) * limit : page * limit]
    # Merged, not sorted, so that a session stays in its own order when the clock has jumped.
    by_session = [[_row(flow, s.user.id, m) for m in s.messages if m.role in ROLES] for s in sessions]
    rows = list(heapq.merge(*by_session, key=lambda row: row["createdDate"]))
    extra = {"feedback": None} if with_feedback else {}
    return answer([row | extra for row in (rows[::-1] if descending else rows)])


@routes.delete("/chatmessage/{id}", dependencies=[Depends(refuse_unknown_parameters)])
def delete_chat_messages(
    request: Request, id: str, wanted: Filtered, hardDelete: Ignored = "", order: Ignored = "", sort: Ignored = ""
) -> Response:
    """Erase messages and all that was derived from them; every delete is hard. With no filter, all of the flow's."""
    flows, flow = _flow(request, id)
    if any(not value.strip() for name, value in request.query_params.multi_items() if name in ("sessionId", "chatId")):
        return answer({"raw": [], "affected": 0})
    affected, deed = 0, caller_of(request).deed
    for session in _sessions(flows, flow, wanted, request):
        deed.namespace, deed.user = (flow.namespace, None) if affected else (session.user.namespace, session.user.id)
        erase.messages_and_what_they_leave_empty(session.user, session.messages)
        affected += len(session.messages)
        deed.counts = {"messages": affected}
    if not affected:
        _clear_zep_alone(flows, flow, wanted)
    return answer({"raw": [], "affected": affected})


@routes.api_route("/chatmessage", methods=["GET", "DELETE"], include_in_schema=False)
@routes.api_route("/chatmessage/", methods=["GET", "DELETE"], include_in_schema=False)
async def messages_without_a_flow() -> Response:
    raise Refusal(412, "The flow's id is missing, as in /api/v1/chatmessage/default.")


def _flow(request: Request, id: str) -> tuple[Flows, Flow]:
    flows = visit_of(request).service.flows
    flow = flows.get(id)
    caller_of(request).check_namespace(flow.namespace)
    return flows, flow


def _sessions(flows: Flows, flow: Flow, wanted: Filter, request: Request) -> Iterator[_Session]:
    for visitors in (False,) if caller_of(request).user else (False, True):
        runtime = flows.runtime(flow, visitors=visitors)
        if wanted.session is None and wanted.chat is not None:
            ids = users_in(runtime, wanted.chat)
        elif wanted.session is None:
            ids = [user.id for user in runtime.users()]
        else:
            ids = [wanted.session] if wanted.session.strip() and len(wanted.session) <= checks.MAX_NAME_CHARS else []
        for user in map(runtime.user, ids):
            stored = read.messages(user)
            if messages := [message for message in stored if wanted.keeps(flow, message)]:
                yield _Session(user, messages)


def _clear_zep_alone(flows: Flows, flow: Flow, wanted: Filter) -> None:
    """Flowise may have left a session in Zep, with no message of it here."""
    user = wanted.session
    if not (user and (session := flows.zep_session(flow, user, visitor=False))):
        return
    narrowed = wanted.start or wanted.end or wanted.chat_types or wanted.memory_type or wanted.needs_feedback
    if not narrowed and wanted.chat in (None, user) and not read.conversations(flows.runtime(flow).user(user)):
        session.clear()


def _row(flow: Flow, user: str, message: Message) -> dict[str, Any]:
    metadata = message.metadata
    parts = message.content if isinstance(message.content, list) else []
    images = [part["image_url"].get("url") for part in parts if isinstance(part.get("image_url"), dict)]
    return {
        "id": message.id,
        "role": ROLES[message.role],
        "chatflowid": flow.id,
        "content": message.text,
        "chatType": metadata.get("chat_type", "EXTERNAL"),
        "chatId": chat_of(message),
        "sessionId": user,
        "memoryType": metadata.get("memory_type", flow.memory.node.label),
        "createdDate": _created(message).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "usedTools": metadata.get("used_tools"),
        "fileUploads": [{"type": "url", "name": "image", "mime": "image/*", "data": url} for url in images] or None,
        "leadEmail": metadata.get("lead_email"),
    } | dict.fromkeys(_UNUSED)


def _created(message: Message) -> datetime:
    """To the millisecond, so that a row's own `createdDate` is an inclusive bound."""
    time = (message.at or message.stored_at).astimezone(UTC)
    return time.replace(microsecond=time.microsecond // 1000 * 1000)


def _time(name: str, text: str | None, day_adds: timedelta) -> datetime | None:
    if not text:
        return None
    time = checks.time(name, _LOST_PLUS.sub(r"\1+", text[:60]))
    return time + day_adds if len(text) <= len("2024-02-19") else time


def _values(given: list[str] | None) -> list[str]:
    values: list[Any] = []
    for text in given or ():
        values += parse_json(text) if text.startswith("[") else [text] * bool(text)
    if not all(isinstance(value, str) for value in values):
        raise InvalidInput('A list of types holds strings, as in ["EXTERNAL"].')
    return values
