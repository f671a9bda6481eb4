"""What a search reads of a pool, as arrays. None of it is text, and none of it is kept."""

import uuid
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from memoryconsole.recall import columns, statements
from memoryconsole.recall.columns import NO_IDS
from memoryconsole.recall.pools import Pool
from memoryconsole.recall.reach import Reach
from memoryconsole.search import codes, embedder
from memoryconsole.search.rows import Array

# How many vectors give the mean of a scope that is too large to read whole.
SAMPLE = 200
# Signs are rough, so they put forward this many for each place, or this share of the scope.
SIGNS_PER_PLACE, SIGNS_SHARE = 6, 0.02

Which = Literal["all", "chosen", "sample"]


class Postings(NamedTuple):
    """Which rows hold the query's terms. All but `holders` have one entry for each such pair."""

    holder: Array
    term: Array
    frequency: Array
    length: Array
    # How many rows hold each term.
    holders: Array


class Reader:
    def __init__(self, pool: Pool, within: Reach) -> None:
        self.pool, self.within = pool, within
        self.tables, self.variant = pool.tables, within.variant
        # Eligible or not.
        self.size: int = within.run(statements.size(self.tables))[0][0]

    def postings(self, terms: Sequence[str], most: int) -> Postings:
        """A term with `most` holders or more is ignored, unless every term has."""
        found = self._columns(statements.postings(self.tables), terms=list(terms), most=most)
        holder, frequency, length, number = found or (NO_IDS, *np.zeros((3, 0), int))
        term = number - 1
        holders = np.bincount(term, minlength=len(terms))
        if (holders[term] < most).any():
            holders[holders == most] = 0
        kept = holders[term] > 0
        return Postings(holder[kept], term[kept], frequency[kept], length[kept], holders)

    def rows(self, ids: list[uuid.UUID] | None = None) -> list[Any] | None:
        """The ids, lengths and the pool's own columns of all that are eligible, or around these."""
        return self._columns(
            statements.rows(self.tables, self.variant, chosen=ids is not None), ids=ids
        )

    def eligible(self) -> list[Any] | None:
        """Just their ids and times."""
        return self._columns(statements.times(self.tables, self.variant))

    def any_eligible(self) -> bool:
        return bool(self.within.run(statements.any_row(self.tables, self.variant)))

    def vectors(self, which: Which, ids: list[uuid.UUID] | None = None) -> tuple[Array, Array]:
        """Whose they are, and the vectors."""
        most = SAMPLE if which == "sample" else None
        statement = statements.codes(self.tables, chosen=which == "chosen", most=most)
        [(owners, joined)] = self.within.run(statement, ids=ids, model=embedder.name())
        if owners is None:
            return NO_IDS, np.zeros((0, 0), np.float32)
        found = columns.array(owners)
        return found, codes.decode(joined, len(found))

    def nearest(self, vector: Array, most: int) -> Array:
        """Their signs choose a few, and their vectors then put those in order."""
        few = max(most * SIGNS_PER_PLACE, int(self.size * SIGNS_SHARE))
        given = {"vector": _literal(vector), "signs": codes.signs(vector), "few": few}
        found = self._columns(statements.nearest(self.tables, most), **given)
        return found[0] if found else NO_IDS

    def by_distance(self, vector: Array) -> Array:
        """The ids of all that have a vector, nearest first."""
        found = self._columns(statements.distances(self.tables), vector=_literal(vector))
        return found[0][np.argsort(found[1])] if found else NO_IDS

    def _columns(self, statement: str, **more: Any) -> list[Any] | None:
        return columns.unpacked(self.within.run(statement, model=embedder.name(), **more))


def _literal(vector: Array) -> str:
    """For ordering alone, so it may be scaled. Whole numbers are much quicker to write out."""
    return "[" + ",".join(map(str, np.rint(vector * 2000).astype(int).tolist())) + "]"
