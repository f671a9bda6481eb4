"""Moves what was just written about a person into the past.

The audit trail is signed, so it keeps the true times. Seals cover no time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db.models import DateTimeField
from django.utils import timezone

from memoryconsole.learning.models import Decision, Pass
from memoryconsole.lib import sql
from memoryconsole.memories.models import Memory, Revision, Source
from memoryconsole.privacy.models import Request, Step
from memoryconsole.recall.models import AgentAction, Recall
from memoryconsole.tenants.models import Subject
from memoryconsole.threads.models import Message, Thread

# Models, each with the lookup from a row to its subject.
Tables = dict[Any, str]
MEMORIES: Tables = {
    Memory: "scope__subject",
    Revision: "memory__scope__subject",
    Source: "memory__scope__subject",
}
RECALLS: Tables = {Memory: "scope__subject", Recall: "subject", AgentAction: "recall__subject"}
THREADS: Tables = {Thread: "subject", Message: "subject", Pass: "subject", Decision: "run__subject"}
REQUESTS: Tables = {Request: "subject_id", Step: "request__subject_id"}

# A deadline moves only with a new row, or each later block would move it again.
MOVE = """{column} = CASE WHEN created_at >= %(start)s OR {column} BETWEEN %(start)s AND %(end)s
    THEN {column} - %(by)s ELSE {column} END"""


@contextmanager
def as_of(moment: datetime, subject: Subject, tables: Tables) -> Iterator[None]:
    """Make the times that the block writes for this subject count from `moment`."""
    start = timezone.now()
    yield
    times = {"start": start, "end": timezone.now(), "by": start - moment}
    for model, lookup in tables.items():
        ids = list(model.objects.filter(**{lookup: subject.id}).values_list("id", flat=True))
        columns = [each.column for each in model._meta.fields if isinstance(each, DateTimeField)]
        changes = ", ".join(MOVE.format(column=each) for each in columns)
        statement = f"UPDATE {model._meta.db_table} SET {changes} WHERE id = ANY(%(ids)s)"
        sql.run(statement, times | {"ids": ids})
