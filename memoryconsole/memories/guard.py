"""What a model may not change or delete, whichever tool or protocol it comes through."""

import operator
import uuid
from collections.abc import Collection
from functools import reduce

from django.db.models import Exists, OuterRef, Q, QuerySet

from memoryconsole.gate.vocabulary import Trust
from memoryconsole.lib.errors import Forbidden
from memoryconsole.memories.models import Lineage, Memory, Review
from memoryconsole.tenants.actors import Actor

SHARED = Q(scope__subject=None)
APPROVED = Q(revision__review=Review.ACCEPTED, revision__decided_at__isnull=False)
# Deleting one and writing it again would lift the person's pause.
PAUSED = Q(paused_at__isnull=False)
OWN = Q(trust=Trust.OWN)
FIXED = {
    "is shared": SHARED,
    "was approved by a reviewer": APPROVED,
    "was paused by the person": PAUSED,
    "is kept by a system of record": Q(consequential=True),
}


ASKED = "Nothing is deleted yet. The person has been asked, on their memory page."


class Protected(Forbidden):
    code = "protected"


def _inputs_of(condition: Q) -> Q:
    """Match the inputs of memories that meet the condition, which would go out of use too."""
    resting = Lineage.objects.filter(binding=True, memory__in=Memory.objects.filter(condition))
    return Q(Exists(resting.filter(input_memory=OuterRef("pk"))))


def irreplaceable(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """Return those that a model's newer statement may dispute, but not replace."""
    return memories.filter(SHARED | APPROVED | _inputs_of(SHARED | APPROVED))


def protected(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """Return those that a model may not delete."""
    any_cause = reduce(operator.or_, FIXED.values(), OWN)
    return memories.filter(any_cause | _inputs_of(any_cause))


def must_ask(actor: Actor) -> bool:
    """Whether this is a model whose key has the person asked before anything is deleted."""
    return actor.by_model and bool(actor.key and actor.key.asks_person)


def require_unasked(actor: Actor) -> None:
    if must_ask(actor):
        raise Protected("This key must ask first, so it cannot delete a conversation.")


def require_editable(actor: Actor, memory: Memory) -> None:
    """Raise if a model may not edit it. The source table guards the person's own words."""
    if actor.by_model:
        causes = FIXED | {"is the source of protected memory": _inputs_of(SHARED | APPROVED)}
        _refuse([memory.id], causes, "change")


def require_removable(actor: Actor, memory_ids: Collection[uuid.UUID]) -> None:
    """Raise if a model may not delete these, which must include all that would go with them."""
    if actor.by_model:
        _refuse(memory_ids, FIXED | {"the person wrote themselves": OWN}, "remove")


def _refuse(memory_ids: Collection[uuid.UUID], causes: dict[str, Q], verb: str) -> None:
    for cause, condition in causes.items():
        if Memory.objects.filter(condition, id__in=memory_ids).exists():
            raise Protected(f"An assistant cannot {verb} memory that {cause}. Nothing was changed.")
