"""Repeats ledger entries about memories. Each takes its locks, since requests may be running."""

import uuid
from datetime import datetime

from django.utils import timezone

from memoryconsole.gate.vocabulary import Topic
from memoryconsole.ledger.entries import Change
from memoryconsole.ledger.recovery import replay
from memoryconsole.memories import closures, consent, flags, index, queries, transitions
from memoryconsole.memories.delete import forget, retract, tombstones
from memoryconsole.memories.models import HELD, Memory, Revision, Source, Status
from memoryconsole.tenants import locks
from memoryconsole.tenants.actors import Actor

Ids = list[uuid.UUID]


@replay(Change.DELETED)
def deleted(actor: Actor, memories: Ids, sources: Ids, blocked: Ids, traceless: bool) -> None:
    def here(ids: Ids) -> set[uuid.UUID]:
        return set(Memory.objects.filter(id__in=ids).values_list("id", flat=True))

    queries.lock_scopes(Memory.objects.filter(id__in=[*memories, *blocked]))
    forget.purge(actor, here(blocked), block=True)
    source_ids = set(Source.objects.filter(id__in=sources).values_list("id", flat=True))
    forget.purge(actor, here(memories), source_ids=source_ids, traceless=traceless)


@replay(Change.REVISIONS_DELETED)
def revisions_deleted(actor: Actor, revisions: Ids) -> None:
    queries.lock_scopes(Memory.objects.filter(revisions__in=revisions))
    # Where one is still the live text, the correction that replaced it is lost with the restore.
    stranded = Memory.objects.filter(revision__in=revisions)
    forget.purge(actor, set(stranded.values_list("id", flat=True)))
    forget.drop_revisions(Revision.objects.filter(id__in=revisions))


@replay(Change.PAUSED)
def paused(actor: Actor, memories: Ids, on: bool) -> None:
    queries.lock_scopes(found := Memory.objects.filter(id__in=memories).select_related("scope"))
    if on:
        found.update(paused_at=timezone.now())
    else:
        flags.unpause(list(found))


@replay(Change.EXPIRY_CHANGED)
def expiry_changed(actor: Actor, memories: Ids, expires_at: datetime | None) -> None:
    queries.lock_scopes(Memory.objects.filter(id__in=memories))
    with transitions.settling_revived(actor, memories):
        Memory.objects.filter(id__in=memories).update(expires_at=expires_at)


@replay(Change.SCOPES_CLOSED)
def scopes_closed(actor: Actor, scopes: Ids, on: bool, for_all: bool) -> None:
    closures.mark(scopes, on=on, for_all=for_all)


@replay(Change.TEXT_WITHDRAWN)
def text_withdrawn(actor: Actor, revisions: Ids, instead: uuid.UUID | None) -> None:
    """Take the old text out of use. The ledger does not hold the new one."""
    queries.lock_scopes(Memory.objects.filter(revisions__in=revisions))
    Memory.objects.filter(fallback__in=revisions).update(fallback=None)
    for memory in Memory.objects.filter(revision__in=revisions, state__in=[Status.ACTIVE, *HELD]):
        transitions.take_out(actor, memory)
    withdrawn = Memory.objects.filter(state=Status.SUPERSEDED, superseded_by=None, valid_until=None)
    # An undo went back to the very text that an earlier entry withdrew.
    for memory in withdrawn.filter(revision__in=[instead] if instead else []):
        vector = index.vector_for(memory.content)
        transitions.go_live(actor, memory, memory.revision, memory.trust, vector)


@replay(Change.RETRACTED)
def retracted(actor: Actor, sources: Ids) -> None:
    retract.retract(actor, set(Source.objects.filter(id__in=sources).values_list("id", flat=True)))


@replay(Change.CONSENT_CHANGED)
def consent_changed(actor: Actor, subject: uuid.UUID, topic: str, given: bool) -> None:
    if person := locks.subject(subject):
        for each in Topic:
            if consent.topic_digest(person, each) == topic:
                consent.apply(actor, person, each, given=given, shown="")


@replay(Change.BLOCKS_LIFTED)
def blocks_lifted(actor: Actor, subject: uuid.UUID) -> None:
    if locks.subject(subject):
        tombstones.unblock(subject)
