"""Background work that indexes and sifts messages, and gives them their vectors."""

from django.db.models import Exists, OuterRef, QuerySet

from memoryconsole.jobs.models import Job
from memoryconsole.memories import visibility
from memoryconsole.memories.embedding import embed_some, unless_stopped
from memoryconsole.search import embedder, passages
from memoryconsole.tenants import locks
from memoryconsole.tenants.models import Subject
from memoryconsole.text import encoder
from memoryconsole.threads import index, sifting
from memoryconsole.threads.models import OUTDATED, Message, MessageEmbedding


def embed_missing(job: Job) -> bool:
    embedded = MessageEmbedding.objects.filter(message=OuterRef("pk"))
    waiting = Message.objects.filter(~Exists(embedded), subject=job.target, searchable=True)
    unindexed = Message.objects.filter(
        OUTDATED, visibility.not_stopped("subject__"), subject=job.target
    )
    unsifted = Message.objects.filter(subject=job.target, searchable=True, sifted=False)

    def step() -> int | None:
        if index.step(unindexed):
            return 1
        return 1 if encoder.is_fetched() and sifting.step(unsifted) else embed(waiting)

    return unless_stopped(job, Subject.objects.filter(id=job.target), step)


def embed(waiting: QuerySet[Message]) -> int | None:
    """Embed one batch of them. Returns how many were stored, or None if there were none."""
    texts = {m.id: m.indexed_text for m in waiting.only("content", "blanks")[: embedder.JOB_BATCH]}
    if not texts:
        return None
    vectors = embed_some((id, passages.split(text.strip() or "…")) for id, text in texts.items())
    # Recheck under a lock: a vector of text since deleted or changed must not be stored.
    left = waiting.filter(id__in=vectors, searchable=True)
    locks.take(ids=left.values_list("subject", flat=True))
    unchanged = (
        m for m in left.only("subject", "content", "blanks") if m.indexed_text == texts[m.id]
    )
    owners, model = {each.id: each.subject_id for each in unchanged}, embedder.name()
    MessageEmbedding.objects.filter(message__in=owners).delete()
    MessageEmbedding.objects.bulk_create(
        MessageEmbedding(message_id=id, subject_id=owner, passage=at, model=model, vector=vector)
        for id, owner in owners.items()
        for at, vector in enumerate(vectors[id])
    )
    return len(owners)
