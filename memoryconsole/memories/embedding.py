"""Background work that gives memories their vectors."""

import uuid
from collections.abc import Callable, Iterable
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet

from memoryconsole.jobs import queue
from memoryconsole.jobs.models import Job
from memoryconsole.memories import index
from memoryconsole.memories.models import Embedding, Memory, Status
from memoryconsole.search import embedder
from memoryconsole.tenants.models import Subject

PUT_OFF = timedelta(minutes=10)


def unless_stopped(job: Job, owner: QuerySet[Subject], step: Callable[[], int | None]) -> bool:
    """Do the job's step, and say whether more remains.

    The words of someone who has since been restricted do not go to an endpoint.
    """
    person = owner.first()
    # An erasure is never lifted, and would fail if new rows kept landing behind it.
    if person and person.fenced_at:
        return False
    if not (person and person.is_stopped and embedder.provider()):
        return step() is not None
    queue.postpone(job, PUT_OFF, cause="Unavailable")
    return True


def embed_some(
    texts: Iterable[tuple[uuid.UUID, list[str]]],
) -> dict[uuid.UUID, list[embedder.Vector]]:
    """Return the vectors of each id's passages, for as many of the first ids as fill one batch."""
    taken: dict[uuid.UUID, list[str]] = {}
    for id, parts in texts:
        taken[id] = parts
        if sum(map(len, taken.values())) >= embedder.JOB_BATCH:
            break
    embedder.fetch()
    vectors = iter(embedder.embed([part for parts in taken.values() for part in parts]))
    return {id: [next(vectors) for _part in parts] for id, parts in taken.items()}


def embed_missing(job: Job) -> bool:
    waiting = Memory.objects.filter(
        ~Exists(Embedding.objects.filter(memory=OuterRef("pk"), passage=0)),
        scope=job.object_id,
        searchable=True,
        state__in=[Status.ACTIVE, Status.SUPERSEDED],
    )
    return unless_stopped(job, Subject.objects.filter(scopes=job.target), lambda: embed(waiting))


def embed(waiting: QuerySet[Memory]) -> int | None:
    """Embed one batch of them. Returns how many were stored, or None if there were none."""
    memories = list(waiting.select_related("revision")[: embedder.JOB_BATCH])
    if not memories:
        return None
    vectors = embed_some((memory.id, index.passages_of(memory)) for memory in memories)
    memories = [memory for memory in memories if memory.id in vectors]
    # Recheck under a lock: a vector of text since corrected or deleted must not be stored.
    unchanged = waiting.filter(revision__in=[memory.revision_id for memory in memories])
    locked = unchanged.select_for_update(no_key=True, skip_locked=True, of=["self"])
    ids = set(locked.values_list("id", flat=True))
    # Leave out those whose old vector is locked, since waiting could deadlock with an edit.
    old = Embedding.objects.filter(memory__in=ids).values_list("memory", "passage")
    ids -= {id for id, _passage in set(old) - set(old.select_for_update(skip_locked=True))}
    Embedding.objects.filter(memory__in=ids).delete()
    Embedding.objects.bulk_create(
        index.embedding(memory, vector, passage)
        for memory in memories
        if memory.id in ids
        for passage, vector in enumerate(vectors[memory.id])
    )
    return len(ids)
