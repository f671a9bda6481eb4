"""Sensitive topics, other people, guesses and stale facts."""

import pytest

from tests.desk import revision_id
from tests.support import as_owner, codes, columns_holding, in_days, run_jobs, tidy


def consent(host, topic, given, subject="mira"):
    body = {"subject": subject, "topic": topic, "given": given, "wording": "May we keep this?"}
    return host.send("POST", "consents", body)


def test_a_sensitive_topic_is_kept_only_after_an_opt_in_and_goes_when_it_is_withdrawn(
    agent, host, mira
):
    refused = agent.write("Has asthma").json()
    assert codes(refused) == ["topic_needs_opt_in"]
    assert "health" in refused["detail"]
    assert columns_holding("asthma") == set()
    assert consent(agent, "health", True).status_code == 403

    mira.submit("/me/topics/health", on="true")
    memory = agent.remember("Has asthma")
    agent.remember("Takes it slowly uphill", "reflection", derived_from=[memory["id"]])
    agent.remember("Keeps bees")
    mira.submit("/me/add", content="I am allergic to nuts", kind="fact")
    assert (memory["sensitivity"], len(agent.recall())) == ("sensitive", 4)
    assert agent.write("Is a practising Catholic").status_code == 422
    assert "Has asthma" in mira.page("/me/topics/health")

    assert consent(host, "health", False).json() == {"deleted": 2}
    assert sorted(agent.recall()) == ["I am allergic to nuts", "Keeps bees"]
    assert columns_holding("asthma") == set()
    logged = as_owner("SELECT given, left(wording, 14) FROM tenants_consent ORDER BY created_at")
    assert logged == [(True, "If you turn a "), (False, "May we keep th")]


def test_criminal_history_and_immigration_status_are_refused_unless_typed_by_the_person(
    agent, host, mira
):
    assert consent(host, "criminal", True).status_code == 409
    for text in ("Was convicted of fraud in 2019", "Is an asylum seeker"):
        assert codes(agent.write(text).json()) == ["topic_refused"]
    mira.submit("/me/add", content="I was convicted of fraud in 2019", kind="fact")
    assert agent.recall() == ["I was convicted of fraud in 2019"]


def test_a_sensitive_quote_is_dropped_from_a_harmless_memory(agent):
    source = {"type": "user", "quote": "Ground floor please, I have arthritis"}
    assert "quote_removed" in codes(agent.write("Prefers the ground floor", source).json())
    assert columns_holding("arthritis") == set()


def test_a_known_third_party_is_linked_and_policy_decides_what_for(agent, host, admin):
    agent.ok("PATCH", "subjects/tom", {"name": "Tom Reyes", "aliases": ["Tommy"]})
    agent.remember("Works with Tom Reyes’s team")
    agent.remember("Her brother sails", mentions=["tom"])
    agent.remember("Likes Tom Yum soup")
    assert as_owner("SELECT count(*) FROM memories_mention") == [(2,)]
    consent(host, "health", True)
    assert codes(agent.write("Tommy has asthma").json()) == ["topic_needs_opt_in"]

    admin.publish_policy({"third_party_uses": "support"})
    agent.remember("Lunches with Tommy")
    assert "Lunches with Tommy" in agent.recall(purpose="support")
    assert "Lunches with Tommy" not in agent.recall(purpose="marketing")
    admin.publish_policy({"keep_third_parties": False})
    assert codes(agent.write("Runs with Tommy").json()) == ["third_party_refused"]


def test_a_guess_waits_for_the_person_and_never_for_staff(agent, host, mira, reviewer):
    sails, skis = (agent.remember(text, "inference") for text in ("May sail", "May ski"))
    questions = agent.ok("GET", "questions", subject="mira")["results"]
    assert [each["content"] for each in questions] == ["May ski", "May sail"]
    assert "Is this right?" in mira.page("/me")
    assert reviewer.rows() == []
    release = {"id": revision_id(sails), "action": "release"}
    assert "Nothing was changed" in reviewer.submit("/staff/inbox/decide", **release)

    path = f"questions/{revision_id(sails)}/answer"
    assert agent.send("POST", path, {"right": True}).status_code == 403
    host.ok("POST", path, {"right": True})
    mira.submit(f"/me/questions/{revision_id(skis)}", right="no")
    assert (agent.recall(), agent.read(sails)["trust"]) == (["May sail"], "own")
    assert codes(agent.write("May ski", "inference").json()) == ["declined_before"]
    assert host.send("POST", path, {"right": False}).status_code == 409


def test_an_unanswered_guess_expires(agent, host):
    guess = agent.remember("May sail", "inference")
    assert agent.ok("GET", "questions", subject="mira")["results"]
    as_owner("UPDATE memories_revision SET held_until = now()")
    assert agent.ok("GET", "questions", subject="mira")["results"] == []
    assert (
        host.send("POST", f"questions/{revision_id(guess)}/answer", {"right": True}).status_code
        == 409
    )
    run_jobs()
    tidy()
    assert agent.read(guess)["status"] == "rejected"


def test_notices_say_what_was_saved_since(agent):
    agent.remember("Keeps bees")
    agent.remember("Keeps hens")
    [notice] = agent.ok("GET", "notices", subject="mira", since=in_days(-1), limit=1)["results"]
    assert notice["content"] == "Keeps hens"
    assert agent.ok("GET", "notices", subject="mira", since=notice["created_at"])["results"] == []


def test_a_fact_past_its_date_is_stale_until_reconfirmed(agent, mira):
    bees, _hens = (agent.remember(text, review_at=in_days(-1)) for text in ("Bees", "Hens"))
    assert agent.ask()["context"].count('stale="true"') == 2
    mira.act("confirm", bees)
    agent.remember("Hens")
    assert [result["stale"] for result in agent.ask()["results"]] == [False, False]


@pytest.mark.parametrize("edits", [False, True])
def test_learning_that_is_turned_off_while_an_endpoint_embeds_stops_the_write(
    agent, host, endpoint, edits
):
    endpoint.use()
    memory = agent.remember("Keeps bees")
    off = {"subject": "mira", "may_learn": False}
    endpoint.before_answering = lambda: host.ok("POST", "switches", off)
    answer = agent.edit(memory, "Keeps hens") if edits else agent.write("Keeps hens")
    assert "Keeps hens" in endpoint.texts
    assert codes(answer.json()) == ["learning_off"]
    assert [each["content"] for each in host.list()] == ["Keeps bees"]
