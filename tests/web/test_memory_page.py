import json

from playwright.sync_api import expect

from tests.web.story import MARKUP, assert_markup_stayed_text


def fact(page, name):
    return page.get_by_role("article", name=name)


def test_facts_stand_by_category_with_their_quotes_and_dates(told, page):
    told.call("POST", "facts", {"text": MARKUP, "category": "projects"}, user="ada")
    page.goto(told.url("memory", user="ada"))

    expect(page.get_by_role("region", name="Relationships")).to_contain_text("Sister: Ines")
    expect(page.get_by_role("region", name="Projects")).to_contain_text("<script>")
    expect(fact(page, "Lives in Lisbon")).to_contain_text("“I've moved to Lisbon.”")
    expect(fact(page, "Lives in Ghent")).to_contain_text("10 Jan 2023 – 15 Sep")
    assert_markup_stayed_text(page)

    page.get_by_label("Show what has ended").uncheck()
    expect(fact(page, "Lives in Ghent")).to_have_count(0)
    page.get_by_label("Search facts").fill("waln")
    expect(page.get_by_role("article")).to_have_count(1)
    fact(page, "Allergic to walnuts").get_by_role("link", name="Source").click()
    expect(page.locator(".message.marked")).to_contain_text("I'm allergic to walnuts.")


def test_a_fact_is_corrected_pinned_added_and_forgotten_in_place(told, page):
    page.goto(told.url("memory", user="ada"))

    correct = fact(page, "Allergic to walnuts").get_by_role("button", name="Correct")
    correct.press("Enter")
    page.get_by_role("textbox", name="Allergic to").press("Escape")
    expect(correct).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_role("textbox", name="Allergic to").fill("hazelnuts")
    page.keyboard.press("Enter")
    fact(page, "Allergic to hazelnuts").get_by_role("button", name="Pin").click()
    expect(fact(page, "Allergic to hazelnuts")).to_contain_text("pinned")

    page.get_by_role("button", name="Add a fact").click()
    page.keyboard.type("I speak Dutch\n")
    expect(fact(page, "Speaks Dutch")).to_contain_text("Entered by hand")

    fact(page, "Ines works at Novara").get_by_role("button", name="Forget").click()
    page.get_by_role("dialog").get_by_role("button", name="Forget").click()
    expect(fact(page, "Ines works at Novara")).to_have_count(0)

    pinned = {found["value"]: found["pinned"] for found in told.items("facts", user="ada")}
    assert pinned["hazelnuts"]
    assert not pinned["Dutch"]
    assert not {"walnuts", "Novara"} & pinned.keys()


def test_the_timeline_draws_one_home_after_the_other(told, page):
    page.goto(told.url("memory", user="ada", tab="timeline"))
    homes = page.get_by_role("region", name="Lives in")
    ghent, lisbon = (homes.get_by_role("button", name=city).bounding_box() for city in ("Ghent", "Lisbon"))

    assert ghent["y"] == lisbon["y"]
    assert 0 <= lisbon["x"] - ghent["x"] - ghent["width"] < 4
    homes.get_by_role("button", name="Ghent").click()
    expect(homes).to_contain_text("“I live in Ghent.”")
    assert_markup_stayed_text(page)


def test_the_graph_follows_its_date_slider(told, page):
    page.goto(told.url("memory", user="ada", tab="graph"))

    def entity(name):
        return page.get_by_role("group", name="Graph").get_by_role("button", name=name, exact=True)

    for name in ("Lisbon", "Novara", "Ghent, not on this date"):
        expect(entity(name)).to_be_visible()
    page.get_by_role("slider", name="Date").press("Home")
    page.keyboard.press("ArrowRight")
    for name in ("Ghent", "Lisbon, not on this date", "Novara, not on this date"):
        expect(entity(name)).to_be_visible()

    entity("Ghent").press("Enter")
    expect(fact(page, "Lives in Ghent")).to_be_visible()
    assert_markup_stayed_text(page)


