"""The recall log: which versions of which memories went to which agent, and when."""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib import sql
from memoryconsole.lib.counting import LIMIT
from memoryconsole.lib.errors import one
from memoryconsole.lib.sql import insert
from memoryconsole.memories import queries
from memoryconsole.memories.models import Memory, Revision
from memoryconsole.recall import statements
from memoryconsole.recall.found import Found, FoundMessage
from memoryconsole.recall.models import Recall, Result
from memoryconsole.tenants import subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission

LAST_RECALLED_PRECISION = timedelta(minutes=1)

Given = Sequence[tuple[Found | Memory, float]]


def record(
    actor: Actor, subject_id: uuid.UUID | None, results: Given, is_profile: bool
) -> uuid.UUID:
    recall = Recall(
        subject_id=subject_id,
        agent=actor.agent,
        key_id=actor.key.id if actor.key else None,
        is_profile=is_profile,
    )
    given = [found for found, _score in results]
    ids = [found.id for found in given]
    event = trail.event(actor, Action.MEMORY_RECALLED, [recall.id, *ids], subject_id=subject_id)
    insert([recall, event])
    if given:
        rows = [
            {"memory_id": str(found.id), "rank": rank, "score": score, **_described(found)}
            for rank, (found, score) in enumerate(results, 1)
        ]
        recently = recall.created_at - LAST_RECALLED_PRECISION
        memories = (found for found in given if not isinstance(found, FoundMessage))
        due = [m.id for m in memories if not m.last_recalled_at or m.last_recalled_at < recently]
        values = {"recall": recall.id, "tenant": recall.tenant_id, "now": recall.created_at}
        sql.run(statements.ADD_RESULTS, values | {"rows": json.dumps(rows), "ids": due})
    return recall.id


def record_use(actor: Actor, memories: Sequence[Memory]) -> None:
    """Log, as a recall, memories that an agent was given by name and not by a search."""
    by_subject = defaultdict(list)
    for memory in memories:
        by_subject[memory.scope.subject_id].append((memory, 1.0))
    for subject_id, given in by_subject.items():
        record(actor, subject_id, given, False)


def record_trial(actor: Actor, subject_id: uuid.UUID | None, results: Given) -> None:
    """Audit a query that staff tried. It is a read, and no use by an agent."""
    found = [found.id for found, _score in results]
    trail.record(actor, Action.MEMORY_READ, found, subject_id=subject_id)


def _described(found: Found | Memory) -> dict[str, object]:
    if isinstance(found, FoundMessage):
        return {"version": 1, "source_type": Result.MESSAGE, "tier": 0}
    return {"version": found.version, "source_type": found.source_type, "tier": found.tier}


def all_shown() -> QuerySet[Recall]:
    recalls = Recall.objects.filter(subject__fenced_at=None)
    return recalls.select_related("agent").order_by("-created_at")


def visible_to(actor: Actor) -> QuerySet[Recall]:
    """Return the recalls that a key made, or that were made about a person."""
    actor.require(Permission.READ)
    recalls = all_shown()
    if actor.key:
        return recalls.filter(key_id=actor.key.id)
    return recalls.filter(subject=actor.person) if actor.person else recalls


def about(actor: Actor, subject: str) -> QuerySet[Recall]:
    """Return every agent's recalls about a person, for them or for their application."""
    actor.require_person()
    return with_results(all_shown().filter(subject=subjects.find(actor, subject)))


def get_recall(actor: Actor, recall_id: uuid.UUID) -> Recall:
    recall = one(visible_to(actor), id=recall_id)
    trail.record(actor, Action.RECALL_READ, [recall], subject_id=recall.subject_id)
    return recall


def with_results(recalls: QuerySet[Recall]) -> QuerySet[Recall]:
    gave = Exists(Result.objects.filter(recall=OuterRef("pk")))
    return recalls.filter(gave).prefetch_related("results")


def as_given(
    actor: Actor, recalls: Iterable[Recall], readable: QuerySet[Memory]
) -> list[tuple[Recall, list[tuple[Result, Memory | None, str | None]]]]:
    """Return each recall's results, with their memories and the texts that were given."""
    known = readable.in_bulk({each.memory_id for one in recalls for each in one.results.all()})
    queries.record_read(actor, known.values())
    versions = Revision.objects.filter(memory__in=[*known])
    texts = {(id, n): text for id, n, text in versions.values_list("memory", "number", "content")}
    return [
        (
            one,
            [
                (r, known.get(r.memory_id), texts.get((r.memory_id, r.version)))
                for r in one.results.all()
            ],
        )
        for one in recalls
    ]


def uses_of(memory: Memory, derived: QuerySet[Memory, Any] | None = None) -> QuerySet[Result]:
    """Return the results that gave it, or any of the ids in `derived`."""
    ids = [memory.id, *(each["id"] for each in (() if derived is None else derived[:LIMIT]))]
    results = Result.objects.filter(memory_id__in=ids, recall__subject__fenced_at=None)
    return results.select_related("recall__agent").order_by("-recall__created_at")
