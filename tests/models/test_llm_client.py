import asyncio
import json
import socket
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile._errors import InvalidInput, ModelError, ModelUnavailable
from erstwhile._models.llm import OpenAIChat
from erstwhile._models.llm_chunks import Reply, events
from erstwhile._models.llm_openai import sibling
from erstwhile._types import Completion
from tests.services.fake_openai import Answer, FakeOpenAI

HELLO = [{"role": "user", "content": "Hello there"}]
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("erstwhile._models.endpoint_http._FIRST_PAUSE_SECONDS", 0.001)
    with FakeOpenAI() as fake:
        yield fake


@pytest.fixture
def llm(server):
    return OpenAIChat(server.url, "tiny")


def blocking(llm):
    return list(llm.stream(HELLO))


def native(llm):
    async def collect():
        return [item async for item in llm.astream(HELLO)]

    return asyncio.run(collect())


def whole(llm):
    return [llm.complete(HELLO)]


streams = pytest.mark.parametrize("call", [blocking, native])
every_way = pytest.mark.parametrize("call", [whole, blocking, native])


def test_sends_its_options_and_reports_usage(server):
    server.script(Answer("Hi to you", finish_reason="length"))
    llm = OpenAIChat(server.url, "tiny", api_key="k-1\n", temperature=0, top_p=0.9, max_tokens=50)
    assert llm.complete(HELLO, max_tokens=80) == Completion("Hi to you", 2, 3, truncated=True)
    (request,) = server.requests
    assert request.headers["authorization"] == "Bearer k-1"
    options = {"model": "tiny", "temperature": 0, "top_p": 0.9, "max_tokens": 50}
    assert request.body == {**options, "messages": HELLO, "stream": False}


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions", "/v1?api-version=1"])
def test_takes_the_url_in_any_usual_form(server, path):
    assert OpenAIChat(server.url.removesuffix("/v1") + path, None).complete(HELLO).text == "You said: Hello there"


@streams
def test_streams_pieces_and_then_the_whole(server, llm, call):
    server.script("Hej\u2028på 你好")
    assert call(llm) == ["Hej\u2028", "på ", "你好", Completion("Hej\u2028på 你好", 2, 3)]


def test_a_piece_arrives_before_the_reply_ends(server, llm):
    server.script(Answer("one two", hold=(release := threading.Event())))
    pieces = llm.stream(HELLO)
    assert next(pieces) == "one "
    release.set()
    assert next(pieces) == "two"


def test_closing_a_stream_hangs_up(server, llm):
    server.script(*[Answer("word " * 2000, piece_delay=0.005)] * 2)

    async def read_one():
        pieces = llm.astream(HELLO)
        await anext(pieces)
        await pieces.aclose()

    asyncio.run(read_one())
    pieces = llm.stream(HELLO)
    next(pieces)
    pieces.close()
    assert [request.abandoned.wait(8) for request in server.requests] == [True, True]


@streams
@pytest.mark.parametrize("cleanly", [False, True])
def test_a_cut_stream_is_an_error_and_is_not_repeated(server, llm, call, cleanly):
    server.script(Answer("one two three", cut_after=2, cut_cleanly=cleanly))
    with pytest.raises(ModelError, match="middle"):
        call(llm)
    assert len(server.requests) == 1


@streams
def test_an_error_inside_a_stream_is_raised(server, llm, call):
    events = b'data: {"error": {"message": "out of memory"}}\n\ndata: [DONE]\n\n'
    server.script(Answer(raw=events, headers={"Content-Type": "text/event-stream"}))
    with pytest.raises(ModelError, match="during its reply"):
        call(llm)


@streams
def test_a_server_that_does_not_stream_still_answers(server, llm, call):
    server.script(Answer(raw=b'{"choices": [{"message": {"content": "Hi"}}]}'))
    assert call(llm) == ["Hi", Completion("Hi")]


@given(st.lists(st.text(min_size=1)), st.integers(1, 40), st.sampled_from(["\n", "\r\n", "\r"]))
def test_a_stream_may_be_split_anywhere(pieces, size, line_end):
    chunks = [json.dumps({"choices": [{"delta": {"content": piece}}]}, ensure_ascii=False) for piece in ["", *pieces]]
    chunks.append('{"choices": [{"delta": {}, "finish_reason": "stop"}]}')
    data = "".join(f": ping{line_end}data: {chunk}{line_end * 2}" for chunk in [*chunks, "[DONE]"]).encode()
    parts = (data[at : at + size] for at in range(0, len(data), size))
    response, reply = httpx2.Response(200, content=parts, request=httpx2.Request("POST", "/")), Reply("It")
    with reply.reading(streamed=True):
        assert [piece for event in events(response) if (piece := reply.feed(event))] == pieces
    assert reply.completion() == Completion("".join(pieces))


