import uuid
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from django.db import transaction
from django.utils import timezone

from memoryconsole.gate.minimise import Minimiser
from memoryconsole.lib.errors import Invalid
from memoryconsole.recall import (
    context,
    excerpts,
    log,
    packing,
    pools,
    reach,
    results,
    scoring,
    statements,
)
from memoryconsole.recall.found import Found, Result
from memoryconsole.search import background, embedder, ranker, reranker
from memoryconsole.search.query import parse
from memoryconsole.tenants import keys, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Agent, Permission
from memoryconsole.text import encoder

DEFAULT_LIMIT = 10
DEFAULT_TOKEN_BUDGET = 2000
POOLS: dict[str, pools.Pool] = {"memories": pools.MEMORIES, "messages": pools.MESSAGES}
# How long it waits for the query's vector before it makes do with keywords.
EMBED_SECONDS = 5
BUDGET = "budget"


@dataclass(frozen=True)
class Recalled:
    id: uuid.UUID
    results: list[Result]
    # What `context` holds, in its order.
    shown: list[Found]
    context: str
    tokens: int
    keywords_only: bool
    # Good matches that are not among the results, each with its cause.
    passed_over: dict[uuid.UUID, str]
    # How it came about, for the debugger.
    reach: reach.Reach
    scored: dict[str, scoring.Scored]

    @property
    def found(self) -> list[Found]:
        return [found for found, _score in self.results]

    @property
    def omitted(self) -> int:
        return list(self.passed_over.values()).count(BUDGET)

    @property
    def withheld(self) -> dict[str, int]:
        return _withheld(self.passed_over)


@transaction.atomic(savepoint=False)
@encoder.caching()
def recall(
    actor: Actor,
    *,
    subject: str = "",
    scope_names: Sequence[str] = (),
    thread: str = "",
    query: str = "",
    search: Sequence[str] = ("memories",),
    limit: int = DEFAULT_LIMIT,
    token_budget: int = DEFAULT_TOKEN_BUDGET,
    threshold: float = ranker.THRESHOLD,
    withhold: Sequence[str] = (),
    core: bool = False,
    corrected: Sequence[uuid.UUID] = (),
    not_kept: bool = False,
    opens: uuid.UUID | None = None,
    trial: bool = False,
    as_agent: Agent | None = None,
    generous: bool = False,
    **filters: Any,
) -> Recalled:
    """Return the best matches for the query or, with no query, the most important memories.

    `thread` is the one that asks. If that `opens` a conversation, what others left open leads.
    With `core`, so does what is `corrected`, pinned or always needed, beyond the `limit`, and the
    block says if something is `not_kept` or waits for consent. A `generous` one takes weaker
    matches, and fills places that are left with the person's other statements.
    A `trial` is a read by staff, perhaps `as_agent`, and counts as no use. `filters` are `Filters`.
    """
    actor.require(Permission.READ)
    asker = keys.stand_in(actor, as_agent) if as_agent else actor
    subject, query = scopes.subject_for(asker, subject), query.strip()
    if "messages" in search and not (subject and query):
        raise Invalid("Searching messages needs a subject and a query.", field="search")
    # A model in this process starts at once, and the database is read meanwhile.
    embedding = _embed(query) if query and not embedder.provider() else None
    within = reach.of(asker, subject, scope_names, thread, reach.Filters(**filters))
    wanted = [name for name in POOLS if name in search and not within.is_off]

    scored, vector = {}, None
    if query:
        parsed = parse(query, filters.get("as_of") or timezone.now())
        searches = {name: scoring.Search(POOLS[name], within, parsed, limit) for name in wanted}
        # Another host is told no secret, and nothing at all when there is nothing to search.
        if not embedding and any(each.has_rows() for each in searches.values()):
            embedding = _embed(Minimiser().text(query))
        [vector] = embedding.result() if embedding else [None]
        scored = {name: each.finish(vector, threshold, generous) for name, each in searches.items()}

    reranks = bool(query) and reranker.is_on()
    depth = max(limit, reranker.DEPTH) if reranks else limit
    ranked: list[Result] = []
    passed_over: dict[uuid.UUID, str] = {}
    for name in wanted:
        order = scored[name].best() if scored else _most_important(within)
        if opens and name == "memories":
            lead = dict(within.run(statements.open_questions(within.variant), asking=opens))
            order = chain(lead.items(), (each for each in order if each[0] not in lead))
        found, passed = results.best(POOLS[name], within, order, depth, withhold)
        ranked, passed_over = ranked + found, passed_over | passed
    if len(wanted) > 1:
        ranked = results.merged(ranked)
    if scored:
        ranked = excerpts.cut(ranked if reranks else ranked[:limit], parsed, scored, token_budget)
    ranked = (results.reranked(query, ranked) if reranks else ranked)[:limit]

    if generous and "memories" in scored and len(ranked) < limit:
        ranked += _fillers(within, scored["memories"], ranked, limit, withhold)

    always = _core(within, withhold, corrected) if core else []
    note = context.withheld_note(_withheld(passed_over))
    if core and wanted and (not_kept or within.run(statements.AWAITS_CONSENT)):
        note += context.NOT_KEPT
    packed = packing.pack(
        within, always, ranked, query=query, note=note, budget=token_budget, limit=limit
    )
    passed_over |= dict.fromkeys(packed.too_big, BUDGET)
    if trial:
        log.record_trial(actor, within.subject_id, packed.shown)
    return Recalled(
        id=uuid.uuid4() if trial else log.record(actor, within.subject_id, packed.shown, not query),
        results=packed.results,
        shown=[found for found, _score in packed.shown],
        context=packed.block,
        tokens=packed.tokens,
        keywords_only=bool(embedding and wanted) and vector is None,
        passed_over=passed_over,
        reach=within,
        scored=scored,
    )


def _most_important(within: reach.Reach) -> results.Ranked:
    return iter(within.run(statements.most_important(within.variant)))


def _core(within: reach.Reach, withhold: Sequence[str], first: Sequence[uuid.UUID]) -> list[Result]:
    order = chain(((id, 1.0) for id in first), within.run(statements.core(within.variant)))
    return results.best(pools.MEMORIES, within, order, statements.MOST_IN_CORE, withhold)[0]


def _fillers(
    within: reach.Reach,
    scored: scoring.Scored,
    ranked: list[Result],
    limit: int,
    withhold: Sequence[str],
) -> list[Result]:
    """Return weak matches. What a turn needs often shares no word or meaning with it."""
    taken = {found.id for found, _score in ranked}
    near = [id for id in islice(scored.everything(), 3 * limit) if id not in taken]
    theirs = {id for (id,) in within.run(statements.PERSONAL_AMONG, ids=near)}
    order = ((id, 0.0) for id in near if id in theirs)
    return results.best(pools.MEMORIES, within, order, limit - len(ranked), withhold)[0]


def _embed(query: str) -> Future[list[embedder.Vector | None]]:
    return background.embed([query], seconds=EMBED_SECONDS, query=True)


def _withheld(passed_over: dict[uuid.UUID, str]) -> dict[str, int]:
    return dict(Counter(cause for cause in passed_over.values() if cause in results.WITHHOLD))
