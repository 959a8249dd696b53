from playwright.sync_api import expect


def test_the_reference_lists_the_routes_and_sends_a_request(server, page):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/api/v1/prediction/{id}")).to_be_visible()

    page.get_by_text("Who Am I").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text('"authenticated": true')
