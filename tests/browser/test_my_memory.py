import pytest
from playwright.sync_api import expect

from tests.browser.steps import follow, press, told
from tests.support import as_owner, member_link

LOOKS = {
    "desktop, light": {"viewport": {"width": 1280, "height": 800}},
    "phone, dark": {"viewport": {"width": 320, "height": 640}, "color_scheme": "dark"},
}


@pytest.mark.parametrize("scripts", [True, False], ids=["with JavaScript", "without"])
def test_each_change_holds_for_the_next_recall(agent, as_mira, scripts):
    agent.remember("Travels with a whippet")
    assert agent.recall("any pets?") == ["Travels with a whippet"]
    page = as_mira(java_script_enabled=scripts)

    follow(page, "Travels with a whippet")
    follow(page, "Correct")
    page.get_by_label("What should it say?").fill("Travels with a cat")
    press(page, "Save correction")
    told(page, "Corrected")
    assert agent.recall("any pets?") == ["Travels with a cat"]

    press(page, "Pause")
    told(page, "Paused")
    assert agent.recall("any pets?") == []
    press(page, "Resume")
    told(page, "Resumed")
    press(page, "Restore version 1")
    told(page, "Restored")
    assert agent.recall("any pets?") == ["Travels with a whippet"]

    follow(page, "Settings")
    switch = page.get_by_role("switch", name="Use what you know Coach")
    for on in (False, True):
        switch.click()
        expect(switch).to_be_checked(checked=on)
        assert bool(agent.recall("any pets?")) == on

    follow(page, "My memory")
    page.get_by_role("checkbox", name="Travels with a whippet").check()
    press(page, "Delete…")
    page.get_by_label("Don’t learn this again").check()
    press(page, "Delete")
    told(page, "Deleted 1 memory")
    assert agent.recall("any pets?") == []
    assert agent.write("Travels with a whippet").status_code == 422


def test_searching_as_you_type_and_acting_on_all_that_match(agent, as_mira):
    for text in ("Keeps bees", "Keeps hens", "Drives a van"):
        agent.remember(text)
    page = as_mira()
    page.get_by_role("searchbox").fill("keeps")
    expect(page.locator(".row")).to_have_count(2)
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_label("Select all on this page").check()
    press(page.locator("#selection"), "Pause")
    told(page, "Paused 2 memories")
    assert agent.recall() == ["Drives a van"]


def test_the_keyboard_keeps_its_place_and_times_are_local(agent, as_mira):
    agent.remember("Keeps bees", observed_at="2026-03-01T23:30:00Z")
    page = as_mira(timezone_id="Asia/Tokyo")
    follow(page, "Keeps bees")
    expect(page.get_by_text("2 Mar 2026, 08:30").first).to_be_visible()
    page.get_by_role("button", name="Pause").press("Enter")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()


def test_the_browser_keeps_nothing_of_a_deleted_memory(agent, as_mira):
    memory = agent.remember("Keeps bees")
    page = as_mira()
    follow(page, "Keeps bees")
    press(page, "Pause")
    told(page, "Paused")
    follow(page, "Settings")
    agent.ok("DELETE", f"memories/{memory['id']}")
    page.go_back()
    expect(page.get_by_role("heading", name="There is nothing here")).to_be_visible()
    assert "bees" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_a_failed_action_says_so(agent, as_mira):
    memory = agent.remember("Keeps bees")
    page = as_mira()
    follow(page, "Keeps bees")
    agent.ok("DELETE", f"memories/{memory['id']}")
    press(page, "Pause")
    told(page, "That did not work")


@pytest.mark.parametrize("look", LOOKS)
def test_every_page_is_accessible(tenant, agent, as_mira, visit, check_page, look):
    page = as_mira(**LOOKS[look])
    check_page(page)

    agent.say("t", ("user", "I keep bees"), ("assistant", "Noted"))
    agent.remember("W" * 300, "web", kind="preference")
    agent.remember("May sail", "inference")
    memory = agent.remember("Keeps bees", {"type": "user", "quote": "I keep bees"}, thread="t")
    agent.edit(memory, "Keeps two hives of bees")
    agent.recall()
    [(thread,)] = as_owner("SELECT id FROM threads_thread")
    one = f"/me/memories/{memory['id']}"
    for path in (
        *("/me", one, f"{one}/expiry", f"/me/delete?id={memory['id']}", "/me/add"),
        *("/me/settings", "/me/activity", "/me/conversations", f"/me/conversations/{thread}"),
        *("/account/sign-in", "/link/spent", "/api/docs"),
    ):
        page.goto(path)
        check_page(page)

    page = visit(member_link(tenant, "kim@example.com", "admin")[1], **LOOKS[look])
    for path in ("/staff", "/staff/audit", "/account/password"):
        assert page.goto(path).ok
        check_page(page)


def test_the_list_is_on_the_first_screen_and_is_changed_in_place(agent, as_mira, check_page):
    agent.remember("Keeps bees")
    for guess in ("May sail", "May ski"):
        agent.remember(guess, "inference")
    page = as_mira(viewport={"width": 1280, "height": 720})
    expect(page.locator(".row-title").first).to_be_in_viewport()
    row = page.locator(".mine", has_text="Keeps bees")
    for button, badge in (("Pin", "Pinned"), ("Pause", "Paused")):
        press(row, button)
        expect(row).to_contain_text(badge)
    assert agent.recall() == []
    press(row, "Resume")
    expect(row).not_to_contain_text("Paused")

    follow(row, "Correct")
    expect(row.get_by_label("What should it say?")).to_have_value("Keeps bees")
    check_page(page)
    follow(row, "Cancel")
    follow(row, "Delete…")
    press(row, "Delete")
    told(page, "Deleted 1 memory")
    expect(row).to_have_count(0)
