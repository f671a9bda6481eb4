"""Turns what a verb announces into deliveries, which commit with its change."""

import uuid
from collections.abc import Iterable
from typing import Any

from django.utils import timezone

from memoryconsole.jobs import kinds, queue
from memoryconsole.tenants.events import EventType
from memoryconsole.tenants.models import Subject
from memoryconsole.webhooks.models import Confirmation, Delivery, Endpoint, Topic

# Keeps a body near 20 kB.
IDS_IN_A_PART = 500

TOPICS = {
    Topic.HELD: [EventType.MEMORY_HELD],
    Topic.DECISIONS: [EventType.MEMORY_RELEASED, EventType.MEMORY_DECLINED],
    Topic.CORRECTIONS: [
        EventType.MEMORY_CORRECTED,
        EventType.MEMORY_WITHDRAWN,
        EventType.MEMORY_REINSTATED,
        EventType.MEMORY_PAUSED,
        EventType.MEMORY_RESUMED,
        EventType.MEMORY_LIMITED,
    ],
    Topic.DELETIONS: [EventType.MEMORY_DELETED, EventType.MESSAGE_DELETED],
    Topic.ERASURES: [EventType.ERASURE_STARTED, EventType.ERASURE_FINISHED],
    Topic.REQUESTS: [
        EventType.REQUEST_RECEIVED,
        EventType.REQUEST_CLOSED,
        EventType.SUBJECT_RESTRICTED,
        EventType.SUBJECT_OBJECTED,
        EventType.SUBJECT_SWITCHED,
    ],
}
TOPIC_OF = {news: topic for topic, each in TOPICS.items() for news in each}

Lists = dict[str, Iterable[uuid.UUID]]


def add(news: EventType, lists: Lists, details: dict[str, Any], **signal_arguments: Any) -> None:
    endpoints = list(Endpoint.objects.filter(topics__contains=[TOPIC_OF[news]]))
    if not endpoints:
        return
    if "subject" in details:
        details["subject_ids"] = _all_ids(details.pop("subject"))
    erasure_id = details["erasure"] if news == EventType.ERASURE_STARTED else None
    parts = _parts(lists)
    if erasure_id:
        # Even with nothing to list: a copy may hold more of the person than we do.
        parts = parts or [{name: [] for name in lists}]
        parts = [each | {"part": n, "parts": len(parts)} for n, each in enumerate(parts, 1)]
        Confirmation.objects.bulk_create(
            Confirmation(erasure_id=erasure_id, endpoint_id=each.id, name=each.name)
            for each in endpoints
        )
    shared = {"type": news, "confirms": erasure_id, "created_at": timezone.now()}
    for endpoint in endpoints if parts else ():
        deliveries = (Delivery(endpoint=endpoint, data=details | each, **shared) for each in parts)
        Delivery.objects.bulk_create(deliveries, batch_size=100)
        wake(endpoint)


def wake(endpoint: Endpoint) -> None:
    if endpoint.enabled:
        queue.hurry(kinds.SEND_WEBHOOK, endpoint.id)


def _all_ids(subject_id: uuid.UUID | None) -> list[uuid.UUID]:
    """Return the subject's id and those merged into it, which a copy may have stored."""
    if subject_id is None:
        return []
    subject = Subject.objects.filter(id=subject_id).first()
    return subject.all_ids if subject else [subject_id]


def _parts(lists: Lists) -> list[dict[str, Any]]:
    """Split the ids into parts of a few hundred. Lists that are all empty make no event."""
    if not lists:
        return [{}]
    named = [(name, id) for name, ids in lists.items() for id in ids]
    parts = (named[at : at + IDS_IN_A_PART] for at in range(0, len(named), IDS_IN_A_PART))
    return [{name: [id for of, id in part if of == name] for name in lists} for part in parts]
