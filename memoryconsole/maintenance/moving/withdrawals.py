"""What this installation's ledger has withdrawn since a file was written."""

import uuid
from collections.abc import Iterator
from typing import Any

from memoryconsole.ledger import entries, recovery
from memoryconsole.ledger.entries import Change
from memoryconsole.maintenance.moving.file import Manifest
from memoryconsole.maintenance.moving.loading import shifted
from memoryconsole.maintenance.obstacles import Obstacle
from memoryconsole.privacy.models import Erasure, Scrub
from memoryconsole.tenants import ids
from memoryconsole.tenants.models import Tenant

Details = dict[str, Any]


def _since(manifest: Manifest) -> Iterator[tuple[uuid.UUID, list[Details]]]:
    """Yield the later entries of the exported tenant, and of any other copy of it here."""
    exported = manifest["tenant_id"]
    since, began = entries.stamp(manifest["ledger_since"]), entries.stamp(manifest["exported_at"])
    for name in sorted(entries.names() - set(manifest["ledger_applied"])):
        if name >= since:
            tenant_id, changes = recovery.read(name)
            in_a_copy = ids.lasting(tenant_id) == ids.lasting(exported) and name >= began
            if tenant_id == exported or in_a_copy:
                yield tenant_id, changes


def _erases_tenant(details: Details) -> bool:
    started = details["change"] == Change.ERASURE_STARTED
    return bool(started and details["erasure"]["type"] == Erasure.Type.TENANT)


def tenant_was_erased(manifest: Manifest) -> bool:
    """Return whether the exported tenant itself, and not a copy, has since been erased."""
    return any(
        tenant_id == manifest["tenant_id"] and any(map(_erases_tenant, changes))
        for tenant_id, changes in _since(manifest)
    )


def replay(manifest: Manifest, tenant: Tenant) -> int:
    """Apply the later withdrawals to the new tenant, and return how many entries there were."""
    count, deleted = 0, False
    for tenant_id, changes in _since(manifest):
        wanted = [each for each in changes if not _erases_tenant(each)]
        count, deleted = count + bool(wanted), deleted or entries.deletes(wanted)
        recovery.replay_changes(
            tenant,
            shifted(wanted, ids.shift_between(tenant_id, tenant.id)),
            # What was allowed again in another copy may still be ruled out in this one.
            liftings=tenant_id == manifest["tenant_id"],
        )
    if deleted:
        Scrub.objects.create(obstacle=Obstacle.IMPORTED)
    return count
