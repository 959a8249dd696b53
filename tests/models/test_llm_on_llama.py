"""The client against a real llama-server. The model is tiny, so only the protocol is judged."""

import asyncio

import pytest

from erstwhile._errors import ModelError
from erstwhile._models.llm import OpenAIChat
from erstwhile._models.llm_replies import parse_json_reply
from tests.services.llama import CONTEXT_TOKENS

QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
CITY = {"type": "object", "properties": {"city": {"enum": ["Paris", "Oslo"]}}, "required": ["city"]}


@pytest.fixture
def llm(llama_url):
    return OpenAIChat(llama_url, None, temperature=0, max_tokens=24)


def test_answers_the_same_whole_and_streamed(llm):
    async def collect():
        return [item async for item in llm.astream(QUESTION)]

    whole = llm.complete(QUESTION)
    assert "Paris" in whole.text
    assert whole.prompt_tokens > whole.completion_tokens > 1
    for *pieces, last in (list(llm.stream(QUESTION)), asyncio.run(collect())):
        assert len(pieces) > 1
        assert ("".join(pieces), last) == (whole.text, whole)


def test_follows_a_schema(llm):
    assert parse_json_reply(llm.complete(QUESTION, schema=CITY).text) == {"city": "Paris"}


def test_a_reply_that_hits_the_limit_is_marked_and_its_json_refused(llm):
    reply = llm.complete(QUESTION, schema=CITY, max_tokens=3)
    assert (reply.truncated, reply.completion_tokens) == (True, 3)
    with pytest.raises(ModelError, match="cut off"):
        parse_json_reply(reply.text)


def test_a_prompt_that_is_too_long_is_named(llm):
    with pytest.raises(ModelError, match="too long"):
        llm.complete([{"role": "user", "content": "word " * CONTEXT_TOKENS}])


def test_takes_nul_and_a_lone_surrogate(llm):
    assert llm.complete([{"role": "user", "content": "Hi \x00 \ud800"}], max_tokens=2).completion_tokens == 2
