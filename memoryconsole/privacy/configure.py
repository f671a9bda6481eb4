"""Changing what a tenant, and each of its agents, says about its use of personal data."""

from typing import Any

from django.db import transaction

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.privacy import retention
from memoryconsole.privacy.models import PrivacySettings
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Agent, Role

ROLES = (Role.PRIVACY_OFFICER, Role.ADMIN)


@transaction.atomic
def save_settings(actor: Actor, **changes: Any) -> None:
    actor.require_role(*ROLES)
    if "public_form" in changes:
        actor.require_role(Role.ADMIN)
    changed = trail.changed(PrivacySettings.current(), changes)
    saved = PrivacySettings.objects.update_or_create(changes)[0]
    trail.record(actor, Action.PRIVACY_SETTINGS_CHANGED, [saved], reasons=changed)
    retention.schedule()


@transaction.atomic
def describe_agent(actor: Actor, agent: Agent, **changes: str) -> None:
    actor.require_role(*ROLES)
    changed = trail.changed(Agent.objects.get(id=agent.id), changes)
    Agent.objects.filter(id=agent.id).update(**changes)
    trail.record(actor, Action.PRIVACY_SETTINGS_CHANGED, [agent], reasons=changed)
