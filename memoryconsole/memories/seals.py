"""Shows whether a shared memory is still as the application left it."""

import json

from django.conf import settings
from django.utils.crypto import salted_hmac

from memoryconsole.memories.models import Alert, Memory, Revision, Status
from memoryconsole.tenants.models import Scope


def make(revision: Revision, scope: Scope) -> str:
    """Only accepted revisions are sealed, so a held one that is switched on has no valid seal."""
    if scope.subject_id:
        return ""
    sealed = json.dumps([str(revision.memory_id), scope.name, revision.number, revision.content])
    return salted_hmac("seal", sealed, secret=settings.DIGEST_KEY, algorithm="sha256").hexdigest()


def check() -> None:
    shared = Memory.objects.filter(scope__subject=None, state=Status.ACTIVE)
    alerts = [
        Alert(scope=memory.scope, type=Alert.Type.TAMPERED, memory=memory)
        for memory in shared.select_related("scope", "revision").iterator()
        if memory.revision.seal != make(memory.revision, memory.scope)
        or memory.revision.memory_id != memory.id
    ]
    Alert.objects.bulk_create(alerts, ignore_conflicts=True)
