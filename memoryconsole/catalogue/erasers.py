"""Deletes rows along the catalogue, one table at a time.

Nothing cascades here. If a row is missed, PostgreSQL refuses to delete its parent.
"""

import uuid
from collections.abc import Collection, Iterator
from graphlib import TopologicalSorter
from typing import Any

from django.db import models
from django.db.models.expressions import RawSQL

from memoryconsole.catalogue.registry import Table, tables


def erase(table: Table, rows: models.QuerySet[Any]) -> None:
    """Delete these rows, and empty the optional references to them."""
    for other in tables.values():
        for key in _keys(other, models.SET_NULL):
            if key.related_model is table.model:
                other.rows(**{f"{key.name}__in": rows.values("pk")}).update(**{key.name: None})
    # Django has no public way to delete without loading every row and cascading.
    rows._raw_delete(rows.db)


def erase_memories(ids: Collection[uuid.UUID]) -> None:
    """Delete these memories with all their parts. Call in a transaction, under their row locks."""
    *_, memory = parts = sorted((t for t in tables.values() if t.memory), key=_depth, reverse=True)
    # One parameter, prepared once. A thousand of them, in every statement, took most of the time.
    chosen = RawSQL("SELECT unnest(%s::uuid[])", ["{" + ",".join(map(str, ids)) + "}"])
    for table in parts if ids else ():
        pointing = (k.name for k in _keys(table, models.CASCADE) if k.related_model is memory.model)
        for lookup in {table.memory, *pointing}:
            erase(table, table.rows(**{f"{lookup}__in": chosen}))


def _depth(table: Table) -> int:
    """Return the length of the table's lookup to a memory. Longer ones are erased first."""
    return 0 if table.memory == "pk" else len(str(table.memory).split("__"))


def _keys(table: Table, *behaviours: Any) -> Iterator["models.ForeignKey[Any]"]:
    for field in table.model._meta.concrete_fields:
        if isinstance(field, models.ForeignKey) and field.remote_field.on_delete in behaviours:
            yield field


def children_first(chosen: Collection[Table]) -> list[Table]:
    """Sort the tables so that each can be emptied in a transaction of its own."""
    order = TopologicalSorter[Table]()
    by_model = {table.model: table for table in chosen}
    for table in chosen:
        order.add(table)
        for key in _keys(table, models.CASCADE, models.PROTECT):
            if key.related_model in by_model:
                order.add(by_model[key.related_model], table)
    return list(order.static_order())
