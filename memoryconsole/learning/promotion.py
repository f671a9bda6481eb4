"""Promotes what was noted in several threads to the person's own memory."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from memoryconsole.gate.vocabulary import DECLARABLE, DERIVED, Kind, Reason, SourceType, Trust
from memoryconsole.learning.passes import Action, Record
from memoryconsole.memories import policies, transitions, visibility
from memoryconsole.memories.models import Memory, Status
from memoryconsole.memories.uses import Limits
from memoryconsole.memories.write import remember
from memoryconsole.memories.write.candidates import Candidate, Method, Origin
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Scope
from memoryconsole.text.changes import Reader
from memoryconsole.text.values import Relation

THREADS = 2
AMONG = 500


def promote(actor: Actor, fresh: QuerySet[Memory], record: Record) -> None:
    """Move what several threads noted into the person's own scope. Call under their lock."""
    for memory in fresh.select_related("revision", "scope__subject"):
        threads = Scope.objects.filter(subject=memory.scope.subject, name__startswith="thread:")
        noted = visibility.usable(threads).filter(
            kind__in=[Kind.FACT, Kind.PREFERENCE],
            trust=Trust.STATED,
            revision__source__type__in=set(DECLARABLE) - set(DERIVED),
            conflicts=None,
        )
        latest = noted.select_related("revision__source__key__agent", "scope__subject")
        alike = [
            each
            for each in latest.order_by("-created_at")[:AMONG]
            if Limits.of(each) == Limits.of(memory) and _says_the_same(each, memory)
            if not _has_own_expiry(each)
        ]
        if memory in alike and len({each.scope_id for each in alike}) >= THREADS:
            for each in reversed(alike):
                _move(actor, each, memory.content, record)


def _has_own_expiry(memory: Memory) -> bool:
    """Whether somebody gave it an expiry of its own, in place of its scope's."""
    usual = policies.default_expiry(policies.current(), Kind(memory.kind), memory.scope.name)
    if memory.expires_at is None or usual is None:
        return memory.expires_at is not None
    lifetime = memory.expires_at - memory.created_at
    return lifetime < usual - timezone.now() - timedelta(hours=1)


def _says_the_same(one: Memory, other: Memory) -> bool:
    same_text = one.digest == other.digest
    return same_text or Reader().compare(one.content, other.content) == Relation.SAME


def _move(actor: Actor, memory: Memory, text: str, record: Record) -> None:
    """Write it again from its own source. If derived from the original, it would expire with it."""
    source, subject = memory.revision.source, memory.scope.subject
    assert subject
    candidate = Candidate(
        subject=subject.external_id,
        content=text,
        kind=Kind(memory.kind),
        key=memory.key,
        metadata=memory.revision.metadata,
        importance=memory.importance,
        confidence=memory.confidence,
        observed_at=memory.observed_at,
        source=Origin(SourceType(source.type), source.ref, source.quote),
        thread=source.thread.external_id if source.thread else "",
        derived_from=memory.input_ids,
        derived_by=Method(rule="promotion"),
        exposed=False,  # it was trusted when it was written
        **Limits.of(memory).values(),
    )
    writer = Actor(actor.tenant, key=source.key) if source.key and source.key.is_live else actor
    [written] = remember.remember_many(writer, [candidate], limited=False)
    promoted = Memory.objects.filter(id__in=[written.memory_id], state=Status.ACTIVE).first()
    if promoted is None:
        record.note_write(written)
        return
    if transitions.merge(actor.as_model(), promoted, memory, as_source=False):
        record.note(Action.PROMOTED, promoted.id, memory.id, [Reason.RECURRED])
