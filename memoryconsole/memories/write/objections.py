"""What the person, or staff, have ruled out. Call under the lock that their choices take."""

from collections.abc import Sequence
from datetime import datetime

from memoryconsole.gate.evaluate import topic_refusal
from memoryconsole.gate.support import is_supported
from memoryconsole.gate.vocabulary import DERIVED, Kind, Outcome, Reason, SourceType, Trust
from memoryconsole.memories import about, lineage, visibility
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import HELD, Alert, Review, Revision, Source, Status, Tombstone
from memoryconsole.memories.rulings import Rulings
from memoryconsole.memories.write import overwrite
from memoryconsole.memories.write.draft import Draft
from memoryconsole.tenants.models import Scope, Subject
from memoryconsole.text import sentences
from memoryconsole.text.tellings import Telling


def tombstones_for(writes: Sequence[tuple[Draft, Scope]]) -> list[list[Tombstone]]:
    """Return the tombstones that `find` needs for each write, in one query."""
    return tombstones.matching_each(
        [(scope, draft.candidate.content, draft.candidate.key) for draft, scope in writes]
    )


def find(draft: Draft, scope: Scope, buried: Sequence[Tombstone], known: str = "") -> Reason | None:
    """Return why it is refused, if it is. `known` is the text that an edit replaces."""
    lineage.recheck(draft.inputs, scope.subject)
    if any(memory.status != Status.ACTIVE for memory in draft.inputs.memories):
        draft.outcome, draft.grounds = Outcome.QUARANTINED, [Reason.WITHHELD_INPUT]
    reason = None if draft.trust == Trust.OWN else _refusal_by_person(draft, scope, buried)
    if draft.candidate.path:
        reason = reason or overwrite.check_path(draft, scope)
        known = draft.document.content if draft.document else known
    if not reason and scope.subject and (rulings := draft.lookups.rulings(scope.subject)):
        reason = _refusal_by_meaning(draft, scope, rulings, known)
    return reason or _refusal_by_queue(draft, scope) or _refusal_by_scope(draft, scope)


def _refusal_by_person(draft: Draft, scope: Scope, found: Sequence[Tombstone]) -> Reason | None:
    concerned = [scope.subject] if scope.subject else []
    if others := {each.scope.subject_id for each in draft.inputs.memories} - {scope.subject_id}:
        concerned += Subject.objects.filter(id__in=list(filter(None, others)))
    concerned += [each for each in draft.mentions if each.external_id in draft.candidate.mentions]
    concerned += about.listed_in(draft.inputs.memories) if draft.inputs.memories else []
    if not all(draft.lookups.may_learn(each, draft.actor.agent, locked=True) for each in concerned):
        return Reason.LEARNING_OFF
    why = scope.subject and topic_refusal(draft.topics, scope.subject.topics, draft.policy)
    if why and not draft.awaits_consent:
        return why
    draft.once_said_by = [tombstone.memory_id for tombstone in found]
    if any(tombstone.blocks for tombstone in found):
        return Reason.BLOCKED
    if found and _is_older(draft, scope, max(tombstone.created_at for tombstone in found)):
        return Reason.WITHDRAWN
    return None


