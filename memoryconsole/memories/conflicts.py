"""Memories that disagree. A person settles their own, and reviewers those in shared memory."""

import uuid

from django.db import transaction
from django.db.models import F, Prefetch, QuerySet
from django.utils.translation import gettext as _

from memoryconsole.audit.models import Action
from memoryconsole.lib.errors import NotFound, WrongState
from memoryconsole.memories import queries, rulings, transitions, visibility
from memoryconsole.memories.models import Conflict, Memory, Revision
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS


def current() -> QuerySet[Conflict]:
    """Return each conflict once, while both sides are unexpired."""
    unexpired = (visibility.UNEXPIRED.q(f"{side}__") for side in ("memory", "other"))
    return Conflict.objects.filter(*unexpired, memory__lt=F("other"))


def _pairs(read: QuerySet[Memory] | None = None) -> QuerySet[Conflict]:
    """Return the current conflicts, oldest first. `read` loads the sides."""
    read = Memory.objects.all() if read is None else read
    # Joined in, the sides would cost PostgreSQL a tenth of a second in planning alone.
    sides = queries.in_full(read.select_related("revision__source__agent", "scope"))
    both = Prefetch("memory", sides), Prefetch("other", sides)
    return current().prefetch_related(*both).order_by("created_at")


def shared() -> QuerySet[Conflict]:
    return _pairs().filter(memory__scope__subject=None)


def of_person(actor: Actor, subject: str = "") -> QuerySet[Conflict]:
    theirs = queries.of_subject(actor, subject)
    return _pairs(theirs).filter(memory__in=theirs.values("id"), other__in=theirs.values("id"))


@transaction.atomic
def settle(actor: Actor, conflict_id: uuid.UUID, *, keep: uuid.UUID | None) -> None:
    """Keep one side, and make the other its history. With `keep` empty, both hold."""
    if actor.member:
        actor.require_role(*REVIEWERS)
        open_to_them = shared()
    else:
        actor.require_person()
        reached = visibility.within_reach(actor).exclude(scope__subject=None).values("id")
        open_to_them = _pairs().filter(memory__in=reached)
    pair = open_to_them.filter(id=conflict_id).values_list("memory", "other").first()
    sides = queries.lock_memories(actor, pair) if pair else []
    if not sides or not Conflict.objects.filter(id=conflict_id).exists():
        raise WrongState(_("This has already been decided, or has expired. Nothing was changed."))
    if keep is None:
        Conflict.objects.filter(memory__in=sides, other__in=sides).delete()
        # Or a pass that has yet to see them would ask again.
        Memory.objects.filter(id__in=[side.id for side in sides]).update(consolidated=True)
    elif keep in (side.id for side in sides):
        loser, winner = sorted(sides, key=lambda side: side.id == keep)
        transitions.replace(actor, loser, by=winner)
        if loser.scope.subject:
            rulings.deny(Revision.objects.filter(id=loser.revision_id))
    else:
        raise NotFound
    queries.record(actor, Action.CONFLICT_SETTLED, sides)
