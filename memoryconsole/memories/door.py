"""The one door in: every new memory and every edit passes `admit`, and then `refusal`."""

from dataclasses import astuple, dataclass, replace
from datetime import datetime

from django.utils import timezone

from memoryconsole import limits
from memoryconsole.errors import Forbidden
from memoryconsole.gate import sources
from memoryconsole.gate.minimise import Minimiser, check_name, says_something
from memoryconsole.gate.support import is_supported
from memoryconsole.gate.vocabulary import DECLARABLE, DERIVED, Outcome, Reason, SourceType, Trust
from memoryconsole.memories import lineage, tombstones
from memoryconsole.memories.candidates import Candidate, Origin
from memoryconsole.memories.lineage import Inputs
from memoryconsole.memories.models import Memory, Review, Revision, Source
from memoryconsole.tenants import scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission, Scope, Subject
from memoryconsole.tenants.scopes import Address


@dataclass
class Draft:
    """A candidate with its secrets removed, and the gate's decision on it."""

    actor: Actor
    candidate: Candidate
    address: Address
    inputs: Inputs
    trust: Trust
    outcome: Outcome
    reasons: list[Reason]
    observed_at: datetime

    @property
    def held(self) -> bool:
        return self.outcome in (Outcome.PROPOSED, Outcome.QUARANTINED)

    @property
    def addresses(self) -> list[Address]:
        """The scopes to lock: the write's own, and those of its inputs."""
        return [self.address, *(scopes.address_of(each.scope) for each in self.inputs.memories)]

    def add_source(self, memory: Memory, version: int | None) -> Source:
        """Store this write's source, with what it was derived from."""
        origin, subject = self.candidate.source, memory.scope.subject
        source = Source(
            memory_id=memory.id,
            version=version,
            type=origin.type,
            ref=origin.ref,
            quote=origin.quote,
            trust=self.trust,
            agent=self.actor.agent,
            key=self.actor.key,
            observed_at=self.observed_at,
        )
        if self.candidate.thread and subject:
            source.thread = subject.threads.get_or_create(
                external_id=self.candidate.thread, defaults={"agent": self.actor.agent}
            )[0]
        source.save(force_insert=True)
        lineage.record(source, self.inputs, self.candidate.derived_by)
        return source

    def new_revision(self, memory: Memory, number: int, source: Source) -> Revision:
        return Revision(
            memory=memory,
            number=number,
            content=self.candidate.content,
            metadata=self.candidate.metadata,
            source=source,
            review=Review(self.outcome.value) if self.held else Review.ACCEPTED,
            reasons=self.reasons,
            writer_type=self.actor.type,
            writer_id=self.actor.id,
            agent=self.actor.agent,
        )


def admit(actor: Actor, candidate: Candidate) -> Draft:
    """Authorise, minimise and decide by source. Stores nothing and takes no lock."""
    actor.require(Permission.WRITE)
    address = scopes.address(actor, candidate.subject, candidate.scope)
    _check_source(actor, candidate.source.type)
    if not candidate.thread and address.name.startswith("thread:"):
        candidate = replace(candidate, thread=address.name.removeprefix("thread:"))
    candidate, removed = _minimise(candidate)

    inputs = lineage.gather(actor, address, candidate)
    trust, lowered = sources.trust_of(candidate.source.type, inputs.trusts)
    if inputs.untrusted_thread and trust > Trust.UNTRUSTED:
        trust, lowered = Trust.UNTRUSTED, Reason.UNTRUSTED_THREAD
    decision = sources.decide(
        trust,
        candidate.kind,
        length=len(candidate.content),
        referenced=bool(candidate.source.ref.strip() or inputs.trusts or inputs.untrusted_thread),
    )
    if removed and not says_something(candidate.content):
        decision = sources.Decision(Outcome.REJECTED, Reason.NOTHING_LEFT)

    reasons = [*removed, *filter(None, [lowered]), decision.reason]
    # A date in the future would outrank every later statement.
    observed_at = min(candidate.observed_at or inputs.newest or timezone.now(), timezone.now())
    return Draft(actor, candidate, address, inputs, trust, decision.outcome, reasons, observed_at)


def refusal(draft: Draft, scope: Scope) -> Reason | None:
    """What the person has ruled out. Call under the scope's lock, which their choices also take."""
    lineage.recheck(draft.inputs, scope.subject)
    if draft.inputs.withheld:
        draft.outcome, draft.reasons[-1] = Outcome.QUARANTINED, Reason.WITHHELD_INPUT
    if draft.trust == Trust.OWN:
        return None
    if scope.subject and not subjects.is_on(scope.subject, "may_learn", draft.actor.agent):
        return Reason.LEARNING_OFF
    others = {each.scope.subject_id for each in draft.inputs.memories} - {scope.subject_id}
    for about in Subject.objects.filter(id__in=list(filter(None, others))):
        if not subjects.is_on(about, "may_learn", draft.actor.agent):
            return Reason.LEARNING_OFF
    found = list(tombstones.matching(scope, draft.candidate.content, draft.candidate.key))
    if any(tombstone.blocks for tombstone in found):
        return Reason.BLOCKED
    if found and _is_older(draft, scope, max(tombstone.created_at for tombstone in found)):
        return Reason.WITHDRAWN
    return None


def _is_older(draft: Draft, scope: Scope, moment: datetime) -> bool:
    """Whether the write comes from material that was there before this moment."""
    candidate, inputs = draft.candidate, draft.inputs
    if candidate.observed_at and draft.observed_at <= moment:
        return True
    if inputs.messages or inputs.thread_messages:
        # A conversation that merely went on is still old. The person must have said it again.
        pool = inputs.messages or inputs.thread_messages
        newer = [each.text for each in pool if each.by_person and each.at > moment]
        return not is_supported(candidate.content, newer, inputs.person_name)
    if candidate.observed_at:
        return False
    if inputs.memories:
        return draft.observed_at <= moment
    if candidate.thread:
        began = inputs.thread_began
        return tombstones.thread_was_deleted(scope, candidate.thread) or bool(
            began and began <= moment
        )
    return candidate.source.type in {*DERIVED, SourceType.IMPORT}


def _check_source(actor: Actor, source: SourceType) -> None:
    if actor.key:
        allowed = source in (actor.key.source_types or DECLARABLE)
    else:
        allowed = (source == SourceType.CONSOLE) == bool(actor.person)
    if not allowed:
        raise Forbidden(f"This key may not declare the source `{source}`.", field="source.type")


def _minimise(candidate: Candidate) -> tuple[Candidate, list[Reason]]:
    for name in ("key", "scope", "thread"):
        check_name(getattr(candidate, name), field=name)
    check_name(" ".join(astuple(candidate.derived_by)), field="derived_by")
    clean, origin = Minimiser(), candidate.source
    ref = clean.text(origin.ref)[: limits.REFERENCE_CHARS]
    candidate = replace(
        candidate,
        content=clean.text(candidate.content.strip()),
        source=Origin(origin.type, ref, clean.text(origin.quote)),
        metadata=clean.json(candidate.metadata),
    )
    return candidate, clean.reasons
