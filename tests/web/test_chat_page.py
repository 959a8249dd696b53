import re
import threading

from playwright.sync_api import expect

from tests.services.fake_openai import Answer
from tests.web.harness import say
from tests.web.story import MARKUP, assert_markup_stayed_text


def why(page):
    return page.get_by_role("button", name="Why this answer")


def test_a_newcomer_asks_the_example_and_follows_the_answer_to_its_source(server, page):
    page.goto(server.url)
    (example,) = server.call("GET", "users")["items"]
    page.get_by_role("button", name=example, exact=True).click()
    changes = page.get_by_role("complementary", name="What is remembered")
    expect(changes.locator(".chain", has_text="Lives in").locator("strong")).to_have_text(
        ["San Diego", "Stockholm", "Berlin"]
    )
    expect(changes.locator(".chain", has_text="half marathon")).to_have_count(0)  # It took the place of nothing.

    page.get_by_role("button", name="Where do I live?").click()
    expect(page.locator(".answered")).to_contain_text("Stockholm")
    expect(why(page)).to_contain_text(re.compile(r"\d+ of 2,000 tokens"))
    why(page).click()
    expect(page.get_by_role("tabpanel")).to_have_text(re.compile("^The answer quotes“[^”]*moved to Stockholm"))
    page.get_by_role("log").get_by_role("link", name=re.compile("^Lives in Stockholm")).click()
    expect(page.locator(".message.marked")).to_contain_text("moved to Stockholm")

    page.go_back()
    why(page).click()
    page.get_by_role("tab", name="Exact context").click()
    expect(page.get_by_role("tabpanel")).to_contain_text("<memory>")


