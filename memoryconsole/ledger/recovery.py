"""Brings a database up to the ledger, so that a restore undoes no withdrawal."""

import json
import threading
import uuid
from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from django.core.files.storage import storages
from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils.module_loading import autodiscover_modules

from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.ledger.models import Applied
from memoryconsole.ledger.storage import Folder, LedgerFault
from memoryconsole.lib import sql
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant

F = TypeVar("F", bound=Callable[..., None])

# Each is given an actor and the change's details. What a change names may not be in this copy.
replays: dict[str, Callable[..., None]] = {}

_checked: object = None
# An entry that was in the ledger at the last look.
_witness: str | None = None
_checking = threading.Lock()


def replay(change: Change) -> Callable[[F], F]:
    """Register how a change is made again. Each app does so in its own `replays.py`."""

    def register(function: F) -> F:
        replays[change] = function
        return function

    return register


def missing() -> set[str]:
    """Return the entries that this database has applied and the ledger lacks."""
    # In this order, because a file is written before its row commits.
    return set(Applied.objects.values_list("id", flat=True)) - entries.names()


def catch_up() -> int:
    """Apply what the ledger has and the database lacks, and return how many entries that was."""
    applied = set(Applied.objects.values_list("id", flat=True))
    stored = entries.names()
    if lacking := applied - stored:
        cause = "is behind the database" if stored else "is missing"
        raise LedgerFault(
            f"The ledger at {settings.LEDGER} {cause}: it lacks {len(lacking)} of the database's "
            f"{len(applied)} entries. Without them, what people deleted could come back. "
            f"{entries.IF_LOST}",
            cause=cause,
        )
    if not applied:
        # An empty first entry, so that even a backup from before any withdrawal needs its ledger.
        with transaction.atomic():
            entries.write(None, [])
    newest = max(applied, default="")
    return sum(_apply(name, late=name < newest) for name in sorted(stored - applied))


def read(name: str) -> tuple[uuid.UUID, list[dict[str, Any]]]:
    return parse(name, entries.read(name))


def parse(name: str, data: bytes) -> tuple[uuid.UUID, list[dict[str, Any]]]:
    """Return an entry's tenant and changes, or raise if this version could not replay it."""
    autodiscover_modules("replays")
    try:
        entry = json.loads(data)
        known = entry["format"] == entries.FORMAT
        if known and all(each["change"] in replays for each in entry["changes"]):
            return uuid.UUID(entry["tenant"] or uuid.UUID(int=0).hex), entry["changes"]
    except (ValueError, KeyError, TypeError):
        detail = f"The ledger's entry {name} is damaged. Put back a good copy."
        raise LedgerFault(detail, cause="is damaged") from None
    detail = f"The ledger's entry {name} is from a newer Memory Console. Upgrade."
    raise LedgerFault(detail, cause="is from a newer version")


def _apply(name: str, *, late: bool) -> bool:
    tenant_id, changes = read(name)
    with tenant_scope(tenant_id):
        if not Applied.objects.get_or_create({"deleted": entries.deletes(changes)}, id=name)[1]:
            return False
        for tenant in Tenant.objects.filter(id=tenant_id):
            # If it is late, its transaction failed and later ones did not. It must not undo them.
            replay_changes(tenant, changes, liftings=not late)
    return True


def replay_changes(tenant: Tenant, changes: list[dict[str, Any]], *, liftings: bool) -> None:
    """Make the changes again. Those that lift a withdrawal are skipped unless `liftings`."""
    token = entries.replaying.set(True)
    try:
        for details in changes:
            if not details.pop("lifts", False) or liftings:
                replays[details.pop("change")](Actor(tenant), **details)
    finally:
        entries.replaying.reset(token)


def _database_identity() -> object:
    """Return a value that changes when the database is restored.

    This is a request's first query, so it replaces Django's check of the connection.
    """
    reused = connection.connection is not None and not connection.in_atomic_block
    connection.health_check_done = True
    try:
        # A restore makes the table anew, or restarts the server.
        return sql.run("SELECT pg_postmaster_start_time(), pg_relation_filenode('ledger_applied')")
    except (InterfaceError, OperationalError):
        if not reused:
            raise
        connection.close()
        return _database_identity()


def ensure() -> None:
    """Catch up with the ledger, once in each process and after a restore. Call before serving."""
    global _checked, _witness
    database, storage = _database_identity(), storages["ledger"]
    # A look at one file costs next to nothing. A bucket is asked only by withdrawals and `probe`.
    if _witness and isinstance(storage, Folder) and not storage.exists(_witness):
        _look_for_newest()
    if database != _checked:
        with _checking:
            if database != _checked:
                catch_up()
                _checked, _witness = database, entries.newest()


def probe() -> None:
    """Check that the ledger has not gone missing or fallen behind while this process ran."""
    global _checked
    _look_for_newest()
    # The packs can be lost by themselves, and hold the oldest.
    if (oldest := entries.oldest()) and not entries.is_stored(oldest):
        _checked = None
    ensure()


def _look_for_newest() -> None:
    """Have `ensure` compare the whole ledger again, if it lacks the newest entry."""
    global _checked, _witness
    if (newest := entries.newest()) and not entries.is_stored(newest):
        _checked = None
    else:
        _witness = newest
