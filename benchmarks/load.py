"""The server under load: many clients on two servers, the cost of HTTP, slow streams, and a large namespace.

    python -m benchmarks.load [clients] [overhead] [streams] [browsing]

It starts PostgreSQL (see tests/services/install.sh) and `erstwhile serve` on loopback, so servers, database and
clients share this machine's cores. Every request carries a stored key. Messages are made up.
"""

import argparse
import http.client
import json
import logging
import multiprocessing
import os
import random
import re
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from erstwhile import Memory
from erstwhile._ops import background
from erstwhile._runtime import runtime_of
from erstwhile.server._callers import Keys
from erstwhile.testing import SentenceExtractor
from tests.server.running import as_a_process, on_a_thread
from tests.services.fake_openai import Answer, FakeOpenAI
from tests.services.processes import wait_until
from tests.services.servers import Postgres

_TOPICS = ("the kiln", "the allotment", "the night train", "the choir", "that recipe", "the old bicycle", "the lease")
_THINGS = ("olives", "chess", "rowing", "jazz", "pottery", "maps", "ferns", "kites", "opera", "cider", "trams")


class Client:
    """One connection that is kept open. It is plain, so that the servers get most of the cores."""

    def __init__(self, url, key):
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=1200)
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


def cpu_milliseconds(call, *arguments):
    began = time.process_time()
    call(*arguments)
    return (time.process_time() - began) * 1000


def spread(times):
    return f"p50 {statistics.median(times):.1f} ms, p95 {statistics.quantiles(times, n=20)[-1]:.1f} ms"


