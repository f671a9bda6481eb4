from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from memoryconsole.server.embedded import supervisor
from memoryconsole.tenants import first_run
from memoryconsole.tenants.models import Tenant

FIRST_STEPS = """
Open this link to set up your organisation and its first admin. It works once, within a day:

  {link}

Or, in another terminal:

  memoryconsole create_tenant acme
  memoryconsole create_member acme you@example.com --role admin
  memoryconsole create_key acme --agent assistant --can read,write,link
"""


class Command(BaseCommand):
    help = "Run the database, broker, worker, scheduler and web server until stopped."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default 8000; 0 picks one")
        parser.add_argument("--host", default="127.0.0.1", help="IPv4 address to listen on")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        supervisor.serve(host=host, port=port, introduce=self.introduce)

    def introduce(self, url: str) -> str:
        text = f"API reference: {url}/api/docs\nData: {settings.HOME.path}\n"
        if not Tenant.objects.exists():
            text += FIRST_STEPS.format(link=url + first_run.path())
        return text
