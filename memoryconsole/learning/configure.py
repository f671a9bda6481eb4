"""What an admin decides about learning."""

from typing import Any

from django.db import transaction

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Agent, Learning, Role


@transaction.atomic
def save_learning(actor: Actor, **changes: Any) -> None:
    actor.require_role(Role.ADMIN)
    changed = trail.changed(Learning.current(), changes)
    saved = Learning.objects.update_or_create(changes)[0]
    trail.record(actor, Action.LEARNING_CHANGED, [saved], reasons=changed)


@transaction.atomic
def set_agent_mode(actor: Actor, agent: Agent, *, mode: str, percent: int) -> None:
    actor.require_role(Role.ADMIN)
    Agent.objects.filter(id=agent.id).update(mode=mode, percent=percent)
    trail.record(actor, Action.LEARNING_CHANGED, [agent], outcome=mode)
