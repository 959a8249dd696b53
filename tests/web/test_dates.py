from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.services.processes import wait_until
from tests.web.harness import figure, say


def titles(page):
    return page.get_by_role("list", name="Conversations found").locator("strong")


def test_filters_and_charts_go_by_the_days_that_messages_show(flow, windows):
    now = datetime.now(UTC)
    times = {
        "late": ["2024-04-14T23:30:00-07:00"],
        "lately": [(now - timedelta(minutes=1)).isoformat()],
        "ahead": [(now + timedelta(days=3)).isoformat()],
        "shuffled": ["2024-01-05T12:00:00Z", "2023-06-01T12:00:00Z", "2024-01-06T12:00:00Z", "unknown"],
    }
    flow.add("ada", [{"content": "Hello.", "conversation": name, "at": at} for name in times for at in times[name]])
    page = windows.open(timezone_id="Pacific/Kiritimati")

    page.goto(flow.url("conversations", user="ada"))
    expect(titles(page)).to_have_text(["ahead", "lately", "late", "shuffled"])
    for day, found in (("2024-04-14", ["late"]), ("2023-06-01", ["shuffled"])):
        page.goto(flow.url("conversations", **{"from": day, "to": day}))
        expect(titles(page)).to_have_text(found)
    page.goto(flow.url("conversations", **{"from": "2024-04-15", "to": "2024-04-15"}))
    expect(page.get_by_text("No conversation matches")).to_be_visible()

    page.goto(flow.url("insights", days="7"))
    expect(figure(page, "Messages")).to_have_text("1")
    expect(page.get_by_text("Left out for lack of a date: 1 message.")).to_be_visible()


@pytest.mark.parametrize(("zone", "offset"), [("Pacific/Marquesas", "-09:30"), ("UTC", "Z")])
def test_a_chat_is_on_the_browser_s_clock(flow, windows, zone, offset):
    flow.add("ada", [{"content": "Hello.", "at": "2024-04-14T09:00:00+09:00"}])
    page = windows.open(timezone_id=zone)
    page.goto(flow.url(user="ada"))
    say(page, "See you tomorrow")
    # Playwright's own wait for a response never ends if the page closes the stream first.
    wait_until(lambda: len(flow.items("history", user="ada", last=5)) == 3, seconds=60, what="the stored turn")

    times = [message["at"] for message in flow.items("history", user="ada", last=2)]
    assert [datetime.fromisoformat(at).utcoffset() for at in times] == [
        datetime.fromisoformat(f"2024-01-01T00:00{offset}").utcoffset()
    ] * 2
