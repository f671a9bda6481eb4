from urllib.parse import quote

import pytest

from tests.support import Agent


def test_subject_ids_are_any_text_compared_exactly(agent):
    ids = ["acme", "acme-corp", "Acme", "acme ", "a_me", "a%", "a:b", "a/b", "a\nb", "é", "e\u0301"]
    for position, subject in enumerate(ids):
        agent.remember(f"Note {position}", subject=subject)
    for position, subject in enumerate(ids):
        assert agent.recall(subject=subject) == [f"Note {position}"]
        assert [each["subject"] for each in agent.list(subject=subject)] == [subject]
        assert agent.ok("GET", f"subjects/{quote(subject, safe='')}")["subject"] == subject


def test_naming_no_subject_and_no_scope_is_an_error(agent):
    assert agent.write("Keeps bees", subject=None).status_code == 400
    assert agent.send("POST", "recall", {"query": "bees"}).status_code == 400
    assert agent.send("GET", "memories").status_code == 400


def test_narrowed_and_shared_memory_come_only_when_named(agent):
    agent.remember("Own")
    agent.remember("Kitchen", scope="project:kitchen")
    agent.remember("Shared", subject=None, scope="team:support")
    assert agent.recall() == ["Own"]
    assert sorted(agent.recall(scopes=["project:kitchen"])) == ["Kitchen", "Own"]
    assert sorted(agent.recall(scopes=["team:support"])) == ["Own", "Shared"]
    assert agent.recall(subject=None, scopes=["team:support"]) == ["Shared"]
    assert agent.recall(subject="tom", scopes=["project:kitchen"]) == []


def test_shared_memory_needs_a_grant(tenant, agent):
    shared = agent.remember("Shared", subject=None, scope="team:support")
    outsider = Agent(tenant, "Outsider", scopes=["team:sup", "project:*"])
    assert outsider.write("x", subject=None, scope="team:support").status_code == 403
    assert outsider.send("POST", "recall", {"scopes": ["team:support"]}).status_code == 403
    assert outsider.recall(scopes=["team:support"]) == []
    assert outsider.send("GET", f"memories/{shared['id']}").status_code == 404
    assert Agent(tenant, "All teams", scopes=["team:*"]).read(shared)["content"] == "Shared"


def test_an_agent_scope_is_that_agents_alone(tenant, agent):
    note = agent.remember("Private note", scope="agent:Coach")
    other = Agent(tenant, "Planner")
    assert agent.recall() == ["Private note"]
    assert other.recall() == other.list() == []
    assert other.send("GET", f"memories/{note['id']}").status_code == 404
    assert other.write("Planted", scope="agent:Coach").status_code == 403


def test_a_key_for_one_subject_needs_no_subject_and_takes_no_other(tenant):
    own = Agent(tenant, "Assistant", subject="mira")
    assert own.remember("Keeps bees", subject=None)["subject"] == "mira"
    assert own.recall(subject=None) == ["Keeps bees"]
    assert own.write("Keeps hens", subject="tom").status_code == 403


@pytest.mark.parametrize("scope", ["kitchen", "project:", "planet:mars", "project: x", "thread:t"])
def test_a_malformed_shared_scope_is_refused(agent, scope):
    assert agent.write("Keeps bees", subject=None, scope=scope).status_code == 400


def test_a_subject_has_a_name_emails_and_aliases(agent):
    agent.ok("PATCH", "subjects/mira", {"name": "Mira", "emails": ["m@example.com"]})
    agent.ok("PATCH", "subjects/mira", {"aliases": ["Mimi"]})
    subject = agent.ok("GET", "subjects/mira")
    details = (subject["name"], subject["emails"], subject["aliases"])
    assert details == ("Mira", ["m@example.com"], ["Mimi"])
    response = agent.send("PATCH", "subjects/mira", {"emails": ["nope"]})
    assert response.json()["errors"][0]["field"] == "emails.0"
