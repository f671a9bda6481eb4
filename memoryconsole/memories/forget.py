"""Deleting memories. Deleted means that the rows are gone, with all that was derived from them."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction

from memoryconsole.audit.models import Action
from memoryconsole.errors import NotFound, StaleVersion
from memoryconsole.memories import lineage, queries, tombstones
from memoryconsole.memories.models import Memory, Revision, Source, Tombstone
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission

CHUNK = 1000


@dataclass(frozen=True)
class Preview:
    memories: list[Memory]
    derived: list[Memory]
    # Derived memories that go too, but are not this actor's to read.
    derived_elsewhere: int
    versions: int
    sources: int


def preview(actor: Actor, memory_ids: Iterable[uuid.UUID]) -> Preview:
    ids = set(memory_ids)
    derived_ids = lineage.descendants(ids)
    found = list(queries.visible_to(actor).filter(id__in=ids | derived_ids).order_by("-created_at"))
    memories = [memory for memory in found if memory.id in ids]
    if len(memories) < len(ids):
        raise NotFound
    queries.record_read(actor, found)
    return Preview(
        memories=memories,
        derived=[memory for memory in found if memory.id in derived_ids],
        derived_elsewhere=len(ids | derived_ids) - len(found),
        versions=Revision.objects.filter(memory__in=ids).count(),
        sources=Source.objects.filter(memory__in=ids).count(),
    )


@transaction.atomic
def forget(
    actor: Actor,
    memory_ids: Iterable[uuid.UUID],
    *,
    block: bool = False,
    expected_version: int | None = None,
) -> int:
    """Return how many went, derived ones included. `block` is "don't learn this again"."""
    if block:
        actor.require_person()
    memories = queries.lock_memories(actor, memory_ids)
    if expected_version is not None and any(m.version != expected_version for m in memories):
        raise StaleVersion("This memory has changed since that version.")
    return purge(actor, {memory.id for memory in memories}, block=block)


@transaction.atomic
def forget_all(actor: Actor, *, subject: str = "", scope: str = "") -> int:
    actor.require(Permission.WRITE)
    memories = queries.at_address(actor, queries.within_reach(actor), subject, scope)
    queries.lock_scopes(memories)
    return purge(actor, set(memories.values_list("id", flat=True)))


def purge(actor: Actor, ids: set[uuid.UUID], *, block: bool = False) -> int:
    """The cascade. The caller has checked the actor's right to `ids`, and holds their locks."""
    doomed = set(ids)
    # Until a derived memory's scope is locked, something new can still be derived from it.
    while more := lineage.descendants(doomed):
        queries.lock_scopes(Memory.objects.filter(id__in=more))
        doomed |= more

    ordered = sorted(doomed)
    for start in range(0, len(ordered), CHUNK):
        chunk = ordered[start : start + CHUNK]
        rows = Memory.objects.filter(id__in=chunk).select_related("scope")
        # The row lock waits out a job that is adding a vector.
        memories = list(rows.select_for_update(of=["self"]))
        texts = defaultdict(list)
        revisions = Revision.objects.filter(memory__in=chunk)
        for memory_id, text in revisions.values_list("memory", "content"):
            texts[memory_id].append(text)
        Tombstone.objects.bulk_create(
            tombstone
            for memory in memories
            for tombstone in tombstones.make(
                memory, texts[memory.id], blocks=block and memory.id in ids
            )
        )
        queries.record(actor, Action.MEMORY_DELETED, memories)
        Memory.objects.filter(id__in=chunk).delete()
    return len(doomed)
