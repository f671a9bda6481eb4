"""What the Scopes page saves is what agents then meet."""

from itertools import product

import pytest

from tests.desk import SHARED
from tests.support import Agent, as_owner

NEW = "/staff/scopes/new"
LEVELS = ("none", "read", "write")


@pytest.fixture
def memory(agent):
    return agent.remember("Closes at six", **SHARED)


def page_of(name):
    [(id,)] = as_owner("SELECT id FROM tenants_scope WHERE name = %s", name)
    return f"/staff/scopes/{id}"


def choice(agent, level):
    return {str(agent.key.agent_id): level}


def access(agent, memory):
    """What the agent can really do. Listing, fetching and recalling must agree."""
    address = {"subject": None, "scope": memory["scope"]}
    [reads] = {
        memory["content"] in agent.recall(subject=None, scopes=[memory["scope"]]),
        agent.send("GET", f"memories/{memory['id']}").status_code == 200,
        bool(agent.ok("GET", "memories", scope=memory["scope"])["results"]),
    }
    writes = agent.write(f"Note by {agent.name}", **address).status_code < 300
    if not writes:
        assert agent.send("DELETE", f"memories/{memory['id']}").status_code in (403, 404)
    return {(False, False): "none", (True, False): "read", (True, True): "write"}[reads, writes]


def test_every_choice_that_the_form_offers_holds_and_is_shown_again(agent, host, admin, memory):
    path = page_of("team:support")
    for own, others in product(("", *LEVELS), LEVELS):
        assert "Saved" in admin.submit(path, others=others, **choice(agent, own))
        assert (access(agent, memory), access(host, memory)) == (own or others, others)
        form = admin.get(path).context["form"]
        assert (form[str(agent.key.agent_id)].value() or "", form["others"].value()) == (
            own,
            others,
        )


def test_adding_a_scope_that_exists_changes_nothing(agent, admin, memory):
    admin.submit(page_of("team:support"), owner=admin.member.id, others="read")
    response = admin.post(NEW, {"name": "team:support", "others": "write"})
    assert (response.status_code, "already" in response.text) == (400, True)
    assert as_owner("SELECT owner_id FROM tenants_scope") == [(admin.member.id,)]
    assert access(agent, memory) == "read"


def test_a_wildcard_covers_every_shared_scope_of_its_type(tenant, agent, host, admin, memory):
    wide = Agent(tenant, "Wide", scopes=["team:*", "project:*"])
    admin.submit(NEW, name="team:*", others="read", **choice(host, "none"))
    assert [access(each, memory) for each in (agent, wide, host)] == ["read", "read", "none"]
    assert wide.write("A later team", subject=None, scope="team:new").status_code == 422
    assert wide.write("Another type", subject=None, scope="project:a").status_code == 201
    assert wide.write("A person’s own", scope="team:support").status_code == 201


def test_a_scope_cannot_be_given_more_than_its_wildcard_allows(agent, admin, memory):
    admin.submit(NEW, name="team:*", others="read")
    path = page_of("team:support")
    assert "team:*" in admin.page(path)
    response = admin.post(path, {"others": "write", **choice(agent, "write")})
    assert (response.status_code, "team:* gives Coach less" in response.text) == (400, True)
    admin.submit(path, others="write", **choice(agent, "none"))
    assert access(agent, memory) == "none"


def test_a_wildcards_owner_answers_for_scopes_that_have_none(agent, admin):
    admin.submit(NEW, name="team:*", others="write", owner=admin.member.id)
    agent.remember("Closes at six", **SHARED)
    assert as_owner("SELECT owner_id FROM memories_memory") == [(admin.member.id,)]


@pytest.mark.parametrize("name", ["team:*", "team:support"])
@pytest.mark.parametrize(
    ("read_only", "restricted", "expected"),
    [
        (True, False, ["read", "read"]),
        (False, True, ["write", "none"]),
        (True, True, ["read", "none"]),
    ],
)
def test_settings_that_the_first_release_stored_hold(
    tenant, agent, host, admin, memory, name, read_only, restricted, expected
):
    [(scope,)] = as_owner(
        """INSERT INTO tenants_scope (id, tenant_id, name, read_only, restricted)
           VALUES (gen_random_uuid(), %s, %s, %s, %s) ON CONFLICT ON CONSTRAINT one_scope
           DO UPDATE SET read_only = excluded.read_only, restricted = excluded.restricted
           RETURNING id""",
        *(tenant.id, name, read_only, restricted),
    )
    if restricted:
        as_owner(
            """INSERT INTO tenants_grant (id, tenant_id, scope_id, agent_id, may_write)
               VALUES (gen_random_uuid(), %s, %s, %s, true)""",
            *(tenant.id, scope, agent.key.agent_id),
        )
    assert [access(each, memory) for each in (agent, host)] == expected

    as_shown = {
        field.name: field.value() or "" for field in admin.get(page_of(name)).context["form"]
    }
    admin.submit(page_of(name), **as_shown)
    assert [access(each, memory) for each in (agent, host)] == expected


def test_a_star_that_would_protect_nothing_is_refused(tenant, admin):
    for path, data in [
        (NEW, {"name": "team:eu-*", "others": "read"}),
        ("/staff/policy", {"review_scopes": "team:eu-*"}),
    ]:
        response = admin.post(path, data)
        assert (response.status_code, "a whole type" in response.text) == (400, True)
    assert as_owner("SELECT count(*) FROM tenants_scope") == [(0,)]

    Agent(tenant, "Wide", scopes=["team:*"]).remember("Kept", subject=None, scope="team:eu-*")
    assert "Not a wildcard" in admin.page("/staff/scopes")
    assert "Saved" in admin.submit(page_of("team:eu-*"), others="read")
