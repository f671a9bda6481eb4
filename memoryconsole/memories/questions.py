"""What waits for a person to say whether it is kept."""

import uuid

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Kind, Reason, Topic, Trust
from memoryconsole.lib.errors import Invalid, NotFound, WrongState, one
from memoryconsole.memories import (
    approval,
    consent,
    controls,
    flags,
    policies,
    queries,
    rulings,
    transitions,
)
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import HELD, Memory, Review, Revision
from memoryconsole.memories.sayings import Sayings
from memoryconsole.memories.write import correct
from memoryconsole.tenants.actors import Actor


def waiting(actor: Actor, subject: str = "") -> QuerySet[Revision]:
    """Return the held writes that wait for this person, and the stored memories that do."""
    memories = queries.of_subject(actor, subject, asking=True)
    theirs = Q(asks_person=True) | _approvable(actor)
    held = approval.waiting().filter(theirs, memory__in=memories.values("id"))
    stored = memories.exclude(asks="").exclude(state__in=HELD).values("revision")
    asked = Revision.objects.filter(id__in=held.values("id").union(stored))
    return asked.select_related("memory__scope", "source__agent").order_by("-created_at")


def _approvable(actor: Actor) -> Q:
    """Match the procedures that the person may approve. A key never can."""
    if actor.via or not (actor.person and policies.current().personal_approval):
        return Q(pk=None)
    return Q(kind=Kind.PROCEDURE, review=Review.PROPOSED, source__trust__gte=Trust.STATED)


@transaction.atomic
def answer(actor: Actor, revision_id: uuid.UUID, *, right: bool, whole_topic: bool = False) -> None:
    """Keep it or not. With `whole_topic`, they also opt in to its sensitive topics."""
    actor.require_person()
    [memory] = queries.lock_memories(actor, [one(Revision.objects.all(), id=revision_id).memory_id])
    revision = one(memory.revisions.select_related("source"), id=revision_id)
    is_held, person = revision.review in HELD, memory.scope.subject
    approves = memory.revisions.filter(_approvable(actor), id=revision_id).exists()
    if person is None or (is_held and not (revision.asks_person or approves)):
        raise NotFound
    if not (revision.waiting if is_held else memory.asks and memory.revision_id == revision.id):
        raise WrongState(_("This has already been decided, or has expired. Nothing was changed."))
    sensitive = revision.asked_because == Reason.TOPIC_NEEDS_OPT_IN
    if whole_topic and not (right and sensitive):
        raise Invalid("Only a sensitive statement that is kept has a topic.", field="whole_topic")
    if not right:
        _drop(actor, memory, revision, sensitive=sensitive)
        return
    if approves:
        if why := approval.obstacle(memory, revision):
            raise WrongState(why)
        transitions.accept(actor, revision)
        approval.go_live(actor, revision, Trust.STATED)
    elif is_held and sensitive and memory.trust >= Trust.STATED:
        # It stays what was learned, so it goes with its conversation and with an opt-out.
        transitions.accept(actor, revision)
        approval.go_live(actor, revision, memory.trust)
    elif is_held:
        # Agreeing makes it the person's own entry, whether they said so here or in the host's chat.
        edit = correct.Edit(content=revision.content, metadata=revision.metadata)
        theirs = Actor(actor.tenant, person=person, via=actor if actor.key else actor.via)
        correct.correct(theirs, memory.id, edit, expected_version=memory.version)
        transitions.accept(actor, revision)
        approval.record(actor, Action.MEMORY_RELEASED, revision)
    elif memory.asks == Reason.DELETION_ASKED:
        flags.ask(actor, [memory], "")
    else:
        controls.set_paused(actor, [memory.id], paused=False)
        if sensitive:
            Revision.objects.filter(id=revision.id).update(asks_person=True, decided_at=Now())
    for topic in revision.source.topics if whole_topic else ():
        shown = consent.wording(actor.tenant)
        consent.set_consent(actor, person.external_id, Topic(topic), given=True, shown=shown)


def _drop(actor: Actor, memory: Memory, revision: Revision, *, sensitive: bool) -> None:
    if revision.review not in HELD:
        # What only looked alike was never the fact that they withdrew, so it takes nothing along.
        alone = Sayings() if memory.asks == Reason.LIKE_WITHDRAWN else None
        forget.forget(actor, [memory.id], also=alone)
    elif sensitive:
        forget.forget(actor, [memory.id], block=True)
    else:
        approval.decline(actor, revision)
        rulings.deny(Revision.objects.filter(id=revision.id))
