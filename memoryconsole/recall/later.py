"""Finds the later statements on the same matter, so that an old one is never given alone."""

import math
import uuid
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple, TypeVar

import numpy as np

from memoryconsole.gate.vocabulary import Trust
from memoryconsole.recall import columns, pools
from memoryconsole.recall.found import Found, FoundMemory
from memoryconsole.recall.reach import Reach
from memoryconsole.search.repeats import repeats
from memoryconsole.text import matters

FOUND = TypeVar("FOUND", bound=Found)

# How many of each scope's latest memories are looked through.
AMONG = 2000
# How many of the likeliest go with a statement. The newest likely change goes too.
MOST = 2
# Among more later statements than this, the bar rises: one of them comes near by chance.
FEW = 10

_ROW = """uuid_send(id) || uuid_send(scope_id) || timestamptz_send(confirmed_at)
          || timestamptz_send(created_at) || int2send(trust) || boolsend(key <> '') || matter"""
ROW = np.dtype(
    [
        *[("id", "V16"), ("scope", "V16"), ("said", ">i8"), ("made", ">i8"), ("trust", ">i2")],
        ("keyed", "?"),
        ("code", "i1", matters.SIZE),
    ]
)
# It reads no text, and leaves it to `load` to check the few that are chosen.
ROWS = f"""
    SELECT string_agg({_ROW}, '') FROM (
        SELECT * FROM memories_memory WHERE id = ANY(%(ids)s)
        UNION ALL
        SELECT latest.* FROM unnest(%(scopes)s::uuid[]) AS wanted (id), LATERAL (
            SELECT * FROM memories_memory WHERE scope_id = wanted.id
            AND (state = 'active' OR %(as_of)s::timestamptz IS NOT NULL)
            AND confirmed_at >= %(oldest)s AND id <> ALL(%(ids)s)
            ORDER BY created_at DESC LIMIT {AMONG}) AS latest
    ) AS compared"""


class Later(NamedTuple):
    memory: FoundMemory
    # Whether it probably changes the earlier one, and is not just on the same matter.
    changes: bool


class Sequels:
    """The later statements that go with some results, and those that go with them in turn."""

    def __init__(self, within: Reach, results: Iterable[Found]) -> None:
        self._later: dict[uuid.UUID, list[Later]] = {}
        given = {each.id: each for each in results if isinstance(each, FoundMemory)}
        if not given:
            return
        oldest = min(each.confirmed_at for each in given.values())
        [(packed,)] = within.run(ROWS, ids=list(given), oldest=oldest)
        rows = np.frombuffer(packed or b"", ROW)
        self._rows = rows = rows[np.lexsort((rows["made"], rows["said"]))]
        self._codes = matters.decode(rows["code"])
        theirs = [id.bytes for id, (subject, _name) in within.addresses.items() if subject]
        self._personal = np.isin(rows["scope"], np.array(theirs, "V16"))
        self._within, self._known = within, given
        ids = np.array([id.bytes for id in given], "V16")
        waiting = set(np.flatnonzero(np.isin(rows["id"], ids)).tolist())
        # After the first round only likely changes are followed, or chains would wander off.
        most = MOST
        while waiting := self._follow(waiting, most):
            most = 0

    def _follow(self, earlier: set[int], most: int) -> set[int]:
        """Note what goes with these rows, and return the rows that are new among that."""
        near = {at: self._near(at) for at in earlier}
        wanted = {self._id(row) for odds in near.values() for row in odds} - self._known.keys()
        if wanted:
            self._known |= {m.id: m for m in pools.MEMORIES.load(self._within, list(wanted))}
        reached = set()
        for at, odds in near.items():
            usable = [row for row in odds if self._adds_to(at, row)]
            likely = [row for row in usable if odds[row] >= matters.LIKELY]
            chosen = sorted({*usable[:most], *sorted(likely)[-1:]}, reverse=True)
            self._later[self._id(at)] = [
                Later(self._known[self._id(row)], row in likely) for row in chosen
            ]
            reached.update(chosen)
        return {row for row in reached if self._id(row) not in self._later}

    def _adds_to(self, earlier: int, later: int) -> bool:
        """Whether the later row is in use, and is more than a repeat."""
        both = [self._known.get(self._id(each)) for each in (earlier, later)]
        return repeats([each.content for each in both if each])[1:] == [None]

    def _near(self, at: int) -> dict[int, float]:
        """Return the odds of the later rows on the same matter: the likeliest, then the newest."""
        row, after = self._rows[at], self._rows[at + 1 :]
        odds = matters.odds(self._codes[at], self._codes[at + 1 :])
        odds -= math.log(max(len(after) / FEW, 1))
        fits = self._personal[at + 1 :] if self._personal[at] else after["scope"] == row["scope"]
        # What is less trusted is not the later word.
        fits = fits & (after["trust"] >= min(row["trust"], Trust.STATED))
        # Under two keys, the application has said that they are two matters.
        fits &= ~(after["keyed"] & row["keyed"])
        near = np.flatnonzero(fits & (odds >= matters.POSSIBLE))
        # Twice as many as are needed, since some may prove to be out of use.
        best = near[np.argsort(-odds[near])[: 2 * MOST]]
        newest = near[odds[near] >= matters.LIKELY][-MOST:]
        return {at + 1 + int(each): float(odds[each]) for each in (*best, *newest)}

    def _id(self, at: int) -> uuid.UUID:
        return columns.uuids(self._rows["id"][at : at + 1])[0]

    def of(self, found: Found) -> list[Later]:
        return self._later.get(found.id, [])

    def newest_first(self, results: Iterable[FOUND]) -> list[FOUND | FoundMemory]:
        """Return the results in their order, each after the later statements that go with it."""
        ordered: dict[uuid.UUID, FOUND | FoundMemory] = {}
        for result in results:
            later = sorted(self._all_after(result), key=_when, reverse=True)
            ordered |= {each.id: each for each in later}
            ordered[result.id] = result
        return list(ordered.values())

    def _all_after(self, found: Found) -> Iterator[FoundMemory]:
        for each in self.of(found):
            yield each.memory
            yield from self._all_after(each.memory)


def _when(memory: FoundMemory) -> tuple[datetime, datetime]:
    return memory.confirmed_at, memory.created_at
