"""What comes back and in what order. Each test runs on a whole scope, and on a shortlist."""

import pytest

from memoryconsole.recall import scoring
from tests.support import as_owner, in_days, item, run_jobs

pytestmark = pytest.mark.usefixtures("size")


@pytest.fixture(params=["whole", "shortlisted"])
def size(request, monkeypatch):
    if request.param == "shortlisted":
        monkeypatch.setattr(scoring, "WHOLE", 2)
        monkeypatch.setattr(scoring, "TOO_COMMON", 0.9)
        monkeypatch.setattr(scoring, "DEPTH", 3)


def store(agent, *notes):
    items = [item(note) if isinstance(note, str) else note for note in notes]
    return [
        each["memory"] for each in agent.ok("POST", "memories/batch", {"items": items})["results"]
    ]


def test_nothing_comes_back_when_nothing_bears_on_the_query(agent):
    store(agent, "Does not eat meat or fish", "Works nights at the harbour", "Keeps bees")
    agent.say("t", ("user", "The hives are by the gate"), ("assistant", "Noted"), ("user", "Bye"))
    run_jobs()
    both = {"search": ["memories", "messages"]}
    assert len(agent.recall("Solve the quadratic equation", **both)) == 6
    assert agent.ask("Solve the quadratic equation", threshold=None, **both)["context"] == ""
    assert agent.recall("vegetarian diet", threshold=None)[0] == "Does not eat meat or fish"


def test_an_identifier_beats_its_near_misses(agent):
    store(agent, *(f"Ticket INC-{n} is about a refund" for n in (20913, 20931, 29031, 20932, 2093)))
    assert agent.recall("what about inc-20931?", limit=1) == ["Ticket INC-20931 is about a refund"]


def test_filters_come_before_the_ranking(agent):
    store(
        agent,
        *(f"Keeps bees in hive {n}" for n in range(12)),
        item("Likes a quiet road", kind="preference"),
        item("Has a gold account", "system"),
        item("Drove a van", observed_at="2020-06-01"),
        item("Owns a kite", metadata={"app": {"name": "shop", "v": 2}}),
    )
    for wanted, given in {
        "Likes a quiet road": {"kinds": ["preference"]},
        "Has a gold account": {"sources": ["system", "web"]},
        "Drove a van": {"since": "2020-06-01", "until": "2020-06-02"},
        "Owns a kite": {"metadata": {"app": {"name": "shop"}}},
    }.items():
        assert agent.recall("bees", **given) == agent.recall(None, **given) == [wanted]
    assert agent.recall("bees", since=in_days(1)) == []

    odd = 'a "b" \\ %s é'
    store(
        agent,
        *(item(f"Rents flat {n}", metadata={odd: v}) for n, v in enumerate([9, 10.5, "11", [11]])),
    )
    for metadata, wanted in [
        ({"app": {"name": "shop", "v": {"gt": -1, "lte": 2}}}, ["Owns a kite"]),
        ({"app": {"name": "web", "v": {"lte": 2}}}, []),
        ({"app": {"v": {"lt": 2}}}, []),
        ({odd: {"gte": 10, "lt": 1e22}}, ["Rents flat 1"]),
    ]:
        assert agent.recall(None, metadata=metadata) == wanted
    dated = {"subject": "mira", "metadata": {"day": {"gte": "2026-01-01"}}}
    assert "must be numbers" in agent.send("POST", "recall", dated).json()["detail"]


def test_paused_matches_take_no_place(agent, mira):
    crowd = store(agent, *(f"Keeps bees, hive {n}" for n in range(12)))
    store(agent, "Sells honey", *(f"Drives van {n}" for n in range(8)))
    mira.act("pause", *crowd)
    assert agent.recall("keeps bees", limit=1) == ["Sells honey"]


def test_repeats_are_left_out_and_paraphrases_make_room(agent):
    store(
        agent,
        "Loves hiking in the mountains at weekends",
        "Really loves hiking in the mountains at weekends!",
        "Loves to hike in the mountains at weekends",
        "At weekends loves hiking in the mountains",
        "Loves kayaking at weekends",
    )
    as_owner("UPDATE memories_memory SET matter = NULL")  # so that none is another's later word
    found = agent.recall("what does she love doing at weekends")
    assert (len(found), "Loves kayaking at weekends" in found[:2]) == (4, True)


