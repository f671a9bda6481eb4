"""The clock. It keeps no state, and a second one only asks for what is already waiting."""

import logging
import signal
import threading
import time
from typing import Any

from django.core.management import BaseCommand
from django.db import connection

from memoryconsole.jobs import housekeeping, queue
from memoryconsole.ledger import compaction
from memoryconsole.ledger.storage import LedgerFault
from memoryconsole.server.deployment import startup

logger = logging.getLogger("memoryconsole.jobs.scheduler")

SWEEP_SECONDS = 1
FIRST_HOUSEKEEPING_SECONDS = 60
HOUSEKEEPING_SECONDS = 600


class Command(BaseCommand):
    help = "Start delayed, retried and periodic jobs until stopped."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        startup.require_fit_database()
        stop = threading.Event()
        for each in (signal.SIGTERM, signal.SIGINT):
            signal.signal(each, lambda *_: stop.set())
        threading.Thread(target=compaction.run_until, args=[stop], daemon=True).start()
        housekeeping_at = time.monotonic() + FIRST_HOUSEKEEPING_SECONDS
        while not stop.wait(SWEEP_SECONDS):
            try:
                queue.sweep()
                if time.monotonic() >= housekeeping_at:
                    housekeeping.start()
                    housekeeping_at = time.monotonic() + HOUSEKEEPING_SECONDS
            except LedgerFault as fault:
                logger.error("%s", fault.detail)
                housekeeping_at = time.monotonic() + FIRST_HOUSEKEEPING_SECONDS
            except Exception:
                logger.exception("The scheduler could not do its round, and will try again.")
                connection.close()
