"""One answer to what is held about a person."""

import random

import pytest

from tests.desk import SHARED
from tests.privacy.desk import DESK, erase, export, subject_id, summary
from tests.support import Person, as_owner, codes, run_jobs

THINGS = """kayak violin tractor teapot telescope canoe piano lantern barrow kite drum loom anvil
    easel globe hammock"""


def grow(host, draw):
    """Write memories of Mira's, of Tom's and of the team's, each of which may rest on others."""
    memories = []
    for thing in THINGS.split():
        owner = draw.choice(["mira", "tom", None, None, None])
        place = {"subject": owner} if owner else SHARED
        listed = [each for each in ("mira", "tom") if each != owner and draw.random() < 0.2]
        usable = [each["id"] for each in memories if not owner or each["subject"] in (owner, None)]
        inputs = draw.sample(usable, min(len(usable), draw.choice([0, 0, 1, 2])))
        source = "summary" if inputs else "system"
        fields = place | {"mentions": listed, "derived_from": inputs}
        memories.append(host.remember(f"Has a {thing}", source, **fields))
        if inputs and not listed and draw.random() < 0.3:  # then it also stands without them
            host.remember(f"Has a {thing}", "system", **place)
    return {each["content"] for each in memories if each["subject"] != "mira"}


@pytest.mark.parametrize("seed", range(4))
def test_export_restriction_and_erasure_agree(agent, host, officer, seed):
    for each in ("mira", "tom"):
        host.ok("PATCH", f"subjects/{each}", {})
    others = grow(host, random.Random(seed))

    def in_use():
        recalled = agent.recall(subject="tom", scopes=["team:support"], limit=50)
        listed = (
            agent.list(subject="tom") + agent.ok("GET", "memories", scope="team:support")["results"]
        )
        assert set(recalled) == {each["content"] for each in listed}
        return set(recalled)

    assert in_use() == others
    at_once = set(summary(export(host))["mentions"]["released"])
    exported = (
        """SELECT content FROM privacy_finding JOIN memories_revision r ON r.id = object_id"""
    )
    theirs = {content for (content,) in as_owner(exported)}
    assert set() < theirs < others

    desk = officer.page(f"{DESK}/people/{subject_id('mira')}")
    page = Person(host, "mira").page("/me")
    assert {each for each in others if each in desk} == theirs
    assert {each for each in others if each in page} == at_once <= theirs

    restriction = f"{DESK}/people/{subject_id('mira')}/restriction"
    officer.submit(restriction)
    assert others - in_use() == theirs
    officer.submit(restriction, told="on")
    assert in_use() == others
    erase(host)
    assert others - in_use() == theirs


@pytest.mark.parametrize("right", ["restriction", "objection"])
def test_nothing_new_is_stored_about_someone_whose_data_is_not_used(agent, host, officer, right):
    host.ok("PATCH", "subjects/mira", {})
    note = agent.remember("Wants a refund", mentions=["mira"], **SHARED)
    officer.submit(f"{officer.take_in(right, 'mira')}/stop")
    for fields in ({"mentions": ["mira"]}, {"derived_from": [note["id"]]}):
        assert codes(agent.write("Rang twice", **fields, **SHARED).json()) == ["learning_off"]
    assert agent.send("GET", f"memories/{note['id']}").status_code == 404
    assert agent.write("The shop opens at nine", **SHARED).status_code == 201


def test_their_page_shows_no_note_that_is_about_others_too_or_is_kept_close(host, mira, admin):
    host.ok("PATCH", "subjects/tom", {})
    host.remember("Wants a refund", mentions=["mira"], **SHARED)
    host.remember("Quarrelled in the shop", mentions=["mira", "tom"], **SHARED)
    host.remember("Lent her a ladder", subject="tom", mentions=["mira"])
    page = mira.page("/me")
    assert [each in page for each in ("refund", "Quarrelled", "ladder")] == [True, False, False]
    assert "2 notes are not shown" in page
    as_owner("UPDATE tenants_scope SET restricted = true WHERE subject_id IS NULL")
    assert "refund" not in mira.page("/me")


def test_a_shared_note_is_rectified_and_stays_theirs(agent, host, officer):
    own = host.remember("Keeps wasps")
    note = host.remember("One customer keeps wasps", "summary", derived_from=[own["id"]], **SHARED)
    case = officer.take_in("rectification", "mira")
    officer.submit(f"{case}/memories/{note['id']}", content="One customer keeps bees", version=1)
    shared = {"subject": None, "scopes": ["team:support"]}
    assert agent.recall(**shared) == ["One customer keeps bees"]
    assert "wasps" not in str(agent.ok("GET", f"memories/{note['id']}/revisions"))
    erase(host)
    run_jobs()
    assert agent.recall(**shared) == []
