"""Searches a person's memories as they would: by words in any form, and then by meaning.

Unlike recall, it also finds what is paused, held or past, and counts as no use.
"""

import uuid
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from memoryconsole.lib.counting import LIMIT
from memoryconsole.memories import nearest, queries
from memoryconsole.memories.models import Memory, Term
from memoryconsole.search import embedder
from memoryconsole.search.terms import terms
from memoryconsole.tenants import scopes
from memoryconsole.tenants.models import Subject

NEAREST = 5
# The cosine that a memory needs when the words found nothing, and when they found something.
# One word against a sentence scores low, so the first lets in some that are beside the point.
LOOSE, CLOSE = 0.15, 0.4


class Hits(NamedTuple):
    worded: list[uuid.UUID]
    # Those without the words, closest first.
    near: list[uuid.UUID]


def look_up(memories: QuerySet[Memory], person: Subject, words: str) -> Hits:
    within, stems = scopes.ids_of(subject=person), list(terms(words))
    indexed = Term.objects.filter(scope__in=within, term__in=stems).values("memory")
    stemmed = indexed.annotate(count=Count("term", distinct=True)).filter(count=len(stems))
    having = Q(id__in=queries.having_words(memories, words).values("id"))
    found = memories.filter(having | Q(id__in=stemmed.values("memory")))
    worded = list(found.values_list("id", flat=True)[: LIMIT + 1])
    [vector] = embedder.embed_within([words], seconds=1, query=True)
    if vector is None:
        return Hits(worded, [])
    others = memories.exclude(id__in=worded).order_by()
    near = nearest.among(others, within, vector, model=embedder.name(), most=NEAREST)
    least = CLOSE if worded else LOOSE
    return Hits(worded, [id for id, cosine in near.items() if cosine >= least])
