"""The server under load: many clients on two servers, the cost of HTTP, slow streams, and a large namespace.

    python -m benchmarks.load [clients] [overhead] [streams] [browsing]

It starts PostgreSQL (see tests/services/install.sh) and `erstwhile serve` on loopback, so servers, database and
clients share this machine's cores. Every request carries a stored key. Messages are made up.
"""

import argparse
import http.client
import json
import os
import random
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

from erstwhile import Memory
from erstwhile.server._callers import Keys
from tests.server.running import as_a_process
from tests.services.fake_openai import Answer, FakeOpenAI
from tests.services.processes import wait_until
from tests.services.servers import Postgres

_TOPICS = ("the kiln", "the allotment", "the night train", "the choir", "that recipe", "the old bicycle", "the lease")
_THINGS = ("olives", "chess", "rowing", "jazz", "pottery", "maps", "ferns", "kites", "opera", "cider", "trams")


class Client:
    """One connection that is kept open. It is plain, so that the servers get most of the cores."""

    def __init__(self, url, key):
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def open(self, method, path, body=None):
        self._connection.request(method, path, None if body is None else json.dumps(body).encode(), self._headers)
        return self._connection.getresponse()

    def call(self, method, path, body=None):
        response = self.open(method, path, body)
        raw = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path} gave {response.status}: {raw[:200]}")
        return json.loads(raw)

    def close(self):
        self._connection.close()


def sentence(chance, number):
    thing, topic = chance.choice(_THINGS), chance.choice(_TOPICS)
    return f"I really like {thing}, and {topic} took {number} days longer than anyone had expected it to."


def new_key(store):
    with Memory(store, embedder=None) as memory:
        return Keys(memory).create()[1]


def milliseconds(call, *arguments, **options):
    began = time.perf_counter()
    call(*arguments, **options)
    return (time.perf_counter() - began) * 1000


def spread(times):
    return f"p50 {statistics.median(times):.1f} ms, p95 {statistics.quantiles(times, n=20)[-1]:.1f} ms"


def clients(options, _):
    """Each client adds through one server and asks for context through the other. Two clients share each user."""
    with ExitStack() as running:
        store = running.enter_context(Postgres()).fresh_database()
        key = new_key(store)
        arguments = ("--embedder", options.embedder)
        urls = [running.enter_context(as_a_process(store, *arguments, stderr=None)).url for _ in range(2)]
        for url in urls:
            with closing(Client(url, key)) as client:
                client.call("POST", "/v1/messages?user=warm", {"content": "Load the model."})
                client.call("POST", "/v1/context?user=warm", {"query": "model"})
        adds, contexts, errors, stored = [], [], [], set()
        began = time.monotonic()

        def run(number):
            chance, user, turn = random.Random(number), f"user-{number // 2}", 0
            with closing(Client(urls[0], key)) as one, closing(Client(urls[1], key)) as other:
                while time.monotonic() < began + options.seconds:
                    turn += 1
                    adding, asking = (one, other) if (turn + number) % 2 else (other, one)
                    message = {"id": f"{number}-{turn}", "content": sentence(chance, turn), "conversation": str(number)}
                    query = {"query": f"How did {chance.choice(_TOPICS)} go?", "conversation": str(number)}
                    try:
                        adds.append(milliseconds(adding.call, "POST", f"/v1/messages?user={user}", message))
                        stored.add(message["id"])
                        contexts.append(milliseconds(asking.call, "POST", f"/v1/context?user={user}", query))
                    except (RuntimeError, OSError, http.client.HTTPException) as error:
                        errors.append(error)

        with ThreadPoolExecutor(options.clients) as pool:
            list(pool.map(run, range(options.clients)))
        took = time.monotonic() - began
        with Memory(store, embedder=None) as memory:
            found = [m.id for user in memory.users(limit=10_000) if user != "warm" for m in memory.user(user).history()]
    print(f"{options.clients} clients, two servers, one PostgreSQL, embedder {options.embedder}, {took:.0f} s")
    print(f"  {(len(adds) + len(contexts)) / took:.0f} requests a second; {len(errors)} errors {errors[:1] or ''}")
    print(f"  {len(stored):,} messages: {len(stored - set(found))} lost, {len(found) - len(set(found))} doubled")
    print(f"  add: {spread(adds)}\n  context: {spread(contexts)}")


