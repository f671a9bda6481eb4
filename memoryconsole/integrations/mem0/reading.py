"""Gives what a recall could give, in Mem0's shapes, and logs it as used."""

import uuid
from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, Max, Min, OuterRef, Q, QuerySet, Subquery

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import SourceType, Trust
from memoryconsole.integrations.mem0 import owners
from memoryconsole.integrations.mem0.filters import Filter
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, NotFound, one
from memoryconsole.memories import labels, queries, visibility
from memoryconsole.memories.models import Form, Memory, Revision, Source
from memoryconsole.recall import log, reach, recall
from memoryconsole.recall.found import FoundMemory
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission, Subject

Shown = dict[str, Any]

WHOSE = "Memories with these ids belong to a user. Give the user_id too: a call reads one person."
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
    subject = scopes.subject_for(actor, wanted.user or _stand_in(actor, wanted))
    names = [f"agent:{each}" for each in sorted(wanted.named.get("agent_id", ()))]
    if not subject and not names:
        raise Invalid(owners.NOBODY, field="filters")
    if subject:  # then an agent_id may be only a label
        granted = (name for name in names if visibility.may_enter(actor, scopes.Address("", name)))
        names = [name for name in granted if scopes.SCOPE_NAME.fullmatch(name)]
    return subject, names


def _stand_in(actor: Actor, wanted: Filter) -> str:
    first, last = ({k: pick(v) for k, v in wanted.named.items()} for pick in (min, max))
    subject = owners.stand_in(actor, first)
    if subject != owners.stand_in(actor, last):
        raise Invalid(owners.NOBODY, field="filters")
    # An empty answer would look as if the run had no memories.
    unknown = subject and not Subject.objects.filter(external_id=subject).exists()
    if unknown and owners.labels_others(actor, subject, first):
        raise Invalid(WHOSE, field="filters")
    return subject


def _sources(wanted: Filter | None) -> QuerySet[Source]:
    return Source.objects.filter(wanted.condition if wanted else Q(), retracted_at=None)


def _matches(wanted: Filter) -> Exists:
    return Exists(_sources(wanted).filter(memory=OuterRef("pk")))


def _labels(ids: Sequence[uuid.UUID], wanted: Filter | None) -> dict[uuid.UUID, labels.Labels]:
    """Return the labels of each memory's first source that matches."""
    written = Subquery(Revision.objects.filter(source=OuterRef("pk")).values("metadata")[:1])
    newest_first = _sources(wanted).filter(memory__in=ids).order_by("-created_at")
    rows = newest_first.values_list("memory", "ref", written)
    return {id: labels.of(ref, metadata or {}) for id, ref, metadata in rows}


def matching(actor: Actor, wanted: Filter) -> QuerySet[Memory]:
    """Return the memories in use that match. Pass those that are shown to `record_and_show`."""
    found = _in_use(actor, *_address(actor, wanted)).filter(_matches(wanted))
    return found.order_by("-valid_from", "-id")


def record_and_show(
    actor: Actor, memories: Sequence[Memory], wanted: Filter | None = None
) -> list[Shown]:
    log.record_use(actor, memories)
    given = _labels([each.id for each in memories], wanted)
    return [shown(each, given.get(each.id, {})) for each in memories]


def search(actor: Actor, asked: dict[str, Any]) -> list[Shown]:
    wanted = Filter(asked)
    subject, names = _address(actor, wanted)
    among = []
    if wanted.narrows:
        within = Memory.objects.filter(scope__in=list(reach.of(actor, subject, names).addresses))
        among = list(within.filter(_matches(wanted)).values_list("id", flat=True)) or NONE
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
    given = _labels(list(rows), wanted)
    return [
        shown(rows[found.id], given.get(found.id, {}), found) | {"score": round(score, 4)}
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


def shown(memory: Memory, given: labels.Labels, found: FoundMemory | None = None) -> Shown:
    """Return a memory in Mem0's shape. Outside a rollout, `found` is an earlier version."""
    metadata, own = labels.detach(found.metadata if found else memory.revision.metadata)
    subject, scope = memory.scope.subject, memory.scope.name
    is_user = subject and owners.entity(subject.external_id)[0] == "user"
    agent = scope.removeprefix("agent:") if scope.startswith("agent:") else None
    return {
        "id": memory.id,
        "memory": found.content if found else memory.content,
        "user_id": subject.external_id if subject and is_user else None,
        "agent_id": given.get("agent_id", agent),
        "app_id": given.get("app_id"),
        "run_id": given.get("run_id"),
        "session_id": given.get("run_id"),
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
    rows = [
        (id, *owners.entity(name), first, last)
        for id, name, first, last in users
        if visibility.agent_recalls(actor.agent, name)
    ]
    if agent := actor.agent:
        # `reset()` deletes each entity in turn. It is refused at this one, before any person.
        rows.insert(0, (agent.id, "agent", agent.name, agent.created_at, agent.created_at))
    names = ("id", "type", "name", "created_at", "updated_at")
    return [dict(zip(names, row, strict=True), owner=actor.tenant.slug) for row in rows]


def record_listing(actor: Actor, page: Sequence[Shown]) -> list[Shown]:
    trail.record(actor, Action.SUBJECT_READ, [row["id"] for row in page if row["type"] != "agent"])
    return list(page)
