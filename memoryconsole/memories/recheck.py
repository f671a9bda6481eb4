"""Classifies what was stored without the classifiers: by an older release, or before a download."""

from collections.abc import Collection, Iterable

from django.db.models import QuerySet

from memoryconsole.gate import screening
from memoryconsole.gate.evaluate import topic_refusal, topics_of
from memoryconsole.gate.vocabulary import Outcome, Reason, SourceType, Trust
from memoryconsole.memories import approval, flags, policies, revalidate, transitions
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import (
    HELD,
    Memory,
    Review,
    Revision,
    Sensitivity,
    Source,
    Status,
)
from memoryconsole.memories.rulings import Rulings
from memoryconsole.tenants.actors import Actor
from memoryconsole.text import encoder


def unchecked() -> QuerySet[Revision]:
    return approval.waiting().filter(reasons__contains=[Reason.UNCHECKED])


def decide(actor: Actor, revision: Revision) -> None:
    """Give a write from `unchecked` the outcome that it would have had. Call under its lock."""
    memory, source = revision.memory, revision.source
    verdict = revalidate.verdict(memory, revision, policies.current())
    revision.reasons = [*revision.reasons[:-1], *verdict.reasons]
    source.topics = sorted(verdict.topics)
    source.save(update_fields=["topics"])
    revision.save(update_fields=["reasons"])
    if verdict.outcome == Outcome.REJECTED:
        if memory.state in HELD:
            forget.purge(actor, {memory.id}, traceless=True)
        else:
            forget.drop_revisions(Revision.objects.filter(id=revision.id))
    elif verdict.outcome != Outcome.STORED:
        return  # a reviewer decides, by its new reasons
    elif why := _reason_to_ask(memory, revision):
        revision.reasons.append(why)
        revision.save(update_fields=["reasons"])
        transitions.pass_to_person(revision)
    elif approval.obstacle(memory, revision):
        transitions.decline(actor, Revision.objects.filter(id=revision.id))
    else:
        approval.release(actor, revision, source.trust)


def _reason_to_ask(memory: Memory, revision: Revision) -> Reason | None:
    person, source = memory.scope.subject, revision.source
    if person and Rulings(person).against(revision.content):
        return Reason.LIKE_WITHDRAWN
    unattended = person and source.type == SourceType.AGENT and not source.thread_id
    return Reason.DIRECTS if unattended and screening.directs(revision.content) else None


def mark(sources: Iterable[Source], found: Collection[str]) -> None:
    """Add these topics to the sources, and mark their memories as sensitive."""
    for source in sources:
        source.topics = sorted({*source.topics, *found})
        source.save(update_fields=["topics"])
        Memory.objects.filter(id=source.memory_id).update(sensitivity=Sensitivity.SENSITIVE)


@encoder.caching()
def topics(actor: Actor, memories: Iterable[Memory]) -> None:
    """Mark their sensitive topics, and hold for the person what lacks consent. Call under lock."""
    policy = policies.current()
    for memory in memories:
        if memory.revision.review != Review.ACCEPTED or memory.trust == Trust.OWN:
            continue
        claim = revalidate.claim_of(memory, memory.revision)
        if not (found := claim.topics | topics_of(claim, policy)):
            continue
        mark(memory.sources.filter(version=memory.version), found)
        refusal = topic_refusal(found, revalidate.consented(memory, memory.revision), policy)
        if refusal and memory.scope.subject and not memory.paused_at:
            flags.pause(actor, [memory], asks=refusal)
        elif refusal and not memory.scope.subject and memory.state == Status.ACTIVE:
            transitions.hold(actor, memory, [refusal], policies.held_until(policy))
