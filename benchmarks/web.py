"""How quick the web app's conversations page is with much data, in Chromium against a real server on SQLite.

    python -m benchmarks.web --conversations 10000 --messages 100000

There are three namespaces: one person with all the conversations, as many people with one conversation each, and one
conversation with all the messages. A time runs from the navigation or click until the result is on the page. The
first run meets a server that has just started; the median is of the runs after it.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from erstwhile import Memory
from erstwhile._journal.census import counting
from erstwhile._runtime import runtime_of
from tests.web import harness

_SUBJECTS = ("The flight", "The invoice", "The doctor", "The meeting", "The recipe", "The concert", "The lease")
_REMARKS = ("needs another week", "went better than expected", "costs too much", "is late again", "was awful")
_START = datetime(2024, 1, 1, tzinfo=UTC)
_BATCH = 5000
_ROUND_SECONDS = 3


def fill(store, conversations, messages):
    """No page that is timed shows facts, and reading them would take far longer than the rest. So they are deferred."""
    choose = random.Random(0).choice

    def said(number, conversation):
        return {
            "id": f"m{number}",
            "content": f"{choose(_SUBJECTS)} {choose(_REMARKS)}, and **note {number}** has the rest of the details.",
            "role": ("user", "assistant")[number % 2],
            "conversation": conversation,
            "at": _START + timedelta(minutes=10 * number),
        }

    with Memory(store, embedder=None, llm=None) as memory:
        for namespace, rows in (
            ("one", [said(number, f"chat {number // 2}") for number in range(2 * conversations)]),
            ("long", [said(number, "long") for number in range(messages)]),
        ):
            for start in range(0, len(rows), _BATCH):
                memory.scoped(namespace).user("ada").add_many(rows[start : start + _BATCH], defer=True)
        people = memory.scoped("many")
        for number in range(conversations):
            turns = [said(2 * number + turn, f"chat {number}") for turn in (0, 1)]
            people.user(f"user {number}").add_many(turns, defer=True)
        counting.catch_up(runtime_of(people).journal)  # As a server's worker would have.


def list_steps(page, url, namespace, conversations):
    def rows(count):
        page.wait_for_function(f"() => document.querySelectorAll('.result').length >= {count}")

    page.goto(f"{url}/#/conversations?namespace={namespace}")
    rows(1)
    yield "load the app and the list"
    page.locator(".result").first.click()
    page.wait_for_selector(".message")
    yield "open a conversation"
    page.evaluate("document.querySelector('.results').scrollTo(0, 1e9)")
    rows(41)
    yield "scroll to the next page"
    day = (_START + timedelta(minutes=10 * conversations)).date()
    page.goto(f"{url}/#/conversations?namespace={namespace}&from={day}&to={day}")
    page.wait_for_selector(f".result >> text=/^{day.day} {day:%b}/")
    yield "filter to a day halfway back"
    page.goto(f"{url}/#/insights?namespace={namespace}")
    page.wait_for_selector(".columns")
    yield "draw the charts"
    page.goto(f"{url}/#/conversations?namespace={namespace}&q=invoice")
    page.wait_for_selector(".result mark")
    yield "search, until the first hits"
    # A search of many people goes on in rounds. The one under way must not slow the next run.
    page.goto("about:blank")
    time.sleep(_ROUND_SECONDS)


def long_steps(page, url, messages):
    def shown(number):
        page.wait_for_selector(f".message strong:text-is('note {number}')", state="attached")

    base = f"{url}/#/conversations?namespace=long&user=ada"
    page.goto(f"{base}&conversation=long")
    shown(messages - 1)
    yield "load the app and the end"
    page.click("button:text-is('Earlier messages')")
    shown(messages - 100)
    yield "show earlier messages"
    page.click("button:text-is('Go to the start')")
    shown(0)
    yield "go to the start"
    page.goto(f"{base}&message=m{messages // 2}")
    shown(messages // 2)
    yield "follow a link to the middle"
    page.goto(f"{base}&q=invoice+{messages // 3}")
    page.wait_for_selector(".result mark")
    yield "search"


def measure(browser, title, steps, runs):
    times = {}
    for _ in range(1 + runs):
        with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
            context.set_default_timeout(300_000)
            page = context.new_page()
            started = time.perf_counter()
            for step in steps(page):
                times.setdefault(step, []).append(1000 * (time.perf_counter() - started))
                started = time.perf_counter()
    print(f"\n{title:<48}{'first':>8}{'median':>8}  (ms)")
    for step, (first, *later) in times.items():
        print(f"  {step:<46}{first:8,.0f}{statistics.median(later):8,.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--conversations", type=int, default=10_000)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--store", type=Path, help="Keep the data in this file, and use it again if it exists.")
    options = parser.parse_args()
    many, long = options.conversations, options.messages
    with tempfile.TemporaryDirectory() as scratch:
        store = options.store or Path(scratch, "web.db")
        if not store.exists():
            fill(store, many, long)
        with harness.serve(store, "--no-worker") as server, harness.chromium() as browser:
            scenes = {
                f"{many:,} conversations of one person": lambda page: list_steps(page, server.url, "one", many),
                f"{many:,} people with one each": lambda page: list_steps(page, server.url, "many", many),
                f"One conversation of {long:,} messages": lambda page: long_steps(page, server.url, long),
            }
            for title, steps in scenes.items():
                measure(browser, title, steps, options.runs)
    print(f"\n{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
