"""Shows whether a shared memory is still as the application left it."""

import json

from memoryconsole.memories.models import Alert, Memory, Revision, Source, Status
from memoryconsole.tenants.ids import lasting
from memoryconsole.tenants.models import Scope
from memoryconsole.tenants.tokens import tenant_digest


def make(revision: Revision, scope: Scope) -> str:
    """Return the seal for an accepted revision in a shared scope.

    A held revision gets none, so one that is switched on outside the application shows up.
    """
    if scope.subject_id:
        return ""
    # PostgreSQL may hand 1e22 back as a whole number.
    metadata = json.loads(json.dumps(revision.metadata), parse_int=float)
    parts = [lasting(revision.memory_id), scope.name, revision.number, revision.content, metadata]
    sealed = json.dumps(parts, sort_keys=True)
    return tenant_digest("seal", sealed)


def stand_on(revision: Revision, source: Source, scope: Scope) -> None:
    """Give a revision another source. Its metadata came from the old one, and goes with it."""
    intact = revision.seal == make(revision, scope)
    revision.source, revision.metadata = source, {}
    revision.seal = make(revision, scope) if intact else ""
    revision.save(update_fields=["source", "metadata", "seal"])


def check() -> None:
    shared = Memory.objects.filter(scope__subject=None, state=Status.ACTIVE)
    alerts = [
        Alert(scope=memory.scope, type=Alert.Type.TAMPERED, memory=memory)
        for memory in shared.select_related("scope", "revision").iterator()
        if memory.revision.seal != make(memory.revision, memory.scope)
        or memory.revision.memory_id != memory.id
    ]
    Alert.objects.bulk_create(alerts, ignore_conflicts=True)
