"""Servers and writers that are killed under load."""

import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count, groupby
from pathlib import Path

import pytest

from erstwhile import Memory, Unavailable
from erstwhile.testing import SentenceExtractor
from tests.services import servers
from tests.services.fixtures import shared
from tests.services.processes import wait_until, with_options

ROOT = Path(__file__).parents[2]
TIMEOUT = 3
USERS = ["runa", "runa", "teo", "ada"]
DURABLE = {
    "postgres": servers.Postgres,
    "redis": lambda: servers.Redis(fsync="always"),
    "valkey": lambda: servers.Valkey(fsync="always"),
    "redis_cluster": lambda: servers.RedisCluster(fsync="always"),
    "mongodb": servers.MongoDB,
    "mongodb_sharded": servers.ShardedMongoDB,
    "mongodb_failover": servers.ReplicatedMongoDB,
}


def opened(url):
    """Facts are written too, but the model would spend most of the time on these texts."""
    return Memory(url, embedder=None, llm=None, extractor=SentenceExtractor())


def size_of(number):
    return 40 if number % 4 == 3 else 2  # Forty messages take several commits.


def batch(writer, number):
    names = (f"{writer} {number} {place}" for place in range(size_of(number)))
    return [{"content": name, "id": name} for name in names]


def stored_batches(user):
    """Each writer's batch numbers in stored order, having checked that every batch is whole and in one piece."""
    found = {}
    said = [tuple(map(int, message.text.split())) for message in user.history()]
    for (writer, number), messages in groupby(said, key=lambda message: message[:2]):
        assert [place for _, _, place in messages] == list(range(size_of(number)))
        found.setdefault(writer, []).append(number)
    assert sum(conversation.messages for conversation in user.conversations()) == len(said)
    return found


class Writer:
    """Even writers repeat a batch that failed, and odd ones give it up."""

    def __init__(self, name):
        self.name, self.acknowledged, self.failures = name, [], []

    def run(self, url, stop):
        with opened(url) as memory:
            number, start = 0, time.monotonic()
            # Resting as long as the last call took gives the user's other writer a turn, however slow the machine.
            while not stop.wait(min(time.monotonic() - start, 0.5)):
                start = time.monotonic()
                try:
                    memory.user(USERS[self.name]).add_many(batch(self.name, number))
                    self.acknowledged.append(number)
                    number += 1
                except Unavailable:
                    self.failures.append(time.monotonic() - start)
                    number += self.name % 2


@pytest.mark.parametrize("name", DURABLE)
def test_a_killed_server_loses_nothing_that_it_acknowledged(name):
    writers, stop = [Writer(name) for name in range(len(USERS))], threading.Event()
    with DURABLE[name]() as server, ThreadPoolExecutor(len(writers)) as threads, ExitStack() as ending:
        ending.callback(stop.set)
        running = [threads.submit(w.run, with_options(server.url, timeout=TIMEOUT), stop) for w in writers]

        def until_each_has_more(attribute, more):
            goals = [len(getattr(writer, attribute)) + more for writer in writers]
            wait_until(
                lambda: (
                    any(future.done() for future in running)
                    or all(len(getattr(writer, attribute)) >= goal for writer, goal in zip(writers, goals, strict=True))
                ),
                seconds=120,
                what=attribute,
            )

        until_each_has_more("acknowledged", 4)
        server.kill()
        while_down = [0]
        if name != "mongodb_failover":
            until_each_has_more("failures", 1)
            while_down += [writer.failures[-1] for writer in writers if writer.failures]
            server.restart()
        until_each_has_more("acknowledged", 4)
        stop.set()
        for future in running:
            future.result()
        # A commit in doubt is sent once more, and its batch is then taken back. The rest is slack for a busy machine.
        assert max(while_down) < 3 * TIMEOUT + 6
        with opened(server.url) as memory:
            for writer in writers:
                stored = stored_batches(memory.user(USERS[writer.name]))[writer.name]
                assert stored == sorted(set(stored))
                assert set(stored) >= set(writer.acknowledged)


def test_a_cluster_serves_the_other_users_while_one_node_is_down():
    with servers.RedisCluster(fsync="always") as server, opened(server.url) as memory:
        users = [memory.user(f"u{number}") for number in range(12)]
        for user in users:
            user.add("before")
        server.processes[0].end(signal.SIGKILL)  # The node that the URL names.
        served = 0
        for user in users:
            try:
                served += len(user.history())
            except Unavailable:
                continue
        assert 0 < served < len(users)
        server.processes[0].start().wait()
        wait_until(server.ready)
        assert [len(user.history()) for user in users] == [1] * len(users)


@pytest.mark.parametrize("name", ["sqlite", "postgres", "redis_cluster", "mongodb", "mongodb_sharded"])
def test_killed_writers_leave_whole_batches_and_block_nobody(name, tmp_path):
    url, chance = str(tmp_path / "memory.db") if name == "sqlite" else shared(name).fresh_url(), random.Random(6)
    acknowledged = {}
    with ExitStack() as cleanup:
        writers = []
        for writer in range(3):
            command = [sys.executable, "-m", "tests.stores.test_outages", url, str(writer)]
            writers.append(
                cleanup.enter_context(subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True))
            )
            cleanup.callback(writers[-1].kill)
        early = [[int(process.stdout.readline()) for _ in range(3)] for process in writers]
        for writer, process in enumerate(writers):
            time.sleep(chance.uniform(0, 0.2))
            assert process.poll() is None
            process.kill()
            acknowledged[writer] = early[writer] + [int(line) for line in process.stdout]
    with opened(url) as memory:
        memory.user("runa").add_many(batch(9, 0))
        stored = stored_batches(memory.user("runa"))
    for writer, numbers in acknowledged.items():
        assert stored[writer] in (numbers, [*numbers, len(numbers)])


if __name__ == "__main__":
    doomed = opened(sys.argv[1]).user("runa")
    for turn in count():
        began = time.monotonic()
        doomed.add_many(batch(sys.argv[2], turn))
        print(turn, flush=True)
        time.sleep(min(time.monotonic() - began, 0.5))
