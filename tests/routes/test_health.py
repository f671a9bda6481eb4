import re

from memoryconsole.health.figures import FIGURES
from memoryconsole.tenants.models import Role
from memoryconsole.tenants.setup import create_tenant
from tests.routes.walk import EVERYTHING, assert_get_nothing, call
from tests.support import Agent, Staff, Visitor

SEARCHES = [("/staff/audit", "POST", {"person": "mira"})]
EXPORTS = [(f"/staff/audit/export.{type}", "GET", {}) for type in ("csv", "jsonl")]
API = [("audit/export", "GET", {})]
HEALTH = [
    ("/staff/health", "GET", {}),
    ("/staff/health", "POST", {}),
    *((f"/staff/health/{name}", "GET", {"part": "all"}) for name in FIGURES),
]
# It takes the operator's token, and is tested in health/test_metrics.py.
METRICS = [("/metrics", "GET", {})]
REQUESTS = SEARCHES + EXPORTS + API + HEALTH + METRICS


def test_the_trail_is_searched_and_exported_only_by_those_who_may_read_it(
    tenant, agent, host, mira, admin, officer, reviewer, victim
):
    def has_hers(caller, request):
        return victim["memory"].encode() in call(caller, request, victim).getvalue()

    other = create_tenant("other")
    stranger = Staff(other, *Role.values)
    assert_get_nothing([mira, reviewer, Visitor()], SEARCHES + EXPORTS, tenant, victim)
    assert [call(each, *SEARCHES, victim).status_code for each in (admin, stranger)] == [302, 400]
    for request in EXPORTS:
        assert [has_hers(each, request) for each in (admin, officer, stranger)] == [1, 1, 0]
    outsiders = [
        agent,
        Agent(other, "App", can=EVERYTHING),
        Agent(tenant, "App", can=EVERYTHING, subject="tom"),
    ]
    assert [has_hers(each, *API) for each in (host, *outsiders)] == [1, 0, 0, 0]


def test_health_is_for_staff_and_shows_them_ids_but_no_content(tenant, mira, reviewer, victim):
    stranger = Staff(create_tenant("other"), *Role.values)
    assert_get_nothing(
        [mira, Staff(tenant, subject="tom"), Visitor(), stranger], HEALTH, tenant, victim
    )
    pages = "".join(call(reviewer, request, victim).text for request in HEALTH)
    for name in ("memory", "erasure", "action", "case", "trial", "held"):
        assert victim[name][:8] in pages, name
    assert not [word for word in ("zz", "mira") if word in re.sub(r"[\w.-]{40,}", "", pages)]
