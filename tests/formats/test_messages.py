"""Lists of messages in JSON: our own fields, plain documents, OpenAI, ShareGPT, LangChain and Mem0."""

import json
from datetime import UTC, datetime

import pytest

from erstwhile import InvalidInput
from tests.formats.samples import json_lines, openai

CALL = {"id": "c1", "type": "function", "function": {"name": "forecast", "arguments": '{"city": "Ghent"}'}}


def turns(messages):
    return [(message.role, message.text) for message in messages]


@pytest.mark.parametrize("pack", [list, lambda records: json_lines(*records), lambda records: {"messages": records}])
def test_our_own_fields_are_kept(load, pack):
    common = {"conversation": "c1", "at": "2025-04-13T21:05:00+02:00"}
    records = [
        {**common, "id": "m1", "content": "Rain?\u2028\ud83d\0", "speaker": "Runa", "metadata": {"n": 10**30}},
        {**common, "id": "m2", "role": "assistant", "content": None, "tool_calls": [CALL]},
        {**common, "id": "m3", "role": "tool", "content": "showers", "tool_call_id": "c1"},
    ]
    for message, record in zip(load(pack(records)), records, strict=True):
        assert message.at.isoformat() == record.pop("at")
        assert {name: getattr(message, name) for name in record} == record


def test_an_id_used_in_two_conversations_loses_neither_message(load):
    records = [{"id": "1", "conversation": name, "content": "Hello"} for name in "ab"]
    assert [message.id for message in load(records)] == ["1", "b:1"]
    assert len(load(records[::-1])) == 2


def test_our_own_fields_without_a_conversation_go_to_the_default_one(load):
    (message,) = load([{"content": "Hello", "id": "m1"}])
    assert (message.id, message.conversation, message.at) == ("m1", "default", None)


def test_a_plain_document_is_read(load):
    entries = [
        {"id": 1, "sender": "user", "message": "Hi", "created_at": "2024-02-19T12:00:00Z", "metadata": {"a": 1}},
        {"id": 2, "sender": "ai", "message": "Hello", "created_at": "2024-02-19T12:01:00Z"},
    ]
    first, second = load({"conversation_id": 12, "messages": [{"conversation": entry} for entry in entries]})
    assert (first.id, first.conversation, first.speaker, first.metadata) == ("12:1", "12", None, {"a": 1})
    assert (second.role, second.at) == ("assistant", datetime(2024, 2, 19, 12, 1, tzinfo=UTC))


@pytest.mark.parametrize(
    "content",
    [
        openai("Hi", "Hello"),
        {"messages": openai("Hi", "Hello")},
        [{"messages": openai("Hi", "Hello")}],
        [openai("Hi", "Hello")],
        {"conversations": [{"messages": openai("Hi", "Hello")}]},
        json_lines(*openai("Hi", "Hello")),
        [{"prompt": "Hi", "completion": "Hello"}],
    ],
)
def test_every_container_gives_one_conversation(load, content):
    assert turns(load(content)) == [("user", "Hi"), ("assistant", "Hello")]
    assert load.report.conversations == 1


def test_json_lines_may_hold_an_array_each(load):
    load(json_lines(openai("Hi", "Hello"), openai("Tea?", "No.")))
    assert (load.report.conversations, load.report.messages) == (2, 4)


def test_a_legacy_function_call_is_paired_with_its_result(load):
    call, result = load(
        [{"role": "assistant", "function_call": CALL["function"]}, {"role": "function", "content": "showers"}]
    )
    assert call.tool_calls[0]["function"] == CALL["function"]
    assert (result.role, result.tool_call_id) == ("tool", call.tool_calls[0]["id"])


def test_responses_items_become_messages(load):
    question, call, result = load(
        [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Rain?"}]},
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "id": "fc", "call_id": "c1", **CALL["function"]},
            {"type": "function_call_output", "call_id": "c1", "output": "showers"},
        ]
    )
    assert (question.text, call.tool_calls, result.tool_call_id) == ("Rain?", [CALL], "c1")


def test_sharegpt_speakers_and_tools_are_mapped(load):
    said = [
        ("human", "Rain?"),
        ("function_call", json.dumps({"name": "forecast", "arguments": {"city": "Ghent"}})),
        ("observation", "showers"),
        ("observation", "unasked"),
        ("bing", "Yes."),
    ]
    messages = load([{"system": "Be brief.", "conversations": [{"from": who, "value": text} for who, text in said]}])
    assert [message.role for message in messages] == ["system", "user", "assistant", "tool", "tool", "assistant"]
    assert messages[2].tool_calls[0]["function"] == CALL["function"]
    assert messages[3].tool_call_id == messages[2].tool_calls[0]["id"]


