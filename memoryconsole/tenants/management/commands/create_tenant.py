from typing import Any

from django.core.management import BaseCommand, CommandParser

from memoryconsole.tenants import setup
from memoryconsole.tenants.management.base import add_branding


class Command(BaseCommand):
    help = "Make a tenant."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="letters, digits, dashes and underscores")
        add_branding(parser)

    def handle(self, *args: Any, slug: str, **options: Any) -> str:
        setup.create_tenant(
            slug, name=options["name"], return_url=options["return_url"], logo=options["logo"]
        )
        return f"Created tenant {slug}."
