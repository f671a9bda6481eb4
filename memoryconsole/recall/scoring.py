"""Finds and scores the memories of some scopes. The filter always comes before the ranking."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Avg, Case, Count, Q, QuerySet, When
from pgvector import HalfVector
from pgvector.django import MaxInnerProduct

from memoryconsole.gate.vocabulary import Kind, Trust
from memoryconsole.memories.models import Embedding, Memory, Term
from memoryconsole.search import embedder, ranking
from memoryconsole.search.embedder import Vector
from memoryconsole.search.terms import terms

Scores = dict[uuid.UUID, float]


@dataclass(frozen=True)
class Pool:
    """What one recall may choose from."""

    scope_ids: list[uuid.UUID]
    memories: QuerySet[Memory]

    def left_out(self) -> list[uuid.UUID]:
        """The others in those scopes, which are usually few.

        Excluding these keeps each scan to one table. A join turns quadratic whenever PostgreSQL's
        statistics lag behind a burst of writes.
        """
        in_scope = Memory.objects.filter(scope__in=self.scope_ids).values_list("id", flat=True)
        return list(in_scope.difference(self.memories.values_list("id", flat=True)))


def by_query(pool: Pool, query: str, vector: Vector | None, *, depth: int) -> Scores:
    eligible = Q(scope__in=pool.scope_ids) & ~Q(memory__in=pool.left_out())
    keyword = _by_keyword(pool, eligible, query)
    best = sorted(keyword, key=lambda id: -keyword[id])[:depth]
    similarity = _by_meaning(eligible, vector, also=best, depth=depth) if vector else {}
    candidates = {id: keyword[id] for id in {*best, *similarity} if id in keyword}
    return ranking.fuse(candidates, similarity)


def _by_keyword(pool: Pool, eligible: Q, query: str) -> Scores:
    wanted = list(terms(query))
    rows = Term.objects.filter(eligible, term__in=wanted)
    postings = [
        ranking.Posting(*row) for row in rows.values_list("memory", "term", "frequency", "length")
    ]
    if not postings:
        return {}
    totals = pool.memories.aggregate(documents=Count("*"), mean_length=Avg("length", default=1.0))
    return ranking.bm25(wanted, postings, **totals)


def _by_meaning(eligible: Q, vector: Vector, *, also: Sequence[uuid.UUID], depth: int) -> Scores:
    """The nearest vectors, and those of the keyword matches however far off they are."""
    # The vectors have length 1, so the inner product is the cosine. pgvector negates it.
    rows = (
        Embedding.objects.filter(eligible, model=embedder.MODEL)
        .annotate(distance=MaxInnerProduct("vector", HalfVector(vector)))
        .values_list("memory", "distance")
    )
    scores = {id: -distance for id, distance in rows.order_by("distance")[:depth]}
    if missing := [id for id in also if id not in scores]:
        scores |= {id: -distance for id, distance in rows.filter(memory__in=missing)}
    return scores


def profile(pool: Pool, *, depth: int) -> Scores:
    """What is worth having in every conversation: trusted preferences and facts, by importance."""
    memories = pool.memories.filter(kind__in=[Kind.PREFERENCE, Kind.FACT], trust__gte=Trust.STATED)
    preferences_first = Case(When(kind=Kind.PREFERENCE, then=0), default=1)
    ordered = memories.order_by("-importance", "-trust", preferences_first, "-confirmed_at", "id")
    return dict(ordered.values_list("id", "importance")[:depth])
