"""`update`, `delete` and `delete_all`, within what a model may change."""

import uuid
from collections.abc import Collection
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from memoryconsole.gate.vocabulary import SourceType
from memoryconsole.integrations.mem0 import owners, reading
from memoryconsole.integrations.mem0.adding import THREAD_PREFIX
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, one
from memoryconsole.memories import guard, labels, queries, visibility
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import Form, Lineage, Memory, Revision, Source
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
    ref = labels.reference(labels.of(memory.revision.source.ref, memory.revision.metadata))
    # New metadata alone must not make an untrusted text trusted.
    reworded = asked.get("text", memory.content) != memory.content
    edit = correct.Edit(
        content=asked.get("text"),
        source=Origin(SourceType.AGENT, ref) if reworded else None,
        metadata=labels.attach(asked["metadata"], own) if "metadata" in asked else None,
        observed_at=asked.get("timestamp"),
    )
    written = correct.correct(actor, memory.id, edit, expected_version=memory.version)
    _keep_other_labels(memory)
    return written


def _keep_other_labels(before: Memory) -> None:
    """Make an edit on behalf of every run that had the memory, so that it goes with the last."""
    edited = Memory.objects.select_related("revision__source").get(id=before.id)
    if edited.version == before.version:
        return
    source = edited.revision.source
    others = edited.sources.filter(
        version=before.version, ref__startswith=labels.REFERENCE, retracted_at=None
    ).exclude(ref=source.ref)
    for ref, thread_id in set(others.values_list("ref", "thread")):
        source.id, source.ref, source.thread_id, source.quote = uuid.uuid4(), ref, thread_id, ""
        source.origin = ref[: limits.NAME_CHARS]
        source.save(force_insert=True)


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
    actor.require(Permission.WRITE)
    if not user and (user := owners.stand_in(actor, given)):
        _require_alone(actor, user, given)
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
    if given:
        going, sources, kept = _labelled(theirs, given, protected)
    else:
        going, sources, kept = _ids(theirs) - protected, set(), protected
    count = forget.purge(actor, going, source_ids=sources)
    if not guard.must_ask(actor):
        count += _delete_conversations(actor, subject, given, protected)
    return count, len(kept)


def _require_alone(actor: Actor, subject: str, given: labels.Labels) -> None:
    """Raise if deleting a run or an app that has no user would leave memories with its labels."""
    if owners.labels_others(actor, subject, given):
        raise Invalid(
            "Memories with these ids belong to a user, so give the user_id too. For those that "
            f"were added without one, it is `{subject}`. Nothing was deleted.",
            field="user_id",
        )


def _labelled(
    theirs: QuerySet[Memory], given: labels.Labels, protected: set[uuid.UUID]
) -> tuple[set[uuid.UUID], set[uuid.UUID], set[uuid.UUID]]:
    """Return the memories and sources that go with these labels, and the protected that stay.

    A memory that has another source loses only these. A protected one keeps its versions.
    """
    named = Source.objects.filter(labels.on_sources(given), memory__in=theirs)
    wrote = Exists(Revision.objects.filter(source=OuterRef("pk")))
    kept = set(named.filter(wrote, memory__in=protected).values_list("memory", flat=True))
    rows = dict(named.exclude(memory__in=kept).values_list("id", "memory"))
    return forget.cascade(source_ids=rows).memories & set(rows.values()), set(rows), kept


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
