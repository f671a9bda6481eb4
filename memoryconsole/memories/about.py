"""What is held about a person outside their own scopes.

That is each memory that lists them in `mentions`, and each that was made from one of those or from
one of their own. A name that merely matched makes nothing theirs until an officer says so.
"""

import uuid
from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.memories import visibility
from memoryconsole.memories.models import Form, Lineage, Memory, Mention
from memoryconsole.tenants import scopes
from memoryconsole.tenants.models import Scope, Subject

People = Iterable[uuid.UUID | None] | QuerySet[Subject]


def listing(people: People) -> QuerySet[Any]:
    """Return the ids of the memories that list any of these people."""
    return Mention.objects.filter(subject__in=people, declared=True).values_list("memory")


def links(people: People) -> QuerySet[Lineage]:
    """Return the links from these people's own memories to memories that are not."""
    # A queryset is read when the links are, so that it covers whoever has joined it since.
    lazily = Scope.objects.filter(subject__in=people)
    theirs = lazily if isinstance(people, QuerySet) else scopes.ids_of(id__in=lazily)
    return Lineage.objects.filter(input_memory__scope__in=theirs).exclude(memory__scope__in=theirs)


def ids(people: People) -> QuerySet[Any]:
    from_listing = Lineage.objects.filter(input_memory__in=listing(people))
    made = (
        each.filter(binding=True).values_list("memory") for each in (links(people), from_listing)
    )
    return listing(people).union(*made, all=True)


def elsewhere(person: Subject) -> QuerySet[Memory]:
    found = visibility.shown().filter(id__in=ids([person.id])).exclude(scope__subject=person)
    return visibility.with_status(found.select_related("scope__subject", "revision__source"))


def open_to(person: Subject) -> QuerySet[Memory]:
    """Return those that they may read with no officer's review: shared notes on them alone."""
    others = Mention.objects.filter(memory=OuterRef("pk")).exclude(subject=person)
    mixed = Lineage.objects.filter(memory=OuterRef("pk"), input_memory__isnull=False)
    plain = elsewhere(person).filter(
        ~Exists(others),
        ~Exists(mixed.exclude(input_memory__scope__subject=person)),
        ~Q(kind=Kind.PROCEDURE),
        scope__subject=None,
        form=Form.STATEMENT,
    )
    for scope in Scope.objects.filter(subject=None, restricted=True):
        named = Q(scope__name__startswith=scope.name[:-1]) if scope.is_wildcard else Q(scope=scope)
        plain = plain.exclude(named)
    return plain


def listed_in(memories: Iterable[Memory]) -> QuerySet[Subject]:
    return Subject.objects.filter(mentions__memory__in=memories, mentions__declared=True)
