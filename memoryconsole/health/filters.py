"""Choices of rows that several figures share."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from memoryconsole.memories import visibility
from memoryconsole.memories.models import Memory
from memoryconsole.tenants.models import Scope


def older(column: str, age: timedelta) -> Q:
    return Q((f"{column}__lt", Now() - age))


def within(column: str, age: timedelta) -> Q:
    return Q((f"{column}__gte", timezone.now() - age))


def active_memories() -> QuerySet[Memory]:
    # By exclusion, so that a memory whose scope is missing still shows as a gap in provenance.
    being_erased = Scope.objects.filter(subject__fenced_at__isnull=False)
    return Memory.objects.filter(visibility.IN_USE.q()).exclude(scope__in=being_erased)
