import copy

import pytest

from tests.console.administration.steps import shown_once
from tests.support import as_owner, columns_holding, pass_days

NEW = "/staff/agents/keys/new"


def holding(response, like):
    agent = copy.copy(like)
    agent.token = shown_once(response, "mck")
    return agent


def status(agent):
    return agent.send("GET", "memories", subject="mira").status_code


def test_a_key_from_the_console_has_the_reach_that_was_chosen(admin, agent):
    terms = {"agent_name": "Narrow", "permissions": ["read", "write"], "subject": "mira"}
    terms |= {"reach": "person"}
    terms |= {"scope_names": "team:a\r\n\r\n team:b ", "source_types": "user", "days": 2}
    narrow = holding(admin.post(NEW, terms), agent)
    assert not columns_holding(narrow.token)
    assert narrow.write("Keeps bees").status_code == 201
    refused = [narrow.write("Keeps hens", subject="tom"), narrow.write("Keeps hens", "system")]
    assert [each.status_code >= 400 for each in refused] == [True, True]
    page = admin.page("/staff/agents")
    assert [each in page for each in ("team:b", "Last used", "Never used")] == [True] * 3
    pass_days(3)
    assert status(narrow) == 401
    assert "Narrow" not in admin.page("/staff/agents")
    assert "Expired" in admin.page("/staff/agents", ended="")


def test_a_bad_grant_is_named_and_what_was_typed_stays(admin):
    terms = {"agent_name": "Mine", "permissions": "read", "reach": "everyone", "scope_names": "x"}
    response = admin.post(NEW, terms)
    assert (response.status_code, 'value="Mine"' in response.text) == (400, True)
    assert as_owner("SELECT count(*) FROM tenants_key") == [(0,)]


@pytest.mark.parametrize(
    ("answers", "told"),
    [
        ({}, "Choose whose memory"),
        ({"reach": "person"}, "Give the id"),
        ({"reach": "everyone", "subject": "mira"}, "or leave this empty"),
        ({"reach": "shared", "scope_names": ""}, "must name at least one"),
        ({"reach": "shared", "permissions": ["read", "privacy"]}, "cannot have link or privacy"),
    ],
)
def test_the_form_asks_whose_memory_a_key_reaches(admin, answers, told):
    assert admin.get(NEW).context["form"]["reach"].value() is None
    terms = {"agent_name": "Team", "permissions": "read", "scope_names": "team:support"}
    response = admin.post(NEW, terms | answers)
    assert (response.status_code, told in response.text) == (400, True)
    assert as_owner("SELECT count(*) FROM tenants_key") == [(0,)]


def test_a_key_for_shared_scopes_stays_so_when_it_is_rotated(admin, agent):
    terms = {"agent_name": "Team", "permissions": "read", "scope_names": "team:support"}
    first = holding(admin.post(NEW, terms | {"reach": "shared"}), agent)
    [(id,)] = as_owner("SELECT id FROM tenants_key WHERE shared_only")
    second = holding(admin.post(f"/staff/agents/keys/{id}/rotate", {"overlap": 1}), agent)
    for each in (first, second):
        assert (status(each), each.ok("GET", "memories", scope="team:support")["results"]) == (
            403,
            [],
        )
    assert admin.page("/staff/agents").count("Shared scopes only") == 2


@pytest.mark.parametrize(("hours", "meanwhile"), [(0, 401), (24, 200)])
def test_rotating_gives_the_same_reach_and_ends_the_old_key(admin, agent, hours, meanwhile):
    path = f"/staff/agents/keys/{agent.key.id}/rotate"
    new = holding(admin.post(path, {"overlap": hours}), agent)
    assert (status(agent), status(new)) == (meanwhile, 200)
    assert admin.post(path, {"overlap": hours}).status_code == 400
    [terms] = as_owner("SELECT DISTINCT agent_id, permissions, scopes FROM tenants_key")
    assert terms == (agent.key.agent_id, ["read", "write"], ["team:support"])
    pass_days(2)
    assert (status(agent), status(new)) == (401, 200)


def test_revoking_a_key_signs_out_those_who_came_by_its_links(admin, host, mira):
    assert (status(host), mira.get("/me").status_code) == (200, 200)
    admin.submit(f"/staff/agents/keys/{host.key.id}/revoke")
    assert (status(host), mira.get("/me").status_code) == (401, 302)
