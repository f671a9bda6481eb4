"""A double click on a slow line, and Back, with scripts and without."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import follow, press
from tests.privacy.desk import DESK
from tests.support import as_owner, member_link

with_or_without_scripts = pytest.mark.parametrize("scripts", [True, False])


def click_twice(page, name):
    """The second click comes while the answer to the first is on its way."""
    line = page.context.new_cdp_session(page)
    line.send("Network.enable")
    slow = {"offline": False, "latency": 700, "downloadThroughput": -1, "uploadThroughput": -1}
    button = page.get_by_role("button", name=name, exact=True)
    button.scroll_into_view_if_needed()
    box, sent = button.bounding_box(), []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    line.send("Network.emulateNetworkConditions", slow)
    with page.expect_event("load"):
        for _click in range(2):
            page.mouse.click(box["x"] + 5, box["y"] + 5)
            page.wait_for_timeout(200)
    line.detach()
    assert len(sent) == 2


@with_or_without_scripts
def test_a_double_click_gives_the_first_result(as_mira, host, scripts):
    host.remember("Keeps bees", subject="tom")
    page = as_mira(java_script_enabled=scripts)
    link = host.ok("POST", "console-links", {"subject": "tom"})["url"]
    page.goto("/link/" + link.rpartition("/")[2])
    click_twice(page, "Continue")
    expect(page.get_by_role("banner")).to_contain_text("Memory of tom")

    page.goto("/me/data/erase")
    page.locator("[name=sure]").check()
    click_twice(page, "Erase me")
    assert "/requests/" in page.url
    assert len(as_owner("SELECT 1 FROM privacy_request")) == 1


@with_or_without_scripts
def test_back_and_reload_show_the_result_again(visit, tenant, host, scripts):
    host.ok("PATCH", "subjects/mira", {"name": "Mira Zzgray"})
    host.remember("Keeps zzbees")
    link = member_link(tenant, "kim@example.com", "admin", "privacy_officer")[1]
    page = visit(link, java_script_enabled=scripts)
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    for address, typed, button, result in [
        ("/staff/browse", {"words": "zzbees"}, "Search", "Keeps zzbees"),
        ("/staff/browse/people", {"q": "Zzgray"}, "Search", "Mira Zzgray"),
        (f"{DESK}/people", {"q": "Zzgray"}, "Search", "Mira Zzgray"),
        ("/staff/recall", {"query": "zzbees", "subject": "mira"}, "Recall", "Keeps zzbees"),
        ("/staff/incidents", {"source_type": "user"}, "Preview the reach", "How far it reached"),
        (
            "/staff/policy/try",
            {"content": "Likes zztea", "subject": "mira"},
            "Try it",
            "Outcome: stored",
        ),
        ("/staff/learning/playground", {"text": "I live in Zzcork."}, "Send", "Learned from that"),
        ("/staff/connect", {}, "Make a key", "mck_"),
    ]:
        page.goto(address)
        for name, value in typed.items():
            field = page.locator(f"main [name={name}]")
            field.select_option(value) if name == "source_type" else field.fill(value)
        press(page, button)
        for again in (lambda: None, page.reload, lambda: (follow(page, "Account"), page.go_back())):
            again()
            expect(page.locator("main")).to_contain_text(result)
    assert not [each for each in addresses if "zz" in each.split("kept=")[0].lower()]
    assert len(as_owner("SELECT 1 FROM threads_message")) == 2
    assert len(as_owner("SELECT 1 FROM tenants_key WHERE subject_id IS NULL")) == 2


def test_back_to_a_form_that_was_refused_shows_the_form(visit, tenant):
    page = visit(member_link(tenant, "kim@example.com", "admin")[1])
    page.goto("/staff/members/invite")
    page.locator("[name=email]").fill("lee@example.com")
    press(page, "Invite")
    expect(page.get_by_role("alert")).to_contain_text("Choose a role")
    follow(page, "Account")
    page.go_back()
    expect(page.get_by_role("button", name="Invite")).to_be_visible()


def test_a_live_search_survives_back_and_never_shows_the_next_person(as_mira, host):
    for subject, text in (("mira", "Keeps bees"), ("mira", "Rows"), ("tom", "Keeps goats")):
        host.remember(text, subject=subject)
    page = as_mira()
    page.get_by_role("searchbox").fill("keeps")
    expect(page.locator("#results")).not_to_contain_text("Rows")
    page.locator("#results").get_by_role("link", name="Keeps bees").click()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("keeps")

    other, link = page.context.new_page(), host.ok("POST", "console-links", {"subject": "tom"})
    other.goto("/link/" + link["url"].rpartition("/")[2])
    press(other, "Continue")
    page.get_by_role("searchbox").fill("goats")
    expect(page.locator("#messages")).to_contain_text("was for another person")
    expect(page.get_by_role("banner")).to_contain_text("Memory of tom")
