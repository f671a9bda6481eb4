import uuid
from typing import Any

from django.core.management import CommandParser

from memoryconsole.tenants import keys
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.management.base import TenantCommand


class Command(TenantCommand):
    help = "Revoke a key. Its next request is refused, and its unused console links stop working."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("id", type=uuid.UUID, help="as list_keys prints it")

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        keys.revoke_key(actor, options["id"])
        return "Revoked."
