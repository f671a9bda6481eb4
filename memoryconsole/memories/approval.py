"""Deciding on held revisions: by staff, by the server, or by the clock."""

import uuid
from collections.abc import Iterable

from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.gate.vocabulary import Kind, Outcome, Reason, Trust
from memoryconsole.lib.errors import NotFound, WrongState
from memoryconsole.memories import index, policies, queries, revalidate, transitions, visibility
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import HELD, Memory, Revision, Status
from memoryconsole.memories.write.draft import announce_held
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import REVIEWERS, Tenant


def waiting() -> QuerySet[Revision]:
    held = Revision.objects.filter(review__in=HELD, held_until__gt=Now())
    # From the side of those being erased, who are nearly always nobody.
    going = Memory.objects.filter(scope__subject__fenced_at__isnull=False)
    return held.exclude(memory__in=going)


def lock_waiting(actor: Actor, revision_ids: Iterable[uuid.UUID]) -> list[Revision]:
    """Lock and return these held revisions. Raises if someone else has just decided one."""
    wanted = set(revision_ids)
    revisions = Revision.objects.filter(id__in=wanted).select_related("source")
    locked = queries.lock_memories(actor, revisions.values_list("memory", flat=True))
    memories, found = {memory.id: memory for memory in locked}, list(revisions.order_by("number"))
    if len(found) < len(wanted):
        raise NotFound
    if not all(revision.waiting for revision in found):
        raise WrongState(_("This has already been decided, or has expired. Nothing was changed."))
    for revision in found:
        revision.memory = memories[revision.memory_id]
    return found


def accept(actor: Actor, revision: Revision) -> None:
    """Put a revision from `lock_waiting` into use."""
    actor.require_role(*REVIEWERS)
    memory = revision.memory
    if why := obstacle(memory, revision):
        raise WrongState(why)
    is_guess = revision.source.trust == Trust.INFERRED and revision.kind != Kind.PROCEDURE
    if is_guess and memory.scope.subject:
        # Staff can say that a guess is harmless. Only the person can say that it is right.
        transitions.pass_to_person(revision)
        record(actor, Action.MEMORY_RELEASED, revision)
        announce_held(actor, revision)
        return
    # A released fact keeps its label. An approved procedure is now the organisation's own.
    transitions.accept(actor, revision)
    go_live(
        actor, revision, Trust.STATED if revision.kind == Kind.PROCEDURE else revision.source.trust
    )


def release(actor: Actor, revision: Revision, trust: int) -> None:
    """Put a held revision into use now that its cause has gone. That is nobody's approval."""
    transitions.accept(actor, revision, decided=False)
    go_live(actor, revision, trust)


def go_live(actor: Actor, revision: Revision, trust: int) -> None:
    transitions.go_live(actor, revision.memory, revision, trust, index.vector_for(revision.content))
    record(actor, Action.MEMORY_RELEASED, revision)


def obstacle(memory: Memory, revision: Revision) -> str:
    """Return why the revision can no longer be released, or "" if it can."""
    if Reason.UNCHECKED in revision.reasons:
        return str(Reason.UNCHECKED.label)
    person, own = memory.scope.subject, revision.source.trust == Trust.OWN
    if memory.state == Status.ACTIVE and memory.trust == Trust.OWN and not own:
        return _("This would replace the person’s own words, which only they may do.")
    learning = own or person is None or visibility.is_on(person, "may_learn", revision.agent)
    if not learning or revalidate.is_blocked(memory, revision):
        return _("The person has since asked that this not be learned.")
    if revalidate.verdict(memory, revision, policies.current()).outcome == Outcome.REJECTED:
        return _("The policy now refuses this.")
    if not revalidate.inputs_hold(revision):
        return _("It was made from a memory that is not in use, or that has since changed.")
    return ""


def decline(actor: Actor, revision: Revision, note: str = "") -> None:
    """Reject a revision from `lock_waiting`. A live version stays live."""
    decided = {"decided_at": timezone.now(), "decided_by": actor.member}
    revisions = Revision.objects.filter(id=revision.id)
    transitions.decline(actor, revisions, decision_note=Minimiser().text(note), **decided)
    record(actor, Action.MEMORY_DECLINED, revision)


def record(actor: Actor, action: Action, revision: Revision) -> None:
    memory = revision.memory
    trail.record(actor, action, [memory, revision], subject_id=memory.scope.subject_id)
    announce(actor, EventType(action.value), memories=[memory.id], version=revision.number)


def expire_undecided() -> None:
    """Reject the held revisions that nobody decided in time."""
    overdue = Revision.objects.filter(review__in=HELD, held_until__lte=Now())
    queries.lock_scopes(Memory.objects.filter(revisions__in=overdue))
    actor = Actor(Tenant.objects.get(id=current_tenant_id()))
    # With no consent, a sensitive statement may not stay even as one that was turned down.
    sensitive = Memory.objects.filter(revision__in=overdue, asks=Reason.TOPIC_NEEDS_OPT_IN)
    forget.purge(actor, set(sensitive.values_list("id", flat=True)), traceless=True)
    transitions.decline(actor, overdue)
