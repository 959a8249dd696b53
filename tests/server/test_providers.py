"""The habits of Ollama, OpenAI's reasoning models and llama.cpp, played by the stand-in server."""

import json

import pytest

from erstwhile import Memory, ModelError, OpenAIChat, OpenAIEmbedder
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor
from tests.services.fake_openai import Answer

HELLO = [{"role": "user", "content": "Hello"}]
REFUSALS = {
    "max_tokens": "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'.",
    "temperature": "Unsupported value: 'temperature' does not support 0.9 with this model.",
    "top_p": "Unsupported parameter: 'top_p' is not supported with this model.",
}

either_way = pytest.mark.parametrize("stream", [False, True])


def reasoning(request):
    refused = [
        said for name, said in REFUSALS.items() if name in request.body and request.body["model"] == "gpt-5-mini"
    ]
    return Answer(refused[0], status=400) if refused else "Hi"


def counting(tokens, fingerprint="fp_ollama"):
    def respond(request):
        choice = {"delta" if request.body["stream"] else "message": {"content": "Hi"}, "finish_reason": "stop"}
        whole = json.dumps({"system_fingerprint": fingerprint, "choices": [choice], "usage": {"prompt_tokens": tokens}})
        if request.body["stream"]:
            return Answer(
                raw=f"data: {whole}\n\ndata: [DONE]\n\n".encode(), headers={"Content-Type": "text/event-stream"}
            )
        return Answer(raw=whole.encode())

    return respond


def call(llm, messages, stream):
    return list(llm.stream(messages))[-1] if stream else llm.complete(messages)


def proxy(api, **body):
    return api.post("/v1/chat/completions", json={"user": "bob", "messages": HELLO, "stream": False, **body})


def options(request):
    return {name: value for name, value in request.body.items() if name in (*REFUSALS, "max_completion_tokens")}


@either_way
@pytest.mark.parametrize(
    ("text", "read"),
    [("word " * 5000, 2050), ("word " * 5000, 4096), ("字" * 12_000, 2050)],
    ids=["one", "many", "unspaced"],
)
def test_a_prompt_that_ollama_cut_is_an_error(fake_openai, stream, text, read):
    fake_openai.respond = counting(read)
    with pytest.raises(ModelError, match=r"OLLAMA_CONTEXT_LENGTH=(8192|16384)") as raised:
        call(OpenAIChat(fake_openai.url, "llama3.2"), [{"role": "user", "content": text}], stream)
    assert (raised.type, len(fake_openai.requests)) == (ModelError, 1)


@pytest.mark.parametrize(
    ("message", "respond"),
    [
        pytest.param({"content": "word " * 5000}, counting(5000), id="a token a word"),
        pytest.param({"content": "word " * 5000}, counting(12), id="cached tokens left out"),
        pytest.param({"content": "word " * 5000}, counting(None), id="no count"),
        pytest.param({"content": "word " * 5000}, counting(2050, "fp_1"), id="another server"),
        pytest.param({"content": ("=" * 80 + " " * 80) * 500}, counting(1500), id="long tokens"),
        pytest.param({"content": f"<think>{'hm ' * 5000}</think>", "role": "assistant"}, counting(1500), id="thinking"),
    ],
)
def test_a_low_count_with_another_cause_is_no_error(fake_openai, message, respond):
    fake_openai.respond = respond
    assert OpenAIChat(fake_openai.url, "llama3.2").complete([{"role": "user", **message}]).text == "Hi"


@either_way
def test_the_proxy_says_that_ollama_cut_the_prompt(chatting, fake_openai, stream):
    fake_openai.respond = counting(2050)
    response = proxy(chatting, messages=[{"role": "user", "content": "word " * 3000}], stream=stream)
    assert "OLLAMA_CONTEXT_LENGTH" in response.text
    assert chatting.texts("bob") == []


@either_way
def test_the_client_gives_up_what_a_reasoning_model_refuses(fake_openai, stream, caplog):
    fake_openai.respond = reasoning
    llm = OpenAIChat(fake_openai.url, "gpt-5-mini", temperature=0.9, top_p=0.5, max_tokens=9)
    assert [call(llm, HELLO, stream).text for _ in range(2)] == ["Hi", "Hi"]
    assert [options(request) for request in fake_openai.requests[3:]] == [{"max_completion_tokens": 9}] * 2
    assert caplog.text.count("refuses temperature and top_p") == 1


def test_a_refused_temperature_does_not_cost_the_schema(fake_openai):
    fake_openai.respond = reasoning
    OpenAIChat(fake_openai.url, "gpt-5-mini", temperature=0.9).complete(HELLO, schema={"type": "object"})
    assert fake_openai.requests[-1].body["response_format"]["type"] == "json_schema"


def test_a_temperature_out_of_range_is_an_error(fake_openai):
    fake_openai.script(Answer("Invalid 'temperature': decimal above maximum value.", status=400))
    with pytest.raises(ModelError, match="refused"):
        OpenAIChat(fake_openai.url, "gpt-x", temperature=9).complete(HELLO)


@either_way
def test_the_proxy_gives_up_only_its_own_defaults_and_only_for_that_model(serve, fake_openai, stream):
    fake_openai.respond = reasoning
    api = serve(llm=OpenAIChat(fake_openai.url, "gpt-x", temperature=0.9, top_p=0.5, max_tokens=9))

    assert proxy(api, model="gpt-5-mini", stream=stream).status_code == 200
    assert options(fake_openai.requests[-1]) == {"max_completion_tokens": 9}
    for name, said in REFUSALS.items():
        fake_openai.requests.clear()
        refused = proxy(api, model="gpt-5-mini", stream=stream, **{name: 2})
        assert (refused.status_code, refused.json()["error"]["message"], len(fake_openai.requests)) == (400, said, 1)
    proxy(api, stream=stream)
    assert options(fake_openai.requests[-1]) == {"temperature": 0.9, "top_p": 0.5, "max_tokens": 9}


def test_an_imported_flow_with_a_reasoning_model_answers(chatting, fake_openai):
    fake_openai.respond = reasoning
    inputs = {"chatOpenAI": {"modelName": "gpt-5-mini", "temperature": 0.9, "maxTokens": "99"}, "bufferMemory": {}}
    nodes = [{"id": name, "data": {"name": name, "inputs": given}} for name, given in inputs.items()]
    chatting.call("POST", "/v1/flows/mini/import", {"nodes": nodes, "edges": []})

    assert chatting.predict("Hello", "mini", chatId="s")["text"] == "Hi"
    assert proxy(chatting, model="mini").json()["choices"][0]["message"]["content"] == "Hi"
    assert options(fake_openai.requests[-1]) == {"max_completion_tokens": 99}


def test_a_passage_too_large_for_llama_cpp_blocks_nobody(fake_openai):
    def embed(request):
        too_large = Answer("input (596 tokens) is too large to process. increase the physical batch size", status=500)
        return too_large if any("huge" in text for text in request.body["input"]) else Answer()

    fake_openai.script_embeddings(*[embed] * 100)
    embedder = OpenAIEmbedder(fake_openai.url, "small")
    with Memory(InMemoryStore(), embedder=embedder, llm=None, extractor=SentenceExtractor()) as memory:
        for user in ("ann", "bob"):
            memory.user(user).add_many([{"content": "huge"}, {"content": "bees"}])
        report = memory.process_pending()
        assert ["--ubatch-size" in failure.error for failure in report.failures] == [True, True]
        assert all("meaning" in memory.user(user).search("bees")[0].signals for user in ("ann", "bob"))
        assert not memory.process_pending().failures
