"""The manual's ways to back up, each taken from under a server that is being written to."""

import itertools
import shutil
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from erstwhile import Memory
from erstwhile.testing import SentenceExtractor
from tests.services.fixtures import shared
from tests.services.processes import HOST, free_port, wait_until
from tests.services.programs import program
from tests.services.servers import PASSWORD, Redis

BATCH = 40  # More than one commit holds.


def run(name, *arguments):
    subprocess.run([program(name), *map(str, arguments)], check=True, capture_output=True)


class BySQLite:
    def __init__(self, folder):
        self.store, self._file = folder / "memory.db", folder / "backup.db"

    def back_up(self):
        with closing(sqlite3.connect(self.store)) as db:
            db.execute("VACUUM INTO ?", [str(self._file)])

    @contextmanager
    def restored(self):
        yield self._file


class ByPostgres:
    def __init__(self, folder):
        self.store, self._file = shared("postgres").fresh_database(), folder / "backup.dump"

    def back_up(self):
        run("pg_dump", "--format", "custom", "--table", "erstwhile_rows", "--file", self._file, self.store)

    @contextmanager
    def restored(self):
        url = shared("postgres").fresh_database()
        run("pg_restore", "--no-owner", "--dbname", url, self._file)
        yield url


class RedisOnSnapshot(Redis):
    def __init__(self, snapshot):
        super().__init__()
        self._snapshot = snapshot

    def launch(self):
        shutil.copy(self._snapshot, self.folder)
        self.port = free_port()
        options = ["--bind", HOST, "--port", self.port, "--requirepass", PASSWORD, "--appendonly", "no"]
        self.run([program("redis-server"), *options], self.port).wait()
        self.url = self.address("")


class ByRedis:
    def __init__(self, folder):
        self.store, self._file = shared("redis").fresh_url(), folder / "dump.rdb"
        with shared("redis").client() as client:
            client.config_set("repl-diskless-sync-delay", 0)  # Or it waits 5 s for more replicas.

    def back_up(self):
        run("redis-cli", "-u", shared("redis").url.replace("//:", "//default:"), "--rdb", self._file)

    @contextmanager
    def restored(self):
        with RedisOnSnapshot(self._file) as server:
            yield f"{server.url}?{self.store.partition('?')[2]}"


@contextmanager
def being_written_to(store):
    """Gives the list of the batches that have been acknowledged so far."""
    done, stop = [], threading.Event()

    def write(user):
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            user.add_many([{"content": str(number * BATCH + n)} for n in range(BATCH)], defer=True)
            done.append(number)

    with Memory(store, embedder=None, extractor=SentenceExtractor()) as memory, ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write, memory.user("busy"))
        try:
            wait_until(lambda: done or writing.done())
            yield done
        finally:
            stop.set()
        writing.result()


@pytest.mark.parametrize("way", [BySQLite, ByPostgres, ByRedis])
def test_a_backup_of_a_running_server_restores_all_that_was_acknowledged(way, serve, tmp_path):
    backup = way(tmp_path)
    api = serve(backup.store)
    admin = api.using(key := api.new_key())
    admin.flow("shop")
    admin.call("POST", "/v1/facts", {"text": "I keep bees."}, user="bob")
    admin.add("ann", "Hello.")
    admin.call("DELETE", "/v1/user", user="ann")
    paths = ("/v1/flows", "/v1/keys", "/v1/audit")
    before = [admin.items(path) for path in paths], admin.items("/v1/facts", user="bob")

    with being_written_to(backup.store) as batches:
        acknowledged = len(batches) * BATCH
        backup.back_up()

    with backup.restored() as store:
        api = serve(store)
        admin, busy = api.using(key), api.memory.user("busy")
        assert api.get("/v1/users").status_code == 401
        assert ([admin.items(path) for path in paths], admin.items("/v1/facts", user="bob")) == before
        assert sorted(admin.items("/v1/users")) == ["bob", "busy"]
        texts = [message.content for message in busy.history()]
        assert (texts, len(texts) % BATCH) == ([str(n) for n in range(max(len(texts), acknowledged))], 0)
        admin.add("bob", "Back again.")
        assert admin.call("DELETE", "/v1/user", user="bob")["messages"] == 1
