"""Classifies what was stored without the classifiers: by an older release, or before a download."""

from collections.abc import Iterable

from django.db.models import QuerySet

from memoryconsole.gate.evaluate import topic_refusal
from memoryconsole.gate.vocabulary import Outcome, Reason, Trust
from memoryconsole.memories import approval, policies, revalidate, transitions
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import HELD, Memory, Review, Revision, Sensitivity, Status
from memoryconsole.memories.rulings import Rulings
from memoryconsole.tenants.actors import Actor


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
    ruled = Rulings(memory.scope.subject) if memory.scope.subject else None
    text = revision.content
    if verdict.outcome == Outcome.REJECTED:
        if memory.state in HELD:
            forget.purge(actor, {memory.id}, traceless=True)
        else:
            forget.drop_revisions(Revision.objects.filter(id=revision.id))
    elif verdict.outcome != Outcome.STORED:
        return  # a reviewer decides, by its new reasons
    elif ruled and (ruled.pausing(text) or ruled.denying(text)):
        revision.reasons.append(Reason.LIKE_WITHDRAWN)
        revision.save(update_fields=["reasons"])
        transitions.pass_to_person(revision)
    elif approval.obstacle(memory, revision):
        transitions.decline(actor, Revision.objects.filter(id=revision.id))
    else:
        approval.release(actor, revision, source.trust)


def topics(actor: Actor, memories: Iterable[Memory]) -> None:
    """Mark their sensitive topics, and hold for the person what lacks consent. Call under lock."""
    policy = policies.current()
    for memory in memories:
        if memory.revision.review != Review.ACCEPTED or memory.trust == Trust.OWN:
            continue
        if not (found := revalidate.verdict(memory, memory.revision, policy).topics):
            continue
        for source in memory.sources.filter(version=memory.version):
            source.topics = sorted({*source.topics, *found})
            source.save(update_fields=["topics"])
        Memory.objects.filter(id=memory.id).update(sensitivity=Sensitivity.SENSITIVE)
        refusal = topic_refusal(found, revalidate.consented(memory, memory.revision), policy)
        if refusal and memory.scope.subject and not memory.paused_at:
            transitions.pause(actor, [memory], asks=refusal)
        elif refusal and not memory.scope.subject and memory.state == Status.ACTIVE:
            transitions.hold(actor, memory, [refusal], policies.held_until(policy))
