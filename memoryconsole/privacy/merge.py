"""Two subjects that are one person become one subject. Both ids go on working."""

import uuid
from typing import Any

from django.db import models, transaction
from django.db.models import Count
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.catalogue.registry import tables
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, WrongState
from memoryconsole.memories import transitions, visibility
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import Form, Memory, Mention, Status
from memoryconsole.privacy import revocation
from memoryconsole.privacy.models import Erasure, Export, Request
from memoryconsole.tenants import erased_ids, holds, locks, names, scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.models import FormerId, Member, Scope, Session, Subject, Tenant


@transaction.atomic
def merge(actor: Actor, *, keep: uuid.UUID, other: uuid.UUID) -> Subject:
    """Merge `other` into `keep`, for good. Where their choices differ, the more private wins."""
    actor.require_privacy()
    if keep == other:
        raise Invalid(_("Choose two different people."))
    locks.take(ids=[keep, other])
    kept, gone = scopes.lock_by_id(keep), scopes.lock_by_id(other)
    if kept.fenced_at or gone.fenced_at:
        raise WrongState(_("One of them is being erased."))
    if Member.objects.filter(subject__in=[kept, gone]).count() > 1:
        raise WrongState(_("Each has a login of their own, so they cannot be merged."))
    documents = Memory.objects.filter(scope__subject__in=[kept, gone], form=Form.DOCUMENT)
    if documents.values("scope__name", "path").annotate(n=Count("id")).filter(n__gt=1).exists():
        raise WrongState(_("Both have a document at the same path. Delete one of those first."))
    digests = {
        "keep": erased_ids.digest(kept.external_id),
        "other": erased_ids.digest(gone.external_id),
    }
    entries.record(Change.MERGED, keep=keep, other=other, digests=digests)
    # Whoever has a link was checked against one of the two, and the next build holds both.
    revocation.revoke_all(actor, Export.objects.filter(subject__in=[kept, gone]))
    combine(actor, kept, gone)
    _record_choices(actor, kept)
    return kept


def _record_choices(actor: Actor, subject: Subject) -> None:
    """Record and announce the holds and choices that now apply to both ids.

    A backup may hold only one of the two, and so have missed what was decided for the other.
    """
    for hold in holds.in_force().filter(subject=subject):
        holds.record_terms(hold)
    if subject.restricted_at:
        entries.record(Change.RESTRICTED, subject=subject.id, on=True)
        announce(actor, EventType.SUBJECT_RESTRICTED, subject=subject.id, on=True)
    if subject.objected_at:
        digest = erased_ids.digest(subject.external_id)
        entries.record(Change.OBJECTED, subject=subject.id, digest=digest, on=True)
        announce(actor, EventType.SUBJECT_OBJECTED, subject=subject.id, on=True)
    for row in (subject, *subject.switches.all()):
        for switch in (each for each in subjects.SWITCHES if not getattr(row, each, True)):
            off: dict[str, Any] = {"subject": subject.id, "switch": switch, "on": False}
            entries.record(Change.SWITCHED, agent=getattr(row, "agent_id", None), **off)
            if row is subject:
                announce(actor, EventType.SUBJECT_SWITCHED, **off)


def combine(actor: Actor, kept: Subject, gone: Subject) -> None:
    _combine_details(kept, gone)
    _settle_duplicates(kept, gone)
    _move(gone, kept)
    for model in (Request, Erasure, Session):
        model._default_manager.filter(subject_id=gone.id).update(subject_id=kept.id)
    Subject.objects.filter(id=gone.id).delete()
    FormerId.objects.create(subject=kept, external_id=gone.external_id)
    Tenant.objects.filter(id=actor.tenant.id).update(has_merged=True)
    actor.tenant.has_merged = True
    names.index(kept)

    current = (
        visibility.unexpired().filter(scope__subject=kept, state=Status.ACTIVE).exclude(key="")
    )
    for twice in current.values("scope", "key").annotate(n=Count("id")).filter(n__gt=1):
        rivals = current.filter(scope=twice["scope"], key=twice["key"])
        transitions.settle(actor, rivals.latest("confirmed_at"))
    # Each export so far holds only half of the person.
    forget.deleted.send(None, subject_ids={kept.id})
    trail.record(actor, Action.SUBJECTS_MERGED, [kept, gone.id], subject_id=kept.id)


def _combine_details(kept: Subject, gone: Subject) -> None:
    kept.name = kept.name or gone.name
    kept.aliases = sorted({*kept.aliases, *gone.aliases, gone.name} - {kept.name, ""})
    kept.emails = list(dict.fromkeys([*kept.emails, *gone.emails]))
    kept.merged_ids = [*kept.merged_ids, *gone.all_ids]
    kept.in_preview &= gone.in_preview
    kept.third_party &= gone.third_party
    kept.may_learn &= gone.may_learn
    kept.may_use &= gone.may_use
    kept.may_search &= gone.may_search
    for name in ("restricted_at", "objected_at", "erased_at"):
        times = filter(None, [getattr(kept, name), getattr(gone, name)])
        setattr(kept, name, max(times, default=None))
    # An opt-in is the person's under either id, and their latest word on a topic stands.
    said = sorted([*kept.consents.all(), *gone.consents.all()], key=lambda each: each.created_at)
    kept.topics = sorted(t for t, given in {c.topic: c.given for c in said}.items() if given)
    kept.save()


def _settle_duplicates(kept: Subject, gone: Subject) -> None:
    """Combine the rows that both subjects have and that one subject can have only once."""
    for scope in gone.scopes.all():
        if twin := Scope.objects.filter(subject=kept, name=scope.name).first():
            _move(scope, twin)
            scope.delete()
    for switch in gone.switches.all():
        if own := kept.switches.filter(agent=switch.agent_id).first():
            own.may_learn &= switch.may_learn
            own.may_use &= switch.may_use
            own.save()
            switch.delete()
    for thread in gone.threads.filter(external_id__in=kept.threads.values("external_id")):
        thread.external_id = f"{thread.external_id[: limits.NAME_CHARS - 9]}~{thread.id.hex[:8]}"
        thread.save(update_fields=["external_id"])
    both = Mention.objects.filter(subject__in=[kept, gone])
    both.filter(memory__scope__subject__in=[kept, gone]).delete()
    both.filter(memory__in=both.filter(declared=True).values("memory")).update(declared=True)
    gone.mentions.filter(memory__in=kept.mentions.values("memory")).delete()


def _move(old: models.Model, new: models.Model) -> None:
    for table in tables.values():
        for field in table.model._meta.concrete_fields:
            if field.related_model is type(old):
                table.rows(**{field.name: old}).update(**{field.name: new})
