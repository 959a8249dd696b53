import json
import subprocess
import sys

from playwright.sync_api import expect

from tests.services.processes import fresh_name
from tests.services.zep_stand_in import API_KEY, Zep
from tests.web.conftest import Flow
from tests.web.harness import assert_plain_words, say, serve
from tests.web.story import MARKUP, assert_markup_stayed_text


def edit(page, flow):
    page.goto(flow.url("flows", edit=flow.id))
    expect(page.locator(".react-flow__edge")).to_have_count(3)


def node(page, label):
    return page.locator(".node").filter(has=page.locator("strong").get_by_text(label, exact=True))


def chat_input(page, part):
    return node(page, "Chat").locator(f".react-flow__handle.{part}")


def wire(page, label, target):
    node(page, label).locator(".react-flow__handle").drag_to(target, steps=4)


def save(page):
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()


def test_a_flow_is_drawn_tested_saved_and_tried(server, page, fake_openai):
    id = fresh_name()
    page.goto(f"{server.url}/#/flows")
    page.get_by_role("button", name="New flow").click()
    page.get_by_label("Name", exact=True).fill("<u>Help</u> desk")
    page.get_by_label("Id", exact=True).fill(id)
    page.keyboard.press("Enter")

    node(page, "Long-Term Memory").click()
    page.keyboard.press("Delete")
    expect(node(page, "Chat")).to_contain_text("The chat needs a memory")
    palette = page.get_by_role("button", name="Add Buffer Window Memory")
    palette.drag_to(page.locator(".canvas"), target_position={"x": 180, "y": 640})
    expect(node(page, "Buffer Window Memory")).to_contain_text("Not connected")
    page.get_by_label("Size").fill("1")
    wire(page, "Buffer Window Memory", chat_input(page, "memory"))

    node(page, "Prompt").click()
    page.get_by_label("System prompt").fill(f"{MARKUP}\n{{chat_history}}")
    node(page, "Chat Model").click()
    page.get_by_label("Base URL").fill(fake_openai.url)
    page.get_by_label("Model name").fill("fake")
    page.get_by_role("button", name="Test the connection").click()
    expect(page.locator(".settings .notice.good")).to_be_visible()
    save(page)

    page.get_by_role("tab", name="Try it").click()
    for turn, text in enumerate(("alpha", "beta", "gamma"), 1):
        say(page, text)
        expect(page.get_by_role("button", name="Why this answer")).to_have_count(turn)
    sent = json.dumps(next(r.messages for r in fake_openai.requests if r.messages[-1]["content"] == "gamma"))
    assert "beta" in sent
    assert "alpha" not in sent
    assert_markup_stayed_text(page)

    placed = server.call("GET", f"flows/{id}")["canvas"]["positions"]["memory"]
    page.reload()
    expect(node(page, "Buffer Window Memory")).to_contain_text("Size: 1")
    style = node(page, "Buffer Window Memory").locator("..").get_attribute("style")
    assert f"translate({placed['x']}px, {placed['y']}px)" in style


def test_every_memory_node_is_in_the_palette_with_all_of_its_options(flow, page):
    kinds = [kind for kind in flow.server.call("GET", "nodes")["items"] if kind["category"] == "memory"]
    assert len(kinds) >= 10
    edit(page, flow)

    for kind in kinds:
        page.get_by_role("button", name=f"Add {kind['label']}", exact=True).click()
        settings = page.get_by_role("tabpanel", name="Settings")
        expect(settings.get_by_role("heading")).to_have_text(kind["label"])
        ordered = sorted(kind["options"], key=lambda option: option["advanced"])
        expect(settings.locator("label")).to_contain_text([option["label"] for option in ordered])
        settings.get_by_role("button", name="Remove the node").click()


def test_wrong_wiring_and_options_are_explained_in_place(flow, page):
    edit(page, flow)
    memory = node(page, "Long-Term Memory")

    wire(page, "Chat Model", node(page, "Prompt").locator(".react-flow__handle"))
    expect(page.locator(".canvas")).to_contain_text("These two don’t connect to each other")

    wire(page, "Long-Term Memory", chat_input(page, "model"))
    expect(memory).to_contain_text("This is a memory, and it is wired to the model input")
    expect(page.locator(".react-flow__edge.wrong")).to_have_count(1)
    expect(page.get_by_role("button", name="Save")).to_be_disabled()

    wire(page, "Long-Term Memory", chat_input(page, "memory"))
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    memory.click()
    page.get_by_label("Token budget").fill("lots")
    expect(memory).to_contain_text("Token budget must be a number")
    expect(page.get_by_role("button", name="Save")).to_be_disabled()


