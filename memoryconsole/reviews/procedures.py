"""Procedures are reviewed like code: evidence, comments, approval, rollout and rollback."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.gate.vocabulary import Kind
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Forbidden, Invalid, NotFound, StaleVersion, WrongState, one
from memoryconsole.memories import (
    approval,
    controls,
    policies,
    queries,
    revalidate,
    transitions,
    visibility,
)
from memoryconsole.memories.models import Memory, Review, Revision, Status
from memoryconsole.recall.models import Use
from memoryconsole.reviews import inbox
from memoryconsole.reviews.models import Comment, Evidence, SystemVersion
from memoryconsole.tenants import members, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Agent, Member, Permission, Tenant


def staff(tenant: Tenant) -> QuerySet[Member]:
    return members.with_role(tenant, *REVIEWERS)


def may_approve_own(tenant: Tenant) -> bool:
    """Whether the policy allows self-approval and there is no second person to ask."""
    return policies.current().self_approval and staff(tenant).count() == 1


def is_own(actor: Actor, revision: Revision) -> bool:
    """Whether this member wrote it, and so may neither vouch for it nor approve it."""
    selves = {actor.id, actor.member.subject_id if actor.member else None} - {None}
    return revision.writer_id in selves and not may_approve_own(actor.tenant)


def obstacles(actor: Actor, revision: Revision) -> list[str]:
    """Return the reasons why this member cannot approve this version."""
    found = []
    if is_own(actor, revision):
        found.append(_("You wrote this version, so someone else must approve it."))
    evidence = revision.evidence.last()
    if evidence and not all(case["passed"] for case in evidence.cases):
        found.append(_("The latest test run for this version has failures."))
    elif revision.memory.scope.subject_id is None and not (evidence and evidence.sufficient):
        found.append(_("This version needs passing representative and adversarial tests."))
    if _is_outdated(revision):
        found.append(_("The system that it was written for is now at another version."))
    return found


def _is_outdated(revision: Revision) -> bool:
    reported = SystemVersion.objects.filter(name=revision.system)
    return bool(revision.system) and reported.exclude(version=revision.system_version).exists()


@transaction.atomic
def approve(
    actor: Actor,
    revision_id: uuid.UUID,
    *,
    owner: Member,
    agents: Sequence[Agent] = (),
    percent: int = 100,
) -> None:
    """Put exactly this version into use. Earlier proposals are closed, and later ones wait on."""
    actor.require_role(*REVIEWERS)
    [revision] = approval.lock_waiting(actor, [revision_id])
    if revision.kind != Kind.PROCEDURE:
        raise NotFound
    if found := obstacles(actor, revision):
        raise WrongState(" ".join(found))
    memory = revision.memory
    if memory.status in (Status.ACTIVE, Status.PAUSED):
        # Those outside the new rollout keep what they have.
        Revision.objects.filter(id=memory.revision_id).update(
            rollout_agents=memory.rollout_agents,
            rollout_percent=memory.rollout_percent,
            reusable=not _is_outdated(memory.revision),
        )
        memory.fallback = revalidate.latest_before(memory, revision.number)
    else:
        memory.fallback = None
    if memory.status == Status.EXPIRED:
        memory.revisions.filter(review=Review.ACCEPTED).update(reusable=False)
        memory.expires_at = policies.default_expiry(
            policies.current(), Kind.PROCEDURE, memory.scope.name
        )
    _roll_out(memory, owner, agents, percent)
    with transitions.settling_revived(actor, [memory.id]):
        approval.accept(actor, revision)


def _roll_out(memory: Memory, owner: Member, agents: Sequence[Agent], percent: int) -> None:
    if not 0 <= percent <= 100:
        raise Invalid("Choose from 0 to 100.", field="percent")
    memory.owner, memory.rollout_percent = owner, percent
    memory.rollout_agents = [agent.id for agent in agents]


def _lock_live(actor: Actor, memory_id: uuid.UUID, version: int) -> Memory:
    actor.require_role(*REVIEWERS)
    [memory] = queries.lock_memories(actor, [memory_id])
    if memory.kind != Kind.PROCEDURE:
        raise NotFound
    if memory.state != Status.ACTIVE or memory.version != version:
        raise StaleVersion(_("That is no longer the live version. Nothing was changed."))
    return memory


def rollout_mark(memory: Memory) -> str:
    return " ".join(map(str, [memory.owner_id, memory.rollout_percent, *memory.rollout_agents]))


@transaction.atomic
def set_rollout(
    actor: Actor,
    memory_id: uuid.UUID,
    *,
    version: int,
    owner: Member,
    agents: Sequence[Agent],
    percent: int,
    was: str = "",
) -> None:
    """Change who is given the live version. `was` is the `rollout_mark` that the member saw."""
    memory = _lock_live(actor, memory_id, version)
    if was not in ("", rollout_mark(memory)):
        raise WrongState(_("A colleague has changed the rollout since. Nothing was changed."))
    _roll_out(memory, owner, agents, percent)
    memory.save()
    queries.record(actor, Action.ROLLOUT_CHANGED, [memory])


@transaction.atomic
def roll_back(actor: Actor, memory_id: uuid.UUID, *, version: int) -> None:
    """Go back to the version before, with the rollout that it had, or else to no procedure."""
    memory = _lock_live(actor, memory_id, version)
    transitions.reject(memory.revision)
    decision = {"decided_by": actor.member, "decided_at": timezone.now()}
    memory.revisions.filter(number=version).update(**decision, decision_note=_("Rolled back"))
    transitions.withdraw(actor, memory)
    queries.record(actor, Action.ROLLED_BACK, [memory])


@transaction.atomic
def comment(actor: Actor, revision_id: uuid.UUID, text: str) -> None:
    revision = inbox.get_revision(actor, revision_id)
    queries.lock_memories(actor, [revision.memory_id])
    Comment.objects.create(revision=revision, author=actor.member, text=Minimiser().text(text))
    queries.record(actor, Action.COMMENTED, [revision.memory])


@transaction.atomic
def post_evidence(
    actor: Actor, memory_id: uuid.UUID, version: int, *, cases: list[dict[str, Any]], ref: str = ""
) -> Evidence:
    actor.require(Permission.WRITE)
    memory = one(visibility.within_reach(actor), id=memory_id)
    scopes.lock(scopes.address_of(memory.scope))
    revision = one(memory.revisions.all(), number=version, kind=Kind.PROCEDURE)
    if revision.agent and revision.agent == actor.agent:
        raise Forbidden("The agent that proposed a version cannot also vouch for it.")
    if actor.member and is_own(actor, revision):
        raise WrongState(_("You wrote this version, so someone else must test it."))
    clean = Minimiser()
    evidence = Evidence.objects.create(
        revision=revision,
        agent=actor.agent,
        author=actor.member,
        ref=clean.text(ref)[: limits.REFERENCE_CHARS],
        cases=clean.json(cases),
    )
    queries.record(actor, Action.EVIDENCE_POSTED, [memory])
    return evidence


@transaction.atomic
def set_system_version(actor: Actor, *, name: str, version: str) -> int:
    """Expire the procedures that were written for another version, and return how many."""
    actor.require(Permission.WRITE)
    if actor.only_subject or actor.shared_only:
        raise Forbidden("This can expire anyone's procedures, so it needs a key for everyone.")
    if actor.key and f"environment:{name}" not in actor.key.scopes:
        raise Forbidden("This needs a key that is granted `environment:` and the system's name.")
    SystemVersion.objects.update_or_create({"version": version}, name=name)
    outdated = Revision.objects.filter(system=name).exclude(system_version=version)
    memories = visibility.unexpired().filter(state=Status.ACTIVE, revision__in=outdated)
    queries.lock_scopes(memories)
    expired = controls.expire(actor, memories)
    outdated.update(reusable=False)
    trail.record(actor, Action.SYSTEM_CHANGED, expired)
    return len(expired)


def outcomes(memory: Memory) -> dict[int, Counter[str]]:
    """Return, for each version, how the actions that used it turned out."""
    rows = Use.objects.filter(memory_id=memory.id).values_list("version", "action__outcome")
    found: dict[int, Counter[str]] = defaultdict(Counter)
    for version, outcome, count in rows.annotate(Count("id")):
        found[version][outcome] = count
    return found
