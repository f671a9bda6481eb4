"""Moves entries from their own files into packs. No entry is dropped or changed.

A file is removed only once a stored pack has been read back and found to hold it. So a crash at any
point leaves each entry in one place or in both, and the next run finishes the work.
"""

import logging
import threading

from django.conf import settings
from django.core.files.storage import storages
from django.db import connection

from memoryconsole.ledger import entries, packs, recovery
from memoryconsole.ledger.models import Applied
from memoryconsole.ledger.storage import LedgerFault

logger = logging.getLogger(__name__)

PACK_ENTRIES = 10_000
PACK_BYTES = 16 * 1024 * 1024
CHECK_SECONDS = 600


def compact(*, at_least: int = 1) -> int:
    """Pack the applied entries, if `at_least` of them wait. Return how many files were removed."""
    loose = entries.loose()
    applied = Applied.objects.filter(id__gte=min(loose, default="")).values_list("id", flat=True)
    # The newest keeps its file, because every check that the ledger is still there looks for it.
    due = set(sorted(loose.intersection(applied))[:-1])
    if len(unpacked := due - packs.names()) >= at_least:
        _pack(sorted(unpacked))
    return sum(_remove_files(pack, due) for pack in packs.listed())


def _pack(names: list[str]) -> None:
    batch: dict[str, bytes] = {}
    size = 0
    for name in names:
        batch[name] = entries.read(name)
        # A damaged entry stays a file, which can be replaced.
        recovery.parse(name, batch[name])
        size += len(batch[name])
        if len(batch) == PACK_ENTRIES or size >= PACK_BYTES or name == names[-1]:
            packs.write(batch)
            batch, size = {}, 0


def _remove_files(pack: str, due: set[str]) -> int:
    """Remove the files of the pack's entries that are due, and take those out of `due`."""
    if due.isdisjoint(packs.names_in(pack).split()):
        return 0
    # Oldest first, so that a release that reads no packs misses an applied entry, and refuses.
    held = sorted(due.intersection(packs.load(pack)))
    for name in held:
        storages["ledger"].delete(name)
    due.difference_update(held)
    return len(held)


def run_until(stop: threading.Event) -> None:
    """Compact whenever enough entries wait. Run it in a thread of its own: a bucket is slow."""
    while settings.LEDGER_COMPACT_AT and not stop.wait(CHECK_SECONDS):
        try:
            compact(at_least=settings.LEDGER_COMPACT_AT)
        except LedgerFault as fault:
            logger.error("The ledger was not compacted. %s", fault.detail)
        except Exception:
            logger.exception("The ledger was not compacted.")
        finally:
            connection.close()
