"""Loads what a write's answer shows. It gives what `queries.in_full` would, in far less time."""

import uuid
from collections.abc import Collection
from typing import Any

from django.db.models import (
    BooleanField,
    Exists,
    ExpressionWrapper,
    OuterRef,
    Q,
    QuerySet,
    UUIDField,
)

from memoryconsole.memories import queries
from memoryconsole.memories.models import Conflict, Embedding, Lineage, Memory, Revision, Source
from memoryconsole.prepared import Param, prefetched, prepared
from memoryconsole.tenants import grants
from memoryconsole.tenants.actors import Actor

IDS = Param("ids", UUIDField(), many=True)
# For each relation that is shown, the column that points at the memory.
POINTERS = {
    "sources": "memory_id",
    "revisions": "memory_id",
    "lineage": "memory_id",
    "conflicts": "memory_id",
    "supersedes": "superseded_by_id",
}


@prepared
def _memories() -> QuerySet[Memory]:
    own = {"memory": OuterRef("pk")}
    more = (
        Source.objects.filter(~Q(id=OuterRef("revision__source")), **own),
        Revision.objects.filter(~Q(id=OuterRef("revision")), **own),
        Lineage.objects.filter(**own),
        Conflict.objects.filter(**own),
        Memory.objects.filter(superseded_by=OuterRef("pk")),
    )
    memories = queries.with_status(queries.shown().filter(id__in=IDS)).annotate(  # type: ignore[no-redef]
        embedded=Exists(Embedding.objects.filter(**own)),
        has_more=ExpressionWrapper(Q(*map(Exists, more), _connector=Q.OR), BooleanField()),
    )
    return memories.select_related(
        "scope__subject", "revision__agent", "revision__source__agent", "revision__source__thread"
    )


@prepared
def _related(name: str) -> QuerySet[Any]:
    rows: dict[str, QuerySet[Any]] = {
        "sources": Source.objects.select_related("agent", "thread"),
        "revisions": Revision.objects.only("memory", "number", "review", "writer_id"),
        "lineage": Lineage.objects.all(),
        "conflicts": Conflict.objects.all(),
        "supersedes": Memory.objects.only("superseded_by"),
    }
    return rows[name].filter(**{f"{POINTERS[name]}__in": IDS})


def memories(actor: Actor, ids: Collection[uuid.UUID]) -> list[Memory]:
    """Only for ids that this actor's own writes gave it, now or in a request that it repeats."""
    found = _memories.binary(ids=list(ids)) if ids else []
    # A key's reach never changes, but a grant can be taken away.
    if actor.agent:
        shared = {memory.scope for memory in found if not memory.scope.subject_id}
        lost = {each.id for each in shared if grants.access(each, actor.agent) < grants.Access.READ}
        found = [memory for memory in found if memory.scope_id not in lost]

    related: dict[uuid.UUID, dict[str, list[Any]]] = {
        memory.id: {name: [] for name in POINTERS} for memory in found
    }
    # Most have one revision and one source, which are already here, and nothing else.
    if involved := [memory.id for memory in found if memory.has_more]:
        for name, pointer in POINTERS.items():
            for row in _related.binary(name, ids=involved):
                related[getattr(row, pointer)][name].append(row)
    for memory in found:
        rows = related[memory.id]
        if not memory.has_more:
            rows.update(sources=[memory.revision.source], revisions=[memory.revision])
        prefetched(memory, **rows)
    return found
