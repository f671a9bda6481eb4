"""A mark is a hash of a row's text and standing, so a copy can be checked against its origin.

Whatever deletes, replaces or withdraws the text changes the mark. No verb has to report it.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import BigIntegerField, F, Func, Model

from memoryconsole.catalogue.registry import Table
from memoryconsole.memories.models import Memory, Revision, Source
from memoryconsole.threads.models import Message, Thread

# What changes when text is corrected, paused or deleted, but its row stays.
STANDING: dict[type[Model], tuple[str, ...]] = {
    Memory: ("revision__number", "state", "paused_at", "hidden_at"),
    Revision: ("review",),
    Source: ("retracted_at",),
    Thread: ("hidden_at",),
    Message: ("withdrawn", "thread__hidden_at"),
}


class Mark(Func):
    template = "hashtextextended(ROW(%(expressions)s)::text, 0)"
    output_field = BigIntegerField()

    def __init__(self, table: Table, values: Iterable[Any]) -> None:
        super().__init__(*values, *map(F, STANDING.get(table.model, ())))
