"""Deletes an upload's rows once they are no longer needed."""

import uuid
from collections.abc import Collection
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action, Event
from memoryconsole.catalogue import erasers
from memoryconsole.catalogue.registry import tables
from memoryconsole.gate.vocabulary import Reason
from memoryconsole.imports import cells
from memoryconsole.imports.models import CLEARED, PREVIEW, Import, Result, Row
from memoryconsole.memories.delete import tombstones
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Scope, Subject

KEPT_FOR = timedelta(hours=24)
# All that a subject has when an upload makes it.
BARE = {"id", "tenant", "external_id", "erased_at", "in_preview", "created_at"}


def discard(actor: Actor, upload: Import) -> None:
    trail.record(actor, Action.IMPORT_DISCARDED, [upload], subject_id=upload.person_id)
    drop_rows(upload.rows.all())
    upload.delete()


def drop_rows(rows: QuerySet[Row]) -> None:
    made = rows.filter(made_subject=True).values("subject")
    # One that is locked is being written to, and so is wanted.
    free = Subject.objects.filter(id__in=made).select_for_update(skip_locked=True)
    ids = list(free.values_list("id", flat=True))
    rows.delete()
    _drop_unused(ids)
    # What keeps these now is not a preview, but such as a request or a hold.
    staged = Exists(Row.objects.filter(subject=OuterRef("pk")))
    Subject.objects.filter(~staged, id__in=ids, in_preview=True).update(in_preview=False)


def _drop_unused(subject_ids: Collection[uuid.UUID]) -> None:
    fields = (field for field in Subject._meta.concrete_fields if field.name not in BARE)
    unused = Subject.objects.filter(id__in=subject_ids, **{f.name: f.get_default() for f in fields})
    for table in tables.values():
        for field in table.model._meta.concrete_fields:
            if field.attname == "subject_id" or field.related_model is Subject:
                pointing = table.rows(**{field.attname: OuterRef("pk")})
                unused = unused if table.model is Event else unused.filter(~Exists(pointing))
    erasers.erase(tables[Subject._meta.db_table], unused)


def clear_old() -> None:
    old = Import.objects.filter(updated_at__lt=timezone.now() - KEPT_FOR)
    old = old.filter(Q(state__in=PREVIEW) | Exists(Row.objects.filter(upload=OuterRef("pk"))))
    for upload in old.exclude(state=Import.State.RUNNING).select_for_update(skip_locked=True):
        if upload.is_preview:
            discard(Actor(upload.tenant), upload)
        else:
            drop_rows(upload.rows.all())


def drop_deleted_text(subject_ids: Collection[uuid.UUID], **signal: object) -> None:
    """Clear from previews the words that a person has just deleted."""
    rows = Row.objects.filter(subject__in=subject_ids).exclude(content="", cells={})
    staged = [
        (row, text)
        for row in rows.select_related("subject", "upload")
        for text in {row.content, *cells.texts(row)} - {""}
    ]
    found = tombstones.matching_each([(Scope(subject=r.subject), text, "") for r, text in staged])
    gone = [
        row.id
        for (row, _text), buried in zip(staged, found, strict=True)
        if any(each.created_at > row.upload.created_at for each in buried)
    ]
    withdrawn = {"result": Result.REJECTED, "reasons": [Reason.WITHDRAWN], "note": ""}
    Row.objects.filter(id__in=gone).update(**CLEARED, **withdrawn)
