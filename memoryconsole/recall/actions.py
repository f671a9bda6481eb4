"""Actions that agents report, each linked to the exact versions of memory that it was given."""

import uuid
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, NotFound, one
from memoryconsole.memories import policies, queries, visibility
from memoryconsole.memories.models import Memory, Revision
from memoryconsole.recall import log
from memoryconsole.recall.models import AgentAction, Result, Use
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS

CONSEQUENTIAL = 4


@transaction.atomic
def report(
    actor: Actor,
    *,
    recall: uuid.UUID,
    name: str,
    used: Collection[uuid.UUID] | None = None,
    verified: Collection[uuid.UUID] = (),
    outcome: str = AgentAction.Outcome.UNKNOWN,
) -> AgentAction:
    """Record an agent's action. Without `used`, it rests on all that the recall gave."""
    logged = log.visible_to(actor).filter(id=recall).first()
    if logged is None:
        raise NotFound("There is no such recall by this key.", field="recall")
    given = {result.memory_id: result for result in logged.results.all()}
    used = set(given if used is None else used) | set(verified)
    if not used <= given.keys():
        raise Invalid("Name only memories that this recall returned.", field="used")

    action = AgentAction.objects.create(
        recall=logged,
        name=Minimiser().text(name)[: limits.NAME_CHARS],
        outcome=outcome,
        policy_version=policies.current().version,
        flagged=any(given[id].tier == CONSEQUENTIAL and id not in verified for id in used),
    )
    Use.objects.bulk_create(
        Use(action=action, memory_id=id, version=given[id].version, verified=id in verified)
        for id in used
    )
    free = Memory.objects.filter(id__in=used).select_for_update(no_key=True, skip_locked=True)
    Memory.objects.filter(id__in=free).update(last_acted_on_at=action.created_at)
    trail.record(actor, Action.ACTION_REPORTED, [action, logged], subject_id=logged.subject_id)
    return action


def visible_to(actor: Actor) -> QuerySet[AgentAction]:
    actor.require_role(*REVIEWERS)
    actions = AgentAction.objects.filter(recall__subject__fenced_at=None)
    return actions.select_related("recall__agent", "recall__subject").order_by("-created_at")


def record_read(actor: Actor, actions: Iterable[AgentAction]) -> None:
    about = ((action.recall.subject_id, action) for action in actions)
    trail.record_each(actor, Action.ACTION_READ, about)


@dataclass(frozen=True)
class Supplied:
    result: Result
    use: Use | None
    # None once it has been deleted.
    revision: Revision | None


def explain(actor: Actor, action_id: uuid.UUID) -> tuple[AgentAction, list[Supplied]]:
    action = one(visible_to(actor), id=action_id)
    results = list(action.recall.results.all())
    uses = {use.memory_id: use for use in action.uses.all()}
    shown = visibility.shown().filter(id__in=[result.memory_id for result in results])
    revisions = Revision.objects.filter(memory__in=shown)
    found = {(r.memory_id, r.number): r for r in revisions.select_related("memory__scope")}
    record_read(actor, [action])
    queries.record_read(actor, {revision.memory for revision in found.values()})
    return action, [
        Supplied(each, uses.get(each.memory_id), found.get((each.memory_id, each.version)))
        for each in results
    ]
