"""Counts what an erasure covers, before the purge and after it.

It shares no query with the purge of memories, which goes by lists of ids. It also asks PostgreSQL
for the tables that name a subject, in case the catalogue is wrong about one.
"""

from collections import Counter
from typing import Any

from django.db import connection
from django.db.models import Q, QuerySet
from psycopg import sql

from memoryconsole.catalogue.registry import Table, tables
from memoryconsole.lib.counting import Tally
from memoryconsole.privacy.models import Erasure, Part
from memoryconsole.privacy.reach import Reach, erasable, goes_last
from memoryconsole.tenants import holds

# The rows of the tables that go last, by primary key. A lookup cannot find them once the rows
# that it passes through are gone.
LastRows = dict[Table, list[Any]]


def count(reach: Reach, most: int | None = None) -> dict[str, int]:
    """Count rows by store, for every store that this kind of erasure can touch, up to `most`."""
    covered = {table.name: rows for table in erasable() if (rows := _covered(reach, table))}
    if most is None:
        return {name: _count(rows) for name, rows in covered.items()}
    return {name: Tally(_count(rows, most + 1), most) for name, rows in covered.items()}


def count_in(reach: Reach, table: Table) -> int:
    return _count(_covered(reach, table))


def last_rows(reach: Reach) -> LastRows:
    return {
        table: [
            pk for _lookup, rows in reach.own(table) for pk in rows.values_list("pk", flat=True)
        ]
        for table in erasable()
        if goes_last(table) and not reach.is_held(table)
    }


def left_before_last(reach: Reach) -> Counter[str]:
    """Count the rows that remain but should be gone before the last tables are erased."""
    left = Counter[str]()
    for table in erasable():
        if goes_last(table):
            continue
        own = [] if reach.is_held(table) else [rows for _lookup, rows in reach.own(table)]
        listed = [rows.exclude(_under_hold(table)) for rows in _listed(reach, table)]
        left[table.name] = _count([*own, *listed])
    return +left


def left_after_last(reach: Reach, seen: LastRows) -> Counter[str]:
    """Count the rows that remain after the last tables are erased."""
    left = Counter({table.name: table.rows(pk__in=pks).count() for table, pks in seen.items()})
    if not reach.holds:
        left |= _in_live_schema(reach.erasure)
    return +left


def _covered(reach: Reach, table: Table) -> list[QuerySet[Any]]:
    return [*(rows for _lookup, rows in reach.own(table)), *_listed(reach, table)]


def _listed(reach: Reach, table: Table) -> list[QuerySet[Any]]:
    if table.model is not Part:
        return reach.targeted(table)
    built: dict[str, object] = {"export__built_at__lte": reach.erasure.created_at}
    # Those of someone who is being erased are that erasure's to take.
    built["export__subject__fenced_at"] = None
    return [table.rows(export__subject__in=reach.listed, **built)]


def _under_hold(table: Table) -> Q:
    if not table.subject or not (table.memory or table.thread):
        return Q()
    in_force = holds.on_memories() if table.memory else holds.on_threads()
    return Q(pk__in=table.rows(**{f"{table.subject}__in": in_force.values("subject")}).values("pk"))


def _count(querysets: list[QuerySet[Any]], most_of_each: int | None = None) -> int:
    keys = [rows.values("pk")[:most_of_each] for rows in querysets]
    return keys[0].union(*keys[1:]).count() if keys else 0


def _in_live_schema(erasure: Erasure) -> Counter[str]:
    if erasure.type not in (Erasure.Type.SUBJECT, Erasure.Type.TENANT):
        return Counter()
    whole = erasure.type == Erasure.Type.TENANT
    column, value = (
        ("tenant_id", erasure.tenant_id) if whole else ("subject_id", erasure.subject_id)
    )
    staying = [table.name for table in tables.values() if table.kept]
    found = Counter[str]()
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT relname FROM pg_attribute JOIN pg_class ON attrelid = pg_class.oid
               WHERE attname = %s AND relkind = 'r' AND pg_table_is_visible(pg_class.oid)
                 AND has_table_privilege(pg_class.oid, 'SELECT') AND relname <> ALL(%s)""",
            [column, staying],
        )
        for (name,) in cursor.fetchall():
            table = sql.Identifier(name).as_string()
            cursor.execute(f"SELECT count(*) FROM {table} WHERE {column} = %s", [value])
            found[name] = cursor.fetchone()[0]
    return found
