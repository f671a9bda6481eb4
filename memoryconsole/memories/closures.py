"""Closing a scope, as when a project ends: its memories expire, and it takes no more."""

import uuid
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.memories import controls, queries, visibility
from memoryconsole.memories.models import Memory
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission, Role, Scope, Subject


def names(actor: Actor) -> QuerySet[Scope, Any]:
    """Return each name that a scope has, with how many people have one and when it was closed."""
    named = visibility.reachable(actor).exclude(
        Q(name="") | Q(name__startswith="thread:") | Q(name__endswith=":*")
    )
    closed = Max("closed_at", filter=Q(subject=None))
    return named.values("name").annotate(people=Count("subject"), closed=closed).order_by("name")


def covered(actor: Actor, name: str, subject: str = "") -> QuerySet[Scope]:
    """Return the subject's scope of this name or, with none, the shared one and everyone's."""
    if not actor.has_role(Role.PRIVACY_OFFICER):
        actor.require(Permission.WRITE)
    subject = visibility.address(actor, subject, name).subject
    reached = visibility.reachable(actor).filter(name=name)
    return reached.filter(subject__external_id=subject) if subject else reached


def expiring(within: QuerySet[Scope]) -> QuerySet[Memory]:
    return visibility.shown().filter(visibility.OWN_UNEXPIRED.q(), scope__in=within)


@transaction.atomic
def close(actor: Actor, name: str, *, subject: str = "") -> int:
    """Close the scopes that `covered` gives, and return how many memories expired."""
    within = _set(actor, name, subject, closed=True)
    return len(controls.expire(actor, expiring(within)))


@transaction.atomic
def reopen(actor: Actor, name: str, *, subject: str = "") -> None:
    """Let them take writes again. What expired stays so."""
    _set(actor, name, subject, closed=False)


def _set(actor: Actor, name: str, subject: str, *, closed: bool) -> QuerySet[Scope]:
    within = covered(actor, name, subject)
    address = visibility.address(actor, subject, name)
    # Made if it is missing, so that a first write is refused too.
    known = not address.subject or Subject.objects.filter(external_id=address.subject).exists()
    made = [address] if closed and known else []
    scopes.lock_existing([*made, *map(scopes.address_of, within.select_related("subject"))])
    scopes.lock_all(made)
    queries.require_open(actor, within if address.subject else within.filter(subject=None))
    ids = list(within.values_list("id", flat=True))
    for_all = not (actor.only_subject or actor.shared_only)
    entries.record(Change.SCOPES_CLOSED, scopes=ids, on=closed, for_all=for_all, lifts=not closed)
    mark(ids, on=closed, for_all=for_all)
    trail.record(actor, Action.SCOPE_CLOSED if closed else Action.SCOPE_REOPENED, ids)
    return within


def mark(ids: Iterable[uuid.UUID], *, on: bool, for_all: bool) -> None:
    found = Scope.objects.filter(id__in=ids)
    found.update(closed_at=timezone.now() if on else None)
    if for_all:
        found.filter(subject=None).update(closed_for_all=on)
