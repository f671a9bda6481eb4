"""What agents have deleted of a person's memory. The text is gone; the audit trail has the rest."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action, Event
from memoryconsole.lib.counting import LIMIT
from memoryconsole.tenants.actors import ActorType
from memoryconsole.tenants.models import Key, Subject


@dataclass(frozen=True)
class Deletion:
    agent: str
    count: int
    at: datetime


def events(person: Subject) -> QuerySet[Event]:
    deleted = Event.objects.filter(action=Action.MEMORY_DELETED, actor_type=ActorType.AGENT)
    deleted = deleted.exclude(reasons__contains=[trail.FOR_THE_PERSON])
    return deleted.filter(subject_id__in=person.all_ids).order_by("-created_at")


def described(found: Iterable[Event]) -> list[Deletion]:
    found = list(found)
    keys = Key.objects.filter(id__in={each.actor_id for each in found}).select_related("agent")
    names: dict[object, str] = {key.id: key.label or key.agent.name for key in keys}
    return [
        Deletion(names.get(each.actor_id, ""), len(each.object_ids), each.created_at)
        for each in found
    ]


def by_agent(person: Subject, since: datetime) -> list[tuple[str, int]]:
    counts: Counter[str] = Counter()
    for each in described(events(person).filter(created_at__gt=since)[:LIMIT]):
        counts[each.agent] += each.count
    return counts.most_common()
