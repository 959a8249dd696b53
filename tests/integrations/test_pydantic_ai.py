import asyncio
from itertools import pairwise

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, BinaryContent, DeferredToolRequests, DeferredToolResults, ModelRetry, Tool
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ThinkingPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.test import TestModel as Canned
from pydantic_ai.providers.openai import OpenAIProvider

from erstwhile.integrations.pydantic_ai import ErstwhileMemory

CALL = ToolCallPart("weather", {"city": "Oslo"}, "c1")


def weather(city: str) -> str:
    if city == "?":
        raise ModelRetry("Name a city.")
    return f"Rain in {city}"


def scripted(*steps):
    steps, seen = list(steps), []

    def reply(messages, info):
        seen.append((messages, info.instructions))
        step = steps.pop(0)
        if isinstance(step, Exception):
            raise step
        return ModelResponse([TextPart(step)] if isinstance(step, str) else step)

    return FunctionModel(reply), seen


def kinds(messages):
    return [part.part_kind for message in messages for part in message.parts]


@pytest.fixture(params=["sync", "async"])
def ask(request):
    if request.param == "sync":
        return lambda agent, *arguments, **options: agent.run_sync(*arguments, **options)
    return lambda agent, *arguments, **options: asyncio.run(agent.run(*arguments, **options))


@pytest.fixture
def remembering(user):
    return [ErstwhileMemory(user, conversation="chat")]


def test_a_run_gets_the_stored_history_unchanged_and_memory_before_its_question(user, said, remembering, ask):
    model, seen = scripted([ThinkingPart("Hmm", signature="s"), CALL], "Rain.", "Peanuts.")
    agent = Agent(model, system_prompt="A guide.", instructions="Be brief.", tools=[weather], capabilities=remembering)
    first = ask(agent, ["Weather here?", BinaryContent(b"\x89PNG" * 300_000, media_type="image/png")])
    second = ask(agent, "What am I allergic to?")
    messages, instructions = seen[-1]
    assert kinds(messages) == [*kinds(first.all_messages()), "user-prompt"]
    assert [message.parts for message in messages[1:-1]] == [message.parts for message in first.all_messages()[1:]]
    memory, words, picture = messages[0].parts[1].content
    assert (words, picture.data) == ("Weather here?", b"\x89PNG" * 300_000)
    assert instructions == "Be brief."
    assert "allergic to peanuts" in memory
    assert messages[-1].parts[0].content == "What am I allergic to?", "the prompt holds all of memory already"
    assert len(second.all_messages()) == 2
    assert [role for role, _ in said()] == ["user", "assistant", "tool", "assistant", "user", "assistant"]
    assert "<memory>" not in repr([user.history(), second.all_messages()])


def test_history_that_the_caller_resends_is_neither_shown_nor_stored_twice(said, remembering, ask):
    model, seen = scripted("Ha.", "Ha.", "Ha.")
    agent = Agent(model, capabilities=remembering)
    history = ask(agent, "Again", message_history=ask(agent, "Again").all_messages()).all_messages()
    ask(agent, message_history=[*history, ModelRequest.user_text_prompt("Again")])
    assert kinds(seen[-1][0]) == ["user-prompt", "text", "user-prompt", "text", "user-prompt"]
    assert said() == [("user", "Again"), ("assistant", "Ha.")] * 3


def test_a_failed_run_stores_nothing(said, remembering, ask):
    with pytest.raises(ConnectionError):
        ask(Agent(scripted([CALL], ConnectionError())[0], tools=[weather], capabilities=remembering), "Weather?")
    assert said() == []


def test_a_tool_retry_and_a_structured_answer_can_be_continued(user, remembering, ask):
    class Forecast(BaseModel):
        sky: str

    answer = [ToolCallPart("final_result", {"sky": "rain"}, "c2")]
    model, seen = scripted([ToolCallPart("weather", {"city": "?"}, "c0")], answer, "Bye.")
    agent = Agent(model, tools=[weather], capabilities=remembering)
    first = ask(agent, "Weather?", output_type=Forecast)
    ask(agent, "Thanks")
    assert kinds(seen[-1][0]) == [*kinds(first.all_messages()), "user-prompt"]
    assert [message.text for message in user.history("chat", role="user")] == ["Weather?", "Thanks"]


