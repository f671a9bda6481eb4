from playwright.sync_api import expect

from tests.browser.steps import follow, go, press, told
from tests.console.administration.steps import PASSWORD
from tests.support import member_link

PHONE = {"width": 375, "height": 700}


def test_an_admin_rotates_a_key_and_invites_a_colleague(tenant, agent, visit, check_page):
    page = visit(member_link(tenant, "admin@acme.example", "admin")[1], viewport=PHONE)
    go(page, "Agents")
    check_page(page)
    follow(page, "Rotate")
    page.get_by_label("Not at all").check()
    press(page, "Rotate")
    assert agent.send("GET", "status").status_code == 401
    agent.token = page.get_by_label("Key", exact=True).inner_text()
    assert agent.send("GET", "status").status_code == 200

    follow(page, "Done")
    go(page, "Settings")
    follow(page, "Members")
    follow(page, "Invite someone")
    page.get_by_label("Email address").fill("noor@acme.example")
    page.get_by_label("Reviewer").check()
    check_page(page)
    press(page, "Invite")
    page.goto(page.get_by_label("Invitation link").inner_text())
    check_page(page)
    page.get_by_label("Your name").fill("Noor")
    page.get_by_label("Choose a password").fill(PASSWORD)
    press(page, "Join")
    expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
    expect(page.get_by_role("link", name="Settings")).to_have_count(0)


def test_an_admin_states_a_reason_and_deletes_a_memory(tenant, agent, visit, check_page):
    agent.remember("Keeps bees")
    agent.remember("Keeps hens")
    page = visit(member_link(tenant, "admin@acme.example", "admin")[1])
    page.goto("/staff/organisation")
    page.get_by_label("Staff must state a reason").check()
    press(page, "Save")
    go(page, "Memories")
    check_page(page)
    page.get_by_label("The person asked for help").check()
    page.get_by_label("Details").fill("Ticket 4711")
    press(page, "Continue")
    page.get_by_label("Words").fill("bees")
    page.get_by_label("Words").press("Enter")
    expect(page.locator(".row-title")).to_have_text(["Keeps bees"])
    check_page(page)
    follow(page, "Keeps bees")
    follow(page, "Delete")
    press(page, "Delete")
    told(page, "Deleted 1 memory")
    assert agent.recall() == ["Keeps hens"]
