"""Walks the sign-in pages as outsiders, and every staff page as a session that falls short."""

import re

from memoryconsole.tenants.models import Role
from memoryconsole.tenants.setup import create_tenant
from tests.routes.requests import MISSING
from tests.routes.walk import call
from tests.support import Staff, Visitor, as_owner

ADMINS = [
    ("/staff/sign-in", "GET", {}),
    ("/staff/sign-in", "POST", {}),
    ("/staff/sign-in/second-factor", "POST", {"on": "true"}),
    ("/staff/sign-in/require-provider", "POST", {"on": "true"}),
    ("/staff/sign-in/remove-provider", "POST", {}),
]
OPEN = [(f"/sign-in/acme{end}", "GET", {}) for end in ("", "/me", "/staff", "/callback")]
REQUESTS = [*ADMINS, *OPEN, ("/account", "GET", {})]


def test_only_a_tenants_admin_changes_how_it_signs_in(tenant, mira, admin, reviewer, officer):
    for request in ADMINS:
        assert {call(each, request, {}).status_code for each in (reviewer, officer)} == {403}
        for caller in (mira, Visitor()):
            assert call(caller, request, {})["Location"].startswith("/account/sign-in")
    stranger = Staff(create_tenant("other"), "admin")
    assert call(stranger, ADMINS[2], {}).status_code == 302
    assert as_owner("SELECT 1 FROM signin_signinsettings WHERE tenant_id = %s", tenant.id) == []
    assert [call(admin, each, {}).status_code for each in ADMINS[:3]] == [200, 400, 302]


def test_a_tenant_with_no_provider_lets_nobody_in_by_one(tenant, mira):
    assert [call(Visitor(), each, {}).status_code for each in OPEN] == [200, 404, 404, 400]
    assert Visitor().get("/sign-in/nobody").status_code == 404
    assert mira.get("/account")["Location"].startswith("/account/sign-in")


def test_every_staff_page_waits_for_a_required_second_factor(tenant):
    from tests.routes.test_every_route import routes  # it imports this file

    staff = Staff(tenant, *Role.values)
    staff.post("/staff/sign-in/second-factor", {"on": "true"})
    paths = [
        "/" + re.sub("<.*?>", MISSING, re.sub("<int:.*?>", "1", route))
        for route, _view in routes()
        if route.startswith("staff")
    ]
    assert len(paths) > 50
    for path in paths:
        answers = [each for each in (staff.get(path), staff.post(path)) if each.status_code != 405]
        assert {"Add a second factor" in each.text for each in answers} == {True}, path
