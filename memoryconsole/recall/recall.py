import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet

from memoryconsole.memories.models import Memory
from memoryconsole.memories.queries import has_input, usable
from memoryconsole.recall import context, log, scoring
from memoryconsole.search import embedder, tokens
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission, Scope, Subject

DEFAULT_LIMIT = 10
DEFAULT_TOKEN_BUDGET = 2000
# How many candidates each of keywords and vectors puts forward, at the least.
DEPTH = 50


@dataclass(frozen=True)
class Recalled:
    id: uuid.UUID
    results: list[tuple[Memory, float]]
    context: str
    tokens: int
    # How many of the best matches the token budget left out.
    omitted: int
    keywords_only: bool

    @property
    def memories(self) -> list[Memory]:
        return [memory for memory, _score in self.results]

    @property
    def scores(self) -> scoring.Scores:
        return {memory.id: score for memory, score in self.results}


@transaction.atomic
def recall(
    actor: Actor,
    *,
    subject: str = "",
    scope_names: Sequence[str] = (),
    query: str = "",
    limit: int = DEFAULT_LIMIT,
    token_budget: int = DEFAULT_TOKEN_BUDGET,
) -> Recalled:
    """The best memories for the query or, with no query, the profile."""
    actor.require(Permission.READ)
    subject = scopes.subject_for(actor, subject)
    in_scope = _scopes(actor, subject, scope_names)
    scope_ids = list(in_scope.values_list("id", flat=True))
    allowed = _inputs_switched_on(actor) if scope_names else Q()
    pool = scoring.Pool(scope_ids, usable(scope_ids).filter(allowed))

    keywords_only = False
    if query := query.strip():
        [vector] = embedder.embed_within([query], seconds=1)
        keywords_only = vector is None
        scores = scoring.by_query(pool, query, vector, depth=max(DEPTH, limit))
    else:
        scores = scoring.profile(pool, depth=limit)

    results, entries, spent, omitted = [], [], context.FRAME_TOKENS, 0
    for memory, score in list(_ranked(usable(in_scope).filter(allowed), scores, limit))[:limit]:
        entry = context.entry(memory)
        if spent + (cost := tokens.estimate(entry)) > token_budget:
            omitted += 1
            continue
        spent += cost
        results.append((memory, score))
        entries.append(entry)
    recall_id = log.record(actor, subject, results, is_profile=not query)
    spent = spent if results else 0
    return Recalled(recall_id, results, context.block(entries), spent, omitted, keywords_only)


def _scopes(actor: Actor, subject: str, names: Sequence[str]) -> QuerySet[Scope]:
    """The subject's own memory, and under each name both theirs and the shared, if granted."""
    for name in names or [""]:
        scopes.address(actor, subject, name, field="scopes")
    wanted = Q(subject=None, name__in=names)
    if subject:
        own = ["", actor.agent.scope_name] if actor.agent else [""]
        wanted |= Q(subject__external_id=subject, name__in=[*own, *names])
    return scopes.switched_on(scopes.reachable(actor).filter(wanted), actor.agent)


def _inputs_switched_on(actor: Actor) -> Q:
    """Shared memory that was made from a person's obeys that person's switch."""
    off_for_agent = Q(switches__agent=actor.agent, switches__may_use=False)
    off = Subject.objects.filter(Q(may_use=False) | off_for_agent)
    made_from_them = Q(input_memory__scope__subject__in=off) | Q(input_message__subject__in=off)
    return Q(~has_input(made_from_them))


def _ranked(
    memories: QuerySet[Memory], scores: scoring.Scores, limit: int
) -> Iterator[tuple[Memory, float]]:
    """Load the best, each after any more trusted memory that disputes it."""
    # Status, expiry and switches are checked again, by the very query that reads the text.
    memories = memories.select_related("scope__subject", "revision__source")
    memories = memories.prefetch_related("conflicts")
    best = list(scores)[:limit]
    found = {memory.id: memory for memory in memories.filter(id__in=best)}
    disputed = {row.other_id for memory in found.values() for row in memory.conflicts.all()}
    if missing := disputed - found.keys():
        found |= {memory.id: memory for memory in memories.filter(id__in=missing)}

    given = set()
    for memory in (found[id] for id in best if id in found):
        rivals = [found[row.other_id] for row in memory.conflicts.all() if row.other_id in found]
        above = sorted((r for r in rivals if r.trust > memory.trust), key=lambda r: -r.trust)
        for each in (*above, memory):
            if each.id not in given:
                given.add(each.id)
                yield each, scores[memory.id]
