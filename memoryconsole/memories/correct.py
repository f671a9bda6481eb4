"""Changing what a memory says. Every change is a new revision, made through the door."""

import uuid
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit.models import Action
from memoryconsole.errors import Forbidden, NotFound, StaleVersion, WrongState
from memoryconsole.gate.vocabulary import DECLARABLE, Kind, Outcome, Reason, SourceType, Trust
from memoryconsole.memories import (
    door,
    index,
    lifetimes,
    lineage,
    queries,
    remember,
    supersession,
    tombstones,
)
from memoryconsole.memories.candidates import Candidate, Method, Origin, Written
from memoryconsole.memories.door import Draft
from memoryconsole.memories.models import (
    HELD,
    Conflict,
    Memory,
    Review,
    Revision,
    Status,
    Tombstone,
)
from memoryconsole.search.embedder import Vector
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission


@dataclass(frozen=True, kw_only=True)
class Edit:
    """What is left out stays as it is."""

    content: str | None = None
    source: Origin | None = None
    metadata: dict[str, Any] | None = None
    observed_at: datetime | None = None
    thread: str = ""
    derived_from: tuple[uuid.UUID, ...] = ()
    derived_by: Method = field(default_factory=Method)
    restored_from: int | None = None


@transaction.atomic
def correct(actor: Actor, memory_id: uuid.UUID, edit: Edit, *, expected_version: int) -> Written:
    actor.require(Permission.WRITE)
    memory = queries.one(queries.within_reach(actor), memory_id)
    _check_editable(actor, memory, expected_version)
    draft = door.admit(actor, _candidate(actor, memory, edit))
    if draft.outcome == Outcome.REJECTED:
        written = Written(Outcome.REJECTED, draft.reasons)
    else:
        [vector] = [None] if draft.held else index.vectors_for([draft.candidate.content])
        scopes.lock_all(draft.addresses)
        # Read again under the lock: of several edits to one version, only the first may win.
        memory = queries.one(queries.within_reach(actor), memory_id)
        _check_editable(actor, memory, expected_version)
        written = _apply(draft, memory, edit, vector)
    remember.audit(actor, Action.MEMORY_CORRECTED, memory.scope, written)
    return written


@transaction.atomic
def restore(actor: Actor, memory_id: uuid.UUID, number: int, *, expected_version: int) -> Written:
    """Make an earlier version's text current again, as a new version."""
    memory = queries.one(queries.within_reach(actor), memory_id)
    earlier = memory.revisions.filter(number=number, review=Review.ACCEPTED).first()
    if earlier is None:
        raise NotFound
    edit = Edit(content=earlier.content, metadata=earlier.metadata, restored_from=number)
    return correct(actor, memory_id, edit, expected_version=expected_version)


def _check_editable(actor: Actor, memory: Memory, expected_version: int) -> None:
    if memory.version != expected_version:
        raise StaleVersion(
            _("This memory has changed. It is now at version %(version)s.")
            % {"version": memory.version}
        )
    if not actor.person and memory.state in (Status.SUPERSEDED, Status.REJECTED):
        raise WrongState(f"This memory is {memory.state}. Write a new one instead.")


def _candidate(actor: Actor, memory: Memory, edit: Edit) -> Candidate:
    address, source = scopes.address_of(memory.scope), memory.revision.source
    thread, derived_from = edit.thread, edit.derived_from
    if actor.person:
        origin = Origin(SourceType.CONSOLE)
    elif edit.source or source.type not in DECLARABLE:
        origin = edit.source or Origin(SourceType.AGENT)
    else:
        # A bare edit stands where the memory stood, so it neither gains trust nor loses it.
        origin = Origin(SourceType(source.type), source.ref, source.quote)
        thread = thread or (source.thread.external_id if source.thread else "")
        derived_from = derived_from or tuple(memory.input_ids)
    return Candidate(
        subject=address.subject,
        scope=address.name,
        kind=Kind(memory.kind),
        key=memory.key,
        content=memory.content if edit.content is None else edit.content,
        source=origin,
        metadata=memory.revision.metadata if edit.metadata is None else edit.metadata,
        observed_at=edit.observed_at,
        thread=thread,
        derived_from=derived_from,
        derived_by=edit.derived_by,
    )


def _apply(draft: Draft, memory: Memory, edit: Edit, vector: Vector | None) -> Written:
    if reason := door.refusal(draft, memory.scope):
        return Written(Outcome.REJECTED, [reason])
    candidate, live = draft.candidate, memory.state == Status.ACTIVE
    same_text = candidate.content == memory.content
    if live and same_text and candidate.metadata == memory.revision.metadata:
        return Written(Outcome.DUPLICATE, [*draft.reasons[:-1], Reason.UNCHANGED], memory.id)
    weaker = draft.trust < memory.trust
    if live and weaker and not draft.held:
        if tombstones.text_digest(candidate.content) == memory.digest:
            raise Forbidden("A less trusted source cannot change this memory.", field="source")
        draft.candidate = replace(
            candidate, metadata={} if edit.metadata is None else candidate.metadata
        )
        return remember.commit(draft, memory.scope, vector, disputes=memory)

    takes_over = not draft.held or not (live or weaker)
    if takes_over:
        # Edits that were waiting were made against text that is now gone.
        memory.revisions.filter(review__in=HELD).update(review=Review.REJECTED)
    number = remember.next_number(memory)
    revision = draft.new_revision(memory, number, draft.add_source(memory, number))
    revision.restored_from = edit.restored_from
    revision.save(force_insert=True)
    if draft.held:
        if takes_over:
            memory.state = draft.outcome.value
            _point_at(memory, revision, draft)
        return Written(draft.outcome, draft.reasons, memory.id)

    if same_text and live:
        memory.sources.filter(version=memory.version).update(version=number)
    elif not same_text:
        Tombstone.objects.bulk_create(tombstones.make(memory, [memory.content]))
        supersession.retire_derived(memory)
        Conflict.objects.filter(Q(memory=memory) | Q(other=memory)).delete()
    memory.state, memory.superseded_by, memory.valid_until = Status.ACTIVE, None, None
    memory.review_at = lifetimes.default_review(memory.kind)
    _point_at(memory, revision, draft)
    index.remove(memory)
    index.add(memory, vector)
    outcome, reasons = supersession.settle(draft.actor, memory)
    pending = [Reason.EMBEDDING_PENDING] if vector is None else []
    return Written(outcome, [*draft.reasons, *reasons, *pending], memory.id)


def _point_at(memory: Memory, revision: Revision, draft: Draft) -> None:
    if revision.content != memory.content or draft.trust == Trust.OWN:
        memory.observed_at = memory.confirmed_at = draft.observed_at
    memory.revision = revision
    memory.trust = draft.trust
    memory.digest = tombstones.text_digest(revision.content)
    memory.length = index.length(revision.content)
    memory.updated_at = timezone.now()
    memory.save()
    lineage.rebind(memory)
