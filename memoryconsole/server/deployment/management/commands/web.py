import os
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from memoryconsole.reembedding import reembed
from memoryconsole.server.deployment import startup
from memoryconsole.server.embedded import downloads, services, supervisor
from memoryconsole.tenants import first_run
from memoryconsole.tenants.models import Tenant


class Command(BaseCommand):
    help = "Serve the console and the API until stopped, with no worker, broker or database."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default 8000")
        parser.add_argument("--host", default="127.0.0.1", help="IPv4 address to listen on")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        startup.require_fit_database()
        downloads.prepare_models()
        reembed.notice_everywhere()
        if not Tenant.objects.exists():
            link = (settings.PUBLIC_URL or f"http://127.0.0.1:{port}") + first_run.path()
            print(f"To set up your organisation, open this link within a day: {link}", flush=True)
        # Only now, so that a proxy tries another process meanwhile.
        listener = supervisor.bind(host, port)
        listener.set_inheritable(True)
        # Gunicorn takes this process's place, and so gets its signals.
        command = [*services.gunicorn(listener), "--graceful-timeout=25"]
        os.execve(command[0], command, services.environment(settings.HOME))
