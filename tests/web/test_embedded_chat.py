import base64
import hashlib
import re
import shutil
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.services.fake_openai import Answer
from tests.web.harness import say
from tests.web.story import MARKUP, assert_markup_stayed_text

WIDGET = "flowise-embed@3.1.6"
WIDGET_SHA512 = "xSrvBDiEvIIzRFsPBgmzG3SdfBeG4wBzdchdMurft5PQcdYO0HfB8cwGhn00fE5JOsdhVZXfJ3Fq6e/DgrW4ag=="


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", f"text/{'javascript' if self.path.endswith('.js') else 'html'}; charset=utf-8")
        if self.server.policy:
            self.send_header("Content-Security-Policy", self.server.policy)
        self.end_headers()
        self.wfile.write(self.server.files.get(self.path, "").encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    """Somebody's website, on another origin."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as host:
        host.files, host.policy, host.url = {}, None, f"http://127.0.0.1:{host.server_port}"
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


def publish(flow, site, *, access=None, **settings):
    flow.save(access={"public": True, "allowed_origins": [site.url]} | (access or {}), **settings)
    site.files["/"] = f'<!doctype html><script src="{flow.server.url}/embed.js" data-flow="{flow.id}"></script>'


def visit(page, site):
    page.goto(site.url)
    page.get_by_role("button", name="Open the chat").click()
    return page


def ask(page, text):
    say(page, text)
    expect(page.get_by_role("log")).to_have_attribute("aria-busy", "false")
    return page.locator(".turn").last


def test_the_snippet_gives_each_visitor_a_conversation_that_survives_a_reload(flow, site, windows, page):
    page.goto(flow.url("flows", edit=flow.id))
    page.get_by_role("checkbox", name="Public").check()
    page.get_by_label("Allowed sites").fill(site.url)
    page.get_by_label("Welcome message").fill("Welcome to the shop.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    page.get_by_role("button", name="Use it").click()
    page.get_by_role("tab", name="Embed").click()
    site.files["/"] = f"<!doctype html>{page.get_by_role('group', name='Snippet').text_content()}"
    site.policy = f"default-src 'none'; img-src 'self'; script-src {flow.server.url}; connect-src {flow.server.url}"

    one, other = visit(windows.open(), site), visit(windows.open(), site)
    expect(one.get_by_role("log")).to_have_text("Welcome to the shop.")
    ask(one, "I live in Tartu.")
    expect(visit(one, site).get_by_role("log")).to_contain_text("I live in Tartu.")
    expect(ask(one, "Where do I live?")).to_contain_text("Tartu")
    expect(ask(other, "Where do I live?")).not_to_contain_text("Tartu")

    one.get_by_role("button", name="New chat").click()
    one.get_by_role("button", name="Keep this chat").click()
    expect(one.get_by_role("log")).to_contain_text("I live in Tartu.")
    one.get_by_role("button", name="New chat").click()
    one.get_by_role("button", name="Start anew").click()
    expect(ask(one, "Where do I live?")).not_to_contain_text("Tartu")
    page.goto(flow.url("conversations"))
    page.get_by_label("Flow or namespace").select_option(label=f"{flow.id} (visitors)")
    expect(page.get_by_role("list", name="Conversations found").get_by_role("link")).to_have_count(3)


def test_an_erased_visitor_leaves_nothing_in_their_browser(flow, site, page):
    publish(flow, site, widget={"welcomeMessage": "Welcome."})
    ask(visit(page, site), "I live in Tartu.")
    assert "Tartu" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    (visitor,) = flow.items("users", visitors=True)
    flow.call("DELETE", "user", user=visitor, visitors=True)
    expect(visit(page, site).get_by_role("log")).to_have_text("Welcome.")


def test_earlier_messages_that_fail_to_load_are_reported_and_the_chat_goes_on(flow, site, page, windows):
    windows.expect_error("ERR_FAILED")
    publish(flow, site)
    ask(visit(page, site), "I live in Tartu.")
    page.route("**/public-history/*", lambda route: route.abort())

    expect(visit(page, site).get_by_role("alert")).to_contain_text("Earlier messages can’t be shown")
    expect(ask(page, "Where do I live?")).to_contain_text("Tartu")


def test_the_bubble_streams_markdown_and_keeps_markup_as_text(flow, site, page, fake_openai):
    rest = threading.Event()
    fake_openai.script(Answer(f"First {MARKUP}\n- one\n- two\n```\n<u>code</u>\n```", hold=rest))
    publish(flow, site, model={"url": fake_openai.url, "name": "fake"})
    say(visit(page, site), MARKUP)

    reply = page.locator(".turn").last
    expect(reply).to_have_text("First")
    rest.set()
    expect(page.get_by_role("log")).to_have_attribute("aria-busy", "false")
    visit(page, site)
    expect(reply.locator("pre")).to_have_text("<u>code</u>")
    expect(reply.locator("strong, li")).to_have_text(["strong words", "one", "two"])
    assert_markup_stayed_text(page)

    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Open the chat")).to_be_focused()


def test_a_visitor_stops_a_stalled_reply_and_reads_tables_links_and_plain_errors(flow, site, windows, fake_openai):
    windows.expect_error("400|401|502")
    rest, table = threading.Event(), "See https://example.com/a.\n\n| Size | Price |\n|---|---|\n| M | 12 |"
    fake_openai.respond = lambda asked: {"Stall": Answer("One moment", hold=rest), "Table": table}.get(
        asked.messages[-1]["content"], "{}"
    )
    publish(flow, site, model={"url": fake_openai.url, "name": "fake"})
    page = visit(windows.open(timezone_id="Pacific/Marquesas"), site)
    say(page, "Stall")
    expect(page.locator(".turn").last).to_have_text("One")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("textbox", name="Message")).to_have_value("Stall")

    reply = ask(page, "Table")
    expect(reply.locator("td")).to_have_text(["M", "12"])
    expect(reply.get_by_role("link")).to_have_attribute("href", "https://example.com/a")
    (visitor,) = flow.items("users", visitors=True)
    assert [found["at"][-6:] for found in flow.items("history", user=visitor, visitors=True)] == ["-09:30"] * 2
    rest.set()

    for broken in ({"model": {"url": fake_openai.url, "credential": "unset"}}, {"access": {"public": False}}):
        publish(flow, site, **broken)
        ask(page, "Hello")
        expect(page.get_by_role("alert")).to_have_text("The chat can’t be reached just now. Please try again later.")


def test_the_script_tag_sets_the_title_greeting_and_colours(flow, site, page):
    publish(flow, site, widget={"welcomeMessage": "The flow's own."})
    options = 'data-title="<u>Help</u>" data-welcome="Ask away." data-color="#5b21b6" data-theme="dark"'
    site.files["/"] = site.files["/"].replace("data-flow", f"{options} data-flow")
    panel = visit(page, site).get_by_role("dialog", name="<u>Help</u>")

    expect(page.get_by_role("log")).to_have_text("Ask away.")
    expect(panel).to_have_css("color-scheme", "dark")
    expect(page.get_by_role("button", name="Send")).to_have_css("background-color", "rgb(91, 33, 182)")
    assert_markup_stayed_text(page)


def test_a_refused_message_is_explained_and_given_back(flow, site, page, windows):
    windows.expect_error("429")
    publish(flow, site, access={"rate_limit": {"requests": 1, "seconds": 3600}})
    ask(visit(page, site), "One")
    ask(page, "Two")

    expect(page.get_by_role("alert")).to_contain_text(re.compile("too many", re.IGNORECASE))
    expect(page.get_by_role("textbox", name="Message")).to_have_value("Two")
    expect(page.locator(".turn.mine")).to_have_text(["One"])


def test_a_site_that_is_not_allowed_cannot_chat(flow, site, page, windows):
    windows.expect_error("CORS|ERR_FAILED|403")
    publish(flow, site, access={"allowed_origins": ["https://shop.example"]})
    ask(visit(page, site), "Hello")

    expect(page.get_by_role("alert")).to_be_visible()
    assert flow.items("users", visitors=True) == []


@pytest.fixture
def flowise_widget(tmp_path):
    """The published bundle. It is packed, not installed, since it needs none of the package's dependencies."""
    if not shutil.which("npm"):
        pytest.skip("npm is not on PATH")
    subprocess.run(
        ["npm", "pack", "--ignore-scripts", "--prefer-offline", "--silent", WIDGET], cwd=tmp_path, check=True
    )
    (package,) = tmp_path.glob("*.tgz")
    assert base64.b64encode(hashlib.sha512(package.read_bytes()).digest()).decode() == WIDGET_SHA512
    with tarfile.open(package) as archive:
        return archive.extractfile("package/dist/web.js").read().decode()


def test_flowises_own_widget_works(flow, site, page, windows, flowise_widget):
    publish(flow, site)
    site.files["/web.js"] = flowise_widget
    site.files["/"] = f"""<!doctype html><flowise-fullchatbot></flowise-fullchatbot><script type="module">
        import Chatbot from "/web.js";
        Chatbot.initFull({{ chatflowid: "{flow.id}", apiHost: "{flow.server.url}" }});
    </script>"""
    ours = (f"{site.url}/", f"{flow.server.url}/")
    page.context.route(lambda url: not url.startswith(ours), lambda route: route.abort())
    # The widget asks for a web font.
    windows.expect_error(r"fonts\.googleapis\.com")

    for turn, text in enumerate(("I live in Tartu.", "Where do I live?"), 1):
        with page.expect_response("**/chatflows-streaming/*"):
            page.goto(site.url)
        page.get_by_role("textbox").fill(text)
        with page.expect_response("**/prediction/*") as response:
            page.keyboard.press("Enter")
        assert response.value.headers["content-type"].startswith("text/event-stream")
        expect(page.get_by_test_id("host-bubble")).to_have_count(1 + turn)
        expect(page.get_by_role("textbox")).to_be_enabled()

    expect(page.get_by_test_id("host-bubble").last).to_contain_text("Tartu")
    assert [found["messages"] for found in flow.items("conversations", visitors=True)] == [4]
