"""Who has had a person's data."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Max, Min

from memoryconsole.audit.models import Event
from memoryconsole.learning.models import Pass
from memoryconsole.memories.models import Source
from memoryconsole.privacy.models import PrivacySettings, Recipient, Request
from memoryconsole.recall.models import Recall
from memoryconsole.reembedding import hosts
from memoryconsole.tenants.actors import ActorType
from memoryconsole.tenants.models import Agent, Key, Subject
from memoryconsole.threads.models import Thread


@dataclass(frozen=True)
class Handled:
    agent: Agent
    first: datetime
    last: datetime


def agents_of(subject_ids: Sequence[uuid.UUID]) -> list[Handled]:
    """Return every agent that read or wrote their data, as far back as any record goes."""
    span = (Min("created_at"), Max("created_at"))
    events = Event.objects.filter(subject_id__in=subject_ids, actor_type=ActorType.AGENT)
    by_key: list[Any] = list(events.values_list("actor_id").annotate(*span))
    keys = dict(Key.objects.filter(id__in=[row[0] for row in by_key]).values_list("id", "agent"))
    times: dict[uuid.UUID | None, list[datetime]] = defaultdict(list)
    for key, *both in by_key:
        times[keys.get(key)] += both
    for rows in (
        Recall.objects.filter(subject__in=subject_ids),
        Thread.objects.filter(subject__in=subject_ids),
        Source.objects.filter(memory__scope__subject__in=subject_ids),
    ):
        for agent_id, *both in rows.order_by().values_list("agent").annotate(*span):
            times[agent_id] += both
    agents = Agent.objects.filter(id__in=list(filter(None, times))).order_by("name")
    return [Handled(agent, min(times[agent.id]), max(times[agent.id])) for agent in agents]


def own_providers(subject: Subject) -> set[str]:
    """Return the hosts of the models and embedders that this system has sent their data to."""
    asked = Pass.objects.filter(subject__in=subject.all_ids).exclude(provider="")
    return set(asked.values_list("provider", flat=True).distinct()) | hosts.of(subject)


def list_for(request: Request) -> None:
    """Save the recipients who must be told, before the records that name them are erased."""
    subject = Subject.objects.filter(id__in=[request.subject_id]).first()
    ids = subject.all_ids if subject else list(filter(None, [request.subject_id]))
    agents = [each.agent for each in agents_of(ids)]
    names = {name for agent in agents for name in (agent.name, agent.provider)}
    names |= own_providers(subject) if subject else set()
    names |= set(PrivacySettings.current().recipients)
    names -= {"", *request.recipients.values_list("name", flat=True)}
    Recipient.objects.bulk_create(Recipient(request=request, name=name) for name in names)