@pytest.mark.parametrize(
    "change",
    [
        "importance = 0.1",
        "trust = 1",
        "confirmed_at = now() - interval '2 years'",
    ],
)
def test_importance_trust_and_recency_settle_a_tie(agent, change, embedder_down):
    one, two = (agent.remember(f"Has a locker in hall {e}", key=e) for e in ("north", "south"))
    agent.remember("Hi")
    first = agent.ask("locker", limit=1)["results"][0]["id"]
    as_owner("UPDATE memories_memory SET last_recalled_at = NULL")
    as_owner(f"UPDATE memories_memory SET {change} WHERE id = %s", first)
    assert {first, agent.ask("locker", limit=1)["results"][0]["id"]} == {one["id"], two["id"]}


def said(name, content, day, **fields):
    return {"role": "user", "name": name, "content": content, "at": f"2024-{day}T12:00Z", **fields}


def test_messages_are_found_by_neighbour_speaker_and_date(agent):
    agent.add(
        "a",
        said("Ana", "What did you end up calling the puppy?", "03-02"),
        said("Tom", "We went with Biscuit in the end.", "03-02"),
    )
    for n, (name, day) in enumerate([("Ana", "05-10"), ("Tom", "05-10"), ("Ana", "09-21")]):
        agent.add(f"t{n}", said(name, "I went to a concert", day, metadata={"n": n}))
    for n in range(6):
        agent.add(f"x{n}", said("Tom", f"My desk is number {n}", "01-01"))
    run_jobs()

    def first(query, **fields):
        return agent.ask(query, search=["messages"], **fields)["results"][0]["metadata"]["n"]

    assert "We went with Biscuit in the end." in agent.search("the puppy's name", limit=2)
    assert first("Which concert did Tom go to?") == 1
    assert first("the concert in September 2024") == 2
    assert first("Tom's concert", metadata={"n": 0}) == 0
    assert first("Tom's concert", metadata={"n": {"lt": 1}}) == 0
    assert first("Tom's concert", since="2024-06-01") == 2


def test_a_limit_on_a_memorys_use_covers_its_message(agent):
    agent.say("t", ("user", "My salary is 90k"), ("assistant", "Noted"), ("user", "Bye"))
    agent.remember("My salary is 90k", thread="t", prohibited_uses=["marketing"])
    found = ["My salary is 90k" in agent.search("salary", purpose=p) for p in ("help", "marketing")]
    assert found == [True, False]


def test_messages_do_not_crowd_out_the_memory_that_they_say_again(agent):
    store(agent, "Is planning a week in Portugal", "Keeps bees", "Drives a van")
    turns = ["We want to see Portugal", "Portugal is lovely in May", "Is Portugal dear?", "No"]
    agent.say("t", *zip(["user", "assistant"] * 2, turns, strict=True))
    run_jobs()
    found = agent.recall("trip to Portugal", search=["memories", "messages"], limit=3)
    assert "Is planning a week in Portugal" in found
    assert set(found) & set(turns)


def test_without_vectors_a_common_word_still_finds(agent, mira, embedder_down, monkeypatch):
    monkeypatch.setattr(scoring, "TOO_COMMON", 0.1)
    store(agent, *(item(f"Paid an invoice at shop {n}", metadata={"n": n}) for n in range(20)))
    mira.act("pause", agent.remember("Saw a zebra"))
    assert agent.recall("zebra invoice", threshold=None)[0].startswith("Paid an invoice")
    assert agent.recall("invoice", metadata={"n": 15}) == ["Paid an invoice at shop 15"]


def test_meaning_alone_finds_one_among_more_than_its_signs_put_forward(agent):
    things = [
        "invoice",
        "lamp",
        "ticket",
        "garden",
        "passport",
        "piano",
        "ladder",
        "carpet",
        "laptop",
        "bicycle",
    ]
    places = ["office", "attic", "garage", "kitchen"]
    others = [f"The {thing} is in the {place}" for thing in things for place in places]
    store(agent, *others[:20], "Does not eat meat or fish", *others[20:])
    assert agent.recall("vegetarian diet", limit=1) == ["Does not eat meat or fish"]
