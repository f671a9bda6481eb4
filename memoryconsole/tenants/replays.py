import uuid
from typing import Any

from django.utils import timezone

from memoryconsole.ledger.entries import Change
from memoryconsole.ledger.recovery import replay
from memoryconsole.tenants import holds, keys, members, restrictions
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Agent, AgentSwitch, Hold, Key, Member, Subject


@replay(Change.KEY_REVOKED)
def key_revoked(actor: Actor, key: uuid.UUID) -> None:
    Key.objects.filter(id=key, revoked_at=None).update(revoked_at=timezone.now())


@replay(Change.KEY_RETIRED)
def key_retired(actor: Actor, key: uuid.UUID, at: str) -> None:
    keys.end_by(key, at)


@replay(Change.KEY_SWITCHED)
def key_switched(actor: Actor, key: uuid.UUID, switch: str, on: bool) -> None:
    Key.objects.filter(id=key).update(**{switch: on})


@replay(Change.ROLES_CHANGED)
def roles_changed(actor: Actor, member: uuid.UUID, roles: list[str], on: bool) -> None:
    for found in Member.objects.filter(tenant=actor.tenant, id=member):
        found.roles = sorted({*found.roles, *roles} if on else set(found.roles) - set(roles))
        found.save(update_fields=["roles"])


@replay(Change.MEMBER_REMOVED)
def member_removed(actor: Actor, member: uuid.UUID) -> None:
    for found in Member.objects.filter(tenant=actor.tenant, id=member):
        members.end(found)


@replay(Change.SIGN_IN_RESET)
def sign_in_reset(actor: Actor, member: uuid.UUID) -> None:
    for found in Member.objects.filter(tenant=actor.tenant, id=member):
        members.wipe_sign_in(found)


@replay(Change.SWITCHED)
def switched(
    actor: Actor, subject: uuid.UUID, agent: uuid.UUID | None, switch: str, on: bool
) -> None:
    found = Subject.objects.filter(id=subject)
    if agent is None:
        found.update(**{switch: on})
    elif found.exists() and Agent.objects.filter(id=agent).exists():
        AgentSwitch.objects.update_or_create({switch: on}, subject_id=subject, agent_id=agent)


@replay(Change.RESTRICTED)
def restricted(actor: Actor, subject: uuid.UUID, on: bool) -> None:
    if Subject.objects.filter(id=subject).exists():
        restrictions.set_restricted(actor, subject, on=on)


@replay(Change.OBJECTED)
def objected(actor: Actor, subject: uuid.UUID | None, digest: str, on: bool) -> None:
    restrictions.apply_objection(subject, digest, on=on)


@replay(Change.HOLD_PLACED)
def hold_placed(actor: Actor, hold: uuid.UUID, subject: uuid.UUID, **terms: Any) -> None:
    if Subject.objects.filter(id=subject).exists():
        Hold.objects.update_or_create({"subject_id": subject, **terms}, id=hold)


@replay(Change.HOLD_RELEASED)
def hold_released(actor: Actor, hold: uuid.UUID) -> None:
    for found in holds.in_force().filter(id=hold):
        holds.end(found)
