"""Deleting memories. Deleted means that the rows are gone, with all that was derived from them."""

import uuid
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.dispatch import Signal

from memoryconsole.audit.models import Action
from memoryconsole.catalogue import erasers
from memoryconsole.gate.vocabulary import Reason
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import NotFound, StaleVersion
from memoryconsole.memories import (
    flags,
    guard,
    lineage,
    queries,
    sayings,
    seals,
    transitions,
    visibility,
)
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import Lineage, Memory, Revision, Source, Status
from memoryconsole.memories.sayings import Sayings
from memoryconsole.tenants import holds
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.models import Permission, Scope
from memoryconsole.text.blanks import Cause

CHUNK = 1000

# Sent with `subject_ids` when something of theirs has gone, for whoever holds a copy.
deleted = Signal()


@dataclass(frozen=True)
class Preview:
    memories: list[Memory]
    derived: list[Memory]
    # Derived memories that go too, but are not this actor's to read.
    derived_elsewhere: int
    versions: int
    # The messages that they came from, which stay unless they are deleted too.
    messages: int
    sources: int

    @property
    def extent(self) -> tuple[object, ...]:
        """Return a value that changes if the deletion would take anything else."""
        return {each.revision_id for each in self.memories + self.derived}, self.derived_elsewhere


def preview(actor: Actor, memory_ids: Iterable[uuid.UUID]) -> Preview:
    ids = set(memory_ids)
    derived = visibility.shown().filter(id__in=cascade(with_merged(ids)).memories - ids)
    derived_ids = set(derived.values_list("id", flat=True))
    visible = visibility.visible_to(actor).order_by("-created_at")
    found = list(visible.filter(id__in=ids | derived_ids))
    memories = [memory for memory in found if memory.id in ids]
    if len(memories) < len(ids):
        raise NotFound
    queries.record_read(actor, found)
    return Preview(
        memories=memories,
        derived=[memory for memory in found if memory.id in derived_ids],
        derived_elsewhere=len(ids | derived_ids) - len(found),
        versions=Revision.objects.filter(memory__in=ids).count(),
        messages=messages_behind(ids).count(),
        sources=Source.objects.filter(memory__in=ids).count(),
    )


@transaction.atomic
def forget(
    actor: Actor,
    memory_ids: Iterable[uuid.UUID],
    *,
    block: bool = False,
    expected_version: int | None = None,
    also: Sayings | None = None,
) -> int:
    """Delete memories, and return how many went in all. `block` is "don't learn this again".

    All that says the same goes with them, unless the caller has chosen what `also` does.
    """
    if block:
        actor.require_person()
    ids = set(memory_ids)
    also = also if also and also.is_known else sayings.lock(actor, ids)
    memories = queries.lock_memories(actor, ids)
    if expected_version is not None and any(m.version != expected_version for m in memories):
        raise StaleVersion("This memory has changed since that version.")
    if guard.must_ask(actor):
        return purge(actor, ids)
    also.withhold(actor, Cause.DELETED)
    flags.pause(actor, also.alike, asks=Reason.LIKE_WITHDRAWN)
    return purge(actor, ids | {each.id for each in also.same}, block=block)


@transaction.atomic
def forget_all(actor: Actor, *, subject: str = "", scope: str = "") -> int:
    actor.require(Permission.WRITE)
    memories = queries.at_address(actor, visibility.within_reach(actor), subject, scope)
    queries.lock_scopes(memories)
    queries.require_open(actor, Scope.objects.filter(id__in=memories.values("scope")))
    if not (scope or guard.must_ask(actor)):
        sayings.withhold_all(actor, memories)
    return purge(actor, set(memories.values_list("id", flat=True)))


@dataclass
class Doomed:
    """What a deletion takes: whole memories, and sources of memories that stand without them."""

    memories: set[uuid.UUID]
    sources: set[uuid.UUID]


def cascade(memory_ids: Iterable[uuid.UUID] = (), source_ids: Iterable[uuid.UUID] = ()) -> Doomed:
    """Return all that goes with these.

    A source goes with any of its inputs, and a memory with the last source of its live text.
    """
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


