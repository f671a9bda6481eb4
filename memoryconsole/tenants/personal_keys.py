"""Keys that people make for assistants of their own, where the tenant allows it."""

import uuid

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Forbidden, NotFound, WrongState
from memoryconsole.tenants import keys, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Key, Permission, Subject

# One agent for everyone's, since staff see agents' names and a label is the person's own.
AGENT_NAME = "Own assistant"


def live() -> QuerySet[Key]:
    return keys.live_keys().filter(personal=True)


def of(person: Subject) -> QuerySet[Key]:
    return live().filter(subject=person)


@transaction.atomic
def create(actor: Actor, *, label: str, asks_person: bool = False) -> tuple[Key, str]:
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
        permissions=[Permission.READ, Permission.WRITE],
        subject=person.external_id,
        source_types=["agent"],
        asks_person=asks_person,
    )
    key.personal, key.label = True, label
    key.save(update_fields=["personal", "label"])
    return key, token


def revoke(actor: Actor, key_id: uuid.UUID) -> None:
    if actor.person is None or not of(actor.person).filter(id=key_id).exists():
        raise NotFound
    keys.revoke_key(actor, key_id)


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
