"""Previews and starts an erasure. Starting hides the data, and `purge` then deletes it."""

import uuid
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass
from itertools import chain

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.jobs import kinds, queue
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import Forbidden, Invalid, NotFound, WrongState, one
from memoryconsole.memories import about, queries, transitions, visibility
from memoryconsole.memories.delete import forget, tombstones
from memoryconsole.memories.models import Lineage, Memory, Source
from memoryconsole.privacy import recipients, timeline, verification
from memoryconsole.privacy.models import Erasure, Export, Request, Step, Target
from memoryconsole.privacy.reach import Reach, sources_chosen_by
from memoryconsole.tenants import erased_ids, holds, locks, restrictions, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.models import Fence, Hold, Member, Role, Subject, Tenant
from memoryconsole.threads import forget as threads
from memoryconsole.threads.models import Message, Thread

Type = Erasure.Type
Ids = Collection[uuid.UUID]
# What the ledger holds of an erasure.
RECORDED = ("id", "type", "request_id", "subject_id", "object_id", "objected", "created_at")
REQUEST_RECORDED = ("channel", "identity", "regime", "received_on")
# Where a page stops counting.
MOST_SHOWN = 10_000


@dataclass(frozen=True)
class Preview:
    # Rows by store.
    stores: dict[str, int]
    # For a subject: other people's and shared memories that go too.
    elsewhere: int
    holds: list[Hold]
    waits_for_access: bool


def subject_id_of(actor: Actor, external_id: str) -> uuid.UUID | None:
    """Return the internal id of a subject, who may already have been erased."""
    actor.require_privacy()
    external_id = scopes.subject_for(actor, external_id)
    subjects = Subject.objects.filter(external_id=external_id).values_list("id", flat=True)
    earlier = Fence.objects.filter(digest=erased_ids.digest(external_id)).values("erasure_id")
    gone = Erasure.objects.filter(id__in=earlier).values_list("subject_id", flat=True)
    return subjects.first() or gone.first()


def of_subject(actor: Actor, external_id: str, *, objected: bool = False) -> Erasure:
    """Return an unsaved erasure of a subject."""
    if (subject_id := subject_id_of(actor, external_id)) is None:
        raise NotFound(_("There is no such subject."), field="subject")
    return Erasure(type=Type.SUBJECT, subject_id=subject_id, objected=objected)


def requests_for(erasure: Erasure) -> QuerySet[Request]:
    """Return the requests that it answers. Someone who only claims to be them learns nothing."""
    asked = Request.objects.filter(subject_id=erasure.subject_id, right=Request.Right.ERASURE)
    lapsed = [Request.State.REFUSED, Request.State.WITHDRAWN]
    asked = asked.exclude(identity="").exclude(state__in=lapsed).order_by("created_at")
    return asked if erasure.type == Type.SUBJECT else asked.none()


def of_memory(actor: Actor, memory_id: uuid.UUID) -> Erasure:
    actor.require_privacy()
    memory = one(visibility.within_reach(actor), id=memory_id)
    return Erasure(type=Type.MEMORY, subject_id=memory.scope.subject_id, object_id=memory.id)


def of_thread(thread: Thread) -> Erasure:
    return Erasure(type=Type.THREAD, subject_id=thread.subject_id, object_id=thread.id)


def visible_to(actor: Actor) -> QuerySet[Erasure]:
    actor.require_privacy()
    erasures = Erasure.objects.order_by("-created_at")
    return erasures.filter(subject_id=actor.only_subject.id) if actor.only_subject else erasures


def preview(actor: Actor, erasure: Erasure, most: int | None = None) -> Preview:
    """Count what the erasure would delete, with the real one's code, up to `most` in each store."""
    _check(actor, erasure)
    doomed = forget.cascade(*_roots(erasure))
    with transaction.atomic():
        draft = copy(erasure)
        draft.id = uuid.uuid4()
        draft.save()
        _save_targets(draft, doomed)
        stores = verification.count(Reach(draft), most)
        transaction.set_rollback(True)
    going = Memory.objects.filter(id__in=doomed.memories)
    whose = Q(subject__in=[erasure.subject_id]) | Q(subject__in=going.values("scope__subject"))
    whole = erasure.type == Type.SUBJECT
    return Preview(
        stores={name: rows for name, rows in stores.items() if rows},
        elsewhere=going.exclude(scope__subject=erasure.subject_id).count() if whole else 0,
        holds=list(holds.in_force().filter(whose)),
        waits_for_access=must_wait(erasure),
    )