def test_langchain_calls_are_not_doubled(load):
    own = [{"name": "forecast", "args": {"city": "Ghent"}, "id": "c1"}]
    call, critic, chunk, dumped = load(
        [
            {"type": "ai", "data": {"content": "", "tool_calls": own, "additional_kwargs": {"tool_calls": [CALL]}}},
            {"type": "chat", "data": {"content": "Too terse.", "role": "critic"}},
            {"type": "AIMessageChunk", "data": {"content": "Take a coat."}},
            {"lc": 1, "type": "constructor", "id": ["langchain", "HumanMessage"], "kwargs": {"content": "Thanks."}},
        ]
    )
    assert call.tool_calls == [CALL]
    assert (critic.speaker, chunk.role, dumped.role, dumped.text) == ("critic", "assistant", "user", "Thanks.")


def test_bad_records_are_skipped_with_reasons(load):
    good = {"conversation": "c", "content": "Kept"}
    bad = [{**good, "at": "last spring"}, {**good, "content": {"a": 1}}, {**good, "speaker": "x" * 600}, 7]
    assert turns(load(json_lines(good) + "{broken\n" + json_lines(*bad, {**good, "content": "Also kept"}))) == [
        ("user", "Kept"),
        ("user", "Also kept"),
    ]
    assert sum(load.report.skipped.values()) == len(load.report.skipped) == 5
    assert any("line 2" in note for note in load.report.notes)


def test_other_keys_can_be_named(load):
    records = [{"said": "Hello", "by": "Teo"}]
    with pytest.raises(InvalidInput, match=r"said, by.*--column"):
        load(records)
    (message,) = load(records, columns={"content": "said", "speaker": "by"})
    assert (message.text, message.speaker) == ("Hello", "Teo")


def test_mem0_memories_come_in_order_of_time_with_their_metadata(load):
    items = [
        {"id": "b", "memory": "Has a kiln", "user_id": "runa", "created_at": "2025-02-01T00:00:00Z", "metadata": None},
        {
            "id": "a",
            "memory": "Likes tea",
            "user_id": "runa",
            "created_at": "2025-01-01T00:00:00Z",
            "metadata": {"k": 1},
        },
    ]
    first, second = load({"results": items})
    assert (first.text, first.metadata["k"], first.speaker, second.text) == ("Likes tea", 1, None, "Has a kiln")


def test_mem0_keeps_several_users_apart_and_warns_of_the_default_limit(load):
    messages = load([{"id": str(n), "memory": f"Fact {n}", "user_id": "ab"[n % 2]} for n in range(20)])
    assert {(message.conversation, message.speaker) for message in messages} == {("mem0-a", "a"), ("mem0-b", "b")}
    assert any("top_k" in note for note in load.report.notes)


@pytest.mark.parametrize("empty", [[], "", None, [{"type": "text", "text": ""}]])
@pytest.mark.parametrize("ids", [{}, {"uuid": "a"}])
def test_an_empty_content_does_not_hide_the_text(load, empty, ids):
    (message,) = load([{**ids, "messages": [{**ids, "sender": "assistant", "content": empty, "text": "Yes."}]}])
    assert (message.role, message.text) == ("assistant", "Yes.")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sent_ms", 1_750_000_000_000),
        ("postedAt", "June 15, 2025"),
        ("Wann", "15.06.2025 17:06"),
        ("epoch", "1750000000"),
    ],
)
def test_a_time_that_is_not_placed_is_named(load, key, value):
    content = [{"sender": "Teo", "text": "Hello", key: value}]
    load(content, dry_run=True)
    assert f"{key!r} looks like a time" in load.report.assumed["columns"]
    (message,) = load(content, columns={"at": key})
    assert (message.at.date().isoformat(), "columns" in load.report.assumed) == ("2025-06-15", False)


@pytest.mark.parametrize(
    ("content", "key"),
    [
        ([{"role": "user", "content": "Hello", "meta": {"time": "2025-06-15T10:00:00Z"}}], "meta.time"),
        ({"created_at": 1_750_000_000, "messages": [{"role": "user", "content": "Hello"}]}, "created_at"),
        ([{"role": "user", "content": "2025-06-15", "response_time": 30_000, "user_id": 1_750_000_000}], None),
        ([{"role": "user", "content": "Hello", "time": 1_750_000_000, "edited_at": 1_750_000_009}], None),
    ],
)
def test_a_time_further_in_or_out_is_named_and_other_numbers_are_not(load, content, key):
    load(content)
    assert repr(key) in load.report.assumed["columns"] if key else "columns" not in load.report.assumed
