import json

from playwright.sync_api import expect

from tests.web.harness import assert_plain_words, figure
from tests.web.story import MARKUP, assert_markup_stayed_text

WHATSAPP = (
    "01/02/2024, 10:00 - Ann: I live in Oslo\n"
    "01/02/2024, 10:01 - Bo: I love chess\n"
    f"02/02/2024, 10:02 - Ann: {MARKUP}\n"
)


def drop(page, name, text):
    transfer = page.evaluate_handle(
        "([name, text]) => { const t = new DataTransfer(); t.items.add(new File([text], name)); return t; }",
        [name, text],
    )
    page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": transfer})


def test_an_export_is_previewed_then_imported_once(flow, page):
    page.goto(flow.url("import", user="ann"))
    drop(page, "WhatsApp Chat.txt", WHATSAPP)
    expect(figure(page, "New messages")).to_have_text("3")
    assert flow.items("users") == []

    page.get_by_label("Which speaker").select_option("Ann")
    page.get_by_label("Time zone").select_option("Europe/Oslo")
    page.get_by_label("Order of dates").select_option("Day first")
    page.get_by_role("button", name="Import 3 messages").click()
    page.get_by_role("button", name="Redo with other options").click()
    page.get_by_label("Order of dates").select_option("Month first")
    expect(figure(page, "Taken out first")).to_have_text("3")
    page.get_by_role("button", name="Import 3 messages").click()
    page.get_by_role("link", name="See what is remembered").click()
    expect(page.get_by_role("article", name="Lives in Oslo")).to_contain_text("Since 2 Jan 2024")
    assert flow.items("messages", user="ann")[-1]["at"] == "2024-01-02T10:00:00+01:00"
    assert_markup_stayed_text(page)

    page.get_by_role("navigation").get_by_role("link", name="Import").click()
    page.get_by_role("region", name="Earlier imports").get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Undo the import").click()
    expect(page.get_by_role("region", name="Earlier imports")).to_have_count(0)
    assert flow.items("users") == []


def test_a_larger_import_shows_its_progress_and_adds_nothing_the_second_time(flow, page):
    lines = json.dumps([{"role": "assistant", "content": f"Note number {n}."} for n in range(3000)])
    page.goto(flow.url("import"))
    drop(page, "notes.json", lines)
    page.evaluate(
        """() => new MutationObserver(() => {
            const bar = document.querySelector("[role=progressbar][aria-label=Importing]");
            if (bar) (window.shown ??= new Set()).add(Number(bar.ariaValueNow));
        }).observe(document.body, { subtree: true, childList: true, attributes: true })"""
    )
    page.get_by_role("button", name="Import 3,000 messages").click()
    expect(page.get_by_text("Imported 3,000 messages.")).to_be_visible()
    assert max(page.evaluate("[...window.shown]")) > 0

    page.get_by_role("button", name="Put this file away").click()
    drop(page, "notes.json", lines)
    expect(figure(page, "Already stored")).to_have_text("3,000")
    expect(page.get_by_role("button", name="Nothing new to import")).to_be_disabled()


def test_a_table_that_is_not_understood_says_so_and_takes_its_columns(flow, page, windows):
    windows.expect_error("400")
    page.goto(flow.url("import"))
    table = {"name": "log.csv", "mimeType": "text/csv", "buffer": b"nr,zeile\n1,I live in Bonn.\n2,Hello\n"}
    page.get_by_label("Drop an export here").set_input_files(table)
    expect(page.get_by_role("alert")).to_contain_text("log.csv")
    expect(page.get_by_label("Encoding")).to_be_visible()
    assert_plain_words(page)

    page.get_by_label("Column of messages").fill("zeile")
    page.get_by_label("Column of conversations").fill("n")
    expect(page.get_by_role("alert")).to_contain_text("no column 'n'")
    page.keyboard.type("r")
    expect(figure(page, "New conversations")).to_have_text("2")

    drop(page, "WhatsApp Chat.txt", WHATSAPP)
    for name in ("Memory", "Import"):
        page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(figure(page, "New messages")).to_have_text(["2", "3"])


def test_flowise_sessions_can_each_become_a_person(flow, page):
    rows = [
        {"id": f"m{n}", "role": "userMessage", "content": "Hello", "chatflowid": "f", "chatId": session}
        | {"sessionId": session, "createdDate": "2024-01-01T10:00:00.000Z"}
        for n, session in enumerate(("one", "two"))
    ]
    page.goto(flow.url("import"))
    drop(page, "messages.json", json.dumps(rows))
    page.get_by_label("Make each session a person").check()
    expect(figure(page, "People")).to_have_text("2")
    page.get_by_role("button", name="Import 2 messages").click()

    expect(page.get_by_text("Imported 2 messages.")).to_be_visible()
    assert sorted(flow.items("users")) == ["one", "two"]


def test_an_erased_person_comes_back_only_when_that_is_ticked(flow, page):
    flow.add("ann", [{"content": "I row."}])
    backup = page.request.get(f"{flow.server.url}/v1/export", params={"flow": flow.id, "user": "ann"}).text()
    flow.call("DELETE", "user", user="ann")
    page.goto(flow.url("import", user="ann"))
    drop(page, "ann.jsonl", backup)
    note = "1 user who was erased is left out. To restore the erased too, use the option that brings them back."
    expect(page.get_by_text(note, exact=True)).to_be_visible()
    expect(page.get_by_role("button", name="Nothing new to import")).to_be_disabled()

    page.get_by_label("Bring back people who were erased").check()
    page.get_by_role("button", name="Import 1 message").click()

    expect(page.get_by_text("Imported 1 message")).to_be_visible()
    assert len(flow.items("history", user="ann")) == 1
