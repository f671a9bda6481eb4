"""Keys that people make for assistants of their own, where the tenant allows it."""

import uuid
from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Forbidden, NotFound, WrongState
from memoryconsole.tenants import keys, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Agent, Key, Permission, Subject, Tenant

# One agent for everyone's, since staff see agents' names and a label is the person's own.
AGENT_NAME = "Own assistant"
PERMISSIONS = (Permission.READ, Permission.WRITE)
# Where an agent is named, this and a key's id name one assistant. No agent's name has a colon.
REF = "own:"


def offered_by() -> QuerySet[Tenant]:
    return Tenant.objects.filter(personal_keys=True, fenced_at=None)


def ref(key: Key) -> str:
    return f"{REF}{key.id}"


def id_in(ref: str) -> uuid.UUID | None:
    """Return the id of the key that this names, or None if it is an agent's name."""
    try:
        return uuid.UUID(ref.removeprefix(REF)) if ref.startswith(REF) else None
    except ValueError:
        return None


def name_for_person(agent: Agent, key_id: uuid.UUID | None) -> str:
    """Return what the person calls whoever used this key. Never show it to staff."""
    if agent.name != AGENT_NAME:
        return agent.name
    return Key.objects.filter(id__in=[key_id]).values_list("label", flat=True).first() or agent.name


def live() -> QuerySet[Key]:
    return keys.live_keys().filter(personal=True)


def of(person: Subject) -> QuerySet[Key]:
    return live().filter(subject=person)


@transaction.atomic
def create(
    actor: Actor,
    *,
    label: str,
    asks_person: bool = False,
    permissions: Sequence[str] = PERMISSIONS,
    expires_at: datetime | None = None,
) -> tuple[Key, str]:
    # Locked, so that no key is made while they are being turned off.
    if actor.person is None or not actor.tenant.locked().personal_keys:
        raise Forbidden(_("Assistants of your own cannot be connected here."))
    person = scopes.lock_subject(actor.person.external_id)
    if of(person).count() >= limits.PERSONAL_KEYS:
        raise WrongState(
            _("You can connect %(most)d. Disconnect one first.") % {"most": limits.PERSONAL_KEYS}
        )
    key, token = keys.create_key(
        actor,
        agent_name=AGENT_NAME,
        permissions=[each for each in PERMISSIONS if each in permissions],
        subject=person.external_id,
        source_types=["agent"],
        asks_person=asks_person,
        expires_at=expires_at,
    )
    key.personal, key.label = True, label
    key.save(update_fields=["personal", "label"])
    return key, token


def revoke(actor: Actor, key_id: uuid.UUID) -> None:
    if actor.person is None or not of(actor.person).filter(id=key_id).exists():
        raise NotFound
    keys.revoke_key(actor, key_id)


def set_switch(person: Subject, key_id: uuid.UUID, switch: str, *, on: bool) -> None:
    if not of(person).filter(id=key_id).update(**{switch: on}):
        raise NotFound
    entries.record(Change.KEY_SWITCHED, key=key_id, switch=switch, on=on, lifts=on)


@transaction.atomic
def allow(actor: Actor, *, on: bool) -> None:
    """Turn personal keys on or off. Turning them off revokes them all."""
    tenant = actor.tenant.locked()
    tenant.personal_keys = actor.tenant.personal_keys = on
    tenant.save(update_fields=["personal_keys"])
    if not on:
        for key_id in live().values_list("id", flat=True):
            keys.revoke_key(actor, key_id)
    change = "personal_keys_on" if on else "personal_keys_off"
    trail.record(actor, Action.TENANT_CHANGED, [tenant], reasons=[change])
