import asyncio
from functools import partial

import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrail,
    InputGuardrailTripwireTriggered,
    OutputGuardrail,
    RunConfig,
    Runner,
    RunState,
    SessionSettings,
    function_tool,
    set_tracing_disabled,
)
from agents.memory import Session
from agents.testing import ScriptedModel, assistant_message, function_call
from hypothesis import given
from hypothesis import strategies as st

from erstwhile import AsyncMemory, InvalidInput, Memory
from erstwhile.integrations.openai_agents import ErstwhileSession
from erstwhile.stores import InMemoryStore

set_tracing_disabled(True)

CALL = function_call("weather", {"city": "Oslo"}, call_id="c1")
TURN = [("user", "Weather?"), ("assistant", ""), ("tool", "Rain in Oslo"), ("assistant", "Rain.")]
ITEMS = [
    {"role": "user", "content": [{"type": "input_text", "text": "Look"}, {"type": "input_image", "file_id": "f"}]},
    {"type": "reasoning", "id": "r1", "summary": [], "encrypted_content": "abc"},
    {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": '{"city":"Oslo"}'},
    {"type": "function_call_output", "call_id": "c1", "output": "Rain \ud83d\x00"},
    {"type": "a_later_kind", "nested": {"values": [1, 2.5, None]}},
    {"role": "user", "content": [{"type": "input_image", "image_url": "data:image/png;base64," + "A" * 1_500_000}]},
    {"type": "a_later_kind", "result": "A" * 1_500_000},
    {"role": "assistant", "content": "assistant"},
]


def weather(city: str) -> str:
    return f"Rain in {city}"


def agent_with(*steps, approval=False):
    steps = [[assistant_message(step, item_id=step)] if isinstance(step, str) else step for step in steps]
    tools = [function_tool(weather, needs_approval=approval)]
    return Agent("helper", instructions="Be brief.", model=ScriptedModel(steps), tools=tools)


@pytest.fixture(params=["sync", "async", "streamed"])
def ask(request):
    async def streamed(*arguments, **options):
        result = Runner.run_streamed(*arguments, **options)
        async for _ in result.stream_events():
            pass
        return result

    def run(agent, text, session, *, memory=True):
        config = RunConfig(call_model_input_filter=session.add_memory if memory else None)
        options = {"session": session, "run_config": config}
        if request.param == "sync":
            return Runner.run_sync(agent, text, **options)
        return asyncio.run((Runner.run if request.param == "async" else streamed)(agent, text, **options))

    return run


def test_a_new_session_object_continues_the_conversation_with_memory(user, said, ask):
    agent = agent_with([CALL], "Rain.", "Peanuts.")
    first = ask(agent, "Weather?", ErstwhileSession(user, "chat"))
    ask(agent, "What am I allergic to?", ErstwhileSession(user, "chat"))
    seen = agent.model.last_call
    assert seen.input[1:-1] == first.to_input_list()[1:]
    assert seen.system_instructions == "Be brief."
    assert seen.input[0]["content"].endswith("\n\nWeather?")
    assert "allergic to peanuts" in seen.input[0]["content"]
    assert seen.input[-1]["content"] == "What am I allergic to?", "the prompt holds all of memory already"
    assert [role for role, _ in said()] == ["user", "assistant", "tool", "assistant", "user", "assistant"]
    assert "<memory>" not in str(user.history())


def test_a_failed_model_call_leaves_no_question_behind(user, said, ask):
    agent, session = agent_with(ConnectionError(), "Hello."), ErstwhileSession(user, "chat")
    with pytest.raises(ConnectionError):
        ask(agent, "Hi", session)
    assert asyncio.run(session.get_items()) == []
    ask(agent, "Hi", session)
    assert said() == [("user", "Hi"), ("assistant", "Hello.")]


def test_input_that_a_guardrail_stops_is_not_stored(user, said, ask):
    stopping = InputGuardrail(lambda *_: GuardrailFunctionOutput(None, tripwire_triggered=True), run_in_parallel=False)
    with pytest.raises(InputGuardrailTripwireTriggered):
        ask(agent_with("Hello.").clone(input_guardrails=[stopping]), "Hi", ErstwhileSession(user, "chat"))
    assert said() == []


def test_memory_can_follow_the_instructions(user, ask):
    agent = agent_with("Peanuts.")
    ask(agent, "What am I allergic to?", ErstwhileSession(user, "chat", placement="system"))
    seen = agent.model.last_call
    assert seen.input[0]["content"] == "What am I allergic to?"
    assert seen.system_instructions.startswith("Be brief.\n\n")
    assert "peanuts" in seen.system_instructions


@pytest.fixture(params=["with add_memory", "without"])
def ask_either_way(request, ask):
    return partial(ask, memory=request.param != "without")


@pytest.mark.parametrize("behavior", ["run_llm_again", {"stop_at_tool_names": ["another"]}])
def test_a_failure_after_a_tool_ran_leaves_no_half_turn(user, said, ask_either_way, behavior):
    agent = agent_with([CALL], ConnectionError(), [CALL], "Rain.").clone(tool_use_behavior=behavior)
    session = ErstwhileSession(user, "chat")
    with pytest.raises(ConnectionError):
        ask_either_way(agent, "Weather?", session)
    assert said() == []
    ask_either_way(agent, "Weather?", session)
    assert said() == TURN


def test_a_failure_after_a_handoff_leaves_no_half_turn(user, said, ask_either_way):
    expert = agent_with(ConnectionError()).clone(name="expert")
    agent = agent_with([function_call("transfer_to_expert", {}, call_id="h1")]).clone(handoffs=[expert])
    with pytest.raises(ConnectionError):
        ask_either_way(agent, "Weather?", ErstwhileSession(user, "chat"))
    assert said() == []


@pytest.mark.parametrize("behavior", ["stop_on_first_tool", {"stop_at_tool_names": ["weather"]}])
@pytest.mark.parametrize("handed_over", [False, True])
def test_a_turn_whose_answer_is_a_tools_output_is_stored(user, said, ask_either_way, behavior, handed_over):
    expert = agent_with([CALL]).clone(name="expert", tool_use_behavior=behavior)
    first = agent_with([function_call("transfer_to_expert", {}, call_id="h1")]).clone(handoffs=[expert])
    ask_either_way(first if handed_over else expert, "Weather?", ErstwhileSession(user, "chat"))
    assert [said()[0], *said()[3 if handed_over else 1 :]] == TURN[:3]


def resumed(agent, result):
    state = asyncio.run(RunState.from_string(agent, result.to_state().to_string()))
    for interruption in state.get_interruptions():
        state.approve(interruption)
    return state


def test_a_run_that_waits_for_approval_resumes_from_its_saved_state(user, said, ask_either_way):
    agent = agent_with([CALL], "Rain.", approval=True)
    paused = ask_either_way(agent, "Weather?", ErstwhileSession(user, "chat"))
    ask_either_way(agent, resumed(agent, paused), ErstwhileSession(user, "chat"))
    assert said() == TURN


def test_a_paused_call_that_the_sdk_holds_back_for_a_guardrail_is_stored_with_its_question(user, said, ask):
    passing = OutputGuardrail(lambda *_: GuardrailFunctionOutput(None, tripwire_triggered=False))
    agent = agent_with([CALL], approval=True).clone(tool_use_behavior="stop_on_first_tool", output_guardrails=[passing])
    paused = ask(agent, "Weather?", ErstwhileSession(user, "chat"))
    state = paused.to_state()
    state.approve(state.get_interruptions()[0])
    ask(agent, state, ErstwhileSession(user, "chat"))
    assert said() == TURN[:3]


@pytest.mark.parametrize("remembers", [True, False])
def test_a_run_that_is_stopped_between_steps_is_stored_whole_when_it_goes_on(user, said, ask, remembers):
    agent, session = agent_with([CALL], "Rain."), ErstwhileSession(user, "chat")

    async def stopped():
        config = RunConfig(call_model_input_filter=session.add_memory if remembers else None)
        result = Runner.run_streamed(agent, "Weather?", session=session, run_config=config)
        async for event in result.stream_events():
            if event.type == "raw_response_event":
                result.cancel(mode="after_turn")
        return result

    state = resumed(agent, asyncio.run(stopped()))
    assert said() == []
    ask(agent, state, ErstwhileSession(user, "chat"), memory=remembers)
    # Only add_memory is shown the steps that a saved state holds.
    assert said() == (TURN if remembers else [TURN[0], TURN[-1]])


def test_attachments_are_stored_once_as_parts_and_those_from_elsewhere_are_sent(user, ask):
    url = "data:image/png;base64," + "iVBO" * 100
    picture = {"type": "image_url", "image_url": {"url": url}}
    user.add([picture, {"type": "file", "file": {"file_url": "https://example.com/a.pdf"}}], conversation="chat")
    content = [{"type": "input_text", "text": "Am I allergic to it?"}, {"type": "input_image", "image_url": url}]
    agent = agent_with("Yes.")
    ask(agent, [{"role": "user", "content": content}], ErstwhileSession(user, "chat"))
    earlier, question = (item["content"] for item in agent.model.last_call.input)
    assert earlier == [content[1] | {"detail": "auto"}, {"type": "input_file", "file_url": "https://example.com/a.pdf"}]
    assert question[1:] == content
    stored = user.history("chat")[1]
    assert stored.content == [{"type": "text", "text": "Am I allergic to it?"}, picture]
    assert "iVBO" not in str(stored.metadata)


def test_items_come_back_unchanged_after_reopening(tmp_path):
    async def run():
        async with AsyncMemory(tmp_path / "m.db", embedder=None) as memory:
            for item in ITEMS:
                await ErstwhileSession(memory.user("ada"), "chat").add_items([item])
        with Memory(tmp_path / "m.db", embedder=None) as memory:
            session = ErstwhileSession(memory.user("ada"), "chat", session_settings=SessionSettings(limit=4))
            assert isinstance(session, Session)
            assert await session.get_items(100) == ITEMS
            assert await session.get_items() == ITEMS[-4:]
            assert await session.get_items(0) == []
            assert [await session.pop_item() for _ in range(len(ITEMS) + 1)] == [*reversed(ITEMS), None]

    asyncio.run(run())


TEXT = st.sampled_from(["", "user", "function_call", "x_output"]) | st.text(max_size=5)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "type"]), inner),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from(["role", "type", "content", "output", "call_id", "name", "arguments"]), JSON))
def test_any_item_round_trips(item):
    session = ErstwhileSession(Memory(InMemoryStore(), embedder=None).user("ada"), "chat")
    asyncio.run(session.add_items([item]))
    assert asyncio.run(session.get_items()) == [item]


def test_clearing_erases_the_facts_too_and_a_bad_batch_stores_nothing(user):
    session = ErstwhileSession(user, "earlier")
    with pytest.raises(InvalidInput):
        asyncio.run(session.add_items([{"role": "user", "content": "Fine"}, "no item"]))
    assert asyncio.run(session.get_items()) == [{"role": "user", "content": "I am allergic to peanuts."}]
    asyncio.run(session.clear_session())
    assert (user.history(), user.facts()) == ([], [])


def test_a_message_from_elsewhere_is_popped_one_item_at_a_time(user):
    call = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    user.add("Checking.", role="assistant", conversation="chat", tool_calls=[call])
    session = ErstwhileSession(user, "chat")
    assert asyncio.run(session.pop_item())["call_id"] == "c1"
    assert asyncio.run(session.get_items()) == [{"role": "assistant", "content": "Checking."}]
