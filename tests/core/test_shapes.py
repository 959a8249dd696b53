"""Messages as Anthropic, the Responses API and the AI SDK write them."""

import json

import anthropic
import pytest
from openai.types.responses import ResponseFunctionToolCall

from erstwhile import Buffer, InvalidInput, Memory, Window
from erstwhile.stores import InMemoryStore
from erstwhile.testing import ScriptedLLM, SentenceExtractor

ASKED, INPUT, RESULT, REPLY = "Any news?", {"city": "Tromsø"}, "I live in Sleetmoor.", "Nothing much."


def text(words, type="text"):
    return {"type": type, "text": words}


def anthropic_turn(result=RESULT):
    thought = {"type": "thinking", "thinking": "Pondering.", "signature": "s"}
    return [
        {"role": "user", "content": ASKED},
        {"role": "assistant", "content": [thought, {"type": "tool_use", "id": "t1", "name": "news", "input": INPUT}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": [text(result)]}]},
        {"role": "assistant", "content": [text(REPLY)]},
    ]


def responses_turn(result=RESULT):
    return [
        {"type": "message", "role": "user", "content": [text(ASKED, "input_text")]},
        {"type": "reasoning", "id": "rs_1", "summary": [text("Pondering.", "summary_text")]},
        {
            "type": "function_call",
            "id": "__fake_id__",
            "call_id": "t1",
            "name": "news",
            "arguments": json.dumps(INPUT, ensure_ascii=False),
        },
        {"type": "function_call_output", "call_id": "t1", "output": result},
        {
            "type": "message",
            "id": "__fake_id__",
            "role": "assistant",
            "status": "completed",
            "content": [text(REPLY, "output_text")],
        },
    ]


def model_turn(result=RESULT):
    tool = {"toolCallId": "t1", "toolName": "news"}
    return [
        {"role": "user", "content": ASKED},
        {
            "role": "assistant",
            "content": [text("Pondering.", "reasoning"), {"type": "tool-call", **tool, "input": INPUT}],
        },
        {"role": "tool", "content": [{"type": "tool-result", **tool, "output": {"type": "text", "value": result}}]},
        {"role": "assistant", "content": REPLY},
    ]


def ui_turn(result=RESULT):
    tool = {
        "type": "tool-news",
        "toolCallId": "t1",
        "state": "output-available",
        "input": INPUT,
        "output": {"a": result},
    }
    step = {"type": "step-start"}
    return [
        {"id": "u1", "role": "user", "parts": [text(ASKED)]},
        {"id": "a1", "role": "assistant", "parts": [step, text("Pondering.", "reasoning"), tool, step, text(REPLY)]},
    ]


each_shape = pytest.mark.parametrize("turn", [anthropic_turn, responses_turn, model_turn, ui_turn])


def new_user(**options):
    return Memory(InMemoryStore(), embedder=None, extractor=SentenceExtractor(), **{"llm": None} | options).user("bob")


@each_shape
def test_calls_and_results_are_searched_and_cost_their_text(turn):
    bob = new_user()
    stored = bob.add_many(turn())

    assert [len(bob.search(word)) for word in ("Sleetmoor", "Tromsø", "Pondering")] == [1, 1, 0]
    assert bob.history(max_tokens=100) == stored
    context = bob.context("Sleetmoor").text
    assert "Sleetmoor" in context
    assert "[attachment]" not in context


@each_shape
def test_a_tools_words_are_not_the_users(turn):
    bob = new_user()
    bob.add_many(turn())

    assert bob.facts() == []
    assert "Sleetmoor" not in bob.summarize("default").text
    assert 'User: "I live' not in bob.context("Sleetmoor").text
    assert ASKED in bob.context(conversation="default", policy=Window(1)).text


@pytest.mark.parametrize("turn", [anthropic_turn, responses_turn, model_turn])
def test_a_result_never_comes_without_its_call(turn):
    bob = new_user()
    *_, call, result = bob.add_many(turn()[:-1])

    assert (bob.history(last=1), bob.history(last=2)) == ([], [call, result])


@pytest.mark.parametrize("turn", [anthropic_turn, model_turn, ui_turn])
def test_parts_come_back_as_they_went_in(turn):
    stored = new_user().add_many(turn())

    assert [(m.role, m.content) for m in stored] == [(m["role"], m.get("parts") or m["content"]) for m in turn()]


@each_shape
def test_a_chat_gives_the_model_openais_form(turn):
    llm = ScriptedLLM(["Yes."])
    bob = new_user(llm=llm)
    bob.add_many([*turn(), anthropic_turn()[1] | {"content": [{"type": "tool_use", "id": "lost", "name": "news"}]}])

    bob.chat("Sure?", policy=Buffer())

    prompt = llm.calls[0].messages
    assert [message["role"] for message in prompt] == ["user", "assistant", "tool", "assistant", "user"]
    assert [call["id"] for message in prompt for call in message.get("tool_calls", ())] == ["t1"]
    assert (prompt[2]["tool_call_id"], RESULT in prompt[2]["content"]) == ("t1", True)
    assert "Pondering" not in json.dumps(prompt)


@each_shape
@pytest.mark.parametrize("secrets", ["hide", "mask"])
def test_a_secret_in_a_result_is_withheld(turn, secrets):
    bob = new_user(secrets=secrets)
    bob.add_many(turn("The password is hunter2xyz for Sleetmoor"))

    shown = bob.context("Sleetmoor", conversation="other").text
    assert "Sleetmoor" in shown
    assert "hunter2xyz" not in shown
    assert ("hunter2xyz" in repr(bob.history())) == (secrets == "hide")


def test_of_a_result_with_words_beside_it_only_those_give_facts():
    bob = new_user()
    *before, result, _ = anthropic_turn()
    bob.add_many([*before, {"role": "user", "content": [*result["content"], text("I work at Brightkiln.")]}])

    assert [fact.value for fact in bob.facts()] == ["Brightkiln"]
    assert bob.search("Sleetmoor")[0].message.text == "I work at Brightkiln."


def test_an_image_in_a_result_is_an_attachment():
    bob, turn = new_user(), anthropic_turn()
    turn[2]["content"][0]["content"].append({"type": "image", "source": {"type": "base64", "data": "QUJD" * 5000}})
    bob.add_many(turn)

    assert [len(bob.history(max_tokens=tokens)) for tokens in (400, 700)] == [1, 4]


def test_the_official_clients_objects_are_taken():
    bob = new_user()
    bob.add([anthropic.types.ToolUseBlock(type="tool_use", id="t1", name="news", input=INPUT)], role="assistant")
    bob.add_many([ResponseFunctionToolCall(type="function_call", call_id="t2", name="news", arguments="{}")])

    assert len(bob.search("news")) == 2


@pytest.mark.parametrize(
    "message", [{"role": "user", "parts": 3}, {"type": "mystery"}, {"type": "message"}, {"parts": [{"text": "Hi"}]}]
)
def test_a_malformed_one_is_refused(message):
    with pytest.raises(InvalidInput):
        new_user().add_many([message])
