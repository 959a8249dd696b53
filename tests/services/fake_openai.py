"""An OpenAI-compatible server on loopback, with scripted replies and failures. It also speaks Anthropic's API.

    with FakeOpenAI() as server:
        server.script("Hello", Answer(status=429, headers={"Retry-After": "1"}))
        ...  # use server.url
        assert server.requests[0].body["messages"]

When the script is used up, `server.respond(request)` answers. It echoes the last message unless a test replaces it.
"""

import base64
import contextlib
import json
import re
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from erstwhile.testing import HashingEmbedder
from tests.services.other_apis import OTHER_APIS


@dataclass(frozen=True)
class Answer:
    """One response. With a `status` other than 200, `text` is the error's message."""

    text: str | None = ""
    tool_calls: list | None = None  # as made by tool_call()
    status: int = 200
    headers: dict = field(default_factory=dict)
    finish_reason: str | None = None
    usage: bool = True
    delay: float = 0  # seconds before the response
    piece_delay: float = 0  # seconds before each streamed word
    hold: threading.Event | None = None  # the response waits for this; a stream, after its first word
    cut_after: int | None = None  # break off after this many words (0: send no response at all)
    cut_cleanly: bool = False  # end a cut stream as valid HTTP
    raw: bytes | None = None  # the whole body, in place of all the above


@dataclass
class Request:
    path: str
    headers: dict  # names in lower case
    body: dict
    at: float  # time.monotonic()
    abandoned: threading.Event = field(default_factory=threading.Event)  # set when the client hangs up early

    @property
    def messages(self):
        given = self.body.get("messages", self.body.get("input"))
        return [{"role": "user", "content": given}] if isinstance(given, str) else given

    @property
    def said(self):
        """The last message, without the memory before it."""
        content = self.messages[-1].get("content")
        return content.rpartition("</memory>\n\n")[2] if isinstance(content, str) else content


def tool_call(name, arguments, id="call_1"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


class FakeOpenAI:
    def __init__(self, *replies, api_key=None, dimensions=16):
        self.api_key = api_key
        self.dimensions = dimensions
        self.closing = threading.Event()
        self.reset()
        self.script(*replies)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True)
        self._thread.start()

    def reset(self):
        self.requests = []
        self.respond = lambda request: f"You said: {request.said}"
        self._chat, self._embeddings = deque(), deque()

    def script(self, *replies):
        """Queue chat replies: each a text, an Answer, or a function from the Request to either."""
        self._chat.extend(replies)

    def script_embeddings(self, *answers):
        """Queue failures or delays for the next embedding requests."""
        self._embeddings.extend(answers)

    def answer(self, request):
        self.requests.append(request)
        if self.api_key and request.headers.get("authorization") != f"Bearer {self.api_key}":
            return Answer(f"Incorrect API key provided: {request.headers.get('authorization')}", status=401)
        queue, default = {
            "/v1/chat/completions": (self._chat, self.respond),
            "/v1/responses": (self._chat, self.respond),
            "/v1/messages": (self._chat, self.respond),
            "/v1/messages/count_tokens": (self._chat, self.respond),
            "/v1/responses/input_tokens": (self._chat, self.respond),
            "/v1/embeddings": (self._embeddings, Answer()),
        }.get(request.path.partition("?")[0], (deque(), Answer("No such path", status=404)))
        try:
            reply = queue.popleft()
        except IndexError:
            reply = default
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Answer) else Answer(reply)

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


