"""Runs a server's processes on loopback, in a folder of their own."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

HOST = "127.0.0.1"
_names = itertools.count()
# Below the range that the kernel gives to clients, which could take a port while its server is down.
_ports = itertools.count(os.getpid() * 211)


def free_port():
    while True:
        port = 12_000 + next(_ports) % 20_000
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        return port


def fresh_name():
    return f"t{os.getpid()}_{next(_names)}"


def wait_until(ready, *, seconds=60, what="the server"):
    """Call `ready` until it gives something true. Its errors count as "not yet"."""
    deadline, last = time.monotonic() + seconds, None
    while time.monotonic() < deadline:
        try:
            if result := ready():
                return result
        except Exception as error:  # noqa: BLE001
            last = error
        time.sleep(0.05)
    raise TimeoutError(f"Waited {seconds} s for {what}: {last}")


class Process:
    def __init__(self, folder, command, port, *, stop_signal=signal.SIGKILL, **options):
        self.command, self.port = [str(part) for part in command], port
        self._folder, self._options, self._stop_signal = folder, options, stop_signal
        self._log = folder / f"{port}.log"
        self._child = None

    def start(self):
        with self._log.open("ab") as log:
            self._child = subprocess.Popen(
                self.command, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )
        return self

    def wait(self):
        """Until it listens. A start that fails is tried again: a killed server's children may still be leaving."""
        for _ in range(10):
            wait_until(lambda: self._child.poll() is not None or self._listening())
            if self._child.poll() is None:
                return self
            time.sleep(0.3)
            self.start()
        raise RuntimeError(f"{self.command[0]} did not start:\n{self._log.read_text()[-2000:]}")

    def _listening(self):
        socket.create_connection((HOST, self.port), timeout=1).close()
        return True

    def send(self, number):
        self._child.send_signal(number)

    def end(self, number=None):
        self.send(signal.SIGCONT)
        self.send(number or self._stop_signal)
        self._child.wait()


class Server:
    """Use as a context manager. `url` is its address, and `fresh_url()` names an empty store on it."""

    url: str

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="erstwhile-test-"))
        self.processes = []
        with ExitStack() as cleanup:
            cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self._cleanup = cleanup
            self.launch()
            wait_until(self.ready, what=type(self).__name__)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *error):
        self._cleanup.close()

    def launch(self):
        raise NotImplementedError

    def ready(self):
        return True

    def run(self, command, port, **options):
        process = Process(self.folder, command, port, **options).start()
        self._cleanup.callback(process.end)
        self.processes.append(process)
        return process

    def fresh_url(self):
        return with_options(self.url, prefix=fresh_name())

    def discard(self, url):
        """Free what a test left at a `fresh_url`, on servers that would slow down otherwise."""

    def kill(self):
        for process in self.processes:
            process.end(signal.SIGKILL)

    def restart(self):
        for process in self.processes:
            process.start()
        for process in self.processes:
            process.wait()
        wait_until(self.ready, what=type(self).__name__)


def with_options(url, **options):
    return url + ("&" if "?" in url else "?") + "&".join(f"{name}={value}" for name, value in options.items())
