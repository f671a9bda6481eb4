"""Finds the memories nearest in meaning among any that a queryset picks. Recall has its own way."""

import uuid
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from pgvector import HalfVector
from pgvector.django import HammingDistance, MaxInnerProduct

from memoryconsole.memories.models import Embedding, Memory
from memoryconsole.search import codes

# Of more vectors than this, their signs choose those that are compared.
COMPARED = 2000
CHECKED_AT_ONCE = 200


def among(
    memories: QuerySet[Memory], scopes: Sequence[uuid.UUID], vector: Any, *, model: str, most: int
) -> dict[uuid.UUID, float]:
    """Return the ids and cosines of the nearest, in order. All must lie in these scopes."""
    vector = vector if isinstance(vector, HalfVector) else HalfVector(vector)
    vectors = Embedding.objects.filter(model=model)
    rough = HammingDistance("signs", codes.signs(vector.to_numpy()))
    few = vectors.filter(scope__in=scopes).order_by(rough).values("memory")[:COMPARED]
    # pgvector negates the inner product, which here is the cosine.
    exact = vectors.filter(memory__in=few).annotate(far=MaxInnerProduct("vector", vector))
    cosines: dict[uuid.UUID, float] = {}
    for id, far in exact.order_by("far").values_list("memory", "far"):
        cosines.setdefault(id, -far)
    ids, found = list(cosines), set[uuid.UUID]()
    while ids and len(found) < most:
        first, ids = ids[:CHECKED_AT_ONCE], ids[CHECKED_AT_ONCE:]
        found.update(memories.filter(id__in=first).values_list("id", flat=True))
    return dict([each for each in cosines.items() if each[0] in found][:most])
