import asyncio
import hashlib
import io
import json
import uuid
from datetime import UTC, date, datetime

import pytest

import erstwhile
from erstwhile.integrations.mem0 import AsyncMemory, Memory, ValidationError

ADA = {"user_id": "ada"}


@pytest.fixture
def mem0(memory):
    return Memory(memory)


def texts(answer):
    return [item["memory"] for item in answer["results"]]


def add(mem0, text, **options):
    return mem0.add(text, **{**ADA, **options})["results"][0]["id"]


def test_results_have_mem0s_shapes(mem0, clock):
    [added] = mem0.add("I love green tea.", user_id="ada", agent_id="cook", metadata={"topic": "food"})["results"]
    assert added == {"id": str(uuid.UUID(added["id"])), "memory": "I love green tea.", "event": "ADD"}
    item = {
        "id": added["id"],
        "memory": "I love green tea.",
        "hash": hashlib.md5(b"I love green tea.").hexdigest(),
        "metadata": {"topic": "food"},
        "created_at": clock().isoformat(),
        "updated_at": clock().isoformat(),
        "user_id": "ada",
        "agent_id": "cook",
        "attributed_to": "user",
    }
    assert mem0.get(added["id"]) == item
    assert mem0.get_all(filters=ADA) == mem0.get_all(user_id="ada", limit=5) == {"results": [item]}
    [found] = mem0.search("tea", filters=ADA, explain=True)["results"]
    assert 0.1 <= found.pop("score") <= 1
    assert found.pop("score_details")
    assert found == item
    assert mem0.erstwhile.user("ada").facts()[0].value == "green tea"


def test_inferring_leaves_out_greetings_and_resent_messages_and_not_inferring_keeps_them(mem0):
    chat = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hi there!", "name": "Ada"},
        {"role": "user", "content": "猫が好きです"},
    ]
    assert texts(mem0.add(chat, **ADA)) == ["猫が好きです"]
    assert texts(mem0.add([*chat, {"role": "assistant", "content": "Try a shelter."}], **ADA)) == ["Try a shelter."]
    kept = mem0.add(chat, infer=False, **ADA)["results"]
    assert [(item["memory"], item["actor_id"], item["role"]) for item in kept] == [
        ("Hi there!", "Ada", "user"),
        ("猫が好きです", None, "user"),
    ]


def test_saying_something_again_after_it_changed_is_news(mem0, clock):
    for city in ("Oslo", "Rome", "Oslo"):
        clock.advance(days=100)
        mem0.add(f"I live in {city}.", **ADA)
    assert [fact.value for fact in mem0.erstwhile.user("ada").facts()] == ["Oslo"]
    resent = [{"role": "user", "content": f"I live in {city}."} for city in ("Oslo", "Rome", "Oslo")]
    assert mem0.add(resent, **ADA) == {"results": []}


@pytest.mark.parametrize(
    "when", [1683936000, "2023-05-13T00:00:00Z", date(2023, 5, 13), datetime(2023, 5, 13, tzinfo=UTC)]
)
def test_timestamps_date_a_memory_and_the_reference_date_a_question(mem0, when):
    id = add(mem0, "We went hiking on the ridge.", timestamp=when)
    add(mem0, "We went hiking at the lake.", timestamp="2023-09-02")
    assert mem0.get(id)["created_at"] == "2023-05-13T00:00:00+00:00"
    for day, place in (("2023-05-14", "ridge"), ("2023-09-03", "lake")):
        assert place in texts(mem0.search("hiking yesterday", filters=ADA, reference_date=day))[0]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"kind": "Tea"}, "a"),
        ({"kind": "*"}, "ab"),
        ({"kind": {"ne": "Tea"}}, "bc"),
        ({"kind": {"in": ["Tea", "Cake"]}}, "ab"),
        ({"kind": {"nin": ["Tea", "Cake"]}}, "c"),
        ({"kind": {"contains": "ak"}}, "b"),
        ({"kind": {"icontains": "TEA"}}, "a"),
        ({"labels": "hot"}, "a"),
        ({"price": {"gt": 1, "lte": 5}}, "b"),
        ({"price": {"gte": 1, "lt": 5}}, "a"),
        ({"created_at": {"gte": "2024-02-19T13:00:00+01:00"}}, "abc"),
        ({"OR": [{"price": {"eq": 1}}, {"AND": [{"price": 5}, {"kind": "Cake"}]}]}, "ab"),
        ({"NOT": [{"price": 1}, {"price": 5}]}, "c"),
    ],
)
def test_filters(mem0, filters, expected):
    add(mem0, "a snack", metadata={"kind": "Tea", "price": 1, "labels": ["hot"]})
    add(mem0, "b snack", metadata={"kind": "Cake", "price": 5})
    add(mem0, "c snack")
    add(mem0, "d snack", user_id="bob", metadata={"kind": "Tea", "price": 1})
    for found in (mem0.get_all(filters=ADA | filters), mem0.search("snack", filters=ADA | filters, threshold=0)):
        assert "".join(sorted(text[0] for text in texts(found))) == expected


