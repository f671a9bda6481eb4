"""An admin's view of all that a tenant remembers."""

import uuid

from django.db.models import Exists, OuterRef, QuerySet

from memoryconsole.lib.errors import NotFound
from memoryconsole.memories import queries, visibility
from memoryconsole.memories.models import Memory, Source
from memoryconsole.tenants import scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Role, Scope, Subject


def search(
    actor: Actor,
    *,
    words: str = "",
    subject: str = "",
    scope: str = "",
    source: str = "",
    status: str = "",
) -> QuerySet[Memory]:
    """Newest first. Pass what is then shown to `queries.record_read`."""
    actor.require_role(Role.ADMIN)
    memories = visibility.visible_to(actor)
    if subject:
        memories = memories.filter(scope__subject__external_id=scopes.subject_for(actor, subject))
    if scope:
        memories = memories.filter(scope__in=Scope.objects.filter(name__startswith=scope))
    if source:
        memories = memories.filter(
            Exists(Source.objects.filter(memory=OuterRef("pk"), type=source))
        )
    memories = queries.having_status(memories, [status] if status else [])
    return queries.having_words(memories, words).order_by("-created_at", "-id")


def people(actor: Actor, text: str = "") -> QuerySet[Subject]:
    """Pass what is then shown to `subjects.record_read`."""
    actor.require_role(Role.ADMIN)
    return subjects.matching(text).filter(fenced_at=None).order_by("external_id")


def get_person(actor: Actor, subject_id: uuid.UUID) -> Subject:
    if (person := people(actor).filter(id=subject_id).first()) is None:
        raise NotFound
    subjects.record_read(actor, [person])
    return person
