import pytest

from tests.desk import PASSING, SHARED, Desk, revision_id
from tests.support import Agent, as_owner


def told(agent, subject="mira"):
    return agent.recall(subject=subject, scopes=["team:support"])


@pytest.fixture
def vouch(host):
    def vouch(memory, number=1, cases=PASSING):
        return host.ok(
            "POST", f"memories/{memory['id']}/revisions/{number}/evidence", {"cases": cases}
        )

    return vouch


@pytest.fixture
def live(agent, reviewer, vouch):
    memory = agent.remember("Rebook first", kind="procedure", key="missed", **SHARED)
    vouch(memory)
    reviewer.approve(memory)
    return memory


def test_a_procedure_has_a_trigger_ordered_steps_and_checks(agent):
    parts = {"when": "A train is missed", "steps": ["Rebook", "Apologise"], "checks": ["Delay"]}
    memory = agent.remember("Missed trains", procedure=parts)
    assert (memory["kind"], memory["status"]) == ("procedure", "proposed")
    lines = [
        "Missed trains",
        "When: A train is missed",
        "1. Rebook",
        "2. Apologise",
        "Check: Delay",
    ]
    assert memory["content"].splitlines() == lines


def test_a_shared_procedure_needs_passing_evidence_of_both_kinds_from_another_key(
    agent, reviewer, vouch
):
    memory = agent.remember("Rebook first", kind="procedure", **SHARED)
    path = f"memories/{memory['id']}/revisions/1/evidence"
    assert agent.send("POST", path, {"cases": PASSING}).status_code == 403
    assert "own page" in reviewer.decide(memory, "release")
    for cases in (None, PASSING[:1], [PASSING[0], PASSING[1] | {"passed": False}]):
        assert not (cases and vouch(memory, 1, cases)["sufficient"])
        reviewer.approve(memory)
        assert told(agent) == []
    vouch(memory)
    assert "Owned by reviewer@" in reviewer.approve(memory)
    assert told(agent) == ["Rebook first"]


def test_evidence_and_approval_are_bound_to_one_version(agent, reviewer, vouch):
    memory = agent.remember("Rebook first", kind="procedure", **SHARED)
    vouch(memory)
    agent.edit(memory, "Charge first")
    assert "already been decided" in reviewer.approve(memory, 1)
    assert "needs passing" in reviewer.approve(memory, 2)
    assert told(agent) == []


def test_the_live_version_stays_while_its_successor_waits_and_rollback_restores_it(
    agent, reviewer, vouch, live
):
    successor = agent.write("Rebook and apologise", kind="procedure", key="missed", **SHARED).json()
    assert (successor["memory"]["id"], successor["memory"]["held_versions"]) == (live["id"], [2])
    assert told(agent) == ["Rebook first"]
    page = reviewer.submit(f"/staff/versions/{revision_id(live, 2)}/comment", text="Why <now>?")
    assert ("<ins>" in page, "Why &lt;now&gt;?" in page) == (True, True)

    vouch(live, 2)
    reviewer.approve(live, 2)
    recall = agent.ask(scopes=["team:support"])
    agent.ok("POST", "actions", {"recall": recall["id"], "name": "rebook", "outcome": "failure"})
    assert "0 succeeded, 1 failed" in reviewer.page(f"/staff/procedures/{live['id']}")

    path = f"/staff/procedures/{live['id']}/roll-back"
    reviewer.confirm(path, version=2)
    assert "no longer the live version" in reviewer.confirm(path, version=2)
    assert told(agent) == ["Rebook first"]
    reviewer.confirm(path, version=1)
    assert told(agent) == []


def test_a_rollout_reaches_chosen_agents_and_a_steady_share_of_people(
    agent, host, reviewer, vouch, live
):
    agent.edit(live, "Rebook and apologise")
    vouch(live, 2)
    reviewer.approve(live, 2, agents=[host.key.agent_id])
    assert (told(host), told(agent)) == (["Rebook and apologise"], ["Rebook first"])
    assert agent.ask(scopes=["team:support"])["results"][0]["version"] == 1

    def reached(percent):
        data = {"version": 2, "owner": reviewer.member.id, "percent": percent}
        reviewer.confirm(f"/staff/procedures/{live['id']}/rollout", **data)
        return {n for n in range(16) if told(agent, f"person {n}") != ["Rebook first"]}

    assert reached(0) == set()
    half = reached(50)
    assert 0 < len(half) < 16
    assert half <= reached(80)


