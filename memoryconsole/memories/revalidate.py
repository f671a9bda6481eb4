"""Whether a stored revision may be in use now, given all that has changed since it was written."""

from memoryconsole.gate.evaluate import Claim, Verdict, evaluate
from memoryconsole.gate.policy import Policy
from memoryconsole.gate.vocabulary import Kind, Outcome, Reason, SourceType, Trust
from memoryconsole.memories import policies
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import Memory, Review, Revision, Status
from memoryconsole.memories.write import admit
from memoryconsole.tenants.models import Subject


def concerns_a_third_party(memory: Memory) -> bool:
    subject = memory.scope.subject
    return bool(memory.mentions.all() or (subject and subject.third_party))


def people_in(memory: Memory) -> list[Subject]:
    mentioned = (mention.subject for mention in memory.mentions.all())
    return [*filter(None, [memory.scope.subject]), *mentioned]


def consented(memory: Memory, revision: Revision) -> set[str]:
    """Return the topics that its people have opted in to, or that they kept this one with."""
    kept = revision.asks_person and revision.decided_at and revision.review == Review.ACCEPTED
    return admit.opted_in(people_in(memory)) | set(revision.source.topics if kept else ())


def claim_of(memory: Memory, revision: Revision) -> Claim:
    source, people = revision.source, people_in(memory)
    return Claim(
        text=admit.screened(revision.content, memory.is_json),
        is_document=bool(memory.path),
        kind=Kind(revision.kind),
        source=SourceType(source.type),
        trust=Trust(source.trust),
        referenced=True,
        attached=admit.attached(memory, revision.metadata, source.ref),
        scope=memory.scope.name,
        about_a_person=bool(people),
        about_a_third_party=concerns_a_third_party(memory),
        opted_in=consented(memory, revision),
        topics=frozenset(source.topics),
    )


def verdict(memory: Memory, revision: Revision, policy: Policy) -> Verdict:
    """Return what the gate would say of it today. What was released is not held again."""
    found = evaluate(claim_of(memory, revision), policy)
    reviewed = revision.decided_at or Reason.RULE_RELEASED in revision.reasons
    # What is in use does not wait again because the encoder is missing.
    reviewed = reviewed or (
        Reason.UNCHECKED in found.reasons and revision.review == Review.ACCEPTED
    )
    if found.outcome == Outcome.QUARANTINED and reviewed:
        return Verdict(Outcome.STORED, found.kind, [])
    return found


def is_blocked(memory: Memory, revision: Revision) -> bool:
    [found] = tombstones.matching_each([(memory.scope, revision.content, memory.key)])
    return any(tombstone.blocks for tombstone in found)


def inputs_hold(revision: Revision) -> bool:
    """Whether each memory that it was made from is current, and still says what it said then."""
    rows = revision.source.lineage.filter(direct=True).select_related("input_memory")
    return all(
        each.state == Status.ACTIVE
        and each.revisions.filter(number=row.input_version or 0, digest=each.digest).exists()
        for row in rows
        if (each := row.input_memory)
    )


def may_return(memory: Memory, revision: Revision) -> bool:
    """Whether a revision that was once in use may be put back."""
    if revision.review != Review.ACCEPTED or not revision.reusable or is_blocked(memory, revision):
        return False
    outcome = verdict(memory, revision, policies.current()).outcome
    return outcome not in (Outcome.REJECTED, Outcome.QUARANTINED) and inputs_hold(revision)


def latest_before(memory: Memory, number: int) -> Revision | None:
    earlier = memory.revisions.filter(number__lt=number).select_related("source")
    return next((each for each in earlier.order_by("-number") if may_return(memory, each)), None)


def trust_of(memory: Memory, revision: Revision) -> int:
    """Return the trust of an accepted revision: that of its best source."""
    if revision.kind == Kind.PROCEDURE:
        return Trust.STATED
    vouching = memory.sources.filter(version=revision.number).values_list("trust", flat=True)
    return max([revision.source.trust, *vouching])