def test_a_filter_finds_a_match_that_ranks_far_down(mem0):
    mem0.add([{"role": "user", "content": f"Tea tea number {n}"} for n in range(60)], **ADA)
    add(mem0, "A long note that mentions tea once, among many other words", metadata={"rare": True})
    assert len(texts(mem0.search("tea", filters={"AND": [ADA, {"rare": True}]}, top_k=1, threshold=0))) == 1
    assert len(texts(mem0.get_all(filters=ADA))) == 20


def test_agents_and_runs_span_users_and_are_deleted_alone(mem0):
    add(mem0, "Ada with the cook", agent_id="cook", run_id="r1")
    add(mem0, "Ada alone")
    add(mem0, "Bob with the cook", user_id="bob", agent_id="cook")
    own = add(mem0, "The cook alone", user_id=None, agent_id="cook")
    assert "user_id" not in mem0.get(own)
    assert len(texts(mem0.search("cook", filters={"agent_id": "cook"}, threshold=0))) == 3
    assert texts(mem0.get_all(filters={"run_id": "r1"})) == ["Ada with the cook"]
    mem0.delete_all(user_id="bob", agent_id="cook")
    assert len(texts(mem0.get_all(agent_id="cook"))) == 2
    assert mem0.delete_all(agent_id="cook") == {"message": "Memories deleted successfully!"}
    assert texts(mem0.get_all(filters={"user_id": "*"})) == ["Ada alone"]
    mem0.reset()
    assert list(mem0.erstwhile.users()) == []


def test_an_update_keeps_the_id_and_a_delete_leaves_no_text_in_history_or_the_file(tmp_path):
    with erstwhile.Memory(tmp_path / "m.db", embedder=None) as memory:
        mem0 = Memory(memory)
        id = add(mem0, "I live in Quillon.", metadata={"a": 1})
        assert mem0.update(id, data="I live in Zanzibar.") == {"message": "Memory updated successfully!"}
        for number in range(18):
            mem0.update(id, metadata={"b": number})
        assert Memory(memory).get(id)["metadata"] == {"a": 1, "b": 17}
        assert [fact.value for fact in memory.user("ada").facts(history=True)] == ["Zanzibar"]
        assert [(event["event"], event["old_memory"], event["new_memory"]) for event in mem0.history(id)[:2]] == [
            ("ADD", None, "I live in Quillon."),
            ("UPDATE", "I live in Quillon.", "I live in Zanzibar."),
        ]
        assert mem0.delete(id) == {"message": "Memory deleted successfully!"}
        assert mem0.get(id) is None
        history = mem0.history(id)
        assert [event["event"] for event in history] == ["ADD", *["UPDATE"] * 19, "DELETE"]
        assert {(event["old_memory"], event["new_memory"]) for event in history} == {(None, None)}
        on_disk = b"".join(path.read_bytes() for path in tmp_path.glob("m.db*")).lower()
        assert b"quillon" not in on_disk
        assert b"zanzibar" not in on_disk


def test_an_expired_memory_is_hidden_until_asked_for(mem0, clock):
    id = add(mem0, "The coupon code is SPRING.", expiration_date=clock().date())
    assert texts(mem0.search("coupon", filters=ADA))
    clock.advance(days=1)
    assert texts(mem0.search("coupon", filters=ADA)) == texts(mem0.get_all(filters=ADA)) == []
    assert mem0.get_all(filters=ADA, show_expired=True)["results"][0]["expiration_date"] == "2024-02-19"
    mem0.update(id, expiration_date=None)
    assert texts(mem0.get_all(filters=ADA))


