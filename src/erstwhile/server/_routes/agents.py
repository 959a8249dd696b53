"""Agents. The server keeps what they remember; their persona and goals come with each request."""

from typing import Any

from fastapi import Response
from pydantic import BaseModel, Field

from erstwhile._errors import NotFound
from erstwhile._facade.agents.agent import Agent
from erstwhile._types import Context, Message
from erstwhile.server._idempotency import once
from erstwhile.server._service import ForUser, IdempotencyKey, Scope
from erstwhile.server._wire import Body, answer, router

routes = router("Agents")


class Address(Body):
    text: str
    persona: str = ""
    goals: list[str] | dict[str, str] = Field([], description="What to find out: names, or names with questions.")
    budget: int = Field(2000, ge=0, le=10**7)


class AgentReply(BaseModel):
    """`context` is null when the reply is that of an earlier request with the same Idempotency-Key."""

    text: str
    message: Message
    context: Context | None
    goals: list[dict[str, Any]]


class AgentSummary(BaseModel):
    summary: str


@routes.post("/agent/respond", response_model=AgentReply)
async def agent_respond(scope: ForUser, name: str, body: Address, idempotency_key: IdempotencyKey = None) -> Response:
    """Reply as the agent `name`, within its current conversation with the user, and store both turns."""

    def run() -> dict[str, Any]:
        agent = _agent(scope, name, persona=body.persona, goals=body.goals, budget=body.budget)
        user, contexts = agent.memory.user(scope.required_user()), []

        def respond() -> str:
            reply = agent.respond(user.id, body.text)
            contexts.append(reply.context)
            return reply.message.id

        if (message := user.message(once(user, idempotency_key, dict(body), respond))) is None:
            raise NotFound("The reply has been erased since.")
        context = contexts[0] if contexts else None
        return {"text": message.text, "message": message, "context": context, "goals": agent.goals(user.id)}

    return answer(await scope.service.slowly(run))


@routes.post("/agent/end", response_model=AgentSummary)
async def agent_end_conversation(scope: ForUser, name: str) -> Response:
    """End the agent's conversation with the user, and fold it into what the agent knows of them."""
    summary = await scope.service.slowly(lambda: _agent(scope, name).update_other_memory(scope.required_user()))
    return answer({"summary": summary})


def _agent(scope: Scope, name: str, **options: Any) -> Agent:
    # What an agent says of itself is shared by all of its users, so one user's key may not shape it.
    return Agent(name, memory=scope.all_users(with_llm=True), **options)
