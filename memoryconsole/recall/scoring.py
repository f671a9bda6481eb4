"""Scores one pool for one query. Ordinarily every row is scored; in a large scope, a shortlist."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from memoryconsole.recall import columns
from memoryconsole.recall.columns import NO_IDS
from memoryconsole.recall.pools import Pool
from memoryconsole.recall.reach import Reach
from memoryconsole.recall.reader import Postings, Reader, Vectors
from memoryconsole.search import crowding, ranker
from memoryconsole.search.embedder import Vector
from memoryconsole.search.query import Query
from memoryconsole.search.rows import Array, Statistics

# A scope of up to this many rows, and this many passages, is scored whole.
WHOLE, WHOLE_PASSAGES = 2000, 10_000
# In a larger one, a word that this share of the rows hold is ignored.
TOO_COMMON = 0.1
# How many of the best, beyond the limit, are compared with each other.
COMPARED = 50
# And how many may yet become results, if better ones are passed over.
CONSIDERED = 200
# For a shortlist, each measure puts this many forward for every ten results wanted.
DEPTH = 50
# How many vectors give the mean of a scope that is too large to read whole.
SAMPLE = 200


@dataclass(frozen=True)
class Standing:
    """Where one row came, and why."""

    score: float
    parts: dict[str, float]
    relevant: bool


@dataclass(frozen=True)
class Scored:
    ids: Array
    ranking: ranker.Ranking
    # The rows that passed the threshold, best first.
    order: Array
    # For each vector that was compared: its row's id, its passage's number and its cosine.
    compared: tuple[Array, Array, Array]

    def cosines(self, id: uuid.UUID) -> Array:
        """Return the cosines of a row's passages, in their order."""
        owner, passage, cosine = self.compared
        own = owner == np.void(id.bytes)
        ordered: Array = cosine[own][np.argsort(passage[own])]
        return ordered

    def best(self) -> Iterator[tuple[uuid.UUID, float]]:
        for at in self.order:
            yield uuid.UUID(bytes=self.ids[at].tobytes()), float(self.ranking.total[at])

    def everything(self) -> Iterator[uuid.UUID]:
        """Yield every id, best first, relevant or not."""
        for at in np.argsort(-self.ranking.total):
            yield uuid.UUID(bytes=self.ids[at].tobytes())

    def standing(self, id: uuid.UUID) -> Standing | None:
        for at in np.flatnonzero(self.ids == np.void(id.bytes)):
            parts = {name: float(part[at]) for name, part in self.ranking.parts.items()}
            return Standing(float(self.ranking.total[at]), parts, bool(self.ranking.relevant[at]))
        return None


_NONE = np.zeros(0, int)
NOTHING = Scored(NO_IDS, ranker.Ranking(_NONE, {}, _NONE), _NONE, (NO_IDS, _NONE, _NONE))