def test_imported_memories_can_be_read_changed_and_deleted(mem0):
    saved = {"results": [{"id": "m1", "memory": "Likes cricket", "user_id": "ada", "agent_id": "coach"}]}
    mem0.erstwhile.user("ada").import_file(io.BytesIO(json.dumps(saved).encode()))
    [item] = mem0.search("cricket", filters={"agent_id": "coach"})["results"]
    mem0.update(item["id"], "Likes rugby")
    assert mem0.get(item["id"])["memory"] == "Likes rugby"
    mem0.delete(item["id"])
    assert mem0.erstwhile.user("ada").history() == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.add("x"), "At least one of 'user_id'"),
        (lambda m: m.add(5, **ADA), "must be str, dict"),
        (lambda m: m.add("x", user_id="a b"), "whitespace"),
        (lambda m: m.add("x", timestamp=1683936000000, **ADA), "milliseconds"),
        (lambda m: m.add("x", expiration_date="soon", **ADA), "YYYY-MM-DD"),
        (lambda m: m.add("x", memory_type="other", **ADA), "memory_type"),
        (lambda m: m.search("x"), "filters must contain"),
        (lambda m: m.search(" ", filters=ADA), "Invalid query"),
        (lambda m: m.search("x", filters=ADA, threshold=2), "Invalid threshold"),
        (lambda m: m.search("x", filters=ADA, user_id="bob"), "given twice"),
        (lambda m: m.get_all(filters=ADA, top_k=-1), "top_k"),
        (lambda m: m.get_all(filters=ADA | {"a": {"like": 1}}), "Unsupported metadata filter operator"),
        (lambda m: m.get_all(filters=ADA | {"OR": []}), "non-empty list"),
        (lambda m: m.get_all(filters={"AND": ["x"]}), "A condition"),
        (lambda m: m.update("x"), "At least one of text"),
        (lambda m: m.update(str(uuid.UUID(int=5)), "y"), "not found"),
        (lambda m: m.delete("nonsense"), "not found"),
        (lambda m: m.delete_all(), "At least one filter"),
    ],
)
def test_bad_input_is_a_value_error_and_changes_nothing(mem0, call, message):
    add(mem0, "Kept")
    with pytest.raises(ValueError, match=message) as raised:
        call(mem0)
    assert isinstance(raised.value, erstwhile.ErstwhileError)
    assert texts(mem0.get_all(filters={"user_id": "*"})) == ["Kept"]


def test_each_option_without_effect_is_named_but_not_its_value(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("ERSTWHILE_EMBEDDER", "none")
    config = {"store": tmp_path / "m.db", "vector_store": {"provider": "qdrant"}, "llm": {"config": {"api_key": "k3y"}}}
    with Memory.from_config(config) as mem0:
        mem0.add("Step one", agent_id="a", memory_type="procedural_memory", prompt="Extract")
        mem0.search("step", agent_id="a", rerank=True)
        assert mem0.erstwhile.namespace == "mem0"
    assert [record.args[0] for record in caplog.records] == ["vector_store", "llm", "memory_type", "prompt", "rerank"]
    assert "k3y" not in caplog.text


def test_the_async_twin(memory):
    async def run():
        async with AsyncMemory(memory) as mem0:
            await asyncio.gather(*(mem0.add(f"Note {number}", **ADA) for number in range(5)))
            [first, *_] = (await mem0.search("note", filters=ADA))["results"]
            await mem0.update(first["id"], "Changed")
            assert len(await mem0.history(first["id"])) == 2
            await mem0.delete(first["id"])
            assert await mem0.get(first["id"]) is None
            assert len(texts(await mem0.get_all(filters=ADA))) == 4
            with pytest.raises(ValidationError) as raised:
                await mem0.add("x")
            assert raised.value.error_code == "VALIDATION_001"
            await mem0.delete_all(**ADA)

    asyncio.run(run())
    assert list(memory.users()) == []


def test_an_attachment_stays_with_its_memory_and_another_picture_is_no_repeat(memory):
    m = Memory(memory)
    said = [
        [
            {"type": "text", "text": "This is my cat."},
            {"type": "image_url", "image_url": {"url": f"https://a.example/{n}"}},
        ]
        for n in (1, 1, 2)
    ]
    added = [m.add([{"role": "user", "content": content}], user_id="ada")["results"] for content in said]
    assert list(map(len, added)) == [1, 0, 1]
    m.update(added[2][0]["id"], "This is my dog.")
    kept = [message.content for message in m.erstwhile.user("ada").history()]
    assert kept == [said[0], [{"type": "text", "text": "This is my dog."}, said[2][1]]]


def test_a_result_that_is_out_of_date_comes_with_what_changed_it(mem0, clock):
    old = add(mem0, "I live in Oslo.")
    clock.advance(days=40)
    add(mem0, "I've moved to Bergen.")
    [found] = [item for item in mem0.search("Oslo", filters=ADA)["results"] if item["id"] == old]
    assert found["memory"] == 'I live in Oslo. (no longer true: 2024-03-30 "I\'ve moved to Bergen.")'
    assert mem0.get(old)["memory"] == "I live in Oslo."
