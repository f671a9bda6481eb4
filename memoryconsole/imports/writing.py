"""Takes an upload's rows through the gate, a batch at a time: on trial, or for good."""

import hashlib
import json
import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.gate.vocabulary import Reason, SourceType
from memoryconsole.imports import staging
from memoryconsole.imports.models import CLEARED, Import, Result, Row, Trace
from memoryconsole.memories import visibility
from memoryconsole.memories.delete.tombstones import text_digest
from memoryconsole.memories.models import Conflict, Memory, Source, Tombstone
from memoryconsole.memories.write import remember
from memoryconsole.memories.write.candidates import Written
from memoryconsole.search import embedder
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.text import encoder

# Writes for a batch's people wait while it is stored.
BATCH = 500
UNREMARKABLE = (Reason.TRUSTED_SOURCE, Reason.EMBEDDING_PENDING, Reason.ALREADY_KNOWN)
OUTCOME = ["waiting", "result", "reasons", "note", "memory_id", "rival_id"]


def waiting(upload: Import) -> QuerySet[Row]:
    return upload.rows.filter(waiting=True, subject__fenced_at=None).exclude(details={})


@encoder.caching()
def try_batch(actor: Actor, upload: Import) -> bool:
    """Write one batch and roll it back, keeping the outcomes. Return whether more remain."""
    rows = _next_batch(actor, upload, embed=False)
    with transaction.atomic():
        _write(actor, rows, embed=False)
        transaction.set_rollback(True)
    for row in rows:
        row.memory_id = None
    _save(rows)
    return waiting(upload).exists()


@encoder.caching()
def store_batch(actor: Actor, upload: Import) -> bool:
    # An endpoint is left to a job, since no lock may wait for another host.
    embed = not embedder.provider()
    rows, began = _next_batch(actor, upload, embed=embed), timezone.now()
    stored = _write(actor, rows, embed=embed)
    ids = {row.memory_id for row in stored if row.memory_id}
    sources = _by_memory(Source.objects.filter(type=SourceType.IMPORT), ids, began)
    tombstones = _by_memory(Tombstone.objects.all(), ids, began)
    Trace.objects.bulk_create(
        Trace(
            upload=upload,
            memory_id=row.memory_id,
            source_id=(sources[row.memory_id] or [None]).pop(),
            tombstone_id=(tombstones[row.memory_id] or [None]).pop(),
            digest=_digest(row),
        )
        for row in stored
        if row.memory_id
    )
    # So that an undo brings these back even if what replaced them has been deleted.
    replaced = Memory.objects.filter(superseded_by__in=ids, updated_at__gte=began).exclude(
        id__in=ids
    )
    Trace.objects.bulk_create(Trace(upload=upload, memory=each) for each in replaced)
    _save(rows)
    Row.objects.filter(id__in=[row.id for row in rows]).update(**CLEARED)
    return waiting(upload).exists()


def _next_batch(actor: Actor, upload: Import, *, embed: bool) -> list[Row]:
    """Lock and return the next rows. A person's go together, so a preview sees them clash."""
    rows = waiting(upload).select_related("subject")
    first = list(rows.order_by("subject", "number")[:BATCH])
    candidates = [staging.candidate(row) for row in first]
    count = remember.checked_at_once(candidates)
    # Before the locks, which a person's erasure and their other writes wait for.
    remember.rehearse(actor, candidates[:count], classify=embed)
    batch = rows.filter(id__in=[row.id for row in first[:count]])
    places = batch.values_list("subject__external_id", "details__scope")
    scopes.lock_existing(scopes.Address(subject or "", name or "") for subject, name in places)
    # Read under the locks, since a deletion or an erasure takes rows away.
    return list(batch.order_by("number"))


def _write(actor: Actor, rows: Sequence[Row], *, embed: bool) -> list[Row]:
    """Write the rows, fill in their outcomes, and return those not imported before."""
    digests = {row: _digest(row) for row in rows}
    traces = Trace.objects.filter(visibility.NOT_HIDDEN.q("memory__"), digest__in=digests.values())
    found = traces.values_list("memory__scope__subject", "digest", "memory")
    before: dict[object, uuid.UUID] = {(whose, digest): id for whose, digest, id in found}
    fresh = []
    for row in rows:
        row.waiting, row.reasons, row.rival_id = False, [], None
        row.memory_id = before.get((row.subject_id, digests[row]))
        if row.memory_id:
            row.result, row.note = Result.DUPLICATE, _("It has been imported before.")
        else:
            fresh.append(row)
    if fresh:
        answers = remember.remember_many(
            actor, [staging.candidate(row) for row in fresh], embed=embed
        )
        for row, written in zip(fresh, answers, strict=True):
            _set_outcome(row, written)
        _find_rivals(fresh)
    return fresh


def _digest(row: Row) -> str:
    """Return a digest of the row's text, time and place, which is the same in any file."""
    text = row.content if row.details["path"] else text_digest(row.content)
    # PostgreSQL's table and Python's items give an object's names in different orders.
    text = json.loads(text) if row.details["is_json"] else text
    moment = row.observed_at and row.observed_at.timestamp()
    parts = [text, moment, *(row.details[name] for name in ("scope", "key", "path"))]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _set_outcome(row: Row, written: Written) -> None:
    row.result = Result.INVALID if written.problem else Result(written.outcome.value)
    row.note, row.memory_id = str(written.problem or ""), written.memory_id
    row.reasons = [each for each in written.reasons if each not in (*UNREMARKABLE, *row.removed)]


def _find_rivals(rows: Sequence[Row]) -> None:
    at_odds = [row for row in rows if row.result in (Result.SUPERSEDED, Result.CONFLICT)]
    ids = [row.memory_id for row in at_odds]
    rivals: dict[uuid.UUID | None, uuid.UUID] = {}
    rivals |= Conflict.objects.filter(memory__in=ids).values_list("memory", "other")
    rivals |= Memory.objects.filter(superseded_by__in=ids).values_list("superseded_by", "id")
    for row in at_odds:
        row.rival_id = rivals.get(row.memory_id)


def _by_memory(
    rows: QuerySet[Any], memory_ids: Iterable[uuid.UUID | None], since: datetime
) -> dict[uuid.UUID | None, list[Any]]:
    """Return the ids that the batch made, by memory. Its locks kept other writers out."""
    made = rows.filter(memory_id__in=memory_ids, created_at__gte=since).order_by("-created_at")
    found = defaultdict(list)
    for memory_id, id in made.values_list("memory_id", "id"):
        found[memory_id].append(id)
    return found


def _save(rows: Sequence[Row]) -> None:
    # Several times faster than bulk_update. The locks keep the rows from being deleted meanwhile.
    Row.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["id"], update_fields=OUTCOME
    )
