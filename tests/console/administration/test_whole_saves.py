"""A form saves all that it was given or none of it, and adding never overwrites."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memoryconsole.lib.errors import WrongState
from tests.console.administration.steps import invite
from tests.support import Visitor, as_owner, member_link

LEARNING = "/staff/learning/settings"


def refusal(response):
    assert response.status_code == 400
    return response.text


def sections(*rows):
    data = {"form-TOTAL_FORMS": len(rows), "form-INITIAL_FORMS": 0}
    for at, row in enumerate(rows):
        names = (f"form-{at}-{name}" for name in ("key", "heading", "guidance"))
        data |= dict(zip(names, row, strict=True))
    return data


def test_a_logo_is_not_both_uploaded_and_removed(admin):
    admin.submit(
        "/staff/organisation",
        name="Acme",
        logo=SimpleUploadedFile("a.svg", b"<svg xmlns='http://www.w3.org/2000/svg'/>"),
    )
    both = {"name": "Acme", "logo": SimpleUploadedFile("b.png", b"new"), "remove_logo": "on"}
    assert "not both" in refusal(admin.post("/staff/organisation", both))
    assert as_owner("SELECT logo_type FROM tenants_tenant") == [("image/svg+xml",)]


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        ([("facts", "Facts", "Kept"), ("", "facts", "Added")], "this heading already"),
        ([("facts", "Facts", "Kept"), ("", "", "No heading")], "Give it a heading"),
        ([("facts", "", "Dropped")], "at least one section"),
    ],
)
def test_a_summarys_sections_are_saved_whole_or_refused(admin, rows, told):
    assert told in refusal(admin.post(LEARNING, sections(*rows)))
    assert as_owner("SELECT count(*) FROM tenants_learning") == [(0,)]


def test_a_new_section_never_takes_the_place_of_another(admin):
    rows = [("facts", "Known", "a"), ("", "Facts", "b"), ("", "C++", "c"), ("", "C#", "d")]
    admin.submit(LEARNING, **sections(*rows))
    shown = admin.get(LEARNING).context["sections"].initial
    assert [each["guidance"] for each in shown] == ["a", "b", "c", "d"]
    assert (shown[0]["key"], len({each["key"] for each in shown})) == ("facts", 4)


def test_inviting_again_does_not_change_what_an_invitation_gives(admin):
    link = invite(admin, "noor@acme.example", "privacy_officer")
    again = admin.post("/staff/members/invite", {"email": "noor@acme.example", "roles": "reviewer"})
    assert "Withdraw it first" in refusal(again)
    assert as_owner("SELECT roles FROM tenants_invitation") == [(["privacy_officer"],)]
    assert Visitor().get(link).status_code == 200


def test_a_login_is_not_moved_to_another_person(tenant):
    member_link(tenant, "noor@acme.example", "reviewer", subject="noor")
    with pytest.raises(WrongState, match="another subject"):
        member_link(tenant, "noor@acme.example", subject="mira")
    assert as_owner("SELECT external_id FROM tenants_subject") == [("noor",)]


def test_a_procedures_version_needs_its_system(admin):
    data = {"scope": "team:a", "title": "Rebook", "when": "Late", "steps": "Call"}
    response = admin.post("/staff/procedures/new", data | {"system_version": "9"})
    assert "Name the system" in refusal(response)


def test_a_new_case_does_not_replace_the_answer_of_one_that_asks_the_same(agent, admin):
    agent.remember("Keeps bees")
    case = {"subject": "mira", "query": "What does she keep?"}
    admin.submit("/staff/evaluation/cases/new", **case, answer="Bees")
    again = admin.post("/staff/evaluation/cases/new", case | {"answer": "Hens"})
    assert "another answer" in refusal(again)
    assert as_owner("SELECT answer FROM evaluation_case") == [("Bees",)]
