import sys
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from memoryconsole.jobs import worker
from memoryconsole.jobs.kinds import Queue
from memoryconsole.server.deployment import startup

NAMES = ",".join(Queue)


class Command(BaseCommand):
    help = "Run background jobs until stopped."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--queues", default=NAMES, help=f"default {NAMES}")
        parser.add_argument("--threads", type=int, default=1, help="for each queue; default 1")

    def handle(self, *args: Any, queues: str, threads: int, **options: Any) -> None:
        names = [name.strip() for name in queues.split(",")]
        if unknown := [name for name in names if name not in list(Queue)]:
            raise CommandError(f"There is no queue {unknown[0]!r}. The queues are {NAMES}.")
        if threads < 1:
            raise CommandError("--threads must be 1 or more.")
        startup.require_fit_database()
        sys.exit(worker.run(names, threads))