def test_a_memory_is_swapped_by_keyboard_and_the_draft_outlives_another_page(flow, page):
    edit(page, flow)
    page.get_by_role("button", name="Add Buffer Memory").press("Enter")
    page.get_by_role("button", name="Connect as the chat’s memory").press("Enter")
    expect(node(page, "Long-Term Memory")).to_contain_text("Not connected")

    page.get_by_role("navigation").get_by_role("link", name="Import").press("Enter")
    expect(page.get_by_role("heading", name="Import")).to_be_visible()
    page.go_back()
    page.get_by_role("group", name="Prompt", exact=True).press("Enter")
    expect(page.get_by_label("System prompt")).to_be_visible()
    save(page)
    assert flow.saved()["memory"]["type"] == "bufferMemory"


def test_a_swap_keeps_the_place_the_ttl_and_the_chats_and_is_tested_first(tmp_path, page, redis_url, monkeypatch):
    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_REDIS", redis_url)
    with serve(tmp_path / "memory.db") as server:
        flow = Flow(server)
        flow.save(memory={"type": "bufferMemory", "options": {"sessionTTL": 86400}})
        flow.add("ada", [{"content": "Hello."}])
        edit(page, flow)
        page.get_by_role("button", name="Add Redis-Backed Chat Memory").click()
        page.get_by_role("button", name="Connect as the chat’s memory").click()
        page.get_by_label("Credential").fill("unset")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("dialog")).to_contain_text("The memory failed its test")
        assert_plain_words(page)
        page.get_by_role("button", name="Keep editing").click()
        assert flow.saved()["memory"]["type"] == "bufferMemory"

        page.get_by_label("Credential").fill("redis")
        save(page)
        saved = flow.saved()
        assert (saved["memory"]["options"]["sessionTTL"], saved["canvas"]["positions"]["memory"]["y"]) == (86400, 290)
        page.get_by_role("button", name="Move them here").click()
        page.get_by_role("button", name="Move", exact=True).click()
        expect(page.get_by_text("Moved 1 message of 1 person.")).to_be_visible()
        assert [found["content"] for found in flow.items("messages", user="ada")] == ["Hello."]


def test_slips_are_caught_or_undone_and_a_deleted_flows_people_are_asked_about(flow, page, windows):
    windows.expect_error("400|409")
    far = {"chat": {"x": 310, "y": 70}, "memory": {"x": 0, "y": 9000}}
    flow.save(memory={"type": "bufferWindowMemory"}, canvas={"positions": far})
    flow.add("ada", [{"content": "Hello."}])
    edit(page, flow)
    memory = node(page, "Buffer Window Memory")
    expect(memory).to_be_in_viewport()
    memory.click()
    page.get_by_role("button", name="Test the connection").press("Backspace")
    page.get_by_label("Size").fill("-3")
    expect(memory).to_contain_text("Size must be at least 0")
    page.get_by_label("Size").fill("4")
    memory.click()
    page.keyboard.press("Backspace")
    expect(memory).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()

    page.get_by_label("Session TTL").fill("3600")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("already has are erased in 1 hour")
    page.get_by_role("button", name="Save anyway").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert flow.items("conversations")[0]["expires_at"]

    page.locator(".react-flow__pane").click(position={"x": 5, "y": 5})
    page.get_by_role("button", name="Delete the flow").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="New flow").click()
    page.get_by_label("Id", exact=True).fill(flow.id)
    page.get_by_label("Name", exact=True).fill("n" * 201)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("Name should have at most 200 characters.")
    page.get_by_label("Name", exact=True).fill("Again")
    page.keyboard.press("Enter")
    page.get_by_label("The deleted flow’s people").select_option("erase")
    page.get_by_role("button", name="Create").click()
    expect(node(page, "Long-Term Memory")).to_be_visible()
    assert flow.items("users") == []


def test_a_connection_test_tells_what_is_wrong(flow, page):
    with Zep() as zep:
        edit(page, flow)
        page.get_by_role("button", name="Add Zep Memory - Open Source").click()
        page.get_by_label("Base URL").fill(zep.url)
        page.get_by_label("Credential").fill(f"secret:{API_KEY}")
        expect(page.get_by_text("never the secret itself")).to_be_visible()
        expect(page.get_by_role("button", name="Test the connection")).to_be_disabled()

        page.get_by_label("Credential").fill("unset")
        page.get_by_role("button", name="Test the connection").click()
        expect(page.locator(".settings").get_by_role("alert")).to_contain_text("ERSTWHILE_CREDENTIAL_UNSET")


