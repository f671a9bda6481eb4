"""Background work that gives messages their vectors."""

from django.db.models import Exists, OuterRef, QuerySet

from memoryconsole.jobs.models import Job
from memoryconsole.memories.embedding import REPLACING, unless_stopped
from memoryconsole.search import embedder
from memoryconsole.tenants import locks
from memoryconsole.tenants.models import Subject
from memoryconsole.threads.models import Message, MessageEmbedding


def embed_missing(job: Job) -> bool:
    embedded = MessageEmbedding.objects.filter(message=OuterRef("pk"))
    waiting = Message.objects.filter(~Exists(embedded), subject=job.target, searchable=True)
    return unless_stopped(job, Subject.objects.filter(id=job.target), lambda: embed(waiting))


def embed(waiting: QuerySet[Message]) -> int | None:
    """Embed one batch of them. Returns how many were stored, or None if there were none."""
    texts = dict(waiting.values_list("id", "content")[: embedder.JOB_BATCH])
    if not texts:
        return None
    embedder.fetch()
    vectors = dict(zip(texts, embedder.embed(list(texts.values())), strict=True))
    # Recheck under a lock: a vector of text since deleted or changed must not be stored.
    left = waiting.filter(id__in=texts, searchable=True)
    locks.take(ids=left.values_list("subject", flat=True))
    rows = [
        MessageEmbedding(message_id=id, subject_id=owner, model=embedder.name(), vector=vectors[id])
        for id, owner in left.values_list("id", "subject")
    ]
    MessageEmbedding.objects.bulk_create(rows, unique_fields=["message"], **REPLACING)
    return len(rows)
