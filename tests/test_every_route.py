"""Walks every route as its owner, then as another tenant and another subject, who get nothing."""

import re

import pytest
from django.db import connections
from django.urls import URLResolver, get_resolver

from memoryconsole.catalogue.registry import tables
from memoryconsole.tenants.models import Role
from memoryconsole.tenants.setup import create_tenant
from tests.support import Agent, Person, Staff, Visitor, as_owner, item

EVERYTHING = "read,write,link,privacy"
# These show nothing of a tenant's, or have tests of their own in console/test_signin.py.
PUBLIC = re.compile(r"readyz|api/docs|api/openapi\.json|account/.*|link/.*|logo/.*|")
MIRA = {"subject": "mira"}

# Route, method, body or query. {names} stand for the victim's objects.
API = [
    ("memories", "GET", MIRA),
    ("memories", "POST", item("Keeps zzsecret bees")),
    ("memories", "POST", item("Summary", "summary", subject="tom", derived_from=["{memory}"])),
    ("memories", "DELETE", MIRA),
    ("memories/batch", "POST", {"items": [item("Replaced", key="hobby")]}),
    ("memories/{memory}", "GET", {}),
    ("memories/{memory}", "PATCH", {"content": "Changed"}),
    ("memories/{memory}", "DELETE", {}),
    ("memories/{memory}/revisions", "GET", {}),
    ("memories/{memory}/controls", "PATCH", {"paused": True}),
    ("recall", "POST", MIRA | {"query": "bees", "scopes": ["team:support"]}),
    ("recalls/{recall}", "GET", {}),
    ("threads/t/messages", "GET", MIRA),
    ("threads/t/messages", "POST", MIRA | {"messages": [{"role": "user", "content": "Hi"}]}),
    ("threads/t/messages", "DELETE", MIRA),
    ("subjects/mira", "GET", {}),
    ("subjects/mira", "PATCH", {"aliases": ["Changed"]}),
    ("switches", "POST", MIRA | {"may_use": False}),
    ("console-links", "POST", MIRA),
    ("status", "GET", {}),
    ("audit", "GET", MIRA),
]
PAGES = [
    ("/me", "GET", {"q": "bees"}),
    ("/me/add", "POST", {"content": "Added", "kind": "fact"}),
    ("/me/act", "POST", {"action": "pause", "id": "{memory}"}),
    ("/me/delete", "GET", {"id": "{memory}"}),
    ("/me/delete", "POST", {"id": "{memory}"}),
    ("/me/memories/{memory}", "GET", {}),
    ("/me/memories/{memory}/correct", "GET", {}),
    ("/me/memories/{memory}/correct", "POST", {"content": "Changed", "version": 2}),
    ("/me/memories/{memory}/restore", "POST", {"number": 1, "version": 2}),
    ("/me/memories/{memory}/expiry", "GET", {}),
    ("/me/memories/{memory}/expiry", "POST", {"until": "2999-01-01"}),
    ("/me/activity", "GET", {"memory": "{memory}"}),
    ("/me/conversations", "GET", {}),
    ("/me/conversations/{thread}", "GET", {}),
    ("/me/conversations/{thread}/delete", "GET", {}),
    ("/me/conversations/{thread}/delete", "POST", {}),
    ("/me/settings", "GET", {}),
    ("/me/settings", "POST", {"switch": "may_use", "agent": "App"}),
    ("/me/settings/blocks", "POST", {}),
    ("/me/delete-all", "POST", {}),
]
STAFF_PAGES = [
    ("/staff", "GET", {}),
    ("/staff/audit", "GET", {}),
]


def routes(resolver=None, prefix=""):
    for each in (resolver or get_resolver()).url_patterns:
        if isinstance(each, URLResolver):
            yield from routes(each, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern), each.callback


def test_no_route_is_left_out_of_the_walk():
    walked = set()
    for path, method, _data in [*API, *PAGES, *STAFF_PAGES]:
        path = path if path.startswith("/") else f"/api/v1/{path}"
        filled = re.sub(r"{\w+}", "00000000-0000-0000-0000-000000000000", path)
        walked.add((get_resolver().resolve(filled).route, method))
    for route, view in routes():
        if cls := getattr(view, "cls", None):
            assert {(route, m) for m in cls().allowed_methods if m != "OPTIONS"} <= walked
        elif not PUBLIC.fullmatch(route):
            assert route in {route for route, _method in walked}