def test_a_flowise_chatflow_is_imported_and_what_cannot_run_is_named(server, page):
    def exported(name, label, category, **inputs):
        return {"id": f"{name}_0", "data": {"name": name, "label": label, "category": category, "inputs": inputs}}

    nodes = [
        exported("conversationChain", "Conversation Chain", "Chains", systemMessagePrompt="Talk like a pirate."),
        exported("bufferWindowMemory", "Buffer Window Memory", "Memory", k="7"),
        exported("pinecone", "<u>Pinecone</u>", "Vector Stores"),
    ]
    id, chatflow = fresh_name(), json.dumps({"nodes": nodes, "edges": []}).encode()
    page.goto(f"{server.url}/#/flows")
    page.get_by_role("button", name="Import from Flowise").click()
    picker = page.get_by_label("Drop a chatflow here")
    picker.set_input_files({"name": "broken.json", "mimeType": "application/json", "buffer": chatflow[:-5]})
    expect(page.get_by_role("alert")).to_contain_text("broken.json is not JSON")

    picker.set_input_files({"name": "Pirate Chatflow.json", "mimeType": "application/json", "buffer": chatflow})
    expect(page.get_by_role("dialog")).to_contain_text("<u>Pinecone</u> is left out")
    page.get_by_label("Id", exact=True).fill(id)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(node(page, "Buffer Window Memory")).to_contain_text("Size: 7")
    expect(node(page, "Prompt")).to_contain_text("Talk like a pirate.")


def test_the_copied_snippets_run(flow, windows):
    page = windows.open(permissions=["clipboard-read", "clipboard-write"])
    edit(page, flow)
    page.get_by_role("button", name="Use it").click()

    for tab, runner in (("curl", ["sh", "-c"]), ("Python", [sys.executable, "-c"])):
        page.get_by_role("tab", name=tab).click()
        page.get_by_role("button", name="Copy").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        subprocess.run([*runner, page.evaluate("navigator.clipboard.readText()")], check=True, capture_output=True)
    assert len(flow.items("messages", user="test-session")) == 4

    page.get_by_role("tab", name="Embed").click()
    expect(page.get_by_role("dialog")).to_contain_text("First make the flow public")


def test_a_flow_is_deleted_with_its_memory(told, page):
    edit(page, told)
    namespace = told.saved()["namespace"]
    page.get_by_role("button", name="Delete the flow").click()
    page.get_by_label("Also erase").check()
    page.get_by_label("to confirm").fill(told.id)
    page.get_by_role("button", name="Delete", exact=True).click()

    expect(page.get_by_role("heading", name="Flows")).to_be_visible()
    expect(page.get_by_role("link", name=told.id)).to_have_count(0)
    assert told.server.call("GET", "users", namespace=namespace)["items"] == []


def test_a_stale_tab_cannot_make_a_private_flow_public_again(flow, page, windows):
    windows.expect_error("409")
    flow.save(access={"public": True})
    edit(page, flow)
    edit(other := windows.open(), flow)
    other.get_by_label("Public").first.uncheck()
    save(other)

    page.get_by_label("Name", exact=True).fill("Stale")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("changed elsewhere")).to_be_visible()
    assert (flow.saved()["name"], flow.saved()["access"]["public"]) == (flow.id, False)

    page.get_by_role("button", name="Discard").click()
    for name in ("Fresh", "Fresher"):
        page.get_by_label("Name", exact=True).fill(name)
        save(page)
    assert (flow.saved()["name"], flow.saved()["access"]["public"]) == ("Fresher", False)


def test_a_new_flow_does_not_replace_one_that_was_made_meanwhile(server, page, windows):
    windows.expect_error("409")
    id = fresh_name()
    page.goto(f"{server.url}/#/flows")
    page.get_by_role("button", name="New flow").click()
    page.get_by_label("Id", exact=True).fill(id)
    theirs = server.call("PUT", f"flows/{id}", {"name": "Theirs"})

    page.keyboard.press("Enter")

    expect(page.get_by_text("already. Choose another id")).to_be_visible()
    assert server.call("GET", f"flows/{id}") == theirs
