"""Announces changes to those who keep a copy. `webhooks/` listens, and sends them on."""

import uuid
from collections.abc import Iterable

from django.db import models
from django.dispatch import Signal

from memoryconsole.tenants.actors import Actor

announced = Signal()


class EventType(models.TextChoices):
    MEMORY_HELD = "memory.held"
    MEMORY_RELEASED = "memory.released"
    MEMORY_DECLINED = "memory.declined"
    MEMORY_CORRECTED = "memory.corrected"
    MEMORY_WITHDRAWN = "memory.withdrawn"
    MEMORY_REINSTATED = "memory.reinstated"
    MEMORY_PAUSED = "memory.paused"
    MEMORY_RESUMED = "memory.resumed"
    MEMORY_LIMITED = "memory.limited"
    MEMORY_DELETED = "memory.deleted"
    MESSAGE_DELETED = "message.deleted"
    ERASURE_STARTED = "erasure.started"
    ERASURE_FINISHED = "erasure.finished"
    REQUEST_RECEIVED = "request.received"
    REQUEST_CLOSED = "request.closed"
    SUBJECT_RESTRICTED = "subject.restricted"
    SUBJECT_OBJECTED = "subject.objected"
    SUBJECT_SWITCHED = "subject.switched"


def announce(
    actor: Actor,
    news: EventType,
    *,
    memories: Iterable[uuid.UUID] | None = None,
    messages: Iterable[uuid.UUID] | None = None,
    **details: object,
) -> None:
    """Announce a change, inside its transaction, with internal ids, numbers and codes only.

    A detail named `subject` is a subject's internal id, or None. A tenant with no endpoint pays
    nothing, so give ids that need a query as a lazy queryset.
    """
    if actor.tenant.has_webhooks:
        given = {"memories": memories, "messages": messages}
        lists = {name: ids for name, ids in given.items() if ids is not None}
        announced.send(None, news=news, lists=lists, details=details)
