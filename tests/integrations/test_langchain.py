import asyncio
import json
from dataclasses import dataclass

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from erstwhile import InvalidInput
from erstwhile.integrations.langchain import ErstwhileMiddleware, memory_tools

THREAD = {"configurable": {"thread_id": "chat"}}


class Scripted(BaseChatModel):
    script: list
    prompts: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.prompts.append(messages)
        step = self.script.pop(0)
        if isinstance(step, Exception):
            raise step
        return ChatResult(generations=[ChatGeneration(message=AIMessage(step) if isinstance(step, str) else step)])


def calling(tool, id="c1", /, **arguments):
    return AIMessage("", tool_calls=[{"id": id, "name": tool, "args": arguments}])


def weather(city: str) -> str:
    """The weather in a city."""
    return f"Rain in {city}"


@pytest.fixture(params=["sync", "async"])
def ask(request):
    def run(agent, messages, config=THREAD, **options):
        given = messages if isinstance(messages, Command) else {"messages": messages}
        if request.param == "sync":
            return agent.invoke(given, config, **options)
        return asyncio.run(agent.ainvoke(given, config, **options))

    return run


def test_memory_reaches_the_model_but_neither_the_thread_nor_the_store(user, said, ask):
    model = Scripted(script=["No peanuts.", "Apples."])
    agent = create_agent(
        model, system_prompt="Be brief.", middleware=[ErstwhileMiddleware(user)], checkpointer=InMemorySaver()
    )
    ask(agent, "What am I allergic to?")
    result = ask(agent, "And what snack instead?")
    *before, question = (message.text for message in model.prompts[1])
    assert before == [*(message.text for message in model.prompts[0]), "No peanuts."]
    assert before[1].endswith("\n\nWhat am I allergic to?")
    assert "allergic to peanuts" in before[1]
    assert question == "And what snack instead?", "the prompt holds all of memory already"
    assert list(result) == ["messages"]
    assert "<memory>" not in str(result)
    assert [text for _, text in said()] == [
        "What am I allergic to?",
        "No peanuts.",
        "And what snack instead?",
        "Apples.",
    ]


def test_history_that_the_caller_resends_is_stored_once_and_a_repeated_turn_twice(user, said, ask):
    agent = create_agent(Scripted(script=["Ha.", "Ha."]), middleware=[ErstwhileMiddleware(user)])
    ask(agent, [("user", "Again")])
    ask(agent, [("user", "Again"), ("assistant", "Ha."), ("user", "Again")])
    assert said() == [("user", "Again"), ("assistant", "Ha.")] * 2


def test_without_a_checkpointer_memory_brings_the_recent_turns(user, ask):
    model = Scripted(script=["Blue it is.", "Blue."])
    system = SystemMessage([{"type": "text", "text": "Be brief."}])
    agent = create_agent(model, system_prompt=system, middleware=[ErstwhileMiddleware(user, placement="system")])
    ask(agent, "Paint it blue", None)
    ask(agent, "Which was it?", None)
    (own, recalled), question = (message.content for message in model.prompts[1])
    assert (own["text"], question) == ("Be brief.", "Which was it?")
    assert "Blue it is." in recalled["text"]


def test_attachments_reach_the_model_after_memory_and_are_stored(user, ask):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw=="}}
    blocks = [
        {"type": "text", "text": "Am I allergic to this?"},
        picture,
        {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}},
        {"type": "file", "base64": "JVBERg==", "mime_type": "application/pdf", "extras": {"filename": "menu.pdf"}},
        {"type": "audio", "base64": "UklGRg==", "mime_type": "audio/wav"},
        {"type": "text-plain", "text": "I live in Rome.", "mime_type": "text/plain"},
        {"type": "file", "file_id": "file-1"},
    ]
    model = Scripted(script=["Yes."])
    ask(create_agent(model, middleware=[ErstwhileMiddleware(user)]), [HumanMessage(blocks)])
    recalled, *sent = model.prompts[0][0].content
    assert "peanuts" in recalled["text"]
    assert sent == blocks
    assert user.history("chat")[0].content == [
        *blocks[:2],
        {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}},
        {"type": "file", "file": {"file_data": "data:application/pdf;base64,JVBERg==", "filename": "menu.pdf"}},
        {"type": "input_audio", "input_audio": {"data": "UklGRg==", "format": "wav"}},
        {"type": "file", "file": {"file_data": "data:text/plain;base64,SSBsaXZlIGluIFJvbWUu"}},
        {"type": "file", "file": {"file_id": "file-1"}},
    ]


