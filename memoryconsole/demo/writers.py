"""Helpers for writing the sample data."""

import uuid
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from memoryconsole.gate.vocabulary import SourceType
from memoryconsole.memories.write import remember
from memoryconsole.memories.write.candidates import Candidate, Origin
from memoryconsole.tenants import keys
from memoryconsole.tenants.actors import Actor


def ago(days: float) -> datetime:
    return timezone.now() - timedelta(days=days)


class Writer:
    """An agent writing about one `subject`, or into one shared `scope`."""

    def __init__(self, actor: Actor, **address: Any) -> None:
        self.actor, self.address = actor, address

    def __call__(
        self, content: str, source: str = "user", *, days: float, ref: str = "", **more: Any
    ) -> uuid.UUID:
        origin = Origin(SourceType(source), ref, more.pop("quote", ""))
        candidate = Candidate(
            content=content, source=origin, observed_at=ago(days), **self.address, **more
        )
        written = remember.remember(self.actor, candidate)
        assert written.memory_id, written.reasons
        return written.memory_id


def agent(system: Actor, name: str, can: str = "read,write") -> Actor:
    key, _token = keys.create_key(
        system, agent_name=name, permissions=can.split(","), scope_names=["team:support"]
    )
    return Actor(system.tenant, key=key)
