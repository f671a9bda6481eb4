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

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, models, transaction
from django.dispatch import Signal
from django.utils import timezone

from memoryconsole.ledger import packs
from memoryconsole.ledger.models import Applied
from memoryconsole.ledger.storage import Folder, LedgerFault, NoSuchFile
from memoryconsole.tenants.isolation import current_tenant_id

FORMAT = 1
NAME = re.compile(r"\d{8}T\d{12}Z-[0-9a-f]{32}\.json")

# Set while verbs run again from the ledger, so that they are not recorded twice.
replaying: ContextVar[bool] = ContextVar("replaying", default=False)
# Sent in a tenant's transaction that has deleted something, before its entry is written.
deleted = Signal()
IF_LOST = (
    "Put the latest ledger there, or name its place in MEMORYCONSOLE_LEDGER. If it is lost for "
    "good, run `memoryconsole accept_ledger_loss`."
)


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
        if deletes(changes):
            deleted.send(None)
        # Foreign keys are otherwise checked by the commit, when the file is already there.
        connection.check_constraints()
        write(current_tenant_id(), changes)


def write(tenant_id: uuid.UUID | None, changes: list[dict[str, Any]]) -> None:
    """Write one entry. Call inside the transaction that made the changes."""
    _require_ledger()
    name = f"{stamp(timezone.now())}-{uuid.uuid4().hex}.json"
    # The row first: a replay that sees the file then waits on it, until we commit or fail.
    Applied.objects.create(id=name, deleted=deletes(changes))
    entry = {"format": FORMAT, "tenant": tenant_id, "changes": changes}
    storages["ledger"].save(name, ContentFile(json.dumps(entry, cls=DjangoJSONEncoder).encode()))


def _require_ledger() -> None:
    """Raise if the ledger has lost its newest entry. Only a database with none starts a ledger."""
    if (name := newest()) is None:
        if isinstance(storage := storages["ledger"], Folder):
            storage.create()
    elif not is_stored(name):
        cause = "is behind the database" if names() else "is missing"
        raise LedgerFault(f"The ledger at {settings.LEDGER} {cause}. {IF_LOST}", cause=cause)


def newest() -> str | None:
    """Return the name of the newest entry that this database has applied."""
    return Applied.objects.order_by("id").values_list("id", flat=True).last()


def oldest() -> str | None:
    return Applied.objects.order_by("id").values_list("id", flat=True).first()


def stamp(moment: datetime) -> str:
    """Return the prefix of the names of entries from that moment."""
    return f"{moment.astimezone(UTC):%Y%m%dT%H%M%S%f}Z"


def deletes(changes: list[dict[str, Any]]) -> bool:
    return any(each["change"] in DELETIONS for each in changes)


def loose() -> set[str]:
    """Return the names of the entries that have a file of their own."""
    return set(filter(NAME.fullmatch, storages["ledger"].listdir("")[1]))


# These three look at the files first and the packs second. Compaction moves entries that way, so
# one that it moves meanwhile is still found.


def names() -> set[str]:
    return loose() | packs.names()


def is_stored(name: str) -> bool:
    return storages["ledger"].exists(name) or packs.find(name) is not None


def read(name: str) -> bytes:
    try:
        with storages["ledger"].open(name) as file:
            return bytes(file.read())
    except NoSuchFile:
        if (pack := packs.find(name)) is None:
            raise
        return packs.load_cached(pack)[name]
