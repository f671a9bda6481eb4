import os
from typing import Any

from django.core.management import BaseCommand, CommandError

from memoryconsole.server.deployment import roles


class Command(BaseCommand):
    help = (
        "Make the database and the roles that DATABASE_URL and DATABASE_OWNER_URL name, "
        "as the superuser in DATABASE_ADMIN_URL."
    )
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> str:
        if not (url := os.environ.get("DATABASE_ADMIN_URL")):
            raise CommandError(
                "Set DATABASE_ADMIN_URL to a superuser's, such as postgres://postgres@db/postgres."
            )
        roles.create_database(url)
        return "The database and its roles are in place. Next, run `memoryconsole migrate`."