def test_changes_of_one_day_are_seen_on_the_graph_listed_and_undone(flow, windows):
    times = {"I live in Ghent.": "08:00", "I've moved to Lisbon.": "09:30"}
    flow.add("ada", [{"content": text, "at": f"2024-04-14T{at}:00+13:00"} for text, at in times.items()])
    page = windows.open(timezone_id="Pacific/Pago_Pago")
    page.goto(flow.url("memory", user="ada", tab="graph"))
    slider = page.get_by_role("slider", name="Date")
    for at, other in (("09:30", "Ghent"), ("08:00", "Lisbon")):
        slider.press("ArrowLeft")
        expect(slider).to_have_attribute("aria-valuetext", f"14 Apr 2024, {at}")
        expect(page.locator(".entity.faint")).to_have_accessible_name(f"{other}, not on this date")

    page.get_by_role("tab", name="Instructions").click()
    page.get_by_role("button", name="Add an instruction").click()
    page.keyboard.type("Always answer in Dutch\n")
    page.get_by_role("region", name="In force").get_by_role("button", name="Withdraw").click()
    expect(page.get_by_role("region", name="Withdrawn")).to_contain_text("Dutch")

    page.get_by_role("tab", name="Changes").click()
    moved = "Lives in GhentLives in Lisbon“I've moved to Lisbon.”Said by ada · 14 Apr 2024 09:30"
    expect(page.get_by_role("article")).to_contain_text(["No longer trueBy hand", moved])
    fact(page, "Lives in Ghent").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("article")).to_have_count(1)
    assert "Ghent" in [found["value"] for found in flow.items("facts", user="ada")]


def test_a_core_block_is_edited_but_never_over_somebody_elses_edit(told, page, windows):
    page.goto(told.url("memory", user="ada", tab="blocks"))
    page.get_by_role("button", name="Add a block").click()
    page.get_by_label("Name", exact=True).fill("style")
    page.get_by_label("Text").fill(MARKUP)
    page.get_by_role("button", name="Add", exact=True).click()
    text = page.get_by_role("textbox", name="style")
    expect(text).to_have_value(MARKUP)

    text.fill("Mine.")
    told.call("PUT", "block", {"text": "Theirs."}, user="ada", name="style")
    windows.expect_error("409")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("version 2")
    page.get_by_role("button", name="Discard").click()
    expect(text).to_have_value("Theirs.")

    text.fill("Be brief.")
    for tab in ("Facts", "Core blocks"):
        page.get_by_role("tab", name=tab).click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("version 3")).to_be_visible()
    assert [block["text"] for block in told.items("blocks", user="ada")] == ["Be brief."]

    page.get_by_role("button", name="Delete the block").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_text("No core blocks")).to_be_visible()


def test_a_person_is_exported_and_erased_after_typing_their_id(told, page):
    told.add("bo", [{"content": "I live in Bergen."}])
    page.goto(told.url("memory", user="ada", tab="privacy"))

    with page.expect_response(lambda response: response.request.method == "PATCH"):
        page.get_by_label("Recall other conversations").uncheck()
    assert told.call("GET", "settings", user="ada") == {"facts": True, "recall": False, "timezone": None}
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert "Ghent" in str([json.loads(line) for line in download.value.path().read_text().splitlines()])

    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_role("button", name="Erase for good")).to_be_disabled()
    page.keyboard.type("ada\n")
    expect(page.get_by_role("heading", name="Whose memory?")).to_be_visible()
    assert told.items("users") == ["bo"]


def test_any_id_can_name_a_person(flow, page):
    odd = "a/b?c=d&e#f 名前 <b>"
    flow.add("plain", [{"content": "I live in Bergen."}])
    flow.add(odd, [{"content": "I live in Kyoto."}])
    page.goto(flow.url("memory", user="plain"))

    page.get_by_role("combobox", name="Person").fill("名")
    page.get_by_role("option", name=odd).click()
    expect(fact(page, "Lives in Kyoto")).to_be_visible()
    page.reload()
    expect(fact(page, "Lives in Kyoto")).to_be_visible()
