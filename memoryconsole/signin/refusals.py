"""Records failed sign-ins. Anyone can cause one, so only so many reach the audit trail."""

import uuid
from datetime import timedelta

from django.db.models.functions import Now

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action, Event
from memoryconsole.tenants import members
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant, User

# For each cause and member, so that a flood of one kind hides no other.
MOST_A_DAY = 10


def record(tenant: Tenant, cause: str, member_id: uuid.UUID | None = None) -> None:
    """Record a refusal. The member is its object and not its actor: it may have been anyone."""
    with tenant_scope(tenant.id):
        # One who was refused while joining is no member.
        about = list(
            members.of_tenant(tenant).filter(id__in=[member_id]).values_list("id", flat=True)
        )
        earlier = Event.objects.filter(
            action=Action.SIGN_IN_REFUSED,
            created_at__gt=Now() - timedelta(days=1),
            outcome=cause,
            object_ids=about,
        ).count()
        if earlier < MOST_A_DAY:
            reasons = ["daily_limit_reached"] if earlier + 1 == MOST_A_DAY else []
            trail.record(
                Actor(tenant), Action.SIGN_IN_REFUSED, about, outcome=cause, reasons=reasons
            )


def record_for_login(email: str, cause: str) -> None:
    """Record a refusal in each tenant of the login with this email, if there is one."""
    for user in User.objects.filter(email=email):
        for member in members.of_login(user):
            record(member.tenant, cause, member.id)
