from datetime import timedelta

import pytest

from memoryconsole.tenants import first_run
from memoryconsole.tenants.models import Member, Tenant
from tests.console.administration.steps import PASSWORD, signs_in
from tests.support import Visitor, at_once

ANSWERS = {
    "organisation": "Bäckerei <Süd>",
    "name": "Ada",
    "email": "Ada@Example.com",
    "password": PASSWORD,
}


def test_the_link_makes_the_first_tenant_and_its_admin_once(db):
    path, visitor = first_run.path(), Visitor()
    assert "Nothing is set up" in visitor.page("/account/sign-in")
    assert "Set up Memory Console" in visitor.page(path)
    assert "Connect an agent" in visitor.submit(path, **ANSWERS)
    member = Member.objects.get()
    assert (member.tenant.slug, member.roles) == ("backerei-sud", ["admin", "privacy_officer"])
    assert signs_in("ada@example.com")
    assert "Nothing is set up" not in Visitor().page("/account/sign-in")
    for spent in (path, first_run.path()):
        assert Visitor().post(spent, ANSWERS | {"organisation": "Second"}).status_code == 410
    assert Tenant.objects.count() == 1


def test_two_who_hold_the_link_do_not_both_get_a_tenant(db):
    path = first_run.path()
    answers = [ANSWERS | {"organisation": name, "email": f"{name}@a.example"} for name in "ab"]
    responses = at_once(*(lambda each=each: Visitor().post(path, each) for each in answers))
    assert sorted(each.status_code for each in responses) == [302, 410]
    assert Tenant.objects.count() == 1


def test_a_made_up_or_old_link_opens_nothing(db, monkeypatch):
    path = first_run.path()
    assert Visitor().get(path).status_code == 200
    assert Visitor().post(path[:-2], ANSWERS).status_code == 410
    monkeypatch.setattr(first_run, "LIFETIME", timedelta(seconds=-1))
    assert Visitor().post(path, ANSWERS).status_code == 410
    assert not Tenant.objects.exists()


@pytest.mark.parametrize(
    ("change", "error"),
    [({"password": "short"}, "too short"), ({"email": "ada"}, "valid email")],
)
def test_a_mistake_does_not_spend_the_link(db, change, error):
    path = first_run.path()
    response = Visitor().post(path, ANSWERS | change)
    assert (response.status_code, error in response.text) == (400, True)
    Visitor().submit(path, **ANSWERS | {"organisation": "東京"})
    assert Tenant.objects.get().slug == "main"
