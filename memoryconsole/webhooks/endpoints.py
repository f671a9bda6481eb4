"""What an admin does with endpoints."""

import uuid
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib import outbound
from memoryconsole.lib.errors import Invalid, NotFound, WrongState, one
from memoryconsole.tenants.actors import Actor, ActorType
from memoryconsole.tenants.models import Role, Tenant
from memoryconsole.webhooks import outbox, signatures
from memoryconsole.webhooks.models import Delivery, Endpoint

MOST = 10
OLD_SECRET_LASTS = timedelta(hours=24)
TEST = "endpoint.tested"


def visible_to(actor: Actor) -> QuerySet[Endpoint]:
    if actor.type != ActorType.SYSTEM:
        actor.require_role(Role.ADMIN)
    return Endpoint.objects.order_by("name", "created_at")


@transaction.atomic
def add(
    actor: Actor, *, name: str, url: str, topics: Sequence[str], enabled: bool = True
) -> tuple[Endpoint, str]:
    """Add an endpoint, and return it with its secret, which is never shown again."""
    others = visible_to(actor)
    if enabled:
        _check(url)
    # This also locks the tenant's row, so that endpoints come and go in turn.
    _mark(actor.tenant, has_webhooks=True)
    if others.count() >= MOST:
        raise WrongState(_("The limit is %(most)s endpoints. Remove one first.") % {"most": MOST})
    endpoint = Endpoint(name=name, url=url, topics=list(topics), enabled=enabled)
    secret = signatures.renew(endpoint)
    endpoint.save()
    _audit(actor, endpoint, "added")
    return endpoint, secret


@transaction.atomic
def change(actor: Actor, id: uuid.UUID, *, name: str, url: str, topics: Sequence[str]) -> None:
    endpoint = _lock(actor, id)
    if url != endpoint.url:
        _check(url)
        _lift_pause(endpoint)  # it was the old address that asked
    endpoint.name, endpoint.url, endpoint.topics = name, url, list(topics)
    endpoint.save()
    _audit(actor, endpoint, "changed")


@transaction.atomic
def set_enabled(actor: Actor, id: uuid.UUID, *, on: bool) -> None:
    endpoint = _lock(actor, id)
    if on:
        _check(endpoint.url)
    switch(actor, endpoint, on=on)


def switch(actor: Actor, endpoint: Endpoint, *, on: bool) -> None:
    """Enable or disable an endpoint. The caller holds its lock."""
    if endpoint.enabled != on:
        endpoint.enabled = on
        endpoint.save(update_fields=["enabled"])
        _audit(actor, endpoint, "enabled" if on else "disabled")
        outbox.wake(endpoint)


@transaction.atomic
def rotate(actor: Actor, id: uuid.UUID) -> str:
    """Make and return a new secret. The old one signs beside it for a day."""
    endpoint = _lock(actor, id)
    endpoint.old_secret, readable = endpoint.secret, signatures.is_readable(endpoint.secret)
    endpoint.old_secret_until = timezone.now() + OLD_SECRET_LASTS if readable else None
    secret = signatures.renew(endpoint)
    endpoint.save()
    _audit(actor, endpoint, "rotated")
    return secret


@transaction.atomic
def remove(actor: Actor, id: uuid.UUID) -> None:
    """Delete an endpoint and its log. Its confirmations stay on each erasure's record."""
    endpoint = _lock(actor, id)
    _mark(actor.tenant, has_webhooks=True)  # for the lock
    entries.record(Change.ENDPOINT_REMOVED, endpoint=endpoint.id)
    _audit(actor, endpoint, "removed")
    endpoint.delete()
    _mark(actor.tenant, has_webhooks=Endpoint.objects.exists())


@transaction.atomic
def send_test(actor: Actor, id: uuid.UUID) -> Delivery:
    endpoint = _lock_enabled(actor, id)
    _audit(actor, endpoint, "tested")
    outbox.wake(endpoint)
    return Delivery.objects.create(endpoint=endpoint, type=TEST, data={"endpoint": endpoint.id})


@transaction.atomic
def resend(actor: Actor, id: uuid.UUID, delivery_id: uuid.UUID | None = None) -> int:
    """Send one delivery again, or else all that have not arrived, and return how many.

    It lifts a pause that the endpoint asked for.
    """
    endpoint = _lock_enabled(actor, id)
    chosen = endpoint.deliveries.all()
    if delivery_id:
        chosen = chosen.filter(id=delivery_id)
    else:
        chosen = chosen.exclude(state=Delivery.State.DELIVERED)
    count = chosen.update(state=Delivery.State.WAITING, failures=0, due_at=timezone.now())
    if delivery_id and not count:
        raise NotFound
    _audit(actor, endpoint, "resent")
    _lift_pause(endpoint)
    return count


def _lift_pause(endpoint: Endpoint) -> None:
    endpoint.paused_until = None
    endpoint.save(update_fields=["paused_until"])
    outbox.wake(endpoint)


def _lock(actor: Actor, id: uuid.UUID) -> Endpoint:
    return one(visible_to(actor).select_for_update(no_key=True), id=id)


def _lock_enabled(actor: Actor, id: uuid.UUID) -> Endpoint:
    if not (endpoint := _lock(actor, id)).enabled:
        raise WrongState(_("This endpoint is disabled. Enable it first."))
    return endpoint


def _check(url: str) -> None:
    """Refuse an unreachable URL now. Each call checks again, since an address can change."""
    try:
        outbound.check_url(url)
    except outbound.Unreachable as refusal:
        raise Invalid(str(refusal), field="url") from None


def _mark(tenant: Tenant, *, has_webhooks: bool) -> None:
    tenant.has_webhooks = has_webhooks
    tenant.save(update_fields=["has_webhooks"])


def _audit(actor: Actor, endpoint: Endpoint, outcome: str) -> None:
    trail.record(actor, Action.ENDPOINT_CHANGED, [endpoint], outcome=outcome)
