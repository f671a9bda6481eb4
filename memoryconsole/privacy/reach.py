"""Which rows an erasure covers, table by table, as the catalogue leads to them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from memoryconsole.catalogue.registry import Table, tables
from memoryconsole.memories import references
from memoryconsole.memories.models import Source
from memoryconsole.privacy.models import Erasure, Note, Particulars, PrivacySettings
from memoryconsole.tenants import holds
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import FormerId, Hold, Name, Scope, Subject

# What a hold needs in order to say whose records it keeps, and to tell them when it ends.
KEPT_BY_ANY_HOLD = (Subject, FormerId, Name, Scope, Hold, Particulars, Note)
# These go in the transaction that verifies: the count starts from them, or the last notice does.
LAST = (Subject, FormerId, Particulars, Note, PrivacySettings)


def erasable() -> list[Table]:
    """Return every table that can hold a tenant's or a person's data and is not kept."""
    return [t for t in tables.values() if not t.kept and (t.subject or not t.exempt)]


def goes_last(table: Table) -> bool:
    return bool(table.exempt) or table.model in LAST


def sources_chosen_by(erasure: Erasure) -> QuerySet[Source]:
    """Return the sources that it selects. Later ones are left, or it might never end."""
    chosen = Q()
    if erasure.source_type:
        chosen &= Q(type=erasure.source_type)
    if erasure.ref:
        chosen &= references.matching(erasure.ref)
    if erasure.agent_id:
        chosen &= Q(agent=erasure.agent_id)
    sources = Source.objects.filter(chosen, created_at__lte=erasure.created_at)
    return sources if chosen else sources.none()


@dataclass(frozen=True)
class Reach:
    erasure: Erasure

    @cached_property
    def holds(self) -> list[Hold]:
        """Return the holds on the subject who is being erased."""
        whole = self.erasure.type == Erasure.Type.SUBJECT
        return list(holds.in_force().filter(subject=self.erasure.subject_id)) if whole else []

    @cached_property
    def listed(self) -> QuerySet[Any]:
        """Return the targets' ids. Use it only as a subquery, so that it is read each time."""
        return self.erasure.targets.values("object_id")

    def is_held(self, table: Table) -> bool:
        if table.memory:
            return any(hold.keeps_memories for hold in self.holds)
        if table.thread:
            return any(hold.keeps_threads for hold in self.holds)
        return bool(self.holds) and table.model in KEPT_BY_ANY_HOLD

    def own(self, table: Table) -> list[tuple[str, QuerySet[Any]]]:
        """Return the subject's or the tenant's rows, by each lookup that leads to them."""
        lookups = [each for each in (table.subject, table.also) if each]
        if self.erasure.type == Erasure.Type.SUBJECT:
            return [(each, table.rows(**{each: self.erasure.subject_id})) for each in lookups]
        if self.erasure.type != Erasure.Type.TENANT:
            return []
        if not table.exempt:
            return [("", table.rows())]
        return [(each, table.rows(**_in_tenant(each))) for each in lookups]

    def targeted(self, table: Table) -> list[QuerySet[Any]]:
        """Return the rows of the memories, sources and threads that the erasure has listed."""
        lookups = [table.memory, table.thread, "pk" if table.model is Source else None]
        found = [table.rows(**{f"{each}__in": self.listed}) for each in lookups if each]
        if table.model is Source and self.erasure.type == Erasure.Type.SOURCE:
            found.append(sources_chosen_by(self.erasure).order_by())
        return found


def _in_tenant(lookup: str) -> dict[str, object]:
    """Return a filter for this tenant's logins or sessions, which have no tenant column."""
    if lookup.endswith("subject_id"):
        return {f"{lookup}__in": Subject.objects.values("id")}
    return {lookup.removesuffix("subject") + "tenant": current_tenant_id()}
