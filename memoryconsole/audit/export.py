"""The trail as a file, oldest first. docs/formats.md describes the format."""

import io
import json
import uuid
from collections.abc import Callable, Iterable, Iterator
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
# Looked up as the file is made, and not signed.
NAMES = ["actor_name", "object_names", "changes"]
CHUNK = 2000
# Excel cuts a cell off at 32,767 characters.
IDS_IN_A_CELL = 800

Chunk = list[dict[str, Any]]
# Returns the `NAMES` of each event.
Describe = Callable[[Chunk], Chunk]


def _as_jsonl(chunks: Iterable[Chunk], columns: list[str]) -> Iterator[str]:
    for chunk in chunks:
        yield "".join(json.dumps({"format": FORMAT, **event}) + "\n" for event in chunk)


def _as_csv(chunks: Iterable[Chunk], columns: list[str]) -> Iterator[str]:
    spreadsheets.write(file := io.StringIO(), ["format", *columns], [])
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


def download(
    actor: Actor, search: trail.Search, type: str, describe: Describe | None = None
) -> StreamingHttpResponse:
    """Stream the matching events. They are read after the caller's transaction has ended."""
    events = trail.find(actor, search)
    exported = trail.event(actor, Action.AUDIT_EXPORTED, outcome=type)
    exported.save(force_insert=True)
    # Or the export of a busy trail might never end.
    chunks = _chunks(actor.tenant.id, events.filter(created_at__lt=exported.created_at), describe)
    name = f"audit-{actor.tenant.slug}-{exported.created_at:%Y-%m-%d}.{type}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    content_type, write = TYPES[type]
    content = write(chunks, FIELDS + NAMES if describe else FIELDS)
    return StreamingHttpResponse(content, content_type=content_type, headers=headers)


def _chunks(
    tenant_id: uuid.UUID, events: QuerySet[Event], describe: Describe | None
) -> Iterator[Chunk]:
    """Yield the events, with a transaction for each chunk so that no reader blocks a scrub."""
    rest = events
    while True:
        with tenant_scope(tenant_id):
            rows = list(rest.order_by("created_at", "id").values(*FIELDS)[:CHUNK])
            names = describe(rows) if describe else [{} for _row in rows]
        yield [chain.as_json(row) | named for row, named in zip(rows, names, strict=True)]
        if len(rows) < CHUNK:
            return
        at: datetime = rows[-1]["created_at"]
        rest = events.filter(Q(created_at__gt=at) | Q(id__gt=rows[-1]["id"]), created_at__gte=at)
