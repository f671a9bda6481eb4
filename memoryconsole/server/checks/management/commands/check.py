from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.management.commands import check

from memoryconsole.server.embedded import database, postgres


class Command(check.Command):
    help = "Look for faults. With --deploy, also for settings and database roles that are unsafe."

    def handle(self, *app_labels: Any, **options: Any) -> None:
        with ExitStack() as stack:
            # Without the usual preparation, which would mend or hide what we came to find.
            if options["deploy"] and settings.EMBEDDED_DATABASE:
                stack.enter_context(database.using_postgres(settings.HOME))
                postgres.create_database(settings.HOME)
            super().handle(*app_labels, **options)
