"""A tenant's storage limit. Writes go by the last measurement, and a job keeps that fresh."""

import uuid
from collections import Counter
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import F
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.catalogue.registry import Table, tables
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.lib import disk
from memoryconsole.lib.errors import Problem
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import Tenant

# A generous guess at what a write adds, with its search terms and vector. It decides only when to
# measure again, and never refuses anything.
BYTES_PER_ITEM, BYTES_PER_CHAR = 3_000, 15
QUIET = timedelta(seconds=2)

# By tenant, what this process has let in since it last asked for a measurement.
_added: Counter[uuid.UUID] = Counter()


class OverLimit(Problem):
    status = 507
    code = "storage_limit"


def require_room(tenant: Tenant, *, items: int = 1, chars: int = 0) -> None:
    """Raise unless the tenant may store more. Call before adding content, never before deleting."""
    if disk.full():
        raise disk.DiskFull(_("The server’s disk is full, so nothing was stored. Try again later."))
    if tenant.storage_limit is None:
        return
    if (room := tenant.storage_limit - tenant.storage_used) <= 0:
        raise OverLimit(
            _(
                "This organisation has reached its storage limit, so nothing was stored. Delete "
                "what is no longer needed, or ask for the limit to be raised."
            )
        )
    _added[tenant.id] += items * BYTES_PER_ITEM + chars * BYTES_PER_CHAR
    # A share of the room, because other processes are filling it too.
    if _added[tenant.id] > room // 4:
        del _added[tenant.id]
        queue.enqueue_once(kinds.MEASURE_STORAGE, tenant.id)


def measure() -> int:
    """Return the bytes in the tenant's memories and threads: what deleting them would give back."""
    ours = (each for each in tables.values() if each.name.startswith(("memories_", "threads_")))
    return sum(_bytes_in(each) for each in ours if each.content and (each.memory or each.thread))


def _bytes_in(table: Table) -> int:
    # By column, since the size of a whole row would fetch its long values.
    size = " + ".join(f'coalesce(pg_column_size("{each}"), 0)' for each in table.columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT sum({size}) FROM {table.name} WHERE tenant_id = %s", [current_tenant_id()]
        )
        return int(cursor.fetchone()[0] or 0)


def refresh() -> None:
    """Measure the tenant again, if it has a limit."""
    limited = Tenant.objects.filter(id=current_tenant_id(), storage_limit__isnull=False)
    if limited.exists():
        limited.update(storage_used=measure())


def run(job: Job) -> bool:
    refresh()
    return False


def after_deletion(**signal_arguments: Any) -> None:
    """Measure a tenant that is at its limit soon, so that it can write again."""
    tenant = Tenant.objects.filter(id=current_tenant_id(), fenced_at=None)
    if tenant.filter(storage_used__gte=F("storage_limit")).exists():
        queue.debounce(kinds.MEASURE_STORAGE, current_tenant_id(), QUIET)


@transaction.atomic
def set_limit(actor: Actor, limit: int | None) -> None:
    """Set the limit in bytes, or remove it. It holds from the next request."""
    used = 0 if limit is None else measure()
    Tenant.objects.filter(id=actor.tenant.id).update(storage_limit=limit, storage_used=used)
    actor.tenant.refresh_from_db()
    trail.record(actor, Action.TENANT_CHANGED, [actor.tenant], reasons=["storage_limit"])
