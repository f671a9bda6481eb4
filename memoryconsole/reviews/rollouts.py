"""Which agent is given which version of a procedure."""

import uuid
from collections.abc import Callable
from typing import NamedTuple

from memoryconsole.lib import sql
from memoryconsole.memories import audience, transitions, visibility
from memoryconsole.memories.models import Memory
from memoryconsole.tenants import keys

# One made-up person for each of the hundred draws, put through recall's own rule.
SHARES = f"""
    SELECT (SELECT number FROM memories_revision WHERE id = given), count(*) FROM (
        SELECT CASE WHEN {visibility.IN_USE.on("m")}
               THEN {visibility.VERSION_GIVEN.on("m", agent="%(agent)s", person="person")} END given
        FROM memories_memory m, LATERAL (
            SELECT DISTINCT ON (draw) person FROM (
                SELECT {visibility.DRAW.on("m", person="tried")} draw, tried person
                FROM unnest(%(people)s::text[]) tried) drawn) people
        -- OFFSET keeps it apart: under row security, no index serves a lookup by such a value.
        WHERE m.id = %(memory)s OFFSET 0) each
    GROUP BY 1 ORDER BY 1 DESC NULLS LAST"""
PEOPLE = [str(each) for each in range(2000)]

# Each version that it is given, or None, with the percentage of people.
Shares = list[tuple[int | None, int]]


class Change(NamedTuple):
    agent: str
    before: Shares
    after: Shares

    @property
    def leaves_none(self) -> bool:
        return any(number for number, _ in self.before) and not any(n for n, _ in self.after)


def by_agent(memory_id: uuid.UUID) -> dict[str, Shares]:
    scope = Memory.objects.get(id=memory_id).scope
    readers = keys.agents().filter(name__in=[each.name for each in audience.readers_of(scope)])
    people = [scope.subject.external_id] if scope.subject else PEOPLE
    found = {}
    for agent in readers:
        rows = sql.run(SHARES, {"memory": memory_id, "agent": agent.id, "people": people})
        total = sum(count for _number, count in rows)
        found[agent.name] = [(number, 100 * count // total) for number, count in rows]
    return found


def preview(memory_id: uuid.UUID, change: Callable[[], object]) -> list[Change]:
    """Make the change, see what each agent would have, and roll it back."""
    before = by_agent(memory_id)
    with transitions.watching(trial=True):
        change()
        return [Change(name, before[name], after) for name, after in by_agent(memory_id).items()]
