from django.test import Client

from memoryconsole.tenants.setup import create_tenant
from tests import fakes
from tests.support import Person, Staff, Visitor, as_owner, at_once


def link(host, **fields):
    return host.ok("POST", "console-links", {"subject": "mira", **fields})["url"]


def test_a_link_survives_being_opened_and_is_spent_by_one_post(host):
    host.remember("Keeps bees")
    url, scanner = link(host), Visitor()
    assert "Keeps bees" not in scanner.page(url)
    assert scanner.head(url).status_code == 200
    assert scanner.get("/me").status_code == 302
    statuses = at_once(*[lambda: Client().post(url).status_code] * 4)
    assert sorted(statuses) == [302, 410, 410, 410]


def test_a_link_expires_and_a_key_is_not_a_link(host):
    url = link(host)
    assert Client().get(url).status_code == 200
    as_owner("UPDATE tenants_link SET expires_at = now()")
    for path in (url, f"/link/{host.token}", "/link/nonsense"):
        assert Client().post(path).status_code == 410


def test_every_post_needs_the_csrf_token(host, mira):
    strict = Client(enforce_csrf_checks=True)
    strict.cookies = mira.cookies
    assert strict.get("/me").status_code == 200
    for path in (link(host), "/me/delete-all"):
        assert strict.post(path).status_code == 403


def test_a_console_link_carries_no_staff_role(tenant, host):
    admin = Staff(tenant, "admin", subject="mira")
    assert admin.get("/staff").status_code == 200
    assert "My memory" in admin.submit(link(host))
    assert "sign-in" in admin.get("/staff")["Location"]


def test_a_link_can_name_its_own_way_back(host):
    page = Visitor().submit(link(host, return_url="https://acme.example/chat/7"))
    assert 'href="https://acme.example/chat/7"' in page


def test_a_member_sets_a_password_and_signs_in_to_their_own_memory(tenant, host):
    host.remember("Keeps bees")
    password = fakes.password() * 2
    member = Staff(tenant, email="Mira@Example.com", subject="mira")
    member.submit("/account/password/set", password1=password, password2=password)
    member.submit("/account/sign-out")
    assert member.get("/me").status_code == 302

    visitor = Person(host, "tom")
    wrong = visitor.post("/account/sign-in", {"login": "mira@example.com", "password": "no"})
    assert "not correct" in wrong.text
    page = visitor.submit("/account/sign-in", login="mira@example.com", password=password)
    assert "Keeps bees" in page


def test_signing_out_ends_a_link_session(mira):
    cookies = mira.cookies.output()
    assert "You are signed out" in mira.submit("/account/sign-out")
    mira.cookies.load(cookies.replace("Set-Cookie: ", ""))
    assert mira.get("/me").status_code == 302


def test_roles_decide_which_staff_pages_open(tenant, agent):
    for role, audit in (("admin", 200), ("privacy_officer", 200), ("reviewer", 403)):
        staff = Staff(tenant, role)
        assert (f"…{agent.key.hint}" in staff.get("/staff/agents").text) == (role == "admin")
        assert staff.get("/staff/audit").status_code == audit


def test_a_role_in_one_tenant_is_no_role_in_another(tenant):
    Staff(tenant, "admin", email="kim@example.com")
    reviewer = Staff(create_tenant("other"), "reviewer", email="kim@example.com")
    assert reviewer.get("/staff/audit").status_code == 403


def test_nobody_can_sign_up(db):
    assert Client().get("/account/signup").status_code == 404
    assert "ign up" not in Client().get("/account/sign-in").text
