"""Memory for LangChain and LangGraph agents: a middleware, and tools."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Annotated, Any, NotRequired, TypeAlias, cast

from erstwhile._chat.placing import question_places, with_memory
from erstwhile._context.carrying import Carrying
from erstwhile._errors import ErstwhileError, MissingExtra
from erstwhile._inputs import checks
from erstwhile._inputs.messages import DEFAULT_CONVERSATION
from erstwhile._tools import TOOLS, Tool, tools_for
from erstwhile._user import User
from erstwhile.integrations import _shared
from erstwhile.integrations._attachments import Part, embedded, linked, uploaded, with_attachments
from erstwhile.integrations._shared import AnyUser, Fields, Placement

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain.agents.middleware.types import PrivateStateAttr
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
    from langchain_core.tools import BaseTool, StructuredTool, ToolException
    from langgraph.runtime import Runtime, get_runtime
except ImportError as error:
    raise MissingExtra.named("langchain", "The LangChain adapter") from error

__all__ = ["ErstwhileMiddleware", "memory_tools"]

_Whose: TypeAlias = AnyUser | Callable[[Runtime[Any]], AnyUser]
_FROM_MEMORY = "erstwhile"


class _State(AgentState[Any]):
    erstwhile_question: NotRequired[Annotated[list[BaseMessage], PrivateStateAttr]]


class ErstwhileMiddleware(AgentMiddleware[_State, Any, Any]):
    """Adds memory to each model call, and stores the turn when the agent has finished.

    `user` is a User, or a function that finds one from the run's Runtime. The conversation is the run's `thread_id`
    unless one is given. `budget` is the most tokens of memory in a prompt. It opens the user message, and stays there
    in later prompts while the budget, and `carry` more tokens, have room. With `placement="system"`, it ends the system
    message.
    """

    state_schema = _State

    def __init__(
        self,
        user: _Whose,
        *,
        conversation: str | None = None,
        budget: int = 2000,
        carry: int | None = None,
        placement: Placement = "user",
    ) -> None:
        self._user = _finder(user)
        self._conversation = checks.optional_name("conversation", conversation)
        self._budget = _shared.checked_budget(budget)
        self._placement = _shared.checked_placement(placement)
        self._carry = _shared.checked_carry(carry, placement)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._with_memory(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._with_memory, request))

    def after_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        # Noted as the model saw it, because a long run may summarise the question away before it ends.
        question, _ = _last_turn(state["messages"])
        return {"erstwhile_question": question} if question else None

    async def aafter_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return self.after_model(state, runtime)

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        question, rest = _last_turn(state["messages"])
        question = question or state.get("erstwhile_question", [])
        if rest:
            # Asking again after a failure leaves the question in the thread twice.
            asked = {str(message.content): message for message in question}.values()
            conversation, turn = self._conversation_of(runtime), question[-1].id if question else None
            fields = [_fields(m) | {"id": _shared.stable_id(conversation, turn, m.id)} for m in (*asked, *rest)]
            _shared.store(self._user(runtime), conversation, fields)
        return {"erstwhile_question": []}

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _with_memory(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        question = _last_turn(request.messages)[0] or cast(_State, request.state).get("erstwhile_question", [])
        plain = [{"role": _role(message), "content": message.content} for message in request.messages]
        asked = [request.messages[place].text for place in question_places(plain)]
        memory = _shared.placed_memory(
            self._user(request.runtime),
            "\n".join(message.text for message in question),
            conversation=self._conversation_of(request.runtime),
            budget=self._budget,
            prompt=[message.text for message in request.messages],
            carrying=Carrying(asked, self._carry),
        )
        if not memory:
            return request
        if self._placement == "user" and asked:
            pairs = zip(request.messages, with_memory(plain, memory), strict=True)
            return request.override(messages=[m.model_copy(update={"content": new["content"]}) for m, new in pairs])
        system, text = request.system_message or SystemMessage(""), memory.passing
        own = system.content
        content = f"{own}\n\n{text}".lstrip() if isinstance(own, str) else [*own, {"type": "text", "text": text}]
        return request.override(system_message=system.model_copy(update={"content": content}))

    def _conversation_of(self, runtime: Runtime[Any]) -> str:
        thread = runtime.execution_info.thread_id if runtime.execution_info else None
        return self._conversation or (DEFAULT_CONVERSATION if thread is None else str(thread))


def memory_tools(user: _Whose) -> list[BaseTool]:
    """The tools that MCP has. `user` is as for the middleware; the model can't choose one."""
    find = _finder(user)

    def wrapped(tool: Tool) -> BaseTool:
        def run(**arguments: Any) -> tuple[str, str]:
            try:
                return tool.run(find(get_runtime() if callable(user) else Runtime()), arguments), _FROM_MEMORY
            except ErstwhileError as error:
                raise ToolException(str(error)) from error

        return StructuredTool(
            name=tool.name,
            description=tool.description,
            args_schema=tool.schema,
            func=run,
            response_format="content_and_artifact",
            handle_tool_error=True,
        )

    return [wrapped(tool) for tool in (TOOLS if callable(user) else tools_for(_shared.sync_user(user)))]


def _finder(user: _Whose) -> Callable[[Runtime[Any]], User]:
    if callable(user):
        return lambda runtime: _shared.sync_user(user(runtime))
    fixed = _shared.sync_user(user)
    return lambda _: fixed


def _last_turn(messages: Sequence[BaseMessage]) -> tuple[list[BaseMessage], list[BaseMessage]]:
    """What the user last said, and all that answers it. Summaries that LangChain words as the user's are left out."""
    said = [m for m in messages if _role(m) and "lc_source" not in m.additional_kwargs]
    span = _shared.question_span([_role(message) for message in said])
    return (said[span.start : span.stop], said[span.stop :]) if span else ([], said)


def _role(message: BaseMessage) -> str:
    roles = {HumanMessage: "user", AIMessage: "assistant", ToolMessage: "tool"}
    return next((role for kind, role in roles.items() if isinstance(message, kind)), "")


def _fields(message: BaseMessage) -> Fields:
    fields = with_attachments({"role": _role(message), "content": str(message.text)}, _attachments(message))
    if isinstance(message, ToolMessage):
        # A copy of what was recalled would outlive the erasure of its source.
        recalled = isinstance(message.artifact, str) and message.artifact == _FROM_MEMORY
        return fields | {"tool_call_id": message.tool_call_id} | ({"content": _shared.NOT_KEPT} if recalled else {})
    if isinstance(message, AIMessage):
        return fields | {"tool_calls": [_shared.tool_call(c["id"], c["name"], c["args"]) for c in message.tool_calls]}
    return fields | {"speaker": message.name or None}


def _attachments(message: BaseMessage) -> Iterator[Part]:
    for block in cast(list[dict[str, Any]], message.content_blocks):
        if block["type"] not in ("image", "audio", "video", "file", "text-plain"):
            continue
        name = block.get("filename") or block.get("extras", {}).get("filename") or block.get("title")
        if data := block.get("base64") or block.get("text", "").encode(errors="replace"):
            yield embedded(data, block.get("mime_type"), name)
        elif block.get("url"):
            yield linked(block["url"], is_image=block["type"] == "image", name=name)
        elif block.get("file_id"):
            yield uploaded(block["file_id"])
