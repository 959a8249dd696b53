from playwright.sync_api import expect

from tests.web.harness import say

SPACE = "<u>acme</u>"


def test_a_space_is_made_joined_chatted_into_read_left_and_erased(flow, page):
    def member(name):
        return page.get_by_role("listitem", name=name)

    page.goto(flow.url("spaces"))
    page.get_by_role("button", name="New space").click()
    page.get_by_label("Name", exact=True).fill(SPACE)
    for name, action, then in (("dana", "Create", "Add a member"), ("lee", "Add", None)):
        page.get_by_role("combobox", name="Person").fill(name)
        page.keyboard.press("Enter")
        page.get_by_role("button", name=action, exact=True).click()
        expect(member(name).get_by_role("checkbox")).to_be_checked(checked=name == "dana")
        if then:
            page.get_by_role("button", name=then).click()
    flow.call("POST", "messages", {"content": "Our office is in Leeds.", "at": "2025-01-10"}, user="dana", space=SPACE)

    member("lee").get_by_role("link", name="Chat into it").click()
    say(page, "We moved our office to York.")
    expect(page.locator(".asked")).to_contain_text(f"Shared with {SPACE}")
    page.get_by_label("Share with").select_option("Keep it private")
    say(page, "Where is our office?")
    expect(page.get_by_role("button", name="Why this answer")).to_have_count(2)
    expect(page.locator(".answered").last).to_contain_text("York")
    page.get_by_role("button", name="Why this answer").last.click()
    page.get_by_role("tabpanel").get_by_role("link", name="York lee").click()
    expect(page.locator(".message.marked")).to_contain_text("lee")
    assert len(flow.items("messages", space=SPACE)) == 2

    page.get_by_role("link", name=SPACE, exact=True).first.click()
    expect(page.get_by_role("article", name="Leeds")).to_contain_text("Told by dana")
    page.get_by_role("tab", name="Changes").click()
    expect(page.get_by_role("article", name="Leeds")).to_contain_text("Said by lee")

    page.get_by_role("tab", name="Members").click()
    member("lee").get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(member("lee")).to_have_count(0)
    assert flow.items("spaces", user="lee") == []
    page.get_by_role("button", name="Erase").click()
    page.keyboard.type(f"{SPACE}\n")
    expect(page.get_by_role("heading", name="No spaces yet")).to_be_visible()