@transaction.atomic
def start(actor: Actor, erasure: Erasure) -> Erasure:
    """Start an erasure. Once it commits, nothing that it covers is recalled, shown or added to."""
    _check(actor, erasure)
    subject, digests = locks.subject(erasure.subject_id), []
    if erasure.type == Type.SUBJECT:
        if subject is None or subject.fenced_at:
            return _join_existing(actor, erasure)
        erasure.objected |= bool(subject.objected_at)
        former = subject.former_ids.values_list("external_id", flat=True)
        digests = [erased_ids.digest(each) for each in (subject.external_id, *former)]
    for request in requests_for(erasure).filter(state=Request.State.OPEN):
        erasure.request = erasure.request or request
        recipients.list_for(request)
        timeline.add(actor, request, Step.Type.ERASURE_STARTED)
    # The ledger cannot hold a source's reference, so it lists what that chose.
    chosen = sources_chosen_by(erasure).values_list("id", flat=True)
    entries.record(
        Change.ERASURE_STARTED,
        erasure={name: getattr(erasure, name) for name in RECORDED},
        request=erasure.request and {n: getattr(erasure.request, n) for n in REQUEST_RECORDED},
        digests=digests,
        sources=list(chosen),
    )
    begin(actor, erasure, digests)
    return erasure


def resume(actor: Actor, erasure_id: uuid.UUID) -> None:
    """Try a failed erasure again."""
    failed = visible_to(actor).filter(id=erasure_id, state=Erasure.State.FAILED)
    if not failed.update(state=Erasure.State.RUNNING, attempts=0):
        raise NotFound
    queue.enqueue(kinds.ERASE, erasure_id)


def _join_existing(actor: Actor, asked: Erasure) -> Erasure:
    """Return the subject's existing erasure, after adding this one's objection and request."""
    first = Erasure.objects.filter(type=Type.SUBJECT, subject_id=asked.subject_id).first()
    if first is None:
        raise NotFound
    if asked.objected:
        for fence in Fence.objects.filter(erasure_id=first.id, objected=False)[:1]:
            restrictions.record_objection(actor, asked.subject_id, fence.digest, on=True)
        Erasure.objects.filter(id=first.id).update(objected=True)
    if asked.request and first.receipt:
        held = first.state == Erasure.State.HELD
        recipients.list_for(asked.request)
        timeline.add(actor, asked.request, Step.Type.ERASURE_HELD if held else Step.Type.ERASED)
        timeline.close(actor, asked.request, Request.State.ANSWERED)
    return first


def _check(actor: Actor, erasure: Erasure) -> None:
    own = actor.only_subject and actor.only_subject.id == erasure.subject_id
    if not (actor.person and own):
        actor.require_privacy()
    if actor.only_subject and not own:
        raise Forbidden("This key is limited to one subject.")
    if erasure.type == Type.SOURCE and not (erasure.source_type or erasure.ref or erasure.agent_id):
        raise Invalid(_("Choose at least one thing to select by."), field="source")
    if erasure.type == Type.TENANT:
        if actor.key or actor.member:
            actor.require_role(Role.ADMIN)
        if holds.in_force().exists():
            raise WrongState(_("Release every legal hold before erasing the tenant."))


def must_wait(erasure: Erasure) -> bool:
    """Return whether the subject is still owed a copy, or is only named and mentions wait."""
    if erasure.type != Type.SUBJECT:
        return False
    if is_by_name(erasure) and erasure.names:
        return True
    asked = Request.objects.filter(
        subject_id=erasure.subject_id, state=Request.State.OPEN, right__in=Request.COPIES
    )
    # A first build that is under way would commit its parts behind the purge.
    building = Export.objects.filter(
        subject=erasure.subject_id, built_at=None, state=Export.State.RUNNING
    )
    return asked.exclude(identity="").exists() or building.exists()


def is_by_name(erasure: Erasure) -> bool:
    """Whether it is of someone who is no subject, so that its mentions are all that it erases."""
    named = Subject.objects.filter(id__in=[erasure.subject_id])
    return bool(erasure.request and named.filter(external_id=erasure.request.stand_in_id).exists())


def _roots(erasure: Erasure) -> tuple[set[uuid.UUID], set[uuid.UUID]]:
    """Return the memories and sources that the cascade starts from, less a subject's own."""
    if erasure.type == Type.MEMORY:
        found = Memory.objects.filter(id=erasure.target).values_list("id", flat=True)
        return forget.with_merged(set(found)), set()
    if erasure.type == Type.THREAD:
        return set(), threads.sources_of(Thread.objects.filter(id=erasure.target))
    if erasure.type == Type.SOURCE:
        return set(), set(sources_chosen_by(erasure).values_list("id", flat=True))
    if erasure.type == Type.TENANT:
        return set(), set()
    subject = erasure.subject_id
    said = Lineage.objects.filter(input_message__subject=subject)
    links = about.links([subject]), said.exclude(memory__scope__subject=subject)
    derived = {source for each in links for source in each.values_list("source", flat=True)}
    return {id for (id,) in about.listing([subject])}, derived


