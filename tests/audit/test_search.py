import csv
import io
import json
import uuid

import pytest

from memoryconsole.audit import export, trail
from memoryconsole.audit.models import Action
from memoryconsole.learning.configure import save_learning
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from tests.console.administration.steps import join, member_page
from tests.privacy.desk import erase, subject_id
from tests.support import as_owner, columns_holding

WEB = {"type": "web", "ref": "x"}


@pytest.fixture
def written(agent, host, mira):
    """Three memories, written on the first three days of 2020. Mira has paused the first."""
    memories = [
        agent.remember("Keeps bees"),
        host.remember("Keeps goats", subject="tom"),
        agent.remember("Likes pop-ups", WEB, kind="preference"),
    ]
    ids = [memory["id"] for memory in memories]
    for day, id in enumerate(ids, 1):
        sql = "UPDATE audit_event SET created_at = %s WHERE %s = ANY(object_ids)"
        as_owner(sql, f"2020-01-0{day} 12:00Z", id)
    mira.post("/me/act", {"action": "pause", "id": ids[0]})
    return ids


def on_page(staff, **search):
    response = staff.post("/staff/audit", search, follow=True)
    assert response.redirect_chain, response.text
    return [(e.action, *map(str, e.object_ids)) for e in response.context["page"]]


def by_api(host, **search):
    return [(e["action"], *e["object_ids"]) for e in host.ok("GET", "audit", **search)["results"]]


def lines(response):
    assert response.streaming, response.content
    return [json.loads(line) for line in response.getvalue().splitlines()]


