"""BM25, and its fusion with vector similarity."""

import math
import uuid
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

K1 = 1.2
B = 0.75
KEYWORD_WEIGHT = 0.5


class Posting(NamedTuple):
    id: uuid.UUID
    term: str
    frequency: int
    length: int


def bm25(
    query: Collection[str], postings: Sequence[Posting], *, documents: int, mean_length: float
) -> dict[uuid.UUID, float]:
    """Score each document, where 1 is a typical one that holds every term of the query.

    Scaling by the best score instead would give full marks to one stray word in a small scope.
    """
    holders = Counter(posting.term for posting in postings)
    weight = {
        term: math.log(
            1 + (max(documents - holders[term], 0) + 0.5) / (max(holders[term], 1) + 0.5)
        )
        for term in query
    }
    ideal = sum(weight.values())
    scores: dict[uuid.UUID, float] = defaultdict(float)
    for each in postings:
        damping = K1 * (1 - B + B * each.length / (mean_length or 1))
        saturation = each.frequency * (K1 + 1) / (each.frequency + damping)
        scores[each.id] += weight[each.term] * saturation / ideal
    return scores


def fuse(
    keyword: Mapping[uuid.UUID, float], similarity: Mapping[uuid.UUID, float]
) -> dict[uuid.UUID, float]:
    """Scores from 0 to 1, best first. What has no vector is judged on its keywords alone."""
    scores = {}
    for id in keyword.keys() | similarity.keys():
        words = min(keyword.get(id, 0), 1)
        meaning = max(similarity.get(id, words), 0)
        scores[id] = KEYWORD_WEIGHT * words + (1 - KEYWORD_WEIGHT) * meaning
    return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))
