from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from memoryconsole.signin import configure
from memoryconsole.signin.models import SignInSettings
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant


class Command(BaseCommand):
    help = "Stop requiring a tenant's provider for its staff, when no admin can get in through it."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")

    def handle(self, *args: Any, slug: str, **options: Any) -> str:
        tenant = Tenant.objects.filter(slug=slug, fenced_at=None).first()
        if tenant is None:
            raise CommandError("No tenant has that slug.")
        with tenant_scope(tenant.id):
            if not SignInSettings.current().requires_provider:
                raise CommandError("That tenant does not require its provider.")
            configure.allow_passwords(Actor(tenant))
        return "Passwords and links work again. `create_member` prints a link for a member."
