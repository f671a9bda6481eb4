"""A subject's details, and their switches."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, TypedDict, Unpack

from django.db import transaction
from django.db.models import Func, Q, QuerySet, TextField

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import Invalid, NotFound, WrongState
from memoryconsole.lib.sql import insert
from memoryconsole.tenants import erased_ids, names, personal_keys, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.models import (
    Agent,
    AgentSwitch,
    FormerId,
    Member,
    Name,
    Permission,
    Subject,
)

ACCENTS = r"[\u0300-\u036f]"
BARE = f"regexp_replace(normalize(%(expressions)s, NFD), '{ACCENTS}', '', 'g')"

Switch = Literal["may_learn", "may_use", "may_search"]
SWITCHES: tuple[Switch, ...] = ("may_learn", "may_use", "may_search")
AUDITED_AS = {
    "may_learn": Action.LEARNING_SWITCHED,
    "may_use": Action.USE_SWITCHED,
    "may_search": Action.SEARCH_SWITCHED,
}


class Details(TypedDict, total=False):
    name: str
    emails: list[str]
    aliases: list[str]
    third_party: bool


def named_subject(actor: Actor, external_id: str) -> str:
    if external_id := scopes.subject_for(actor, external_id):
        return external_id
    raise Invalid("This field is required.", field="subject")


def as_person(actor: Actor, external_id: str, *, create: bool = False) -> Actor:
    """Return the person as an actor, for a key that could sign in as them anyway."""
    for permission in (Permission.LINK, Permission.READ, Permission.WRITE):
        actor.require(permission)
    return Actor(actor.tenant, person=find(actor, external_id, create=create), via=actor)


def find(actor: Actor, external_id: str, *, create: bool = False) -> Subject:
    """Return the subject that a request names, or else the one that its actor is bound to."""
    named = named_subject(actor, external_id)
    if subject := visible_subjects(actor).filter(external_id=named).first():
        return subject
    if not create:
        raise NotFound("There is no such subject.", field="subject")
    return scopes.lock_subject(named)


def visible_subjects(actor: Actor) -> QuerySet[Subject]:
    actor.require(Permission.READ)
    if actor.shared_only:
        return Subject.objects.none()
    subjects = Subject.objects.filter(fenced_at=None, in_preview=False)
    return subjects.filter(id=actor.only_subject.id) if actor.only_subject else subjects


def get_subject(actor: Actor, external_id: str) -> Subject:
    named = Q(external_id=external_id)
    if actor.tenant.has_merged:
        named |= Q(former_ids__external_id=external_id)
    if (subject := visible_subjects(actor).filter(named).first()) is None:
        raise NotFound
    trail.record(actor, Action.SUBJECT_READ, subject_id=subject.id)
    return subject


@transaction.atomic
def save_subject(actor: Actor, external_id: str, **details: Unpack[Details]) -> Subject:
    """Make the subject if it is new, and change the details that are given."""
    actor.require(Permission.WRITE)
    subject = scopes.lock_subject(named_subject(actor, external_id))
    require_changeable(actor, subject)
    if subject.objected_at and actor.obeys_switches:
        raise erased_ids.Fenced(erased_ids.OBJECTED)
    for name, value in details.items():
        setattr(subject, name, value)
    subject.save(update_fields=list(details))
    names.index(subject)
    trail.record(actor, Action.SUBJECT_SAVED, subject_id=subject.id)
    return subject


@transaction.atomic
def set_switch(
    actor: Actor, external_id: str, switch: Switch, *, on: bool, agent_name: str = ""
) -> Subject:
    actor.require_person()
    subject = scopes.lock_subject(named_subject(actor, external_id))
    if agent_name and switch == "may_search":
        raise Invalid("This switch is for all agents at once.", field="agent")
    if key_id := personal_keys.id_in(agent_name):
        personal_keys.set_switch(subject, key_id, switch, on=on)
        outcome = "on" if on else "off"
        trail.record(actor, AUDITED_AS[switch], [key_id], subject_id=subject.id, outcome=outcome)
        return subject
    agents = list(Agent.objects.filter(name=agent_name)) if agent_name else []
    if agents:
        AgentSwitch.objects.update_or_create({switch: on}, subject=subject, agent=agents[0])
    elif agent_name:
        raise Invalid("There is no such agent.", field="agent")
    else:
        setattr(subject, switch, on)
        subject.save(update_fields=[switch])
    agent = agents[0].id if agents else None
    entries.record(Change.SWITCHED, subject=subject.id, agent=agent, switch=switch, on=on, lifts=on)
    if not agent:
        announce(actor, EventType.SUBJECT_SWITCHED, subject=subject.id, switch=switch, on=on)
    trail.record(
        actor, AUDITED_AS[switch], agents, subject_id=subject.id, outcome="on" if on else "off"
    )
    return subject


def require_changeable(actor: Actor, subject: Subject | None) -> None:
    """Refuse an agent's change to a restricted subject. The person may still make it."""
    if subject and subject.restricted_at and actor.obeys_switches:
        raise WrongState("This person's data is restricted, so an agent cannot change it.")


@transaction.atomic
def choose_language(actor: Actor, language: str) -> None:
    assert actor.person
    Subject.objects.filter(id=actor.person.id).update(language=language, chose_language=True)


def note(subject: Subject, **visit: object) -> None:
    """Record a visit, unless the subject is locked: looking must never wait for a write."""
    free = Subject.objects.filter(id=subject.id).select_for_update(no_key=True, skip_locked=True)
    Subject.objects.filter(id__in=free).update(**visit)


def matching(text: str) -> QuerySet[Subject]:
    """Find subjects by any part of an id, a name, an alias or an email.

    A name's words may come in any order, and with or without their accents.
    """
    if not (part := text.strip()):
        return Subject.objects.all()
    named = Name.objects.alias(bare=Func("text", template=BARE, output_field=TextField()))
    bare = re.sub(ACCENTS, "", unicodedata.normalize("NFD", part.casefold()))
    for word in bare.replace(",", " ").split()[:10] or [bare]:
        named = named.filter(bare__contains=word)
    return Subject.objects.filter(
        Q(external_id__icontains=part)
        | Q(id__in=FormerId.objects.filter(external_id__icontains=part).values("subject"))
        | Q(id__in=named.values("subject"))
        | Q(id__in=Member.objects.filter(user__email__icontains=part).values("subject"))
    )


def record_read(actor: Actor, shown: Iterable[Subject]) -> None:
    insert(trail.event(actor, Action.SUBJECT_READ, subject_id=each.id) for each in shown)


def may_name(actor: Actor, listed: Iterable[Subject | None]) -> bool:
    """Return whether a list may name these people, and if so record that they were read."""
    if not actor.owes_reason:
        record_read(actor, set(filter(None, listed)))
    return not actor.owes_reason
