"""Changing the policy: draft it, preview it against what is stored, publish it, apply it."""

import uuid
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.policy import Policy
from memoryconsole.gate.vocabulary import Outcome, Trust
from memoryconsole.lib.errors import WrongState, one
from memoryconsole.memories import policies, queries, revalidate, transitions
from memoryconsole.memories.models import Memory, Review, Revision, Status
from memoryconsole.memories.uses import Limits
from memoryconsole.reviews import operations
from memoryconsole.reviews.models import Operation
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.models import PolicyVersion, Role
from memoryconsole.threads import withholding

STOPPED = {Outcome.REJECTED: "refused", Outcome.QUARANTINED: "held"}


def _governed() -> QuerySet[Memory]:
    """Return the active memories that policy governs: all but people's own entries."""
    return Memory.objects.filter(state=Status.ACTIVE, trust__lt=Trust.OWN)


@transaction.atomic
def draft(actor: Actor, policy: Policy) -> Operation:
    """Save a version that is not yet in force, and start its preview."""
    member = actor.require_role(Role.ADMIN)
    actor.tenant.locked()
    number = (PolicyVersion.objects.aggregate(last=Max("number"))["last"] or 0) + 1
    version = PolicyVersion.objects.create(number=number, rules=policy.dump(), author=member)
    trail.record(actor, Action.POLICY_DRAFTED, [version])
    preview = Operation(type=Operation.Type.PREVIEW_POLICY, policy=version)
    return operations.start(actor, preview, _governed().count())


@transaction.atomic
def publish(actor: Actor, preview_id: uuid.UUID, *, apply: bool) -> Operation | None:
    """Put a previewed version in force for new writes and, if `apply`, for what is stored."""
    actor.require_role(Role.ADMIN)
    preview = one(Operation.objects.all(), id=preview_id, type=Operation.Type.PREVIEW_POLICY)
    actor.tenant.locked()
    version = PolicyVersion.objects.get(operations=preview)
    if is_stale(version):
        raise WrongState(
            _("Another version was published after this preview. Nothing was changed.")
        )
    old, new = policies.current(), Policy.load(version.number, version.rules)
    if (old.topics, old.own_topics) != (new.topics, new.own_topics):
        withholding.sift_everything_again()
    version.published_at = timezone.now()
    version.save(update_fields=["published_at"])
    trail.record(actor, Action.POLICY_PUBLISHED, [version])
    if not apply:
        return None
    operation = Operation(
        type=Operation.Type.APPLY_POLICY, policy=version, expected=preview.effects
    )
    return operations.start(actor, operation, _governed().count())


def is_stale(version: PolicyVersion) -> bool:
    """Whether it would undo a version that was published after it was drafted."""
    newer = PolicyVersion.objects.filter(published_at__gt=version.created_at).exclude(id=version.id)
    return version.number != policies.current().version and newer.exists()


def differences(version: PolicyVersion) -> list[tuple[str, object, object]]:
    """Return each setting in which it differs from the policy in force, with both values."""
    now, then = (
        dict(_settings(each.dump())) for each in (policies.current(), Policy.load(0, version.rules))
    )
    both = ((name, now.get(name), then.get(name)) for name in now | then)
    return [each for each in both if (each[1] or None) != (each[2] or None)]


def _settings(rules: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for name, value in rules.items():
        within = value.items() if isinstance(value, dict) else [("", value)]
        yield from ((f"{name} {key}".strip(), each) for key, each in within)


def step(actor: Actor, operation: Operation) -> int:
    """Apply the policy to the next memories, oldest first. A preview does so and rolls it back.

    Applying begins with one more preview, and ends as that preview if its effects have changed.
    """
    assert operation.policy
    checking = operation.expected is not None
    remaining = _governed().order_by("created_at", "id")
    if at := operation.since:
        remaining = remaining.filter(created_at__gte=at)
        remaining = remaining.exclude(created_at=at, id__lte=operation.cursor)
    batch = list(remaining.values_list("created_at", "id")[: operations.STEP])
    # An earlier step of a preview would have taken these out of use.
    retired = operation.effects.get("retired", {}).get("examples", [])
    memories = remaining.filter(id__in=[id for _at, id in batch]).exclude(id__in=retired)
    queries.lock_scopes(memories)
    trial = checking or operation.type == Operation.Type.PREVIEW_POLICY
    with transitions.watching(trial=trial) as effects:
        if effects.is_trial:
            PolicyVersion.objects.filter(id=operation.policy.id).update(published_at=timezone.now())
        policy = Policy.load(operation.policy.number, operation.policy.rules)
        loaded = memories.select_related("revision__source", "scope__subject")
        for memory in loaded.prefetch_related("mentions__subject"):
            if memory.id not in effects.retired and (effect := _apply(actor, memory, policy)):
                operations.note(operation, effect, memory.id)
                queries.record(actor, Action.MEMORY_REASSESSED, [memory])
    operations.note_knock_on(operation, effects)
    if batch:
        operation.since, operation.cursor = batch[-1]
    elif checking and operation.effects != operation.expected:
        operation.type = Operation.Type.PREVIEW_POLICY
    elif checking:
        operation.expected, operation.since, operation.effects, operation.done = None, None, {}, 0
        return step(actor, operation)
    return len(batch)


def _apply(actor: Actor, memory: Memory, policy: Policy) -> str:
    """Return the name of the policy's effect on the memory, if it had any."""
    verdict = revalidate.verdict(memory, memory.revision, policy)
    if verdict.outcome == Outcome.QUARANTINED:
        transitions.hold(actor, memory, verdict.reasons, policies.held_until(policy))
    elif verdict.outcome == Outcome.REJECTED:
        transitions.reject(memory.revision, verdict.reasons)
        transitions.withdraw(actor, memory)
    return STOPPED.get(verdict.outcome) or ("limited" if _limit(actor, memory, policy) else "")


def _limit(actor: Actor, memory: Memory, policy: Policy) -> bool:
    """Shorten its life, narrow its uses, and stop giving earlier versions that are now refused."""
    before = (memory.expires_at, memory.allowed_uses)
    reusable = memory.revisions.filter(review=Review.ACCEPTED, reusable=True)
    earlier = reusable if memory.fallback_id else []
    stopped = [r.id for r in earlier if revalidate.verdict(memory, r, policy).outcome in STOPPED]
    if days := policy.expire_days.get(memory.kind):
        latest = memory.created_at + timedelta(days=days)
        # A minute's grace: the default expiry was worked out just after the memory was made.
        if not memory.expires_at or memory.expires_at > latest + timedelta(minutes=1):
            memory.expires_at = latest
    if revalidate.concerns_a_third_party(memory):
        Limits(allowed_uses=policy.third_party_uses).impose_on(memory)
    if not stopped and (memory.expires_at, memory.allowed_uses) == before:
        return False
    Revision.objects.filter(id__in=stopped).update(reusable=False)
    memory.save(update_fields=["expires_at", "allowed_uses"])
    announce(actor, EventType.MEMORY_LIMITED, memories=[memory.id])
    return True


run = partial(operations.run, step=step)
