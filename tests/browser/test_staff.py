"""The staff's frame, and the pages that it leads to."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import follow, go, press, told
from tests.browser.test_desk import PHONE
from tests.desk import SHARED
from tests.integrations.model import Model

WEB = {"type": "web", "ref": f"https://{'offers-and-upgrades.' * 5}example/a"}
NAME = "María de los Ángeles Featherstonehaugh-Oyelaran van der Westhuizen"


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_from_the_search_box_to_a_person_a_memory_and_an_agent(
    agent, host, at_desk, check_page, screen
):
    agent.remember("Keeps bees")
    agent.remember("Likes maps", WEB, kind="preference")
    agent.recall()
    host.ok("PATCH", "subjects/mira", {"name": NAME, "emails": [f"{'maria' * 12}@example.com"]})
    page = at_desk("admin", **screen)
    page.goto("/staff")
    check_page(page)
    page.get_by_label("Find anything").fill("oyelaran")
    page.keyboard.press("Enter")
    follow(page, f"{NAME} · mira")
    for link in ("Use by agents", "Keeps bees"):
        check_page(page)
        follow(page, link)
    expect(page.get_by_text("Recalls and actions that it reached")).to_be_visible()
    check_page(page)
    for section, link in (("Agents", "Coach"), ("Inbox", "Likes maps")):
        go(page, section)
        follow(page, link)
        check_page(page)
    expect(page.get_by_role("button", name="Release", exact=True)).to_be_visible()


def test_the_inbox_keeps_its_filter_moves_on_and_undoes(agent, host, at_desk):
    for who, text in ((agent, "Likes maps"), (host, "Likes flags"), (agent, "Likes kites")):
        who.remember(text, WEB, kind="preference")
    page = at_desk("reviewer")
    go(page, "Inbox")
    page.get_by_label("Agent").select_option("Coach")
    press(page, "Filter")
    listed, shown = page.locator(".split-list .row-title"), page.locator(".split-item .held")
    expect(listed).to_have_text(["Likes maps", "Likes kites"])

    page.get_by_role("button", name="Release", exact=True).dblclick()
    expect(shown).to_have_text("Likes kites")
    assert agent.recall() == ["Likes maps"]
    press(page, "Undo")
    told(page, "It waits again")
    expect(shown).to_have_text("Likes maps")
    expect(listed).to_have_text(["Likes maps", "Likes kites"])
    assert agent.recall() == []


def test_an_admin_lets_a_teams_facts_in_and_a_person_approves_their_own_habit(
    agent, admin, at_desk, as_mira
):
    page = at_desk("admin")
    page.goto("/staff/scopes/new")
    page.get_by_label("Name").fill("team:support")
    page.get_by_label("facts straight in").check()
    press(page, "Save")
    told(page, "Saved")
    Model(agent, **SHARED).save("The office closes at five")
    assert agent.recall(subject=None, scopes=["team:support"]) == ["The office closes at five"]

    admin.publish_policy({"personal_approval": "on"})
    agent.remember("Run the linter before committing", "agent", kind="procedure")
    hers = as_mira()
    hers.get_by_text("1 question for you").click()
    press(hers, "Yes")
    expect(hers.get_by_text("Do you approve?")).to_be_hidden()
    assert agent.recall() == ["Run the linter before committing"]
