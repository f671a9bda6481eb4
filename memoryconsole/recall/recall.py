import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from memoryconsole.gate.vocabulary import Trust
from memoryconsole.memories.models import Memory
from memoryconsole.memories.queries import usable
from memoryconsole.recall import context, log, reach, scoring
from memoryconsole.search import embedder, tokens
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission

DEFAULT_LIMIT = 10
DEFAULT_TOKEN_BUDGET = 2000
# How many candidates each of keywords and vectors puts forward, beyond the limit.
DEPTH = 40


def _is_unsourced(memory: Memory) -> bool:
    """Nobody could check it: it has no reference, quote, thread or input behind it."""
    source = memory.revision.source
    traceable = source.ref or source.quote or source.thread_id or source.trust == Trust.OWN
    return not traceable and not source.lineage.exists()


WITHHOLD: dict[str, Callable[[Memory], bool]] = {
    "conflicted": lambda memory: bool(memory.conflicts.all()),
    "unsourced": _is_unsourced,
}


@dataclass(frozen=True)
class Recalled:
    id: uuid.UUID
    results: list[tuple[Memory, float]]
    context: str
    tokens: int
    # How many of the best matches the token budget left out.
    omitted: int
    # How many of them were left out on request, by cause.
    withheld: dict[str, int]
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
    purpose: str = "",
    withhold: Sequence[str] = (),
) -> Recalled:
    """The best memories for the query or, with no query, the profile."""
    actor.require(Permission.READ)
    subject = scopes.subject_for(actor, subject)
    in_scope = reach.scopes_for(actor, subject, scope_names)
    scope_ids = list(in_scope.values_list("id", flat=True))
    allowed = reach.allowed(actor, subject, purpose, shared=bool(scope_names))
    pool = scoring.Pool(scope_ids, usable(scope_ids).filter(allowed))

    keywords_only, depth = False, limit + DEPTH
    if query := query.strip():
        [vector] = embedder.embed_within([query], seconds=1)
        keywords_only = vector is None
        scores = scoring.by_query(pool, query, vector, depth=depth)
    else:
        scores = scoring.profile(pool, depth=depth)

    # Status, expiry and switches are checked again, by the very query that reads the text.
    memories = reach.as_rolled_out(usable(in_scope).filter(allowed), actor, subject)
    ranked, withheld = [], Counter[str]()
    for memory, score in _ranked(memories, scores, depth if withhold else limit):
        if cause := next((each for each in withhold if WITHHOLD[each](memory)), None):
            withheld[cause] += 1
        else:
            ranked.append((memory, score))
        if len(ranked) == limit:
            break

    note = context.withheld_note(withheld)
    results, entries, spent = [], [], context.FRAME_TOKENS + tokens.estimate(note)
    for memory, score in ranked:
        entry = context.entry(memory)
        if spent + (cost := tokens.estimate(entry)) <= token_budget:
            spent += cost
            results.append((memory, score))
            entries.append(entry)
    block = context.block([*entries, note]) if spent <= token_budget else ""
    return Recalled(
        id=log.record(actor, subject, results, is_profile=not query),
        results=results,
        context=block,
        tokens=spent if block else 0,
        omitted=len(ranked) - len(results),
        withheld=dict(withheld),
        keywords_only=keywords_only,
    )


def _load(memories: QuerySet[Memory], ids: Collection[uuid.UUID]) -> dict[uuid.UUID, Memory]:
    found = memories.filter(id__in=ids).select_related("scope__subject", "revision__source")
    loaded = {memory.id: memory for memory in found.prefetch_related("conflicts")}
    for memory in loaded.values():
        if not memory.in_rollout and memory.fallback:
            memory.revision = memory.fallback
    return loaded


def _ranked(
    memories: QuerySet[Memory], scores: scoring.Scores, count: int
) -> Iterator[tuple[Memory, float]]:
    """Load the best, each after any more trusted memory that disputes it."""
    best = list(scores)[:count]
    found = _load(memories, best)
    disputed = {row.other_id for memory in found.values() for row in memory.conflicts.all()}
    if missing := disputed - found.keys():
        found |= _load(memories, missing)

    given = set()
    for memory in (found[id] for id in best if id in found):
        rivals = [found[row.other_id] for row in memory.conflicts.all() if row.other_id in found]
        above = sorted((r for r in rivals if r.trust > memory.trust), key=lambda r: -r.trust)
        for each in (*above, memory):
            if each.id not in given:
                given.add(each.id)
                yield each, scores[memory.id]
