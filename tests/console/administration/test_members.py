import io

import pytest
from django.core.management import call_command

from memoryconsole.tenants.setup import create_tenant
from tests.console.administration.steps import (
    PASSWORD,
    invite,
    join,
    member_page,
    shown_once,
    signs_in,
)
from tests.support import Staff, Visitor, as_owner, at_once, columns_holding, pass_days

NOOR = "noor@acme.example"
CLAIM = {"name": "Noor", "password": PASSWORD}


@pytest.fixture
def other_admin(db):
    return Staff(create_tenant("other", name="Other"), "admin")


def test_an_invitation_works_once_and_gives_its_roles(admin):
    path = invite(admin, NOOR.upper(), "reviewer")
    assert NOOR in admin.page("/staff/members")
    assert not columns_holding(path.rpartition("/")[2])
    noor = Visitor()
    assert "Join Acme" in noor.page(path)
    noor.submit(path, **CLAIM)
    assert [noor.get(each).status_code for each in ("/staff/inbox", "/staff/members")] == [200, 403]
    assert signs_in(NOOR)
    assert Visitor().post(path, CLAIM).status_code == 410


def test_an_invitation_is_emailed_where_there_is_a_mail_server(admin, settings, mailoutbox):
    settings.EMAIL_HOST = "127.0.0.1"
    path = invite(admin, NOOR, "reviewer")
    [mail] = mailoutbox
    assert (mail.to, path in mail.body) == ([NOOR], True)


def test_a_person_can_be_invited_to_their_own_page(admin, agent):
    agent.remember("Keeps bees")
    mira = join(admin, "mira@acme.example", subject="mira")
    assert "Keeps bees" in mira.page("/me")
    assert mira.get("/staff").status_code == 403
    again = admin.post("/staff/members/invite", {"email": NOOR, "subject": "mira"})
    assert "has a login already" in again.text


@pytest.mark.parametrize("end", ["withdrawn", "replaced", "expired", "sender demoted"])
def test_an_invitation_ends(tenant, admin, end):
    path = invite(admin, NOOR, "admin")
    assert Visitor().get(path).status_code == 200
    if end == "withdrawn":
        [(id,)] = as_owner("SELECT id FROM tenants_invitation")
        admin.submit(f"/staff/members/invitations/{id}/withdraw")
    elif end == "replaced":
        invite(admin, NOOR, "admin")
    elif end == "expired":
        pass_days(8)
    else:
        second = Staff(tenant, "admin", email="second@acme.example")
        second.submit(f"/staff/members/{admin.member.id}", roles="reviewer")
    assert Visitor().post(path, CLAIM).status_code == 410


def test_another_tenants_admin_cannot_take_over_a_login(admin, other_admin):
    join(admin, NOOR, "admin")
    path = invite(other_admin, NOOR, "reviewer")
    taken = CLAIM | {"password": PASSWORD[::-1]}
    assert "sign-in" in Visitor().post(path, taken)["Location"]
    assert not signs_in(NOOR, taken["password"])

    noor = signs_in(NOOR)
    assert "Other" in noor.submit(path)
    [(id,)] = as_owner("SELECT id FROM tenants_member WHERE roles = '{reviewer}'")
    assert "not this tenant’s alone" in other_admin.post(f"/staff/members/{id}/reset").text
    other_admin.submit(f"/staff/members/{id}/remove")
    assert signs_in(NOOR).get("/staff/members").status_code == 200


def test_a_login_switches_between_its_own_tenants_only(tenant, admin, other_admin):
    noor = join(admin, NOOR, "admin")
    assert "Switch organisation" not in noor.page("/staff")
    other = other_admin.member.tenant_id
    assert noor.post("/account/tenants", {"tenant": other}).status_code == 404
    noor.submit(invite(other_admin, NOOR, "reviewer"))
    assert "Switch organisation" in noor.page("/staff")
    assert noor.get("/staff/members").status_code == 403
    assert "Other" in noor.page("/account/tenants")
    noor.submit("/account/tenants", tenant=tenant.id)
    assert noor.get("/staff/members").status_code == 200


