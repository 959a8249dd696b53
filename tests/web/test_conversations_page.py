import pytest
from playwright.sync_api import expect

from tests.web.harness import figure
from tests.web.story import assert_markup_stayed_text


def titles(page):
    return page.get_by_role("list", name="Conversations found").locator("strong")


def messages(page):
    return page.get_by_role("group", name="Messages").get_by_role("article")


def test_conversations_are_browsed_by_flow_person_and_session(told, page):
    told.add("bo", [{"content": "Hello there.", "conversation": "bo's chat"}])
    page.goto(f"{told.server.url}/#/conversations")
    page.get_by_label("Flow or namespace").select_option(label=told.id)
    expect(titles(page)).to_have_count(6)

    page.get_by_role("link", name="<i>markup</i>").click()
    expect(messages(page)).to_have_count(2)
    expect(messages(page).last).to_contain_text('<b id="injected">tag</b>')
    assert_markup_stayed_text(page)

    page.get_by_role("combobox", name="Person").click()
    page.get_by_role("option", name="bo", exact=True).click()
    expect(titles(page)).to_have_text(["bo's chat"])


def test_search_finds_messages_and_session_ids(told, page):
    told.add("bo", [{"content": "We sell walnuts by the sack."}])
    page.goto(told.url("conversations"))

    page.get_by_label("Search", exact=True).fill("walnuts")
    hits = page.get_by_role("list", name="Messages found")
    expect(hits.locator("mark")).to_have_text(["walnuts", "walnuts"])
    hits.get_by_role("link", name="allergic").click()
    expect(page.locator(".message.marked")).to_contain_text("I'm allergic to walnuts.")

    page.get_by_label("Search", exact=True).fill("script (markup")
    expect(hits).to_contain_text("<script>")
    assert_markup_stayed_text(page)
    page.get_by_label("Search", exact=True).fill("the move")
    expect(titles(page)).to_have_text(["the move"])


def test_a_search_of_everyone_goes_on_until_nobody_is_left(told, page):
    told.add("bo", [{"content": "We sell walnuts by the sack."}])

    def in_two_rounds(route):
        """The server ends a round by its clock, so its one answer is dealt out here as two."""
        found = route.fetch(url=route.request.url.replace("&after=rest", "")).json()
        later = "after=rest" in route.request.url
        items = [hit for hit in found["items"] if (hit["user"] == "bo") == later]
        route.fulfill(json=found | {"items": items, "next": None if later else "rest"})

    page.route("**/search/everyone?*", in_two_rounds)
    page.goto(told.url("conversations", q="walnuts"))
    expect(page.get_by_role("list", name="Messages found").locator("mark")).to_have_text(["walnuts", "walnuts"])
    expect(page.get_by_text("Still searching")).to_have_count(0)


def test_filters_narrow_by_date_and_tags(told, page):
    page.goto(told.url("conversations"))
    page.get_by_role("button", name="Filters").click()

    page.get_by_label("From", exact=True).fill("2023-04-02")
    page.get_by_label("To", exact=True).fill("2023-09-15")
    expect(titles(page)).to_have_text(["the move", "family"])
    page.get_by_label("Sentiment").select_option("negative")
    expect(page.get_by_text("No conversation matches")).to_be_visible()

    page.get_by_role("button", name="Clear filters").click()
    page.get_by_label("Sentiment").select_option("negative")
    page.get_by_label("Topic").select_option("travel")
    expect(titles(page)).to_have_text(["trip"])


def test_titles_and_speakers_lead_to_the_messages_and_a_search_says_where_it_stops(flow, page):
    lines = [{"content": f"Boat number {n}.", "speaker": "Cy" if n == 33 else "Bo"} for n in range(40)]
    flow.add(
        "ada", [line | {"conversation": "c1", "metadata": {"title": "Harbour log", "facts": False}} for line in lines]
    )
    flow.add("ada", [{"content": "Hello.", "conversation": "c2"}])
    page.goto(flow.url("conversations", user="ada", q="harb"))
    expect(titles(page)).to_have_text(["Harbour log"])

    page.get_by_label("Search", exact=True).fill("boat")
    expect(page.get_by_text("These are the best 30.")).to_be_visible()
    page.get_by_role("button", name="Show more").click()
    expect(page.get_by_role("list", name="Messages found").get_by_role("link")).to_have_count(40)

    page.get_by_label("Search", exact=True).clear()
    expect(titles(page)).to_have_count(2)
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Speaker").press_sequentially("Cy")
    page.get_by_role("link", name="Boat number 33.").click()
    expect(titles(page)).to_have_count(1)
    expect(page.locator(".message.marked")).to_contain_text("Boat number 33.")
    page.get_by_label("Only the messages that match").check()
    expect(messages(page)).to_have_count(1)


@pytest.mark.parametrize(("format", "name"), [("markdown", "first.md"), ("openai", "first.json"), ("csv", "first.csv")])
def test_a_conversation_is_read_with_its_summary_and_exported(told, page, format, name):
    summary = told.call("POST", "summary", user="ada", conversation="first")["text"]
    page.goto(told.url("conversations", user="ada", conversation="first"))
    assert "Ghent" in summary
    expect(page.get_by_role("region", name="Summary")).to_contain_text(summary)

    page.get_by_role("button", name="Export").click()
    page.get_by_label("Format").select_option(format)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == name
    assert "allergic to walnuts" in download.value.path().read_text()