def test_nobody_approves_their_own_version_unless_they_are_alone_and_say_so(
    tenant, agent, admin, vouch
):
    fields = {"scope": "team:support", "title": "Refunds", "when": "Asked", "steps": "Look\nPay"}
    admin.submit("/staff/procedures/new", **fields)
    [memory] = agent.ok("GET", "memories", scope="team:support")["results"]
    vouch(memory)
    assert "someone else must approve" in admin.approve(memory)

    admin.publish_policy({"self_approval": True})
    assert "Self-approval is on" in admin.page("/staff/procedures")
    second = Desk(tenant, "reviewer")
    assert "someone else must approve" in admin.approve(memory)
    as_owner("DELETE FROM tenants_member WHERE id = %s", second.member.id)
    admin.approve(memory)
    assert len(told(agent)) == 1


def test_a_procedure_expires_when_its_system_changes_version(tenant, agent, reviewer):
    def parts(version):
        return {
            "when": "Asked",
            "steps": ["Open the CRM"],
            "system": "crm",
            "system_version": version,
        }

    memory = agent.remember("Look up", procedure=parts("4"))
    reviewer.approve(memory)
    deploy = Agent(tenant, "Deploy", scopes=["environment:crm"])
    assert agent.send("POST", "systems", {"name": "crm", "version": "5"}).status_code == 403
    assert deploy.ok("POST", "systems", {"name": "crm", "version": "4"}) == {"expired": 0}
    assert len(agent.recall()) == 1
    assert deploy.ok("POST", "systems", {"name": "crm", "version": "5"}) == {"expired": 1}
    assert agent.recall() == []
    agent.edit(memory, "Look up", procedure=parts("5"))
    reviewer.approve(memory, 2)
    assert len(agent.recall()) == 1


def test_a_fact_cannot_displace_an_approved_procedure(agent, live):
    assert agent.write("Nothing to do", key="missed", **SHARED).json()["outcome"] == "conflict"
    assert "Rebook first" in told(agent)


@pytest.fixture
def propose(agent, vouch):
    def propose(text, number):
        memory = agent.remember(text, kind="procedure", key="missed", **SHARED)
        vouch(memory, number)
        return memory

    return propose


def test_undoing_a_pilot_returns_to_the_pilot_before(agent, host, reviewer, propose):
    for number, text in enumerate(("First", "Second"), 1):
        memory = propose(text, number)
        reviewer.approve(memory, number, agents=[host.key.agent_id])
    assert (told(host), told(agent)) == (["Second"], [])
    assert "Roll back to version 1" in reviewer.page(f"/staff/procedures/{memory['id']}")
    reviewer.confirm(f"/staff/procedures/{memory['id']}/roll-back", version=2)
    assert (told(host), told(agent)) == (["First"], [])


def test_a_pilot_for_one_agent_takes_nothing_from_another(
    tenant, agent, host, reviewer, live, propose
):
    third = Agent(tenant, "Third", scopes=["team:support"])
    for number, (text, to) in enumerate([("Second", host), ("Third", agent)], 2):
        reviewer.approve(propose(text, number), number, agents=[to.key.agent_id])
    assert [told(each) for each in (host, agent, third)] == [
        ["Second"],
        ["Third"],
        ["Rebook first"],
    ]


