from playwright.sync_api import expect

from tests.browser.steps import follow, go, press
from tests.support import member_link


def test_the_playground_shows_what_would_be_sent_with_memory_and_without(visit, check_page, tenant):
    page = visit(member_link(tenant, "reviewer@example.com", "reviewer")[1])
    go(page, "Learning")
    follow(page, "Playground")
    page.get_by_label("Say something").fill("I live in Dublin.")
    press(page, "Send")
    expect(page.get_by_text("Added")).to_be_visible()
    press(page, "New conversation")
    page.get_by_label("Say something").fill("Where do I live?")
    press(page, "Send")
    on, off = (page.locator("section", has_text=side) for side in ("Memory on", "Memory off"))
    expect(on).to_contain_text("I live in Dublin</memory>")
    expect(off).to_contain_text("Where do I live?")
    expect(off).not_to_contain_text("Dublin")
    check_page(page)
    go(page, "Conversations")
    page.locator(".row-title").first.click()
    expect(page.get_by_role("img", name="Tokens sent to the model")).to_be_visible()
    check_page(page)
