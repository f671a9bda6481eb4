"""No request depends on fresh statistics, or runs without end. Work is counted in rows read."""

import threading

import pytest
from django.db import connection

from memoryconsole.tenants import locks
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.setup import create_tenant
from tests.support import Agent, Visitor, as_owner, at_once, item

COUNT = 100
READ = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
          WHERE relnamespace = 'public'::regnamespace"""


def write_many(agent, subject, count=COUNT):
    items = [item(f"Collects set{n}x of stamps", subject=subject) for n in range(count)]
    assert len(agent.ok("POST", "memories/batch", {"items": items})["results"]) == count


def rows_read(tenant, call):
    with tenant_scope(tenant.id), connection.cursor() as cursor:
        cursor.execute(READ)
        [before] = cursor.fetchone()
        assert call() != []
        cursor.execute(READ)
        return cursor.fetchone()[0] - before


@pytest.mark.parametrize("sampled", ["when empty", "with another tenant alone", "when tiny"])
def test_work_stays_in_proportion_whatever_the_statistics_say(tenant, host, sampled):
    other = Agent(create_tenant("other"), "App")
    write_many(other, "tom", 3 if sampled == "when tiny" else 300)
    if sampled == "when empty":
        other.ok("DELETE", "memories", subject="tom")
    as_owner("ANALYZE")

    def work(subject):
        calls = {
            "write": lambda: write_many(host, subject),
            "write again": lambda: write_many(host, subject),
            "recall": lambda: host.recall("stamps", subject=subject),
            "list": lambda: host.list(subject=subject),
            "delete": lambda: host.ok("DELETE", "memories", subject=subject),
        }
        return {name: rows_read(tenant, call) for name, call in calls.items()}

    stale = work("mira")
    for subject in ("ann", "bob", "cy"):
        write_many(host, subject, 100)
    as_owner("ANALYZE")
    fresh = work("dan")
    # A plan that reads a table again for each row does a hundred times the work.
    assert all(0 < stale[name] < 10 * fresh[name] for name in stale), (stale, fresh)


def test_a_recall_reads_nothing_of_other_peoples_memories(tenant, host, embedder_down):
    write_many(host, "mira", 10)
    items = [item("Keeps bees", subject=f"person-{n}") for n in range(400)]
    host.ok("POST", "memories/batch", {"items": items})
    as_owner("VACUUM ANALYZE")
    assert 0 < rows_read(tenant, lambda: host.recall("stamps")) < len(items)


def test_a_statement_that_takes_too_long_gives_503_and_changes_nothing(
    tenant, host, mira, settings
):
    settings.STATEMENT_TIMEOUT = 0.5
    taken, answered = threading.Event(), threading.Event()

    def hold_the_lock():
        with tenant_scope(tenant.id):
            locks.take(external_ids=["mira"])
            taken.set()
            answered.wait(60)

    def write():
        assert taken.wait(60)
        browser = Visitor(raise_request_exception=False)
        browser.cookies = mira.cookies
        headers = {"Authorization": f"Bearer {host.token}"}
        api = browser.generic(
            "POST",
            "/api/v1/memories",
            '{"subject": "mira", "content": "Keeps bees", "source": {"type": "user"}}',
            "application/json",
            headers=headers,
        )
        page = browser.post("/me/add", {"content": "Keeps bees", "kind": "fact"})
        answered.set()
        return api, page

    api, page = at_once(hold_the_lock, write)[1]
    assert (api.status_code, api.json()["code"], api["Retry-After"]) == (503, "timeout", "5")
    assert (page.status_code, "took too long" in page.text) == (503, True)
    assert host.list() == []
