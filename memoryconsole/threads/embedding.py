"""Background work that gives messages their vectors."""

from django.db.models import Exists, OuterRef, QuerySet

from memoryconsole.jobs.models import Job
from memoryconsole.memories.embedding import embed_some, unless_stopped
from memoryconsole.search import embedder, passages
from memoryconsole.tenants import locks
from memoryconsole.tenants.models import Subject
from memoryconsole.threads.models import Message, MessageEmbedding


def embed_missing(job: Job) -> bool:
    embedded = MessageEmbedding.objects.filter(message=OuterRef("pk"))
    waiting = Message.objects.filter(~Exists(embedded), subject=job.target, searchable=True)
    return unless_stopped(job, Subject.objects.filter(id=job.target), lambda: embed(waiting))


def embed(waiting: QuerySet[Message]) -> int | None:
    """Embed one batch of them. Returns how many were stored, or None if there were none."""
    texts = waiting.values_list("id", "content")[: embedder.JOB_BATCH]
    if not texts:
        return None
    vectors = embed_some((id, passages.split(text)) for id, text in texts)
    # Recheck under a lock: a vector of text since deleted or changed must not be stored.
    left = waiting.filter(id__in=vectors, searchable=True)
    locks.take(ids=left.values_list("subject", flat=True))
    owners, model = dict(left.values_list("id", "subject")), embedder.name()
    MessageEmbedding.objects.filter(message__in=owners).delete()
    MessageEmbedding.objects.bulk_create(
        MessageEmbedding(message_id=id, subject_id=owner, passage=at, model=model, vector=vector)
        for id, owner in owners.items()
        for at, vector in enumerate(vectors[id])
    )
    return len(owners)
