"""Where signing in meets inviting, removing and resetting members."""

import pytest

from memoryconsole.tenants.setup import create_tenant
from tests.console.administration.steps import invite
from tests.signin.steps import KIM, add_app, enter, is_in, outcomes, sign_in, with_password
from tests.support import Staff, Visitor, as_owner

NOOR = "noor@example.com"


@pytest.fixture(autouse=True)
def saved(provider, admin):
    return provider.set_up(admin)


def count(table):
    return len(as_owner(f"SELECT 1 FROM {table}"))


def test_an_invited_person_joins_through_the_provider(provider, admin):
    link = invite(admin, NOOR, "reviewer")
    assert 'href="/sign-in/acme/staff?' in Visitor().page(link)
    assert "has not verified" in provider.staff(email=NOOR, email_verified=False).last.text
    noor = provider.staff(email=NOOR, name="Noor <zz>")
    assert noor.get("/staff/inbox").status_code == 200
    assert noor.get("/staff/members").status_code == 403
    assert "Noor &lt;zz&gt;" in admin.page("/staff/members")
    assert Visitor().get(link).status_code == 410


def test_a_refused_sign_in_leaves_the_invitation_unspent(provider, admin):
    link = invite(admin, NOOR, "reviewer")
    admin.post("/staff/sign-in/second-factor", {"on": "true"})
    assert "need a second factor" in provider.staff(email=NOOR).last.text
    assert Visitor().get(link).status_code == 200
    assert is_in(provider.staff(email=NOOR, amr=["mfa"], name=["not", "text"]))


def test_an_invitation_that_ran_out_or_is_another_tenants_admits_nobody(provider, admin):
    invite(admin, NOOR, "reviewer")
    as_owner("UPDATE tenants_invitation SET expires_at = now()")
    invite(Staff(create_tenant("other"), "admin"), NOOR, "admin")
    assert "not a member here" in provider.staff(email=NOOR).last.text
    assert count("tenants_invitation") == 2


def test_the_provider_cannot_accept_for_another_tenants_login(provider, admin):
    owner = with_password(create_tenant("other", name="Otherton"), "admin")
    link = invite(admin, KIM, "reviewer")
    assert "/sign-in/acme/staff" not in Visitor().page(link)
    claimed = provider.staff()
    assert not is_in(claimed)
    assert outcomes("sign_in.refused") == ["login_in_use"]
    assert is_in(sign_in())

    owner.submit(link)
    assert "Otherton" in owner.page("/account/tenants")
    claimed = provider.staff()
    assert is_in(claimed)
    assert "Otherton" not in claimed.page("/account/tenants")
    assert claimed.post("/account/tenants", {"tenant": owner.member.tenant_id}).status_code == 404


def test_a_reset_forgets_the_second_factor_and_the_providers_account(provider, admin, kim):
    add_app(kim)
    earlier = provider.staff()
    assert (is_in(earlier), count("mfa_authenticator"), count("signin_identity")) == (True, 2, 1)
    admin.post(f"/staff/members/{kim.member.id}/reset")
    assert (is_in(earlier), count("mfa_authenticator"), count("signin_identity")) == (False, 0, 0)
    assert is_in(provider.staff("a-new-account"))


def test_removal_from_one_tenant_leaves_what_another_relies_on(provider, admin, kim):
    Staff(create_tenant("other"), "reviewer", email=KIM)
    _key, codes = add_app(kim)
    earlier = provider.staff()
    assert is_in(earlier)
    admin.submit(f"/staff/members/{kim.member.id}/remove")
    assert not is_in(earlier)
    assert "not a member here" in provider.staff().last.text
    visitor = sign_in()
    assert not is_in(visitor)
    enter(visitor, codes[0])
    assert is_in(visitor)
