"""Reading and locking memories, within what `visibility` allows."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Count, Exists, F, Field, OuterRef, Prefetch, Q, QuerySet

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib.errors import Forbidden, NotFound, one
from memoryconsole.lib.sql import Condition
from memoryconsole.memories import about, lineage, visibility
from memoryconsole.memories.models import HELD, Lineage, Memory, Review, Revision, Source, Status
from memoryconsole.tenants import personal_keys, scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission, Scope


def having_status(memories: QuerySet[Memory], statuses: Sequence[str]) -> QuerySet[Memory]:
    # These add nothing to the status, but they lead to indexes.
    if statuses and set(statuses) <= set(HELD):
        memories = memories.filter(state__in=HELD)
    if list(statuses) == [Status.PAUSED]:
        own = Memory.objects.filter(paused_at__isnull=False).values("id")
        following = Lineage.objects.filter(input_memory__paused_at__isnull=False).values("memory")
        memories = memories.filter(id__in=own.union(following, all=True))
    return memories.filter(Q(status__in=statuses)) if statuses else memories


def readable_revisions(actor: Actor, memory_ids: set[uuid.UUID]) -> dict[uuid.UUID, uuid.UUID]:
    """Return, for those of the memories that the actor may read, the revision that it is given."""
    if not memory_ids or not actor.can(Permission.READ):
        return {}
    readable = visibility.visible_to(actor).filter(id__in=memory_ids)
    return dict(readable.values_list("id", F("given")))


CONFLICT_IDS = Condition("ARRAY(SELECT other_id FROM memories_conflict WHERE memory_id = {id})")
_HELD = ", ".join(f"'{each.value}'" for each in HELD)
_DETAILS = {
    "embedded": Condition("EXISTS (SELECT FROM memories_embedding WHERE memory_id = {id})"),
    "conflict_ids": CONFLICT_IDS,
    "replaced_ids": Condition(
        "ARRAY(SELECT old.id FROM memories_memory old WHERE old.superseded_by_id = {id})"
    ),
    "held_versions": Condition(
        f"""ARRAY(SELECT number FROM memories_revision WHERE memory_id = {{id}}
                  AND review IN ({_HELD}) ORDER BY number)"""
    ),
    "derived_from": Condition(
        """ARRAY(SELECT coalesce(link.input_memory_id, link.input_message_id)
                 FROM memories_lineage link JOIN memories_revision live USING (source_id)
                 WHERE link.memory_id = {id} AND link.direct AND live.id = {revision_id})"""
    ),
}


def in_full(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """Add all that describes a memory to a queryset."""
    details = {name: each.as_value(Field()) for name, each in _DETAILS.items()}
    sources = Prefetch("sources", Source.objects.select_related("agent", "thread"), "all_sources")
    full = memories.annotate(**details).select_related("revision__agent")
    return full.prefetch_related(sources)  # type: ignore[no-redef]


def load_in_full(ids: Iterable[uuid.UUID]) -> list[Memory]:
    """Return these memories as `in_full` gives them, newest first, through prepared queries."""
    values = {"ids": list(ids)}
    memories = Memory.objects.load(
        f"m.id = ANY(%(ids)s::uuid[]) AND {visibility.SHOWN.on('m')} "
        "ORDER BY m.created_at DESC, m.id DESC",
        values,
        *("scope", "scope__subject", "revision", "revision__source", "revision__agent"),
        **{name: each.on("m") for name, each in {"status": visibility.STATUS, **_DETAILS}.items()},
    )
    sources = defaultdict(list)
    where = "m.memory_id = ANY(%(ids)s::uuid[]) ORDER BY m.created_at"
    for source in Source.objects.load(where, values, "agent", "thread"):
        sources[source.memory_id].append(source)
    for memory in memories:
        memory.all_sources = sources[memory.id]
    return memories


def among(memories: QuerySet[Memory], ids: Iterable[uuid.UUID]) -> list[Memory]:
    """Return those with these ids, in full. It takes far less planning than `in_full` does."""
    return load_in_full(memories.filter(id__in=ids).values_list("id", flat=True))


def bare(memories: QuerySet[Memory]) -> QuerySet[Memory, Any]:
    """Keep only what `read` needs, so that choosing a page from many rows joins nothing."""
    return memories.values_list("pk", "created_at", F("given"), named=True)


def read(actor: Actor, page: Sequence[Any]) -> list[Memory]:
    """Return a page of `bare` memories in full, in the versions given, and audit that."""
    given = {id: revision_id for id, _created_at, revision_id in page}
    found = load_in_full(given)
    for memory in found:
        memory.given = given[memory.id]
    record_read(actor, found)
    return found


def get_memory(actor: Actor, memory_id: uuid.UUID) -> Memory:
    memory = one(in_full(visibility.visible_to(actor)), id=memory_id)
    if visibility.is_outside_pilot(actor, scopes.address_of(memory.scope).subject):
        raise NotFound
    record_read(actor, [memory])
    return memory


def history(actor: Actor, memory: Memory) -> QuerySet[Revision]:
    """Return the versions that the actor may read, of a memory from `visibility.visible_to`."""
    revisions = Revision.objects.filter(memory=memory).select_related("source", "agent")
    if actor.by_model:
        revisions = revisions.filter(review=Review.ACCEPTED)
    piloted = Q(review=Review.ACCEPTED, number__gt=memory.version)
    return revisions.filter(~piloted, denied_at=None) if actor.obeys_switches else revisions


def related(actor: Actor, memory: Memory) -> dict[str, list[Memory]]:
    """Return the visible memories that it replaced, gave way to, disputes, came from or fed."""
    ids: dict[str, set[uuid.UUID | None]] = {
        "replaced": set(memory.replaced_ids),
        "replaced_by": {memory.superseded_by_id},
        "conflicts": set(memory.conflict_ids),
        "inputs": set(memory.derived_from),
        "derived": set(lineage.descendants([memory.id])),
    }
    wanted = [id for group in ids.values() for id in group if id]
    found = list(visibility.visible_to(actor).filter(id__in=wanted).order_by("-created_at"))
    record_read(actor, found)
    return {name: [each for each in found if each.id in group] for name, group in ids.items()}


def find_memories(
    actor: Actor,
    *,
    subject: str = "",
    scope: str = "",
    statuses: Sequence[str] = (),
    kind: str = "",
    agent: str = "",
    words: str = "",
) -> QuerySet[Memory]:
    """Filter what the actor can see. Pass what is then shown to `record_read`."""
    memories = at_address(actor, visibility.visible_to(actor), subject, scope)
    memories = having_status(memories, statuses)
    if kind:
        memories = memories.filter(kind=kind)
    if agent:
        key_id = personal_keys.id_in(agent)
        by = Q(key=key_id) if key_id else Q(agent__name=agent)
        written = Source.objects.filter(by, memory=OuterRef("pk"))
        memories = memories.filter(Exists(written))
    return having_words(memories, words).order_by("-created_at", "-id")


def having_words(memories: QuerySet[Memory], words: str) -> QuerySet[Memory]:
    for word in words.split()[:20]:
        memories = memories.filter(Q(revision__content__icontains=word) | Q(path__icontains=word))
    return memories


def at_address(
    actor: Actor, memories: QuerySet[Memory], subject: str, scope: str
) -> QuerySet[Memory]:
    """Filter by address. A subject alone covers all their scopes; a scope alone is shared."""
    address = visibility.address(actor, subject, scope)
    if visibility.is_outside_pilot(actor, address.subject):
        return memories.none()
    if not address.subject:
        return memories.filter(scope__subject=None, scope__name=address.name)
    named = {"name": address.name} if address.name else {}
    return memories.filter(scope__in=scopes.ids_of(subject__external_id=address.subject, **named))


def of_subject(actor: Actor, subject: str, *, asking: bool = False) -> QuerySet[Memory]:
    named = subjects.named_subject(actor, subject)
    return at_address(actor, visibility.visible_to(actor, asking=asking), named, "")


def count_by_status(memories: QuerySet[Memory]) -> Counter[str]:
    return Counter(dict(memories.order_by().values_list(F("status")).annotate(Count("id"))))


def record(actor: Actor, action: Action, memories: Iterable[Memory]) -> None:
    """Audit an action once for each subject that it touched."""
    trail.record_each(actor, action, ((memory.scope.subject_id, memory) for memory in memories))


def record_read(actor: Actor, memories: Iterable[Memory]) -> None:
    record(actor, Action.MEMORY_READ, memories)


def lock_memories(actor: Actor, memory_ids: Iterable[uuid.UUID]) -> list[Memory]:
    """Take the memories' locks and then read them afresh. All must be within reach."""
    actor.require(Permission.WRITE)
    wanted = set(memory_ids)
    memories = visibility.within_reach(actor)
    lock_scopes(memories.filter(id__in=wanted))
    found = among(memories, wanted)
    if len(found) < len(wanted):
        raise NotFound
    require_open(actor, {memory.scope for memory in found})
    require_unrestricted(actor, found)
    return found


def require_unrestricted(actor: Actor, memories: Iterable[Memory]) -> None:
    """Refuse an agent's change to a memory that lists someone whose data is restricted."""
    for person in about.listed_in(memories) if actor.obeys_switches else ():
        subjects.require_changeable(actor, person)


def require_open(actor: Actor, touched: Iterable[Scope]) -> None:
    for scope in touched:
        if visibility.is_closed(scope, actor):
            raise Forbidden("This scope is read-only for this agent.")
        subjects.require_changeable(actor, scope.subject)


def lock_scopes(memories: QuerySet[Memory]) -> None:
    rows = memories.order_by().values_list("scope__subject__external_id", "scope__name").distinct()
    scopes.lock_existing(scopes.Address(subject or "", name) for subject, name in rows)
