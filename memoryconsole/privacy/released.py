"""A released mention is a copy of someone else's text, and stands only while that is unchanged."""

import uuid
from typing import Any

from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from memoryconsole.catalogue.registry import Table, tables
from memoryconsole.memories.models import Memory, Revision, Source
from memoryconsole.privacy import mentions
from memoryconsole.privacy.marks import STANDING, Mark
from memoryconsole.privacy.models import Finding, Target

Decision = Finding.Decision
# The lookup to the source whose erasure takes the row's text.
SOURCE: dict[type[Model], str] = {Source: "pk", Revision: "source"}


def originals(table: Table, *, exported: Any) -> QuerySet[Any]:
    """The rows that may be released to the subject with the id `exported`, each with its `mark`."""
    columns = sorted({*table.content, *mentions.SEARCHED.get(table.model, ())})
    if table.memory not in (None, "pk"):
        columns += [f"{table.memory}__{each}" for each in STANDING[Memory]]
    rows: QuerySet[Any] = mentions.shown(table, spare=exported).annotate(mark=Mark(table, columns))
    if lookup := SOURCE.get(table.model):
        rows = rows.exclude(**{f"{lookup}__in": Target.objects.values("object_id")})
    return rows


def _has_original(findings: QuerySet[Finding], **lookups: Any) -> Q:
    found = Q(store="")  # true of none, and still SQL, which an empty list is not
    for store in findings.order_by().values_list("store", flat=True).distinct():
        rows = originals(tables[store], exported=OuterRef("export__subject"))
        found |= Q(Exists(rows.filter(pk=OuterRef("object_id"), **lookups)), store=store)
    return found


def standing(findings: QuerySet[Finding]) -> Q:
    """Chooses those of the findings that were released, and whose originals are as they were."""
    released = findings.filter(decision=Decision.RELEASED)
    return Q(_has_original(released, mark=OuterRef("mark")), decision=Decision.RELEASED)


def take_back(findings: QuerySet[Finding]) -> set[uuid.UUID]:
    """Withhold those whose original has gone, and have those whose original changed wait again.

    Returns the ids of their exports.
    """
    released = findings.exclude(released="")
    gone = released.exclude(_has_original(released))
    changed = released.exclude(mark=None).exclude(standing(released))
    exports = set()
    for stale, decision in ((gone, Decision.WITHHELD), (changed, "")):
        found = dict(stale.values_list("id", "export"))
        Finding.objects.filter(id__in=found).update(released="", mark=None, decision=decision)
        exports |= set(found.values())
    return exports


def reopen_unmarked(findings: QuerySet[Finding]) -> None:
    """With no mark, nothing shows that the original is unchanged. The redaction is kept."""
    findings.filter(decision=Decision.RELEASED, mark=None).update(decision="")
