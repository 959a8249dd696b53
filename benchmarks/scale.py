"""Several processes and many users on a sharded store: throughput, latency, spread, round trips and bytes.

    python -m benchmarks.scale --processes 4 --users 1000 --messages 5

It starts its own servers on loopback (see tests/services/install.sh). Messages are made up, about 130 characters
long, and every fourth states a fact. A hashing embedder gives vectors of the default model's size at almost no cost,
so the times are those of Erstwhile and the store, with no model but the one that reads facts.
"""

import argparse
import math
import multiprocessing
import os
import random
import statistics
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial

import pymongo.monitoring
import redis.connection

from erstwhile import Memory
from erstwhile._journal.census import counting
from erstwhile._ops import background
from erstwhile._runtime import runtime_of
from erstwhile.stores import InMemoryStore, copy_store, open_store
from erstwhile.testing import HashingEmbedder
from tests.services.fixtures import SERVERS

_TOPICS = ("the kiln", "the allotment", "the night train", "the choir", "that recipe", "the old bicycle", "the lease")
_REMARKS = (
    "needs another week",
    "went better than expected",
    "costs too much",
    "is late again",
    "was all anyone asked about",
)
_THINGS = ("olives", "chess", "rowing", "jazz", "pottery", "maps", "ferns", "kites", "opera", "cider", "trams")
_SIZED_MESSAGES, _FOLLOWED = 200, 20

counts = Counter()


class Counting:
    """Counts a store's calls, and what DynamoDB would charge for its commits."""

    def __init__(self, store):
        self._store = store
        self.partitions, self.scrub, self.check, self.close = store.partitions, store.scrub, store.check, store.close

    def get(self, partition, keys):
        counts["calls"] += 1
        return self._store.get(partition, keys)

    def scan(self, partition, start, stop, **options):
        counts["calls"] += 1
        return self._store.scan(partition, start, stop, **options)

    def commit(self, partition, writes, *, expect):
        sizes = [len(partition) + len(key) + len(value or b"") + 15 for key, value in writes.items()]
        counts.update(calls=1, commits=1, units=sum(2 * math.ceil(size / 1024) for size in sizes))
        self._store.commit(partition, writes, expect=expect)


class _MongoCommands(pymongo.monitoring.CommandListener):
    def started(self, event):
        counts["trips"] += 1

    def succeeded(self, event):
        pass

    failed = succeeded


def count_round_trips():
    pymongo.monitoring.register(_MongoCommands())
    send = redis.connection.AbstractConnection.send_packed_command

    def counted(*arguments, **options):
        counts["trips"] += 1
        return send(*arguments, **options)

    redis.connection.AbstractConnection.send_packed_command = counted


def message(chance, number):
    sentences = [f"Apparently {chance.choice(_TOPICS)} {chance.choice(_REMARKS)}." for _ in range(3)]
    if number % 4 == 0:
        sentences[0] = f"I like {chance.choice(_THINGS)}."
    return {
        "content": " ".join(sentences),
        "role": ("user", "assistant")[number % 2],
        "conversation": f"c{number // 20}",
    }


def remembering(store):
    return Memory(Counting(store), embedder=HashingEmbedder(384), llm=None)


def work(url, names, messages, barrier):
    """One process's share: for each kind of call, when it began and ended, each call's time, and the counts."""
    count_round_trips()
    chance = random.Random(names[0])
    with closing(open_store(url)) as store:
        memory = remembering(store)
        warming = memory.scoped("warming").user(names[0])
        warming.add(**message(chance, 0))
        warming.search("kiln")
        phases = {
            "first add": (range(1), lambda user, number: user.add(**message(chance, number))),
            "add": (range(1, messages), lambda user, number: user.add(**message(chance, number))),
            "history": (range(3), lambda user, _: user.history("c0", last=10)),
            "first search": (range(1), lambda user, _: user.search(chance.choice(_TOPICS))),
            "warm search": (range(3), lambda user, _: user.search(chance.choice(_TOPICS))),
        }
        results = {}
        for phase, (rounds, call) in phases.items():
            barrier.wait(600)
            counts.clear()
            began, times = time.time(), []
            for number in rounds:
                for name in names:
                    start = time.perf_counter()
                    call(memory.user(name), number)
                    times.append(time.perf_counter() - start)
            results[phase] = (began, time.time(), times, counts.copy())
        assert all(len(memory.user(name).history()) == messages for name in names[::10])
    return results


