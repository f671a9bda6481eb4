"""What is done every ten minutes. Each chore of each tenant is a job, and takes its turn."""

from django.utils import timezone

from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.ledger import recovery
from memoryconsole.tenants.models import Tenant
from memoryconsole.tenants.sessions import SessionStore


def start() -> None:
    """Queue each tenant's chores, except those that are still waiting."""
    recovery.catch_up()
    SessionStore.clear_expired()
    for tenant_id in Tenant.objects.values_list("id", flat=True):
        due = {"tenant_id": tenant_id, "kind": kinds.CHORE, "queue": kinds.QUEUES[kinds.CHORE]}
        jobs = [Job(object_id=id, retry_at=timezone.now(), **due) for id in queue.chores()]
        Job.objects.bulk_create(jobs, ignore_conflicts=True)


def run(job: Job) -> bool:
    # One that another version scheduled may be unknown here.
    if chore := queue.chores().get(job.target):
        chore()
    return False
