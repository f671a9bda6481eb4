"""What one recall may draw on. All of it is decided in the query, before anything is ranked."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from memoryconsole.lib import ranges, sql
from memoryconsole.memories import visibility
from memoryconsole.recall import statements
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import current_tenant_id


@dataclass(frozen=True, kw_only=True)
class Filters:
    purpose: str = ""
    as_of: datetime | None = None
    since: datetime | None = None
    until: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    # The model already has the asking thread's messages from this position on.
    shown_from: int | None = None
    # These bear on memories alone.
    kinds: Sequence[str] = ()
    sources: Sequence[str] = ()
    topic: str = ""
    form: str = ""
    path_prefix: str = ""
    among: Sequence[uuid.UUID] = ()


@dataclass(frozen=True)
class Reach:
    variant: statements.Variant
    values: dict[str, Any]
    # The subject, if any, and the name of each scope.
    addresses: dict[uuid.UUID, tuple[str | None, str]]
    # Memory is off for this agent and subject, or the thread that asks is incognito.
    is_off: bool

    @property
    def subject_id(self) -> uuid.UUID | None:
        found: uuid.UUID | None = self.values["subject_id"]
        return found

    @property
    def is_narrowed(self) -> bool:
        return bool(self.variant - {"purpose", "shown_from"})

    def run(self, statement: str, **more: Any) -> list[Any]:
        """Run one of `statements` with this recall's values."""
        return sql.run(statement, self.values | more)


def of(
    actor: Actor,
    subject: str,
    names: Sequence[str] = (),
    thread: str = "",
    filters: Filters = Filters(),
) -> Reach:
    """Return the reach: the subject's own memory and, for each name, theirs and the shared."""
    for name in names or [""]:
        visibility.address(actor, subject, name, field="scopes")
    own = ["", *names, *([actor.agent.scope_name] if actor.agent else [])]
    own += [f"thread:{thread}"] if thread else []
    values = vars(filters) | {
        "metadata": json.dumps(ranges.without(filters.metadata)),
        "ranges": ranges.as_path(filters.metadata),
        "kinds": list(filters.kinds),
        "sources": list(filters.sources),
        "among": list(filters.among),
        "subject": subject,
        "thread": thread,
        "agent": actor.agent.id if actor.agent else None,
    }
    named = {"own": own, "shared": visibility.readable_shared(actor, names)}
    found = sql.run(statements.SCOPES, values | named | {"tenant": current_tenant_id()})
    subject_id, incognito = found[0][:2]
    is_off = bool(incognito) or not visibility.agent_recalls(actor.agent, subject)
    addresses = {
        id: (subject if theirs else None, name)
        for *_, id, theirs, name in found
        if id and not is_off
    }
    values |= {"subject_id": subject_id, "scopes": list(addresses)}
    given = {name for name, value in vars(filters).items() if value}
    return Reach(frozenset(given), values, addresses, is_off)
