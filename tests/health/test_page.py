import re
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryconsole.console.health.chart import written
from memoryconsole.health.figure import Unit
from memoryconsole.health.figures import FIGURES
from memoryconsole.privacy import erasure
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from tests.health.steps import PAGE, cards, links, look, measure
from tests.support import as_owner, item, pass_days, run_jobs, tidy


def go_back(interval):
    as_owner("UPDATE health_reading SET hour = hour - %s::interval", interval)


def charted(staff, name, span):
    page = staff.page(f"{PAGE}/{name}", span=span)
    table = re.findall(r"<td>(.*?)</td><td>(Yes|No)</td>", page)
    assert (page.count("<circle"), page.count("<rect")) == tuple(
        [red for _value, red in table].count(each) for each in ("No", "Yes")
    )
    return table


def test_housekeeping_measures_and_so_does_the_button(agent, reviewer):
    assert cards(reviewer)["stale"].state == "Not measured yet"
    assert "No figure is red" not in reviewer.page(PAGE)
    tidy()
    assert {card.state for card in cards(reviewer).values()} == {"Good", "Nothing to measure"}
    assert "No figure is red" in reviewer.page(PAGE)
    agent.remember("Keeps bees")
    assert cards(reviewer)["stale"].counts == {}
    assert "A worker has been asked" in reviewer.submit(PAGE)
    run_jobs()
    assert cards(reviewer)["stale"].counts == {"all": 1}


def test_old_figures_are_never_shown_as_all_clear(tenant, reviewer):
    pass_days(1)
    assert "have never been measured" in reviewer.page(PAGE)
    measure(tenant)
    assert "No figure is red" in reviewer.page(PAGE)
    pass_days(1)
    page = reviewer.page(PAGE)
    assert ("out of date" in page, "No figure is red" in page) == (True, False)


def test_the_page_reads_no_memories_and_no_trail(tenant, agent, reviewer, monkeypatch):
    monkeypatch.setattr("memoryconsole.reviews.inbox.counts", dict)  # the sidebar's
    agent.remember("Keeps bees")
    measure(tenant)
    with CaptureQueriesContext(connection) as queries:
        assert cards(reviewer)["provenance"].value == "100%"
    read = set(re.findall(r'(?:FROM|JOIN) "(\w+?)_', str([each["sql"] for each in queries])))
    assert "health" in read
    assert not read & {"memories", "audit", "recall", "threads", "privacy"}


def test_a_chart_keeps_the_worst_of_each_period_for_a_month(tenant, agent, reviewer):
    agent.remember("Keeps bees")
    measure(tenant)
    go_back("3 days")
    for review_at in ("now() - interval '1 day'", "NULL", "now() + interval '1 day'"):
        as_owner(f"UPDATE memories_memory SET review_at = {review_at}")
        measure(tenant)
    assert [cards(reviewer)[name].state for name in ("stale", "provenance")] == ["Good", "Good"]
    assert charted(reviewer, "stale", "week") == [("100%", "Yes"), ("0%", "No")]
    assert charted(reviewer, "provenance", "month") == [("0%", "Yes"), ("100%", "No")]
    assert "from 0% to 100%, and red in 1 period." in reviewer.page(PAGE)
    assert charted(reviewer, "stale", "day")[-1] == ("100%", "Yes")
    go_back("32 days")
    measure(tenant)
    assert as_owner("SELECT count(*) FROM health_reading") == [(len(FIGURES),)]


def test_a_figure_that_cannot_be_measured_is_red_and_the_rest_go_on(agent, reviewer, monkeypatch):
    def fail():
        connection.cursor().execute("SELECT 1 / 0")

    agent.remember("Keeps bees")
    monkeypatch.setitem(FIGURES, "writes", replace(FIGURES["writes"], rows=fail))
    assert look(reviewer, "writes").state == "Could not be measured"
    assert cards(reviewer)["stale"].state == "Good"
    assert "1 health figure is red" in reviewer.page(PAGE)


def test_rows_are_paged_and_a_wrong_address_is_not_found(agent, reviewer):
    items = [item(f"Keeps {n} bees", subject=f"s{n}") for n in range(27)]
    agent.ok("POST", "memories/batch", {"items": items})
    pages = [links(reviewer, "indexing", page=number) for number in (1, 2)]
    assert (len(pages[0]), len({*pages[0], *pages[1]})) == (25, 27)
    for path in ("nothing", "stale?part=lost", "stale?part=%00"):
        assert reviewer.get(f"{PAGE}/{path}").status_code == 404
    assert reviewer.page(PAGE, span="century")


def test_an_erased_tenant_is_not_measured_again(tenant):
    measure(tenant)
    assert as_owner("SELECT 1 FROM health_reading")
    with tenant_scope(tenant.id):
        erasure.start(Actor(tenant), erasure.Erasure(type="tenant"))
    run_jobs()
    measure(tenant)
    assert as_owner("SELECT state FROM privacy_erasure") == [("done",)]
    assert not as_owner("SELECT 1 FROM health_reading UNION SELECT 1 FROM health_wallcheck")


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0%"), (1e-6, "0.1%"), (0.99999, "99.9%"), (1, "100%")]
)
def test_a_share_is_never_rounded_to_all_or_none(value, text):
    assert written(value, Unit.RATIO) == text
