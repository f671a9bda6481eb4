"""What waits for a reviewer."""

import uuid
from datetime import datetime
from typing import Any

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, Min, Prefetch, QuerySet
from django.db.models.functions import Now

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.lib.counting import LIMIT, Tally, tally
from memoryconsole.lib.errors import one
from memoryconsole.memories import approval, conflicts, nearest, queries, visibility
from memoryconsole.memories.models import WATCHED, Alert, Memory, Revision, Status
from memoryconsole.search import embedder
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS

SIMILAR = 3
ALIKE = 0.3  # a cosine


def held() -> QuerySet[Revision]:
    return approval.waiting().filter(asks_person=False).exclude(kind=Kind.PROCEDURE)


def procedures() -> QuerySet[Revision]:
    return approval.waiting().filter(kind=Kind.PROCEDURE)


def groups(revisions: QuerySet[Revision]) -> QuerySet[Any]:
    """Return one row for each text from each origin, however many people it is about."""
    rows = revisions.values("group").annotate(
        count=Count("id"), oldest=Min("created_at"), ids=ArrayAgg("id", order_by="created_at")
    )
    return rows.order_by("oldest", "group")


def narrowed(
    revisions: QuerySet[Revision], *, source: str = "", agent: str = ""
) -> QuerySet[Revision]:
    filters = {"source__type": source, "agent__name": agent}
    return revisions.filter(**{name: value for name, value in filters.items() if value})


def alike(
    shown: QuerySet[Revision], ids: list[uuid.UUID], as_of: datetime | None
) -> list[uuid.UUID]:
    """Return those of the shown that are grouped with these, and had arrived by that moment."""
    groups = Revision.objects.filter(id__in=ids).values("group")
    found = shown.filter(group__in=groups, asks_person=False, created_at__lte=as_of or Now())
    return list(found.values_list("id", flat=True))


def due() -> QuerySet[Memory]:
    """Return the memories due for review by staff. A person's ordinary facts only go stale."""
    overdue = Memory.objects.filter(state=Status.ACTIVE, review_at__lte=Now()).values("id")
    # Each half has an index, where an OR of the two would read every memory.
    ours = overdue.filter(scope__subject=None).union(overdue.filter(WATCHED))
    related = (
        _overdue().filter(id__in=ours).prefetch_related("revision__source__agent", "scope__subject")
    )
    return related.order_by("review_at")


def _count_due() -> Tally:
    """Count each half by itself, since a union is worked out in full before any is counted."""
    shared = tally(_overdue().filter(scope__subject=None))
    theirs = tally(_overdue().filter(WATCHED, scope__subject__isnull=False))
    return Tally(shared + theirs + shared.more + theirs.more)


def _overdue() -> QuerySet[Memory]:
    unfenced = visibility.unexpired().filter(scope__subject__fenced_at=None)
    return unfenced.filter(state=Status.ACTIVE, review_at__lte=Now())


def alerts() -> QuerySet[Alert]:
    return Alert.objects.select_related("scope", "agent").order_by("created_at")


def counts() -> dict[str, Tally]:
    return {
        "held": Tally(held().order_by().values("group").distinct()[: LIMIT + 1].count()),
        "procedures": tally(procedures()),
        "conflicts": tally(conflicts.shared()),
        "due": _count_due(),
        "alerts": tally(alerts()),
    }


def detailed() -> QuerySet[Revision]:
    related = ("source__agent", "source__key", "decided_by__user", "agent")
    memories = Prefetch("memory", Memory.objects.select_related("scope__subject", "revision"))
    shown = Revision.objects.filter(visibility.SHOWN.q("memory__"))
    # Joined in, these would cost PostgreSQL a quarter of a second in planning alone.
    return shown.prefetch_related(*related, memories)


def get_revision(actor: Actor, revision_id: uuid.UUID) -> Revision:
    actor.require_role(*REVIEWERS)
    revision = one(detailed(), id=revision_id)
    queries.record_read(actor, [revision.memory])
    return revision


def similar(actor: Actor, revision: Revision) -> list[Memory]:
    """Return the closest memories that are in use in the same scope."""
    within = [revision.memory.scope_id]
    others = visibility.usable(within).exclude(id=revision.memory_id)
    [vector] = embedder.embed_within([revision.content], seconds=1)
    if vector is None:
        return []
    near = nearest.among(others, within, vector, model=embedder.name(), most=SIMILAR)
    best = [id for id, cosine in near.items() if cosine >= ALIKE]
    found = queries.among(visibility.visible_to(actor), best)
    queries.record_read(actor, found)
    return found
