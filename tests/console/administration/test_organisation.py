import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memoryconsole.lib import limits
from tests.privacy.desk import erase
from tests.support import Agent, as_owner, columns_holding, pass_days

PAGE = "/staff/organisation"
REASON = {"stated-purpose": "support", "stated-note": "Ticket 4711"}
SVG = b"<svg xmlns='http://www.w3.org/2000/svg'/>"


def test_the_name_the_way_back_and_the_logo_reach_a_persons_page(tenant, admin, mira):
    logo = SimpleUploadedFile("Logo.SVG", SVG)
    admin.submit(PAGE, name="Acme & Sons", return_url="https://sons.example/", logo=logo)
    page = mira.page("/me")
    assert [each in page for each in ("Acme &amp; Sons", f"/logo/{tenant.id}")] == [True, True]
    assert mira.get(f"/logo/{tenant.id}").content == SVG
    admin.submit(PAGE, name="Acme", remove_logo="on")
    assert mira.get(f"/logo/{tenant.id}").status_code == 404


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"return_url": "javascript:alert(1)"}, "http or https"),
        ({"logo": SimpleUploadedFile("logo.png", b"Some text")}, "not a PNG"),
        ({"logo": SimpleUploadedFile("logo.svg", b"<html><svg/></html>")}, "not a PNG"),
        ({"logo": SimpleUploadedFile("logo.html", b"<p>")}, "ends in"),
        ({"logo": SimpleUploadedFile("logo.png", bytes(limits.LOGO_BYTES + 1))}, "The limit is"),
    ],
)
def test_a_bad_value_is_named_and_nothing_changes(admin, fields, error):
    response = admin.post(PAGE, {"name": "Changed", **fields})
    assert (response.status_code, error in response.text) == (400, True)
    assert as_owner("SELECT name FROM tenants_tenant") == [("Acme",)]


@pytest.fixture
def required(admin, agent):
    agent.remember("Keeps bees")
    assert "Keeps bees" in admin.page("/staff/browse")
    admin.submit(PAGE, name="Acme", requires_reason="on")


def answer(visitor, asked):
    """Fills in the form that stood in for a page, as a browser would."""
    assert (asked.status_code, "Keeps bees" in asked.text) == (403, False)
    hidden = re.findall(r'type="hidden" name="([^"]+)" value="([^"]*)"', asked.text)
    return visitor.submit("/staff/reason", **{name: unescape(v) for name, v in hidden} | REASON)


def test_a_reason_opens_personal_content_for_a_while_and_is_on_record(admin, officer, required):
    page = answer(admin, admin.get("/staff/browse"))
    assert ("Keeps bees" in page, "Your stated reason" in page) == (True, True)
    assert officer.post("/staff/privacy/people", {"q": "mira"}).status_code == 403
    record = officer.page("/staff/audit/reasons")
    assert ("Ticket 4711" in record, "1 person opened" in record) == (True, True)
    pass_days(1)
    answer(admin, admin.get("/staff/browse"))
    admin.submit("/staff/reason/end")
    assert admin.get("/staff/browse").status_code == 403


def test_a_form_that_was_stopped_is_sent_on_afterwards(admin, agent, required):
    agent.remember("Keeps hens")
    page = answer(admin, admin.post("/staff/browse", {"words": "hens"}))
    assert ("Keeps hens" in page, "Keeps bees" in page) == (True, False)


def test_a_reason_that_names_someone_is_found_when_they_are_erased(admin, officer, host):
    host.remember("Keeps bees", subject="zzgone")
    admin.submit("/staff/reason", **REASON | {"stated-note": "Ticket 4711. Call from zzgone."})
    erase(host, subject="zzgone")
    assert "tenants_statedreason.note" in columns_holding("zzgone")
    officer.decide("removed")
    assert (columns_holding("zzgone"), bool(columns_holding("Ticket 4711"))) == (set(), True)


def test_a_reason_is_not_asked_of_the_person_nor_for_settings(admin, mira, required):
    assert "Keeps bees" in mira.page("/me")
    assert admin.get("/staff/members").status_code == 200


@pytest.mark.parametrize("target", ["https://elsewhere.example/", "//elsewhere.example", "x"])
def test_the_form_leads_nowhere_else(admin, target):
    assert admin.post("/staff/reason", REASON | {"stated-next": target})["Location"] == "/"


def test_a_replaced_logo_is_fetched_anew_and_typed_by_its_contents(tenant, admin):
    admin.submit(PAGE, name="Acme", logo=SimpleUploadedFile("a.svg", SVG))
    first = admin.get(path := f"/logo/{tenant.id}")
    cached = {"If-None-Match": first["ETag"]}
    assert (first["Cache-Control"], admin.get(path, headers=cached).status_code) == (
        "no-cache",
        304,
    )
    admin.submit(PAGE, name="Acme", logo=SimpleUploadedFile("b.png", b"\xff\xd8\xff\xe0"))
    second = admin.get(path, headers=cached)
    assert (second.status_code, second["Content-Type"]) == (200, "image/jpeg")


@pytest.mark.parametrize("path", ["/staff/imports", "/staff/evaluation/cases/upload"])
def test_a_reason_is_asked_before_a_file_is_chosen(admin, required, path):
    assert 'type="file"' in answer(admin, admin.get(path))
    admin.submit("/staff/reason/end")
    late = admin.post(path, {"file": SimpleUploadedFile("a.csv", b"subject,content\nmira,Tea")})
    assert "Your file was not kept" in late.text


def test_a_key_for_one_person_names_them_unless_a_reason_is_owed(tenant, admin):
    Agent(tenant, "Diary", subject="zzmira")
    assert "Only <bdi>zzmira</bdi>" in admin.page("/staff/agents")
    assert as_owner("SELECT actor_type FROM audit_event WHERE action = 'subject.read'") == [
        ("member",)
    ]
    admin.submit(PAGE, name="Acme", requires_reason="on")
    page = admin.page("/staff/agents")
    assert ("state a reason to see who" in page, "zzmira" in page) == (True, False)
