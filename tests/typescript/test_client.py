"""Runs the tests in web/client/test against a real server, and installs the package as a user would."""

import json
import os
import shutil
import subprocess
import threading
from importlib.metadata import version
from pathlib import Path

import pytest

from erstwhile import Memory, OpenAIChat
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor
from tests.integrations.long_chat import PAST, QUESTIONS, REPLIES, SIZES, check_long_chat
from tests.server.running import on_a_thread
from tests.services.fake_openai import Answer, FakeOpenAI, tool_call

ROOT = Path(__file__).parents[2]
KEY = "an-admin-key-for-these-tests-alone"

pytestmark = [
    pytest.mark.skipif(not shutil.which("npm"), reason="Node.js is not installed."),
    pytest.mark.xdist_group("typescript"),
]


def words(message):
    content = message["content"] or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def respond(request):
    question = words(next(m for m in reversed(request.messages) if m["role"] == "user")).rpartition("\n")[2]
    if question.startswith("Weather") and request.messages[-1]["role"] == "user":
        return Answer(tool_calls=[tool_call("weather", {"city": "Oslo"})])
    return {
        "Weather, then fail": Answer("Overloaded", status=500),
        "Break off": Answer("I was about to", cut_after=2, cut_cleanly=True),
        "Hold on": Answer("One moment please", hold=threading.Event()),
        **dict(zip(QUESTIONS, REPLIES, strict=True)),
    }.get(question, "Noted, thanks.")


@pytest.fixture(scope="module")
def llm():
    with FakeOpenAI() as fake:
        fake.respond = respond
        yield fake


@pytest.fixture(scope="module")
def run(llm):
    model = OpenAIChat(llm.url, "house-model", retries=0)
    with (
        Memory(InMemoryStore(), embedder=None, llm=model, extractor=SentenceExtractor()) as memory,
        on_a_thread(memory, admin_key=KEY) as url,
    ):
        chat = json.dumps({"past": PAST, "questions": QUESTIONS, "sizes": SIZES})
        given = {"URL": url, "KEY": KEY, "LLM": llm.url, "CHAT": chat}
        env = os.environ | {f"ERSTWHILE_TEST_{name}": value for name, value in given.items()}

        def run(*command, cwd=ROOT / "web"):
            result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
            assert result.returncode == 0, result.stdout + result.stderr
            return result.stdout

        yield run


def test_the_client(run):
    run("node", "--test-reporter=spec", "client/test/client.test.mjs")


def test_the_middleware_with_the_real_ai_sdk(run, llm):
    if not (ROOT / "web/node_modules/ai").exists():
        run("npm", "ci")

    run("node", "--test-reporter=spec", "client/test/ai.test.mjs")

    long = [request.messages for request in llm.requests if request.body["model"] == "long"]
    check_long_chat(["\n".join(map(words, prompt)) for prompt in long])


def test_the_package_installs_from_the_repository_and_needs_nothing_else(run, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    run("npm", "install", "--install-links", "--offline", "--no-audit", "--no-update-notifier", ROOT, cwd=tmp_path)
    program = """
        import { Erstwhile } from "erstwhile";
        import { erstwhileMiddleware } from "erstwhile/ai";
        const { ERSTWHILE_TEST_URL: url, ERSTWHILE_TEST_KEY: key } = process.env;
        const user = new Erstwhile({ url, key }).user("ada");
        erstwhileMiddleware(user);
        console.log((await user.add({ content: "Installed." })).items[0].content);
    """

    assert run("node", "--input-type=module", "--eval", program, cwd=tmp_path) == "Installed.\n"
    installed = tmp_path / "node_modules/erstwhile"
    assert (installed / "web/client/api.d.ts").exists()
    assert json.loads((installed / "package.json").read_text())["version"] == version("erstwhile")
