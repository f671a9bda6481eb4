import re

from tests.health.steps import measure
from tests.support import Agent, as_owner, pass_days


def waiting(member):
    return re.findall(r'row-title" href="[^"]+">(.+?)</a><strong>(\d+)', member.page("/staff"))


def test_each_role_sees_its_own_queues_while_they_hold_something(agent, reviewer, officer):
    assert "Nothing is waiting" in reviewer.page("/staff")
    held = agent.remember("Likes pop-ups", {"type": "web", "ref": "x"}, kind="preference")
    officer.take_in("access", "mira")
    assert waiting(reviewer) == [("Held writes", "1")]
    assert waiting(officer) == [("Privacy requests", "1")]
    reviewer.decide(held, "release")
    assert waiting(reviewer) == []


def test_it_names_red_figures_and_says_when_nothing_measures_them(tenant, agent, reviewer):
    agent.remember("Keeps bees")
    measure(tenant)
    assert "notice-error" not in reviewer.page("/staff")
    pass_days(181)
    measure(tenant)
    assert '<a href="/staff/health/stale">Stale facts</a>' in reviewer.page("/staff")
    as_owner("UPDATE health_reading SET taken_at = taken_at - interval '1 hour'")
    assert "Background work may have stopped" in reviewer.page("/staff")


def test_an_empty_tenant_is_led_through_the_first_steps(tenant, admin):
    def done():
        return [is_done for _label, is_done, _route in admin.get("/staff").context["steps"]]

    assert done() == [False] * 5
    agent = Agent(tenant, "Coach")
    agent.remember("Keeps bees")
    assert done() == [True, True, False, False, False]
    agent.recall()
    assert "First steps" not in admin.page("/staff")


def test_it_counts_what_was_learned_used_and_held_by_day(agent, reviewer):
    def totals():
        return [each.total for each in reviewer.get("/staff").context["trends"]]

    agent.remember("Keeps bees")
    reviewer.decide(agent.remember("Likes maps", "email", kind="preference"), "release")
    for _each in range(3):
        agent.recall()
    pass_days(29)
    assert totals() == [2, 3, 1]
    pass_days(1)
    assert totals() == [0, 0, 0]