def texts_given(agent, memory, **address):
    """Which of the two versions' texts each route gives, to plain code and to a model."""
    path, user = f"memories/{memory['id']}", {"filters": {"user_id": "mira"}}
    search = {"query": "Rebook", "threshold": 0}
    requests = [
        ("GET", "memories", None, address),
        ("GET", path, None, {}),
        ("GET", f"{path}/revisions", None, {}),
        ("GET", f"/mem0/v1/{path}/", None, {}),
        ("GET", f"/mem0/v1/{path}/history/", None, {}),
    ]
    if "subject" in address:
        requests += [
            ("POST", "recall", address | search, {}),
            ("GET", "notices", None, address),
            ("POST", "/mem0/v3/memories/", user, {}),
            ("POST", "/mem0/v3/memories/search/", user | search, {}),
        ]
    else:
        requests += [("POST", "recall", {"scopes": [address["scope"]], **search}, {})]
    found = set()
    for method, route, body, query in requests:
        for headers in ({}, {"Memory-Caller": "model"}):
            answer = agent.send(method, route, body, headers=headers, **query).text
            # A history holds the earlier version too, so the newest counts.
            found.add(next((v for v in ("Rebook second", "Rebook first") if v in answer), None))
    return found


@pytest.mark.parametrize("address", [{"scope": "team:support"}, {"subject": "mira"}])
def test_every_route_gives_an_agent_the_version_of_its_rollout(
    tenant, agent, host, reviewer, vouch, address
):
    pilot, late = (Agent(tenant, name, scopes=["team:support"]) for name in ("Pilot", "Late"))
    fields = {"kind": "procedure", "key": "missed", "subject": None, **address}
    for number, (text, to) in enumerate([("first", agent), ("second", pilot)], 1):
        memory = agent.remember(f"Rebook {text}", **fields)
        vouch(memory, number)
        reviewer.approve(memory, number, agents=[to.key.agent_id])
    given = [texts_given(each, memory, **address) for each in (pilot, agent, late)]
    assert given == [{"Rebook second"}, {"Rebook first"}, {None}]
    assert (agent.read(memory)["version"], host.read(memory)["version"]) == (1, 2)

    answer = agent.remember("Rebook third", **fields)
    assert (answer["content"], answer["held_versions"]) == ("Rebook first", [3])
    assert "Rebook second" not in late.write("Rebook fourth", **fields).text
    assert texts_given(pilot, memory, **address) == {"Rebook second"}


def test_a_key_for_one_person_reads_the_version_that_it_recalls(tenant, reviewer, live, propose):
    reviewer.approve(propose("Second", 2), 2, percent=50)
    seen = set()
    for number in range(20):
        theirs = Agent(tenant, "Own", scopes=["team:support"], subject=f"p{number}")
        [text] = told(theirs, f"p{number}")
        assert theirs.read(live)["content"] == text
        assert theirs.ok("GET", f"/mem0/v1/memories/{live['id']}/")["memory"] == text
        seen.add(text)
    assert seen == {"Rebook first", "Second"}


def test_the_pages_mark_a_pilot(agent, reviewer, live, propose):
    paths = ["/staff/procedures", f"/staff/procedures/{live['id']}"]
    reviewer.approve(propose("Second", 2), 2, agents=[agent.key.agent_id], percent=30)
    index, detail = map(reviewer.page, paths)
    assert "In pilot" in index
    assert "Version 2 is in a pilot with Coach, for 30% of people." in detail
    assert "The others get version 1" in detail
    reviewer.submit(f"{paths[1]}/rollout", version=2, owner=reviewer.member.id, percent=100)
    assert not any("In pilot" in reviewer.page(path) for path in paths)


def test_proposals_under_one_key_are_versions_and_later_ones_wait_on(agent, reviewer, propose):
    [memory] = {propose(f"Way {number}", number)["id"]: None for number in range(1, 6)}
    memory = {"id": memory}
    reviewer.decide(memory, "reject", 1, reason="No.")
    assert (agent.read(memory)["status"], agent.read(memory)["content"]) == ("proposed", "Way 2")
    assert "earlier proposals are closed" in reviewer.approve(memory, 3)
    assert (told(agent), agent.read(memory)["held_versions"]) == (["Way 3"], [4, 5])
    reviewer.confirm(f"/staff/procedures/{memory['id']}/roll-back", version=3)
    assert (told(agent), agent.read(memory)["held_versions"]) == ([], [4, 5])
    reviewer.approve(memory, 5)
    assert told(agent) == ["Way 5"]
