"""What the audit trail's signatures cover. docs/formats.md describes the format.

Stored signatures depend on every byte of this. To cover more, add a format and keep the old one.
"""

import hashlib
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from django.db.models import QuerySet

from memoryconsole.audit import signing
from memoryconsole.audit.models import Batch, Cut, Event
from memoryconsole.lib import sql
from memoryconsole.tenants import ids
from memoryconsole.tenants.isolation import current_tenant_id

FORMAT = 1
# Spelled out, so that a column added later leaves old batches as they were.
EVENT_FIELDS = "id created_at action outcome reasons actor_type actor_id subject_id object_ids"
SIGNED_FIELDS = "format tenant_id number complete_until signed_at"
BATCH_FIELDS = f"{SIGNED_FIELDS} previous digest count backdated first_at last_at"
CUT_FIELDS = f"{SIGNED_FIELDS} batch_hash before"

LOCK = "hashtextextended('audit ' || %s, 0)"


@dataclass(frozen=True)
class Head:
    """A batch's number and hash, which identify the whole chain up to it."""

    number: int
    hash: str

    @classmethod
    def of(cls, signed: Batch | Cut) -> Self:
        if isinstance(signed, Cut):
            return cls(signed.number, signed.batch_hash)
        return cls(signed.number, hashlib.sha256(signing.canonical(document(signed))).hexdigest())

    def __str__(self) -> str:
        return f"{self.number}:{self.hash}"


def _plain(value: Any, shift: int) -> Any:
    """Return the value as JSON, with ids shifted back to what was signed."""
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds")
    if isinstance(value, list):
        return [_plain(each, shift) for each in value]
    return str(ids.shifted(value, shift)) if isinstance(value, uuid.UUID) else value


def as_json(row: dict[str, Any], shift: int = 0) -> dict[str, Any]:
    return {name: _plain(value, shift) for name, value in row.items()}


def document(signed: Batch | Cut) -> dict[str, Any]:
    type, fields = ("cut", CUT_FIELDS) if isinstance(signed, Cut) else ("batch", BATCH_FIELDS)
    values = {name: _plain(getattr(signed, name), signed.shift) for name in fields.split()}
    return {"type": f"memoryconsole.audit.{type}", **values}


def unsigned() -> QuerySet[Event]:
    # Ordering by the batch too, though it is null throughout, steers the planner to its index.
    return Event.objects.filter(batch=None).order_by("batch", "created_at", "id")


def events_in(batch: Batch) -> QuerySet[Event]:
    return Event.objects.filter(batch=batch.number).order_by("created_at", "id")


def entries(events: QuerySet[Event], shift: int = 0) -> Iterator[tuple[dict[str, Any], bytes]]:
    """Yield each event's values, and the line that stands for it in its batch's digest."""
    for row in events.values(*EVENT_FIELDS.split()).iterator(chunk_size=500):
        yield row, signing.canonical(as_json(row, shift)) + b"\n"


def newest() -> Batch | Cut | None:
    return Batch.objects.order_by("number").last() or Cut.objects.first()


def try_lock() -> bool:
    """Take the sole right to change the chain, until the commit. Writers of events ignore it."""
    [(taken,)] = sql.run(f"SELECT pg_try_advisory_xact_lock({LOCK})", [str(current_tenant_id())])
    return bool(taken)


def lock_shared() -> None:
    """Keep signing and retention from changing the chain until the commit."""
    sql.run(f"SELECT pg_advisory_xact_lock_shared({LOCK})", [str(current_tenant_id())])