def _refusal_by_meaning(draft: Draft, scope: Scope, rulings: Rulings, known: str) -> Reason | None:
    """Refuse what plainly says a blocked or denied fact again, and ask about what only may."""
    candidate, own = draft.candidate, draft.trust == Trust.OWN
    if candidate.kind == Kind.PROCEDURE or candidate.content == known:
        return None
    text = candidate.content
    if candidate.path:  # what it said before, the person has had the chance to withdraw
        parts = (text[start:end] for start, end in sentences.spans(text))
        text = "\n".join(each for each in parts if each not in known)
    denied = rulings.denying(text)
    theirs = candidate.source.type == SourceType.USER and (
        candidate.learned or not draft.actor.by_model
    )
    if denied and (own or (theirs and not _is_older(draft, scope, denied[0].denied_at))):
        # They have changed their mind.
        Revision.objects.filter(id__in=[each.revision_id for each in denied]).update(denied_at=None)
        draft.once_said_by += [each.memory_id for each in denied]
        denied = []
    if own:
        return None
    if candidate.source.type == SourceType.SYSTEM:
        draft.once_said_by, denied = [*draft.once_said_by, *(e.memory_id for e in denied)], []
    paused = rulings.pausing(text, f"{scope.id}{candidate.key}")
    unsure = bool(paused and candidate.path)
    for ruling, reason in (
        (rulings.blocking(text), Reason.BLOCKED),
        (next(iter(denied), None), Reason.DECLINED_BEFORE),
    ):
        if ruling and ruling.telling == Telling.SAME and not candidate.path:
            return reason
        unsure |= bool(ruling)
    if unsure and not draft.held:
        draft.outcome, draft.grounds = Outcome.PROPOSED, [Reason.LIKE_WITHDRAWN]
    elif paused and not candidate.path:
        draft.paused_with = paused.memory_id
    return None


def _is_older(draft: Draft, scope: Scope, moment: datetime) -> bool:
    """Whether the write comes from material that was there before this moment."""
    candidate, inputs = draft.candidate, draft.inputs
    if candidate.observed_at and draft.observed_at <= moment:
        return True
    if candidate.path and not inputs.trusts:
        # Whoever edits a file may well put back what it said a moment ago.
        return candidate.source.type == SourceType.IMPORT and not candidate.observed_at
    if inputs.messages or inputs.thread_messages:
        # A conversation that merely went on is still old. The person must have said it again.
        if candidate.exposed is not False:
            return not inputs.stated(candidate.content, after=moment)
        # Extraction has already judged it a statement, as in "I'm vegan, what can I cook?".
        newer = inputs.said_by_person(moment)
        return not is_supported(candidate.content, newer, inputs.person_name)
    if candidate.observed_at:
        return False
    if inputs.memories:
        return draft.observed_at <= moment
    if candidate.thread:
        began_before = bool(inputs.thread_began and inputs.thread_began <= moment)
        return began_before or tombstones.thread_was_deleted(scope, candidate.thread)
    return candidate.source.type in {*DERIVED, SourceType.IMPORT}


def _refusal_by_queue(draft: Draft, scope: Scope) -> Reason | None:
    """Refuse a held write that was rejected before, or whose writer has too many waiting."""
    if not draft.held or draft.actor.member or Reason.UNCHECKED in draft.grounds:
        return None
    same = Revision.objects.filter(digest=draft.digest, memory__scope=scope)
    if same.filter(review=Review.REJECTED).exclude(decided_at=None).exists():
        return Reason.DECLINED_BEFORE
    waiting = Revision.objects.filter(review__in=HELD, writer_id=draft.actor.id)
    # Questions go to their own person, so each person has a separate allowance.
    if draft.asks_person:
        waiting = waiting.filter(asks_person=True, memory__scope__subject=scope.subject)
    else:
        waiting = waiting.filter(asks_person=False)
    return Reason.TOO_MANY_HELD if waiting.count() >= draft.policy.held_per_key else None


def _refusal_by_scope(draft: Draft, scope: Scope) -> Reason | None:
    agent = draft.actor.agent
    if draft.trust != Trust.OWN and scope.has_ended:
        return Reason.SCOPE_CLOSED
    if scope.subject or agent is None:
        return None
    if visibility.is_closed(scope, draft.actor):
        Alert.objects.get_or_create(scope=scope, type=Alert.Type.REFUSED_WRITER, agent=agent)
        return Reason.SCOPE_CLOSED
    expected = any(agent.id in each.grants_by_agent for each in (scope, scope.wildcard) if each)
    if not expected and scope not in draft.lookups.entered:
        draft.lookups.entered.add(scope)
        written = Source.objects.filter(memory__scope=scope)
        if not written.filter(agent=agent).exists() and written.exists():
            Alert.objects.get_or_create(scope=scope, type=Alert.Type.NEW_WRITER, agent=agent)
    return None
