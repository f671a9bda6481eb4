"""A batch takes short cuts, which must change nothing but the number of queries."""

import time

from django.db import OperationalError, connection, connections
from django.test.utils import CaptureQueriesContext

from memoryconsole.memories.rivals import COMPARED
from memoryconsole.search import embedder
from tests.support import as_owner, codes, in_days, item

BIRDS = ["heron", "owl", "wren", "crow", "swift", "finch", "gull", "robin", "kite", "lark"]


def batch(agent, items):
    return agent.ok("POST", "memories/batch", {"items": items})["results"]


def test_a_write_takes_as_many_queries_as_a_batch(agent):
    agent.remember("Keeps bees")
    with CaptureQueriesContext(connection) as one:
        assert agent.write("Drinks oolong", key="tea").status_code == 201
    assert len(one) == 22
    items = [item(f"Saw a {bird} on day {n}", key=f"{bird}{n}") for bird in BIRDS for n in (1, 2)]
    with CaptureQueriesContext(connection) as many:
        results = batch(agent, [item("Owns a kayak"), *items])
    assert len(many) == len(one)
    assert {(r["outcome"], r["memory"]["embedded"]) for r in results} == {("stored", True)}


def test_a_batch_does_what_single_writes_would(agent, host):
    def items(subject):
        before = [item("Lives in Dublin"), item("Works at Acme"), item("Tea", key="drink")]
        gone = agent.remember("Plays chess", subject=subject)
        host.ok("DELETE", f"memories/{gone['id']}", block="true")
        paused = agent.remember("Sails", subject=subject)
        host.ok("PATCH", f"memories/{paused['id']}/controls", {"paused": True})
        batch(agent, [each | {"subject": subject} for each in before])
        return [
            each | {"subject": subject}
            for each in (
                item("Moved to Lisbon"),
                item("Moved to Oslo"),
                item("Lives in Paris", observed_at=in_days(-30)),
                item("Coffee", key="drink"),
                item("Size 40", key="shoe"),
                item("Size 41", key="shoe"),
                item("Keeps bees"),
                item("keeps bees.", "system"),
                item("Lives in Rome", {"type": "web", "ref": "https://example.org"}),
                item("Plays chess"),
                item("Sails", scope="project:boat"),
                item("Had a cold drink", expires_at=in_days(-1)),
                item("Maybe rows", "inference"),
                item("Maybe rows", "inference"),
            )
        ]

    def stored(subject):
        return sorted(
            (m["content"], m["status"], len(m["sources"]), len(m["conflicts"]), m["embedded"])
            for m in agent.list(subject=subject)
        )

    singly = [agent.send("POST", "memories", each).json() for each in items("tom")]
    together = batch(agent, items("mira"))
    assert [(r["outcome"], codes(r)) for r in together] == [
        (r["outcome"], codes(r)) for r in singly
    ]
    outcomes = "stored superseded conflict duplicate proposed rejected"
    assert {result["outcome"] for result in together} == set(outcomes.split())
    assert stored("mira") == stored("tom")
    # The answer shows each as it stands at the end, just as a read does.
    listed = {memory["id"]: memory for memory in host.list()}
    answered = [result["memory"] for result in together if result["memory"]]
    assert answered == [listed[memory["id"]] for memory in answered]


def test_a_change_is_found_among_the_latest_of_many_in_its_slot(agent):
    batch(agent, [item(f"Lives in Town{chr(97 + n)}", key=f"home{n}") for n in range(COMPARED + 5)])
    results = batch(agent, [item("Moved to Oslo")])
    assert len(results[0]["memory"]["conflicts"] + results[0]["memory"]["supersedes"]) == COMPARED


def test_no_lock_waits_for_an_embedder_on_another_host(agent, monkeypatch):
    agent.remember("Keeps bees")
    embed, was_locked = embedder.embed, []

    def slowly(texts, **more):
        time.sleep(0.3)
        try:
            as_owner("SELECT 1 FROM tenants_subject FOR UPDATE NOWAIT")
            was_locked.append(False)
        except OperationalError:
            was_locked.append(True)
        connections.close_all()
        return embed(texts, **more)

    monkeypatch.setattr(embedder, "provider", lambda: "models.example")
    monkeypatch.setattr(embedder, "embed", slowly)
    assert agent.remember("Keeps hens")["embedded"]
    assert was_locked == [False]


def test_only_clean_text_that_is_to_be_used_is_embedded(agent, monkeypatch):
    embed, seen = embedder.embed, []
    monkeypatch.setattr(embedder, "embed", lambda texts, **k: seen.extend(texts) or embed(texts))
    secret = "hunter" + "2!x9"
    items = [item(f"Keeps bees; my password is {secret}"), item("Has asthma")]
    results = batch(agent, [*items, item("Maybe rows", "inference")])
    assert [result["outcome"] for result in results] == ["stored", "rejected", "proposed"]
    assert seen == ["Keeps bees; my password is [removed]"]


def test_a_restricted_persons_words_go_to_no_other_host(agent, monkeypatch):
    embed, seen = embedder.embed, []
    monkeypatch.setattr(embedder, "provider", lambda: "models.example")
    monkeypatch.setattr(embedder, "embed", lambda texts, **k: seen.extend(texts) or embed(texts))
    agent.remember("Keeps bees")
    as_owner("UPDATE tenants_subject SET restricted_at = now()")
    assert codes(agent.write("Keeps hens").json()) == ["learning_off"]
    assert seen == ["Keeps bees"]
