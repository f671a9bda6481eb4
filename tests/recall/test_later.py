"""An old statement is never given without the later ones on the same matter."""

import pytest

from tests.support import in_days, run_jobs

VEGAN, NOT_VEGAN = "I'm vegan and I cook a lot", "started eating meat again, not vegan anymore"
CHANGES = [
    (VEGAN, NOT_VEGAN),
    ("ich wohne in graz", "bin letzte woche nach wien gezogen"),
    ("I drive a Golf", "on a vendu la voiture, je roule à vélo"),
    ("Works at Uber", "Works at Lidl"),
]


def tell(agent, *texts, **fields):
    return [
        agent.remember(text, observed_at=in_days(at - len(texts)), **fields)
        for at, text in enumerate(texts)
    ]


def in_order(block, *texts):
    places = [block.find(text) for text in texts]
    return -1 not in places and places == sorted(places)


@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_recall_the_context_and_the_profile_give_the_later_word_first(agent, old, new):
    tell(agent, old, "Collects stamps", new)
    assert {(m["status"], len(m["conflicts"])) for m in agent.list()} == {("active", 0)}
    # So strict that the later one is no match by itself.
    answer = agent.ask(old, threshold=0.95)
    assert {each["content"] for each in answer["results"]} == {old, new}
    assert in_order(answer["context"], "later word stands", new, old)
    assert in_order(agent.ask(old, limit=1)["context"], new, old)
    agent.say("t", ("user", old))
    assert in_order(agent.context("t")["context"], new, old)
    assert in_order(agent.ok("GET", "profile", subject="mira")["context"], new, old)


def test_where_only_one_fits_it_is_not_the_old_one(agent):
    tell(agent, VEGAN, NOT_VEGAN)
    assert agent.recall(VEGAN, limit=1) == [NOT_VEGAN]
    both = agent.ask(VEGAN)
    assert agent.recall(VEGAN, token_budget=both["tokens"]) == [NOT_VEGAN, VEGAN]
    assert agent.recall(VEGAN, token_budget=both["tokens"] - 1) == [NOT_VEGAN]


def test_the_order_is_that_of_saying_and_not_of_arrival(agent):
    agent.remember(NOT_VEGAN, observed_at=in_days(-1))
    agent.remember(VEGAN, observed_at=in_days(-9))
    assert in_order(agent.ask(VEGAN, threshold=0.95)["context"], NOT_VEGAN, VEGAN)
    assert agent.recall(NOT_VEGAN, threshold=0.95) == [NOT_VEGAN]
    assert agent.recall(VEGAN, as_of=in_days(-5)) == [VEGAN]


def test_a_change_of_a_change_is_given_too(agent):
    homes = [f"on habite à {town} maintenant" for town in ("Lyon", "Lille", "Nice", "Pau", "Metz")]
    tell(agent, *homes)
    assert in_order(agent.ask(homes[0], limit=1)["context"], homes[-1], homes[0])


def test_what_is_only_on_the_same_matter_takes_no_place_from_a_match(agent):
    homes = [f"on habite à {town} maintenant" for town in ("Lyon", "Lille", "Nice", "Pau", "Metz")]
    tell(agent, *homes, "Collects stamps of Lyon")
    answer = agent.ask("on habite à Lyon, stamps of Lyon", limit=3)
    found = {each["content"] for each in answer["results"]}
    assert found == {homes[0], homes[-1], "Collects stamps of Lyon"}
    assert sum(home in answer["context"] for home in homes) > 2


def test_what_is_out_of_use_or_reach_is_not_brought_along(agent, host):
    _old, new = tell(agent, VEGAN, NOT_VEGAN)
    assert len(agent.recall(VEGAN, threshold=0.95)) == 2
    host.ok("PATCH", f"memories/{new['id']}/controls", {"paused": True})
    agent.remember(NOT_VEGAN, subject="tom")
    agent.remember(f"{NOT_VEGAN}!!", allowed_uses=["menus"])
    agent.remember("Is not vegan anymore", subject=None, scope="team:support")
    agent.remember("No longer vegan, eats meat", {"type": "web", "ref": "https://a.example"})
    context = agent.ask(VEGAN, limit=1, scopes=["team:support"])["context"]
    assert (context.count("<memory "), "I cook a lot" in context) == (1, True)


def test_it_works_with_another_embedder(agent, endpoint):
    endpoint.use()
    tell(agent, VEGAN, NOT_VEGAN)
    run_jobs()
    assert in_order(agent.ask(VEGAN, limit=1)["context"], NOT_VEGAN, VEGAN)


def test_things_that_all_hold_are_neither_retired_nor_disputed(agent, reviewer):
    tickets = [f"Has ticket {number} open" for number in range(101, 131)]
    module = ["Handles PDF uploads", "Located in src/parser.py"]
    texts = ["Mag Pizza", "Mag Sushi", *(f"parser module: {each}" for each in module), *tickets]
    tell(agent, *texts)
    reviewer.submit("/staff/learning")
    run_jobs()
    kept = [each["content"] for each in agent.list(status="active") if not each["conflicts"]]
    assert sorted(kept) == sorted(texts)
    assert agent.recall("ticket 107")[0] == "Has ticket 107 open"
