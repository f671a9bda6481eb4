"""`update`, `delete` and `delete_all`, within what a model may change."""

import uuid
from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from memoryconsole.gate.vocabulary import SourceType
from memoryconsole.integrations.mem0 import labels, reading
from memoryconsole.integrations.mem0.adding import THREAD_PREFIX
from memoryconsole.lib.errors import Invalid, one
from memoryconsole.memories import guard, queries, visibility
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import Form, Lineage, Memory, Source
from memoryconsole.memories.write import correct
from memoryconsole.memories.write.candidates import Origin, Written
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission, Scope
from memoryconsole.threads import forget as threads
from memoryconsole.threads import queries as thread_queries


def update(actor: Actor, memory_id: uuid.UUID, asked: dict[str, Any]) -> Written:
    memory = reading.get(actor, memory_id)
    own = labels.detach(memory.revision.metadata)[1]
    # New metadata alone must not make an untrusted text trusted.
    reworded = asked.get("text", memory.content) != memory.content
    edit = correct.Edit(
        content=asked.get("text"),
        source=Origin(SourceType.AGENT, labels.REFERENCE) if reworded else None,
        metadata=labels.attach(asked["metadata"], own) if "metadata" in asked else None,
        observed_at=asked.get("timestamp"),
    )
    return correct.correct(actor, memory.id, edit, expected_version=memory.version)


def _statements(actor: Actor) -> QuerySet[Memory]:
    actor.require(Permission.WRITE)
    return visibility.within_reach(actor).filter(form=Form.STATEMENT)


def _ids(rows: QuerySet[Any]) -> set[uuid.UUID]:
    return set(rows.values_list("id", flat=True))


def delete(actor: Actor, memory_id: uuid.UUID, *, linked: bool) -> int:
    """Delete a memory, and with `linked` those that it replaced."""
    ids = latest = {one(_statements(actor), id=memory_id).id}
    while linked and (latest := _ids(_statements(actor).filter(superseded_by__in=latest)) - ids):
        ids = ids | latest
    return forget.forget(actor, ids)


def delete_all(actor: Actor, user: str, given: labels.Labels) -> tuple[int, int]:
    """Delete a user's memories. Return how many went, and how many a model may not delete."""
    if not user:
        raise Invalid(
            "Give a user_id. Shared memory is deleted only in the console or the API, and "
            "`reset()` is not supported. Nothing was deleted.",
            field="user_id",
        )
    subject = visibility.address(actor, user, "").subject
    names = ["", *([actor.agent.scope_name] if actor.agent else [])]
    places = Scope.objects.filter(subject__external_id=subject, name__in=names)
    theirs = _statements(actor).filter(scope__in=places)
    scopes.lock_existing([scopes.Address(subject, "")])
    queries.require_open(actor, places)

    protected = _ids(guard.protected(theirs))
    named = _ids(theirs.filter(labels.first_given(given)) if given else theirs)
    # Where this run only repeated what was known, just its word for it goes.
    repeated = Source.objects.filter(
        labels.on_sources(given), memory__in=_ids(theirs) - named - protected
    )
    count = forget.purge(actor, named - protected, source_ids=_ids(repeated))
    if not guard.must_ask(actor):
        count += _delete_conversations(actor, subject, given, protected)
    return count, len(named & protected)


def _delete_conversations(
    actor: Actor, subject: str, given: labels.Labels, protected: Collection[uuid.UUID]
) -> int:
    """Delete their threads, so nothing is learned again. Keep those behind protected memory."""
    found = thread_queries.within_reach(actor, subject).filter(
        external_id__startswith=THREAD_PREFIX
    )
    if given:
        found = found.filter(messages__metadata__contains={labels.KEY: given}).distinct()
    needed = Lineage.objects.filter(memory__in=protected, input_message__isnull=False)
    return threads.purge(actor, list(found.exclude(id__in=needed.values("input_message__thread"))))
