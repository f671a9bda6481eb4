"""An undo puts back only what may still be in use."""

import pytest
from django.utils import timezone

from tests.desk import revision_id
from tests.support import Agent

BAD = {"type": "system", "ref": "bad"}


def versions(agent, reviewer, *rollouts, bad=0):
    memory = None
    for number, percent in enumerate(rollouts, 1):
        source = BAD if number == bad else "agent"
        memory = agent.remember(f"Step {number}", source, kind="procedure", key="p")
        reviewer.approve(memory, number, percent=percent)
    return memory


def test_a_retracted_version_is_not_kept_for_those_outside_a_rollout(agent, reviewer):
    versions(agent, reviewer, 100, 0, bad=1)
    assert agent.recall() == ["Step 1"]
    reviewer.retract(ref="bad")
    assert agent.recall() == []


@pytest.mark.parametrize("how", ["retract", "roll back"])
def test_an_undo_skips_a_trial_version(agent, reviewer, how):
    memory = versions(agent, reviewer, 100, 0, 100, bad=3)
    if how == "retract":
        reviewer.retract(ref="bad")
    else:
        reviewer.confirm(f"/staff/procedures/{memory['id']}/roll-back", version=3)
    assert agent.recall() == ["Step 1"]


def test_an_applied_policy_covers_the_version_outside_a_rollout(agent, admin):
    versions(agent, admin, 100, 0, bad=1)
    admin.publish_policy({"sources.system.procedure": "refuse"}, apply=True)
    assert agent.recall() == []


def test_a_version_for_an_older_system_stays_expired(tenant, agent, reviewer):
    def propose(version, source):
        parts = {"when": "Asked", "steps": ["Look"], "system": "crm", "system_version": version}
        return agent.remember("Look up", source, procedure=parts, key="p")

    reviewer.approve(propose("1", "agent"))
    Agent(tenant, "Deploy", scopes=["environment:crm"]).ok(
        "POST", "systems", {"name": "crm", "version": "2"}
    )
    reviewer.approve(propose("2", BAD), 2)
    assert len(agent.recall()) == 1
    reviewer.retract(ref="bad")
    assert agent.recall() == []


@pytest.mark.parametrize("since", ["corrected", "blocked", "refused"])
def test_what_has_since_been_ruled_out_is_not_reinstated(agent, admin, mira, since):
    paris = agent.remember("Lives in Paris")
    agent.remember("Home is Paris", "summary", derived_from=[paris["id"]], key="home")
    agent.remember("Home is Lima", BAD, key="home")
    if since == "corrected":
        mira.correct(paris, "Lives in Rome")
    elif since == "blocked":
        spared = [each["id"] for each in agent.list()]
        mira.forget(agent.remember("Home is Paris", scope="project:x"), block="on", spare=spared)
    else:
        admin.publish_policy({"sources.summary.fact": "refuse"})
    admin.retract(ref="bad")
    assert agent.recall() == ["Lives in Rome" if since == "corrected" else "Lives in Paris"]


@pytest.mark.parametrize("how", ["edit", "supersede"])
def test_a_summary_of_the_good_text_comes_back_with_it(agent, reviewer, how):
    paris = agent.remember("Lives in Paris", key="home")
    agent.remember("A Parisian", "summary", derived_from=[paris["id"]])
    good = timezone.now()
    if how == "edit":
        agent.edit(paris, "Lives in Lima", BAD)
    else:
        agent.remember("Lives in Lima", BAD, key="home")
    assert agent.recall() == ["Lives in Lima"]
    reviewer.roll_back(good, subject="mira")
    assert sorted(agent.recall()) == ["A Parisian", "Lives in Paris"]


def test_a_retraction_leaves_no_part_of_a_keys_writes(tenant, agent, reviewer):
    bad = Agent(tenant, "Bad")
    bad.remember("Pays by transfer", metadata={"payee": "planted"})
    agent.remember("Pays by transfer")
    held = bad.remember("Likes pop-ups", "web", kind="preference")
    reviewer.submit(f"/staff/inbox/{revision_id(held)}", content="Likes offers")
    assert len(agent.recall()) == 2
    reviewer.retract(key=bad.key.id)
    [left] = agent.ask()["results"]
    assert (left["content"], left["metadata"]) == ("Pays by transfer", {})
