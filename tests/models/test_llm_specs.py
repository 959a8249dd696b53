import subprocess
import sys

import pytest

from erstwhile._errors import InvalidInput, ModelError
from erstwhile._models.llm import llm_from_environment, make_llm
from erstwhile._types import Completion
from erstwhile.testing import ScriptedLLM
from tests.services.fake_openai import FakeOpenAI

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("ERSTWHILE_LLM_URL", raising=False)
    monkeypatch.setenv("ERSTWHILE_LLM_MODEL", "tiny")
    monkeypatch.setenv("ERSTWHILE_LLM_KEY", "k-1")
    with FakeOpenAI() as fake:
        yield fake


def test_none_and_an_llm_stay_as_they_are():
    llm = ScriptedLLM([])
    assert make_llm(None) is None
    assert make_llm(llm) is llm


def test_the_environment_names_a_model_only_with_a_url(server, monkeypatch):
    assert llm_from_environment() is None
    monkeypatch.setenv("ERSTWHILE_LLM_URL", server.url + "/")
    llm_from_environment().complete(HELLO)
    assert (server.requests[0].body["model"], server.requests[0].headers["authorization"]) == ("tiny", "Bearer k-1")
    monkeypatch.setenv("ERSTWHILE_LLM_URL", "ollama")
    with pytest.raises(InvalidInput, match="ERSTWHILE_LLM_URL"):
        llm_from_environment()


def test_a_url_takes_the_environments_key_unless_it_is_another_servers(server, monkeypatch):
    make_llm(server.url).complete(HELLO)
    monkeypatch.setenv("ERSTWHILE_LLM_URL", server.url + "/elsewhere")
    make_llm(server.url).complete(HELLO)
    assert [request.headers.get("authorization") for request in server.requests] == ["Bearer k-1", None]


def test_a_function_may_return_text_or_yield_it():
    returning, yielding = make_llm(lambda messages: "Hi you"), make_llm(lambda messages: iter(["Hi ", "", "you"]))
    assert returning.complete(HELLO) == yielding.complete(HELLO) == Completion("Hi you")
    assert list(returning.stream(HELLO)) == ["Hi you", Completion("Hi you")]
    assert list(yielding.stream(HELLO)) == ["Hi ", "you", Completion("Hi you")]


def test_a_function_is_told_the_schema_and_cannot_change_the_callers_messages():
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
    llm = make_llm(lambda given: given[1].pop("content") + given[0]["content"])
    assert llm.complete(messages, schema={"type": "array"}).text.endswith('{"type":"array"}')
    assert messages == [{"role": "system", "content": "Be brief."}, *HELLO]


def breaks_off(messages):
    yield "Hi"
    raise KeyError("secret")


@pytest.mark.parametrize("function", [breaks_off, lambda _: 1 / 0, lambda _: None, lambda _: {"a": "b"}, lambda _: [1]])
def test_a_functions_failure_is_a_model_error(function):
    with pytest.raises(ModelError, match="LLM function") as raised:
        make_llm(function).complete(HELLO)
    assert "secret" not in str(raised.value)


async def awaited(messages):
    return "Hi"


@pytest.mark.parametrize("spec", ["gpt-4o", "", 3, ScriptedLLM, awaited])
def test_anything_else_is_refused(spec):
    with pytest.raises(InvalidInput):
        make_llm(spec)


def test_openai_waits_for_the_first_call(server):
    loaded = "any(name in sys.modules for name in ('openai', 'httpx', 'httpx2'))"
    code = f"import sys, erstwhile._models.llm as m; m.make_llm({server.url!r}); sys.exit({loaded})"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
