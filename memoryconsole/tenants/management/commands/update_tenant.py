from typing import Any

from django.core.management import CommandParser

from memoryconsole.tenants import setup
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.management.base import TenantCommand, add_branding


class Command(TenantCommand):
    help = "Change a tenant's name, logo or way back."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_branding(parser)

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        setup.update_tenant(
            actor, name=options["name"], return_url=options["return_url"], logo=options["logo"]
        )
        return f"Updated tenant {actor.tenant.slug}."
