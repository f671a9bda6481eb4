"""The ledger: every withdrawal, and every lifting of one, kept outside the database.

A verb calls `record`. All that a transaction recorded becomes one file, written after its last
check and before its commit. docs/formats.md has the format.
"""

import json
import re
import uuid
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, models, transaction
from django.utils import timezone

from memoryconsole.ledger.models import Applied
from memoryconsole.tenants.isolation import current_tenant_id

FORMAT = 1
NAME = re.compile(r"\d{8}T\d{12}Z-[0-9a-f]{32}\.json")

# Set while verbs run again from the ledger, so that they are not recorded twice.
replaying: ContextVar[bool] = ContextVar("replaying", default=False)


class Change(models.TextChoices):
    KEY_REVOKED = "key.revoked"
    KEY_RETIRED = "key.retired"
    KEY_SWITCHED = "key.switched"
    ROLES_CHANGED = "member.roles_changed"
    MEMBER_REMOVED = "member.removed"
    SIGN_IN_RESET = "member.sign_in_reset"
    SWITCHED = "subject.switched"
    CONSENT_CHANGED = "subject.consent_changed"
    BLOCKS_LIFTED = "subject.blocks_lifted"
    RESTRICTED = "subject.restricted"
    OBJECTED = "subject.objected"
    MERGED = "subject.merged"
    HOLD_PLACED = "hold.placed"
    HOLD_RELEASED = "hold.released"
    PAUSED = "memory.paused"
    EXPIRY_CHANGED = "memory.expiry_changed"
    TEXT_WITHDRAWN = "memory.text_withdrawn"
    RETRACTED = "memory.retracted"
    DELETED = "memory.deleted"
    REVISIONS_DELETED = "memory.revisions_deleted"
    THREADS_DELETED = "thread.deleted"
    THREADS_EXPIRED = "thread.expired"
    MESSAGES_DELETED = "thread.messages_deleted"
    MESSAGES_WITHDRAWN = "thread.messages_withdrawn"
    SENTENCES_WITHHELD = "thread.sentences_withheld"
    SCOPES_CLOSED = "scope.closed"
    ERASURE_STARTED = "erasure.started"
    ERASURE_FINISHED = "erasure.finished"
    MENTION_REMOVED = "erasure.mention_removed"
    EXPORT_REVOKED = "export.revoked"
    EXPORT_DROPPED = "export.dropped"
    ENDPOINT_REMOVED = "endpoint.removed"


DELETIONS = {
    Change.DELETED,
    Change.REVISIONS_DELETED,
    Change.THREADS_DELETED,
    Change.THREADS_EXPIRED,
    Change.MESSAGES_DELETED,
    Change.ERASURE_FINISHED,
    Change.MENTION_REMOVED,
}


@dataclass(frozen=True)
class _Recorded:
    """A change, kept as an on-commit callback so that a failed savepoint discards it."""

    change: dict[str, Any]

    def __call__(self) -> None:
        pass


def record(change: Change, **details: Any) -> None:
    """Queue a change for the ledger. `details` go to its replay: ids, flags and times, no text."""
    if not replaying.get():
        transaction.on_commit(_Recorded({"change": change, **details}))


def flush(**signal_arguments: Any) -> None:
    callbacks = (callback for _savepoints, callback, _robust in connection.run_on_commit)
    if changes := [each.change for each in callbacks if isinstance(each, _Recorded)]:
        # Foreign keys are otherwise checked by the commit, when the file is already there.
        connection.check_constraints()
        write(current_tenant_id(), changes)


def write(tenant_id: uuid.UUID | None, changes: list[dict[str, Any]]) -> None:
    """Write one entry. Call inside the transaction that made the changes."""
    name = f"{stamp(timezone.now())}-{uuid.uuid4().hex}.json"
    # The row first: a replay that sees the file then waits on it, until we commit or fail.
    Applied.objects.create(id=name, deleted=deletes(changes))
    entry = {"format": FORMAT, "tenant": tenant_id, "changes": changes}
    storages["ledger"].save(name, ContentFile(json.dumps(entry, cls=DjangoJSONEncoder).encode()))


def stamp(moment: datetime) -> str:
    """Return the prefix of the names of entries from that moment."""
    return f"{moment.astimezone(UTC):%Y%m%dT%H%M%S%f}Z"


def deletes(changes: list[dict[str, Any]]) -> bool:
    return any(each["change"] in DELETIONS for each in changes)


def names() -> set[str]:
    return set(filter(NAME.fullmatch, storages["ledger"].listdir("")[1]))