def test_an_attachment_past_the_limit_is_reported_and_the_turn_is_stored(user, said, caplog):
    film = {"type": "video", "base64": "A" * 32_000_000, "mime_type": "video/mp4"}
    agent = create_agent(Scripted(script=["Long."]), middleware=[ErstwhileMiddleware(user)])
    agent.invoke({"messages": [HumanMessage(["Watch", film])]}, THREAD)
    assert said() == [("user", "Watch"), ("assistant", "Long.")]
    assert "An attachment was not stored" in caplog.text


def test_a_failed_run_stores_nothing_and_asking_again_stores_one_turn(user, said, ask):
    model = Scripted(script=[ConnectionError(), calling("weather", city="Oslo"), ConnectionError(), "Rain."])
    agent = create_agent(model, [weather], middleware=[ErstwhileMiddleware(user)], checkpointer=InMemorySaver())
    for _ in range(2):
        with pytest.raises(ConnectionError):
            ask(agent, "Weather?")
        assert said() == []
    ask(agent, [])
    assert said() == [("user", "Weather?"), ("assistant", ""), ("tool", "Rain in Oslo"), ("assistant", "Rain.")]


def test_tool_calls_survive_an_interruption_for_approval(user, said, ask):
    middleware = [HumanInTheLoopMiddleware({"weather": True}), ErstwhileMiddleware(user)]
    model = Scripted(script=[calling("weather", city="Oslo"), "Rain."])
    agent = create_agent(model, [weather], middleware=middleware, checkpointer=InMemorySaver())
    ask(agent, "Weather?")
    assert said() == []
    ask(agent, Command(resume={"decisions": [{"type": "approve"}]}))
    _, call, result, _ = user.history("chat")
    assert call.tool_calls[0]["function"] == {"name": "weather", "arguments": '{"city": "Oslo"}'}
    assert result.tool_call_id == call.tool_calls[0]["id"] == "c1"


def test_a_summary_is_not_stored_as_the_users_words_and_does_not_cost_the_question(user, said, ask):
    summarizing = SummarizationMiddleware(
        Scripted(script=["I live in Rome."]), trigger=("messages", 3), keep=("messages", 2)
    )
    model = Scripted(script=[calling("weather", city="Oslo"), "Rain."])
    ask(create_agent(model, [weather], middleware=[summarizing, ErstwhileMiddleware(user)]), "Weather?")
    assert "Rome" in str(model.prompts[1])
    assert said() == [("user", "Weather?"), ("assistant", ""), ("tool", "Rain in Oslo"), ("assistant", "Rain.")]


def test_one_agent_inside_a_graph_serves_many_users(memory, ask):
    @dataclass
    class Who:
        name: str

    def whose(runtime):
        return memory.user(runtime.context.name)

    model = Scripted(script=[calling("remember", text="I live in Oslo."), "Noted.", "No idea."])
    agent = create_agent(model, memory_tools(whose), middleware=[ErstwhileMiddleware(whose)], context_schema=Who)
    graph = StateGraph(MessagesState, context_schema=Who).add_node("agent", agent).add_edge(START, "agent").compile()
    ask(graph, [("user", "Note my home")], context=Who("ines"))
    ask(graph, [("user", "Where do I live?")], context=Who("omar"))
    assert memory.user("ines").facts()[0].value == "Oslo"
    assert "Oslo" not in str(model.prompts[2])
    assert len(memory.user("omar").history("chat")) == 2


def test_what_a_tool_recalls_is_not_stored_again_so_erasure_reaches_it(user, ask):
    model = Scripted(script=[calling("recall", query="allergic"), calling("forget", "c2", kind="fact", id="x"), "Yes."])
    result = ask(create_agent(model, memory_tools(user), middleware=[ErstwhileMiddleware(user)]), "Any allergy?")
    assert json.loads(result["messages"][2].text)["messages"][0]["text"] == "I am allergic to peanuts."
    assert result["messages"][4].status == "error"
    user.forget_conversation("earlier")
    assert "peanuts" not in str(user.history())


def test_tools_work_outside_an_agent_and_a_user_id_is_refused(user):
    assert "peanuts" in memory_tools(user)[2].invoke({})
    with pytest.raises(InvalidInput, match=r"Memory\(\).user"):
        ErstwhileMiddleware("ada")
    with pytest.raises(InvalidInput, match="placement must be"):
        ErstwhileMiddleware(user, placement="top")
