"""The trail as a file, oldest first. docs/formats.md describes the format."""

import io
import json
import uuid
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse

from memoryconsole.audit import chain, trail
from memoryconsole.audit.models import Action, Event
from memoryconsole.lib import spreadsheets
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope

FORMAT = 1
FIELDS = [*chain.EVENT_FIELDS.split(), "batch"]
CHUNK = 2000
# Excel cuts a cell off at 32,767 characters.
IDS_IN_A_CELL = 800

Chunk = list[dict[str, Any]]


def _as_jsonl(chunks: Iterable[Chunk]) -> Iterator[str]:
    for chunk in chunks:
        yield "".join(json.dumps({"format": FORMAT, **event}) + "\n" for event in chunk)


def _as_csv(chunks: Iterable[Chunk]) -> Iterator[str]:
    spreadsheets.write(file := io.StringIO(), ["format", *FIELDS], [])
    yield file.getvalue()
    for chunk in chunks:
        spreadsheets.append(file := io.StringIO(), (row for each in chunk for row in _rows(each)))
        yield file.getvalue()


def _rows(event: dict[str, Any]) -> Iterator[list[Any]]:
    ids = event["object_ids"]
    for start in range(0, len(ids) or 1, IDS_IN_A_CELL):
        cells = (event | {"object_ids": ids[start : start + IDS_IN_A_CELL]}).values()
        yield [FORMAT, *(" ".join(cell) if isinstance(cell, list) else cell for cell in cells)]


# By file extension: the content type, and the function that writes it.
TYPES = {"jsonl": ("application/jsonl", _as_jsonl), "csv": ("text/csv; charset=utf-8", _as_csv)}


def download(actor: Actor, search: trail.Search, type: str) -> StreamingHttpResponse:
    """Stream the matching events. They are read after the caller's transaction has ended."""
    events = trail.find(actor, search)
    exported = trail.event(actor, Action.AUDIT_EXPORTED, outcome=type)
    exported.save(force_insert=True)
    # Or the export of a busy trail might never end.
    chunks = _chunks(actor.tenant.id, events.filter(created_at__lt=exported.created_at))
    name = f"audit-{actor.tenant.slug}-{exported.created_at:%Y-%m-%d}.{type}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    content_type, write = TYPES[type]
    return StreamingHttpResponse(write(chunks), content_type=content_type, headers=headers)


def _chunks(tenant_id: uuid.UUID, events: QuerySet[Event]) -> Iterator[Chunk]:
    """Yield the events, with a transaction for each chunk so that no reader blocks a scrub."""
    rest = events
    while True:
        with tenant_scope(tenant_id):
            rows = list(rest.order_by("created_at", "id").values(*FIELDS)[:CHUNK])
        yield [chain.as_json(row) for row in rows]
        if len(rows) < CHUNK:
            return
        at: datetime = rows[-1]["created_at"]
        rest = events.filter(Q(created_at__gt=at) | Q(id__gt=rows[-1]["id"]), created_at__gte=at)
