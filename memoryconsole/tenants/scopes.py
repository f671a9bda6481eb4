"""Which subjects and scopes an actor reaches. A request narrows this, and never widens it."""

import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet, TextField, UUIDField

from memoryconsole import limits
from memoryconsole.errors import Forbidden, Invalid, NotFound
from memoryconsole.prepared import Param, prepared
from memoryconsole.tenants import fences, grants, locks
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Agent, AgentSwitch, FormerId, Key, Scope, Subject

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


def check_wildcard(name: str, *, field: str = "scope") -> None:
    """Check a name that is given in order to protect something. A stray star protects nothing."""
    check_name(name, field=field)
    if "*" in name and name.partition(":")[2] != "*":
        raise Invalid(
            "A star stands only for a whole type, as in team:*. Name each scope, or its type.",
            field=field,
        )


def subject_for(actor: Actor, external_id: str) -> str:
    """The subject that a request means: the one it names, else the one its actor is bound to."""
    if external_id and actor.shared_only:
        raise Forbidden("This key is limited to shared scopes.", field="subject")
    if external_id and actor.tenant.has_merged:
        external_id = _current_id(external_id)
    if actor.only_subject is None:
        return external_id
    if external_id not in ("", actor.only_subject.external_id):
        raise Forbidden("This key is limited to another subject.", field="subject")
    return actor.only_subject.external_id


def _current_id(external_id: str) -> str:
    former = FormerId.objects.filter(
        external_id__in=[external_id, fences.UNKNOWN_ID + fences.digest(external_id)]
    )
    return former.values_list("subject__external_id", flat=True).first() or external_id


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
    if not may_enter(actor, Address(subject, name)):
        raise Forbidden("This key was not granted that scope.", field=field)
    return Address(subject, name)


def may_enter(actor: Actor, address: Address) -> bool:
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
    unfenced = Scope.objects.filter(subject__fenced_at=None)
    if actor.key is None:
        return unfenced.filter(personal) if actor.person else unfenced
    granted = Q(name__in=actor.key.scopes)
    for grant in actor.key.scopes:
        if grant.endswith(":*"):
            granted |= Q(name__startswith=grant.removesuffix("*"))
    open_to_agent = ~Q(name__startswith="agent:") | Q(name=actor.key.agent.scope_name)
    shared = Q(subject=None) & granted & grants.admitting(actor.agent)
    if actor.shared_only:
        return unfenced.filter(shared)
    return unfenced.filter((personal & (open_to_agent | granted)) | shared)


def is_closed(scope: Scope, actor: Actor) -> bool:
    """Whether a shared scope's settings keep this agent from changing it."""
    if actor.agent is None or scope.subject_id:
        return False
    return grants.access(scope, actor.agent) < grants.Access.WRITE


def switched_on(scopes: QuerySet[Scope], agent: Agent | Param | None) -> QuerySet[Scope]:
    """Leave out the people who turned "use what you know" off, for all agents or for this one."""
    off = AgentSwitch.objects.filter(subject=OuterRef("subject"), agent=agent, may_use=False)
    on = Q(subject__may_use=True, subject__restricted_at=None, subject__objected_at=None)
    return scopes.filter(Q(subject=None) | on, ~Exists(off))


@prepared
def _scope_of_subject() -> QuerySet[Scope]:
    return Scope.objects.filter(
        subject=Param("subject", UUIDField()), name=Param("name", TextField())
    )


def lock_subject(external_id: str) -> Subject:
    """Get or make a subject, and hold off other writers until the transaction ends."""
    return _subject(external_id, locks.take(external_ids=[external_id])[1])


def _subject(external_id: str, locked: dict[str, Subject]) -> Subject:
    subject = locked.get(external_id)
    if subject is None:
        # It may have been merged or erased while this waited for the lock.
        current = _current_id(external_id)
        fresh = {"erased_at": fences.admit(current)}
        subject, is_new = Subject.objects.get_or_create(fresh, external_id=current)
        if not is_new:
            return lock_subject(current)
    if subject.fenced_at:
        raise fences.Fenced(fences.BEING_ERASED)
    return subject


def lock_by_id(subject_id: uuid.UUID) -> Subject:
    """Lock a subject who exists, even one who is being erased."""
    if (subject := locks.subject(subject_id)) is None:
        raise NotFound
    return subject


def lock(address: Address) -> Scope:
    """Get or make a scope, and hold off other writers until the transaction ends."""
    return lock_all([address])[address]


def lock_all(addresses: Iterable[Address]) -> dict[Address, Scope]:
    ordered = sorted(set(addresses))
    shared, subjects = lock_existing(ordered)
    found = {}
    for address in ordered:
        if address.subject:
            subject = subjects[address.subject] = _subject(address.subject, subjects)
            scope = _scope_of_subject.first(subject=subject.id, name=address.name)
            scope = scope or Scope.objects.get_or_create(subject=subject, name=address.name)[0]
            scope.subject = subject
        elif (scope := shared.get(address.name)) is None:
            scope, is_new = Scope.objects.get_or_create(subject=None, name=address.name)
            scope = scope if is_new else lock(address)
        found[address] = scope
    return found


def lock_existing(addresses: Iterable[Address]) -> tuple[dict[str, Scope], dict[str, Subject]]:
    """Lock the shared scopes and subjects at these addresses, without making any."""
    wanted = list(addresses)
    return locks.take(
        shared=(each.name for each in wanted if not each.subject),
        external_ids=(each.subject for each in wanted if each.subject),
    )


def address_of(scope: Scope) -> Address:
    return Address(scope.subject.external_id if scope.subject else "", scope.name)
