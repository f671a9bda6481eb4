"""Helpers for writing the sample data."""

import logging
import uuid
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from memoryconsole.gate.vocabulary import Outcome, SourceType
from memoryconsole.memories.models import Memory, Revision, Source
from memoryconsole.memories.write import remember
from memoryconsole.memories.write.candidates import Candidate, Origin, Written
from memoryconsole.tenants import keys
from memoryconsole.tenants.actors import Actor

logger = logging.getLogger(__name__)

PLANNER, SUPPORT = "Trip planner", "Support"
TEAM = "team:support"


def ago(days: float) -> datetime:
    return timezone.now() - timedelta(days=days)


def as_intended(written: Written, expect: Outcome) -> bool:
    """Return whether a sample had this outcome, and log it if not."""
    if written.outcome != expect:
        reasons = ", ".join(written.reasons)
        logger.warning("A sample's outcome is %s, not %s (%s).", written.outcome, expect, reasons)
    return written.outcome == expect


class Writer:
    """An agent writing about one `subject`, or into one shared `scope`."""

    def __init__(self, actor: Actor, **address: Any) -> None:
        self.actor, self.address = actor, address

    def __call__(
        self,
        content: str,
        source: str = "user",
        *,
        days: float,
        ref: str = "",
        expect: Outcome = Outcome.STORED,
        **more: Any,
    ) -> uuid.UUID | None:
        """Write a memory, dated `days` ago, and return its id.

        Returns None if the gate decided otherwise, so that the caller skips what builds on it.
        """
        origin, at = Origin(SourceType(source), ref, more.pop("quote", "")), ago(days)
        candidate = Candidate(
            content=content, source=origin, observed_at=at, **self.address, **more
        )
        [written] = remember.remember_many(self.actor, [candidate])
        if not as_intended(written, expect) or written.memory_id is None:
            return None
        Memory.objects.filter(id=written.memory_id).update(created_at=at, updated_at=at)
        Revision.objects.filter(memory=written.memory_id).update(created_at=at)
        Source.objects.filter(memory=written.memory_id).update(created_at=at)
        return written.memory_id


def agent(system: Actor, name: str, can: str = "read,write") -> Actor:
    key, _token = keys.create_key(
        system, agent_name=name, permissions=can.split(","), scope_names=[TEAM]
    )
    return Actor(system.tenant, key=key)
