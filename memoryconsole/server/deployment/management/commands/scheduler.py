import signal
import threading
from typing import Any

from django.core.management import BaseCommand

from memoryconsole.jobs import scheduler
from memoryconsole.server.deployment import startup


class Command(BaseCommand):
    help = "Start delayed, retried and periodic jobs until stopped."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        startup.require_fit_database()
        stop = threading.Event()
        for each in (signal.SIGTERM, signal.SIGINT):
            signal.signal(each, lambda *_: stop.set())
        scheduler.run(stop)
