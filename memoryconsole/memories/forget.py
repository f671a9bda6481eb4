"""Deleting memories. Deleted means that the rows are gone, with all that was derived from them."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, OuterRef

from memoryconsole.audit.models import Action
from memoryconsole.errors import NotFound, StaleVersion
from memoryconsole.memories import lineage, queries, seals, tombstones
from memoryconsole.memories.models import Lineage, Memory, Revision, Source, Tombstone
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission, Scope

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
    derived_ids = cascade(ids).memories - ids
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
    queries.require_open(actor, Scope.objects.filter(id__in=memories.values("scope")))
    return purge(actor, set(memories.values_list("id", flat=True)))


@dataclass
class Doomed:
    """What a deletion takes: whole memories, and sources of memories that stand without them."""

    memories: set[uuid.UUID]
    sources: set[uuid.UUID]


def cascade(memory_ids: Iterable[uuid.UUID] = (), source_ids: Iterable[uuid.UUID] = ()) -> Doomed:
    """A source goes with any of its inputs, and a memory with the last source of its live text."""
    doomed = Doomed(set(), set())
    memories, sources = set(memory_ids), set(source_ids)
    while memories or sources:
        doomed.memories |= memories
        derived = Lineage.objects.filter(input_memory__in=memories)
        sources = (sources | set(derived.values_list("source", flat=True))) - doomed.sources
        doomed.sources |= sources
        survivors = Source.objects.filter(
            memory=OuterRef("pk"), version=OuterRef("revision__number")
        ).exclude(id__in=doomed.sources)
        fallen = Memory.objects.filter(~Exists(survivors), sources__in=sources)
        memories, sources = set(fallen.values_list("id", flat=True)) - doomed.memories, set()
    return doomed


def _locked_cascade(ids: set[uuid.UUID], source_ids: Collection[uuid.UUID]) -> Doomed:
    doomed, latest = None, cascade(ids, source_ids)
    # Until a derived memory's scope is locked, something new can still be derived from it.
    while latest != doomed:
        doomed = latest
        queries.lock_scopes(Memory.objects.filter(sources__in=doomed.sources))
        latest = cascade(ids, source_ids)
    return latest


def purge(
    actor: Actor,
    ids: set[uuid.UUID],
    *,
    source_ids: Collection[uuid.UUID] = (),
    block: bool = False,
) -> int:
    """Delete along the cascade. The caller has checked the actor's right, and holds the locks."""
    latest = _locked_cascade(ids, source_ids)
    _drop_sources(actor, latest)
    ordered = sorted(latest.memories)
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
    return len(ordered)


def _drop_sources(actor: Actor, doomed: Doomed) -> None:
    """Take the doomed sources, and the old versions that they wrote, from memories that stay."""
    staying = Memory.objects.filter(sources__in=doomed.sources).exclude(id__in=doomed.memories)
    memories = list(staying.distinct().select_related("revision", "scope"))
    for memory in memories:
        left = memory.sources.filter(version=memory.version).exclude(id__in=doomed.sources)
        best = left.order_by("-trust", "created_at")[0]
        if memory.revision.source_id in doomed.sources:
            seals.stand_on(memory.revision, best, memory.scope)
        memory.revisions.filter(source__in=doomed.sources).delete()
        memory.sources.filter(id__in=doomed.sources).delete()
        memory.trust = best.trust
        memory.save(update_fields=["trust"])
        lineage.rebind(memory)
    queries.record(actor, Action.SOURCE_DELETED, memories)
