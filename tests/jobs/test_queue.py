from memoryconsole.jobs import queue
from memoryconsole.jobs.models import Job
from memoryconsole.tenants.isolation import current_tenant_id, tenant_scope
from memoryconsole.tenants.models import Agent
from tests.support import as_owner, at_once, columns_holding, declare, run_jobs, tidy


def enqueue(tenant, monkeypatch, handler):
    declare(monkeypatch, "test", handler)
    with tenant_scope(tenant.id):
        return queue.enqueue("test")


def test_a_job_delivered_many_times_runs_once_in_its_tenant(tenant, monkeypatch):
    runs = []
    job = enqueue(tenant, monkeypatch, lambda job: runs.append(current_tenant_id()))
    at_once(*[lambda: queue.run(tenant.id, job.id)] * 4)
    assert runs == [tenant.id]
    assert not Job.objects.exists()


def test_a_failed_step_is_undone_and_kept_for_later_without_its_message(tenant, monkeypatch):
    def fail(job):
        Agent.objects.create(name="zzhalf")
        raise ValueError("zzprivate")

    enqueue(tenant, monkeypatch, fail)
    run_jobs("ValueError")
    assert list(Job.objects.values_list("failures", "last_error")) == [(1, "ValueError")]
    assert columns_holding("zzhalf") == columns_holding("zzprivate") == set()


def test_tidying_deletes_only_what_has_expired(host):
    run_jobs()
    for name in "ab":
        host.ok("POST", "console-links", {"subject": name})
        host.write(name, headers={"Idempotency-Key": name})
        if name == "a":
            as_owner("UPDATE tenants_link SET expires_at = now()")
            as_owner("UPDATE api_idempotencyrecord SET created_at = now() - interval '25 hours'")
    tidy()
    for table in ("tenants_link", "api_idempotencyrecord"):
        assert as_owner(f"SELECT count(*) FROM {table}") == [(1,)]
