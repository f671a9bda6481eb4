"""Legal holds. While one lasts, what would be deleted is hidden and kept."""

import uuid
from datetime import date

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.jobs import kinds, queue
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import Invalid, one
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Hold, Role


def in_force() -> QuerySet[Hold]:
    return Hold.objects.filter(released_at=None).order_by("review_on")


def on_memories() -> QuerySet[Hold]:
    return in_force().filter(keeps_memories=True)


def on_threads() -> QuerySet[Hold]:
    return in_force().filter(keeps_threads=True)


@transaction.atomic
def place(actor: Actor, hold: Hold) -> Hold:
    actor.require_role(Role.PRIVACY_OFFICER)
    if not hold.keeps_memories and not hold.keeps_threads:
        raise Invalid(_("Choose the records that it covers."))
    scopes.lock_by_id(hold.subject_id)
    hold.save()
    _record(actor, hold, "placed")
    return hold


@transaction.atomic
def review(actor: Actor, hold_id: uuid.UUID, *, review_on: date) -> None:
    """Record that the hold is still needed, and when to look again."""
    hold = _lock(actor, hold_id)
    hold.review_on = review_on
    hold.save(update_fields=["review_on"])
    _record(actor, hold, "reviewed")


@transaction.atomic
def release(actor: Actor, hold_id: uuid.UUID) -> None:
    hold = _lock(actor, hold_id)
    end(hold)
    trail.record(actor, Action.HOLD_CHANGED, [hold], subject_id=hold.subject_id, outcome="released")


def end(hold: Hold) -> None:
    hold.released_at = timezone.now()
    hold.save(update_fields=["released_at"])
    entries.record(Change.HOLD_RELEASED, hold=hold.id, lifts=True)
    queue.enqueue(kinds.AFTER_HOLD, hold.subject_id)


def _lock(actor: Actor, hold_id: uuid.UUID) -> Hold:
    actor.require_role(Role.PRIVACY_OFFICER)
    hold = one(in_force(), id=hold_id)
    scopes.lock_by_id(hold.subject_id)
    return hold


def record_terms(hold: Hold) -> None:
    terms = ("ground", "keeps_memories", "keeps_threads", "review_on")
    details = {name: getattr(hold, name) for name in terms}
    entries.record(Change.HOLD_PLACED, hold=hold.id, subject=hold.subject_id, **details)


def _record(actor: Actor, hold: Hold, outcome: str) -> None:
    record_terms(hold)
    trail.record(actor, Action.HOLD_CHANGED, [hold], subject_id=hold.subject_id, outcome=outcome)