@streams
def test_a_stream_may_be_mislabelled_and_hold_empty_events(server, llm, call):
    raw = b'retry: 5\n\ndata:\n\ndata: {"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}\n\n'
    server.script(Answer(raw=raw, headers={"Content-Type": "text/plain"}))
    assert call(llm) == ["Hi", Completion("Hi")]


@streams
@pytest.mark.parametrize("begun", [b"", b'data: {"choices": [{"delta": {"content": "Hi"}}]}\n\n'])
def test_a_stream_that_ends_in_an_error_line_is_not_whole(server, llm, call, begun):
    raw = begun + b'error: {"code": 400}\n\ndata: [DONE]\n\n'
    server.script(Answer(raw=raw, headers={"Content-Type": "text/event-stream"}))
    with pytest.raises(ModelUnavailable):
        call(llm)


@streams
def test_a_stream_that_breaks_after_its_last_chunk_is_whole(server, llm, call):
    raw = b'data: {"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}\n\n' + b" " * 200
    server.script(Answer(raw=raw, cut_after=1, headers={"Content-Type": "text/event-stream"}))
    assert call(llm) == ["Hi", Completion("Hi")]


@every_way
def test_a_reply_without_end_is_given_up(server, llm, call, monkeypatch):
    monkeypatch.setattr("erstwhile._models.llm_chunks._MAX_REPLY_BYTES", 1000)
    server.script("word " * 300)
    with pytest.raises(ModelError, match="without end"):
        call(llm)


