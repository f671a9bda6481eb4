"""Which subjects and scopes an actor reaches. A request narrows this, and never widens it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from memoryconsole import limits
from memoryconsole.errors import Forbidden, Invalid
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Agent, AgentSwitch, Grant, Key, Scope, Subject

SCOPE_TYPES = ("team", "project", "agent", "environment", "region", "thread")
SCOPE_NAME = re.compile(rf"tenant|(?:{'|'.join(SCOPE_TYPES)}):\S(?:.*\S)?")


@dataclass(frozen=True, order=True)
class Address:
    """A scope as a caller names it. An empty subject means shared memory."""

    subject: str
    name: str


def check_name(name: str, *, field: str = "scope") -> None:
    if len(name) > limits.NAME_CHARS or not SCOPE_NAME.fullmatch(name):
        types = ", ".join(f"{each}:NAME" for each in SCOPE_TYPES)
        raise Invalid(
            f"A scope is one of {types} or tenant, in at most {limits.NAME_CHARS} characters.",
            field=field,
        )


def subject_for(actor: Actor, external_id: str) -> str:
    """The subject that a request means: the one it names, else the one its actor is bound to."""
    if actor.only_subject is None:
        return external_id
    if external_id not in ("", actor.only_subject.external_id):
        raise Forbidden("This key is limited to another subject.", field="subject")
    return actor.only_subject.external_id


def address(actor: Actor, subject: str, name: str, *, field: str = "scope") -> Address:
    """Check what a request names against its credential alone, so that nothing stored leaks."""
    if name:
        check_name(name, field=field)
    if subject or not name:
        subject = subject_for(actor, subject)
    if not subject and not name:
        raise Invalid("Name a subject or a scope. There is no default.", field="subject")
    if not subject and name.startswith("thread:"):
        raise Invalid("A thread scope needs a subject.", field="subject")
    if not _may_enter(actor, Address(subject, name)):
        raise Forbidden("This key was not granted that scope.", field=field)
    return Address(subject, name)


def _may_enter(actor: Actor, address: Address) -> bool:
    if actor.key is None:
        return bool(address.subject or not actor.person)
    return key_reaches(actor.key, name=address.name, shared=not address.subject)


def key_reaches(key: Key, *, name: str, shared: bool) -> bool:
    if name in key.scopes or f"{name.partition(':')[0]}:*" in key.scopes:
        return True
    return not shared and (not name.startswith("agent:") or name == key.agent.scope_name)


def reachable(actor: Actor) -> QuerySet[Scope]:
    """Every scope that `address` would accept, as a query."""
    personal = Q(subject=actor.only_subject) if actor.only_subject else Q(subject__isnull=False)
    if actor.key is None:
        return Scope.objects.filter(personal) if actor.person else Scope.objects.all()
    granted = Q(name__in=actor.key.scopes)
    for grant in actor.key.scopes:
        if grant.endswith(":*"):
            granted |= Q(name__startswith=grant.removesuffix("*"))
    open_to_agent = ~Q(name__startswith="agent:") | Q(name=actor.key.agent.scope_name)
    admitted = Q(restricted=False) | Q(
        id__in=Grant.objects.filter(agent=actor.agent).values("scope")
    )
    shared = Q(subject=None) & granted & admitted
    return Scope.objects.filter((personal & (open_to_agent | granted)) | shared)


def is_closed(scope: Scope, actor: Actor) -> bool:
    """Whether a shared scope's own settings keep this agent from changing it."""
    if actor.agent is None or not (scope.read_only or scope.restricted):
        return False
    return scope.read_only or not scope.grants.filter(agent=actor.agent, may_write=True).exists()


def switched_on(scopes: QuerySet[Scope], agent: Agent | None) -> QuerySet[Scope]:
    """Leave out the people who turned "use what you know" off, for all agents or for this one."""
    off = AgentSwitch.objects.filter(subject=OuterRef("subject"), agent=agent, may_use=False)
    return scopes.filter(Q(subject=None) | Q(subject__may_use=True), ~Exists(off))


def lock_subject(external_id: str) -> Subject:
    """Everything that changes a person's data takes this lock, and so happens in turn."""
    subjects = Subject.objects.select_for_update(no_key=True)
    return subjects.get_or_create(external_id=external_id)[0]


def lock(address: Address) -> Scope:
    """Get or make a scope, and hold off other writers until the transaction ends."""
    if not address.subject:
        scopes = Scope.objects.select_for_update(no_key=True)
        return scopes.get_or_create(subject=None, name=address.name)[0]
    subject = lock_subject(address.subject)
    scope = Scope.objects.get_or_create(subject=subject, name=address.name)[0]
    scope.subject = subject
    return scope


def lock_all(addresses: Iterable[Address]) -> dict[Address, Scope]:
    # Always in the same order, so that two batches cannot deadlock.
    return {address: lock(address) for address in sorted(set(addresses))}


def address_of(scope: Scope) -> Address:
    return Address(scope.subject.external_id if scope.subject else "", scope.name)
