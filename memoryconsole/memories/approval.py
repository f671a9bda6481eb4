"""Deciding on held revisions: by staff, by the person, or by the clock."""

import uuid
from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.gate.vocabulary import Kind, Outcome, Trust
from memoryconsole.lib.errors import NotFound, WrongState
from memoryconsole.memories import index, policies, queries, revalidate, transitions, visibility
from memoryconsole.memories.models import HELD, Memory, Revision, Status
from memoryconsole.memories.write import correct
from memoryconsole.memories.write.draft import announce_held
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import REVIEWERS, Tenant


def waiting() -> QuerySet[Revision]:
    return Revision.objects.filter(
        review__in=HELD, held_until__gt=Now(), memory__scope__subject__fenced_at=None
    )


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
    if obstacle := _obstacle(memory, revision):
        raise WrongState(obstacle)
    is_guess = revision.source.trust == Trust.INFERRED and revision.kind != Kind.PROCEDURE
    if is_guess and memory.scope.subject:
        # Staff can say that a guess is harmless. Only the person can say that it is right.
        transitions.pass_to_person(revision)
        _record(actor, Action.MEMORY_RELEASED, revision)
        announce_held(actor, revision)
        return
    transitions.accept(actor, revision)
    # A released fact keeps its label. An approved procedure is now the organisation's own.
    trust = Trust.STATED if revision.kind == Kind.PROCEDURE else revision.source.trust
    transitions.go_live(actor, memory, revision, trust, index.vector_for(revision.content))
    _record(actor, Action.MEMORY_RELEASED, revision)


def _obstacle(memory: Memory, revision: Revision) -> str:
    """Return why the revision can no longer be released, or "" if it can."""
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
    _record(actor, Action.MEMORY_DECLINED, revision)


def _record(actor: Actor, action: Action, revision: Revision) -> None:
    memory = revision.memory
    trail.record(actor, action, [memory, revision], subject_id=memory.scope.subject_id)
    announce(actor, EventType(action.value), memories=[memory.id], version=revision.number)


def questions(actor: Actor, subject: str = "") -> QuerySet[Revision]:
    """Return the guesses that wait for this person to say whether they are right."""
    memories = queries.of_subject(actor, subject)
    asked = waiting().filter(asks_person=True, memory__in=memories.values("id"))
    return asked.select_related("memory__scope", "source__agent").order_by("-created_at")


@transaction.atomic
def answer(actor: Actor, revision_id: uuid.UUID, *, right: bool) -> None:
    actor.require_person()
    [revision] = lock_waiting(actor, [revision_id])
    memory, person = revision.memory, revision.memory.scope.subject
    if not revision.asks_person or person is None:
        raise NotFound
    if not right:
        decline(actor, revision)
        return
    # Agreeing makes it the person's own entry, whether they said so here or in the host's chat.
    edit = correct.Edit(content=revision.content, metadata=revision.metadata)
    correct.correct(
        Actor(actor.tenant, person=person), memory.id, edit, expected_version=memory.version
    )
    transitions.accept(actor, revision)
    _record(actor, Action.MEMORY_RELEASED, revision)


def expire_undecided() -> None:
    """Reject the held revisions that nobody decided in time."""
    overdue = Revision.objects.filter(review__in=HELD, held_until__lte=Now())
    queries.lock_scopes(Memory.objects.filter(revisions__in=overdue))
    transitions.decline(Actor(Tenant.objects.get(id=current_tenant_id())), overdue)
