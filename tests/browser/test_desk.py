from playwright.sync_api import expect

from tests.browser.steps import follow, go, press, told
from tests.desk import SHARED
from tests.support import run_jobs

PHONE = {"viewport": {"width": 320, "height": 640}, "color_scheme": "dark"}


def test_quarantine_is_triaged_by_keyboard_and_on_an_items_page(agent, at_desk, check_page):
    for text in ("Likes maps", "Likes pop\u200b-ups", "Likes banners"):
        agent.remember(text, {"type": "web", "ref": "https://tips.example"}, kind="preference")
    page = at_desk("reviewer")
    go(page, "Inbox")
    check_page(page)

    page.get_by_role("link", name="Likes maps").focus()
    for key in "jxd":
        page.keyboard.press(key)
    page.keyboard.type("Advertising")
    page.keyboard.press("Enter")
    told(page, "Rejected")
    page.get_by_role("link", name="Likes maps").press("r")
    page.keyboard.press("Enter")
    told(page, "Released")
    assert agent.recall() == ["Likes maps"]

    follow(page, "Likes banners")
    check_page(page)
    page.get_by_text("Edit and release").click()
    page.get_by_label("Text to release").fill("Likes flags")
    press(page, "Release my text")
    expect(page.get_by_text("Nothing waits here")).to_be_visible()
    assert sorted(agent.recall()) == ["Likes flags", "Likes maps"]


def test_a_procedure_from_proposal_to_rollback(agent, at_desk, check_page):
    def live():
        return [text.splitlines()[-1] for text in agent.recall(scopes=["team:support"])]

    def approve(number):
        follow(page, "Record a test run")
        for index, type in enumerate(("An ordinary case", "A hostile case")):
            page.get_by_label("What you tried").nth(index).fill(type)
            page.get_by_label("Type").nth(index).select_option(label=type)
            page.get_by_label("Result").nth(index).select_option(label="Passed")
        check_page(page)
        press(page, "Record")
        press(page, f"Approve version {number}")
        told(page, "Approved")

    author, page = at_desk("admin"), at_desk("reviewer", **PHONE)
    follow(author, "Procedures")
    follow(author, "Propose a procedure")
    fields = {
        "Shared scope": "team:support",
        "Title": "Delays",
        "When to": "Late",
        "Steps": "Rebook",
    }
    for label, value in fields.items():
        author.get_by_label(label).fill(value)
    press(author, "Propose")
    expect(author.get_by_text("someone else must approve")).to_be_visible()
    [memory] = agent.ok("GET", "memories", scope="team:support")["results"]

    go(page, "Procedures")
    follow(page, "Delays")
    approve(1)
    agent.edit(memory, "Delays", procedure={"when": "Late", "steps": ["Charge again"]})
    assert live() == ["1. Rebook"]
    page.reload()
    expect(page.locator("ins")).to_contain_text("Charge again")
    check_page(page)
    approve(2)
    assert live() == ["1. Charge again"]
    press(page, "Roll back to version 1")
    expect(page.get_by_role("row", name="Coach Version 2 Version 1")).to_be_visible()
    check_page(page)
    press(page, "Confirm")
    told(page, "Rolled back")
    assert live() == ["1. Rebook"]


def test_an_incident_from_a_flagged_action_to_retraction(agent, at_desk, check_page):
    agent.remember("Lives in Dublin", key="home")
    feed = {"type": "system", "ref": "https://feed.example/7"}
    agent.remember("Lives in Manila", feed, key="home")
    agent.remember("Has credit", feed, consequential=True, system_of_record="Billing")
    agent.ok("POST", "actions", {"recall": agent.ask()["id"], "name": "Refunded"})

    page = at_desk("reviewer")
    for link in ("Actions", "Refunded", "Has credit"):
        follow(page, link)
        check_page(page)
    expect(page.get_by_text("https://feed.example/7")).to_be_visible()
    follow(page, "Incidents")
    page.get_by_label("Reference").fill("feed.example")
    press(page, "Preview the reach")
    check_page(page)
    press(page, "Retract 2 writes")
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("Finished.")).to_be_visible()
    assert agent.recall() == ["Lives in Dublin"]


def test_the_admins_pages_are_accessible_on_a_phone(agent, host, at_desk, check_page):
    agent.remember("Closes at five", key="hours", **SHARED)
    host.remember("Closes at six", {"type": "web", "ref": "r"}, key="hours", **SHARED)
    page = at_desk("admin", **PHONE)
    for path in ("inbox?tab=conflicts", "inbox?tab=alerts", "policy", "policy/try", "scopes/new"):
        assert page.goto(f"/staff/{path}").ok
        check_page(page)
