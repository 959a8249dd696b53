"""The real server on loopback: on a thread of the test, or as `erstwhile serve`."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, contextmanager

import httpx
import uvicorn

from erstwhile.server import create_app
from tests.services.processes import HOST, wait_until


class Api(httpx.Client):
    """Query parameters are keyword arguments. `call` expects success and gives the JSON."""

    def __init__(self, url, key=None, **headers):
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False)
        self.url = url

    def send_json(self, method, path, body=None, headers=None, **params):
        content = None if body is None else json.dumps(body)
        return self.request(method, path, content=content, params=params, headers=headers)

    def call(self, method, path, body=None, headers=None, **params):
        response = self.send_json(method, path, body, headers, **params)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def items(self, path, **params):
        return self.call("GET", path, **params)["items"]

    def add(self, user, content, **fields):
        return self.call("POST", "/v1/messages", {"content": content, **fields}, user=user)["items"][0]

    def texts(self, user, **params):
        return [message["content"] for message in self.items("/v1/history", user=user, **params)]

    def flow(self, id="f", memory="bufferMemory", options=None, **parts):
        return self.call("PUT", f"/v1/flows/{id}", {"memory": {"type": memory, "options": options or {}}, **parts})

    def predict(self, question, flow="f", **body):
        return self.call("POST", f"/api/v1/prediction/{flow}", {"question": question, **body})

    def rows(self, flow="f", **params):
        return self.call("GET", f"/api/v1/chatmessage/{flow}", **params)

    def new_key(self, scope="admin", **fields):
        return self.call("POST", "/v1/keys", {"scope": scope, **fields})["key"]


@contextmanager
def on_a_thread(memory, **options):
    config = uvicorn.Config(
        create_app(memory, **{"worker": False} | options), log_level="error", ws="none", timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    with socket.create_server((HOST, 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            wait_until(lambda: server.started)
            yield f"http://{HOST}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def as_a_process(store, *arguments, env=None, stderr=subprocess.PIPE):
    command = [sys.executable, "-m", "erstwhile", "serve", "--store", str(store), "--port", "0", *arguments]
    environment = os.environ | (env or {})
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True, env=environment) as process:
        try:
            process.url = re.search(r"http://[\d.:]+", process.stdout.readline())[0]
            yield process
        finally:
            process.terminate()


@asynccontextmanager
async def mcp_client(url, key, **headers):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}", **headers}, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
    ):
        yield client


def frames(response):
    """Flowise's events, as pairs."""
    blocks = response.text.removesuffix("\n\n").split("\n\n")
    assert all(block.startswith("message:\ndata:") for block in blocks), response.text
    return [tuple(json.loads(block.removeprefix("message:\ndata:")).values()) for block in blocks]


def events(response):
    """Our own events, as pairs."""
    return [(name, json.loads(data)) for name, data in re.findall(r"event: (\w+)\ndata: (.*)\n\n", response.text)]
