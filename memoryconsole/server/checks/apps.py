from django.apps import AppConfig
from django.core import checks


class ChecksConfig(AppConfig):
    name = "memoryconsole.server.checks"

    def ready(self) -> None:
        from memoryconsole.server.checks import configuration, database

        for check in (database.check, configuration.check):
            checks.register(check, checks.Tags.security, deploy=True)
