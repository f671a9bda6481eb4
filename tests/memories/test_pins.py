import json

import pytest

from memoryconsole.memories import transitions
from memoryconsole.memories.models import Memory
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from tests.privacy.desk import export
from tests.support import as_owner, codes, in_days, item

WEB = {"type": "web", "ref": "https://example.org/mira"}


def control(key, memory, **changes):
    return key.send("PATCH", f"memories/{memory['id']}/controls", changes)


def pinned(agent):
    return [each["content"] for each in agent.list(status="active") if each["pinned"]]


def audited():
    sql = "SELECT action FROM audit_event WHERE action LIKE '%pinned' ORDER BY created_at"
    return [action for (action,) in as_owner(sql)]


def test_the_person_pins_and_unpins_and_is_told_what_changed(agent, mira):
    bees, boat = agent.remember("Keeps bees"), agent.remember("Owns a boat")
    assert "Pinned" not in mira.page("/me")
    assert "Pinned 1 memory." in mira.act("pin", bees)
    assert "Pinned 1 memory." in mira.act("pin", bees, boat)
    assert "Nothing needed changing." in mira.act("pin", bees)
    assert mira.page("/me").count(">Pinned<") == 2

    assert "This is pinned" in mira.page(f"/me/memories/{bees['id']}")
    mira.act("pause", bees)
    assert "This is pinned" not in mira.page(f"/me/memories/{bees['id']}")
    assert "Unpinned 2 memories." in mira.act("unpin", bees, boat)
    assert not agent.read(boat)["pinned"]
    assert audited() == ["memory.pinned", "memory.pinned", "memory.unpinned"]


def test_what_is_not_in_use_cannot_be_pinned(agent, host, mira):
    bees, guess = agent.remember("Keeps bees"), agent.remember("Is shy", "inference")
    assert "None was." in mira.act("pin", bees, guess)
    assert (
        control(host, agent.remember("Rows", expires_at=in_days(-1)), pinned=True).status_code
        == 409
    )
    assert not any(each["pinned"] for each in agent.list())


def test_a_write_pins_a_new_memory_or_the_one_that_it_repeats(agent):
    assert agent.remember("Keeps bees", pinned=True)["pinned"]
    assert agent.remember("Keeps bees", pinned=False)["pinned"]
    items = [item("Owns a boat"), item("Owns a boat", pinned=True), item("Owns a boat")]
    results = agent.ok("POST", "memories/batch", {"items": items})["results"]
    assert [each["outcome"] for each in results] == ["stored", "duplicate", "duplicate"]
    assert sorted(pinned(agent)) == ["Keeps bees", "Owns a boat"]


@pytest.mark.parametrize(
    "how",
    [
        {"source": WEB},
        {"source": "inference"},
        {"kind": "procedure"},
        {"headers": {"Memory-Caller": "model"}},
    ],
)
def test_a_write_that_is_held_untrusted_or_a_models_pins_nothing(agent, how):
    agent.remember("Keeps bees")
    for text in ("Keeps bees", "Owns a boat"):
        answer = agent.write(text, pinned=True, **how).json()
        assert "not_pinned" in codes(answer)
        assert answer["memory"]["pinned"] is False


def test_only_the_host_uses_the_control(agent, host):
    bees = agent.remember("Keeps bees")
    assert control(agent, bees, pinned=True).status_code == 403
    path, by_model = f"memories/{bees['id']}/controls", {"Memory-Caller": "model"}
    assert host.send("PATCH", path, {"pinned": True}, headers=by_model).status_code == 403
    assert control(host, bees, pinned=True).json()["pinned"]
    assert not control(host, bees, pinned=False).json()["pinned"]


def test_a_pin_follows_the_fact_in_whatever_order_its_values_arrive(agent):
    agent.remember("Lives in Cork", key="home", pinned=True)
    agent.edit(agent.remember("Lives in Ghent", key="home"), "Lives in Graz")
    agent.remember("Drives a van", key="car")
    agent.remember("Drives a Fiat", key="car", pinned=True, observed_at=in_days(-9))
    assert sorted(pinned(agent)) == ["Drives a van", "Lives in Graz"]


def test_the_keeper_of_a_merge_takes_the_pin(agent, tenant):
    keeper, other = agent.remember("Keeps bees"), agent.remember("Owns a boat", pinned=True)
    with tenant_scope(tenant.id):
        pair = [Memory.objects.get(id=each["id"]) for each in (keeper, other)]
        assert transitions.merge(Actor(tenant), *pair)
    assert pinned(agent) == ["Keeps bees"]


def test_untrusted_text_does_not_take_over_a_pin(agent, mira):
    shop, club = (
        agent.remember("The shop opens at 9", WEB, key="shop"),
        agent.remember("The club is in Cork", WEB),
    )
    mira.act("pin", shop, club)
    assert len(pinned(agent)) == 2
    assert agent.write("The shop opens at 10", WEB, key="shop").json()["outcome"] == "superseded"
    assert agent.edit(club, "The club is in Graz", WEB).json()["memory"]["version"] == 2
    assert pinned(agent) == []


def test_the_export_says_what_is_pinned(host):
    host.remember("Keeps bees", pinned=True)
    host.remember("Owns a boat")
    files = export(host)
    assert [row["pinned"] for row in json.loads(files["memories.json"])] == [True, False]
    assert files["report.html"].count("· Pinned") == 1