def test_a_person_is_chosen_remembered_and_erased_in_every_tab(told, page):
    told.add("bo", [{"content": "I live in Bergen."}])
    person, message = page.get_by_role("combobox", name="Person"), page.get_by_role("textbox", name="Message")
    page.goto(told.url())
    expect(page.get_by_role("heading", name="Who is chatting?")).to_be_visible()
    page.get_by_role("button", name="New person").click()
    page.keyboard.type("ada\n")
    expect(page.get_by_role("alert")).to_contain_text("Somebody has this id already")
    page.get_by_label("Id", exact=True).fill("cy")
    page.keyboard.press("Enter")

    message.fill("Half a thought")
    person.click()
    page.get_by_role("option", name="bo", exact=True).click()
    page.get_by_role("navigation").get_by_role("link", name="Memory").click()
    page.get_by_role("link", name="Erstwhile").click()
    expect(person).to_have_value("bo")
    expect(message).to_have_value("Half a thought")

    other = page.context.new_page()
    other.goto(told.url("memory", tab="privacy"))
    expect(page.get_by_role("link", name="Lives in Bergen")).to_be_visible()
    other.get_by_role("button", name="Erase").click()
    other.keyboard.type("bo\n")
    expect(other.get_by_role("heading", name="Whose memory?")).to_be_visible()
    expect(page.get_by_role("heading", name="Who is chatting?")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("Bergen")
    assert '"bo' not in page.evaluate("JSON.stringify(localStorage)")


def test_a_stranger_is_led_through_a_change_as_a_made_up_person_and_on_to_a_model(flow, page):
    page.goto(flow.url(user="real"))
    page.get_by_role("button", name="Try an example").click()
    for turn, step in enumerate(("I live in Ghent", "moved to Lisbon", "Where do I live?"), 1):
        page.get_by_role("button", name=step).click()
        expect(why(page)).to_have_count(turn)
    expect(page.locator(".chain li")).to_have_text([re.compile("^GhentUntil"), re.compile("^LisbonSince")])

    page.get_by_role("link", name="Connect a model").click()
    expect(page.get_by_label("Model name")).to_be_visible()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()

    page.go_back()
    page.get_by_role("button", name="Erase the example").click()
    expect(page.get_by_text("Nothing is remembered about real yet")).to_be_visible()
    expect(page.get_by_role("button", name="Ghent")).to_have_count(0)
    assert flow.items("users") == []


def test_a_reply_streams_and_shows_exactly_what_the_model_was_sent(told, page, fake_openai):
    rest = threading.Event()
    # The worker calls the model too, but never for a stream.
    fake_openai.respond = lambda asked: Answer("Lisbon is your home.", hold=rest) if asked.body.get("stream") else "{}"
    told.save(model={"url": fake_openai.url, "name": "fake"})
    page.goto(told.url(user="ada"))

    say(page, "Which kites do I love, and where do I live?")
    expect(page.locator(".answered")).to_have_text("Lisbon")
    rest.set()
    why(page).click()
    expect(page.locator(".answered")).to_contain_text("Lisbon is your home.")
    expect(page.locator(".passage")).to_contain_text("Closest to the answer“I've moved to Lisbon.”")
    page.get_by_role("tab", name="Exact context").click()

    expect(page.get_by_role("link", name="Connect a model")).to_have_count(0)
    (streamed,) = (request for request in fake_openai.requests if request.body.get("stream"))
    sent = [message["content"] for message in streamed.messages]
    assert "kites" in sent[0]
    assert page.get_by_role("tabpanel").locator("pre").all_text_contents() == sent
    assert_markup_stayed_text(page)


def test_each_new_chat_has_its_own_id_and_survives_a_reload(flow, page):
    page.goto(flow.url())
    expect(page.get_by_text("Nothing is remembered about me yet")).to_be_visible()
    say(page, "I live in Tartu.")
    expect(page.get_by_role("link", name="Lives in Tartu")).to_be_visible()

    page.get_by_role("button", name="New chat").click()
    expect(page.locator(".asked")).to_have_count(0)
    say(page, "Where do I live?")
    expect(why(page)).to_be_visible()
    page.reload()

    expect(page.locator(".asked")).to_have_text(["Where do I live?"])
    why(page).click()
    expect(page.get_by_role("log").get_by_role("link", name="Lives in Tartu")).to_be_visible()
    assert [found["messages"] for found in flow.items("conversations", user="me")] == [2, 2]


def test_markdown_from_a_model_is_rendered_and_its_markup_is_not(flow, page, fake_openai):
    fake_openai.script(f"{MARKUP}\n\n| a | b |\n|---|---|\n| 1 | `<2>` |\n\n- [docs](https://example.com/a)")
    flow.save(model={"url": fake_openai.url, "name": "fake"})
    page.goto(flow.url())
    say(page, MARKUP)

    expect(why(page)).to_be_visible()
    reply = page.locator(".answered .markdown")
    expect(reply).to_contain_text("<script>window.ran=1</script>")
    expect(reply.locator("strong")).to_have_text("strong words")
    expect(reply.locator("td")).to_have_text(["1", "<2>"])
    expect(reply.get_by_role("link")).to_have_text(["[image: pixel]", "docs"])
    assert_markup_stayed_text(page)


def test_a_failed_turn_says_why_and_gives_the_words_back(flow, page, fake_openai):
    fake_openai.script(Answer("one two three", cut_after=1), "Second time lucky.")
    flow.save(model={"url": fake_openai.url, "name": "fake"})
    page.goto(flow.url())
    say(page, "A long thought")

    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_role("textbox", name="Message")).to_have_value("A long thought")
    page.get_by_role("button", name="Send").click()
    expect(why(page)).to_be_visible()
    assert [message["content"] for message in flow.items("messages", user="me")] == [
        "Second time lucky.",
        "A long thought",
    ]


def test_a_reply_can_be_stopped(flow, page, fake_openai):
    fake_openai.script(Answer("word " * 2000, piece_delay=0.02))
    flow.save(model={"url": fake_openai.url, "name": "fake"})
    page.goto(flow.url())
    say(page, "Go on")

    expect(page.locator(".answered")).to_contain_text("word")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped before the reply ended")).to_be_visible()
    assert fake_openai.requests[0].abandoned.wait(20)
    assert flow.items("messages", user="me") == []


def test_an_erasure_also_drops_the_context_that_the_tab_held(told, page):
    page.goto(told.url(user="ada"))
    say(page, "What am I allergic to?")
    why(page).click()
    page.get_by_role("log").get_by_role("link", name="Lives in Lisbon").click()
    page.locator(".message.marked").get_by_role("button", name="Delete the message").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("group", name="Messages").get_by_role("article")).to_have_count(1)

    page.go_back()
    why(page).click()
    expect(page.get_by_role("tabpanel")).to_contain_text("Erased since")
    page.get_by_role("tab", name="Exact context").click()
    expect(page.locator("main")).not_to_contain_text("Lisbon")
