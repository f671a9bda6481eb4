"""Plain SQL, for the few statements that every write or recall makes.

The ORM takes far longer to build such a query than PostgreSQL takes to answer it.
"""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from string import Formatter
from typing import Any, NamedTuple, TypeVar

import psycopg
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, models
from pgvector.django import HalfVectorField

from memoryconsole.lib import poolers

STATEMENTS_PER_CONNECTION = 200

M = TypeVar("M", bound=models.Model)
_PLAIN, _AS_TEXT = (str, int, float), (uuid.UUID, date)


def run(statement: str, values: Mapping[str, Any] | Sequence[Any] = ()) -> list[Any]:
    """Run a prepared statement on Django's connection, and return its rows."""
    with connection.cursor() as cursor:
        # Django's own cursor writes values into the text, so it can neither prepare nor use binary.
        driver = cursor.connection
        cursor.cursor = psycopg.Cursor(driver)
        cursor.cursor.format = psycopg.pq.Format.BINARY
        # For this statement only, or psycopg would keep the ORM's, with what people wrote.
        driver.prepare_threshold = 0 if _prepares(driver) else None
        driver.prepared_max = STATEMENTS_PER_CONNECTION
        try:
            cursor.execute(statement, values)
            return cursor.fetchall() if cursor.rownumber is not None else []
        finally:
            driver.prepare_threshold = None


def _prepares(driver: poolers.Driver) -> bool:
    # Behind a pooler, a statement's name may stand for another client's statement.
    chosen: bool | None = settings.PREPARE_STATEMENTS
    return poolers.is_direct(driver) if chosen is None else chosen


def load(
    model: type[M], where: str, values: Mapping[str, Any], *related: str, **extra: str
) -> list[M]:
    """Run a prepared query for instances. `where` is all that follows WHERE, about the row `m`.

    `related` is as for `select_related`, with each parent before its children. Each of `extra` is
    SQL for one more attribute.
    """
    select, parts = _selection(model, related, tuple(extra.values()))
    found = []
    # Rows that lead to the same related row share its instance.
    known: dict[tuple[str, object], Any] = {}
    for row in run(f"{select} WHERE {where}", values):
        made: dict[str, Any] = {}
        for path, part, names, start in parts:
            if (key := (path, row[start])) not in known:
                own = row[start : start + len(names)]
                known[key] = own[0] and part.from_db(DEFAULT_DB_ALIAS, names, own)
            made[path] = known[key]
            parent, _, name = path.rpartition("__")
            if path and made[parent]:
                setattr(made[parent], name, made[path])
        vars(made[""]).update(zip(extra, row[: len(extra)], strict=True))
        found.append(made[""])
    return found


@cache
def _selection(model: Any, related: Sequence[str], extra: Sequence[str]) -> tuple[str, list[Any]]:
    """Return a SELECT and its joins, and each model's path, class, fields and first column."""
    tables, columns, parts = {"": ("m", model)}, list(extra), []
    joins = f"{model._meta.db_table} m"
    for path in related:
        parent, _, name = path.rpartition("__")
        alias, field = f"m_{path}", tables[parent][1]._meta.get_field(name)
        tables[path] = alias, field.related_model
        joins += f" LEFT JOIN {field.related_model._meta.db_table} {alias}"
        joins += f" ON {alias}.id = {tables[parent][0]}.{field.column}"
    for path, (alias, part) in tables.items():
        fields = part._meta.concrete_fields
        parts.append((path, part, [each.attname for each in fields], len(columns)))
        columns += [f'{alias}."{each.column}"' for each in fields]
    return f"SELECT {', '.join(columns)} FROM {joins}", parts


class Condition:
    """A condition, or another expression, in SQL that both plain statements and querysets use.

    Each `{name}` in it is a value that the caller gives, or else a column of the row.
    """

    def __init__(self, *parts: "str | Condition") -> None:
        self.text = " AND ".join(f"({each})" for each in parts)

    def __str__(self) -> str:
        return self.text

    @property
    def names(self) -> list[str]:
        return [name for _text, name, *_ in Formatter().parse(self.text) if name]

    def on(self, alias: str, **given: str) -> str:
        """Return it for the row with this alias in a plain statement. What is given is SQL."""
        return _filled(self, alias, *given.items())

    def q(self, prefix: str = "", **given: Any) -> models.Q:
        """Return it for a queryset's rows, or those at the end of a lookup such as `memory__`."""
        return models.Q(self.as_value(models.BooleanField(), prefix, **given))

    def as_value(self, field: "models.Field[Any, Any]", prefix: str = "", **given: Any) -> Any:
        """Return it as an expression of this type, for `annotate`."""
        parts = (given.get(name, models.F(prefix + name)) for name in self.names)
        return _Filled(*parts, of=self, output_field=field)


@cache
def _filled(condition: Condition, alias: str, *given: tuple[str, str]) -> str:
    return condition.text.format_map({n: f"{alias}.{n}" for n in condition.names} | dict(given))


class _Filled(models.Func):
    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        of, parts = self.extra["of"], [compiler.compile(each) for each in self.source_expressions]
        text = of.text.format_map({n: sql for n, (sql, _) in zip(of.names, parts, strict=True)})
        return f"({text})", [value for _sql, values in parts for value in values]


class Copies(NamedTuple):
    """Rows that differ from one instance in a few columns. Cheaper than an instance for each."""

    of: models.Model
    changes: Iterable[dict[str, str | float | None]]


def insert(rows: Iterable[models.Model | Copies]) -> None:
    """Insert new instances of any models, in one statement.

    As with `bulk_create`, no `save()` runs and no signal is sent. What the database fills in, a
    serial id or a `db_default`, is not read back.
    """
    tables: dict[tuple[type[models.Model], tuple[str, ...]], list[object]] = defaultdict(list)
    for row in rows:
        instance, changes = row if isinstance(row, Copies) else (row, [{}])
        record = _record(instance)
        tables[type(instance), tuple(record)] += [record | each for each in changes]
        instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    if tables:
        run(_insertion(*tables), [json.dumps(each, default=str) for each in tables.values()])


def _record(row: models.Model) -> dict[str, object]:
    record: dict[str, object] = {}
    for field in _stored_fields(type(row)):
        column, value = field.column, field.pre_save(row, True)
        if value is None or isinstance(value, _PLAIN):
            record[column] = value
        elif isinstance(value, _AS_TEXT):
            record[column] = str(value)
        elif isinstance(value, bytes):
            record[column] = f"\\x{value.hex()}"
        elif isinstance(field, HalfVectorField) and isinstance(value, list):
            # Nine digits hold all that is stored, and the field is slow to write seventeen.
            record[column] = f"[{','.join(['%.9g'] * len(value)) % tuple(value)}]"
        elif not isinstance(value, models.Expression):
            record[column] = field.get_prep_value(value)
    return record


@cache
def _stored_fields(model: type[models.Model]) -> list[Any]:
    meta = model._meta
    return [f for f in meta.concrete_fields if f is not meta.auto_field and not f.generated]


@cache
def _insertion(*tables: tuple[type[models.Model], tuple[str, ...]]) -> str:
    """Build the statement. Each table's rows are one JSON value, so one plan serves any number."""
    quote = connection.ops.quote_name
    steps = []
    for model, names in tables:
        table, columns = quote(model._meta.db_table), ", ".join(map(quote, names))
        rows = f"SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)"
        steps.append(f"INSERT INTO {table} ({columns}) {rows}")
    *earlier, last = steps
    named = ", ".join(f"step{number} AS ({step})" for number, step in enumerate(earlier))
    return f"WITH {named} {last}" if earlier else last
