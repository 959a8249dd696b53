"""Turns of a client that calls its model itself, such as the middleware for Vercel's AI SDK."""

from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field

from erstwhile._chat.own_call import OwnCall
from erstwhile._context.prompting import Prompting
from erstwhile._inputs import checks
from erstwhile._inputs.validation import Body
from erstwhile._types import Message
from erstwhile.server._routing import router
from erstwhile.server._scope import ForUser, Scope
from erstwhile.server._wire import Page, answer, page

routes = router("Chat")


class TurnMessage(Body):
    role: Literal["user", "assistant", "tool"]
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None


class ChatSoFar(Body):
    history: list[TurnMessage] = Field([], description="The prompt's messages up to the model's last answer.")
    turn: list[TurnMessage] = Field(description="All since then: the question, and any tool calls and replies.")
    conversation: str | None = Field(None, description="Default: `default`, which may hold any number of chats.")
    whole_history: bool = Field(False, description="No earlier turn is left out, so a new first message is an edit.")

    def call(self, scope: Scope) -> OwnCall:
        return OwnCall(
            user=scope.runtime(),
            history=[message.model_dump() for message in self.history],
            turn=[message.model_dump() for message in self.turn],
            conversation=checks.optional_name("conversation", self.conversation),
            whole_history=self.whole_history,
        )


class TurnOpening(ChatSoFar):
    budget: int | None = Field(None, ge=0, description="The most tokens of memory in a prompt.")
    carry: int | None = Field(None, ge=0, description="Tokens beyond the budget for earlier questions' memory.")


class TurnMemory(BaseModel):
    """`carried` has a text, which may be empty, to put before each of the prompt's last user messages.

    `passing` goes after that in the newest one.
    """

    carried: list[str]
    passing: str


@routes.post("/turn/begin", response_model=TurnMemory)
def begin_turn(scope: ForUser, body: TurnOpening) -> Response:
    """Memory for a call that you make to a model yourself. If the turn edits an earlier one, that stops counting."""
    placed = body.call(scope).begin(Prompting(budget=body.budget), body.carry)
    return answer({"carried": list(placed.carried), "passing": placed.passing})


@routes.post("/turn/end", response_model=Page[Message], status_code=201)
def end_turn(scope: ForUser, body: ChatSoFar) -> Response:
    """Store what is new of a turn that ends in the model's answer. The history is not stored again."""
    return page(body.call(scope).end(), status=201)
