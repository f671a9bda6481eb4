"""First sign-ins through a provider that sends no `email_verified`, as Entra ID does."""

from memoryconsole.tenants.setup import create_tenant
from tests.console.administration.steps import invite
from tests.signin.steps import KIM, connect_link, is_in, outcomes, sign_in, with_password
from tests.signin.test_provider_faults import reissue
from tests.support import Staff, Visitor, as_owner

STAFF = "/sign-in/acme/staff"
NOOR = "noor@example.com"


def test_entras_claim_verifies_only_the_address_that_is_signed_with_it(tenant, provider, kim):
    provider.set_up(kim)
    for claims in (
        {},
        {"xms_edov": False},
        {"xms_edov": "0"},
        {"xms_edov": True, "email_verified": False},
    ):
        assert "has not verified" in provider.sign_in(STAFF, "u1", email=KIM, **claims).last.text
    for lacking in ("email", "xms_edov"):  # the user info still has both
        reissue(provider, {lacking: None})
        refused = provider.sign_in(STAFF, "u1", email=KIM, xms_edov=True)
        assert "has not verified" in refused.last.text
    provider.alterations.clear()
    invite(kim, NOOR, "reviewer")
    for value, email in ((True, KIM), ("1", NOOR)):
        assert is_in(provider.sign_in(STAFF, email, email=email, xms_edov=value))


def test_an_invitations_link_stands_in_for_a_verified_address(tenant, provider, kim):
    provider.set_up(kim)
    assert is_in(provider.staff("kim"))
    link, noor = invite(kim, NOOR, "reviewer"), Visitor()
    start = connect_link(noor, link)
    stranger = Visitor()
    stranger.page(link)
    assert stranger.get(start).status_code == Visitor().get(start).status_code == 400
    assert "another member" in provider.sign_in(start, "kim", visitor=noor).last.text

    late = Visitor()
    late_start = connect_link(late, link)
    # The address that the provider names is an admin's, and counts for nothing.
    provider.sign_in(start, "noor", visitor=noor, email=KIM)
    assert NOOR in noor.page("/account")
    assert noor.get("/staff/members").status_code == 403
    assert "no longer works" in provider.sign_in(late_start, "late", visitor=late).last.text
    assert NOOR in provider.sign_in(STAFF, "noor").page("/account")

    # A login that another tenant relies on joins only with its own password, and keeps it.
    lee = with_password(create_tenant("other"), "admin", email="lee@example.com")
    start = connect_link(lee, invite(kim, "lee@example.com", "reviewer"))
    back = provider.answer(lee, start, sub="lee")
    lee.post("/account/sign-out")
    assert "has a login already" in lee.get(back).text
    sign_in("lee@example.com", visitor=lee)
    start = connect_link(lee, invite(kim, "lee@example.com", "reviewer"))
    assert "lee@example.com" in provider.sign_in(start, "lee", visitor=lee).page("/account")
    assert is_in(sign_in("lee@example.com"))
    assert outcomes("sign_in.refused") == ["account_in_use", "login_in_use", "no_invitation"]


def test_a_member_connects_their_account_soon_after_signing_in(tenant, provider, kim):
    provider.set_up(kim)
    start = connect_link(kim, "/account")
    assert Staff(tenant, "reviewer").get(start).status_code == 400
    stored = kim.session
    stored["signed_in_at"] -= 3600
    stored.save()
    assert "Connect my account" not in kim.page("/account")
    assert "Sign in again" in provider.sign_in(start, "kim", visitor=kim).last.text
    assert as_owner("SELECT 1 FROM signin_identity") == []

    again = sign_in()
    provider.sign_in(connect_link(again, "/account"), "kim", visitor=again)
    assert KIM in provider.sign_in(STAFF, "kim").page("/account")
    assert "It is connected" in kim.page("/account")
