"""Changing what a memory says. Every change is a new revision, and passes the gate."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import DECLARABLE, Kind, Outcome, Reason, SourceType, Trust
from memoryconsole.lib.errors import Forbidden, StaleVersion, WrongState, one
from memoryconsole.lib.sql import insert
from memoryconsole.memories import (
    flags,
    guard,
    index,
    queries,
    rulings,
    sayings,
    transitions,
    visibility,
)
from memoryconsole.memories.models import Memory, Review, Revision, Status
from memoryconsole.memories.sayings import Sayings
from memoryconsole.memories.uses import Limits
from memoryconsole.memories.write import admit, objections, overwrite, remember
from memoryconsole.memories.write.candidates import Candidate, Method, Origin, Procedure, Written
from memoryconsole.memories.write.commit import Commit
from memoryconsole.memories.write.draft import Draft
from memoryconsole.memories.write.lookups import Lookups
from memoryconsole.search.embedder import Vector
from memoryconsole.tenants import scopes, storage
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission
from memoryconsole.text import encoder
from memoryconsole.text.blanks import Cause


@dataclass(frozen=True, kw_only=True)
class Edit:
    """What is left out stays as it is."""

    content: str | None = None
    source: Origin | None = None
    metadata: dict[str, Any] | None = None
    observed_at: datetime | None = None
    thread: str = ""
    derived_from: Sequence[uuid.UUID] = ()
    derived_by: Method = field(default_factory=Method)
    procedure: Procedure | None = None
    restored_from: int | None = None
    # Memories and messages that say the same as the old text, and are to stay as they are.
    spare: Sequence[uuid.UUID] = ()


@transaction.atomic
@encoder.caching()
def correct(actor: Actor, memory_id: uuid.UUID, edit: Edit, *, expected_version: int) -> Written:
    actor.require(Permission.WRITE)
    memory = _editable(actor, memory_id, edit, expected_version)
    # People, staff and the privacy office can always put a memory right.
    if actor.key and not actor.can(Permission.PRIVACY):
        storage.require_room(actor.tenant, chars=len(edit.content or memory.content))
    if not (edit.source or actor.person) and memory.trust == Trust.UNTRUSTED:
        # Its source's type alone may not say why it is untrusted.
        actor = replace(actor, untrusted=True)
    draft = admit.admit(actor, _candidate(actor, memory, edit), Lookups())
    if actor.member and draft.outcome == Outcome.STORED:
        # Staff edit by proposing, so that each of their changes is also a recorded decision.
        draft.outcome, draft.grounds = Outcome.QUARANTINED, [Reason.EDITED_BY_STAFF]
    if draft.outcome == Outcome.REJECTED:
        written = Written(Outcome.REJECTED, draft.reasons, topics=draft.topics)
    else:
        vector = index.vector_for(draft.candidate.content) if draft.wants_vector else None
        if _corrects(draft, memory):
            # Once with no lock, so that the person's other writes need not wait for the encoder.
            sayings.find(actor, [memory], instead=draft.candidate.content)
        scopes.lock_all(draft.addresses)
        # Read again under the lock: of several edits to one version, only the first may win.
        memory = _editable(actor, memory_id, edit, expected_version)
        written = _apply(draft, memory, edit, vector)
    insert([remember.event(actor, Action.MEMORY_CORRECTED, memory.scope.subject_id, written)])
    return written


@transaction.atomic
def restore(actor: Actor, memory_id: uuid.UUID, number: int, *, expected_version: int) -> Written:
    """Make an earlier version's text current again, as a new version."""
    memory = one(visibility.within_reach(actor), id=memory_id)
    earlier = one(memory.revisions.all(), number=number, review=Review.ACCEPTED)
    edit = Edit(content=earlier.content, metadata=earlier.metadata, restored_from=number)
    return correct(actor, memory_id, edit, expected_version=expected_version)


def _editable(actor: Actor, memory_id: uuid.UUID, edit: Edit, expected_version: int) -> Memory:
    memory = one(visibility.within_reach(actor), id=memory_id)
    if memory.version != expected_version:
        raise StaleVersion(
            _("This memory has changed. It is now at version %(version)s.")
            % {"version": memory.version}
        )
    ended = memory.state in (Status.SUPERSEDED, Status.REJECTED)
    # After a crash or a restore, the ledger may have withdrawn the old text and lack the new.
    withdrawn = memory.state == Status.SUPERSEDED and memory.valid_until is None
    completes_correction = withdrawn and edit.content not in (None, memory.content)
    if ended and not actor.person and not completes_correction:
        raise WrongState(f"This memory is {memory.state}. Write a new one instead.")
    guard.require_editable(actor, memory)
    queries.require_unrestricted(actor, [memory])
    return memory


