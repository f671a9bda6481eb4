"""After an upgrade, work out terms, slots, themes, topics and traits again from the stored text.

Each row says which version worked them out, so a step can be repeated or lost without harm.
"""

from typing import Any

from django.db.models import QuerySet

from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.memories import index as memory_index
from memoryconsole.memories import policies, queries, recheck, revalidate, visibility
from memoryconsole.memories.models import OUTDATED as OUTDATED_MEMORY
from memoryconsole.memories.models import Memory
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import current_tenant_id, tenant_scope
from memoryconsole.tenants.models import Scope, Tenant
from memoryconsole.text import encoder
from memoryconsole.threads import index as message_index
from memoryconsole.threads.models import OUTDATED as OUTDATED_MESSAGE
from memoryconsole.threads.models import Message

# Small, because their owner's writes wait meanwhile.
BATCH = 50


def outdated_memories() -> QuerySet[Memory]:
    return visibility.shown().filter(OUTDATED_MEMORY, visibility.not_stopped("scope__subject__"))


def outdated_messages() -> QuerySet[Message]:
    return Message.objects.filter(
        OUTDATED_MESSAGE, visibility.not_stopped("subject__"), visibility.NOT_HIDDEN.q("thread__")
    )


def notice_everywhere() -> None:
    for tenant_id in Tenant.objects.filter(fenced_at=None).values_list("id", flat=True):
        with tenant_scope(tenant_id):
            notice()


def notice() -> None:
    """Start re-indexing, if the tenant has rows that an older version indexed."""
    under_way = Job.objects.filter(tenant_id=current_tenant_id(), kind=kinds.REINDEX)
    if not under_way and any(
        each.exists() for each in (outdated_memories(), outdated_messages(), recheck.unchecked())
    ):
        queue.enqueue(kinds.REINDEX)


@encoder.caching()
def step(job: Job) -> bool:
    """Rebuild one batch, memories first. It has one owner, so a step waits for only one lock."""
    if Tenant.objects.exclude(fenced_at=None).filter(id=job.tenant_id).exists():
        return False
    encoder.fetch()
    actor = Actor(Tenant.objects.get(id=job.tenant_id))
    if oldest := recheck.unchecked().order_by("created_at").first():
        # Once with no lock, so that its owner's writes need not wait for the encoder.
        revalidate.verdict(oldest.memory, oldest, policies.current())
        queries.lock_scopes(Memory.objects.filter(id=oldest.memory_id))
        for revision in recheck.unchecked().filter(id=oldest.id):
            recheck.decide(actor, revision)
        return True
    memories, messages = outdated_memories(), outdated_messages()
    # In the order of the indexes of outdated rows, or each step might scan all that are done.
    if first := memories.order_by("scope").values_list("scope", "scope__subject").first():
        scope_id, subject_id = first
        scopes.lock_existing(map(scopes.address_of, Scope.objects.filter(id=scope_id)))
        # With the subject too, since a merge may have given the scope another meanwhile.
        theirs = memories.filter(scope=scope_id, scope__subject=subject_id)
        memory_index.rebuild(batch := _batch(theirs.select_related("revision", "scope__subject")))
        recheck.topics(actor, batch)
        return True
    if owner := messages.order_by("subject").values_list("subject", flat=True).first():
        message_index.step(messages.filter(subject=owner))
        queue.enqueue_once(kinds.EMBED_MESSAGES, owner)  # which sifts them
        return True
    return False


def _batch(rows: QuerySet[Any]) -> list[Any]:
    """Read a batch. Call under the owner's lock, so that it holds no deleted or corrected text."""
    return list(rows.select_for_update(no_key=True, skip_locked=True, of=["self"])[:BATCH])
