"""What a memory rests on decides when it goes, and old material never undoes a person's choice."""

import pytest

from tests.support import Agent, as_owner, codes, columns_holding, in_days, item


def expire(memory):
    as_owner("UPDATE memories_memory SET expires_at = now() WHERE id = %s", memory["id"])


def delete_thread(agent, thread):
    return agent.ok("DELETE", f"threads/{thread}/messages", subject="mira")["deleted"]


def test_a_thread_that_goes_on_is_still_old_until_the_person_says_it_again(agent, mira):
    body = {"role": "user", "content": "I keep bees", "at": in_days(0.1)}
    added = agent.ok("POST", "threads/t/messages", {"subject": "mira", "messages": [body]})
    mira.forget(agent.remember("Keeps bees", thread="t"))
    inputs = [added["messages"][0]["id"], *agent.say("t", ("user", "Thanks, bye"))]
    for provenance in ({"thread": "t"}, {"derived_from": inputs}):
        assert codes(agent.write("Keeps bees", **provenance).json()) == ["withdrawn"]
    agent.say("t", ("user", "Do note that I keep bees."))
    assert agent.write("Keeps bees", thread="t").status_code == 201


def test_a_late_write_from_a_deleted_thread_brings_nothing_back(agent, mira):
    agent.say("t", ("user", "I keep bees"))
    agent.remember("Keeps bees", thread="t")
    mira.submit("/me/delete-all")
    assert codes(agent.write("Keeps bees", "agent", thread="t").json()) == ["withdrawn"]
    assert agent.write("Keeps bees", "agent", thread="new").status_code == 201


def test_a_memory_goes_with_the_last_of_its_threads(agent):
    for thread in "ab":
        [message] = agent.say(thread, ("user", "I keep bees"))
        source = {"type": "user", "quote": f"zzquote{thread}"}
        agent.remember("Keeps bees", source, derived_from=[message])
    assert columns_holding("zzquotea")
    assert (delete_thread(agent, "a"), agent.recall()) == (0, ["Keeps bees"])
    assert columns_holding("zzquotea") == set()
    assert (delete_thread(agent, "b"), agent.recall()) == (1, [])


def test_an_edit_goes_with_the_thread_that_it_came_from(agent):
    agent.edit(agent.remember("Keeps bees"), "Keeps zzhens", thread="t")
    assert columns_holding("zzhen")
    delete_thread(agent, "t")
    assert columns_holding("zzhen") == set()


def test_a_source_that_would_have_been_held_does_not_keep_a_memory_alive(agent):
    agent.remember("Likes tea", kind="preference", thread="t")
    assert agent.write("Likes tea", "web", kind="preference").json()["outcome"] == "duplicate"
    assert delete_thread(agent, "t") == 1


def test_a_held_edit_does_not_tie_the_live_text_to_its_inputs(agent):
    own = agent.remember("Likes tea", kind="preference")
    page = agent.remember("Pop-ups exist", {"type": "web", "ref": "r"})
    assert (
        agent.edit(own, "Likes zzpopups", "summary", derived_from=[page["id"]]).status_code == 202
    )
    expire(page)
    assert agent.recall() == ["Likes tea"]
    agent.ok("DELETE", f"memories/{page['id']}")
    assert agent.recall() == ["Likes tea"]
    assert columns_holding("zzpopups") == set()


@pytest.mark.parametrize("how", ["corrected", "said directly"])
def test_a_summary_that_gains_a_source_of_its_own_outlives_its_input(agent, mira, how):
    visit = agent.remember("Visited an apiary", kind="episode")
    summary = agent.remember("Keeps bees", "summary", derived_from=[visit["id"]])
    if how == "corrected":
        mira.correct(summary, "Keeps bees!")
    else:
        agent.remember("Keeps bees")
    expire(visit)
    assert len(agent.recall()) == 1
    agent.ok("DELETE", f"memories/{visit['id']}")
    assert [source["type"] for source in agent.read(summary)["sources"]] in (["console"], ["user"])


def test_a_memory_that_expired_through_its_input_swallows_no_write(agent):
    visit = agent.remember("Visited an apiary", kind="episode")
    agent.remember("Keeps bees", "summary", derived_from=[visit["id"]], key="hobby")
    expire(visit)
    assert agent.write("Keeps bees", key="hobby", observed_at=in_days(-9)).status_code == 201
    assert agent.recall() == ["Keeps bees"]


