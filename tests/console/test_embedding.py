"""A person's pages inside the host's product."""

import re
import uuid

import pytest

from memoryconsole.console import accent
from memoryconsole.tenants.links import frame_prefix
from memoryconsole.tenants.setup import create_tenant
from tests.console.forms import Browser
from tests.privacy.desk import subject_id
from tests.support import Agent, member_link

ORIGIN = "https://app.acme.example"


def save(admin, **fields):
    return admin.post("/staff/organisation", {"name": "Acme", **fields})


@pytest.fixture
def prefix(tenant, admin, mira):
    assert save(admin, frame_origins=f"{ORIGIN.upper()}/\n").status_code == 302
    return frame_prefix(tenant.id, uuid.UUID(subject_id("mira")))


def open_link(host, browser=None, **options):
    url = host.ok("POST", "console-links", {"subject": "mira", **options})["url"]
    browser = browser or Browser()
    return browser, browser.send(browser.form(url, "Continue"))


def ancestors(response):
    return response["Content-Security-Policy"].split("frame-ancestors ")[1]


def test_with_no_origin_listed_nothing_may_frame_it(tenant, host, mira):
    refused = host.send("POST", "console-links", {"subject": "mira", "embed": True})
    assert (refused.status_code, "List the sites" in refused.text) == (400, True)
    for path, status in (("/me", 200), (f"{frame_prefix(tenant.id, tenant.id)}/me", 404)):
        response = mira.get(path)
        assert (response.status_code, ancestors(response)) == (status, "'none'")


def test_a_framed_page_names_its_origins_and_keeps_to_its_own_addresses(agent, host, prefix):
    agent.remember("Keeps bees")
    browser, page = open_link(host, embed=True)
    assert ("Keeps bees" in page.text, ancestors(page)) == (True, ORIGIN)
    assert "X-Frame-Options" not in page
    addresses = re.findall(r'(?:href|action|hx-get|hx-post)="(/[^"]*)', page.text)
    assert {a.startswith((f"{prefix}/", "/static/")) for a in addresses} == {True}
    for cookie in browser.cookies.values():
        assert re.search(
            f"^framed_.*Path={prefix[:-33]}; SameSite=None; Partitioned; Secure",
            cookie.OutputString(),
        )
    assert "/account/sign-in" in browser.get("/me")["Location"]


def test_only_a_persons_pages_and_sessions_are_framed(tenant, host, admin, mira, prefix):
    for path in ("/staff", "/account/sign-in", "/api/v1/status"):
        response = admin.get(prefix + path)
        assert (response.status_code, ancestors(response)) == (404, "'none'")
    assert "You are signed out" in mira.get(f"{prefix}/me", follow=True).text
    staff_link = member_link(tenant, "kim@acme.example", "admin")[1]
    assert Browser().get(prefix + staff_link).status_code == 410
    assert Browser().get(staff_link).status_code == 200


def test_another_tenants_link_does_not_open_in_this_ones_frame(prefix, db):
    other = Agent(create_tenant("other"), "App", can="link")
    url = other.ok("POST", "console-links", {"subject": "mira"})["url"]
    assert Browser().get(url.replace("/link/", f"{prefix}/link/")).status_code == 410
    assert Browser().get(url).status_code == 200


def test_a_frame_does_not_sign_out_the_member_who_is_trying_it(host, admin, prefix):
    browser, _page = open_link(host, Browser(admin), embed=True)
    assert [browser.get(path).status_code for path in (f"{prefix}/me", "/staff")] == [200, 200]


def test_an_older_frame_never_shows_the_next_person(agent, host, prefix):
    agent.remember("Keeps hens", subject="tom")
    browser, _hers = open_link(host, embed=True)
    assert "Keeps hens" in open_link(host, browser, embed=True, subject="tom")[1].text
    assert "You are signed out" in browser.get(f"{prefix}/me", follow=True).text


def test_the_host_can_sign_a_person_out(host, prefix):
    browser, page = open_link(host, embed=True)
    other, _page = open_link(host, subject="tom")
    unused = host.ok("POST", "console-links", {"subject": "mira"})["url"]
    host.ok("DELETE", "console-links", subject="mira")
    after = [browser.get(f"{prefix}/me"), browser.get(unused), other.get("/me")]
    assert [each.status_code for each in (page, *after)] == [200, 302, 410, 200]


def test_taking_the_origin_away_ends_it(host, admin, prefix):
    browser, page = open_link(host, embed=True)
    save(admin)
    assert (page.status_code, browser.get(f"{prefix}/me").status_code) == (200, 404)


@pytest.mark.parametrize(
    "typed", ["*", "app.example", "http://app.example", "https://a.example/x", "https://a; b"]
)
def test_what_is_no_origin_is_refused(admin, typed):
    response = save(admin, frame_origins=typed)
    assert (response.status_code, "is not an origin" in response.text) == (400, True)


@pytest.mark.parametrize("typed", ["#FF0", "000000", "#7b2ff7"])
def test_an_accent_colour_stays_legible(admin, mira, typed):
    save(admin, accent=typed)
    sheet = mira.page(re.search(r'href="(/accent/[^"]+)"', mira.page("/me"))[1])
    light, dark = (bytes.fromhex(each) for each in re.findall(r"--accent: #(\w+)", sheet))
    assert min(accent.contrast(light, accent.WHITE), accent.contrast(dark, (27, 33, 31))) >= 4.5
    assert typed != "#7b2ff7" or light.hex() == "7b2ff7"


def test_a_link_opens_the_memories_behind_one_answer(agent, host, mira):
    bees = agent.remember("Keeps bees")
    agent.remember("Flies from Cork")
    recall = agent.ask("bees", limit=1)["id"]
    mira.correct(bees, "Keeps hens")
    page = open_link(host, recall=recall)[1].text
    assert re.search("Coach was given.*Keeps hens.*At the time it said.*Keeps bees", page, re.S)
    assert "Cork" not in page

    theirs = agent.ask(subject="tom")["id"]
    refused = host.send("POST", "console-links", {"subject": "mira", "recall": theirs})
    assert (refused.status_code, mira.get(f"/me/answers/{theirs}").status_code) == (400, 404)
