"""From scored ids to results: reads the best, and leaves out what should not take a place."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import islice, takewhile
from typing import Any

import numpy as np

from memoryconsole.gate.vocabulary import Kind, Trust
from memoryconsole.memories.models import Source
from memoryconsole.recall.found import Found, FoundMemory, FoundMessage, Result
from memoryconsole.recall.pools import Pool
from memoryconsole.recall.reach import Reach
from memoryconsole.search import reranker
from memoryconsole.search.repeats import repeats

Ranked = Iterator[tuple[uuid.UUID, float]]

# If some of the best are left out, this many more are read at a time, and at most this often.
MORE, ROUNDS = 40, 5
REPEAT = "repeat"
# A message has more parts to earn points by. Beside memories, it keeps this share of them.
MESSAGE_SHARE = 0.6


def _is_unsourced(memory: FoundMemory) -> bool:
    """Whether it has no reference, quote, thread or input by which to check it."""
    bare = Source.objects.filter(id=memory.source_id, quote="", thread=None, lineage=None)
    return not memory.source_ref and bare.exclude(trust=Trust.OWN).exists()


WITHHOLD: dict[str, Callable[[FoundMemory], bool]] = {
    "conflicted": lambda memory: bool(memory.rival_ids),
    "unsourced": _is_unsourced,
}


def best(
    pool: Pool, within: Reach, ranked: Ranked, limit: int, withhold: Sequence[str]
) -> tuple[list[Result], dict[uuid.UUID, str]]:
    """Return up to `limit` results, and what was passed over, with `REPEAT` or its cause."""
    read: dict[uuid.UUID, Result] = {}
    causes: dict[uuid.UUID, str] = {}
    for count in (limit, *[MORE] * ROUNDS):
        if len(read) - len(causes) >= limit or not (scores := dict(islice(ranked, count))):
            break
        for found, score in _read(pool, within, scores):
            read.setdefault(found.id, (found, score))
            asked = withhold if isinstance(found, FoundMemory) else ()
            if cause := next((each for each in asked if WITHHOLD[each](found)), None):
                causes[found.id] = cause
        left = [found for found, _score in read.values() if found.id not in causes]
        earlier = repeats([_repeat_key(found) for found in left])
        causes |= {f.id: REPEAT for f, at in zip(left, earlier, strict=True) if at is not None}

    kept: list[Result] = []
    passed = {}
    for id in takewhile(lambda _id: len(kept) < limit, read):
        if id in causes:
            passed[id] = causes[id]
        else:
            kept.append(read[id])
    return kept, passed


def merged(ranked: list[Result]) -> list[Result]:
    """Return memories and messages in one order."""
    levelled = [
        (found, 1 - (1 - score) ** MESSAGE_SHARE if isinstance(found, FoundMessage) else score)
        for found, score in ranked
    ]
    return sorted(levelled, key=lambda result: -result[1])


def reranked(query: str, ranked: list[Result]) -> list[Result]:
    """Reorder by the reranker. A disputed memory keeps its score, so it stays behind its rival."""
    totals = np.array([score for _found, score in ranked])
    scores = reranker.rerank(query, [found.content for found, _score in ranked], totals).tolist()
    again = [
        (found, old if isinstance(found, FoundMemory) and found.rival_ids else new)
        for (found, old), new in zip(ranked, scores, strict=True)
    ]
    return sorted(again, key=lambda result: -result[1])


def _repeat_key(found: Found) -> str:
    """Return the text in which to look for repeats, with whatever sets equal words apart."""
    if isinstance(found, FoundMessage):
        return f"{found.thread} {found.role} {found.name} {found.at.toordinal()} {found.content}"
    day = found.observed_at.toordinal() if found.kind == Kind.EPISODE else ""
    apart = found.id.hex if found.rival_ids or found.consequential or found.path else ""
    return f"{found.key} {day} {apart} {found.content}"


def _weight(memory: FoundMemory) -> tuple[int, datetime]:
    return memory.trust, memory.confirmed_at


def _read(pool: Pool, within: Reach, scores: dict[uuid.UUID, float]) -> Iterator[tuple[Any, float]]:
    """Yield each result, after any memory that disputes it and is more trusted, or else newer."""
    found: dict[uuid.UUID, Any] = {each.id: each for each in pool.load(within, list(scores))}
    rivals = {id: each.rival_ids for id, each in found.items() if isinstance(each, FoundMemory)}
    if missing := {id for ids in rivals.values() for id in ids} - found.keys():
        found |= {each.id: each for each in pool.load(within, list(missing))}

    for id in (id for id in scores if id in found):
        others = [found[other] for other in rivals.get(id, ()) if other in found]
        above = [other for other in others if _weight(other) > _weight(found[id])]
        for each in (*sorted(above, key=_weight, reverse=True), found[id]):
            yield each, scores[id]
