"""Finds the later statements on the same matter, so that an old one is never given alone."""

import uuid
from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from memoryconsole.gate.vocabulary import Trust
from memoryconsole.recall import pools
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
        # A person's scopes are one place, and each shared scope is another.
        places = {
            id.bytes: 0 if s else n for n, (id, (s, _)) in enumerate(within.addresses.items(), 1)
        }
        self._place = np.array([places[scope] for scope in rows["scope"].tolist()])
        self._near: dict[int, dict[int, float]] = {}
        ids: list[bytes] = rows["id"].tolist()
        by_id = {id.bytes: memory for id, memory in given.items()}
        # By row. One that has been looked for, and is not in use, is None.
        self._read: dict[int, FoundMemory | None] = {
            at: by_id[id] for at, id in enumerate(ids) if id in by_id
        }
        # Nearly all are in use, so it is quickest to choose first, and again if one was not.
        start = set(self._read)
        while True:
            chosen = self._follow(start)
            unread = {uuid.UUID(bytes=ids[at]): at for at in chosen.keys() - self._read.keys()}
            if not unread:
                break
            found = {each.id: each for each in pools.MEMORIES.load(within, list(unread))}
            self._read |= {at: found.get(id) for id, at in unread.items()}
        read = {at: memory for at, memory in self._read.items() if memory}
        for at, later in chosen.items():
            odds = self._near[at]
            self._later[read[at].id] = [Later(read[n], odds[n] >= matters.LIKELY) for n in later]

    def _follow(self, start: set[int]) -> dict[int, list[int]]:
        """Return the rows that go with each of these, newest first, and with those in turn."""
        chosen: dict[int, list[int]] = {}
        waiting, most = start, MOST
        while waiting:
            self._compare(list(waiting - self._near.keys()))
            for at in waiting:
                odds = self._near[at]
                usable = (row for row in odds if self._adds_to(at, row))
                likely = sorted((row for row in odds if odds[row] >= matters.LIKELY), reverse=True)
                newest = (row for row in likely if self._adds_to(at, row))
                chosen[at] = sorted({*islice(usable, most), *islice(newest, 1)}, reverse=True)
            # After the first round only likely changes are followed, or chains would wander off.
            waiting, most = {row for at in waiting for row in chosen[at]} - chosen.keys(), 0
        return chosen

    def _adds_to(self, earlier: int, later: int) -> bool:
        """Whether the later row is in use and is more than a repeat, as far as is known."""
        first, second = self._read.get(earlier), self._read.get(later)
        if first and second:
            return repeats([first.content, second.content])[1] is None
        return later not in self._read or bool(second)

    def _compare(self, earlier: list[int]) -> None:
        """Note the odds of the later rows on the same matter: the likeliest, then the newest."""
        if not earlier:
            return
        at, trust, keyed = np.array(earlier)[:, None], self._rows["trust"], self._rows["keyed"]
        odds = matters.odds(self._codes[earlier], self._codes)
        odds -= np.log(np.maximum((len(trust) - 1 - at) / FEW, 1))
        fits = (np.arange(len(trust)) > at) & (self._place == self._place[at])
        # What is less trusted is not the later word.
        fits &= trust >= np.minimum(trust[at], Trust.STATED)
        # Under two keys, the application has said that they are two matters.
        fits &= ~(keyed & keyed[at])
        for row, its, fitting in zip(earlier, odds, fits & (odds >= matters.POSSIBLE), strict=True):
            near = np.flatnonzero(fitting)
            # Twice as many as are needed, since some may prove to be out of use.
            best = near[np.argsort(-its[near])[: 2 * MOST]]
            newest = near[its[near] >= matters.LIKELY][-MOST:]
            self._near[row] = {n: float(its[n]) for n in (*best.tolist(), *newest.tolist())}

    def of(self, found: Found) -> list[Later]:
        return self._later.get(found.id, [])

    def last_word(self, found: Found) -> FoundMemory | None:
        """Return the newest statement that probably changes it, or changes one that does."""
        return max(self._all_after(found, only_changes=True), key=_when, default=None)

    def newest_first(self, results: Iterable[FOUND]) -> list[FOUND | FoundMemory]:
        """Return the results in their order, each after the later statements that go with it."""
        ordered: dict[uuid.UUID, FOUND | FoundMemory] = {}
        for result in results:
            later = sorted(self._all_after(result), key=_when, reverse=True)
            ordered |= {each.id: each for each in later}
            ordered[result.id] = result
        return list(ordered.values())

    def _all_after(self, found: Found, *, only_changes: bool = False) -> list[FoundMemory]:
        reached: dict[uuid.UUID, FoundMemory] = {}
        waiting = list(self.of(found))
        while waiting:
            memory, changes = waiting.pop()
            if memory.id not in reached and (changes or not only_changes):
                reached[memory.id] = memory
                waiting += self.of(memory)
        return list(reached.values())


def _when(memory: FoundMemory) -> tuple[datetime, datetime]:
    return memory.confirmed_at, memory.created_at