class Search:
    """A search of one pool. What needs no vector is read at once, while the query is embedded."""

    def __init__(self, pool: Pool, within: Reach, query: Query, limit: int) -> None:
        self.pool, self.query, self.limit = pool, query, limit
        self.reader = Reader(pool, within)
        self.size, self.ids = self.reader.size, NO_IDS
        self.shortlist: Shortlist | None = None
        if self.size > WHOLE or self.reader.passages > WHOLE_PASSAGES:
            most = int(max(self.size, WHOLE) * TOO_COMMON)
            self.postings = self.reader.postings(query.terms, most)
            self.shortlist = Shortlist(self.reader, query, self.postings, limit)
        elif self.size:
            self.postings = self.reader.postings(query.terms, WHOLE + 1)
            self._take(self.reader.rows())

    def has_rows(self) -> bool:
        return self.reader.any_eligible() if self.shortlist else len(self.ids) > 0

    def finish(self, vector: Vector | None, threshold: float, generous: bool) -> Scored:
        asked = None if vector is None else np.array(vector, np.float32)
        if self.shortlist:
            if asked is None or self.shortlist.mean is None:
                # With nothing but words to go by, the common ones count too.
                self.postings = self.reader.postings(self.query.terms, self.size + 1)
                self.shortlist = Shortlist(self.reader, self.query, self.postings, self.limit)
            self._take(self.shortlist.rows(asked))
        if not len(self.ids):
            return NOTHING
        owners, passages, vectors = self.vectors
        compares = asked is not None and len(vectors) > 0
        cosines = vectors @ asked if compares else np.zeros(len(vectors))
        # A row means what its closest passage does. This is that vector's line, or -1 for none.
        line, closest_first = np.full(len(self.ids), -1), np.argsort(-cosines)
        having, first = np.unique(self.row_of[closest_first], return_index=True)
        line[having] = closest_first[first]
        statistics = Statistics(
            documents=self.size if self.shortlist else len(self.ids),
            mean_length=self.mean_length,
            holders=self.holders,
            query_to_mean=float(asked @ self.mean) if compares else 0,
            mean_to_mean=float(self.mean @ self.mean),
        )
        rows = self.rows(
            cosine=np.append(cosines, np.nan)[line if compares else np.full_like(line, -1)],
            to_mean=np.append(self.to_mean, np.nan)[line],
        )
        ranking = ranker.rank(self.query, rows, statistics, threshold=threshold, generous=generous)
        return Scored(self.ids, *self._diversify(ranking, line), (owners, passages, cosines))

    def _take(self, fetched: list[Any] | None) -> None:
        """Gather all that can be had of these rows without the query's vector."""
        if fetched is None:
            return
        self.ids, length, at, *own = fetched
        among, postings = columns.Lookup(self.ids), self.postings
        frequency = np.zeros((len(self.query.terms), len(self.ids)), np.float32)
        there, row = among(postings.holder)
        frequency[postings.term[there], row] = postings.frequency[there]
        self.mean_length = float(length.mean())
        self.holders = postings.holders if self.shortlist else np.count_nonzero(frequency, axis=1)

        chosen = columns.uuids(self.ids) if self.shortlist else None
        vectors = self.reader.vectors(chosen)
        there, self.row_of = among(vectors.owner)
        self.vectors = vectors if there.all() else Vectors(*(each[there] for each in vectors))
        values = self.vectors.values
        self.mean: Array = np.full(len(values), 1 / max(len(values), 1), np.float32) @ values
        if self.shortlist and self.shortlist.mean is not None:
            self.mean = self.shortlist.mean
        self.to_mean = values @ self.mean if len(values) else np.zeros(0)
        self.rows = partial(self.pool.rows, *own, length=length, at=at, frequency=frequency)

    def _diversify(self, ranking: ranker.Ranking, line: Array) -> tuple[ranker.Ranking, Array]:
        """Take a share off each of the best that means much the same as a better one."""
        order = ranking.best(self.limit + CONSIDERED)
        top, rest = np.split(order, [self.limit + COMPARED])
        # Two long texts that share one sentence may differ in all the rest.
        embedded = top[np.bincount(self.row_of, minlength=len(line))[top] == 1]
        if len(embedded) < 2:
            return ranking, order
        total = ranking.total.copy()
        total[embedded] *= 1 - crowding.share_lost(self.vectors.values[line[embedded]])
        # What was not compared stays behind what was, and so may score no more.
        total[rest] = total[rest].clip(max=total[top].min())
        order = np.concatenate([top[np.argsort(-total[top], kind="stable")], rest])
        parts = ranking.parts | {"crowding": total - ranking.total}
        return ranker.Ranking(total, parts, ranking.relevant), order


class Shortlist:
    """Chooses which rows of a large scope to score: the best by keywords and by meaning."""

    def __init__(self, reader: Reader, query: Query, postings: Postings, limit: int) -> None:
        self.reader, self.query = reader, query
        self.depth = DEPTH * -(-limit // 10)
        self.by_words = _by_words(postings, reader.size)
        sample = reader.vectors(most=SAMPLE).values
        self.mean: Array | None = sample.mean(axis=0) if len(sample) else None

    def rows(self, vector: Array | None) -> list[Any] | None:
        """Return the shortlisted rows. Those that are not eligible take up no places."""
        centred = None
        if vector is not None and self.mean is not None:
            centred = vector - ranker.MOST_CENTRED * self.mean
        if not self.query.periods and not self.reader.within.is_narrowed:
            # Nearly all rows are eligible as a rule, so it is quicker to check the best afterwards.
            by_words = self.by_words[: self.depth]
            by_meaning = by_words if centred is None else self.reader.nearest(centred, self.depth)
            if rows := self.reader.rows(columns.uuids(np.concatenate([by_words, by_meaning]))):
                among = columns.Lookup(rows[0])
                if all(2 * among(ids)[0].sum() >= len(ids) for ids in (by_words, by_meaning)):
                    return rows
        return self.reader.rows(self._best_eligible(centred))

    def _best_eligible(self, vector: Array | None) -> list[uuid.UUID]:
        """Return the best eligible ids, and the best from the query's dates. Reads all twice."""
        if not (eligible := self.reader.eligible()):
            return []
        ids, at = eligible
        orders = [self.by_words, *([] if vector is None else [self.reader.by_distance(vector)])]
        dated = ids[ranker.closeness(self.query, at) > 0.3] if self.query.periods else ids[:0]
        best = []
        for group in (each for each in (ids, dated) if len(each)):
            among = columns.Lookup(group)
            best += [order[among(order)[0]][: self.depth] for order in orders]
            best += [group] if len(group) <= self.depth else []
        return columns.uuids(np.concatenate(best))


def _by_words(postings: Postings, size: int) -> Array:
    """Return every holder of a term, best first by a plain BM25."""
    if not len(postings.holder):
        return postings.holder
    rarity = np.log(size / postings.holders.clip(1))[postings.term]
    damping = ranker.K1 * (
        1 - ranker.B + ranker.B * postings.length / (postings.length.mean() or 1)
    )
    _, first, row = np.unique(columns.keys(postings.holder), return_index=True, return_inverse=True)
    points = np.bincount(row, rarity * postings.frequency / (postings.frequency + damping))
    ordered: Array = postings.holder[first[np.argsort(-points)]]
    return ordered
