import re
import subprocess
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.services.processes import fresh_name
from tests.web import harness
from tests.web.story import STORY

PATIENCE_MS = 20_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Its default flow holds the example data. Tests that write use a flow of their own."""
    store = tmp_path_factory.mktemp("web") / "memory.db"
    subprocess.run(harness.command("demo", "--store", store, "--embedder", "none"), check=True, capture_output=True)
    with harness.serve(store) as served:
        yield served


# Not for the session: while Playwright runs, so does an event loop, and other tests can't start theirs.
@pytest.fixture(scope="module")
def browser():
    if not harness.chromium_path():
        pytest.skip("chromium is not on PATH")
    with harness.chromium() as launched:
        yield launched


class Windows:
    """Opens pages, and fails the test on any console error or request beyond this machine."""

    def __init__(self, browser):
        self._browser, self.contexts, self.problems, self._expected = browser, [], [], []

    def open(self, **options):
        context = self._browser.new_context(**{"viewport": {"width": 1400, "height": 900}} | options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", self._logged)
        context.on("weberror", lambda error: self.problems.append(f"uncaught: {error.error}"))
        context.on("request", self._requested)
        self.contexts.append(context)
        return context.new_page()

    def expect_error(self, pattern):
        """Chromium itself logs each failed request, so a test of a failure names it."""
        self._expected.append(pattern)

    def unexpected(self):
        return [text for text in self.problems if not any(re.search(pattern, text) for pattern in self._expected)]

    def _logged(self, message):
        if message.type == "error":
            self.problems.append(f"{message.text} ({message.location['url']})")

    def _requested(self, request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            self.problems.append(f"remote request: {request.url}")


@pytest.fixture
def windows(browser):
    opened = Windows(browser)
    yield opened
    problems = opened.unexpected()
    for context in opened.contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(windows):
    return windows.open()


class Flow:
    """A flow, and so a namespace, of one test's own."""

    def __init__(self, server):
        self.server, self.id = server, fresh_name()
        self.save()

    def save(self, **settings):
        return self.server.call("PUT", f"flows/{self.id}", settings)

    def saved(self):
        return self.server.call("GET", f"flows/{self.id}")

    def call(self, method, path, body=None, **query):
        return self.server.call(method, path, body, flow=self.id, **query)

    def items(self, path, **query):
        return self.call("GET", path, **query)["items"]

    def add(self, user, messages):
        return self.call("POST", "messages", {"messages": messages}, user=user)["items"]

    def url(self, page="", **params):
        return f"{self.server.url}/#/{page}?{urlencode({'flow': self.id} | params)}"


@pytest.fixture
def flow(server):
    return Flow(server)


@pytest.fixture
def told(flow):
    """A flow in which "ada" has told the story."""
    flow.add("ada", STORY)
    return flow
