"""Which tables and columns a tenant's file holds. A new one is in it unless it is named here."""

import re
from typing import Any

from django.db import connection, models

from memoryconsole.api.models import IdempotencyRecord
from memoryconsole.audit.models import EarlierKey
from memoryconsole.catalogue.registry import Table, tables
from memoryconsole.health.models import Reading, WallCheck
from memoryconsole.oauth.models import Connection
from memoryconsole.privacy.models import Export, Finding, Notice, Part
from memoryconsole.signin.models import SignInSettings
from memoryconsole.tenants.models import Invitation, Key, Link, Tenant, User
from memoryconsole.webhooks.models import Delivery, Endpoint

# These work only under the tenant's old id or the installation's keys, or soon run out.
TABLES_LEFT_OUT = (
    Link,
    Connection,
    Invitation,
    IdempotencyRecord,
    Part,
    EarlierKey,
    Endpoint,
    Delivery,
    Reading,
    WallCheck,
)
COLUMNS_LEFT_OUT: dict[type[models.Model], set[str]] = {
    Tenant: {"key_offset", "fenced_at", "has_webhooks", "storage_limit", "storage_used"},
    # A login can join other tenants later, so a file must not get to choose its password.
    User: {"password"},
    Key: {"digest", "hint"},
    Export: {"code_digest"},
    # With no mark, a released mention waits for an officer again.
    Finding: {"mark"},
    Notice: {"sealed_address"},
    SignInSettings: {"client_secret"},
}

TYPE_NAMES = {
    "varchar": "text",
    "smallint": "integer",
    "bigint": "integer",
    "double precision": "number",
    "timestamp with time zone": "timestamp",
    "jsonb": "json",
    "bytea": "bytes",
    "halfvec": "vector",
}


def carried() -> list[Table]:
    """Return the file's tables. The tenant and its logins come first, as an import needs."""
    owned = (
        table
        for _name, table in sorted(tables.items())
        if "tenant_id" in table.columns and table.model not in TABLES_LEFT_OUT
    )
    return [tables[Tenant._meta.db_table], tables[User._meta.db_table], *owned]


def stored(table: Table) -> "dict[str, models.Field[Any, Any]]":
    """Return, by column, the fields that the database does not fill in."""
    meta = table.model._meta
    return {
        str(field.column): field
        for field in meta.concrete_fields
        if not getattr(field, "generated", False) and field is not meta.auto_field
    }


def fields(table: Table) -> "dict[str, models.Field[Any, Any]]":
    left_out = {"tenant_id", *COLUMNS_LEFT_OUT.get(table.model, ())}
    return {name: field for name, field in stored(table).items() if name not in left_out}


def columns(table: Table) -> dict[str, str]:
    """Return the columns' types, without sizes, so that widening one is no change of format."""
    return {name: _type_of(field) for name, field in fields(table).items()}


def _type_of(field: "models.Field[Any, Any]") -> str:
    base, bracket, _rest = re.sub(r"\(.*?\)", "", str(field.db_type(connection))).partition("[")
    return TYPE_NAMES.get(base, base) + ("[]" if bracket else "")


def incompatibility(name: str, given: dict[str, str]) -> str:
    """Return why rows with these columns cannot be loaded into the table, or nothing."""
    table = next((each for each in carried() if each.name == name), None)
    if table is None:
        return f"has the table {name}, which this version does not know"
    ours = columns(table)
    for column, type in given.items():
        if column not in ours:
            return f"has the column {name}.{column}, which this version does not know"
        if type != ours[column]:
            return f"holds {name}.{column} as {type}, where this version has {ours[column]}"
    for column, field in fields(table).items():
        optional = field.null or field.blank or field.has_default() or field.has_db_default()
        if column not in given and (field.primary_key or not optional):
            return f"lacks the column {name}.{column}, which has no default"
    return ""