def table(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def test_each_filter_finds_the_same_on_the_page_and_in_the_api(written, agent, host, admin):
    bees, goats, held = (("memory.written", id) for id in written)
    paused, key = ("memory.paused", written[0]), str(agent.key.id)
    memory, times = {"action": "memory"}, {"since": "2020-01-02T12:00", "until": "2020-01-03T12:00"}
    for page, api, expected in [
        ({"action": "memory.written"}, None, [held, goats, bees]),
        (memory, None, [paused, held, goats, bees]),
        ({"outcome": "quarantined"}, None, [held]),
        ({"actor": key}, {"actor_id": key}, [held, bees]),
        (memory | {"actor": "person"}, memory | {"actor_type": "person"}, [paused]),
        ({"person": "tom"}, {"subject": "tom"}, [goats]),
        ({"person": subject_id("tom")}, {"subject_id": subject_id("tom")}, [goats]),
        ({"object": written[0]}, {"object_id": written[0]}, [paused, bees]),
        (times, None, [goats]),
        (times | {"outcome": "quarantined"}, None, []),
    ]:
        assert on_page(admin, **page) == expected, page
        assert by_api(host, **api or page) == expected, page


def test_a_search_leads_to_an_address_without_the_persons_id(written, admin):
    address = admin.post("/staff/audit", {"person": "tom", "outcome": ""})["Location"]
    assert address == f"/staff/audit?person={subject_id('tom')}"
    assert f"export.csv?person={subject_id('tom')}" in admin.page(address)


def test_times_are_the_viewers_and_a_link_keeps_their_meaning(written, admin, officer):
    admin.cookies["time_zone"] = "Asia/Tokyo"
    address = admin.post("/staff/audit", {"until": "2020-01-01T21:01"})["Location"]
    assert 'value="2020-01-01T21:01:00"' in admin.page(address)
    shown = officer.get(address)
    assert 'value="2020-01-01T12:01:00"' in shown.text
    assert [str(event.object_ids[0]) for event in shown.context["page"]] == written[:1]


def test_a_merged_or_erased_person_is_still_found(written, host, officer):
    mira = subject_id("mira")
    officer.merge("mira", "tom")
    assert len(on_page(officer, action="memory.written", person="tom")) == 3
    erase(host)
    assert "no person with this id" in officer.post("/staff/audit", {"person": "mira"}).text
    assert len(on_page(officer, action="memory.written", person=mira)) == 2


@pytest.mark.parametrize("value", ["zz <", "\x00", "9" * 300])
def test_a_bad_filter_is_refused_by_name(host, admin, value):
    for name in ("action", "actor", "person", "object", "outcome", "since", "until"):
        for path in ("/staff/audit", "/staff/audit/export.csv"):
            response = admin.get(path, {name: value})
            assert response.status_code == 400
            assert list(response.context["form"].errors) == [name]
    for name in ("action", "actor_type", "actor_id", "subject_id", "object_id", "since", "format"):
        response = host.send("GET", "audit/export", **{name: value})
        assert (response.status_code, name in response.text) == (400, True)


def test_an_export_holds_what_the_search_finds_and_is_recorded(written, host, admin):
    search = {"action": "memory.written"}
    events = lines(host.send("GET", "audit/export", **search))
    assert [event["object_ids"] for event in events] == [[id] for id in written]
    names = {
        "actor_name": f"{host.key.agent.name} …{host.key.hint}",
        "object_names": "",
        "changes": "",
    }
    assert lines(admin.get("/staff/audit/export.jsonl", search))[1] == events[1] | names
    named = table(admin.get("/staff/audit/export.csv", search))
    rows = table(host.send("GET", "audit/export", format="csv", **search))
    assert (len(named), named[1]) == (3, rows[1] | names)
    assert events[1] == {
        "format": 1,
        "id": rows[1]["id"],
        "created_at": "2020-01-02T12:00:00.000000+00:00",
        "action": "memory.written",
        "outcome": "stored",
        "reasons": ["trusted_source"],
        "actor_type": "agent",
        "actor_id": str(host.key.id),
        "subject_id": subject_id("tom"),
        "object_ids": [written[1]],
        "batch": None,
    }
    as_text = {"format": "1", "reasons": "trusted_source", "object_ids": written[1], "batch": ""}
    assert rows[1] == events[1] | as_text
    recorded = host.ok("GET", "audit", action="audit.exported")["results"][::-1]
    assert [(event["actor_type"], event["outcome"]) for event in recorded] == [
        ("agent", "jsonl"),
        ("member", "jsonl"),
        ("member", "csv"),
        ("agent", "csv"),
    ]


def test_events_of_one_instant_come_once_each_and_later_ones_not_at_all(tenant, host, monkeypatch):
    def add(count):
        with tenant_scope(tenant.id):
            for _each in range(count):
                trail.record(Actor(tenant), Action.DRY_RUN)

    monkeypatch.setattr(export, "CHUNK", 10)
    add(30)
    as_owner("UPDATE audit_event SET created_at = '2020-01-01Z'")
    response = host.send("GET", "audit/export", action="policy")
    add(1)
    ids = [event["id"] for event in lines(response)]
    assert len(ids) == len(set(ids)) == 30


def test_a_spreadsheet_runs_nothing_and_cuts_nothing_off(tenant, admin):
    ids = [uuid.uuid4() for _each in range(1000)]
    with tenant_scope(tenant.id):
        trail.record(Actor(tenant), Action.DRY_RUN, ids, outcome="=1+1")
    rows = table(admin.get("/staff/audit/export.csv", {"action": "policy"}))
    assert {row["outcome"] for row in rows} == {"'=1+1"}
    assert max(len(row["object_ids"]) for row in rows) < 32_767
    assert " ".join(row["object_ids"] for row in rows).split() == list(map(str, ids))


def test_members_roles_and_settings_are_named_when_read_and_not_stored(admin):
    join(admin, noor := "zznoor@acme.example", "reviewer")
    admin.submit(member_page(noor), roles=["privacy_officer"])
    admin.submit("/staff/organisation", name="Acme Ltd", return_url=admin.member.tenant.return_url)
    said = {
        (row["action"], row["object_names"], row["changes"])
        for row in table(admin.get("/staff/audit/export.csv"))
        if row["actor_name"] == admin.member.user.email
    }
    roles = "Role given: Privacy officer; Role taken away: Reviewer"
    assert said >= {
        ("member.invited", noor, "Reviewer"),
        ("member.saved", noor, roles),
        ("tenant.changed", "Acme Ltd", "Name"),
    }
    assert roles in admin.page("/staff/audit")
    assert columns_holding(noor) == {"tenants_user.email"}


def test_only_the_settings_that_changed_are_recorded(tenant, admin):
    with tenant_scope(tenant.id):
        save_learning(Actor(tenant, member=admin.member), extracts=True, consolidates=False)
    found = as_owner("SELECT reasons FROM audit_event WHERE action = 'learning.changed'")
    assert found == [(["consolidates"],)]
