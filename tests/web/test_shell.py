import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.web import harness
from tests.web.story import STORY, assert_markup_stayed_text

ADMIN_KEY = "an-admin-key-that-is-long-enough-for-a-test"
PAGES = ("Chat", "Memory", "Spaces", "Conversations", "Insights", "Flows", "Import")


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with harness.serve(tmp_path_factory.mktemp("locked") / "memory.db", admin_key=ADMIN_KEY) as served:
        served.call("POST", "messages", {"messages": STORY}, user="ada")
        served.call("POST", "messages", {"content": "I live in Bergen."}, user="bo")
        yield served


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def open_page(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page.get_by_role("status", name="Loading")).to_have_count(0)


def test_with_keys_on_it_asks_for_one_and_forgets_it_on_signing_out(locked, page):
    page.goto(f"{locked.url}/#/memory?user=ada")
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown")

    sign_in(page, ADMIN_KEY)
    expect(page.get_by_role("article", name="Lives in Lisbon")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert ADMIN_KEY not in page.evaluate("JSON.stringify([sessionStorage, localStorage, document.cookie])")


@pytest.mark.parametrize("scope", [{"scope": "user", "user": "bo"}, {"scope": "namespace"}], ids=["user", "namespace"])
def test_a_narrow_key_sees_its_part_until_it_is_revoked(locked, page, windows, scope):
    key = locked.call("POST", "keys", scope | {"namespace": "default"})
    page.goto(locked.url)
    sign_in(page, key["key"])
    for name in PAGES:
        open_page(page, name)
        expect(page.get_by_role("button", name="New flow")).to_have_count(0)
    open_page(page, "Conversations")
    expect(page.locator(".result")).to_have_count(1 if "user" in scope else 6)
    assert windows.unexpected() == []

    locked.call("DELETE", f"keys/{key['id']}")
    windows.expect_error("401")
    page.locator(".result").first.click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_keys_are_made_used_in_snippets_audited_and_revoked(tmp_path, page, windows):
    def make(name):
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_role("button", name="Create").click()
        secret = page.get_by_role("group", name="The key").text_content()
        page.get_by_role("button", name="Done").click()
        return secret

    with harness.serve(tmp_path / "memory.db") as served:
        page.goto(f"{served.url}/#/keys")
        page.get_by_role("button", name="New key").click()
        make("Owner")
        expect(page.get_by_role("link", name="Signed in with Owner")).to_be_visible()
        page.get_by_role("button", name="New key").click()
        page.get_by_label("Read-only").check()
        page.get_by_label("It expires").select_option("After 30 days")
        me = page.request.get(f"{served.url}/v1/me", headers={"Authorization": f"Bearer {make('Reader')}"}).json()
        assert (me["scope"], me["read_only"], bool(me["expires_at"])) == ("namespace", True, True)

        page.goto(f"{served.url}/#/flows?edit=default")
        page.get_by_role("button", name="Use it").click()
        page.get_by_role("button", name="Make a key for this flow").click()
        for tab, runner in (("curl", ["sh", "-c"]), ("Python", [sys.executable, "-c"])):
            page.get_by_role("tab", name=tab).click()
            snippet = page.get_by_role("group", name="Snippet").text_content()
            assert (
                "quote memory" in subprocess.run([*runner, snippet], capture_output=True, text=True, check=True).stdout
            )

        page.goto(f"{served.url}/#/keys?tab=record")
        page.get_by_label("Key", exact=True).select_option("Flow default")
        expect(page.get_by_role("list", name="Audit record")).to_contain_text("for test-session")
        page.get_by_role("tab", name="Keys").click()
        page.get_by_role("listitem").filter(has_text="Owner").get_by_role("button", name="Revoke").click()
        expect(page.get_by_role("dialog")).to_contain_text("This is the last admin key")
        page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        harness.assert_plain_words(page)


def test_the_page_has_a_strict_content_security_policy(server, page):
    policy = page.goto(server.url).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|\*|https?:", policy)


def test_the_licences_of_the_bundled_libraries_are_served(server, page):
    libraries = json.loads((Path(__file__).parents[2] / "web/package.json").read_text())["dependencies"]
    page.goto(server.url)
    link = page.get_by_role("link", name="Licences").get_attribute("href")
    notices = page.request.get(f"{server.url}/{link}").text()
    assert [name for name in libraries if f"\n## {name} " not in notices] == []


def test_an_empty_memory_says_what_to_do(flow, page):
    page.goto(flow.url())
    for name, words in (("Memory", "Nobody is"), ("Conversations", "No conversations yet"), ("Insights", "Nothing to")):
        open_page(page, name)
        expect(page.get_by_role("heading", name=words)).to_be_visible()


def test_a_page_shows_that_it_loads_and_that_it_failed_and_then_recovers(told, page, windows):
    windows.expect_error("ERR_FAILED")
    held = []
    page.route("**/v1/facts?*", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/facts?*"):
        page.goto(told.url("memory", user="ada"))
    expect(page.get_by_role("status", name="Loading")).to_be_visible()

    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("server can’t be reached")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("article", name="Lives in Lisbon")).to_be_visible()


def test_the_theme_follows_the_system_until_it_is_switched(server, windows):
    page = windows.open(color_scheme="dark")
    page.goto(server.url)

    def is_dark():
        expect(page.get_by_role("navigation")).to_be_visible()
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

    assert is_dark()
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    assert not is_dark()


def test_every_page_fits_a_phone(told, windows):
    told.add("ada", [{"content": f"I love {'x' * 60}. {'y' * 300}", "conversation": "z" * 200}])
    told.call("PUT", "space/member", user="ada", space="s" * 100)
    page = windows.open(viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True)
    views = {
        told.url(user="ada"): ".suggestions button",
        told.url("memory", user="ada"): ".fact",
        told.url("memory", user="ada", tab="timeline"): "button.bar",
        told.url("memory", user="ada", tab="graph"): ".entity",
        told.url("memory", user="ada", tab="privacy"): ".check",
        told.url("memory", user="ada", tab="changes"): ".change",
        told.url("keys", tab="record"): ".rows",
        told.url("spaces", space="s" * 100, tab="members"): ".rows",
        told.url("conversations"): ".result",
        told.url("conversations", user="ada", conversation="z" * 200): ".message",
        told.url("insights"): ".bars",
        told.url("flows"): ".flow-list",
        told.url("flows", edit=told.id): ".node",
        told.url("import"): ".drop-zone",
    }
    for url, content in views.items():
        page.goto(url)
        expect(page.locator(content).first).to_be_visible()
        widths = page.evaluate("[document.documentElement, document.querySelector('main')].map(e => e.scrollWidth)")
        assert widths == [360, 360], url
        assert_markup_stayed_text(page)
        harness.assert_plain_words(page)
        assert all(
            0 <= (box := name.bounding_box())["x"] <= 360 - box["width"] for name in page.locator(".entity").all()
        )


def test_a_question_is_asked_and_explained_by_keyboard_alone(told, page):
    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reached {target}")

    page.goto(told.url(user="ada"))
    tab_to(page.get_by_role("button", name="Skip to the page"))
    tab_to(page.get_by_role("button", name="Where does my sister work?"))
    tab_to(page.get_by_role("button", name="Why this answer"))
    tab_to(page.get_by_role("log").get_by_role("link", name="Ines works at Novara Since"))
    expect(page.locator(".message.marked")).to_contain_text("Novara")