def _save_targets(erasure: Erasure, doomed: forget.Doomed) -> None:
    """List what the erasure deletes, and the subjects whose exports hold copies of it."""
    sourced = Source.objects.filter(id__in=doomed.sources).values_list("memory", flat=True)
    touched = Memory.objects.filter(id__in={*doomed.memories, *sourced})
    owners = touched.values_list("scope__subject", flat=True).distinct()
    ids = {*doomed.memories, *doomed.sources, *owners, erasure.object_id, erasure.subject_id}
    Target.objects.bulk_create(
        (Target(erasure=erasure, object_id=each) for each in ids if each),
        batch_size=5000,
        ignore_conflicts=True,
    )


def begin(actor: Actor, erasure: Erasure, digests: list[str], source_ids: Ids = ()) -> None:
    """Save the erasure, fence and hide its data, and queue the purge. Replays call this too."""
    erasure.save(force_insert=True)
    now = timezone.now()
    if erasure.type == Type.TENANT:
        Tenant.objects.filter(id=actor.tenant.id).update(fenced_at=now)
    elif erasure.type == Type.SUBJECT:
        Subject.objects.filter(id__in=[erasure.subject_id]).update(fenced_at=now)
        for digest in digests:
            terms: dict[str, object] = {"erased_at": now, "erasure_id": erasure.id}
            terms |= {"objected": True} if erasure.objected else {}
            Fence.objects.update_or_create(terms, digest=digest)
    if actor.tenant.has_webhooks:
        erasure.kept.append("webhooks")
        erasure.save(update_fields=["kept"])
    _detach_logins(actor.tenant, erasure)

    hide(erasure, source_ids)
    if erasure.type == Type.MEMORY:
        # Or the text could be learned again from its thread before the purge gets to it.
        tombstones.bury(list(Memory.objects.filter(id=erasure.target)))
    for thread in Thread.objects.filter(id=erasure.target, hidden_at=None):
        threads.bury([thread])
        Thread.objects.filter(id=thread.id).update(hidden_at=now)
    trail.record(
        actor,
        Action.ERASURE_STARTED,
        [erasure],
        subject_id=erasure.subject_id,
        outcome=erasure.type,
    )
    _announce(actor, erasure)
    queue.enqueue(kinds.ERASE, erasure.id)


def _announce(actor: Actor, erasure: Erasure) -> None:
    """Announce the erasure with every id, since they cannot be looked up afterwards."""
    listed = erasure.targets.values("object_id")
    memories = [Memory.objects.filter(id__in=listed)]
    messages = Message.objects.filter(thread=erasure.target)
    subject_id = erasure.subject_id if erasure.type == Type.SUBJECT else None
    if subject_id:
        memories.append(Memory.objects.filter(scope__subject=subject_id).exclude(id__in=listed))
        messages = Message.objects.filter(subject=subject_id)
    announce(
        actor,
        EventType.ERASURE_STARTED,
        memories=chain.from_iterable(each.values_list("id", flat=True) for each in memories),
        messages=messages.values_list("id", flat=True),
        erasure=erasure.id,
        of=erasure.type,
        subject=subject_id,
    )


def hide(erasure: Erasure, source_ids: Ids = ()) -> None:
    """List and hide what the erasure reaches through the lineage, as things stand now."""
    memories, sources = _roots(erasure)
    queries.lock_scopes(Memory.objects.filter(id__in=memories))
    doomed = forget.locked_cascade(memories, sources | set(source_ids))
    _save_targets(erasure, doomed)
    transitions.hide(doomed.memories)


def _detach_logins(tenant: Tenant, erasure: Erasure) -> None:
    """Unlink the logins that must stay: those of staff, and those used in another tenant."""
    members = Member.objects.filter(tenant=tenant)
    if erasure.type == Type.SUBJECT:
        members = members.filter(subject=erasure.subject_id)
        if members.exclude(roles=[]).update(subject=None):
            erasure.kept.append("staff_login")
    elif erasure.type != Type.TENANT:
        return
    elsewhere = Member.objects.exclude(tenant=tenant).values("user")
    if members.filter(user__in=elsewhere).delete()[0]:
        erasure.kept.append("shared_login")
    erasure.save(update_fields=["kept"])
