import re

import pytest
from django.utils import timezone

from memoryconsole.reviews import operations
from tests.desk import SHARED
from tests.privacy.desk import latest
from tests.support import Agent, codes, in_days

FEED = {"type": "system", "ref": "https://feed.example/7"}


@pytest.mark.parametrize("by", ["source_type", "ref", "key", "model", "since"])
def test_a_retraction_takes_what_was_derived_and_reinstates_what_was_replaced(
    tenant, agent, reviewer, by
):
    bees = agent.remember("Keeps bees")
    agent.remember("Lives in Dublin", key="home")
    began, bad = timezone.now(), Agent(tenant, "Feed")
    fields = {"key": "home", "derived_from": [bees["id"]], "derived_by": {"model": "m1"}}
    wrong = bad.remember("Lives in Manila", FEED, observed_at=in_days(0), **fields)
    agent.remember("Lives far away", "reflection", derived_from=[wrong["id"]])
    agent.ok("POST", "actions", {"recall": agent.ask()["id"], "name": "book"})
    values = ["system", "feed.example", bad.key.id, "m1", began.isoformat()]
    selection = {by: values[["source_type", "ref", "key", "model", "since"].index(by)]}

    preview = reviewer.post("/staff/incidents", selection).text
    figures = {name: int(n) for name, n in re.findall(r"<dt>(.*?)</dt><dd>(\d+)", preview)}
    assert figures.pop("Memories") + figures.pop("Derived") == 2
    assert figures == {"People": 1, "Recalls": 1, "Actions": 1, "To reinstate": 1}
    assert "Lives in Manila" in agent.recall()

    reviewer.retract(**selection)
    assert sorted(agent.recall()) == ["Keeps bees", "Lives in Dublin"]
    assert agent.read(wrong)["status"] == "rejected"
    assert codes(bad.write("Lives in Manila", FEED, observed_at=in_days(-1)).json()) == [
        "withdrawn"
    ]


def test_what_was_written_after_the_preview_is_not_retracted(agent, reviewer):
    agent.remember("Keeps bees", FEED)
    preview = reviewer.post("/staff/incidents", {"ref": "feed.example"}).text
    agent.remember("Keeps hens", FEED)
    assert sorted(agent.recall()) == ["Keeps bees", "Keeps hens"]
    button = re.search('name="start" value="(.+?)"', preview)[1]
    assert "1 of 1 done" in reviewer.retract(ref="feed.example", start=button)
    assert agent.recall() == ["Keeps hens"]


def test_an_empty_selection_retracts_nothing(agent, reviewer):
    agent.remember("Keeps bees")
    assert reviewer.post("/staff/incidents", {"start": ""}).status_code == 400
    assert agent.ok("GET", "status") == {"pending_jobs": 0}


def test_edits_are_undone_and_what_has_another_source_stays(agent, reviewer, mira, monkeypatch):
    monkeypatch.setattr(operations, "STEP", 2)
    agent.edit(agent.remember("Keeps bees"), "Keeps wasps", FEED)
    tagged = agent.remember("Keeps ducks")
    agent.edit(tagged, "Keeps ducks", FEED, metadata={"planted": True})
    agent.remember("Keeps hens", FEED)
    agent.remember("Keeps hens")
    mira.correct(agent.remember("Keeps goats", FEED), "Keeps sheep")
    agent.remember("May keep pigs", FEED | {"type": "web"}, kind="preference")
    for city in ("Dublin", "Manila", "Lima"):
        agent.remember(f"Lives in {city}", "user" if city == "Dublin" else FEED, key="home")

    assert "7 of 7 done" in reviewer.retract(ref="feed.example")
    expected = ["Keeps bees", "Keeps ducks", "Keeps hens", "Keeps sheep", "Lives in Dublin"]
    assert (sorted(agent.recall()), reviewer.rows()) == (expected, [])
    assert agent.read(tagged)["metadata"] == {}


def test_a_rollback_revives_nothing_that_was_deleted_retracted_or_rejected(agent, reviewer):
    def write(text, source="user", **fields):
        return agent.remember(text, source, **SHARED, **fields)

    write("Closes at five", key="hours")
    edited, deleted = write("Has a lift"), write("Has a pool")
    write("Has a gym", FEED)
    rejected, released = write("Has a bar", "web"), write("Has a spa", "web")
    agent.remember("Keeps bees")
    good = timezone.now()

    write("Closes at ten", key="hours")
    agent.edit(edited, "Has no lift")
    agent.ok("DELETE", f"memories/{deleted['id']}")
    reviewer.retract(ref="feed.example")
    reviewer.decide(rejected, "reject", reason="No")
    reviewer.decide(released, "release")
    agent.remember("Keeps hens")

    reviewer.roll_back(good, scope="team:support")
    assert sorted(agent.recall(subject=None, scopes=["team:support"])) == [
        "Closes at five",
        "Has a lift",
    ]
    assert len(agent.recall()) == 2
    reviewer.roll_back(good, subject="mira")
    assert agent.recall() == ["Keeps bees"]


@pytest.mark.parametrize("typed", ["www.crm.example", "CRM.example", "https://www.crm.example/"])
def test_a_host_matches_as_people_type_it(agent, reviewer, typed):
    agent.remember("Has credit", {"type": "system", "ref": "https://www.crm.example/7"})
    agent.remember("Keeps bees", {"type": "system", "ref": "https://crm.example.org/7"})
    reviewer.retract(ref=typed)
    assert agent.recall() == ["Keeps bees"]


def test_the_result_says_that_the_key_is_live_and_offers_an_admin_to_revoke_it(
    tenant, admin, reviewer
):
    bad = Agent(tenant, "Feed")
    bad.remember("Lives in Manila", FEED)
    assert "/revoke" not in (page := reviewer.retract(ref="feed.example"))
    assert "still live" in page
    result = f"/staff/operations/{latest('reviews_operation')}"
    admin.submit(re.search(r'"(/staff/agents/keys/[^"]+/revoke)"', admin.page(result))[1])
    assert bad.write("Lives in Oslo", FEED).status_code == 401
    assert "still live" not in admin.page(result)