@every_way
@pytest.mark.parametrize("key", [None, "ours"])
def test_openais_variables_neither_reach_nor_redirect_a_call(server, call, key, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: Bearer ambient\nUser-Agent: ambient")
    with FakeOpenAI() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        call(OpenAIChat(server.url, "tiny", api_key=key))
    (request,) = server.requests
    assert other.requests == []
    assert request.headers.get("authorization") == (key and f"Bearer {key}")
    assert "ambient" not in str(request.headers)
    assert not [name for name in request.headers if name.startswith(("x-", "openai"))]


def test_the_urls_query_is_sent_by_a_sibling_too(server):
    sibling(OpenAIChat(f"{server.url}?api-version=1", "tiny", api_key="k", top_p=0.5), "big").complete(HELLO)
    (request,) = server.requests
    assert (request.path, request.headers["authorization"]) == ("/v1/chat/completions?api-version=1", "Bearer k")
    assert request.body == {"model": "big", "messages": HELLO, "stream": False}


@every_way
def test_retries_what_may_pass(server, llm, call):
    server.script(Answer(status=503), Answer(cut_after=0), "Hi")
    assert call(llm)[-1].text == "Hi"


@every_way
def test_waits_as_long_as_the_server_asks(server, llm, call):
    server.script(Answer(status=429, headers={"Retry-After": "0.2"}), "Hi")
    assert call(llm)[-1].text == "Hi"
    assert server.requests[1].at - server.requests[0].at >= 0.2


def test_reads_retry_after_in_each_form(server, llm):
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    server.script(Answer(status=429, headers={"Retry-After": later}))
    with pytest.raises(ModelUnavailable, match="429"):
        llm.complete(HELLO)
    for headers in [{"Retry-After-Ms": "200"}, *({"Retry-After": value} for value in ("soon", "-1", "nan", ""))]:
        server.script(Answer(status=429, headers=headers), "Hi")
        assert llm.complete(HELLO).text == "Hi"
    assert server.requests[2].at - server.requests[1].at >= 0.2


@every_way
@pytest.mark.parametrize(
    ("answer", "requests", "kind", "says"),
    [
        (Answer(status=500), 3, ModelUnavailable, "500"),
        (Answer(status=429, headers={"Retry-After": "3600"}), 1, ModelUnavailable, "3600 seconds"),
        (Answer(status=429, headers={"Retry-After": "61"}), 1, ModelUnavailable, "61 seconds"),
        (Answer("exceeds the context size", status=500), 1, ModelError, "too long"),
        (Answer("insufficient_quota", status=429), 1, ModelUnavailable, "quota"),
        (Answer(status=404), 1, ModelUnavailable, "model's name"),
        (Answer(status=307, headers={"Location": "/v1/other"}), 1, ModelUnavailable, "redirects"),
        (Answer(status=400), 1, ModelError, "refused"),
        (Answer("exceeds the maximum context length", status=400), 1, ModelError, "too long"),
        (Answer(raw=b"<html>"), 1, ModelError, "no chat completion"),
        (Answer(raw=b'{"choices": []}'), 1, ModelError, "no chat completion"),
        (Answer("Hi", finish_reason="content_filter"), 1, ModelError, "filter"),
    ],
)
def test_a_failure_names_its_cause(server, llm, call, answer, requests, kind, says):
    server.respond = answer
    with pytest.raises(ModelError, match=says) as raised:
        call(llm)
    assert (type(raised.value), len(server.requests)) == (kind, requests)


@every_way
def test_a_silent_server_times_out(server, call):
    server.script(Answer("Hi", delay=60))
    with pytest.raises(ModelUnavailable, match="sent nothing"):
        call(OpenAIChat(server.url, "tiny", timeout=0.3))
    assert len(server.requests) == 1


@every_way
def test_a_server_that_is_down_is_named(call):
    with socket.socket() as bound_but_not_listening:
        bound_but_not_listening.bind(("127.0.0.1", 0))
        port = bound_but_not_listening.getsockname()[1]
        with pytest.raises(ModelUnavailable, match=f"{port} can't be reached"):
            call(OpenAIChat(f"http://127.0.0.1:{port}/v1", "tiny", retries=0))


@every_way
def test_no_secret_is_in_an_error_or_repr(server, call):
    server.api_key, secret = "right", "hunter2"
    for llm in (
        OpenAIChat(server.url, "tiny", api_key=secret),
        OpenAIChat(server.url.replace("//", f"//ada:{secret}@") + f"?key={secret}", "tiny"),
    ):
        with pytest.raises(ModelUnavailable, match="API key") as raised:
            call(llm)
        assert secret not in "".join(traceback.format_exception(raised.value)) + repr(llm)


def test_falls_back_from_json_schema_and_remembers(server, llm):
    server.respond = lambda request: Answer(status=400) if "response_format" in request.body else "{}"
    assert [llm.complete(HELLO, schema=SCHEMA).text for _ in range(2)] == ["{}", "{}"]
    kinds = [request.body.get("response_format", {}).get("type") for request in server.requests]
    assert kinds == ["json_schema", "json_object", None, None]
    assert server.requests[0].body["response_format"]["json_schema"]["schema"] == SCHEMA
    assert '"city"' in server.requests[-1].messages[0]["content"]


def test_a_request_that_fails_anyway_does_not_cost_later_ones_their_schema(server, llm):
    server.script(*[Answer(status=400)] * 3)
    with pytest.raises(ModelError):
        llm.complete(HELLO, schema=SCHEMA)
    llm.complete(HELLO, schema=SCHEMA)
    assert server.requests[-1].body["response_format"]["type"] == "json_schema"


@every_way
def test_uses_max_completion_tokens_where_the_server_insists(server, call):
    server.script(Answer("'max_tokens' is not supported. Use 'max_completion_tokens' instead.", status=400))
    llm = OpenAIChat(server.url, "tiny", max_tokens=9, retries=0)
    call(llm), call(llm)
    limits = [
        (request.body.get("max_tokens"), request.body.get("max_completion_tokens")) for request in server.requests
    ]
    assert limits == [(9, None), (None, 9), (None, 9)]


@streams
def test_does_without_usage_where_the_server_refuses_to_stream_it(server, llm, call):
    server.script(Answer("Unknown field: stream_options", status=422), "Hi")
    assert call(llm) == ["Hi", Completion("Hi")]


def test_any_text_can_be_sent(llm):
    assert llm.complete([{"role": "user", "content": "a\x00b\ud800"}]).text == "You said: a\x00b?"


def test_threads_get_their_own_replies(llm):
    with ThreadPoolExecutor(8) as threads:
        replies = threads.map(lambda n: llm.complete([{"role": "user", "content": str(n)}]).text, range(32))
    assert list(replies) == [f"You said: {n}" for n in range(32)]


@pytest.mark.parametrize(
    "options",
    [
        {"base_url": "localhost:11434"},
        {"base_url": None},
        {"model": ""},
        {"api_key": "a\nb"},
        {"timeout": 0},
        {"retries": -1},
        {"temperature": "0.5"},
        {"top_p": float("nan")},
        {"max_tokens": 1.5},
    ],
)
def test_unusable_options_are_refused(server, options):
    with pytest.raises(InvalidInput):
        OpenAIChat(**{"base_url": server.url, "model": "tiny", **options})
