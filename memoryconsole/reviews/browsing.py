"""Staff's view of all that a tenant remembers."""

import uuid

from django.db.models import Exists, OuterRef, QuerySet

from memoryconsole.lib.errors import one
from memoryconsole.memories import queries, visibility
from memoryconsole.memories.models import Memory, Source
from memoryconsole.tenants import scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Role, Scope, Subject


def search(
    actor: Actor,
    *,
    person: Subject | None = None,
    words: str = "",
    subject: str = "",
    scope: str = "",
    source: str = "",
    status: str = "",
) -> QuerySet[Memory]:
    """Return matching memories, newest first. Pass those shown to `queries.record_read`."""
    actor.require_role(Role.ADMIN, *([Role.PRIVACY_OFFICER] if person else []))
    memories = visibility.within_reach(actor)
    memories = memories.filter(scope__in=scopes.ids_of(subject=person)) if person else memories
    if subject:
        theirs = scopes.ids_of(subject__external_id=scopes.subject_for(actor, subject))
        memories = memories.filter(scope__in=theirs)
    if scope:
        memories = memories.filter(scope__in=Scope.objects.filter(name__startswith=scope))
    if source:
        of_type = Source.objects.filter(memory=OuterRef("pk"), type=source)
        memories = memories.filter(Exists(of_type))
    memories = queries.having_status(memories, [status] if status else [])
    return queries.having_words(memories, words).order_by("-created_at", "-id")


def people(actor: Actor, text: str = "") -> QuerySet[Subject]:
    """Return matching people. Pass those shown to `subjects.record_read`."""
    actor.require_role(Role.ADMIN, Role.PRIVACY_OFFICER)
    found = subjects.matching(text).filter(in_preview=False).order_by("external_id")
    return found if actor.has_role(Role.PRIVACY_OFFICER) else found.filter(fenced_at=None)


def get_person(actor: Actor, subject_id: uuid.UUID) -> Subject:
    person = one(people(actor), id=subject_id)
    subjects.record_read(actor, [person])
    return person
