"""Finds and scores the memories of some scopes. The filter always comes before the ranking."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Avg, Case, Count, QuerySet, When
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


def by_query(pool: Pool, query: str, vector: Vector | None, *, depth: int) -> Scores:
    keyword = _by_keyword(pool, query)
    best = sorted(keyword, key=lambda id: -keyword[id])[:depth]
    similarity = _by_meaning(pool, vector, also=best, depth=depth) if vector else {}
    candidates = {id: keyword[id] for id in {*best, *similarity} if id in keyword}
    return ranking.fuse(candidates, similarity)


def _by_keyword(pool: Pool, query: str) -> Scores:
    wanted = list(terms(query))
    memories = pool.memories
    rows = Term.objects.filter(scope__in=pool.scope_ids, term__in=wanted, memory__in=memories)
    postings = [
        ranking.Posting(*row)
        for row in rows.values_list("memory", "term", "frequency", "memory__length")
    ]
    if not postings:
        return {}
    totals = memories.aggregate(documents=Count("*"), mean_length=Avg("length", default=1.0))
    return ranking.bm25(wanted, postings, **totals)


def _by_meaning(pool: Pool, vector: Vector, *, also: Sequence[uuid.UUID], depth: int) -> Scores:
    """The nearest vectors, and those of the keyword matches however far off they are."""
    # The vectors have length 1, so the inner product is the cosine. pgvector negates it.
    rows = (
        Embedding.objects.filter(scope__in=pool.scope_ids, model=embedder.MODEL)
        .annotate(distance=MaxInnerProduct("vector", HalfVector(vector)))
        .values_list("memory", "distance")
    )
    nearest = rows.filter(memory__in=pool.memories).order_by("distance")[:depth]
    scores = {id: -distance for id, distance in nearest}
    missing = [id for id in also if id not in scores]
    if missing:
        scores |= {id: -distance for id, distance in rows.filter(memory__in=missing)}
    return scores


def profile(pool: Pool, *, depth: int) -> Scores:
    """What is worth having in every conversation: trusted preferences and facts, by importance."""
    memories = pool.memories.filter(kind__in=[Kind.PREFERENCE, Kind.FACT], trust__gte=Trust.STATED)
    preferences_first = Case(When(kind=Kind.PREFERENCE, then=0), default=1)
    ordered = memories.order_by("-importance", "-trust", preferences_first, "-confirmed_at", "id")
    return dict(ordered.values_list("id", "importance")[:depth])