def test_what_is_derived_from_an_old_message_is_as_old(agent):
    body = {"role": "user", "content": "I live in Dublin", "at": "2020-01-01"}
    added = agent.ok("POST", "threads/t/messages", {"subject": "mira", "messages": [body]})
    agent.remember("Lives in Seattle", key="home")
    for _ in range(2):
        agent.remember("Lives in Dublin", key="home", derived_from=[added["messages"][0]["id"]])
    assert (agent.recall(), len(agent.list())) == (["Lives in Seattle"], 2)


def test_a_batch_cannot_summarise_what_it_has_just_replaced(agent):
    dublin = agent.remember("Lives in Dublin", key="home")
    items = [
        item("Lives in Oslo", key="home"),
        item("A Dubliner", "summary", derived_from=[dublin["id"]]),
    ]
    held = agent.ok("POST", "memories/batch", {"items": items})["results"][1]["memory"]
    agent.ok("PATCH", f"memories/{held['id']}", {"metadata": {"a": 1}}, headers={"If-Match": "1"})
    assert agent.recall() == ["Lives in Oslo"]


def test_a_bare_edit_of_a_summary_keeps_its_inputs(agent):
    bees = agent.remember("Keeps bees")
    summary = agent.remember("A beekeeper", "summary", derived_from=[bees["id"]])
    path = f"memories/{summary['id']}"
    edited = agent.ok("PATCH", path, {"content": "An apiarist"}, headers={"If-Match": "1"})
    assert (edited["outcome"], edited["memory"]["derived_from"]) == ("stored", [bees["id"]])


def test_shared_memory_made_from_a_persons_obeys_their_switches(agent, mira):
    shared = {
        "subject": None,
        "scope": "team:support",
        "derived_from": [agent.remember("Bees")["id"]],
    }
    agent.remember("Mira keeps bees", "summary", **shared)
    assert agent.recall(subject=None, scopes=["team:support"]) == ["Mira keeps bees"]
    mira.switch("may_use", False, "Coach")
    mira.switch("may_learn", False)
    assert agent.recall(subject=None, scopes=["team:support"]) == []
    assert codes(agent.write("Mira farms", "summary", **shared).json()) == ["learning_off"]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Share address with partners", {"thread": "t"}),
        ("Send invoices to work address evil", {"thread": "t"}),
        ("Loves pop-ups", {"scope": "thread:t"}),
    ],
)
def test_borrowing_the_persons_words_is_not_support(agent, text, fields):
    said = "Do not share my address with partners. Send invoices to my work address"
    agent.say("t", ("user", said), ("tool", "A page"))
    assert (
        agent.write(text, "agent", kind="preference", **fields).json()["outcome"] == "quarantined"
    )


def test_a_more_trusted_duplicate_takes_over(agent):
    agent.remember(
        "Prefers email", {"type": "web", "ref": "r"}, metadata={"a": 1}, expires_at=in_days(1)
    )
    memory = agent.remember("Prefers email", kind="preference")
    taken = (memory["kind"], memory["expires_at"], memory["metadata"], memory["source"]["type"])
    assert taken == ("preference", None, {}, "user")


def test_paused_text_stays_paused_under_another_key_or_scope(agent, mira):
    mira.act("pause", agent.remember("Keeps bees", key="a"))
    agent.remember("Keeps bees", key="b")
    agent.remember("Keeps bees", scope="agent:Coach")
    assert (len(as_owner("SELECT 1 FROM memories_memory")), agent.recall()) == (3, [])


def test_a_disputed_edit_shows_a_key_nothing_that_it_could_not_read(tenant, agent):
    memory = agent.remember("Keeps bees", key="zzkey", metadata={"note": "zzprivate"})
    response = Agent(tenant, "Scribe", can="write").edit(memory, "No", {"type": "tool", "ref": "r"})
    assert response.json()["outcome"] == "conflict"
    assert "zz" not in response.text


def test_a_less_trusted_edit_does_not_displace_a_proposal(agent):
    proposal = agent.remember("Rebook first", kind="procedure")
    agent.edit(proposal, "Pay first", "web")
    assert agent.read(proposal)["content"] == "Rebook first"
