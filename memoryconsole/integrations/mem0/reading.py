"""Gives what a recall could give, in Mem0's shapes, and logs it as used."""

import uuid
from collections.abc import Sequence
from typing import Any

from django.db.models import Max, Min, QuerySet

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import SourceType, Trust
from memoryconsole.integrations.mem0 import labels
from memoryconsole.integrations.mem0.filters import Filter
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, NotFound, one
from memoryconsole.memories import queries, visibility
from memoryconsole.memories.models import Form, Memory
from memoryconsole.recall import log, reach, recall
from memoryconsole.recall.found import FoundMemory
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission

Shown = dict[str, Any]

NO_USER = "Give a user_id, or else an agent_id alone for that agent's shared memory."
# An empty list of ids would be no filter at all.
NONE = [uuid.UUID(int=0)]


def _statements(among: QuerySet[Memory]) -> QuerySet[Memory]:
    return among.filter(form=Form.STATEMENT).select_related("scope__subject", "revision__source")


def _in_use(actor: Actor, subject: str, names: Sequence[str]) -> QuerySet[Memory]:
    within = reach.of(actor, subject, names).addresses
    return _statements(visibility.recallable(actor, subject, list(within)))


def _address(actor: Actor, wanted: Filter) -> tuple[str, list[str]]:
    """Return the subject and the shared scopes that the filter names."""
    actor.require(Permission.READ)
    subject = scopes.subject_for(actor, wanted.user)
    names = [f"agent:{each}" for each in sorted(wanted.agents)]
    if not subject and not names:
        raise Invalid(NO_USER, field="filters")
    if subject:  # then an agent_id may be only a label
        granted = (name for name in names if visibility.may_enter(actor, scopes.Address("", name)))
        names = [name for name in granted if scopes.SCOPE_NAME.fullmatch(name)]
    return subject, names


def matching(actor: Actor, wanted: Filter) -> QuerySet[Memory]:
    """Return the memories in use that match. Pass those that are shown to `record_and_show`."""
    found = _in_use(actor, *_address(actor, wanted)).filter(wanted.condition)
    return found.order_by("-valid_from", "-id")


def record_and_show(actor: Actor, memories: Sequence[Memory]) -> list[Shown]:
    log.record_use(actor, memories)
    return [shown(each) for each in memories]


def search(actor: Actor, asked: dict[str, Any]) -> list[Shown]:
    wanted = Filter(asked)
    subject, names = _address(actor, wanted)
    among = []
    if wanted.narrows:
        within = Memory.objects.filter(scope__in=list(reach.of(actor, subject, names).addresses))
        among = list(within.filter(wanted.condition).values_list("id", flat=True)) or NONE
    recalled = recall.recall(
        actor,
        subject=subject,
        scope_names=names,
        query=asked["query"],
        limit=asked["top_k"],
        threshold=asked["threshold"],
        token_budget=limits.TOKEN_BUDGET,
        form=Form.STATEMENT,
        among=among,
    )
    rows = _statements(Memory.objects.all()).in_bulk([each.id for each in recalled.found])
    return [
        shown(rows[found.id], found) | {"score": round(score, 4)}
        for found, score in recalled.results
        if found.id in rows and isinstance(found, FoundMemory)
    ]


def get(actor: Actor, memory_id: uuid.UUID) -> Memory:
    memory = one(visibility.visible_to(actor), id=memory_id)
    address = scopes.address_of(memory.scope)
    names = [address.name] if address.name else []
    subject = scopes.subject_for(actor, address.subject)
    if not _in_use(actor, subject, names).filter(id=memory.id).exists():
        raise NotFound
    return memory


def shown(memory: Memory, found: FoundMemory | None = None) -> Shown:
    """Return a memory in Mem0's shape. Outside a rollout, `found` is an earlier version."""
    metadata, own = labels.detach(found.metadata if found else memory.revision.metadata)
    subject, scope = memory.scope.subject, memory.scope.name
    agent = scope.removeprefix("agent:") if scope.startswith("agent:") else None
    return {
        "id": memory.id,
        "memory": found.content if found else memory.content,
        "user_id": subject.external_id if subject else None,
        "agent_id": own.get("agent_id", agent),
        "app_id": own.get("app_id"),
        "run_id": own.get("run_id"),
        "session_id": own.get("run_id"),
        "metadata": metadata,
        "categories": own.get("categories", []),
        "created_at": memory.valid_from,
        "updated_at": memory.updated_at,
        "expiration_date": memory.expires_at.date() if memory.expires_at else None,
        "trust": Trust(memory.trust).label,
        "system_of_record": memory.system_of_record or None,
    }


def history(actor: Actor, memory_id: uuid.UUID) -> list[Shown]:
    """Return accepted versions, oldest first, but none from before the person's last edit."""
    memory = get(actor, memory_id)
    [now] = record_and_show(actor, [memory])
    versions = queries.history(actor, memory)
    own = versions.filter(source__type=SourceType.CONSOLE).aggregate(last=Max("number", default=0))
    entries: list[Shown] = []
    for each in versions.filter(number__gte=own["last"], source__retracted_at=None):
        entries.append(
            {
                "id": each.id,
                "memory_id": memory.id,
                "input": [],
                "old_memory": entries[-1]["new_memory"] if entries else None,
                "new_memory": each.content,
                "event": "ADD" if each.number == 1 else "UPDATE",
                "user_id": now["user_id"],
                "metadata": labels.detach(each.metadata)[0],
                "created_at": memory.valid_from,
                "updated_at": each.created_at,
            }
        )
    return entries


def entities(actor: Actor) -> list[Shown]:
    """List the key's agent and everyone with a memory. Pass a page to `record_listing`."""
    theirs = visibility.visible_to(actor).filter(form=Form.STATEMENT, scope__name="")
    users = (
        theirs.values_list("scope__subject", "scope__subject__external_id")
        .annotate(first=Min("created_at"), last=Max("updated_at"))
        .order_by("first", "scope__subject")
    )
    rows = [("user", *row) for row in users if visibility.agent_recalls(actor.agent, row[1])]
    if agent := actor.agent:
        # `reset()` deletes each entity in turn. It is refused at this one, before any person.
        rows.insert(0, ("agent", agent.id, agent.name, agent.created_at, agent.created_at))
    names = ("type", "id", "name", "created_at", "updated_at")
    return [dict(zip(names, row, strict=True), owner=actor.tenant.slug) for row in rows]


def record_listing(actor: Actor, page: Sequence[Shown]) -> list[Shown]:
    trail.record(actor, Action.SUBJECT_READ, [row["id"] for row in page if row["type"] == "user"])
    return list(page)