def locked_cascade(ids: set[uuid.UUID], source_ids: Collection[uuid.UUID]) -> Doomed:
    doomed, latest = None, cascade(ids, source_ids)
    # Until a derived memory's scope is locked, something new can still be derived from it.
    while latest != doomed:
        doomed = latest
        touched = Memory.objects.filter(sources__in=doomed.sources)
        queries.lock_scopes(touched)
        # What is under a hold may not lose a source, so it is hidden whole.
        whole = set(under_hold(touched).values_list("id", flat=True))
        latest = cascade(ids | whole, source_ids)
    return latest


def with_merged(ids: set[uuid.UUID]) -> set[uuid.UUID]:
    """Return these ids, and those of the other wordings that were merged into them."""
    found, latest = set(ids), ids
    while latest:
        merged = Memory.objects.filter(superseded_by__in=latest, merged=True)
        latest = set(merged.values_list("id", flat=True)) - found
        found |= latest
    return found


def messages_behind(ids: set[uuid.UUID]) -> QuerySet[Any]:
    said = lineage.came_from(Lineage.objects.filter(memory__in=with_merged(ids)))
    return said.filter(thread__hidden_at=None)


def under_hold(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    return memories.filter(scope__subject__in=holds.on_memories().values("subject"))


def purge(
    actor: Actor,
    ids: set[uuid.UUID],
    *,
    source_ids: Collection[uuid.UUID] = (),
    block: bool = False,
    traceless: bool = False,
) -> int:
    """Delete along the cascade. The caller has checked the actor's right, and holds the locks.

    `traceless` leaves no tombstones. It is for text about a person who is being erased.
    """
    if not ids and not source_ids:
        return 0
    ids = with_merged(ids)
    doomed = locked_cascade(ids, source_ids)
    guard.require_removable(actor, doomed.memories)
    if guard.must_ask(actor):
        asked = Memory.objects.filter(id__in=ids, state=Status.ACTIVE, asks="")
        flags.ask(actor, asked.select_related("revision"), Reason.DELETION_ASKED)
        return 0
    ordered, blocked = sorted(doomed.memories), ids if block else set()
    entries.record(
        Change.DELETED,
        memories=ordered,
        sources=sorted(doomed.sources),
        blocked=sorted(blocked),
        traceless=traceless,
    )
    # Not for a merged wording whose keeper stays, and still rests on the same messages.
    kept = Q(memory__merged=True) & ~Q(memory__superseded_by__in=ids)
    lineage.withdraw_messages(Lineage.objects.filter(~kept, memory__in=ids))
    lineage.reconsolidate_inputs(doomed.memories - ids)
    subject_ids = _drop_sources(actor, doomed)
    for start in range(0, len(ordered), CHUNK):
        rows = Memory.objects.filter(id__in=ordered[start : start + CHUNK])
        # The row lock waits out a job that is adding a vector.
        memories = list(rows.select_related("scope").select_for_update(of=["self"]))
        if not traceless:
            tombstones.bury(memories, blocked=blocked)
        queries.record(actor, Action.MEMORY_DELETED, memories)
        announce(actor, EventType.MEMORY_DELETED, memories=[memory.id for memory in memories])
        subject_ids |= {memory.scope.subject_id for memory in memories}
        if held := list(under_hold(rows).values_list("id", flat=True)):
            transitions.hide(held)
        erasers.erase_memories({memory.id for memory in memories} - set(held))
    deleted.send(None, subject_ids=subject_ids - {None})
    return len(ordered)


def drop_revisions(revisions: QuerySet[Revision]) -> int:
    """Delete old versions, with the sources that wrote nothing else. Call under their locks."""
    old = revisions.exclude(memory__revision=F("id"))
    old = old.exclude(memory__scope__subject__in=holds.on_memories().values("subject"))
    found = list(old.values_list("id", "memory", "source", "memory__scope__subject"))
    if not found:
        return 0
    ids, memories, sources, subject_ids = zip(*found, strict=True)
    entries.record(Change.REVISIONS_DELETED, revisions=ids)
    Revision.objects.filter(id__in=ids).delete()
    theirs = Revision.objects.filter(memory=OuterRef("memory"))
    needed = theirs.filter(Q(source=OuterRef("pk")) | Q(number=OuterRef("version")))
    orphaned = Q(id__in=sources) | Q(memory__in=memories, version__isnull=False)
    Source.objects.filter(orphaned, ~Exists(needed)).delete()
    deleted.send(None, subject_ids=set(subject_ids) - {None})
    return len(ids)


def _drop_sources(actor: Actor, doomed: Doomed) -> set[uuid.UUID | None]:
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
    return {memory.scope.subject_id for memory in memories}