def test_a_call_that_waits_for_approval_is_stored_once_and_never_sent_unanswered(said, remembering, ask):
    model, seen = scripted([CALL], "Hello.", "Rain.")
    tools = [Tool(weather, requires_approval=True)]
    agent = Agent(model, tools=tools, output_type=[str, DeferredToolRequests], capabilities=remembering)
    paused = ask(agent, "Weather?")
    ask(agent, "Hi")
    assert "tool-call" not in kinds(seen[-1][0])
    ask(agent, message_history=paused.all_messages(), deferred_tool_results=DeferredToolResults(approvals={"c1": True}))
    assert [text for _, text in said()] == ["Weather?", "", "Hi", "Hello.", "Rain in Oslo", "Rain."]


def test_a_streamed_run_of_a_user_found_at_run_time_is_stored(memory):
    capability = ErstwhileMemory(lambda ctx: memory.user(ctx.deps), conversation=lambda ctx: ctx.conversation_id)
    agent = Agent(Canned(custom_output_text="Good morning."), deps_type=str, capabilities=[capability])

    async def run():
        async with agent.run_stream("Hi", deps="ines", conversation_id="monday") as stream:
            await stream.get_output()

    asyncio.run(run())
    assert [message.text for message in memory.user("ines").history("monday")] == ["Hi", "Good morning."]


def test_messages_from_elsewhere_are_history_too_within_the_limit(user):
    for number in range(20):
        user.add(f"Line {number}", conversation="chat", role=("user", "assistant")[number % 2])
    model, seen = scripted("Yes.")
    Agent(
        model, capabilities=[ErstwhileMemory(user, conversation="chat", history_tokens=18, placement="system")]
    ).run_sync("More")
    shown = [part.content for message in seen[0][0] for part in message.parts]
    assert shown == ["Line 16", "Line 17", "Line 18", "Line 19", "More"]


def test_attachments_are_stored_once_as_parts_and_those_from_elsewhere_are_sent(user, remembering):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "+/+/" * 100}}
    user.add([picture], conversation="chat")
    model, seen = scripted("Yes.", "No.")
    agent, image = Agent(model, capabilities=remembering), BinaryContent(b"\xfb\xff\xbf" * 100, media_type="image/png")
    agent.run_sync(["The same?", image])
    agent.run_sync("Sure?")
    assert [part.content[-1].data for part in seen[-1][0][0].parts] == [image.data] * 2
    stored = user.history("chat")[1]
    assert stored.content == [{"type": "text", "text": "The same?"}, picture]
    assert "-_-_" not in str(stored.metadata)


def test_a_history_that_outgrows_its_limit_keeps_its_start_for_many_turns(user):
    model, seen = scripted(*["Fine, thanks."] * 14)
    agent = Agent(model, capabilities=[ErstwhileMemory(user, conversation="chat", history_tokens=40)])
    for number in range(10, 24):
        agent.run_sync(f"Line {number}")
    lengths = [len(messages) // 2 for messages, _ in seen]
    most = max(lengths)
    assert 3 < most < 8
    assert all(now == before + 1 or (before, now) == (most, most // 2) for before, now in pairwise(lengths)), lengths


def test_a_real_client_sends_history_and_memory_can_follow_the_instructions(user, fake_openai):
    remembering = [ErstwhileMemory(user, conversation="chat", placement="system")]
    fake_openai.script("Hello.", "Peanuts.")
    model = OpenAIChatModel("any", provider=OpenAIProvider(base_url=fake_openai.url, api_key="none"))
    agent = Agent(model, instructions="Be brief.", capabilities=remembering)
    agent.run_sync("Hi")
    agent.run_sync("What am I allergic to?")
    *system, hi, hello, question = (message["content"] for message in fake_openai.requests[-1].body["messages"])
    assert (hi, hello, question) == ("Hi", "Hello.", "What am I allergic to?")
    assert system[0].startswith("Be brief.")
    assert "allergic to peanuts" in system[-1]


def test_half_an_emoji_is_stored_and_does_not_break_the_next_run(said, remembering):
    model, seen = scripted("Oh.", "Yes.")
    agent = Agent(model, capabilities=remembering)
    agent.run_sync("Half \ud83d")
    agent.run_sync("More")
    assert said()[0] == ("user", "Half \ud83d")
    assert seen[-1][0][0].parts[0].content == "Half \ufffd"
