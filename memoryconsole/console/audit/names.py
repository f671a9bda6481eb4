"""Names for an event's ids and codes. They are looked up when it is read, and never stored.

People stay ids: to name them would be a read of each, and an export would outlast their erasure.
"""

import uuid
from collections.abc import Iterable, Sequence
from typing import Any

from django.utils.translation import gettext_lazy as _

from memoryconsole.audit.models import Action, Event
from memoryconsole.console.administration.forms import Organisation
from memoryconsole.console.learning.settings import LearningForm
from memoryconsole.console.privacy.forms import AgentForm, RetentionForm, SettingsForm
from memoryconsole.tenants.models import Agent, Invitation, Key, Member, PolicyVersion, Role, Tenant
from memoryconsole.webhooks.models import Endpoint

ANONYMOUS = {"person": _("The person"), "system": _("The system")}
# The actions whose reasons say what changed.
CHANGES = {
    Action.TENANT_CHANGED,
    Action.MEMBER_SAVED,
    Action.MEMBER_INVITED,
    Action.SIGN_IN_REFUSED,
    Action.LEARNING_CHANGED,
    Action.PRIVACY_SETTINGS_CHANGED,
}
# The families whose objects can have names. The others may list thousands of memories.
NAMED = ("tenant", "member", "login", "sign_in", "key", "endpoint", "policy", "learning", "privacy")
LABELS: dict[str, Any] = {
    **{
        name: field.label
        for form in (Organisation, LearningForm, SettingsForm, RetentionForm, AgentForm)
        for name, field in form.base_fields.items()
    },
    **dict(Role.choices),
    "logo": _("Logo"),
    "return_url": _("The way back"),
    "reasons_required": _("Stated reasons: on"),
    "reasons_not_required": _("Stated reasons: off"),
    "storage_limit": _("Storage limit"),
    "personal_keys_on": _("People’s own keys: on"),
    "personal_keys_off": _("People’s own keys: off"),
}
SIGNS = {"+": _("Role given: %s"), "-": _("Role taken away: %s")}


def actor_names(keys: Iterable[Key], members: Iterable[Member]) -> dict[uuid.UUID | None, str]:
    names: dict[uuid.UUID | None, str] = {member.id: member.user.email for member in members}
    return names | {key.id: f"{key.agent.name} …{key.hint}" for key in keys}


def describe(tenant: Tenant, events: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return, for each event's fields, who acted, on what, and what changed."""
    objects: list[list[uuid.UUID]] = [
        each["object_ids"] if each["action"].startswith(NAMED) else [] for each in events
    ]
    names = _names(
        tenant, {each["actor_id"] for each in events if each["actor_id"]}.union(*objects)
    )
    return [
        {
            "actor_name": str(names.get(each["actor_id"]) or ANONYMOUS.get(each["actor_type"], "")),
            "object_names": "; ".join(names[id] for id in ids if id in names),
            "changes": "; ".join(_label(c) for c in each["reasons"] if each["action"] in CHANGES),
        }
        for each, ids in zip(events, objects, strict=True)
    ]


def _names(tenant: Tenant, ids: set[uuid.UUID]) -> dict[uuid.UUID | None, str]:
    # An invitation is deleted when it is accepted, and that event says by whom.
    accepted = Event.objects.filter(action=Action.MEMBER_JOINED).values_list(
        "object_ids", "actor_id"
    )
    joined = {objects[0]: member for objects, member in accepted if objects[0] in ids}
    members = Member.objects.filter(tenant=tenant, id__in={*ids, *joined.values()})
    keys = Key.objects.filter(id__in=ids).select_related("agent")
    names = actor_names(keys, members.select_related("user"))
    names |= {id: names[member] for id, member in joined.items() if member in names}
    names.update(Invitation.objects.filter(id__in=ids).values_list("id", "email"))
    names.update(Agent.objects.filter(id__in=ids).values_list("id", "name"))
    names.update(Endpoint.objects.filter(id__in=ids).values_list("id", "name"))
    for id, number in PolicyVersion.objects.filter(id__in=ids).values_list("id", "number"):
        names[id] = _("Version %d") % number
    return names | {tenant.id: tenant.name}


def _label(code: str) -> str:
    if code[:1] in SIGNS:
        return SIGNS[code[0]] % _label(code[1:])
    return str(LABELS.get(code) or code.replace("_", " ").capitalize())
