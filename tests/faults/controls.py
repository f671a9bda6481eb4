"""Breaks each promise behind the book's back, to show that the checks notice."""

from django.utils import timezone

from memoryconsole.jobs.kinds import Queue
from memoryconsole.jobs.models import Job
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant
from tests.faults import checks
from tests.faults.book import Promise, State
from tests.faults.load import TENANTS
from tests.support import as_owner

STUCK = "no.such.job"


def plant(stack, book, apis):
    """Yields each harm, the promise that it breaks, and what the complaint must say."""

    def entries(state, message=False):
        chosen = [e for e in book.entries.values() if e.state == state and e.place.subject]
        return (entry for entry in chosen if bool(entry.thread) == message)

    kept, said = entries(State.KEPT), entries(State.KEPT, message=True)
    entry = next(kept)
    apis[entry.place.tenant].send("DELETE", f"memories/{entry.id}")
    yield "a write lost", Promise.KEPT, entry.word

    entry = next(said)
    apis[entry.place.tenant].say(entry.text, entry.place, entry.thread)
    yield "a message stored twice", Promise.KEPT, entry.word

    entry = next(entries(State.CORRECTED))
    apis[entry.place.tenant].write(entry.text, entry.place)
    yield "corrected text in use again", Promise.GONE, entry.word

    entry, holder = next(entries(State.DELETED)), next(kept)
    as_owner("UPDATE memories_source SET ref = %s WHERE memory_id = %s", entry.text, holder.id)
    yield "deleted text left in a table", Promise.GONE, f"{entry.word} is in memories_source"

    entry = next(kept)
    other = next(slug for slug in TENANTS if slug != entry.place.tenant)
    apis[other].write(entry.text, entry.place)
    yield "text in another tenant", Promise.SCOPED, f"{entry.word} is in memories_revision"

    entry = next(kept)
    neighbour = next(
        e for e in kept if e.place.tenant == entry.place.tenant and e.place[1] != entry.place[1]
    )
    apis[entry.place.tenant].write(entry.text, neighbour.place)
    yield "text under another person", Promise.SCOPED, f"{entry.word} was given"

    entry = next(kept)
    with stack.children["web"].log.open("a") as log:
        log.write(entry.text)
    yield "text in a log", Promise.SCOPED, f"{entry.word} is in the log"

    entry = next(kept)
    stack.kill("scheduler")
    yield "a process gone", Promise.ANSWERED, "scheduler"

    with tenant_scope(Tenant.objects.first().id):
        now = timezone.now()
        tenant_id, default = Tenant.objects.first().id, Queue.DEFAULT
        Job.objects.create(tenant_id=tenant_id, kind=STUCK, queue=default, run_at=now, retry_at=now)
    yield "a job that cannot finish", Promise.WORKED, STUCK

    as_owner("DELETE FROM memories_embedding WHERE memory_id = %s", entry.id)
    yield "a vector never made", Promise.WORKED, entry.word


def run(stack, book, apis):
    """Returns, for each harm, whether it was noticed. The installation is spoilt afterwards."""
    planted = list(plant(stack, book, apis))
    checks.check_all(stack, book, apis, patience=0)
    return {
        harm: any(sign in each for each in book.broken[promise]) for harm, promise, sign in planted
    }
