"""A procedure goes from idea to live through the pages alone."""

import pytest

from tests.console.forms import Browser, forms_on
from tests.desk import SHARED, revision_id

PROPOSAL = {"scope": "team:support", "title": "Delays", "when": "Late", "steps": "1. Rebook"}


def record(member, memory, number=1, hostile="yes"):
    cases = [("Usual", "representative", "yes"), ("Rude", "adversarial", hostile)]
    data = {"form-TOTAL_FORMS": 3, "form-INITIAL_FORMS": 0}
    for index, case in enumerate(cases):
        names = (f"form-{index}-{name}" for name in ("name", "type", "passed"))
        data |= dict(zip(names, case, strict=True))
    return member.post(f"/staff/versions/{revision_id(memory, number)}/evidence", data, follow=True)


def page_of(memory):
    return f"/staff/procedures/{memory['id']}"


def told(agent):
    return [text.splitlines()[-1] for text in agent.recall(scopes=["team:support"])]


@pytest.fixture
def proposed(agent, host, admin):
    admin.submit("/staff/procedures/new", **PROPOSAL)
    return agent.ok("GET", "memories", scope=SHARED["scope"])["results"][0]


@pytest.fixture
def live(proposed, reviewer):
    record(reviewer, proposed)
    reviewer.approve(proposed)
    return proposed


def test_a_member_records_the_evidence_by_hand(agent, admin, reviewer, proposed):
    assert "someone else must test it" in record(admin, proposed).text
    record(reviewer, proposed, hostile="no")
    reviewer.approve(proposed)
    assert told(agent) == []
    page = record(reviewer, proposed).text
    assert "by hand" in page.split("</header>")[1].split("Approval")[0].split("Version 1")[1]
    assert "Written by <bdi>admin@acme.example" in reviewer.approve(proposed)
    assert told(agent) == ["1. Rebook"]


def test_a_copy_of_a_live_procedure_is_not_called_proposed(admin, live):
    response = admin.post("/staff/procedures/new", PROPOSAL)
    assert (response.status_code, "Nothing was proposed" in response.text) == (400, True)


def test_leaving_an_agent_with_none_is_shown_and_confirmed(agent, host, reviewer, live):
    desk = Browser(reviewer)
    only = {"owner": reviewer.member.id, "percent": 100, "agents": host.key.agent_id}
    asking = desk.send(desk.form(page_of(live), "Save", **only))
    assert asking.context["changes"] == [
        ("App", [(1, 100)], [(1, 100)]),
        ("Coach", [(1, 100)], [(None, 100)]),
    ]
    assert told(agent) == ["1. Rebook"]
    form = forms_on(asking.text, f"{page_of(live)}/rollout")[-1]
    form.fields |= form.buttons["Confirm"]
    assert "What that changed" in desk.send(form).text
    assert (told(agent), told(host)) == ([], ["1. Rebook"])


def test_a_confirmation_holds_only_for_what_it_showed(agent, host, admin, reviewer, live):
    desk = Browser(reviewer)
    withdraw = desk.form(page_of(live), "Withdraw")
    withdraw.action = f"{page_of(live)}/roll-back"
    asking = desk.send(withdraw)
    admin.confirm(f"{page_of(live)}/rollout", version=1, owner=admin.member.id, percent=40)
    form = forms_on(asking.text, withdraw.action)[-1]
    form.fields |= form.buttons["Confirm"]
    assert "changed after you opened it" in desk.send(form).text
    assert "for 40% of people" in reviewer.page(page_of(live))


def test_a_new_version_starts_from_the_last_rollout_and_shows_its_shares(
    agent, host, reviewer, live
):
    pilot = {"owner": reviewer.member.id, "percent": 30, "agents": host.key.agent_id}
    reviewer.confirm(f"{page_of(live)}/rollout", version=1, **pilot)
    agent.edit(live, "Delays", procedure={"when": "Late", "steps": ["Refund"]})
    context = reviewer.get(page_of(live)).context
    [(*_rest, form)] = context["waiting"]
    assert (form["percent"].value(), form["agents"].value()) == (30, [host.key.agent_id])
    assert context["given"] == {"App": [(1, 30), (None, 70)], "Coach": [(None, 100)]}


def test_a_form_from_before_a_colleagues_pilot_does_not_end_it(admin, reviewer, live):
    desk = Browser(reviewer)
    stale = desk.form(page_of(live), "Save", owner=reviewer.member.id, percent=100)
    admin.confirm(f"{page_of(live)}/rollout", version=1, owner=admin.member.id, percent=10)
    page = desk.send(stale).text
    assert ("colleague has changed" in page, "for 10% of people" in page) == (True, True)
