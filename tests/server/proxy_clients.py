"""The official clients of the proxy's three APIs behind one interface, and a server that their tests share."""

import json
import uuid
from types import SimpleNamespace

import anthropic
import openai
import pytest

from erstwhile import Memory, OpenAIChat
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor
from tests.server.running import on_a_thread
from tests.services.fake_openai import FakeOpenAI

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}


def said(text):
    return {"role": "user", "content": text}


def replied(text):
    return {"role": "assistant", "content": text}


def new_memory(llm=None):
    return Memory(InMemoryStore(), embedder=None, extractor=SentenceExtractor(), llm=llm)


class Client:
    """`ask` gives the reply's text and calls, and in `items` what the client adds to its history."""

    def __init__(self, url, user, key="anything", **options):
        self.user = user
        self.sdk = self.connect(url, key, {"max_retries": 0} | options)

    def connect(self, url, key, options):
        return openai.OpenAI(base_url=f"{url}/v1", api_key=key, **options)


class Chat(Client):
    path, error = "/v1/chat/completions", openai.APIError
    tools = ({"type": "function", "function": {"name": "weather", "parameters": SCHEMA}},)

    def ask(self, history, *, stream=False, limit=openai.omit, **options):
        options = {"model": "m", "messages": history, "user": self.user, "max_tokens": limit} | options
        if stream:
            with self.sdk.chat.completions.stream(**options) as events:
                list(events)
                message = events.current_completion_snapshot.choices[0].message
        else:
            message = self.sdk.chat.completions.create(**options).choices[0].message
        calls = [(call.id, json.loads(call.function.arguments)) for call in message.tool_calls or ()]
        return SimpleNamespace(text=message.content, calls=calls, items=[message.model_dump(exclude_none=True)])

    def first_word(self, history):
        with self.sdk.chat.completions.create(model="m", messages=history, user=self.user, stream=True) as chunks:
            return next(text for chunk in chunks if (text := chunk.choices[0].delta.content))

    def results(self, texts):
        return [{"role": "tool", "tool_call_id": id, "content": text} for id, text in texts.items()]


class Responses(Client):
    path, error = "/v1/responses", openai.APIError
    tools = ({"type": "function", "name": "weather", "parameters": SCHEMA},)

    def ask(self, history, *, stream=False, limit=openai.omit, **options):
        options = {"model": "m", "input": history, "user": self.user, "max_output_tokens": limit} | options
        response = self._streamed(options) if stream else self.sdk.responses.create(**options)
        calls = [(item.call_id, json.loads(item.arguments)) for item in response.output if item.type == "function_call"]
        items = [item.model_dump(exclude_none=True, warnings=False) for item in response.output]
        return SimpleNamespace(text=response.output_text, calls=calls, items=items, id=response.id)

    def _streamed(self, options):
        with self.sdk.responses.stream(**options) as events:
            return events.get_final_response()

    def first_word(self, history):
        with self.sdk.responses.create(model="m", input=history, user=self.user, stream=True) as events:
            return next(event.delta for event in events if event.type == "response.output_text.delta")

    def results(self, texts):
        return [{"type": "function_call_output", "call_id": id, "output": text} for id, text in texts.items()]


class ResponsesByEvent(Responses):
    """`llama-server` leaves `content_index` out of its events, without which the client's `stream` helper fails."""

    def _streamed(self, options):
        return list(self.sdk.responses.create(stream=True, **options))[-1].response


class Anthropic(Client):
    path, error = "/v1/messages", anthropic.APIError
    tools = ({"name": "weather", "input_schema": SCHEMA},)

    def connect(self, url, key, options):
        return anthropic.Anthropic(base_url=f"{url}/anthropic", api_key=key, **options)

    def ask(self, history, *, stream=False, limit=99, **options):
        options = self._options(history, limit) | options
        if stream:
            with self.sdk.messages.stream(**options) as events:
                message = events.get_final_message()
        else:
            message = self.sdk.messages.create(**options)
        return SimpleNamespace(
            text="".join(block.text for block in message.content if block.type == "text"),
            calls=[(block.id, block.input) for block in message.content if block.type == "tool_use"],
            items=[replied([block.model_dump(exclude_none=True, warnings=False) for block in message.content])],
        )

    def first_word(self, history):
        with self.sdk.messages.stream(**self._options(history, 99)) as events:
            return next(events.text_stream)

    def results(self, texts):
        return [said([{"type": "tool_result", "tool_use_id": id, "content": text} for id, text in texts.items()])]

    def _options(self, history, limit):
        return {"model": "m", "messages": history, "max_tokens": limit, "metadata": {"user_id": self.user}}


each_api = pytest.mark.parametrize("kind", [Chat, Responses, Anthropic])
either_way = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(scope="session")
def _shared_proxy():
    with FakeOpenAI() as upstream:
        memory = new_memory(OpenAIChat(upstream.url, "house-model", api_key="sk-123"))
        with memory, on_a_thread(memory) as url:
            yield url, memory, upstream


@pytest.fixture
def proxy(_shared_proxy):
    """The server with an `upstream` behind it, and a `user` of the test's own."""
    url, memory, upstream = _shared_proxy
    upstream.reset()
    user = memory.user(uuid.uuid4().hex)
    return SimpleNamespace(
        url=url,
        upstream=upstream,
        user=user,
        client=lambda kind=Chat, **options: kind(url, user.id, **options),
        texts=lambda: [message.text for message in user.history()],
    )