@pytest.fixture
def fake_openai():
    with FakeOpenAI() as server:
        yield server


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        if self.path == "/v1/models":
            self._send(Answer(), {"object": "list", "data": [{"id": "fake", "object": "model"}]})
        else:
            self._send(Answer(status=404), {"error": {"message": "No such path"}})

    def do_POST(self):
        fake = self.server.fake
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body, time.monotonic())
        answer = fake.answer(request)
        streamed = body.get("stream") and answer.status == 200 and answer.raw is None
        if not streamed:
            self._wait_for(answer.hold)
        if fake.closing.wait(answer.delay) or answer.cut_after == 0:
            self.close_connection = True
            return
        try:
            if streamed:
                self._stream(request, answer)
            elif answer.status != 200 or answer.raw is not None:
                self._send(answer, {"error": {"message": answer.text, "type": "scripted_error"}})
            elif self.path in OTHER_APIS:
                self._send(answer, OTHER_APIS[self.path](answer).document)
            elif "input" in body:
                self._send(answer, _embeddings(body, fake.dimensions))
            else:
                self._send(answer, _completion(body, answer))
        except ConnectionError:
            request.abandoned.set()
            self.close_connection = True

    def _wait_for(self, event):
        while event and not event.wait(0.01) and not self.server.fake.closing.is_set():
            pass

    def _begin(self, answer, headers):
        self.send_response(answer.status)
        for name, value in (headers | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, answer, document):
        body = json.dumps(document).encode() if answer.raw is None else answer.raw
        self._begin(answer, {"Content-Type": "application/json", "Content-Length": str(len(body))})
        self.wfile.write(body[: len(body) // 2] if answer.cut_after else body)
        self.close_connection |= bool(answer.cut_after)

    def _stream(self, request, answer):
        self._begin(answer, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        if self.path in OTHER_APIS:
            self._stream_events(answer, OTHER_APIS[self.path](answer).events())
            return
        self._delta(request, {"role": "assistant", "content": ""})
        for n, word in enumerate(re.findall(r"\S+\s*|\s+", answer.text or ""), 1):
            self.server.fake.closing.wait(answer.piece_delay)
            self._delta(request, {"content": word})
            self._wait_for(answer.hold)
            if n == answer.cut_after:
                self.wfile.write(b"0\r\n\r\n" if answer.cut_cleanly else b"")
                self.close_connection = True
                return
        for index, call in enumerate(answer.tool_calls or ()):
            named = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
            self._delta(request, {"tool_calls": [named]})
            arguments = {"arguments": call["function"]["arguments"]}
            self._delta(request, {"tool_calls": [{"index": index, "function": arguments}]})
        self._delta(request, {}, _finish_reason(answer))
        if answer.usage and (request.body.get("stream_options") or {}).get("include_usage"):
            self._event(_envelope(request.body, "chat.completion.chunk", [], usage=_usage(request.body, answer)))
        self._event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def _stream_events(self, answer, events):
        words = 0
        for event, is_word in events:
            self._event(event, f"event: {event['type']}\n")
            if is_word:
                self._wait_for(answer.hold)
                if (words := words + 1) == answer.cut_after:
                    break
        self.wfile.write(b"0\r\n\r\n")

    def _delta(self, request, delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        self._event(_envelope(request.body, "chat.completion.chunk", [choice]))

    def _event(self, data, name=""):
        text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
        event = f"{name}data: {text}\n\n".encode(errors="backslashreplace")
        self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))


def _envelope(body, kind, choices, **more):
    model = body.get("model", "fake")
    return {"id": "chatcmpl-fake", "object": kind, "created": 1_700_000_000, "model": model, "choices": choices, **more}


def _finish_reason(answer):
    return answer.finish_reason or ("tool_calls" if answer.tool_calls else "stop")


def _usage(body, answer):
    """A word counts as a token."""
    prompt = sum(len(str(message.get("content") or "").split()) for message in body["messages"])
    completion = len((answer.text or "").split())
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


def _completion(body, answer):
    message = {"role": "assistant", "content": answer.text}
    if answer.tool_calls:
        message |= {"content": answer.text or None, "tool_calls": answer.tool_calls}
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(answer)}
    return _envelope(body, "chat.completion", [choice], **({"usage": _usage(body, answer)} if answer.usage else {}))


def _embeddings(body, dimensions):
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    rows = HashingEmbedder(body.get("dimensions") or dimensions).embed(texts)
    packed = body.get("encoding_format") == "base64"
    data = [
        {"object": "embedding", "index": n, "embedding": base64.b64encode(row).decode() if packed else row.tolist()}
        for n, row in enumerate(rows)
    ]
    tokens = sum(len(text.split()) for text in texts)
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return {"object": "list", "model": body.get("model", "fake"), "data": data, "usage": usage}
