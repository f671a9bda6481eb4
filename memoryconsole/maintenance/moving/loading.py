"""Puts a file's rows into the tenant that was entered, under new ids."""

import json
import re
import secrets
import uuid
from typing import Any

from django.contrib.auth.hashers import make_password
from django.db import DataError, IntegrityError, connection

from memoryconsole.audit.models import Event, Signed
from memoryconsole.catalogue.registry import Table
from memoryconsole.maintenance import sql
from memoryconsole.maintenance.moving import contents
from memoryconsole.maintenance.moving.file import Row, TenantFile
from memoryconsole.privacy.models import Erasure
from memoryconsole.tenants import ids, tokens
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import Key, Tenant, User

ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
MARK_SIGNED = "UPDATE {table} SET batch = given.batch FROM {given} WHERE {table}.id = given.id"


def shifted(value: Any, shift: int) -> Any:
    """Return the value with every id in it shifted, at any depth."""
    if isinstance(value, str):
        return str(ids.shifted(uuid.UUID(value), shift)) if ID.fullmatch(value) else value
    if isinstance(value, list):
        return [shifted(each, shift) for each in value]
    if isinstance(value, dict):
        return {shifted(name, shift): shifted(each, shift) for name, each in value.items()}
    return value


def _id_columns(table: Table) -> set[str]:
    """Return the columns whose ids are shifted. Content and signed receipts stay as they are."""
    own_json = table.plain - ({"receipt"} if table.model is Erasure else set())
    return {
        name
        for name, type in contents.columns(table).items()
        if type.startswith("uuid") or (type == "json" and name in own_json)
    }


def _as_json(value: object) -> str:
    return f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)


def _run(statement: str, table: Table, rows: list[Row]) -> None:
    name = sql.quoted(table.name)
    given = f"json_populate_recordset(NULL::{name}, %s) AS given"
    with connection.cursor() as cursor:
        cursor.execute(
            statement.format(table=name, given=given), [json.dumps(rows, default=_as_json)]
        )


def _insert(table: Table, rows: list[Row]) -> None:
    if rows:
        columns = ", ".join(sql.quoted(name) for name in contents.stored(table) if name in rows[0])
        _run(f"INSERT INTO {{table}} ({columns}) SELECT {columns} FROM {{given}}", table, rows)


class Loader:
    """Loads a file as the serving role, so that row-level security confines it to the tenant."""

    def __init__(self, file: TenantFile, slug: str) -> None:
        self.file, self.slug = file, slug
        self.tenant_id = current_tenant_id()
        self.shift = ids.shift_between(file.manifest["tenant_id"], self.tenant_id)
        # From the id that a login would have got to that of the one already here.
        self.logins: dict[str, str] = {}

    def load(self) -> None:
        try:
            for table in contents.carried():
                where = f"a row of {table.name} is refused"
                for rows in self.file.chunks(table.name):
                    self._store(table, self._translated(table, rows))
            where = "its rows do not fit together"
            connection.check_constraints()
        except (DataError, IntegrityError) as error:
            raise self.file.damaged(f"{where} ({str(error).splitlines()[0]})") from None

    def _translated(self, table: Table, rows: list[Row]) -> list[Row]:
        fields = contents.stored(table)
        with_ids = _id_columns(table) & rows[0].keys()
        to_logins = [name for name in with_ids if fields[name].related_model is User]
        # Columns that are newer than the file, or that no file holds.
        absent = {
            name: field
            for name, field in fields.items()
            if name not in rows[0] and not field.has_db_default()
        }
        tenant_id = str(self.tenant_id)
        for row in rows:
            for name in with_ids:
                row[name] = shifted(row[name], self.shift)
            for name in to_logins:
                row[name] = self.logins.get(str(row[name]), row[name])
            for name, field in absent.items():
                row[name] = tenant_id if name == "tenant_id" else field.get_default()
        return rows

    def _store(self, table: Table, rows: list[Row]) -> None:
        if table.model is Tenant:
            offset = tokens.offset(self.tenant_id, self.file.manifest["digest_key"])
            own = {"id": self.tenant_id, "slug": self.slug, "key_offset": offset}
            _insert(table, [row | own for row in rows])
        elif table.model is User:
            _insert(table, self._new_logins(rows))
        elif table.model is Key:
            # A token names its tenant. The key stays, with a digest that no token has.
            _insert(table, [row | {"digest": secrets.token_hex(32)} for row in rows])
        elif table.model is Event:
            # This role may only add an event unsigned, and then mark it once.
            _insert(table, [row | {"batch": None} for row in rows])
            marks = [{"id": row["id"], "batch": row["batch"]} for row in rows if row["batch"]]
            _run(MARK_SIGNED, table, marks)
        elif issubclass(table.model, Signed):
            if not all(isinstance(row["shift"], int) for row in rows):
                raise self.file.damaged(f"a row of {table.name} has no shift")
            _insert(table, [row | {"shift": row["shift"] ^ self.shift} for row in rows])
        else:
            _insert(table, rows)

    def _new_logins(self, rows: list[Row]) -> list[Row]:
        """Return the logins that this installation lacks. The others are used as they are."""
        known = User.objects.filter(email__in=[str(row["email"]) for row in rows])
        here = dict(known.values_list("email", "id"))
        new = []
        for row in rows:
            if found := here.get(str(row["email"])):
                self.logins[str(row["id"])] = str(found)
            else:
                new.append(row | {"password": make_password(None)})
        return new
