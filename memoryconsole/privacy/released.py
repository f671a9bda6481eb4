"""Checks released mentions, which copy someone else's text and are valid while it is unchanged."""

import uuid
from collections.abc import Iterable
from typing import Any

from django.db.models import BigIntegerField, Exists, F, Func, Model, OuterRef, Q, QuerySet

from memoryconsole.catalogue.registry import Table, tables
from memoryconsole.memories import about
from memoryconsole.memories.models import Memory, Revision, Source
from memoryconsole.privacy import mentions
from memoryconsole.privacy.models import Export, Finding, Target
from memoryconsole.threads.models import Message, Thread

Decision = Finding.Decision
# The lookup to the source whose erasure takes the row's text.
SOURCE: dict[type[Model], str] = {Source: "pk", Revision: "source"}
# What changes when text is corrected, paused or deleted, but its row stays.
STATE_COLUMNS: dict[type[Model], tuple[str, ...]] = {
    Memory: ("revision__number", "state", "paused_at", "hidden_at"),
    Revision: ("review",),
    Source: ("retracted_at",),
    Thread: ("hidden_at",),
    Message: ("withdrawn", "thread__hidden_at"),
}


class Mark(Func):
    """A hash of a row's text and state, with which a copy is checked against its original.

    Whatever deletes, replaces or withdraws the text changes it, so no verb has to report that.
    """

    template = "hashtextextended(ROW(%(expressions)s)::text, 0)"
    output_field = BigIntegerField()

    def __init__(self, table: Table, values: Iterable[Any]) -> None:
        super().__init__(*values, *map(F, STATE_COLUMNS.get(table.model, ())))


def originals(table: Table, *, exported: Any) -> QuerySet[Any]:
    """Return the rows that may be released to the subject `exported`, each with its `mark`."""
    columns = sorted({*table.content, *mentions.SEARCHED.get(table.model, ())})
    if table.memory not in (None, "pk"):
        columns += [f"{table.memory}__{each}" for each in STATE_COLUMNS[Memory]]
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


def still_valid(findings: QuerySet[Finding]) -> Q:
    """Match the released findings whose originals are unchanged."""
    released = findings.filter(decision=Decision.RELEASED)
    return Q(_has_original(released, mark=OuterRef("mark")), decision=Decision.RELEASED)


def withdraw_stale(findings: QuerySet[Finding]) -> set[uuid.UUID]:
    """Withhold findings whose original is gone, and reopen those whose original changed.

    Returns the ids of their exports.
    """
    released = findings.exclude(released="")
    gone = released.exclude(_has_original(released))
    changed = released.exclude(mark=None).exclude(_has_original(released, mark=OuterRef("mark")))
    exports: set[uuid.UUID] = set()
    for stale, decision in ((gone, Decision.WITHHELD), (changed, "")):
        found = Finding.objects.filter(id__in=list(stale.values_list("id", flat=True)))
        exports.update(found.exclude(decision="").values_list("export", flat=True))
        found.update(released="", mark=None, decision=decision, delivered=False)
    return exports


def release_open(export: Export) -> None:
    """Release the shared notes that the person can read on their own page anyway."""
    table, live = tables[Revision._meta.db_table], about.open_to(export.subject).values("revision")
    asked = export.findings.filter(store=table.name).values("object_id")
    rows = originals(table, exported=export.subject_id).filter(id__in=live).exclude(id__in=asked)
    decided = {"export": export, "store": table.name, "decision": Decision.RELEASED}
    Finding.objects.bulk_create(
        Finding(**decided, object_id=each.id, released=each.content, mark=each.mark)
        for each in rows
    )


def reopen_unmarked(findings: QuerySet[Finding]) -> None:
    """Reopen released findings that have no mark to check. Their redacted text is kept."""
    findings.filter(decision=Decision.RELEASED, mark=None).update(decision="")