def test_deleting_asks_first_and_takes_the_facts_along(told, page):
    page.goto(told.url("conversations", user="ada", conversation="the move"))
    page.get_by_role("button", name="Delete the conversation").click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Delete the conversation")).to_be_focused()
    assert len(told.items("conversations", user="ada")) == 5

    page.keyboard.press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(titles(page)).to_have_count(4)
    page.get_by_role("navigation").get_by_role("link", name="Memory").click()
    expect(page.get_by_role("article", name="Lives in")).to_contain_text(["Since 10 Jan 2023"])


@pytest.mark.parametrize("width", [1400, 360])
def test_the_keyboard_goes_into_a_conversation_and_back_to_its_row(told, windows, width):
    page = windows.open(viewport={"width": width, "height": 800})
    page.goto(told.url("conversations"))
    row = page.get_by_role("link", name="the move")
    row.press("Enter")
    expect(page.get_by_role("region", name="Conversation", exact=True)).to_be_focused()

    export = page.get_by_role("button", name="Export")
    export.press("Enter")
    page.get_by_label("Format").press("Escape")
    expect(export).to_be_focused()
    page.keyboard.press("Escape")
    expect(row).to_be_focused()
    expect(messages(page)).to_have_count(0)


def test_a_long_list_loads_as_it_is_scrolled(flow, page):
    flow.add(
        "ada",
        [{"content": "Hello.", "conversation": f"chat {n}", "at": f"{1900 + n}-01-01T00:00:00Z"} for n in range(100)],
    )
    page.goto(flow.url("conversations"))

    for shown in (40, 80):
        expect(titles(page)).to_have_count(shown)
        titles(page).last.scroll_into_view_if_needed()
    expect(titles(page)).to_have_text([f"chat {n}" for n in reversed(range(100))])


def test_a_long_conversation_is_held_a_stretch_at_a_time(flow, page):
    stored = flow.add("ada", [{"content": f"Line {n}.", "metadata": {"facts": False}} for n in range(1000)])
    page.goto(flow.url("conversations", user="ada", message=stored[600]["id"]))
    expect(page.locator(".message.marked")).to_contain_text("Line 600.")
    expect(page.locator(".message.marked")).to_be_in_viewport()

    for first in range(526, 200, -50):
        page.get_by_role("button", name="Earlier messages").click()
        expect(messages(page).first).to_contain_text(f"Line {first}.")
        expect(messages(page).get_by_text(f"Line {first + 50}.")).to_be_in_viewport()
    assert messages(page).locator(".markdown").all_text_contents() == [f"Line {n}." for n in range(226, 526)]

    page.get_by_role("button", name="Go to the start").click()
    expect(messages(page).get_by_text("Line 0.")).to_be_in_viewport()
    page.get_by_role("button", name="Later messages").click()
    expect(messages(page).last).to_contain_text("Line 99.")
    page.get_by_role("button", name="Go to the end").click()
    expect(messages(page).get_by_text("Line 999.")).to_be_in_viewport()


def test_huge_and_odd_messages_are_shown(flow, page):
    call = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    picture = {"type": "image_url", "image_url": {"url": "https://tracker.invalid/p.png"}}
    flow.add(
        "ada",
        [
            {"content": "> " * 5000 + "*a " * 100_000 + "the end"},
            {"content": [{"type": "text", "text": "Look:"}, picture], "metadata": {"context": "mine"}},
            {"content": None, "role": "assistant", "tool_calls": [call]},
        ],
    )
    page.goto(flow.url("conversations", user="ada", conversation="default"))

    expect(messages(page).nth(1)).to_contain_text("Look: [image_url]")
    expect(messages(page).nth(2)).to_contain_text("weather")
    page.get_by_role("button", name="Show all 310,007 characters").click()
    assert messages(page).first.text_content().endswith("the end")


def test_charts_show_volume_topics_sentiment_and_usage(told, page, fake_openai):
    page.goto(told.url("insights"))
    expect(figure(page, "Messages")).to_have_text("12")
    columns = page.get_by_role("region", name="Volume").get_by_role("img")
    assert [int(column.get_attribute("aria-label").split(": ")[1]) for column in columns.all()] == [4, 2, 2, 2, 2]
    expect(page.get_by_role("region", name="Sentiment")).to_contain_text("Negative")
    expect(page.get_by_role("region", name="LLM usage")).to_contain_text("No LLM has been called")

    page.get_by_role("region", name="Topics").get_by_role("link", name="Travel").click()
    expect(titles(page)).to_contain_text(["trip"])

    told.save(model={"url": fake_openai.url, "name": "fake"})
    told.call("POST", "chat", {"text": "Hello"}, user="bo")
    page.goto(told.url("insights", user="bo"))
    expect(page.get_by_role("region", name="LLM usage")).to_contain_text("Prompts")
    expect(figure(page, "LLM tokens")).not_to_have_text("0")
