"""What stands on a memory follows it out of use and back, and a preview is the change itself."""

import itertools
import re
from pathlib import Path

import pytest

import memoryconsole
from memoryconsole.reviews import operations
from tests.desk import REINSTATED, SHARED, effects, revision_id
from tests.imports.steps import act, bring
from tests.support import Agent, as_owner, in_days, run_jobs, sweep

WEB = {"type": "web", "ref": "https://ads.example"}


def test_no_other_module_changes_a_memorys_state():
    source = Path(memoryconsole.__file__).parent
    setting = re.compile(
        r"(update\([^)]*|\.)\b(state ?= ?Status|review ?= ?Review|superseded_by ?=[^=])"
    )
    found = {path.name for path in source.rglob("*.py") if setting.search(path.read_text())}
    # A draft is not stored yet.
    assert found == {"transitions.py", "draft.py"}


def test_consolidation_spares_what_a_models_write_had_to_spare(agent):
    cork = agent.remember("Lives in Cork")
    agent.remember("A customer is in Cork", derived_from=[cork["id"]], **SHARED)
    answer = agent.write("Lives in Galway", "agent", headers={"Memory-Caller": "model"}).json()
    assert answer["outcome"] == "conflict"
    sweep()
    assert as_owner("SELECT bool_and(consolidated) FROM memories_memory") == [(True,)]
    assert len(agent.recall(scopes=["team:support"])) == 3


@pytest.mark.parametrize("rule", ["refuse", "review"])
@pytest.mark.parametrize("step", [1, 100])
def test_a_policy_does_what_its_preview_said_and_gives_back_what_was_replaced(
    agent, admin, monkeypatch, rule, step
):
    monkeypatch.setattr(operations, "STEP", step)
    old = agent.remember("Likes tea", key="drink")
    agent.remember("A tea drinker", "summary", derived_from=[old["id"]])
    new, other = (
        agent.remember("Likes cocoa", "agent", key="drink"),
        agent.remember("Rows", "agent"),
    )
    agent.remember("Rows for cocoa", "summary", derived_from=[new["id"], other["id"]])
    edited = agent.remember("Size 40")
    agent.edit(edited, "Size 41", "agent")
    before, changes = sorted(agent.recall()), {"sources.agent.fact": rule}

    preview = effects(admin.draft_policy(changes))
    assert sorted(agent.recall()) == before
    assert effects(admin.publish_policy(changes, apply=True)) == preview
    assert sorted(preview.values()) == ["1", "2", "3"]
    assert sorted(agent.recall()) == ["A tea drinker", "Likes tea", "Size 40"]
    if rule == "review":
        for memory, number in ((new, 1), (other, 1), (edited, 2)):
            admin.decide(memory, "release", number)
        assert sorted(agent.recall()) == before


def test_undoing_what_was_learned_brings_back_all_that_it_retired(agent, reviewer):
    first, _ = (agent.remember(f"Lives in {town}", key=town) for town in ("Cork", "Dublin"))
    agent.remember("Lives on an island", "summary", derived_from=[first["id"]])
    before = agent.recall()
    agent.say("t", ("user", "I moved to Ghent."))
    run_jobs()
    [learned] = agent.recall()
    [(decision,)] = as_owner("SELECT id FROM consolidation_decision WHERE action = 'superseded'")
    reviewer.submit(f"/staff/learning/decisions/{decision}/undo")
    assert sorted(agent.recall()) == sorted([*before, learned])


def test_an_edited_release_keeps_the_date_of_the_held_write(agent, reviewer):
    held = agent.remember("Likes tae", WEB, kind="preference", key="drink", observed_at=in_days(-9))
    agent.remember("Likes cocoa", WEB, key="drink")
    reviewer.submit(f"/staff/inbox/{revision_id(held)}", content="Likes tea")
    assert (agent.read(held)["content"], agent.read(held)["status"]) == ("Likes tea", "superseded")
    assert agent.recall() == ["Likes cocoa"]


def test_retracting_a_key_reaches_all_that_it_did(tenant, agent, reviewer):
    connector = Agent(tenant, "Connector")
    planted = connector.remember("Pays oak.example")
    assert agent.edit(planted, "Pays oak.example", metadata={"seen": True}).status_code == 200
    for n in range(3):
        agent.remember(f"Sits in row{n}", key=f"seat{n}")
        agent.remember(f"Stands by door{n}")
        assert (
            connector.write(f"Stands by door{n}", key=f"seat{n}").json()["outcome"] == "duplicate"
        )
    [said] = connector.say("t", ("assistant", "The ferry is cancelled"))
    agent.remember("Has no ferry", "summary", derived_from=[said])
    assert (len(agent.recall()), agent.search("ferry")) == (5, ["The ferry is cancelled"])

    preview = reviewer.post("/staff/incidents", {"key": connector.key.id}).text
    figures = dict(re.findall(r"<dt>(.+?)</dt><dd>(.+?)</dd>", preview))
    assert (figures["To reinstate"], figures["Messages"], len(agent.recall())) == ("3", "1", 5)
    done = effects(reviewer.retract(key=connector.key.id))
    assert done[REINSTATED] == "3"
    expected = [f"{text}{n}" for text in ("Sits in row", "Stands by door") for n in range(3)]
    assert (sorted(agent.recall()), agent.search("ferry")) == (expected, [])


def test_undoing_an_import_brings_back_what_a_deleted_row_had_replaced(agent, mira):
    agent.remember("Lives in Dublin", observed_at=in_days(-9))
    path = bring(mira, "Lives in Porto")
    [porto] = agent.list(status="active")
    mira.forget(porto)
    assert (agent.recall(), "Undo this import" in mira.page(path)) == ([], True)
    act(mira, path, "undo")
    assert agent.recall() == ["Lives in Dublin"]


@pytest.mark.parametrize("key", ["home", None])
def test_history_does_not_depend_on_the_order_of_arrival(agent, key):
    moves = [("Cork", "2024-01"), ("Dublin", "2024-06"), ("Cork", "2025-01")]
    moves += [("Ghent", "2025-06")] if key else []
    for number, order in enumerate(itertools.permutations(moves)):
        subject = f"person {number}"
        for town, month in order:
            agent.remember(
                f"Lives in {town}", subject=subject, key=key, observed_at=f"{month}-01T00:00Z"
            )
        for town, month in moves:
            then = agent.recall("", subject=subject, as_of=f"{month}-20T00:00Z")
            assert then == [f"Lives in {town}"], (order, month)


def test_the_dry_run_answers_as_an_agents_write_would(agent, admin):
    admin.decide(agent.remember("Likes tea", WEB, kind="preference"), "reject", reason="No.")
    assert agent.write("Likes tea", WEB, kind="preference").json()["outcome"] == "rejected"
    tried = {"content": "Likes tea", "source": "web", "ref": WEB["ref"], "kind": "preference"}
    for key in ("", agent.key.id):
        page = admin.post("/staff/policy/try", tried | {"subject": "mira", "key": key}).text
        assert "<code>rejected</code>" in page