def load(url, options):
    names = [f"user{number}" for number in range(options.users)]
    spawn = multiprocessing.get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(options.processes, spawn) as pool:
        barrier = manager.Barrier(options.processes)
        shares = [names[first :: options.processes] for first in range(options.processes)]
        results = [
            job.result() for job in [pool.submit(work, url, share, options.messages, barrier) for share in shares]
        ]
    print("| Call | Calls a second | p50 ms | p95 ms | Store calls | Round trips |\n|---|---|---|---|---|---|")
    for phase in results[0]:
        began, ended, shares, counted = zip(*(result[phase] for result in results), strict=True)
        times, total = [seconds * 1000 for share in shares for seconds in share], sum(counted, Counter())
        cuts = statistics.quantiles(times, n=20)
        print(
            f"| {phase} | {len(times) / (max(ended) - min(began)):,.0f} | {cuts[9]:.1f} | {cuts[18]:.1f} "
            f"| {total['calls'] / len(times):.1f} | {total['trips'] / len(times):.1f} |"
        )


def spread(name, server):
    """How many partitions each shard holds."""
    held = []
    for port in server.ports if name == "redis_cluster" else server.shard_ports:
        with server.client(port) as node:
            held.append(
                node.dbsize() // 2 if name == "redis_cluster" else len(node.memory.erstwhile_rows.distinct("p"))
            )
    return held


def bytes_used(name, server):
    if name == "postgres":
        with server.client() as db:
            return db.execute("SELECT pg_database_size(current_database())").fetchone()[0]
    used = 0
    for port in server.ports if name == "redis_cluster" else server.shard_ports:
        with server.client(port) as node:
            if name == "redis_cluster":
                used += node.info("memory")["used_memory_dataset"]
            else:
                node.admin.command("fsync")
                sizes = node.memory.command("dbStats")
                used += sizes["dataSize"] + sizes["indexSize"]
    return used


def long_term_users(users):
    """A store of users who wrote one message at a time, as in a chat.

    Each of the last messages is followed by the worker and a count, as when messages come minutes apart.
    """
    store, chance, costs = InMemoryStore(), random.Random(0), defaultdict(Counter)
    memory = remembering(store)
    runtime, everyone = runtime_of(memory), [memory.user(f"user{number}") for number in range(users)]

    def add(number):
        for user in everyone:
            user.add(**message(chance, number))

    def measure(name, call):
        counts.clear()
        call()
        costs[name] += counts

    for number in range(_SIZED_MESSAGES - _FOLLOWED):
        add(number)
    memory.process_pending()
    background_work = {
        "the worker": lambda: background.process(runtime, wait=False),
        "a count": lambda: counting.catch_up(runtime.journal),
    }
    for number in range(_SIZED_MESSAGES - _FOLLOWED, _SIZED_MESSAGES):
        measure("the add", partial(add, number))
        for name, call in background_work.items():
            measure(name, call)
    memory.process_pending()
    copied, total = copy_store(store, InMemoryStore()), users * _SIZED_MESSAGES
    census = sum(len(store.scan(name, "", "~", limit=total)) for name in store.partitions() if "census/" in name)
    print(
        f"{users} users with {_SIZED_MESSAGES} messages each. For each message: {copied.rows / total:.1f} rows, of "
        f"which {census / total:.2f} count across users, and {copied.bytes / total:,.0f} bytes of keys and values."
    )
    for name, cost in costs.items():
        calls, commits, units = (cost[what] / (users * _FOLLOWED) for what in ("calls", "commits", "units"))
        print(f"  {name}: {calls:.1f} calls of the store, {commits:.1f} commits, {units:.0f} DynamoDB write units")
    return store


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    stores = ["redis_cluster", "mongodb_sharded", "postgres"]
    parser.add_argument("--stores", nargs="+", choices=stores, default=stores)
    parser.add_argument("--processes", type=int, default=4)
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--messages", type=int, default=5, help="for each user, at least 2")
    parser.add_argument("--sized-users", type=int, default=40, help="for the bytes and the costs of a message")
    parser.add_argument("--only", choices=["load", "bytes"])
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    sized = None if options.only == "load" else long_term_users(options.sized_users)
    for name in options.stores:
        print(
            f"\n## {name} ({os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} before the run)\n", flush=True
        )
        with SERVERS[name]() as server:
            if options.only != "bytes" and name != "postgres":
                load(server.url, options)
                print(f"\nPartitions on each shard: {spread(name, server)}")
            if sized:
                with closing(open_store(server.fresh_url())) as target:
                    target.check()
                    before = bytes_used(name, server)
                    copy_store(sized, target)
                used = (bytes_used(name, server) - before) / (options.sized_users * _SIZED_MESSAGES)
                print(f"The server holds {used:,.0f} bytes for each message, with its indexes.", flush=True)


if __name__ == "__main__":
    main()
