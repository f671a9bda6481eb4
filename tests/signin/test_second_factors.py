import pytest
from django.core.management import CommandError, call_command

from memoryconsole.audit.models import Action
from memoryconsole.console.signin import session
from memoryconsole.tenants.setup import create_tenant
from tests.signin.steps import (
    KIM,
    PASSWORD,
    add_app,
    code_for,
    enter,
    is_in,
    outcomes,
    shown,
    sign_in,
)
from tests.support import Staff, Visitor, as_owner, columns_holding, member_link


def test_a_password_needs_a_code_which_works_once(kim):
    key, _codes = add_app(kim)
    first, second, code = sign_in(), sign_in(), code_for(key)
    assert "Enter your code" in first.last.text
    assert first.post("/account/sign-in/code").status_code == 400
    assert "Incorrect code" in enter(first, "12345")
    enter(first, code)
    assert "Incorrect code" in enter(second, code)
    assert (is_in(first), is_in(second)) == (True, False)
    assert outcomes("sign_in.refused") == ["wrong_code"] * 2


def test_a_link_needs_the_code_too(tenant, kim):
    key, _codes = add_app(kim)
    visitor = Visitor()
    assert "Enter your code" in visitor.submit(member_link(tenant, KIM)[1])
    assert not is_in(visitor)
    visitor = Visitor()
    visitor.submit(member_link(tenant, KIM)[1])
    enter(visitor, code_for(key))
    assert is_in(visitor)


def test_recovery_codes_are_shown_once_and_each_works_once(kim):
    _key, codes = add_app(kim)
    assert len(codes) == 10
    assert codes[0] not in kim.page("/account/recovery-codes")
    assert "Overview" in enter(sign_in(), codes[0])
    assert "Incorrect code" in enter(sign_in(), codes[0])
    assert "9 are left" in kim.page("/account")

    new = shown(kim.submit("/account/recovery-codes/new"))
    assert "Incorrect code" in enter(sign_in(), codes[1])
    assert "Overview" in enter(sign_in(), new[0])
    assert len(outcomes("login.recovery_code_used")) == 2


def test_a_copy_of_the_database_gives_no_key_or_code(kim):
    key, codes = add_app(kim)
    assert len(as_owner("SELECT 1 FROM mfa_authenticator")) == 2
    assert columns_holding(key) | columns_holding(codes[0]) == set()
    [(stored,)] = as_owner("SELECT session_data FROM tenants_session")
    assert key not in str(kim.session.decode(stored))


def test_adding_an_app_ends_the_sessions_that_never_showed_it(kim):
    earlier = sign_in()
    assert is_in(earlier)
    assert "Incorrect code" in kim.post("/account/app", {"code": "x"}).text
    add_app(kim)
    assert (is_in(kim), is_in(earlier)) == (True, False)


def test_changing_the_factor_needs_a_fresh_sign_in(kim, monkeypatch):
    add_app(kim)
    with monkeypatch.context() as patch:
        patch.setattr(session, "FRESH_SECONDS", 0)
        for path in ("app", "app/remove", "recovery-codes/new"):
            assert "Sign in again first" in kim.post(f"/account/{path}").text
    assert not is_in(sign_in())
    kim.submit("/account/app/remove")
    assert is_in(sign_in())
    assert as_owner("SELECT 1 FROM mfa_authenticator") == []
    assert outcomes("login.factor_changed") == ["added", "removed"]


def test_the_operator_removes_a_lost_factor_and_each_tenant_is_told(kim):
    Staff(create_tenant("other"), "admin", email=KIM)
    add_app(kim)
    assert (is_in(kim), is_in(sign_in())) == (True, False)
    call_command("remove_second_factor", KIM.upper())
    assert (is_in(kim), is_in(sign_in())) == (False, True)
    assert len(outcomes(Action.SIGN_IN_RESET.value)) == 2
    for email, cause in ((KIM, "no second factor"), ("nobody@example.com", "No login")):
        with pytest.raises(CommandError, match=cause):
            call_command("remove_second_factor", email)


def test_a_tenant_requires_one_of_its_staff_and_of_nobody_else(tenant, kim, mira):
    reviewer = Staff(tenant, "reviewer", subject="tom")
    elsewhere = Staff(create_tenant("other"), "admin")
    add_app(kim)
    page = kim.submit("/staff/sign-in/second-factor", on="true")
    assert "reviewer@acme.example" in page.partition("No app yet")[2]
    assert "Add a second factor" in reviewer.get("/staff").text
    assert reviewer.get("/staff", headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert [each.get("/me").status_code for each in (reviewer, mira)] == [200, 200]
    assert is_in(elsewhere)

    assert "Add an app" in reviewer.page("/account")
    add_app(reviewer)
    assert is_in(reviewer)
    reviewer.submit("/account/app/remove")
    assert not is_in(reviewer)
    kim.submit("/staff/sign-in/second-factor", on="false")
    assert is_in(reviewer)


def test_the_account_page_changes_a_name_and_a_password(kim):
    assert 'value="Kim &lt;zz&gt;"' in kim.submit("/account", name="Kim <zz>")
    assert kim.post("/account", {"name": "x" * 1000}).status_code == 400
    elsewhere, new = sign_in(), {"password1": PASSWORD[::-1], "password2": PASSWORD[::-1]}
    assert "current password" in kim.post("/account/password", {"oldpassword": "x", **new}).text
    assert is_in(elsewhere)
    kim.submit("/account/password", oldpassword=PASSWORD, **new)
    assert (is_in(kim), is_in(elsewhere)) == (True, False)
    assert is_in(sign_in(password=PASSWORD[::-1]))


@pytest.mark.parametrize("address", ["/account/password", "/account/app"])
def test_a_logins_own_pages_carry_the_tenants_name(tenant, kim, address):
    assert f"<bdi>{tenant.name}</bdi>" in kim.page(address)
