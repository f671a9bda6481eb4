"""A tenant that requires its provider for staff."""

import pytest
from django.core.management import CommandError, call_command

from memoryconsole.tenants.setup import create_tenant
from tests.console.administration.steps import invite, shown_once
from tests.signin.steps import KIM, PASSWORD, connect_link, is_in, outcomes, sign_in
from tests.support import Staff, Visitor, as_owner

REQUIRE = "/staff/sign-in/require-provider"
CLOSED = "cannot use a password or a link"


def test_passwords_and_links_stop_working_in_that_tenant_alone(tenant, provider, kim, host):
    provider.set_up(kim)
    host.remember("Keeps bees")
    mira, other = Staff(tenant, subject="mira"), create_tenant("other")
    lee = Staff(tenant, "reviewer", email="lee@example.com", subject="lee")
    Staff(other, "reviewer", email=KIM)
    connect, admin = connect_link(lee, "/account"), provider.staff()
    assert is_in(kim)
    assert "lee@example.com" in admin.submit(REQUIRE, on="true").partition("Not yet signed in")[2]

    assert is_in(admin)
    assert "Keeps bees" in mira.page("/me")
    for answer in (
        *(lee.get(path) for path in ("/staff/inbox", "/me", "/account")),
        kim.post(REQUIRE, {"on": "false"}),
        sign_in().last,
    ):
        assert (answer.status_code, CLOSED in answer.text) == (403, True)
    kim.post("/account/tenants", {"tenant": other.id})
    assert is_in(kim)
    assert "no longer counts" in provider.sign_in(connect, "lee", visitor=lee).last.text
    assert outcomes("sign_in.refused") == ["provider_required"] * 2

    # Newcomers, and members who had not connected, come by an invitation through the provider.
    reset = shown_once(admin.post(f"/staff/members/{lee.member.id}/reset"), "/invitations/")
    for sub, link in (("lee", reset), ("noor", invite(admin, "noor@example.com", "reviewer"))):
        visitor = Visitor()
        assert 'type="password"' not in visitor.page(link)
        assert visitor.post(link, {"name": "A", "password": PASSWORD}).status_code == 400
        assert is_in(provider.sign_in(connect_link(visitor, link), sub, visitor=visitor))


def test_no_slip_shuts_every_admin_out_and_the_operator_can_reopen(tenant, provider, kim, admin):
    saved = provider.set_up(kim)
    assert "First sign in through" in kim.submit(REQUIRE, on="true")
    earlier = provider.staff()
    kim.submit("/staff/sign-in", **saved | {"client_secret": "mistyped"})
    assert "First sign in through" in earlier.submit(REQUIRE, on="true")
    assert not is_in(provider.staff())
    kim.submit("/staff/sign-in", **saved)
    through = provider.staff()
    through.submit(REQUIRE, on="true")
    assert not is_in(kim)

    kept = saved | {"client_secret": ""}
    for change in ({"client_secret": "x"}, {"client_id": "x"}, {"scopes": "x"}, {"for_staff": ""}):
        assert "shut every admin out" in through.post("/staff/sign-in", kept | change).text
    assert "shut every admin out" in through.submit("/staff/sign-in/remove-provider")
    assert "is saved" in through.submit("/staff/sign-in", **kept | {"for_people": ""})
    own = f"/staff/members/{kim.member.id}"
    for path in (own, f"{own}/remove"):
        assert "no other admin has signed in" in through.post(path, {"roles": "reviewer"}).text
    assert provider.staff().get("/staff/members").status_code == 200
    assert not is_in(admin)

    call_command("allow_passwords", "acme")
    assert is_in(sign_in())
    with pytest.raises(CommandError, match="does not require"):
        call_command("allow_passwords", "acme")
    switches = "SELECT outcome, actor_type FROM audit_event WHERE action = %s ORDER BY created_at"
    assert as_owner(switches, "sign_in.provider_required") == [("on", "member"), ("off", "system")]

    # As after an import, which leaves the secret behind.
    as_owner("UPDATE signin_signinsettings SET requires_provider = true, client_secret = ''")
    kim.submit("/staff/sign-in", **saved | {"client_secret": "mistyped"})
    assert is_in(kim)
