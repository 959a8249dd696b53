import asyncio

import pytest

from erstwhile import Memory
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor
from tests.integrations import test_langchain, test_llamaindex, test_openai_agents, test_pydantic_ai
from tests.integrations.long_chat import PAST, QUESTIONS, REPLIES, stable_share

pytestmark = pytest.mark.filterwarnings("ignore::pydantic.PydanticDeprecationWarning")


def langchain(user):
    t = test_langchain
    model = t.Scripted(script=list(REPLIES))
    agent = t.create_agent(model, middleware=[t.ErstwhileMiddleware(user)], checkpointer=t.InMemorySaver())
    for question in QUESTIONS:
        agent.invoke({"messages": question}, t.THREAD)
    return [[message.text for message in prompt] for prompt in model.prompts]


def llamaindex(user):
    t = test_llamaindex
    llm, seen = t.scripted(*REPLIES)
    engine = t.SimpleChatEngine.from_defaults(llm=llm, memory=t.ErstwhileMemory.for_user(user, conversation="chat"))
    for question in QUESTIONS:
        engine.chat(question)
    return [[message.content for message in prompt] for prompt in seen]


def openai_agents(user):
    t = test_openai_agents
    agent, session, prompts = t.agent_with(*REPLIES), t.ErstwhileSession(user, "chat"), []
    config = t.RunConfig(call_model_input_filter=session.add_memory)
    for question in QUESTIONS:
        asyncio.run(t.Runner.run(agent, question, session=session, run_config=config))
        call = agent.model.last_call
        contents = (item["content"] for item in call.input)
        prompts.append([call.system_instructions, *(c if isinstance(c, str) else c[0]["text"] for c in contents)])
    return prompts


def pydantic_ai(user):
    t = test_pydantic_ai
    model, seen = t.scripted(*REPLIES)
    agent = t.Agent(model, instructions="Be brief.", capabilities=[t.ErstwhileMemory(user, conversation="chat")])
    for question in QUESTIONS:
        agent.run_sync(question)
    return [[system, *(part.content for message in messages for part in message.parts)] for messages, system in seen]


@pytest.mark.parametrize("chat", [langchain, llamaindex, openai_agents, pydantic_ai])
def test_most_of_a_long_chats_prompts_is_a_stable_prefix(chat, clock):
    user = Memory(InMemoryStore(), embedder=None, llm=None, extractor=SentenceExtractor(), clock=clock).user("ada")
    user.add_many(PAST)

    prompts = chat(user)

    assert all("with my sister" in prompt[-1] for prompt in prompts)
    assert len({prompt[-1].removesuffix(question) for prompt, question in zip(prompts, QUESTIONS, strict=True)}) > 5
    assert stable_share(["\n".join(prompt) for prompt in prompts]) > 0.8
