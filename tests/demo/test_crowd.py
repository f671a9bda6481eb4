from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from memoryconsole.demo import crowd, customers, sample
from memoryconsole.demo.writers import PLANNER, SUPPORT, agent, ago
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.memories import approval
from memoryconsole.memories.models import Memory, Revision
from memoryconsole.privacy.models import Request
from memoryconsole.recall.models import AgentAction, Recall, Result
from memoryconsole.server.embedded.home import Home
from memoryconsole.tenants import members
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Key, Subject
from memoryconsole.threads.models import Message
from tests.support import run_jobs


@pytest.fixture
def job(tenant):
    with tenant_scope(tenant.id):
        for role, (_name, email) in sample.STAFF.items():
            members.save_member(Actor(tenant), email, roles=[role])
        for name in (PLANNER, SUPPORT):
            agent(Actor(tenant), name)
        crowd.start()
    return Job.objects.get(kind=kinds.DEMO_CROWD)


@pytest.fixture
def demo_home(settings, tmp_path):
    settings.HOME = Home(tmp_path / "demo")


def test_the_crowd_arrives_a_step_at_a_time_with_weeks_of_history(
    tenant, job, demo_home, monkeypatch
):
    monkeypatch.setattr(customers, "NAMES", customers.NAMES[:21])
    queue.run(tenant.id, job.id)
    with tenant_scope(tenant.id):
        assert Subject.objects.get().name == customers.LONG_NAME
        assert approval.waiting().exists()
    run_jobs()
    with tenant_scope(tenant.id):
        assert sorted(Subject.objects.values_list("name", flat=True)) == sorted(customers.NAMES)
        for model in (Memory, Revision, Recall, AgentAction, Message):
            times = model.objects.values_list("created_at", flat=True)
            assert ago(crowd.DAYS + 1) < min(times) < ago(7), model
            assert max(times) < timezone.now(), model
        decided = Revision.objects.exclude(decided_by=None)
        assert decided.filter(decided_at__lt=ago(4)).count() == decided.count() > 0
        assert not approval.waiting().exclude(held_until__gt=F("created_at") + timedelta(days=29))
        assert Request.objects.get(state=Request.State.ANSWERED).closed_at < ago(30)
        learned = dict(Memory.objects.values_list("id", "created_at"))
        results = Result.objects.values_list("memory_id", "recall__created_at")
        assert {learned[id] <= at for id, at in results} == {True}


def test_no_crowd_is_added_outside_the_demo(tenant, job):
    run_jobs()
    with tenant_scope(tenant.id):
        assert not Subject.objects.exists()


def test_a_revoked_key_writes_no_more_of_the_crowd(tenant, job, demo_home):
    queue.run(tenant.id, job.id)
    with tenant_scope(tenant.id):
        Key.objects.update(revoked_at=timezone.now())
    run_jobs()
    with tenant_scope(tenant.id):
        assert Subject.objects.count() == 1
