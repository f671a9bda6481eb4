"""Walks every route as its owner, then as another tenant and another subject, who get nothing."""

import re

from django.urls import URLResolver, get_resolver

from memoryconsole.tenants.models import Role
from memoryconsole.tenants.setup import create_tenant
from tests.routes import (
    test_administration,
    test_health,
    test_imports,
    test_mem0,
    test_signin,
    test_webhooks,
)
from tests.routes.requests import (
    API,
    MIRA,
    MISSING,
    OFFICER_PAGES,
    PAGES,
    SETTINGS_PAGES,
    STAFF_PAGES,
)
from tests.routes.walk import EVERYTHING, as_the_owner, assert_get_nothing, assert_pages_work, call
from tests.support import Agent, Person, Staff, Visitor

# These show nothing of a tenant's, or have tests of their own in console/test_signin.py.
PUBLIC = re.compile(r"readyz|api/docs|api/openapi\.json|account/.*|link/.*|logo/.*|accent/.*|")
# These are opened by a link alone, and are tested in privacy/ and administration/.
BY_LINK = re.compile(r"(requests|receipts|downloads|setup|invitations)/<str:token>.*|privacy/.*")
# These act on the code, token or request that they carry, and are tested in oauth/.
OAUTH = re.compile(r"(oauth/|\.well-known/oauth-).*")
FOR_ALL_STAFF = ("/staff", "/staff/search", "/staff/audit")
ADMINS_ONLY = re.compile(
    "/staff/(audit|policy|rules|agents|scopes|connect|learning/(settings|agents))"
)


def routes(resolver=None, prefix=""):
    for each in (resolver or get_resolver()).url_patterns:
        if isinstance(each, URLResolver):
            yield from routes(each, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern), each.callback


def test_no_route_is_left_out_of_the_walk():
    walked = set()
    pages = [*PAGES, *STAFF_PAGES, *SETTINGS_PAGES, *OFFICER_PAGES]
    apart = (test_administration, test_health, test_imports, test_mem0, test_signin, test_webhooks)
    for path, method, _data in [*API, *pages, *(r for each in apart for r in each.REQUESTS)]:
        path = path if path.startswith("/") else f"/api/v1/{path}"
        filled = re.sub(r"{\w+}", MISSING, path)
        walked.add((get_resolver().resolve(filled).route, method))
    for route, view in routes():
        if cls := getattr(view, "cls", None):
            assert {(route, m) for m in cls().allowed_methods if m != "OPTIONS"} <= walked
        elif not any(each.fullmatch(route) for each in (PUBLIC, BY_LINK, OAUTH)):
            assert route in {route for route, _method in walked}


def test_api(tenant, host, victim):
    grants = ["team:*", "agent:*", "environment:crm"]
    outsiders = [
        Agent(create_tenant("other"), "App", can=EVERYTHING, scopes=grants),
        Agent(tenant, "App", can=EVERYTHING, subject="tom", scopes=grants),
    ]
    assert_get_nothing(outsiders, API, tenant, victim)
    for path, method, data in API:
        owner = Agent(tenant, "Deploy", scopes=grants) if path == "systems" else host
        request = (path, method, data | MIRA if "derived_from" in data else data)
        assert as_the_owner(owner, request, tenant, victim).status_code < 300, request


def test_persons_pages(tenant, host, mira, admin, victim):
    elsewhere = Person(Agent(create_tenant("other"), "App", can=EVERYTHING), "mira")
    assert_get_nothing([elsewhere, Person(host, "tom"), admin, Visitor()], PAGES, tenant, victim)
    assert_pages_work(mira, PAGES, tenant, victim)


def test_staff_pages(tenant, mira, admin, officer, victim):
    people = [mira, Staff(tenant, subject="tom"), Visitor()]
    other_staff = Staff(create_tenant("other"), *Role.values)
    assert_get_nothing([other_staff], STAFF_PAGES + SETTINGS_PAGES + OFFICER_PAGES, tenant, victim)
    reviewer = Staff(tenant, "reviewer")
    for request in SETTINGS_PAGES + OFFICER_PAGES:
        for caller in [*people, reviewer, *([admin] if request in OFFICER_PAGES else [])]:
            response = call(caller, request, victim)
            assert response.status_code == 403 or "sign-in" in response["Location"], request
    assert_pages_work(officer, SETTINGS_PAGES + OFFICER_PAGES, tenant, victim)
    for request in STAFF_PAGES:
        refused = people + ([] if request[0] in FOR_ALL_STAFF else [officer])
        if ADMINS_ONLY.match(request[0]):
            refused.append(reviewer)
        for caller in refused:
            response = call(caller, request, victim)
            assert response.status_code == 403 or "sign-in" in response["Location"], request
    assert_pages_work(admin, STAFF_PAGES, tenant, victim)
