"""Spans and metrics."""

import subprocess
import sys

import anyio
import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from prometheus_client.parser import text_string_to_metric_families

from erstwhile import Completion, Memory, NotFound, Unavailable, _tracing
from erstwhile.server import _metrics
from erstwhile.stores import InMemoryStore
from erstwhile.testing import HashingEmbedder, ScriptedLLM, SentenceExtractor
from tests.server.running import mcp_client
from tests.server.test_operation import Flaky
from tests.services.processes import wait_until


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # `set_tracer_provider` can't be undone.
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    _tracing._tracer.cache_clear()
    yield exporter.get_finished_spans
    _tracing._tracer.cache_clear()
    provider.shutdown()


def tree(spans):
    names = {span.context.span_id: span.name for span in spans}
    return {(span.parent and names.get(span.parent.span_id), span.name) for span in spans}


def test_the_librarys_spans_nest_in_the_applications_and_hold_no_text_or_id(spans):
    def llm(prompt):
        return Completion("Quill.", prompt_tokens=30, completion_tokens=4)

    options = {"embedder": HashingEmbedder(), "extractor": SentenceExtractor(), "llm": llm}
    with Memory(InMemoryStore(), namespace="quill-app", **options) as memory:
        user = memory.user("quill-user")
        with trace.get_tracer("app").start_as_current_span("app"):
            user.chat("I am Quill.", conversation="quill-chat")
        assert "".join(user.chat("Quill?", stream=True)) == "Quill."
        with pytest.raises(NotFound, match="quill-fact"):
            user.pin_fact("quill-fact")
        assert memory.process_pending().failures

    steps = ("build_context", "model_call", "store", "embed", "learn", "count_tokens")
    assert tree(spans()) >= {
        ("app", "erstwhile.User.chat"),
        *(("erstwhile.User.chat", f"erstwhile.{step}") for step in steps),
        ("erstwhile.Memory.process_pending", "erstwhile.catch_up"),
        ("erstwhile.catch_up", "erstwhile.job.facts"),
    }
    first = {span.name: span for span in reversed(spans())}
    assert first["erstwhile.count_tokens"].attributes["gen_ai.usage.input_tokens"] == 30
    failed = first["erstwhile.User.pin_fact"]
    assert (failed.status.is_ok, dict(failed.attributes)) == (False, {"error.type": "NotFound"})
    assert "quill" not in "".join(span.to_json() for span in spans()).lower()


def test_a_requests_span_goes_on_with_the_clients_trace_and_holds_no_text_or_id(spans, chatting):
    parent = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
    body = {"question": "I am Quill.", "chatId": "quill-user", "streaming": True}
    chatting.post("/api/v1/prediction/f?quill", json=body, headers=parent).raise_for_status()
    chatting.call("POST", "/v1/chat", {"text": "Quill"}, user="quill-user")
    chatting.get("/v1/quill-path", headers={"traceparent": "quill"})

    async def by_mcp():
        async with mcp_client(chatting.url, "none", **{"X-Erstwhile-User": "quill-user"}) as client:
            assert (await client.call_tool("forget", {"kind": "fact", "id": "quill-fact"})).is_error

    anyio.run(by_mcp)

    request = "POST /api/v1/prediction/{id}"
    wanted = {(request, "erstwhile.model_call"), (request, "erstwhile.store"), (None, "GET other")}
    wanted |= {("POST /mcp", "erstwhile.tool.forget")}
    wanted |= {("POST /v1/chat", "erstwhile.model_call"), ("erstwhile.tool.forget", "erstwhile.User.forget_fact")}
    wait_until(lambda: tree(spans()) >= wanted, seconds=10)
    (served,) = [span for span in spans() if span.name == request]
    assert (served.context.trace_id, served.kind) == (int("ab" * 16, 16), trace.SpanKind.SERVER)
    assert served.attributes["http.response.status_code"] == 200
    assert "quill" not in "".join(span.to_json() for span in spans()).lower()


def test_without_an_exporter_the_library_never_loads_opentelemetry():
    code = (
        "import sys, erstwhile; erstwhile.Memory('memory://', embedder=None).user('bob').history();"
        "print([name for name in sys.modules if name.startswith('opentelemetry')])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def scraped(api):
    samples = (one for family in text_string_to_metric_families(api.get("/metrics").text) for one in family.samples)
    return {" ".join([one.name.removeprefix("erstwhile_"), *one.labels.values()]): one.value for one in samples}


@pytest.fixture
def counted_at_each_scrape(monkeypatch):
    monkeypatch.setattr(_metrics, "_KEPT_TIMES", 0)
    monkeypatch.setattr(_metrics, "_SCRAPE_WAITS_SECONDS", 60)


def test_the_backlog_and_parked_jobs_follow_the_store(serve, counted_at_each_scrape):
    def waiting():
        found = scraped(watcher)
        return found["backlog_users"], found["parked_jobs"], found["backlog_oldest_seconds"] > 0

    watcher, replies = serve(store := InMemoryStore()), ["no JSON"]
    llm = ScriptedLLM(lambda prompt: replies[0])
    memory = Memory(store, embedder=None, extractor=SentenceExtractor(), llm=llm, summarize_every=0)
    ann, bob = memory.user("ann"), memory.scoped("default/below").user("bob")
    for conversation in ("one", "two", "three"):
        ann.add("I keep bees.", conversation=conversation)
    bob.add("I keep wasps.")
    assert waiting() == (2, 0, True)

    for _ in range(3):
        memory.process_pending()
    assert waiting() == (0, 4, False)
    memory.forget_user("bob")
    assert waiting() == (0, 3, False)
    ann.forget_conversation("one")
    memory.process_pending()
    assert waiting() == (0, 2, False)
    replies[0] = '{"facts": []}'
    memory.process_pending(retry_parked=True)
    assert waiting() == (0, 0, False)


def test_a_scrape_reads_no_user_and_outlasts_the_store(serve, counted_at_each_scrape, monkeypatch):
    api = serve(store := Flaky(), admin_key=(key := "a-key-of-sufficient-length")).using(key)
    api.add("bob", "Hello.")
    read = []
    monkeypatch.setattr(store, "_unless_down", lambda call, name, *a, **o: read.append(name) or call(name, *a, **o))
    assert (scraped(api)["backlog_users"], {name.split("/")[0] for name in read}) == (1, {"documents", "catalog"})
    monkeypatch.delattr(store, "_unless_down")

    store.error = Unavailable("The store is down.")
    monkeypatch.setattr(_metrics, "_KEPT_TIMES", 10**9)
    assert scraped(api)["unread_stores"] == 1
    store.error = None
    assert scraped(api)["unread_stores"] == 1, "A count is kept for a while."


def test_tokens_add_up_to_the_users_usage_also_after_an_estimate_that_was_too_high(serve):
    api = serve(llm=ScriptedLLM([Completion("Hello there.", 1, 1), Completion("Fine.", 500, 40)]))
    assert scraped(api)["llm_tokens_total prompt"] == 0

    "".join(api.memory.user("bob").chat("Tell me all about bees.", stream=True))
    api.call("POST", "/v1/chat", {"text": "And you?"}, user="ann")

    found = scraped(api)
    assert [found[f"llm_{name}"] for name in ("calls_total", "tokens_total prompt", "tokens_total completion")] == [
        2,
        501,
        41,
    ]
