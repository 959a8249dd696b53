"""A real `llama-server` with SmolLM2-360M-Instruct (Apache-2.0), for testing the protocol rather than the answers.

The first run downloads the model (720 MB) and keeps an 8-bit copy (390 MB) in the user's cache folder.
"""

import atexit
import os
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import httpx
import huggingface_hub
import platformdirs
import pytest

from tests.services.processes import HOST, Server, free_port
from tests.services.programs import program

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
CONTEXT_TOKENS = 4096


def model_file():
    target = platformdirs.user_cache_path("erstwhile-test") / f"{MODEL.partition('/')[2]}-Q8_0.gguf"
    if target.exists():
        return target
    pytest.importorskip("gguf", reason="the gguf package, which converts the test LLM, is not installed")
    from tests.services.gguf_conversion import convert

    try:
        checkpoint = huggingface_hub.snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    except Exception as error:  # noqa: BLE001 - each release of the hub's client has other errors
        pytest.skip(f"{MODEL} can't be downloaded ({type(error).__name__})")
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_suffix(f".{os.getpid()}.partial")
    try:
        convert(Path(checkpoint), partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return target


class Llama(Server):
    def launch(self):
        command, port = [program("llama-server"), "--model", model_file()], free_port()
        self.url = f"http://{HOST}:{port}/v1"
        # Its threads wait for each other by spinning, so on a busy machine one is faster than several.
        threads = max(1, (os.cpu_count() or 1) // 2)
        options = ["--host", HOST, "--port", port, "--ctx-size", CONTEXT_TOKENS, "--parallel", 1, "--threads", threads]
        self.run([*command, *options, "--no-webui"], port).wait()

    def ready(self):
        return httpx.get(self.url.removesuffix("/v1") + "/health", trust_env=False).is_success


_running = ExitStack()
atexit.register(_running.close)


@cache
def _shared():
    return _running.enter_context(Llama())


@pytest.fixture(scope="session")
def llama_url():
    """The server's base URL. One server is started, however many modules import this fixture."""
    return _shared().url
