import asyncio

import pytest
from pydantic_ai import CachePoint

from erstwhile import Memory
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor
from tests.integrations import test_langchain, test_llamaindex, test_openai_agents, test_pydantic_ai
from tests.integrations.long_chat import PAST, QUESTIONS, REPLIES, SIZES, check_long_chat

pytestmark = pytest.mark.filterwarnings("ignore::pydantic.PydanticDeprecationWarning")


def langchain(user):
    t = test_langchain
    model = t.Scripted(script=list(REPLIES))
    agent = t.create_agent(model, middleware=[t.ErstwhileMiddleware(user, **SIZES)], checkpointer=t.InMemorySaver())
    for question in QUESTIONS:
        agent.invoke({"messages": question}, t.THREAD)
    return [[message.text for message in prompt] for prompt in model.prompts]


def llamaindex(user):
    t = test_llamaindex
    llm, seen = t.scripted(*REPLIES)
    engine = t.SimpleChatEngine.from_defaults(
        llm=llm, memory=t.ErstwhileMemory.for_user(user, conversation="chat", **SIZES)
    )
    for question in QUESTIONS:
        engine.chat(question)
    return [[message.content for message in prompt] for prompt in seen]


def openai_agents(user):
    t = test_openai_agents
    agent, session, prompts = t.agent_with(*REPLIES), t.ErstwhileSession(user, "chat", **SIZES), []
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
    agent = t.Agent(
        model,
        instructions="Be brief.",
        capabilities=[t.ErstwhileMemory(user, conversation="chat", **SIZES, history_tokens=8000)],
    )
    for question in QUESTIONS:
        agent.run_sync(question)
    return [[system, *(part.content for message in messages for part in message.parts)] for messages, system in seen]


@pytest.mark.parametrize("chat", [langchain, llamaindex, openai_agents, pydantic_ai])
def test_most_of_a_long_chats_prompts_is_a_stable_prefix(chat, clock):
    user = Memory(InMemoryStore(), embedder=None, llm=None, extractor=SentenceExtractor(), clock=clock).user("ada")
    user.add_many(PAST)

    prompts = chat(user)

    check_long_chat(["\n".join(prompt) for prompt in prompts])
    assert "<memory>" not in str(user.history())


def test_memory_that_is_not_carried_goes_after_a_part_that_is_marked_for_caching():
    user = Memory(InMemoryStore(), embedder=None, llm=None, extractor=SentenceExtractor()).user("ada")
    user.add("I live in Oslo.", conversation="old")
    marked = {"type": "text", "text": "Where do I live?", "cache_control": {"type": "ephemeral"}}
    chain, (model, seen) = test_langchain.Scripted(script=["Oslo."]), test_pydantic_ai.scripted("Oslo.")

    agent = test_pydantic_ai.Agent(
        model, capabilities=[test_pydantic_ai.ErstwhileMemory(user, conversation="a", carry=0)]
    )
    agent.run_sync([marked["text"], CachePoint()])
    graph = test_langchain.create_agent(chain, middleware=[test_langchain.ErstwhileMiddleware(user, carry=0)])
    graph.invoke({"messages": [{"role": "user", "content": [marked]}]})

    *own, memory = seen[0][0][-1].parts[-1].content
    assert (own, "Oslo" in memory) == ([marked["text"], CachePoint()], True)
    own, memory = chain.prompts[0][-1].content
    assert (own, "Oslo" in memory["text"]) == (marked, True)
