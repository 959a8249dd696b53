"""A real `erstwhile serve`, Chromium to look at it with, and the steps that several pages share."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import httpx
from playwright.sync_api import sync_playwright

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Whatever a page asks for, nothing leaves this machine.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def chromium_path():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=_QUIET)
        yield browser
        browser.close()


def figure(page, name):
    return page.locator(f".figures dt:text-is('{name}') + dd")


def say(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")


def assert_plain_words(page):
    """Nothing on the page names a flag, a command, a call or a validator's path."""
    assert not re.findall(r"\s--[a-z]+|erstwhile [a-z]+|\w+\(\)|\w+\.\w+: Input|`", page.locator("body").inner_text())


def command(*arguments):
    return [sys.executable, "-c", "from erstwhile._cli import main; main()", *map(str, arguments)]


class Served:
    def __init__(self, url, client):
        self.url, self._client = url, client

    def call(self, method, path, body=None, **query):
        response = self._client.request(method, f"/v1/{path}", json=body, params=query)
        assert response.is_success, response.text
        return response.json() if response.content else None


@contextmanager
def serve(store, *options, admin_key=None):
    environment = os.environ | ({"ERSTWHILE_ADMIN_KEY": admin_key} if admin_key else {})
    arguments = command("serve", "--store", store, "--port", 0, "--embedder", "none", *options)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            announced = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())
            assert announced, "The server did not start."
            headers = {"Authorization": f"Bearer {admin_key}"} if admin_key else {}
            with httpx.Client(base_url=announced[0], headers=headers, timeout=120, trust_env=False) as client:
                client.get("/healthz")
                yield Served(announced[0], client)
        finally:
            process.terminate()
