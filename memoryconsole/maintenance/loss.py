"""Accepts the loss of part of the ledger."""

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger.models import Applied
from memoryconsole.maintenance.obstacles import Obstacle
from memoryconsole.privacy.models import Scrub
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant

CONSEQUENCE = (
    "Whatever was deleted, corrected, paused or revoked in a lost entry comes back in any copy "
    "restored from a backup older than that entry. If this database is such a copy, it may "
    "already have."
)


def accept_ledger_loss(lost: set[str]) -> None:
    # The trail first, so that an interruption cannot leave the loss accepted but unrecorded.
    for tenant in Tenant.objects.all():
        with tenant_scope(tenant.id):
            trail.record(Actor(tenant), Action.LEDGER_LOSS_ACCEPTED)
    forgotten = Applied.objects.filter(id__in=lost)
    if forgotten.filter(deleted=True).exists():
        # These rows are also what makes the nightly scrub due.
        Scrub.objects.create(obstacle=Obstacle.LEDGER_LOST)
    forgotten.delete()
