"""Which endpoints have confirmed an erasure. This is beside the receipt, and never changes it."""

import uuid
from collections.abc import Collection

from django.utils import timezone

from memoryconsole.privacy.models import Erasure
from memoryconsole.webhooks.models import Confirmation, Delivery, Endpoint


def confirm(endpoint: Endpoint, erasure_ids: Collection[uuid.UUID]) -> None:
    """Confirm those of which the endpoint has now accepted every part."""
    parts = endpoint.deliveries.filter(confirms__in=erasure_ids)
    unaccepted = parts.exclude(state=Delivery.State.DELIVERED).values("confirms")
    awaited = Confirmation.objects.filter(endpoint_id=endpoint.id, confirmed_at=None)
    awaited.filter(erasure__in=erasure_ids).exclude(erasure__in=unaccepted).update(
        confirmed_at=timezone.now()
    )


def of(erasure: Erasure) -> list[Confirmation]:
    """Return one for each endpoint that followed erasures when this one started."""
    return sorted(erasure.confirmations.all(), key=lambda each: each.name)