def cpu_seconds():
    """Of this process and all that descend from it, the database among them. It needs Linux."""
    parents, ticks = {}, {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(") ")[2].split()
            parents[int(path.parent.name)] = int(fields[1])
            ticks[int(path.parent.name)] = sum(map(int, fields[11:15]))
    ours = {os.getpid()}
    while more := {pid for pid, parent in parents.items() if parent in ours} - ours:
        ours |= more
    return sum(ticks[pid] for pid in ours) / os.sysconf("SC_CLK_TCK")


def turns(number, count):
    """A client's user, and in each turn the process to add through, its message, and its query for the other."""
    chance = random.Random(number)
    for turn in range(count):
        message = {"id": f"{number}-{turn}", "content": sentence(chance, turn), "conversation": str(number)}
        query = {"query": f"How did {chance.choice(_TOPICS)} go?", "conversation": str(number)}
        yield f"user-{number // 2}", (turn + number) % 2, message, query


def over_http(store, options, running):
    """Gives the function that runs all clients, and returns the times of their adds and contexts."""
    key, arguments = new_key(store), ("--embedder", options.embedder)
    if options.workers:
        urls = [running.enter_context(as_a_process(store, *arguments, "--workers", "2", stderr=None)).url] * 2
    else:
        urls = [running.enter_context(as_a_process(store, *arguments, stderr=None)).url for _ in range(2)]

    def warm(url):
        with closing(Client(url, key)) as client:
            client.call("POST", "/v1/messages?user=warm", {"content": "Load the model."})
            client.call("POST", "/v1/context?user=warm", {"query": "model"})
            return len(re.findall(rb'requests_total.*"/v1/context"', client.open("GET", "/metrics").read()))

    # Until every process has loaded its models.
    wait_until(lambda: min(map(warm, urls)) == 1 + options.workers, seconds=120)

    def run(number):
        with closing(Client(urls[0], key)) as one, closing(Client(urls[1], key)) as other:
            return [
                (
                    milliseconds((one, other)[side].call, "POST", f"/v1/messages?user={user}", message),
                    milliseconds((other, one)[side].call, "POST", f"/v1/context?user={user}", query),
                )
                for user, side, message, query in turns(number, options.turns)
            ]

    pool = running.enter_context(ThreadPoolExecutor(options.clients))
    return lambda: [pair for pairs in pool.map(run, range(options.clients)) for pair in pairs]


def library_process(store, options, side, pipe):
    """It makes the calls that one of the servers gets, and like it, does background work."""
    logging.disable(logging.WARNING)  # A context often meets the other client's message before its vector.
    with Memory(store, embedder=options.embedder) as memory, ThreadPoolExecutor(options.clients // 2) as pool:
        memory.user("warm").add("Load the model.")
        memory.user("warm").context("model")
        stop = threading.Event()
        worker = threading.Thread(target=background.work_until, args=(stop, runtime_of(memory)))
        worker.start()

        def run(number):
            return [
                (milliseconds(memory.user(user).add, **message), milliseconds(memory.user(user).context, **query))
                for user, _, message, query in turns(number, options.turns)
            ]

        pipe.send("ready")
        pipe.recv()
        pipe.send([pair for pairs in pool.map(run, range(side, options.clients, 2)) for pair in pairs])
        pipe.recv()
        stop.set()
        worker.join()


def in_the_library(store, options, running):
    spawn, pipes = multiprocessing.get_context("spawn"), []
    for side in range(2):
        ours, its = spawn.Pipe()
        (process := spawn.Process(target=library_process, args=(store, options, side, its))).start()
        running.callback(process.join)
        running.callback(ours.send, "end")
        ours.recv()
        pipes.append(ours)

    def run():
        for pipe in pipes:
            pipe.send("go")
        return [pair for pipe in pipes for pair in pipe.recv()]

    return run


def clients(options, _):
    """Each client adds and then asks for context, over HTTP through different servers. Two clients share each user."""
    print(f"{options.clients} clients, {options.turns} turns each, two processes, embedder {options.embedder}")
    results = []
    with Postgres() as postgres:
        for way in (in_the_library, over_http):
            with ExitStack() as running:
                run = way(store := postgres.fresh_database(), options, running)
                began, cpu = time.monotonic(), cpu_seconds()
                adds, contexts = zip(*run(), strict=True)
                rate, cost = 2 * len(adds) / (time.monotonic() - began), (cpu_seconds() - cpu) / (2 * len(adds))
            with Memory(store, embedder=None) as memory:
                users = (memory.user(id) for id in memory.users(limit=10_000) if id != "warm")
                found = [message.id for user in users for message in user.history()]
            print(f"  {way.__name__}: {rate:.0f} calls a second, and {cost * 1000:.1f} ms of CPU for each")
            lost, doubled = len(adds) - len(set(found)), len(found) - len(set(found))
            print(f"    {len(adds):,} messages: {lost} lost, {doubled} doubled")
            print(f"    add: {spread(adds)}; context: {spread(contexts)}")
            results.append((rate, cost))
    (library_rate, library_cost), (rate, cost) = results
    print(f"  HTTP reaches {rate / library_rate:.0%} of the library's rate, and by CPU time {library_cost / cost:.0%}")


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
    """What the web app and Flowise's viewer ask for, of users with a few messages on any of 60 days."""
    chance, start = random.Random(3), datetime(2024, 1, 1, tzinfo=UTC)
    sizes = {"few": options.users // 10, "many": options.users}
    paths = (
        "/v1/conversations?limit=50&flow={}",
        "/v1/stats?flow={}",
        "/v1/stats?since=2024-01-20T00:00:00&until=2024-02-19T00:00:00&flow={}",
        "/api/v1/chatmessage/{}?chatId=chat-7",
    )
    with Memory(folder / "large.db", embedder=None, extractor=SentenceExtractor()) as memory:
        key = Keys(memory).create()[1]
        with on_a_thread(memory) as url, closing(Client(url, key)) as client:
            for name, size in sizes.items():
                people = memory.scoped(client.call("PUT", f"/v1/flows/{name}", {})["namespace"])
                for number in range(size):
                    days = (start + timedelta(days=chance.uniform(0, 60)) for _ in range(int(chance.paretovariate(2))))
                    said = [{"content": sentence(chance, 3), "at": at, "conversation": f"chat-{number}"} for at in days]
                    people.user(f"user-{number}").add_many(said, defer=True)
                client.close()  # The server has dropped it meanwhile. The next call connects again.
                cpu = cpu_milliseconds(client.call, "GET", f"/v1/stats?flow={name}")
                print(f"{size:,} users whom no worker has counted: the first request takes {cpu:,.0f} ms of CPU")
            print(f"Then, with {sizes['few']:,} and {sizes['many']:,} users (SQLite, ms of CPU, medians of 9 in turn)")
            for path in paths:
                pairs = [[cpu_milliseconds(client.call, "GET", path.format(name)) for name in sizes] for _ in range(9)]
                few, many = map(statistics.median, zip(*pairs, strict=True))
                print(f"  {path.format('FLOW')}: {few:.1f} and {many:.1f}")


def main():
    parts = {part.__name__: part for part in (clients, overhead, streams, browsing)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(parts)}. Default: all.")
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--turns", type=int, default=8, help="Of each client: an add and a context.")
    parser.add_argument("--workers", action="store_true", help="For `clients`: one server with two processes.")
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
