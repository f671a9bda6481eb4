import html
import re

import pytest

from memoryconsole.recall.debugger import Cause
from tests.support import Agent, as_owner, columns_holding, in_days

PAGE = "/staff/recall"


def debug(staff, query="bees", **fields):
    response = staff.post(PAGE, {"subject": "mira", "query": query, **fields})
    assert response.status_code == 200, response.text
    came, _, left = html.unescape(response.text).partition("Left out</h2>")
    return came.partition("Came back")[2], left


def test_a_score_is_its_parts_and_trying_is_no_use(agent, reviewer):
    memory = agent.remember("Keeps <b>bees</b>")
    came, _left = debug(reviewer, "bees zzquery")
    assert (as_owner("SELECT 1 FROM recall_recall"), columns_holding("zzquery")) == ([], set())
    assert agent.read(memory)["last_recalled_at"] is None
    assert "Keeps &lt;b&gt;" in reviewer.post(PAGE, {"subject": "mira", "query": "bees"}).text

    parts = {name: float(value) for name, value in re.findall(r">(\w+) (0\.\d\d)</li>", came)}
    assert set(parts) == {"Keywords", "Meaning", "Importance", "Recency", "Theme", "Trust"}
    [result] = agent.ask("bees zzquery")["results"]
    assert f"<strong>{result['score']:.2f}</strong>" in came
    assert sum(parts.values()) == pytest.approx(result["score"], abs=0.03)


def test_each_cause_of_being_left_out_is_named(agent, mira, reviewer, admin):
    def why(memory, **fields):
        _came, left = debug(reviewer, look_for=memory["id"], **fields)
        return [cause for cause in Cause if str(cause.label) in left]

    bees, coach = agent.remember("Keeps bees"), {"agent": agent.key.agent_id}
    hives = agent.remember(
        "Has built three hives for her bees behind the long shed in the orchard",
        observed_at=in_days(-9),
    )
    assert why(bees) == []
    assert why(hives, limit=1) == [Cause.LIMIT]
    assert why(hives, token_budget=90) == [Cause.BUDGET]
    assert why(bees, query="Solve the quadratic equation") == [Cause.THRESHOLD]
    assert why(bees, kind="episode") == [Cause.FILTER]
    repeat = agent.remember("Really keeps bees!", importance=0, observed_at=in_days(-20))
    assert why(repeat) == [Cause.REPEAT]
    assert why(agent.remember("Bees swarm", scope="project:farm")) == [Cause.SCOPE]
    assert why(agent.remember("Bees sting", "inference")) == [Cause.STATUS]
    limited = agent.remember("Sells bees", allowed_uses=["support"])
    assert (why(limited), why(limited, purpose="support")) == ([Cause.PURPOSE], [])
    mira.switch("may_use", False, "Coach")
    assert (why(bees, **coach), why(bees)) == ([Cause.SWITCH], [])
    admin.submit(f"/staff/learning/agents/{agent.key.agent_id}", mode="off", percent=100)
    assert why(bees, **coach) == [Cause.AGENT]


def test_near_misses_are_shown_unasked_and_no_message_text_is(agent, mira, reviewer):
    mira.act("pause", agent.remember("Keeps bees"))
    agent.say("t", ("user", "Do zzsecret bees sting?"))
    came, left = debug(reviewer, search="memories messages")
    assert ("Keeps bees" in left, "Message 1 of “t”" in came, "zzsecret" in came) == (
        True,
        True,
        False,
    )


def test_a_scope_that_the_agent_lacks_is_said_on_the_form(agent, reviewer):
    asked = {"query": "x", "scopes": "team:sales", "agent": agent.key.agent_id}
    response = reviewer.post(PAGE, asked)
    assert (response.status_code, "not granted that scope" in response.text) == (400, True)


def test_a_memory_that_is_there_is_never_called_missing(tenant, agent, reviewer):
    agent.remember("Keeps bees")
    came, _left = debug(reviewer, look_for="Mira keeps bees.")
    assert "Close to what you expected" in came
    assert "What you expected" in debug(reviewer, look_for="keeps bees")[0]
    desk = Agent(tenant, "Desk", scopes=["team:support"])
    desk.remember("Refunds take five days", "system", subject=None, scope="team:support")
    _came, left = debug(reviewer, look_for="refunds")
    assert ("What you expected" in left, str(Cause.SCOPE.label) in left) == (True, True)
    asked = {"subject": "mira", "query": "bees", "look_for": "zzwasps"}
    assert "worded differently" in reviewer.post(PAGE, asked).text
