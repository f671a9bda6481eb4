"""Finds the memories that are about the same thing as another: by their key, or their words."""

import uuid
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from memoryconsole.gate.vocabulary import DERIVED, Kind
from memoryconsole.lib import sql
from memoryconsole.lib.sql import Condition
from memoryconsole.memories import index, visibility
from memoryconsole.memories.models import Memory
from memoryconsole.text import dates
from memoryconsole.text.changes import Reader
from memoryconsole.text.values import Relation

# The latest memories in the same slots that a write is compared with. A pass sees to the rest.
COMPARED = 20


_CURRENT = Condition(visibility.CURRENT, visibility.UNEXPIRED).on("m")
_PAST = "m.state = 'superseded' AND NOT m.merged AND m.valid_until IS NOT NULL"
# Each key and slot, with its holders. One more than is compared, since one may be itself.
_HOLDERS = f"""
    SELECT 'key ' || key, id FROM memories_memory m
    WHERE scope_id = %(scope)s AND key <> '' AND key = ANY(%(keys)s) AND {{which}}
    UNION ALL
    SELECT slot, latest.id FROM unnest(%(slots)s::text[]) AS slot, LATERAL (
        SELECT m.id FROM memories_term t JOIN memories_memory m ON m.id = t.memory_id
        WHERE t.scope_id = %(scope)s AND t.term = slot AND {{which}}
        ORDER BY m.confirmed_at DESC LIMIT {COMPARED + 1}) AS latest"""


class Rivals(NamedTuple):
    keyed: list[Memory]
    # By their words: those that it plainly changes or is changed by, and those that it may be.
    changed: list[Memory]
    unsure: list[Memory]


class Holders:
    """The memories of one scope that hold some keys and slots. Use it under the scope's lock."""

    def __init__(
        self,
        scope_id: uuid.UUID,
        keys: Collection[str],
        slots: Collection[str],
        reader: Reader,
        *,
        past: bool = False,
    ) -> None:
        self._reader = reader
        self._holders: dict[str, set[Memory]] = defaultdict(set)
        wanted = {"scope": scope_id, "keys": list(filter(None, keys)), "slots": list(slots)}
        statement = _HOLDERS.format(which=_PAST if past else _CURRENT)
        if pairs := sql.run(statement, wanted) if wanted["keys"] or slots else []:
            found = Memory.objects.select_related("revision__source", "scope__subject")
            by_id = found.in_bulk({id for _name, id in pairs})
            for name, id in pairs:
                self._holders[name].add(by_id[id])

    def add(self, memory: Memory) -> None:
        for name in [f"key {memory.key}"] * bool(memory.key) + index.slots(memory, self._reader):
            self._holders[name].add(memory)

    def in_slots(self, memory: Memory) -> list[Memory]:
        slots = index.slots(memory, self._reader)
        others = {other for slot in slots for other in self._holders[slot]} - {memory}
        return sorted(others, key=lambda other: other.confirmed_at, reverse=True)[:COMPARED]

    def rivals_of(self, memory: Memory) -> Rivals:
        others = (each for each in self.in_slots(memory) if comparable(each, memory))
        found = {each: relation(memory, each, self._reader) for each in others}
        return Rivals(
            sorted(self._holders[f"key {memory.key}"] - {memory}, key=lambda m: m.confirmed_at),
            [each for each in found if found[each] == Relation.CHANGED],
            [each for each in found if found[each] == Relation.UNSURE],
        )


def find(memory: Memory, reader: Reader, *, by_words: bool = True, past: bool = False) -> Rivals:
    """Return its rivals among the current memories, or else among those that were current once."""
    slots = index.slots(memory, reader) if by_words else []
    return Holders(memory.scope_id, [memory.key], slots, reader, past=past).rivals_of(memory)


def comparable(one: Memory, other: Memory) -> bool:
    """Whether their words may be compared: not under two keys, nor a summary, which restates."""
    restates = any(each.revision.source.type in DERIVED for each in (one, other))
    return not restates and not (one.key and other.key)


def relation(one: Memory, other: Memory, reader: Reader | None = None) -> Relation:
    reader, name = reader or Reader(), index.owner_name(one.scope)
    older, newer = sorted([other, one], key=lambda memory: memory.confirmed_at)
    undated = [dates.without_recent(each.content, each.observed_at) for each in (older, newer)]
    found = reader.compare(*undated, name=name)
    if found == Relation.SAME:
        # With their dates, which a merge must not lose.
        return reader.compare(older.content, newer.content, name=name)
    # An episode happened, whatever came after.
    return Relation.UNRELATED if older.kind == Kind.EPISODE else found


def outranks(memory: Memory, other: Memory) -> bool:
    if memory.consequential or other.consequential:  # only people choose between these
        return False
    if other.kind == Kind.PROCEDURE != memory.kind:  # what was approved yields only to the same
        return False
    return memory.trust >= other.trust and memory.confirmed_at >= other.confirmed_at
