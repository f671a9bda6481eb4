import pytest

from tests.support import as_owner, codes, in_days, sweep


def test_a_liking_reversed_leaves_one_current_memory(agent):
    old = agent.remember("I love Thai food")
    answer = agent.write("I hate Thai food").json()
    assert (answer["outcome"], codes(answer)[-1]) == ("superseded", "clear_change")
    assert (agent.recall(), answer["memory"]["supersedes"]) == (["I hate Thai food"], [old["id"]])


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (2, 1, 0), (0, 2, 1)])
def test_each_home_holds_for_its_time_whatever_order_they_arrive_in(agent, order):
    homes = ["I live in Dublin", "I moved to Paris", "I moved to Seattle"]
    for at in order:
        agent.remember(homes[at], observed_at=in_days(100 * at - 300))
    assert agent.recall() == ["I moved to Seattle"]
    assert [agent.recall(as_of=in_days(days)) for days in (-350, -250, -150, -50)] == [
        [],
        *([h] for h in homes),
    ]


@pytest.mark.parametrize(
    "texts",
    [
        ("My name is Ana", "My brother's name is Tom"),
        ("Kim leads engineering at Acme", "Kim administers Acme's GitHub"),
    ],
)
def test_what_is_no_change_stays(agent, texts):
    assert [agent.write(text).json()["outcome"] for text in texts] == ["stored", "stored"]
    sweep()
    assert sorted(agent.recall()) == sorted(texts)


@pytest.mark.parametrize(
    "texts",
    [("Takes the 8:15 train", "Takes the 8:50 train"), ("Is vegetarian", "Is not vegetarian")],
)
def test_near_twins_are_never_merged(agent, texts):
    assert agent.write(texts[0]).status_code == agent.write(texts[1]).status_code == 201
    sweep()
    assert texts[1] in agent.recall()
    assert as_owner("SELECT count(*), bool_or(merged) FROM memories_memory") == [(2, False)]


def test_as_of_brings_back_nothing_corrected_or_paused(agent, mira):
    wrong = agent.remember("Keeps wasps", observed_at=in_days(-9))
    agent.remember("In sum, wasps", "summary", derived_from=[wrong["id"]])
    paused = agent.remember("I live in Dublin", observed_at=in_days(-9))
    agent.remember("I moved to Seattle")
    assert len(agent.recall(as_of=in_days(-5))) == 3
    mira.correct(wrong, "Keeps bees")
    mira.act("pause", paused)
    assert agent.recall(as_of=in_days(-5)) == ["Keeps bees"]


def test_when_unsure_both_stay_and_the_person_chooses(agent, host, mira, reviewer):
    old = agent.remember("Takes the train")
    answer = agent.write("Does not take the train").json()
    assert (answer["outcome"], codes(answer)[-1]) == ("conflict", "may_disagree")
    found = agent.ask("Takes the train")
    assert [each["content"] for each in found["results"]] == [
        "Does not take the train",
        old["content"],
    ]
    assert found["context"].count('disputed="true"') == 2
    assert "the train" not in reviewer.page("/staff/inbox", tab="conflicts")
    assert "Which is right?" in mira.page("/me")

    [conflict] = host.ok("GET", "conflicts", subject="mira")["results"]
    assert (
        agent.send("POST", f"conflicts/{conflict['id']}/settle", {"keep": None}).status_code == 403
    )
    mira.submit(f"/me/conflicts/{conflict['id']}")
    sweep()
    assert (len(agent.recall()), host.ok("GET", "conflicts", subject="mira")["results"]) == (2, [])


def test_an_agent_never_replaces_their_own_words_and_a_wrong_change_is_undone(agent, mira):
    mira.submit("/me/add", content="I live in Dublin", kind="fact")
    assert agent.write("Moved to Seattle").json()["outcome"] == "conflict"
    old = agent.remember("Works at Acme")
    assert agent.write("Now works at Initech").json()["outcome"] == "superseded"
    assert "still true too" in mira.page(f"/me/memories/{old['id']}")
    mira.submit(f"/me/memories/{old['id']}/reinstate")
    sweep()
    assert len(agent.recall()) == 4


@pytest.mark.parametrize(("when", "current"), [("on 7 May 2023", 1), ("in May 2019", 2)])
def test_a_move_that_is_news_replaces_and_one_from_long_ago_does_not(agent, when, current):
    agent.remember("Lives in Dublin", observed_at="2023-01-01")
    agent.remember(f"Moved to Seattle {when}", observed_at="2023-05-08")
    assert len(agent.recall()) == current


def keep_until(host, memory, moment):
    host.ok("PATCH", f"memories/{memory['id']}/controls", {"expires_at": moment})


def derived_and_expired(host):
    """A summary expires with its input, and then another memory takes its key."""
    visit = host.remember("Ordered a pot of tea")
    summary = host.remember("Drinks tea", "summary", key="drink", derived_from=[visit["id"]])
    keep_until(host, visit, in_days(-1))
    return visit, summary


def test_what_comes_back_with_its_input_gives_way_to_a_newer_value(host):
    visit, summary = derived_and_expired(host)
    host.remember("Drinks coffee", key="drink")
    keep_until(host, visit, None)
    assert sorted(host.recall()) == ["Drinks coffee", "Ordered a pot of tea"]
    assert host.read(summary)["status"] == "superseded"


def test_what_is_expired_by_its_input_replaces_nothing(host):
    _visit, summary = derived_and_expired(host)
    host.remember("Drinks water", key="drink", observed_at=in_days(-5))
    keep_until(host, summary, in_days(30))
    assert host.recall() == ["Drinks water"]
