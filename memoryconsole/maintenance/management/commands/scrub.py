import time
from argparse import ArgumentTypeError
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from memoryconsole.maintenance.scrub.run import scrub

DAY = 86_400
COPIES = (
    "\nThe server archives or replicates its write-ahead log. Those copies were not scrubbed: "
    "count them as backups."
)


def seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= DAY:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a number of seconds from 0 to {DAY}")


class Command(BaseCommand):
    help = "Clear deleted data out of the database's files. Locks each table while it is rewritten."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--lock-timeout",
            type=seconds,
            default=settings.SCRUB_LOCK_TIMEOUT,
            metavar="SECONDS",
            help="how long one try for a lock may hold up requests; default %(default)s",
        )
        parser.add_argument(
            "--wait",
            type=seconds,
            default=settings.SCRUB_WAIT,
            metavar="SECONDS",
            help="how long to wait for each thing that is in the way; default %(default)s",
        )

    def handle(self, *args: Any, lock_timeout: float, wait: float, **options: Any) -> str:
        began = time.monotonic()
        report = scrub(lock_timeout=lock_timeout, wait=wait)
        table, longest = max(report.locks.items(), key=lambda lock: lock[1])
        return (
            f"Scrubbed {len(report.locks)} tables and the write-ahead log in "
            f"{time.monotonic() - began:.1f} s. The longest lock was {longest:.2f} s, on {table}."
        ) + (COPIES if report.has_copies else "")
