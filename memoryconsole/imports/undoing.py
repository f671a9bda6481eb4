"""Takes back the sources that an import added, and leaves nothing that would bar a second try."""

import uuid
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from memoryconsole.imports.models import Import
from memoryconsole.memories import controls, queries, visibility
from memoryconsole.memories.delete import forget, retract
from memoryconsole.memories.models import Memory, Source, Status, Tombstone
from memoryconsole.tenants.actors import Actor

BATCH = 500


@dataclass(frozen=True)
class Effect:
    # Memories that stand on the import alone, and those that have other sources too.
    going: int
    staying: int
    # Those that it replaced, and that have stayed so.
    replaced: int


def effect(upload: Import) -> Effect:
    added = upload.traces.exclude(source=None).values("source")
    touched = visibility.shown().filter(id__in=Source.objects.filter(id__in=added).values("memory"))
    staying = touched.filter(_has_source_beside(added)).count()
    replaced = upload.traces.filter(digest="", memory__state=Status.SUPERSEDED).count()
    return Effect(touched.count() - staying, staying, replaced)


def _has_source_beside(source_ids: QuerySet[Any, Any] | set[uuid.UUID]) -> Exists:
    return Exists(Source.objects.filter(memory=OuterRef("pk")).exclude(id__in=source_ids))


def undo_batch(actor: Actor, upload: Import) -> bool:
    """Undo one batch, with all of each memory's traces, and return whether more remain."""
    ids = set(upload.traces.order_by("-digest").values_list("memory", flat=True)[:BATCH])
    queries.lock_scopes(Memory.objects.filter(id__in=ids))
    traces = upload.traces.filter(memory__in=ids)
    # What is hidden has been deleted already, and is an erasure's or a hold's to see to.
    own = traces.filter(memory__in=visibility.shown()).exclude(source=None)
    if sources := retract.with_derived(set(own.values_list("source", flat=True))):
        Tombstone.objects.filter(id__in=own.values("tombstone"), blocks=False).delete()
        _remove(actor, sources)
    controls.fill_gaps(actor, traces.filter(digest="").values_list("memory", flat=True))
    traces.delete()
    return upload.traces.exists()


def _remove(actor: Actor, sources: set[uuid.UUID]) -> None:
    added = Source.objects.filter(id__in=sources)
    touched = Memory.objects.filter(id__in=set(added.values_list("memory", flat=True)))
    queries.lock_scopes(touched)
    began = timezone.now()
    # Retracting puts back what was there before. Most memories replaced nothing, and skip it.
    replaced = Exists(Memory.objects.filter(superseded_by=OuterRef("pk")))
    tangled = touched.filter(replaced | _has_source_beside(sources))
    theirs = added.filter(memory__in=tangled).values_list("id", flat=True)
    retracted = retract.retract(actor, set(theirs))
    Tombstone.objects.filter(
        memory_id__in=[memory.id for memory in retracted], created_at__gte=began
    ).delete()
    # Under a hold, to lose a source is to be hidden whole. These keep theirs, retracted.
    kept = forget.under_hold(touched).filter(_has_source_beside(sources))
    going = added.exclude(memory__in=kept.exclude(state=Status.REJECTED))
    forget.purge(actor, set(), source_ids=set(going.values_list("id", flat=True)), traceless=True)