@pytest.fixture
def victim(host, mira):
    """Mira's data in every table, and the ids that point at it."""
    host.ok("PATCH", "subjects/mira", {"name": "zzsecret"})
    host.say("t", ("user", "I keep zzsecret bees"))
    mira.forget(host.remember("Blocked"), block="on")
    memory = host.remember("Keeps zzsecret wasps", key="hobby")
    host.edit(memory, "Keeps zzsecret bees")
    [(thread, subject)] = as_owner("SELECT id, subject_id FROM threads_thread")
    ids = {"memory": memory["id"], "recall": host.ask("bees")["id"]}
    return ids | {"thread": str(thread), "subject": str(subject)}


def snapshot(tenant, subject_id):
    """Every row about the subject, read past both walls."""
    rows = {}
    for table in tables.values():
        if table.subject and table.name != "audit_event":
            about = table.model._base_manager.using("owner").filter(**{table.subject: subject_id})
            rows[table.name] = list(about.order_by("pk").values())
    return rows


def fill(value, ids):
    if isinstance(value, dict):
        return {name: fill(each, ids) for name, each in value.items()}
    if isinstance(value, list):
        return [fill(each, ids) for each in value]
    return value.format(**ids) if isinstance(value, str) else value


def call(caller, request, ids):
    path, method, data = fill(list(request), ids)
    if isinstance(caller, Visitor):
        return caller.get(path, data) if method == "GET" else caller.post(path, data)
    if method in ("GET", "DELETE"):
        return caller.send(method, path, **data)
    return caller.send(method, path, data, headers={"If-Match": '"2"'})


def assert_gets_nothing(outsiders, request, tenant, victim):
    before = snapshot(tenant, victim["subject"])
    assert before["memories_revision"]
    missing = dict.fromkeys(victim, "00000000-0000-0000-0000-000000000000")
    for outsider in outsiders:
        response = call(outsider, request, victim)
        assert response.status_code < 500
        # Another tenant may get its own words back, under its own "mira".
        secrets = [victim["subject"][:8], victim["thread"], victim["recall"]]
        secrets += [] if "zzsecret" in str(request) else ["zzsecret"]
        secrets += [] if "{memory}" in str(request) else [victim["memory"]]
        assert not [secret for secret in secrets if secret in response.text]
        if re.search(r"{(memory|thread|recall)}", str(request)):
            assert response.status_code == call(outsider, request, missing).status_code
    assert snapshot(tenant, victim["subject"]) == before
    connections["owner"].close()


def name(request):
    return f"{request[1]} {request[0]}"


@pytest.mark.parametrize("request_", API, ids=name)
def test_api(request_, tenant, host, victim):
    outsiders = [
        Agent(create_tenant("other"), "App", can=EVERYTHING, scopes=["team:*", "agent:*"]),
        Agent(tenant, "App", can=EVERYTHING, subject="tom", scopes=["team:*", "agent:*"]),
    ]
    assert_gets_nothing(outsiders, request_, tenant, victim)
    owners = fill(list(request_), victim)
    if "derived_from" in owners[2]:
        owners[2]["subject"] = "mira"
    assert call(host, owners, {}).status_code < 300


@pytest.mark.parametrize("request_", PAGES, ids=name)
def test_persons_pages(request_, tenant, host, mira, victim):
    outsiders = [
        Person(Agent(create_tenant("other"), "App", can=EVERYTHING), "mira"),
        Person(host, "tom"),
        Staff(tenant, *Role.values),
        Visitor(),
    ]
    assert_gets_nothing(outsiders, request_, tenant, victim)
    response = call(mira, request_, victim)
    assert response.status_code == (200 if request_[1] == "GET" else 302)
    assert "sign-in" not in response.get("Location", "")


@pytest.mark.parametrize("request_", STAFF_PAGES, ids=name)
def test_staff_pages(request_, tenant, host, mira, victim):
    people = [mira, Staff(tenant, subject="tom"), Visitor()]
    other_staff = Staff(create_tenant("other"), *Role.values)
    assert_gets_nothing([other_staff, *people], request_, tenant, victim)
    for person in people:
        response = call(person, request_, victim)
        assert response.status_code == 403 or "sign-in" in response["Location"]
    response = call(Staff(tenant, *Role.values), request_, victim)
    assert response.status_code == (200 if request_[1] == "GET" else 302)
