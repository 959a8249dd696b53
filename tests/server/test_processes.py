"""`serve --workers`: several processes that behave as one server."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.server.running import Api, as_a_process
from tests.services.fake_openai import Answer
from tests.services.processes import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds the server's processes in /proc")


def samples(api, name):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return [one for family in families for one in family.samples if one.name == f"erstwhile_{name}"]


def connected_to(process, url, opened):
    """A client whose one connection leads to that process: the one whose open request is the scrape itself."""
    found = []

    def connect():
        found.append(api := opened.enter_context(Api(url)))
        return [one.labels["process"] for one in samples(api, "open_requests") if one.value] == [process]

    wait_until(connect, seconds=90)
    return found[-1]


def further_process(server):
    listed = " ".join(path.read_text() for path in Path(f"/proc/{server.pid}/task").glob("*/children"))
    (pid,) = [pid for pid in listed.split() if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    return int(pid)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


def test_processes_share_limits_the_stop_button_and_metrics_and_end_together(tmp_path, fake_openai):
    arguments = (tmp_path / "m.db", "--embedder", "none", "--namespace", "shop", "--no-worker", "--workers", "2")
    with as_a_process(*arguments, env={"ERSTWHILE_LLM_URL": fake_openai.url}) as server, ExitStack() as opened:
        first, second = (connected_to(number, server.url, opened) for number in "01")

        second.call("PUT", "/v1/block", {"text": "Keeps bees."}, user="bob", name="human")
        assert first.items("/v1/users", namespace="shop") == ["bob"]

        first.flow(access={"rate_limit": {"requests": 2, "seconds": 600}})
        body = {"question": "Hi", "chatId": "c", "streaming": True}
        for streaming, stopping in ((first, second), (second, first)):
            fake_openai.script(Answer("word " * 900, piece_delay=0.1))
            with streaming.stream("POST", "/api/v1/prediction/f", json=body) as response:
                lines = response.iter_lines()
                assert any("token" in line for line in lines)
                stopping.call("PUT", "/api/v1/chatmessage/abort/f/c")
                assert any('"abort"' in line for line in list(lines))
        assert [api.post("/api/v1/prediction/f", json=body).status_code for api in (first, second)] == [429, 429]

        for api in (first, second):
            stopped = [one for one in samples(api, "requests_total") if "abort" in one.labels["route"]]
            assert sorted((one.labels["process"], one.value) for one in stopped) == [("0", 1), ("1", 1)]
            assert len(samples(api, "backlog_users")) <= 1

        os.kill(further_process(server), signal.SIGKILL)
        assert connected_to("1", server.url, opened).items("/v1/users") == ["bob"]

        replacement = further_process(server)
        server.terminate()
        assert server.wait(60) == 0
        assert has_ended(replacement)
        assert server.stderr.read() == "Warning: Process 1 ended with the code -9, and will be started again.\n"


def test_no_process_outlives_a_first_that_is_killed(tmp_path):
    with as_a_process(tmp_path / "m.db", "--embedder", "none", "--no-worker", "--workers", "2") as server:
        with ExitStack() as opened:
            connected_to("1", server.url, opened)
        other = further_process(server)

        server.kill()

        wait_until(lambda: has_ended(other), seconds=60)
        with pytest.raises(httpx.ConnectError), Api(server.url) as api:
            api.get("/healthz")


def test_a_store_in_memory_is_refused():
    command = [sys.executable, "-m", "erstwhile", "serve", "--store", "memory://", "--port", "0", "--workers", "2"]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)

    assert (done.returncode, "can't share a store in memory" in done.stderr) == (1, True)
