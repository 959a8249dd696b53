import numpy as np
import openai
import pytest

from erstwhile._errors import InvalidInput, ModelError, ModelUnavailable
from erstwhile._ports import LLM, Embedder
from erstwhile._types import Completion
from erstwhile.testing import HashingEmbedder, ScriptedLLM
from tests.services.fake_openai import Answer, FakeOpenAI, tool_call

HELLO = [{"role": "user", "content": "Hello"}]


def test_a_scripted_llm_replies_in_turn_and_records_its_calls():
    llm = ScriptedLLM(["One two", Completion("Three", 5, 1), ModelUnavailable("down"), OSError("disk")])
    assert isinstance(llm, LLM)
    assert list(llm.stream(HELLO)) == ["One ", "two", Completion("One two")]
    assert llm.complete(HELLO, max_tokens=7, schema={}) == Completion("Three", 5, 1)
    for kind, says in ((ModelUnavailable, "down"), (ModelError, "disk"), (ModelError, "no reply for call 5")):
        with pytest.raises(kind, match=says):
            llm.complete(HELLO)
    call = llm.calls[1]
    assert (len(llm.calls), call.messages, call.text, call.max_tokens, call.schema) == (5, HELLO, "Hello", 7, {})


def test_a_scripted_llm_can_work_out_its_reply():
    assert ScriptedLLM(lambda messages: messages[-1]["content"].upper()).complete(HELLO).text == "HELLO"


def test_hashed_vectors_are_alike_when_words_are_shared():
    embedder = HashingEmbedder()
    assert isinstance(embedder, Embedder)
    rows = embedder.embed(["I keep bees", "Bees!", "Tax law", "", "\ud800", "我学陶艺", "陶艺"])
    assert (rows.shape, rows.dtype) == ((7, 64), np.float32)
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1)
    assert min(rows[0] @ rows[1], rows[5] @ rows[6]) > 0.5 > rows[0] @ rows[2]
    assert np.array_equal(rows[:1], HashingEmbedder().embed(["I keep bees"]))


def test_each_name_and_size_is_another_space():
    embedders = [HashingEmbedder(8), HashingEmbedder(4), HashingEmbedder(8, "other")]
    assert len({embedder.fingerprint for embedder in embedders}) == 3
    assert len({embedder.embed(["I keep bees and hens"]).tobytes() for embedder in embedders}) == 3
    with pytest.raises(InvalidInput):
        HashingEmbedder(0)


def test_the_official_client_accepts_the_fake_server():
    calling = Answer(tool_calls=[tool_call("recall", {"query": "bees"})])
    with FakeOpenAI("Hi you", calling, calling) as server, openai.OpenAI(base_url=server.url, api_key="k") as client:
        chat = client.chat.completions
        assert chat.create(model="m", messages=HELLO).choices[0].message.content == "Hi you"
        plain = chat.create(model="m", messages=HELLO)
        with chat.stream(model="m", messages=HELLO) as stream:
            streamed = stream.get_final_completion()
        for reply in (plain, streamed):
            function = reply.choices[0].message.tool_calls[0].function
            assert (function.name, function.arguments) == ("recall", '{"query": "bees"}')
        vector = client.embeddings.create(model="m", input="bees").data[0].embedding
        assert vector == HashingEmbedder(16).embed(["bees"])[0].tolist()
