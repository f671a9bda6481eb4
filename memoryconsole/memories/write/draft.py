"""A write that has been admitted, and the rows that it can become."""

import hashlib
import json
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from django.db.models import Max
from django.utils import timezone

from memoryconsole.gate.policy import Policy
from memoryconsole.gate.vocabulary import FOR_THE_PERSON, Outcome, Reason, Trust
from memoryconsole.jobs import kinds, queue
from memoryconsole.lib.sql import insert
from memoryconsole.memories import lineage, policies, seals
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.lineage import Inputs
from memoryconsole.memories.models import Memory, Mention, Review, Revision, Source
from memoryconsole.memories.references import origin_of
from memoryconsole.memories.uses import Limits
from memoryconsole.memories.write.candidates import Candidate, Procedure
from memoryconsole.memories.write.lookups import Lookups
from memoryconsole.search import embedder
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.models import Subject
from memoryconsole.tenants.scopes import Address


def group_digest(revision: Revision, memory: Memory) -> str:
    """Return a digest of all that recall would give, so no write hides behind a harmless twin."""
    source = revision.source
    parts = [
        revision.digest,
        revision.kind,
        revision.metadata,
        revision.use_limits,
        revision.reasons,
        source.type,
        source.origin,
        memory.key or memory.path,
        memory.scope.name,
        bool(memory.scope.subject_id),
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclass(kw_only=True)
class Draft:
    actor: Actor
    lookups: Lookups
    # Minimised, and with the kind that the gate found it to be.
    candidate: Candidate
    address: Address
    subject_id: uuid.UUID | None
    inputs: Inputs
    mentions: list[Subject]
    topics: frozenset[str]
    trust: Trust
    outcome: Outcome
    # What was taken out of it, and then why it got its outcome.
    removed: list[Reason]
    grounds: list[Reason]
    observed_at: datetime
    # The memories that once said this, and have been corrected or deleted.
    once_said_by: list[uuid.UUID] = field(default_factory=list)
    # The paused memory that it says the same as, or has the key of.
    paused_with: uuid.UUID | None = None
    # For a document: the one at its path, once `objections.find` has looked.
    document: Memory | None = None

    @property
    def policy(self) -> Policy:
        return self.lookups.policy

    @property
    def reasons(self) -> list[Reason]:
        return [*self.removed, *self.grounds]

    @property
    def held(self) -> bool:
        return self.outcome in (Outcome.PROPOSED, Outcome.QUARANTINED)

    @property
    def pins(self) -> bool:
        may = not (self.held or self.actor.by_model) and self.trust >= Trust.STATED
        return self.candidate.pinned and may

    @property
    def asks_person(self) -> bool:
        """Whether a held write goes to the person, and not to a reviewer."""
        return self.grounds[-1] in FOR_THE_PERSON and bool(self.address.subject)

    @property
    def awaits_consent(self) -> bool:
        return self.held and self.grounds[-1] == Reason.TOPIC_NEEDS_OPT_IN

    @property
    def wants_vector(self) -> bool:
        """Whether to embed it now. Text that the person has ruled out goes to no other host."""
        if self.held or not self.candidate.searchable:
            return False
        if not embedder.provider():
            return True
        if (subject := self.lookups.subject(self.address.subject)) is None:
            return True
        if self.trust == Trust.OWN:
            return not subject.is_stopped
        return self.lookups.may_learn(subject, self.actor.agent, locked=False)

    @cached_property
    def digest(self) -> str:
        return tombstones.text_digest(self.candidate.content)

    @property
    def addresses(self) -> list[Address]:
        """The scopes to lock: the write's own, and those of its inputs."""
        return [self.address, *(scopes.address_of(each.scope) for each in self.inputs.memories)]

    @property
    def document_settings(self) -> dict[str, object]:
        lifetime = self.candidate.lifetime
        seconds = lifetime.total_seconds() if lifetime else None
        return {"searchable": self.candidate.searchable, "lifetime": seconds}

    def dates(self) -> tuple[datetime | None, datetime | None]:
        """Return its expiry and its review date."""
        candidate, policy = self.candidate, self.policy
        return (
            candidate.expires_at
            or (timezone.now() + candidate.lifetime if candidate.lifetime else None)
            or policies.default_expiry(policy, candidate.kind, self.address.name),
            candidate.review_at or policies.default_review(policy, candidate.kind),
        )

    def add_source(self, memory: Memory, version: int | None) -> Source:
        """Store this write's source, with what it was derived from and whom it mentions."""
        source = self.source(memory, version)
        insert([source])
        lineage.record(source, self.inputs, self.candidate.derived_by)
        for mention in self.mentions_in(memory):
            stored = Mention.objects.get_or_create(memory_id=memory.id, subject=mention.subject)[0]
            if mention.declared:
                Mention.objects.filter(id=stored.id).update(declared=True)
        return source

    def add_revision(self, memory: Memory, restored_from: int | None = None) -> Revision:
        number = memory.revisions.aggregate(last=Max("number"))["last"] + 1
        revision = self.revision(memory, number, self.add_source(memory, number))
        revision.restored_from = restored_from
        insert([revision])
        if self.held:
            announce_held(self.actor, revision)
        return revision

    def source(self, memory: Memory, version: int | None) -> Source:
        origin, subject = self.candidate.source, memory.scope.subject
        source = Source(
            memory_id=memory.id,
            version=version,
            type=origin.type,
            ref=origin.ref,
            origin=origin_of(origin.ref),
            quote=origin.quote,
            model=self.candidate.derived_by.model,
            topics=sorted(self.topics),
            trust=self.trust,
            agent=self.actor.agent,
            key=self.actor.key,
            observed_at=self.observed_at,
        )
        if self.candidate.thread and subject:
            source.thread = self.lookups.thread(subject, self.candidate.thread, self.actor.agent)
        return source

    def mentions_in(self, memory: Memory) -> list[Mention]:
        declared = self.candidate.mentions
        return [
            Mention(memory_id=memory.id, subject=each, declared=each.external_id in declared)
            for each in self.mentions
        ]

    def revision(self, memory: Memory, number: int, source: Source) -> Revision:
        procedure = self.candidate.procedure or Procedure()
        revision = Revision(
            memory_id=memory.id,
            number=number,
            content=self.candidate.content,
            metadata=self.candidate.metadata,
            kind=self.candidate.kind,
            digest=self.digest,
            use_limits=Limits.of(self.candidate).values(),
            system=procedure.system,
            system_version=procedure.system_version,
            source=source,
            review=Review.ACCEPTED,
            reasons=self.reasons,
            writer_type=self.actor.type,
            writer_id=self.actor.id,
            agent=self.actor.agent,
        )
        if self.held:
            revision.review = Review(self.outcome.value)
            revision.group = group_digest(revision, memory)
            revision.held_until = policies.held_until(self.policy)
            revision.asks_person = self.asks_person
            if Reason.UNCHECKED in self.grounds:
                queue.enqueue_once(kinds.REINDEX)
        else:
            revision.seal = seals.make(revision, memory.scope)
        return revision


def announce_held(actor: Actor, revision: Revision) -> None:
    ids, number = [revision.memory_id], revision.number
    announce(actor, EventType.MEMORY_HELD, memories=ids, version=number, status=revision.review)
