"""After a change of embedder, replace every vector in the background.

Each row says which embedder made it, so a step can be repeated or lost without harm. All the
passages of a text are replaced together, so the first stands for them.
"""

import uuid
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.memories import embedding as memories
from memoryconsole.memories import visibility
from memoryconsole.memories.models import Embedding, Memory
from memoryconsole.reembedding import hosts, reindex
from memoryconsole.reembedding.models import Progress
from memoryconsole.search import embedder
from memoryconsole.tenants.isolation import current_tenant_id, tenant_scope
from memoryconsole.tenants.models import Subject, Tenant
from memoryconsole.threads import embedding as messages
from memoryconsole.threads.models import Message, MessageEmbedding

# For what was passed over, such as the data of someone whose restriction has since been lifted.
RECHECK_AFTER = timedelta(hours=1)
RETRY_AFTER = timedelta(seconds=30)
FIRST = uuid.UUID(int=0)


def _stopped() -> QuerySet[Subject]:
    return Subject.objects.exclude(visibility.not_stopped())


def _stale_memories() -> QuerySet[Embedding]:
    stale = Embedding.objects.filter(visibility.NOT_HIDDEN.q("memory__"), passage=0)
    stale = stale.exclude(model=embedder.name())
    return stale.exclude(scope__in=_stopped().filter(scopes__isnull=False).values("scopes"))


def _stale_messages() -> QuerySet[MessageEmbedding]:
    kept = MessageEmbedding.objects.filter(
        visibility.NOT_HIDDEN.q("message__thread__"), passage=0, message__searchable=True
    )
    return kept.exclude(model=embedder.name()).exclude(subject__in=_stopped())


def under_way() -> Progress | None:
    return Progress.objects.filter(finished_at=None).first()


def notice_everywhere() -> None:
    hosts.note()
    for tenant_id in Tenant.objects.filter(fenced_at=None).values_list("id", flat=True):
        with tenant_scope(tenant_id):
            reindex.notice()
            notice()


def notice() -> None:
    """Start re-embedding, if the tenant has vectors that another embedder made."""
    if not embedder.name() or Job.objects.filter(tenant_id=current_tenant_id(), kind=kinds.REEMBED):
        return
    recent = Progress.objects.filter(checked_at__gt=timezone.now() - RECHECK_AFTER)
    if recent.filter(embedder=embedder.name()).exclude(finished_at=None):
        return
    if _begin().finished_at is None:
        queue.enqueue(kinds.REEMBED)


def _begin() -> Progress:
    last, _made = Progress.objects.select_for_update().get_or_create()
    progress = Progress(
        id=last.id,
        embedder=embedder.name(),
        label=embedder.label(),
        memories=_stale_memories().count(),
        messages=_stale_messages().count(),
    )
    if not progress.total:
        # The record of the last change stands.
        progress = last if last.embedder == progress.embedder else progress
        progress.checked_at = timezone.now()
        progress.finished_at = progress.finished_at or progress.checked_at
    progress.save(force_update=True)
    return progress


def step(job: Job) -> bool:
    progress = under_way()
    if progress is None:
        return False
    try:
        embedder.fetch()
        if progress.embedder != embedder.name():
            progress = _begin()
        (_next_messages if progress.at_messages else _next_memories)(progress)
        progress.failure = ""
    except embedder.Unavailable as error:
        progress.failure = str(error)
        queue.postpone(job, RETRY_AFTER, cause="Unavailable")
    progress.save()
    return progress.finished_at is None


def _next_memories(progress: Progress) -> None:
    # A scope at a time, so that its vectors stay together on disk.
    stale = _stale_memories().filter(scope__gte=progress.reached or FIRST).order_by("scope")
    batch = dict(stale.values_list("memory", "scope")[: embedder.JOB_BATCH])
    if not batch:
        progress.memories_done = progress.memories
        progress.at_messages, progress.reached = True, None
        return
    stored = memories.embed(Memory.objects.filter(id__in=batch, embedding__passage=0))
    progress.memories_done = min(progress.memories_done + (stored or 0), progress.memories)
    progress.reached = min(batch.values())


def _next_messages(progress: Progress) -> None:
    stale = _stale_messages().filter(subject__gte=progress.reached or FIRST).order_by("subject")
    batch = dict(stale.values_list("message", "subject")[: embedder.JOB_BATCH])
    if not batch:
        progress.messages_done, progress.reached = progress.messages, None
        progress.finished_at = progress.checked_at = timezone.now()
        return
    stored = messages.embed(Message.objects.filter(id__in=batch, embedding__passage=0))
    progress.messages_done = min(progress.messages_done + (stored or 0), progress.messages)
    progress.reached = min(batch.values())
