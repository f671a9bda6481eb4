"""The privacy catalogue: what every table, column and stored file holds.

Each app declares its tables in its own `catalogued.py`. A test compares the result with the live
schema, so nothing can be stored without being classified here first.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import models


@dataclass(frozen=True)
class Table:
    model: type[models.Model]
    # Text that people or agents supplied, and whatever is computed from it.
    content: frozenset[str]
    # Digests of credentials, and sessions. Never exported.
    secret: frozenset[str]
    # Internal ids, times, numbers, fixed codes and the tenant's own configuration.
    plain: frozenset[str]
    # The lookup from a row to the subject that it is about, if it can be about one.
    subject: str | None = None
    # A second lookup, for rows that are not theirs to export but cannot outlast them.
    also: str | None = None
    # The lookup from a row to the memory, or the thread, that it is part of.
    memory: str | None = None
    thread: str | None = None
    # Why the table is outside row-level security. Empty for a tenant table.
    exempt: str = ""
    # Why an erasure leaves its rows: a code that the receipt explains. Empty if it does not.
    kept: str = ""

    @property
    def name(self) -> str:
        return self.model._meta.db_table

    @property
    def columns(self) -> frozenset[str]:
        return self.content | self.secret | self.plain

    def rows(self, **lookups: object) -> models.QuerySet[Any]:
        return self.model._default_manager.filter(**lookups).order_by()

    def about(self, subject_ids: Sequence[uuid.UUID]) -> models.QuerySet[Any]:
        """Return a subject's own rows, given `Subject.all_ids`. Call inside their tenant."""
        rows = self.rows(**{f"{self.subject}__in": subject_ids}) if self.subject else None
        return self.rows().none() if rows is None else rows


tables: dict[str, Table] = {}

# What an embedded installation keeps in its home.
FILES = {
    "secret.key": "signs sessions and receipts, and keys the digests; no personal data",
    "postgres": "the database's files, and so everything in `tables`",
    "ledger": "withdrawals to replay after a restore; internal ids and keyed digests only",
    "logs": "PostgreSQL's and Valkey's own logs; no statements or rows",
    "run": "locks, process ids and the last address served",
    "sockets": "unix sockets",
    "cache": "downloaded programs and models, where there is no shared cache",
    "demo": "the demo's own home",
}


def table(
    model: type[models.Model], *, content: str = "", secret: str = "", plain: str = "", **more: str
) -> None:
    """Classify a table. Columns are separated by spaces, and `id` and `tenant_id` are implied."""
    implied = {"id", "tenant_id"} & {field.column for field in model._meta.concrete_fields}
    tables[model._meta.db_table] = Table(
        model,
        content=frozenset(content.split()),
        secret=frozenset(secret.split()),
        plain=frozenset({*plain.split(), *filter(None, implied)}),
        **more,
    )
