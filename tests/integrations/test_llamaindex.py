import asyncio

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ChatMessage, DocumentBlock, ImageBlock, TextBlock, ToolCallBlock
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms.mock import MockFunctionCallingLLM
from llama_index.core.memory import Memory

from erstwhile.integrations.llamaindex import ErstwhileBlock, ErstwhileMemory

pytestmark = pytest.mark.filterwarnings("ignore::pydantic.PydanticDeprecationWarning")

CALL = ToolCallBlock(tool_call_id="c1", tool_name="weather", tool_kwargs={"city": "Oslo"})


def weather(city: str) -> str:
    """The weather in a city."""
    return f"Rain in {city}"


def scripted(*steps):
    steps, seen = list(steps), []

    def reply(messages, **options):
        seen.append(messages)
        step = steps.pop(0)
        if isinstance(step, Exception):
            raise step
        return ChatMessage(role="assistant", content=step if isinstance(step, str) else [step])

    return MockFunctionCallingLLM(response_generator=reply, is_chat_model=True), seen


def ask(llm, memory, text=None, **options):
    async def run():
        return await FunctionAgent(llm=llm, tools=[weather]).run(text, memory=memory, **options)

    return asyncio.run(run())


@pytest.mark.parametrize("insert_method", ["system", "user"])
def test_an_agent_gets_memory_and_each_turn_is_stored_with_its_tool_calls(user, said, insert_method):
    llm, seen = scripted(CALL, "Rain.", "Peanuts.")
    memory = ErstwhileMemory.for_user(user, conversation="chat", insert_method=insert_method)
    ask(llm, memory, "Weather?")
    ask(llm, memory, "What am I allergic to?")
    [carrier] = [message for message in seen[-1] if "allergic to peanuts" in (message.content or "")]
    assert carrier.role == insert_method
    assert "Rain" not in carrier.content
    assert [text for _, text in said()] == [
        "Weather?",
        "",
        "Rain in Oslo",
        "Rain.",
        "What am I allergic to?",
        "Peanuts.",
    ]
    _, call, result, *_ = user.history("chat")
    assert call.tool_calls[0]["function"] == {"name": "weather", "arguments": '{"city": "Oslo"}'}
    assert result.tool_call_id == "c1"


def test_a_failed_run_leaves_no_half_turn(user, said):
    llm, _ = scripted(CALL, ConnectionError(), "Hello.")
    memory = ErstwhileMemory.for_user(user, conversation="chat")
    with pytest.raises(ConnectionError):
        ask(llm, memory, "Weather?")
    assert said() == []
    ask(llm, memory, "Hi")
    assert said() == [("user", "Hi"), ("assistant", "Hello.")]


def test_resent_history_is_stored_once_even_with_memory_inside_the_question(user, said):
    llm, _ = scripted("Ha.", "Ha.")
    memory = ErstwhileMemory.for_user(user, conversation="chat", insert_method="user")
    ask(llm, memory, "Again")
    memory.put(ChatMessage("Again"))
    history = memory.get()
    assert "<memory>" in history[0].content
    ask(llm, memory, chat_history=history)
    assert "<memory>" not in str(memory.get_all())
    assert said() == [("user", "Again"), ("assistant", "Ha.")] * 2


def test_a_chat_engine_stores_each_turn_once_although_short_term_memory_overflows(user, said):
    llm, seen = scripted(*(f"Answer {number}" for number in range(9)))
    memory = ErstwhileMemory.for_user(user, conversation="chat", token_limit=20, token_flush_size=5)
    engine = SimpleChatEngine.from_defaults(llm=llm, memory=memory)
    for number in range(8):
        engine.chat(f"Question {number}")
    assert [text for _, text in said()] == [f"{kind} {n}" for n in range(8) for kind in ("Question", "Answer")]
    SimpleChatEngine.from_defaults(llm=llm, memory=ErstwhileMemory.for_user(user, conversation="chat")).chat("So?")
    assert "Answer 7" in seen[-1][0].content


def test_in_llamaindexs_own_memory_the_block_keeps_what_overflows(user, said):
    memory = Memory.from_defaults(token_limit=20, memory_blocks=[ErstwhileBlock(user, conversation="chat")])
    turns = [(role, f"Line {number}") for number in range(8) for role in ("user", "assistant")]
    for role, text in turns:
        memory.put(ChatMessage(role=role, content=text))
    system, *kept = memory.get(input="What am I allergic to?")
    assert said()
    assert said() + [(message.role.value, message.content) for message in kept] == turns
    assert "peanuts" in system.content


def test_attachments_are_stored_and_a_link_is_not_fetched(user, tmp_path):
    (tmp_path / "menu.pdf").write_bytes(b"%PDF")
    blocks = [
        TextBlock(text="Look"),
        ImageBlock(image=b"\x89PNG", image_mimetype="image/png"),
        ImageBlock(url="http://127.0.0.1:1/a.png"),
        DocumentBlock(path=tmp_path / "menu.pdf", title="menu"),
    ]
    memory = ErstwhileMemory.for_user(user, conversation="chat")
    memory.put_messages([ChatMessage(blocks=blocks), ChatMessage("Nice.", role="assistant")])
    assert user.history("chat")[0].content == [
        {"type": "text", "text": "Look"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw=="}},
        {"type": "image_url", "image_url": {"url": "http://127.0.0.1:1/a.png"}},
        {"type": "file", "file": {"file_data": "data:application/pdf;base64,JVBERg==", "filename": "menu"}},
    ]


def test_an_engine_that_has_not_added_its_first_question_yet_gets_no_user_message(user):
    [recalled] = ErstwhileMemory.for_user(user, conversation="chat").get(input="What am I allergic to?")
    assert recalled.role == "system"
    assert "peanuts" in recalled.content


def test_tool_calls_in_a_providers_own_shape_are_kept(user):
    call = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    asyncio.run(ErstwhileBlock(user).aput([ChatMessage(role="assistant", additional_kwargs={"tool_calls": [call]})]))
    assert user.history("default")[0].tool_calls == [call]
