"""Restriction (Article 18) and objection (Article 21). Each stops all learning and use."""

import uuid

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.tenants import erased_ids, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.models import Fence, Subject


@transaction.atomic
def set_restricted(actor: Actor, subject_id: uuid.UUID, *, on: bool) -> None:
    """Set or lift a restriction, which also keeps retention from deleting the subject's data."""
    actor.require_privacy()
    subject = scopes.lock_by_id(subject_id)
    subject.restricted_at = (subject.restricted_at or timezone.now()) if on else None
    subject.save(update_fields=["restricted_at"])
    entries.record(Change.RESTRICTED, subject=subject.id, on=on, lifts=not on)
    announce(actor, EventType.SUBJECT_RESTRICTED, subject=subject.id, on=on)
    trail.record(
        actor, Action.RESTRICTION_CHANGED, subject_id=subject.id, outcome="on" if on else "off"
    )


@transaction.atomic
def set_objected(actor: Actor, external_id: str, *, on: bool) -> bool:
    """Record or lift an objection, and return whether that changed anything.

    It goes by external id, since the person may be erased or not yet known.
    """
    actor.require_privacy()
    external_id = scopes.subject_for(actor, external_id)
    subject, fence = (
        Subject.objects.filter(external_id=external_id).first(),
        erased_ids.find(external_id),
    )
    if on == bool(subject.objected_at if subject else fence and fence.objected):
        return False
    record_objection(actor, subject.id if subject else None, erased_ids.digest(external_id), on=on)
    return True


def record_objection(actor: Actor, subject_id: uuid.UUID | None, digest: str, *, on: bool) -> None:
    apply_objection(subject_id, digest, on=on)
    entries.record(Change.OBJECTED, subject=subject_id, digest=digest, on=on, lifts=not on)
    if subject_id:
        announce(actor, EventType.SUBJECT_OBJECTED, subject=subject_id, on=on)
    trail.record(
        actor, Action.OBJECTION_CHANGED, subject_id=subject_id, outcome="on" if on else "off"
    )


def apply_objection(subject_id: uuid.UUID | None, digest: str, *, on: bool) -> None:
    subjects = Subject.objects.filter(id__in=[subject_id] if subject_id else [])
    known = subjects.update(objected_at=timezone.now() if on else None)
    # With the other ids of a person who was merged and then erased.
    named = Fence.objects.filter(digest=digest)
    theirs = Fence.objects.filter(Q(digest=digest) | Q(erasure_id__in=named.values("erasure_id")))
    if not theirs.update(objected=on) and on and not known:
        Fence.objects.create(digest=digest, objected=True, erased_at=timezone.now())