def overhead(_, folder):
    """The same calls in turn through the library and through HTTP, each on a SQLite file with the same messages."""
    chance, key = random.Random(1), new_key(folder / "served.db")
    with (
        Memory(folder / "direct.db", embedder=None) as memory,
        as_a_process(folder / "served.db", "--embedder", "none", "--no-worker", stderr=None) as server,
        closing(Client(server.url, key)) as client,
    ):
        bob, times = memory.user("bob"), {}
        for number in range(600):
            text, query = sentence(chance, number), f"How did {chance.choice(_TOPICS)} go?"
            calls = {
                "add": ((bob.add, text), ("POST", "/v1/messages?user=bob", {"content": text})),
                "history": ((lambda: bob.history(last=10),), ("GET", "/v1/history?user=bob&last=10")),
                "search": ((bob.search, query), ("POST", "/v1/search?user=bob", {"query": query})),
                "context": ((bob.context, query), ("POST", "/v1/context?user=bob", {"query": query})),
            }
            for name, (direct, request) in calls.items():
                times.setdefault(name, []).append((milliseconds(*direct), milliseconds(client.call, *request)))
    print("What HTTP adds to a library call (medians of 500, SQLite, no embedder)")
    for name, pairs in times.items():
        library, served = (statistics.median(column) for column in zip(*pairs[100:], strict=True))
        print(f"  {name}: library {library:.2f} ms, HTTP {served:.2f} ms, added {served - library:.2f} ms")


def streams(options, folder):
    """Streams from a model that says a word a second, and meanwhile one client that adds and asks for context."""
    chance, key = random.Random(2), new_key(folder / "streams.db")
    opened, ended = [], []

    def other_requests(client):
        times = []
        for number in range(100):
            times.append(
                milliseconds(client.call, "POST", "/v1/messages?user=a", {"content": sentence(chance, number)})
            )
            times.append(milliseconds(client.call, "POST", "/v1/context?user=a", {"query": "the kiln"}))
        return times

    def listen(url, number):
        with closing(Client(url, key)) as client:
            body = {"question": "Tell me slowly.", "chatId": f"chat-{number}", "streaming": True}
            response = client.open("POST", "/api/v1/prediction/default", body)
            opened.append(response.status)
            ended.append(b'"event":"metadata"' in response.read())

    with FakeOpenAI() as model, ExitStack() as running:
        model.respond = lambda request: (
            Answer("word " * 25, piece_delay=1) if request.body["stream"] else '{"facts": []}'
        )
        arguments, environment = (folder / "streams.db", "--embedder", "none"), {"ERSTWHILE_LLM_URL": model.url}
        url = running.enter_context(as_a_process(*arguments, env=environment, stderr=None)).url
        client = running.enter_context(closing(Client(url, key)))
        alone = other_requests(client)
        client.call("DELETE", "/v1/user?user=a")
        listeners = [threading.Thread(target=listen, args=(url, number)) for number in range(options.streams)]
        for listener in listeners:
            listener.start()
        wait_until(lambda: len(opened) == options.streams)
        beside, still_open = other_requests(client), len(opened) - len(ended)
        for listener in listeners:
            listener.join()
    print(f"{still_open} slow streams were open throughout, and {sum(ended)} of {options.streams} ended whole")
    print(f"  other requests, with no streams: {spread(alone)}\n  other requests, beside them: {spread(beside)}")


def browsing(options, folder):
    """What the web app asks for, when each conversation is a user of its own."""
    chance, key = random.Random(3), new_key(folder / "large.db")
    with Memory(folder / "large.db", embedder=None) as memory:
        for number in range(options.users):
            memory.user(f"user-{number}").add(sentence(chance, number))
    with (
        as_a_process(folder / "large.db", "--embedder", "none", "--no-worker", stderr=None) as server,
        closing(Client(server.url, key)) as client,
    ):
        print(f"{options.users:,} users with one conversation each (SQLite)")
        for path in ("/v1/conversations?limit=50", "/v1/stats", "/api/v1/chatmessage/default?chatId=nobody"):
            first, again = (milliseconds(client.call, "GET", path) for _ in range(2))
            print(f"  {path}: first {first:.0f} ms, again {again:.0f} ms")


def main():
    parts = {part.__name__: part for part in (clients, overhead, streams, browsing)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(parts)}. Default: all.")
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--embedder", default="default", help="For `clients`.")
    parser.add_argument("--streams", type=int, default=200)
    parser.add_argument("--users", type=int, default=10_000)
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](options, Path(folder))


if __name__ == "__main__":
    main()
