"""What a search reads of a pool, as arrays. None of it is text, and none of it is kept."""

import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from memoryconsole.recall import columns, statements
from memoryconsole.recall.columns import NO_IDS
from memoryconsole.recall.pools import Pool
from memoryconsole.recall.reach import Reach
from memoryconsole.search import codes, embedder
from memoryconsole.search.rows import Array

# Signs are rough, so they put forward this many for each place, or this share of the scope.
SIGNS_PER_PLACE, SIGNS_SHARE = 6, 0.02


class Postings(NamedTuple):
    """Which rows hold the query's terms. All but `holders` have one entry for each such pair."""

    holder: Array
    term: Array
    frequency: Array
    length: Array
    # How many rows hold each term.
    holders: Array


class Vectors(NamedTuple):
    """One entry for each passage. Most rows have only one."""

    owner: Array
    passage: Array
    values: Array


class Reader:
    def __init__(self, pool: Pool, within: Reach) -> None:
        of = pool.tables
        self.of, self.within = of, within
        self._eligible = f"{of.rows} m WHERE {statements.eligible(of, within.variant)}"
        # Only the embedder's own: those of different models are never compared.
        self._vectors = f"{of.vectors} WHERE {of.within} AND model = %(model)s"
        # Eligible or not.
        counts = f"""SELECT count(*), (SELECT count(*) FROM {self._vectors})
            FROM {of.rows} WHERE {of.within} AND {of.indexed}"""
        [(self.size, self.passages)] = within.run(counts, model=embedder.name())

    def postings(self, terms: Sequence[str], most: int) -> Postings:
        """Return the terms' holders. A term with `most` or more is ignored, unless all have."""
        select = f"""SELECT found.*, number
            FROM unnest(%(terms)s::text[]) WITH ORDINALITY wanted (term, number),
            LATERAL (SELECT {self.of.item}, frequency, length FROM {self.of.terms}
                     WHERE {self.of.within} AND term = wanted.term LIMIT %(most)s) AS found"""
        found = self._columns(select, 4, terms=list(terms), most=most)
        holder, frequency, length, number = found or (NO_IDS, *np.zeros((3, 0), int))
        term = number - 1
        holders = np.bincount(term, minlength=len(terms))
        if (holders[term] < most).any():
            holders[holders == most] = 0
        kept = holders[term] > 0
        return Postings(holder[kept], term[kept], frequency[kept], length[kept], holders)

    def rows(self, ids: list[uuid.UUID] | None = None) -> list[Any] | None:
        """Return the ids, lengths and own columns of all eligible rows, or those around `ids`."""
        numbers, texts = ["id", "length", self.of.time, *self.of.numbers], self.of.texts
        # Against an array, PostgreSQL looks each one up, and never reads the whole scope.
        among = "true" if ids is None else f"id = ANY({self.of.around})"
        select = f"SELECT {', '.join([*numbers, *texts])} FROM {self._eligible} AND {among}"
        return self._columns(select, len(numbers), len(texts), ids=ids)

    def eligible(self) -> list[Any] | None:
        """Return the ids and times of all eligible rows."""
        return self._columns(f"SELECT id, {self.of.time} FROM {self._eligible}", 2)

    def any_eligible(self) -> bool:
        return bool(self.within.run(f"SELECT 1 FROM {self._eligible} LIMIT 1"))

    def vectors(self, ids: list[uuid.UUID] | None = None, most: int = 0) -> Vectors:
        """Return the vectors of these rows, or else of all, up to `most`."""
        item = self.of.item
        among = f"{item} = ANY(%(ids)s)" if ids else "true"
        select = f"""
            SELECT array_send(array_agg({item})), array_send(array_agg(passage)),
                   string_agg(code, '')
            FROM (SELECT {item}, passage, code FROM {self._vectors} AND {among}
                  LIMIT {most or "ALL"}) AS found"""
        [(owners, passages, joined)] = self.within.run(select, ids=ids, model=embedder.name())
        if owners is None:
            return Vectors(NO_IDS, np.zeros(0, int), np.zeros((0, 0), np.float32))
        found = columns.array(owners)
        return Vectors(found, columns.array(passages), codes.decode(joined, len(found)))

    def nearest(self, vector: Array, most: int) -> Array:
        """Return the nearest ids. Signs choose a few, and their vectors put those in order."""
        select = f"""SELECT few.id
            FROM (SELECT DISTINCT id FROM (SELECT {self.of.item} FROM {self._vectors}
                  ORDER BY signs <~> %(signs)s::varbit LIMIT %(few)s) AS passages (id)) AS few,
            LATERAL (SELECT min(vector <#> %(vector)s::halfvec) FROM {self.of.vectors}
                     WHERE {self.of.item} = few.id) AS exact (distance)
            ORDER BY distance LIMIT {most}"""
        few = max(most * SIGNS_PER_PLACE, int(self.passages * SIGNS_SHARE))
        given: dict[str, Any] = {"vector": _literal(vector), "signs": codes.signs(vector)}
        found = self._columns(select, 1, few=few, **given)
        return found[0] if found else NO_IDS

    def by_distance(self, vector: Array) -> Array:
        """Return the ids of all rows that have a vector, nearest first."""
        select = f"SELECT {self.of.item}, vector <#> %(vector)s::halfvec FROM {self._vectors}"
        found = self._columns(select, 2, vector=_literal(vector))
        if not found:
            return NO_IDS
        ids: Array = found[0][np.argsort(found[1])]
        return ids[np.sort(np.unique(columns.keys(ids), return_index=True)[1])]

    def _columns(self, select: str, numbers: int, texts: int = 0, **more: Any) -> list[Any] | None:
        """Return an array for each column, if there are rows. None may be null; texts come last."""
        names = [f"c{n}" for n in range(numbers + texts)]
        arrays = [f"array_agg({name})" for name in names]
        arrays[:numbers] = (f"array_send({each})" for each in arrays[:numbers])
        packed = f"SELECT {', '.join(arrays)} FROM ({select}) AS packed ({', '.join(names)})"
        [row] = self.within.run(packed, model=embedder.name(), **more)
        return [*map(columns.array, row[:numbers]), *row[numbers:]] if row[0] else None


def _literal(vector: Array) -> str:
    """Return the vector as SQL, for ordering only: scaled whole numbers are quicker to write."""
    return "[" + ",".join(map(str, np.rint(vector * 2000).astype(int).tolist())) + "]"
