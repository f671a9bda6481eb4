"""Sends requests as their owner, and as outsiders, who must get nothing."""

import re

from django.db import transaction

from memoryconsole.catalogue.registry import tables
from memoryconsole.tenants.isolation import tenant_scope
from tests.routes.requests import MISSING
from tests.support import Visitor

EVERYTHING = "read,write,link,privacy"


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
    headers = {"Memory-Person": "mira"} if path.split("/")[0] == "me" else {}
    if method in ("GET", "DELETE"):
        return caller.send(method, path, headers=headers, **data)
    return caller.send(method, path, data, headers=headers | {"If-Match": '"2"'})


def assert_get_nothing(outsiders, requests, tenant, victim):
    before = snapshot(tenant, victim["subject"])
    assert before["memories_revision"]
    for request in requests:
        named = re.findall(r"{(\w+)}", str(request))
        secrets = ["zzsecret", *(id[:8] for name, id in victim.items() if name not in named)]
        for outsider in outsiders:
            response = call(outsider, request, victim)
            assert response.status_code < 500, request
            assert not response.streaming, request
            assert not [secret for secret in secrets if secret in response.text], request
            if named:
                absent = call(outsider, request, dict.fromkeys(victim, MISSING))
                assert response.status_code == absent.status_code, request
    assert snapshot(tenant, victim["subject"]) == before


def as_the_owner(caller, request, tenant, victim):
    """Shows that the request is a real one, and then undoes it."""
    with tenant_scope(tenant.id):
        response = call(caller, request, victim)
        transaction.set_rollback(True)
    return response


def assert_pages_work(caller, requests, tenant, victim):
    """They answer, and stored text stays text on them."""
    shown = 0
    for request in requests:
        response = as_the_owner(caller, request, tenant, victim)
        # A form's redirect to what it kept has been followed.
        assert response.status_code == (200 if response.wsgi_request.method == "GET" else 302), (
            request
        )
        assert "sign-in" not in response.get("Location", "")
        if not response.streaming:
            assert "<zz" not in response.text, request
            shown += response.text.count("&lt;zz")
    assert shown > 3