def _candidate(actor: Actor, memory: Memory, edit: Edit) -> Candidate:
    address, source = scopes.address_of(memory.scope), memory.revision.source
    system, version = memory.revision.system, memory.revision.system_version
    same_system = Procedure(system=system, system_version=version) if system else None
    thread, derived_from, exposed = edit.thread, edit.derived_from, None
    if actor.person:
        origin = Origin(SourceType.CONSOLE)
    elif edit.source or source.type not in DECLARABLE:
        origin = edit.source or Origin(SourceType.AGENT)
    else:
        # A bare edit stands where the memory stood, so it neither gains trust nor loses it.
        origin = Origin(SourceType(source.type), source.ref, source.quote)
        thread = thread or (source.thread.external_id if source.thread else "")
        derived_from = derived_from or tuple(memory.input_ids)
        if edit.thread or edit.derived_from:
            exposed = True  # the old source does not vouch for what comes from somewhere new
        elif edit.content in (None, memory.content) and memory.trust > Trust.UNTRUSTED:
            exposed = False
    return Candidate(
        subject=address.subject,
        scope=address.name,
        kind=Kind(memory.kind),
        key=memory.key,
        path=memory.path,
        is_json=memory.is_json,
        searchable=memory.searchable,
        content=memory.content if edit.content is None else edit.content,
        source=origin,
        metadata=memory.revision.metadata if edit.metadata is None else edit.metadata,
        observed_at=edit.observed_at,
        thread=thread,
        derived_from=derived_from,
        derived_by=edit.derived_by,
        exposed=exposed,
        procedure=edit.procedure or same_system,
        **Limits.of(memory).values(),
    )


def _corrects(draft: Draft, memory: Memory) -> bool:
    """Whether the edit takes back something that is in use, and does more than reword it."""
    return memory.state == Status.ACTIVE and not (
        draft.held or memory.path or sayings.rewords(memory.content, draft.candidate.content)
    )


def _apply(draft: Draft, memory: Memory, edit: Edit, vector: Vector | None) -> Written:
    writes = [(draft, memory.scope)]
    if reason := objections.find(
        draft, memory.scope, objections.tombstones_for(writes)[0], memory.content
    ):
        return Written(Outcome.REJECTED, [reason])
    candidate, in_use = draft.candidate, memory.state == Status.ACTIVE
    same_text = candidate.content == memory.content
    system_version = memory.revision.system_version
    same_system = not edit.procedure or edit.procedure.system_version == system_version
    if in_use and same_text and same_system and candidate.metadata == memory.revision.metadata:
        return Written(Outcome.DUPLICATE, [*draft.removed, Reason.UNCHANGED], memory.id)
    if in_use and draft.trust < memory.trust and not draft.held:
        if draft.digest == memory.digest:
            raise Forbidden("A less trusted source cannot change this memory.", field="source")
        metadata = {} if edit.metadata is None else candidate.metadata
        draft.candidate = replace(candidate, metadata=metadata)
        commit = Commit(writes, lambda text: vector)
        written = commit.store(draft, memory.scope, disputes=memory)
        insert(commit.finish())
        return written

    old, also, corrects = memory.revision, Sayings(), _corrects(draft, memory)
    if corrects:
        also = sayings.find(draft.actor, [memory], instead=candidate.content).without(edit.spare)
        also.withhold(draft.actor, Cause.CORRECTED)
        flags.pause(draft.actor, also.alike, asks=Reason.LIKE_WITHDRAWN)
        for twin in also.same:
            transitions.take_out(draft.actor, twin, by=memory)
    written = overwrite.revise(
        draft, memory, vector, in_use=in_use, restored_from=edit.restored_from
    )
    theirs = candidate.source.type == SourceType.USER and sayings.is_their_choice(draft.actor)
    if corrects and (theirs or draft.trust == Trust.OWN):
        rulings.deny(Revision.objects.filter(id__in=[old.id, *(e.revision_id for e in also.same)]))
    written.also = also.counts
    return written
