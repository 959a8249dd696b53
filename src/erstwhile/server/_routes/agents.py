"""Agents. The server keeps what they remember; their persona and goals come with each request."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel, Field

from erstwhile._agents.agent import Agent
from erstwhile._agents.briefing import Recollection
from erstwhile._agents.dialogue import Utterance, converse
from erstwhile._agents.goals import Goal
from erstwhile._context.policies import RELEVANT_SCORE
from erstwhile._errors import NotFound
from erstwhile._inputs.validation import Body
from erstwhile._ops.idempotency import once
from erstwhile._runtime import runtime_of
from erstwhile._types import Context, Message
from erstwhile.server._routing import router
from erstwhile.server._scope import ForUser, InNamespace, Scope
from erstwhile.server._wire import After, IdempotencyKey, Limit, Page, answer, page

routes = router("Agents")

Name = Annotated[str, Query(description="The agent's name.")]


class AgentGoals(Body):
    goals: list[str] | dict[str, str] = Field([], description="What to find out: names, or names with questions.")


class AgentSettings(AgentGoals):
    persona: str = ""
    min_score: float = RELEVANT_SCORE
    budget: int = Field(2000, ge=0, le=10**7)
    recall_across_people: bool = False


class AgentRequest(AgentSettings):
    text: str


class NamedAgent(AgentSettings):
    name: str


class AgentRecall(Body):
    query: str
    k: int = Field(10, ge=0, le=1000)
    min_score: float = RELEVANT_SCORE


class Dialogue(Body):
    agents: list[NamedAgent] = Field(max_length=20)
    opening: str
    turns: int = Field(6, ge=0, le=100)


class AgentReply(BaseModel):
    """`context` is null when the reply is that of an earlier request with the same Idempotency-Key."""

    text: str
    message: Message
    context: Context | None
    goals: list[Goal]


@dataclass(frozen=True)
class AgentSelf:
    name: str
    namespace: str
    self_description: str


@dataclass(frozen=True)
class OtherMemory:
    user: str
    text: str


@routes.get("/agent", response_model=AgentSelf)
def self_description(scope: InNamespace, name: Name) -> Response:
    """What the agent has said of itself, and the namespace in which the other routes find its memory."""
    agent = _agent(scope, name)
    return answer(AgentSelf(name, agent.memory.namespace, agent.self_description))


@routes.post("/agent/respond", response_model=AgentReply)
async def respond(scope: ForUser, name: Name, body: AgentRequest, idempotency_key: IdempotencyKey = None) -> Response:
    """Reply within the agent's current conversation with the user, and store both turns."""

    def run() -> dict[str, Any]:
        agent = _agent(scope, name, with_llm=True, **body.model_dump(exclude={"text"}))
        user, contexts = agent.memory.user(scope.required_user()), []

        def reply_once() -> str:
            reply = agent.respond(user.id, body.text)
            contexts.append(reply.context)
            return reply.message.id

        if (message := user.message(once(runtime_of(user), idempotency_key, dict(body), reply_once))) is None:
            raise NotFound("The reply has been erased since.")
        context = contexts[0] if contexts else None
        return {"text": message.text, "message": message, "context": context, "goals": agent.goals(user.id)}

    return answer(await scope.service.slowly(run))


@routes.post("/agent/goals", response_model=Page[Goal])
def goals(scope: ForUser, name: Name, body: AgentGoals) -> Response:
    """Each goal, with its value and source once they are known. Nothing is stored."""
    return page(_agent(scope, name, goals=body.goals).goals(scope.required_user()))


@routes.post("/agent/recall", response_model=Page[Recollection])
def recall(scope: InNamespace, name: Name, body: AgentRecall) -> Response:
    """Search the agent's talks with everyone, except people whose recall is turned off."""
    return page(_agent(scope, name, min_score=body.min_score).recall(body.query, body.k))


@routes.get("/agent/other-memory", response_model=Page[OtherMemory])
def other_memory(scope: ForUser, name: Name, limit: Limit = 100, after: After = None) -> Response:
    """What the agent knows of one user, or with none, of each."""
    agent = _agent(scope, name)
    users = agent.memory.users(limit=limit, after=after) if scope.user_id is None else None
    known = ((user, agent.other_memory.get(user)) for user in ([scope.required_user()] if users is None else users))
    return page((OtherMemory(user, text) for user, text in known if text is not None), users.next if users else None)


@routes.post("/agent/other-memory", response_model=OtherMemory)
async def update_other_memory(scope: ForUser, name: Name) -> Response:
    """End the agent's conversation with the user, and fold it into what the agent knows of them."""
    user = scope.required_user()
    text = await scope.service.slowly(lambda: _agent(scope, name, with_llm=True).update_other_memory(user))
    return answer(OtherMemory(user, text))


@routes.post("/converse", response_model=Page[Utterance])
async def let_agents_converse(scope: InNamespace, body: Dialogue) -> Response:
    """Let agents talk in a ring. Each request is a new talk, so it takes no Idempotency-Key."""

    def run() -> list[Utterance]:
        agents = [_agent(scope, with_llm=True, **dict(agent)) for agent in body.agents]
        return converse(agents, body.opening, turns=body.turns)

    return page(await scope.service.slowly(run))


def _agent(scope: Scope, name: str, *, with_llm: bool = False, **options: Any) -> Agent:
    # What an agent says of itself is shared by all of its users, so one user's key may not shape it.
    agent = Agent(name, memory=scope.all_users(with_llm=with_llm), **options)
    deed = scope.caller.deed
    deed.namespace, deed.visitors = agent.memory.namespace, False  # The agent's own, below the one that was named.
    return agent