def test_a_change_of_roles_holds_for_the_next_page(admin, reviewer):
    assert reviewer.get("/staff/inbox").status_code == 200
    admin.submit(f"/staff/members/{reviewer.member.id}", roles="privacy_officer")
    assert reviewer.get("/staff/inbox").status_code == 403
    assert reviewer.get("/staff/privacy").status_code == 200
    assert "needs a role" in admin.post(f"/staff/members/{reviewer.member.id}").text


def test_a_member_of_staff_can_be_given_their_own_page(admin, reviewer, agent):
    agent.remember("Keeps bees")
    assert reviewer.get("/me").status_code == 403
    admin.submit(f"/staff/members/{reviewer.member.id}", roles="reviewer", subject="mira")
    assert "Keeps bees" in reviewer.page("/me")
    taken = admin.post(f"/staff/members/{admin.member.id}", {"roles": "admin", "subject": "mira"})
    assert ("has a login already" in taken.text, admin.get("/me").status_code) == (True, 403)


def test_a_removed_member_is_out_at_once_and_can_be_invited_back(admin):
    noor = join(admin, NOOR, "reviewer")
    assert NOOR in admin.page("/staff/members")
    assert NOOR not in admin.submit(f"{member_page(NOOR)}/remove")
    assert "sign-in" in noor.get("/staff/inbox")["Location"]
    assert not signs_in(NOOR)
    assert join(admin, NOOR, "privacy_officer").get("/staff/inbox").status_code == 403


def test_removing_a_persons_login_leaves_no_address_behind(admin):
    join(admin, NOOR, subject="noor")
    assert columns_holding(NOOR)
    admin.submit(f"{member_page(NOOR)}/remove")
    assert not columns_holding(NOOR)


def test_a_tenant_always_keeps_an_admin(tenant, admin):
    own = f"/staff/members/{admin.member.id}"
    assert "only admin" in admin.post(own, {"roles": "reviewer"}).text
    assert "only admin" in admin.post(f"{own}/remove").text
    second = Staff(tenant, "admin", email="second@acme.example")
    at_once(
        lambda: admin.post(f"/staff/members/{second.member.id}/remove"),
        lambda: second.post(f"{own}/remove"),
    )
    assert as_owner("SELECT count(*) FROM tenants_member WHERE roles = '{admin}'") == [(1,)]


def test_an_admin_resets_a_sign_in_without_a_mail_server(admin):
    noor = join(admin, NOOR, "reviewer")
    path = shown_once(admin.post(f"{member_page(NOOR)}/reset"), "/invitations/")
    assert "sign-in" in noor.get("/staff/inbox")["Location"]
    assert not signs_in(NOOR)
    noor.submit(path, **CLAIM | {"password": PASSWORD[::-1]})
    assert signs_in(NOOR, PASSWORD[::-1]).get("/staff/inbox").status_code == 200


def test_a_reset_is_not_called_an_invitation(admin, settings, mailoutbox):
    join(admin, NOOR, "reviewer")
    settings.EMAIL_HOST = "127.0.0.1"
    path = shown_once(admin.post(f"{member_page(NOOR)}/reset"), "/invitations/")
    [mail] = mailoutbox
    assert mail.subject.endswith("Your sign-in to Acme was reset")
    assert ("reset your sign-in" in mail.body, "invited" in mail.body) == (True, False)
    page = Visitor().page(path)
    assert ("Set up your sign-in again" in page, "Join" in page) == (True, False)


def test_a_first_sign_in_by_link_asks_for_a_password(tenant):
    def open_link(visitor):
        link = call_command("create_member", "acme", NOOR, "--role=reviewer", stdout=io.StringIO())
        return visitor.post(link[link.index("/link/") :].strip())["Location"]

    onward = open_link(noor := Visitor())
    assert "Choose a password" in noor.page(onward.partition("?")[0])
    assert noor.post(onward, {"password1": PASSWORD, "password2": PASSWORD})["Location"] == "/"
    assert signs_in(NOOR)
    assert open_link(Visitor()) == "/"
